//! Unknown, malformed, repeated and conflicting options.

use retry_core::retrying;
use std::io;

#[retrying(atempts = 3)] //~ did you mean `attempts`
fn typo() -> io::Result<()> { Ok(()) }

#[retrying(deadline = 3)] //~ did you mean `deadline_s`
fn no_unit() -> io::Result<()> { Ok(()) }

#[retrying(max_retries = 2)] //~ counts the first call too
fn max_retries() -> io::Result<()> { Ok(()) }

#[retrying(max_attempts = 3)] //~ here it is `attempts`
fn max_attempts() -> io::Result<()> { Ok(()) }

#[retrying(delay = 1)] //~ here it is `base_s`, in seconds
fn delay() -> io::Result<()> { Ok(()) }

#[retrying(persistence = 3)] //~ the options are `attempts`
fn unheard_of() -> io::Result<()> { Ok(()) }

#[retrying(3)] //~ expected an option
fn positional() -> io::Result<()> { Ok(()) }

#[retrying(idempotent)] //~ like `idempotent = false`
fn no_value() -> io::Result<()> { Ok(()) }

#[retrying(keep = buffer)] //~ like `keep(parameter)`
fn list_with_equals() -> io::Result<()> { Ok(()) }

#[retrying(attempts = 3 base_s = 1)] //~ expected a comma
fn no_comma() -> io::Result<()> { Ok(()) }

#[retrying(attempts = 3, attempts = 4)] //~ given twice
fn twice() -> io::Result<()> { Ok(()) }

#[retrying(policy = retry_core::Policy::DEFAULT, attempts = 4)] //~ conflicts with `policy`
fn policy_and_number() -> io::Result<()> { Ok(()) }

#[retrying(backoff = retry_core::backoff::immediate(), cap_s = 4)] //~ conflicts with `backoff`
fn backoff_and_number() -> io::Result<()> { Ok(()) }

#[retrying(retry_on = _, when = |_| true)] //~ conflicts with `when`
fn two_conditions() -> io::Result<()> { Ok(()) }

#[retrying(jitter = decorrelated, multiplier = 2)] //~ conflicts with `jitter = decorrelated`
fn unused_multiplier() -> io::Result<()> { Ok(()) }

#[retrying(keep(bufer))] //~ did you mean `buffer`
fn keep_typo(buffer: u8) -> io::Result<()> { Ok(()) }

#[retrying(per_call(key = 1))] //~ choose another name
fn hidden_parameter(key: u8) -> io::Result<()> { Ok(()) }

#[retrying(tries = 3, per_call(key = String::new()), bind_attempt = attempt)] //~ here it is `attempts`
async fn a_mistake_adds_no_errors_in_the_body() -> Result<usize, retry_core::RetryError<io::Error>> {
    std::fs::read(&key).map(|bytes| bytes.len() + attempt.number() as usize)
}

#[retrying(timeout = limit, timeout_s = 1)] //~ conflicts with `timeout`
async fn two_timeouts(limit: std::time::Duration) -> io::Result<()> { Ok(()) }

#[retrying(circuit_breaker = PROVIDER)] //~ here it is `breaker`
fn circuit_breaker() -> io::Result<()> { Ok(()) }

fn main() {}
