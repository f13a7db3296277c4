//! A success with a request that the caller has just built, and that is dropped afterwards.

use super::peers::backon_policy;
use super::{Case, Group};
use crate::operation::*;
use backon::BlockingRetryable;
use retry_core::retrying;
use std::hint::black_box;

pub fn group<const BYTES: usize>(title: &'static str) -> Group {
    let request = || vec![1; black_box(BYTES)];
    let cases = [
        Case::new("bare", move |s| send(s, request())),
        Case::new("**attribute**, borrowed", move |s| borrows(s, &request())),
        Case::new("**attribute**, consumed", move |s| consumes(s, request())),
        Case::new("backon, consumed", move |s| backon(s, &request())),
    ];
    Group { calls: 500, ..Group::new(title, cases) }
}

fn send(script: &Script, request: impl AsRef<[u8]>) -> Outcome {
    black_box(request);
    work(script)
}

#[retrying]
fn borrows(script: &Script, request: &[u8]) -> Outcome {
    send(script, request)
}

#[retrying]
fn consumes(script: &Script, request: Vec<u8>) -> Outcome {
    send(script, request)
}

fn backon(script: &Script, request: &[u8]) -> Outcome {
    (|| send(script, Vec::from(request))).retry(backon_policy()).when(is_transient).call()
}
