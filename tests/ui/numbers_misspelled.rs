//! Values that are not constant numbers.

use retry_core::retrying;
use std::io;

#[retrying(base_s = "250ms")] //~ write `base_s = 0.25`
fn string() -> io::Result<()> { Ok(()) }

#[retrying(deadline_s = 2min)] //~ write `deadline_s = 120`
fn suffix() -> io::Result<()> { Ok(()) }

#[retrying(cap_s = std::time::Duration::from_secs(5))] //~ plain number of seconds
fn duration() -> io::Result<()> { Ok(()) }

#[retrying(attempts = "5")] //~ write `attempts = 5`
fn quoted() -> io::Result<()> { Ok(()) }

#[retrying(attempts = unlimted)] //~ write `attempts = unlimited`
fn unlimted() -> io::Result<()> { Ok(()) }

#[retrying(jitter = None)] //~ write `jitter = none`
fn capital() -> io::Result<()> { Ok(()) }

#[retrying(jitter = "equal")] //~ write `jitter = equal`
fn quoted_jitter() -> io::Result<()> { Ok(()) }

#[retrying(jitter = true)] //~ `jitter` is `full`, `equal`
fn flag() -> io::Result<()> { Ok(()) }

#[retrying(deadline_s = None)] //~ remove the option
fn no_deadline() -> io::Result<()> { Ok(()) }

#[retrying(attempts = tries)] //~ build a `Policy`
fn parameter(tries: u32) -> io::Result<()> { Ok(()) }

#[retrying(deadline_s = 1m30)] //~ plain number of seconds
fn minutes_and_seconds() -> io::Result<()> { Ok(()) }

#[retrying(deadline_s = 2^5)] //~ not a power
fn power() -> io::Result<()> { Ok(()) }

#[retrying(timeout_s = std::time::Duration::from_secs(5))] //~ write `timeout = ..`
async fn duration_as_seconds() -> io::Result<()> { Ok(()) }

#[retrying(timeout = 2)] //~ write `timeout_s = 2`
async fn seconds_as_duration() -> io::Result<()> { Ok(()) }

#[retrying(timeout = "250ms")] //~ write `timeout_s = 0.25`
async fn text_as_duration() -> io::Result<()> { Ok(()) }

#[retrying(name = label)] //~ `name` must be a constant
fn name_of_one_call(label: &'static str) -> io::Result<()> { Ok(()) }

fn main() {}
