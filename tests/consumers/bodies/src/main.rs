//! Runs generated bodies against a bank that books, loses answers and refuses, and checks its ledger.

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use retry_core::{RetryError, retrying};
use std::cell::RefCell;
use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::task::{Context, Poll, Waker};

const RUNS: u64 = 200;

type Outcome = Result<(), RetryError<io::Error>>;

/// A step's number in its body, and which turn of the loops around it this is.
type Id = (u32, u32);

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Read,
    Keyed,
    Transfer,
}

struct Bank {
    rng: RefCell<SmallRng>,
    booked: RefCell<Vec<(Kind, Id)>>,
}

impl Bank {
    fn chance(&self, probability: f64) -> bool {
        self.rng.borrow_mut().random_bool(probability)
    }

    fn request(&self, kind: Kind, id: Id) -> io::Result<()> {
        if self.chance(0.3) {
            return Err(ErrorKind::ConnectionRefused.into());
        }
        let times_out = self.chance(0.1);
        if kind != Kind::Read && (!times_out || self.chance(0.5)) {
            self.booked.borrow_mut().push((kind, id));
        }
        if times_out { Err(ErrorKind::TimedOut.into()) } else { Ok(()) }
    }
}

fn finish<T>(future: impl Future<Output = T>) -> T {
    let Poll::Ready(output) = std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop()))
    else {
        panic!("it waited")
    };
    output
}

async fn try_join<F: Future<Output = io::Result<()>>>(first: F, second: F) -> io::Result<()> {
    first.await.and(second.await)
}

struct Held {
    result: io::Result<()>,
}

macro_rules! attempt_to {
    ($step:expr) => {
        $step?
    };
}

macro_rules! style {
    ($name:ident, $step:ident) => {
        #[allow(unused, clippy::all)]
        mod $name {
            use super::$step as step;
            use super::*;

            async fn step_async(bank: &Bank, kind: Kind, id: Id) -> io::Result<()> {
                step(bank, kind, id)
            }

            include!(concat!(env!("OUT_DIR"), "/", stringify!($name), ".rs"));
        }
    };
}

// Plain helpers under one attribute that says `idempotent = false`.
style!(natural, plain);
// The same with `effect = from_error`, which is untrue here, to show that the checks can fail.
style!(uncounted, plain);
// Each step says what it is, so the attribute around them can leave the counting to them.
style!(nested, declared);

fn plain(bank: &Bank, kind: Kind, id: Id) -> io::Result<()> {
    bank.request(kind, id)
}

fn declared(bank: &Bank, kind: Kind, id: Id) -> io::Result<()> {
    #[retrying(effect = none, sleep = |_| ())]
    fn read(bank: &Bank, id: Id) -> io::Result<()> {
        bank.request(Kind::Read, id)
    }
    #[retrying(idempotent = kind == Kind::Keyed, sleep = |_| ())]
    fn write(bank: &Bank, kind: Kind, id: Id) -> io::Result<()> {
        bank.request(kind, id)
    }
    if kind == Kind::Read { read(bank, id) } else { write(bank, kind, id) }
}

/// Gives how many runs repeated a transfer, and how many were certain though something was booked.
fn faults(name: &str, bodies: &[fn(&Bank) -> Outcome]) -> (u32, u32) {
    let (mut repeated, mut falsely_certain, mut doubts, mut needless) = (0, 0, 0, 0);
    for (seed, body) in (0..).zip(bodies.iter().flat_map(|body| (0..RUNS).map(move |_| body))) {
        let bank = Bank { rng: SmallRng::seed_from_u64(seed).into(), booked: RefCell::default() };
        let in_doubt = body(&bank).err().map(|error| error.in_doubt());
        let (booked, mut seen) = (bank.booked.take(), HashSet::new());
        repeated +=
            u32::from(booked.iter().any(|(kind, id)| *kind == Kind::Transfer && !seen.insert(id)));
        falsely_certain += u32::from(in_doubt == Some(false) && !booked.is_empty());
        doubts += u32::from(in_doubt == Some(true));
        needless += u32::from(in_doubt == Some(true) && booked.is_empty());
    }
    println!("{name}: {needless} of {doubts} doubts were needless");
    assert!(doubts > 1000, "too few runs failed to show much");
    (repeated, falsely_certain)
}

fn main() {
    assert_eq!(faults("natural", natural::BODIES), (0, 0));
    assert_eq!(faults("nested", nested::BODIES), (0, 0));
    let (repeated, falsely_certain) = faults("uncounted", uncounted::BODIES);
    assert!(repeated > 0 && falsely_certain > 0);
}
