//! What is retried, after how long, and when it stops. Time is fake or paused throughout.
#![allow(clippy::float_cmp, reason = "delays are exact")]
#![allow(clippy::needless_pass_by_value, clippy::wildcard_imports)]

#[macro_use]
mod world;

mod backoff;
mod basics;
mod budget;
mod cancel;
mod conditions;
mod deadline;
mod derive;
mod doubt;
mod executors;
mod hints;
mod hooks;
mod model;
mod policy;
mod policy_files;
mod properties;
mod reuse;
mod test_util;
mod timeout;
