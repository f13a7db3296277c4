//! The calls that are measured, in groups that each print as one table.

mod arguments;
mod deadline;
mod failures;
mod http;
mod layers;
pub mod limits;
mod nested;
mod options;
mod peers;
pub mod success;
mod waiting;

use crate::operation::Script;
use crate::table;
use anyhow::{Result, ensure};
use std::hint::black_box;
use tokio::runtime::{Builder, Runtime};

/// Gives the groups whose title contains `filter` to `measure`, inside a tokio runtime.
pub fn with_groups(filter: &str, measure: impl FnOnce(Vec<Group>) -> Result<()>) -> Result<()> {
    let runtime = runtime();
    let _inside = runtime.enter();
    let mut groups = vec![
        success::sync(),
        success::asynchronous(),
        waiting::group(),
        deadline::sync(),
        deadline::asynchronous(),
        layers::group(),
        limits::group(),
        nested::sync(),
        nested::asynchronous(),
        waiting::nested(),
        options::group(),
        arguments::group::<16>("an argument of 16 bytes"),
        arguments::group::<65_536>("an argument of 64 KiB"),
        failures::group(),
        http::group()?,
    ];
    groups.retain(|group| group.title.contains(filter));
    ensure!(!groups.is_empty(), "no table has {filter:?} in its title");
    measure(groups)
}

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

pub struct Group {
    pub title: &'static str,
    /// How many calls make one measurement.
    pub calls: u32,
    /// The first case is the bare call, which the others are measured over.
    pub cases: Vec<Case>,
}

impl Group {
    fn new(title: &'static str, cases: impl Into<Vec<Case>>) -> Self {
        Self { title, calls: 10_000, cases: cases.into() }
    }

    /// How the case at `index` stands against its goal, given what each case adds to a call.
    pub fn against_goal(&self, index: usize, added: &[f64]) -> String {
        let Some(Goal { peers, at_most, over }) = self.cases[index].goal else {
            return String::new();
        };
        let (peer, cheapest) = (self.cases.iter().zip(added))
            .filter(|(case, _)| peers.contains(&case.name))
            .min_by(|a, b| a.1.total_cmp(b.1))
            .expect("a goal names a case of its own group");
        let base = self.cases.iter().position(|case| case.name == over);
        let own = added[index] - added[base.expect("a goal names a case of its own group")];
        table::against_goal(own / cheapest, peer.name, at_most)
    }
}

#[derive(Clone, Copy)]
struct Goal {
    peers: &'static [&'static str],
    at_most: f64,
    /// The case whose own cost does not count.
    over: &'static str,
}

pub struct Case {
    pub name: &'static str,
    succeeds: Box<dyn FnMut() -> bool>,
    goal: Option<Goal>,
}

impl Case {
    fn new<T, E>(
        name: &'static str,
        mut call: impl FnMut(&'static Script) -> Result<T, E> + 'static,
    ) -> Self {
        let script = Script::failing(0);
        // Behind a pointer, each contender is one whole function that returns its result. Otherwise
        // the optimiser would inline some of them here, and leave out part of their work.
        let succeeds = Box::new(move || {
            black_box::<&mut dyn FnMut(_) -> Result<T, E>>(&mut call)(script).is_ok()
        });
        Self { name, succeeds, goal: None }
    }

    /// This case should add at most this share of what the cheapest of `peers` adds.
    fn goal(self, at_most: f64, peers: &'static [&'static str]) -> Self {
        self.goal_over("bare", at_most, peers)
    }

    /// [`goal`](Self::goal) for what this case adds to the case `over`.
    fn goal_over(self, over: &'static str, at_most: f64, peers: &'static [&'static str]) -> Self {
        Self { goal: Some(Goal { peers, at_most, over }), ..self }
    }

    #[inline(never)]
    pub fn repeat(&mut self, calls: u32) {
        for _ in 0..calls {
            assert!((self.succeeds)(), "{} failed", self.name);
        }
    }
}

#[test]
fn every_case_ends_in_a_success() -> Result<()> {
    with_groups("", |groups| {
        for mut case in groups.into_iter().flat_map(|group| group.cases) {
            assert!((case.succeeds)(), "{}", case.name);
        }
        Ok(())
    })
}
