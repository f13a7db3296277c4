//! Bodies that take something out of borrowed state.

use retry_core::retrying;
use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, mpsc};
use std::{io, mem};

struct Exporter {
    batch: Vec<u32>,
    next: Option<u32>,
    by_id: HashMap<u32, u32>,
    shared: Mutex<Vec<u32>>,
    inbox: mpsc::Receiver<u32>,
    queues: Vec<Vec<u32>>,
    stage: Stage,
}

enum Stage { Idle { since: u32 }, Filling { batch: Vec<u32> } }

fn send<T>(_: T) -> io::Result<()> { Ok(()) }

impl Exporter {
    #[retrying]
    fn taken(&mut self) -> io::Result<()> { send(mem::take(&mut self.batch)) } //~ per_call(batch = mem::take(

    #[retrying]
    fn replaced(&mut self) -> io::Result<()> { send(mem::replace(&mut self.next, None)) } //~ what `replace` takes

    #[retrying]
    fn swapped(&mut self) -> io::Result<()> { let mut all = vec![]; mem::swap(&mut all, &mut self.batch); send(all) } //~ what `swap` takes

    #[retrying]
    fn appended(&mut self) -> io::Result<()> { let mut all = vec![]; all.append(&mut self.batch); send(all) } //~ what `append` takes

    #[retrying]
    async fn drained(&mut self) -> io::Result<()> { send(self.batch.drain(..)) } //~ add `keep(self)`

    #[retrying]
    fn optional(&mut self) -> io::Result<()> { send(self.next.take()) } //~ what `take` takes

    #[retrying]
    fn removed(&mut self) -> io::Result<()> { let cents = self.by_id.remove(&1); send(cents) } //~ what `remove` takes

    #[retrying]
    fn received(&self) -> io::Result<()> { send(self.inbox.recv()) } //~ what `recv` takes

    #[retrying]
    fn locked(&self) -> io::Result<()> { send(self.shared.lock().unwrap().split_off(0)) } //~ what `split_off` takes

    #[retrying]
    fn through_a_guard(&self) -> io::Result<()> {
        let mut guard = self.shared.lock().unwrap();
        send(mem::take(&mut *guard)) //~ out of `self`
    }

    #[retrying]
    fn through_a_pattern(&mut self) -> io::Result<()> {
        let Self { batch, .. } = self;
        send(batch.pop()) //~ out of `self`
    }

    #[retrying]
    fn in_an_arm(&mut self) -> io::Result<()> {
        match &mut self.stage {
            Stage::Idle { since } if *since > 9 => if *since > 99 { send(99) } else { send(9) }
            Stage::Idle { .. } => send(0),
            Stage::Filling { batch } => send(batch.drain(..)), //~ out of `self`
        }
    }

    #[retrying]
    fn by_ref_in_an_arm(&mut self) -> io::Result<()> {
        match self.stage { Stage::Filling { ref mut batch } => send(batch.pop()), _ => Ok(()) } //~ out of `self`
    }

    #[retrying]
    fn in_a_condition(&mut self) -> io::Result<()> {
        if let Stage::Filling { batch } = &mut self.stage { send(batch.pop()) } else { Ok(()) } //~ out of `self`
    }

    #[retrying]
    fn in_a_chain(&mut self, due: bool) -> io::Result<()> {
        if due && let Stage::Filling { batch } = &mut self.stage { send(batch.pop()) } else { Ok(()) } //~ out of `self`
    }

    #[retrying]
    fn in_a_loop(&mut self) -> io::Result<()> {
        for queue in &mut self.queues { send(queue.drain(..))?; } //~ out of `self`
        Ok(())
    }

    #[retrying]
    fn in_a_counted_loop(&mut self) -> io::Result<()> {
        for (index, queue) in self.queues.iter_mut().enumerate() { send((index, mem::take(queue)))?; } //~ out of `self`
        Ok(())
    }

    #[retrying]
    fn in_a_closure(&mut self) -> io::Result<()> { send(self.queues.iter_mut().flat_map(|queue| queue.drain(..))) } //~ out of `self`
}

#[retrying]
fn parameter(jobs: &mut VecDeque<u32>) -> io::Result<()> { send(jobs.pop_front()) } //~ add `keep(jobs)`

fn main() {}
