//! What is retried, after how long, and when it stops, with a file for each topic of the reference.
//! Time is fake or paused.
#![allow(clippy::float_cmp, reason = "delays are exact")]
#![allow(clippy::enum_glob_use, clippy::needless_pass_by_value, clippy::wildcard_imports)]
#![allow(clippy::ignored_unit_patterns, clippy::unnecessary_wraps, clippy::unused_async)]

#[macro_use]
mod support;

mod backoff;
mod breaker;
mod budget;
mod cancel;
mod conditions;
mod deadline;
mod derive;
mod doubt;
mod endpoints;
mod errors;
mod executors;
mod hedge;
mod hints;
mod hooks;
mod limits_together;
mod model;
mod nesting;
mod no_retry;
mod own_loops;
mod pacer;
mod per_key;
mod policy;
mod policy_files;
mod polling;
mod progress;
mod properties;
mod retrier;
mod steps;
mod streams;
#[cfg(feature = "test-util")]
mod test_util;
mod timeout;
