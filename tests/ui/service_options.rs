//! The options whose types the compiler checks: shared limits, timeouts, names and hooks.

use retry_core::{Breaker, Budget, Policy, Retrier, retrying};
use std::{io, sync::Arc};

static PROVIDER: Breaker = Breaker::new();

fn make_arc() -> Arc<Budget> { Arc::new(Budget::new(10, 0.1)) }

#[retrying(budget = make_arc())] //~ may be new on every call
fn fresh_arc() -> io::Result<()> { Ok(()) }

#[retrying(budget = budget)] //~ new on every call
fn budget_by_value(budget: Budget) -> io::Result<()> { Ok(()) }

#[retrying(breaker = PROVIDER)] //~ From<retry_core::Rejected>
fn foreign_error() -> reqwest::Result<()> { Ok(()) }

#[retrying(timeout = seconds)] //~ `timeout` takes a `Duration`
async fn seconds_as_timeout(seconds: u64) -> io::Result<()> { Ok(()) }

#[retrying(inherit = "no")] //~ expected `bool`
fn text_as_flag() -> io::Result<()> { Ok(()) }

#[retrying(name = 7)] //~ expected `&str`
fn number_as_name() -> io::Result<()> { Ok(()) }

#[derive(Clone)]
struct Flag(bool);

impl Flag {
    async fn cancelled(&self) {}

    #[retrying(cancel = self.cancelled())] //~ cannot borrow from what the body mutates
    async fn set(&mut self) -> io::Result<()> { self.0 = true; Ok(()) }
}

fn async_hook_in_a_sync_call() {
    let retrier = Retrier::<io::Error>::new(Policy::DEFAULT).on_retry_async(|_| async {});
    let _ = retrier.retry(|| Ok(())); //~ cannot await an `on_retry_async`
}

fn main() {}
