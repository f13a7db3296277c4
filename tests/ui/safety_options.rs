//! Budgets, timeouts, cancellation and hooks.

use retry_core::{Budget, CancelToken, retrying};
use std::io;

const COPIED: Budget = Budget::new(10, 0.1);

fn new_budget() -> Budget { COPIED }

#[retrying(budget = Budget::new(10, 0.1))] //~ new on every call
fn inline_budget() -> io::Result<()> { Ok(()) }

#[retrying(budget = 10)] //~ takes a `Budget`
fn number_as_budget() -> io::Result<()> { Ok(()) }

#[retrying(budget = std::sync::Arc::new(Budget::new(10, 0.1)))] //~ new on every call
fn inline_arc() -> io::Result<()> { Ok(()) }

#[retrying(budget = new_budget())] //~ new on every call
fn returned_budget() -> io::Result<()> { Ok(()) }

#[retrying(budget = COPIED)] //~ E0716
fn const_budget() -> io::Result<()> { Ok(()) }

#[retrying(timeout_s = 1)] //~ cannot interrupt a sync function
fn sync_timeout() -> io::Result<()> { Ok(()) }

#[retrying(timeout_s = 1)] //~ set that client's own timeout
async fn foreign_error() -> reqwest::Result<()> { Ok(()) }

#[retrying(cancel = token)] //~ takes a future
async fn token_in_async(token: &CancelToken) -> io::Result<()> { Ok(()) }

#[retrying(cancel = std::future::pending::<()>())] //~ CancelToken
fn future_in_sync() -> io::Result<()> { Ok(()) }

#[retrying(on_retry = |attempt, error, delay| ())] //~ use `retry.attempt()`
fn three_arguments() -> io::Result<()> { Ok(()) }

#[retrying(on_retry = async |_| ())] //~ nothing would await
fn async_hook() -> io::Result<()> { Ok(()) }

#[retrying(sleep = std::thread::sleep)] //~ takes a future
async fn blocking_sleep() -> io::Result<()> { Ok(()) }

#[retrying(sleep = tokio::time::sleep)] //~ E0271
fn async_sleep() -> io::Result<()> { Ok(()) }

#[retrying(backoff = std::time::Duration::ZERO)] //~ not a backoff strategy
fn duration_as_backoff() -> io::Result<()> { Ok(()) }

#[retrying(policy = retry_core::Policy::builder())] //~ E0308
fn builder_as_policy() -> io::Result<()> { Ok(()) }

#[retrying(timeout = limit)] //~ cannot interrupt a sync function
fn sync_duration(limit: std::time::Duration) -> io::Result<()> { Ok(()) }

#[retrying(breaker = retry_core::Breaker::new())] //~ new on every call
fn inline_breaker() -> io::Result<()> { Ok(()) }

#[retrying(breaker = true)] //~ takes a `Breaker`
fn flag_as_breaker() -> io::Result<()> { Ok(()) }

#[retrying(when = async |_| true)] //~ nothing would await
async fn async_condition() -> io::Result<()> { Ok(()) }

#[retrying(on_retry = move |_| cents += 30)] //~ its own copy of `cents`
fn moved_fee(mut cents: u64) -> io::Result<u64> { cents += 1; Ok(cents) }

#[retrying(when = retry_core::condition::transient().and(move |_| { left -= 1; left > 0 }))] //~ its own copy of `left`
fn moved_count(mut left: u32) -> io::Result<()> { left += 1; Ok(()) }

async fn refresh() {}

#[retrying(on_retry = |_| refresh())] //~ `on_retry = async |retry| work().await`
async fn unawaited_hook() -> io::Result<()> { Ok(()) }

fn main() {}
