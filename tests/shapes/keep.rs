//! `keep`: parameters that carry their state from one attempt to the next.

use super::*;

#[test]
fn a_kept_number_and_slice_carry_over() {
    #[retrying(base_s = 0.001, retry_on = _, keep(count, rest))]
    fn call(
        flaky: &Flaky,
        mut count: u32,
        mut rest: &[u8],
        mut fee: u32,
    ) -> io::Result<(u32, usize, u32)> {
        count += 1;
        fee += 1;
        rest = &rest[1..];
        flaky.hit().map(|_| (count, rest.len(), fee))
    }
    assert_eq!(call(&Flaky::default(), 0, b"abcde", 0).unwrap(), (3, 2, 1));
}

#[test]
fn kept_arguments_outlast_a_cut_attempt_beside_a_consumed_one() {
    struct Connection(Vec<String>);
    #[retrying(base_s = 0.001, retry_on = _, keep(connection, items), timeout_s = 1)]
    async fn call(
        mut connection: Connection,
        mut items: impl Iterator<Item = u32>,
        body: String,
    ) -> io::Result<usize> {
        connection.0.push(body);
        if items.next() < Some(2) {
            std::future::pending::<()>().await;
        }
        Ok(connection.0.len())
    }
    assert_eq!(
        spawn(call(Connection(vec![]), 0.., "a".into())).unwrap(),
        3,
        "cut attempts keep their state too"
    );
}

#[test]
fn a_kept_reader_goes_on_where_it_was() {
    use std::io::Read;
    #[retrying(base_s = 0.001, retry_on = _, keep(source))]
    fn call(flaky: &Flaky, source: &mut impl Read) -> io::Result<u8> {
        let mut byte = [0];
        source.read_exact(&mut byte)?;
        flaky.hit().map(|_| byte[0])
    }
    assert_eq!(call(&Flaky::default(), &mut &b"abc"[..]).unwrap(), b'c');
}

#[test]
fn a_kept_self_carries_over() {
    struct Upload(Flaky, u32);
    impl Upload {
        #[retrying(base_s = 0.001, retry_on = _, keep(self))]
        fn send(mut self, body: String) -> io::Result<u32> {
            drop(body);
            self.1 += 1;
            self.0.hit().map(|_| self.1)
        }
    }
    assert_eq!(Upload(Flaky::default(), 0).send("a".into()).unwrap(), 3);
}

#[test]
fn kept_value_need_not_be_sync() {
    use std::cell::Cell;
    #[retrying(base_s = 0.001, retry_on = _, keep(calls))]
    async fn call(flaky: Flaky, calls: Cell<u32>) -> io::Result<u32> {
        calls.set(calls.get() + 1);
        flaky.hit_later().await.map(|_| calls.get())
    }
    assert_eq!(spawn(call(Flaky::default(), Cell::new(0))).unwrap(), 3);
}

#[test]
fn a_kept_queue_and_receiver_give_each_attempt_the_next_item() {
    use std::sync::mpsc;
    struct Worker(Flaky, Vec<u32>);
    impl Worker {
        #[retrying(base_s = 0.001, keep(self, inbox))]
        fn step(&mut self, inbox: &mpsc::Receiver<u32>) -> io::Result<(Option<u32>, Option<u32>)> {
            let jobs = (self.1.pop(), inbox.try_recv().ok());
            self.0.hit().map(|_| jobs)
        }
    }
    let (sender, inbox) = mpsc::channel();
    (1..=3).for_each(|job| sender.send(job).unwrap());
    assert_eq!(Worker(Flaky::default(), vec![1, 2, 3]).step(&inbox).unwrap(), (Some(1), Some(3)));
}
