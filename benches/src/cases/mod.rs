//! The calls that are measured, in groups that each print as one table.

mod features;
mod http;
mod layers;
mod nested;
mod peers;
pub mod success;

use crate::operation::Script;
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
        success::asynchronous().waiting_once("success, async, waiting once"),
        features::sync(),
        features::asynchronous(),
        nested::sync(),
        nested::asynchronous(),
        nested::asynchronous().waiting_once("three nested calls, async, waiting once"),
        layers::group(),
        layers::group().waiting_once("tower layer, waiting once"),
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

    /// The same cases, on work that is pending once.
    fn waiting_once(mut self, title: &'static str) -> Self {
        self.cases.iter_mut().for_each(|case| case.script = Script::waiting_once());
        Self { title, ..self }
    }
}

pub struct Case {
    pub name: &'static str,
    script: &'static Script,
    succeeds: Box<dyn FnMut(&'static Script) -> bool>,
}

impl Case {
    fn new<T, E>(
        name: &'static str,
        mut call: impl FnMut(&'static Script) -> Result<T, E> + 'static,
    ) -> Self {
        // Behind a pointer, each contender is one whole function that returns its result. Otherwise
        // the optimiser would inline some of them here, and leave out part of their work.
        let succeeds = Box::new(move |script| {
            black_box::<&mut dyn FnMut(_) -> Result<T, E>>(&mut call)(script).is_ok()
        });
        Self { name, script: Script::failing(0), succeeds }
    }

    #[inline(never)]
    pub fn repeat(&mut self, calls: u32) {
        for _ in 0..calls {
            assert!((self.succeeds)(self.script), "{} failed", self.name);
        }
    }
}

#[test]
fn every_case_ends_in_a_success() -> Result<()> {
    with_groups("", |groups| {
        for mut case in groups.into_iter().flat_map(|group| group.cases) {
            assert!((case.succeeds)(case.script), "{}", case.name);
        }
        Ok(())
    })
}
