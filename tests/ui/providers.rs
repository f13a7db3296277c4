use retry_core::{Breaker, Hedge, Pacer, retrying};
use std::{io, sync::Arc};

static PACER: Pacer = Pacer::new();
static READS: Hedge = Hedge::new(0.05);
static PERCENT: Hedge = Hedge::new(5.0); //~ at most 1
const COPIED: Pacer = Pacer::new();

#[retrying(hedge = READS)] //~ idempotent = true
async fn a_hedge_needs_to_know_that_it_is_safe() -> io::Result<()> {
    Ok(())
}

#[retrying(effect = none, hedge = READS)] //~ make it `async`
fn a_sync_hedge() -> io::Result<()> {
    Ok(())
}

#[retrying(effect = none, hedge = READS)] //~ cannot mutate `count`
async fn a_hedge_with_state(count: &mut u32) -> io::Result<()> {
    *count += 1;
    Ok(())
}

#[retrying(effect = none, hedge = 0.05)] //~ static READS: Hedge = Hedge::new(0.05);
async fn a_number_as_a_hedge() -> io::Result<()> {
    Ok(())
}

#[retrying(pacer = Pacer::new())] //~ new on every call
fn a_new_pacer() -> io::Result<()> {
    Ok(())
}

#[retrying(pacer = COPIED)] //~ Declare it `static`
fn a_const_pacer() -> io::Result<()> {
    Ok(())
}

#[retrying(pacer = PACER)] //~ From<retry_core::Rejected>
fn no_way_to_refuse() -> Result<(), retry_core::Verdict> {
    Ok(())
}

#[retrying(rate_limit = 50)] //~ here it is `pacer`
fn another_name() -> io::Result<()> {
    Ok(())
}

fn breaker_for(_host: &str) -> Breaker {
    Breaker::new()
}

#[retrying(breaker = breaker_for(host))] //~ PerKey
fn a_lookup_that_makes_one(host: &str) -> io::Result<()> {
    Ok(())
}

#[retrying(breaker = Arc::new(breaker_for(host)))] //~ new on every call
fn the_same_in_an_arc(host: &str) -> io::Result<()> {
    Ok(())
}

fn main() {}

#[retrying(pacer = PACER, when = |error| error.contains("429"))] //~ throttled
fn a_bool_cannot_start_a_pacer() -> Result<(), Foreign> {
    Ok(())
}

struct Foreign;

impl Foreign {
    fn contains(&self, _: &str) -> bool {
        true
    }
}

impl From<retry_core::Rejected> for Foreign {
    fn from(_: retry_core::Rejected) -> Self {
        Self
    }
}

#[derive(retry_core::Transient)]
enum Unmarked {
    #[transient]
    Busy,
    #[transient(inner)]
    Rejected(retry_core::Rejected),
}

impl From<retry_core::Rejected> for Unmarked {
    fn from(rejected: retry_core::Rejected) -> Self {
        Self::Rejected(rejected)
    }
}

#[retrying(pacer = PACER)] //~ throttled
fn nor_can_a_type_with_no_such_mark() -> Result<(), Unmarked> {
    Ok(())
}
