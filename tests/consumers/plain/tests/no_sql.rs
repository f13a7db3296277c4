//! Without the `sqlx` feature, a method named `begin` is like any other.
#![forbid(unreachable_code)]
#![deny(unfulfilled_lint_expectations)]

use retry_core::retrying;
use std::io;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

struct Session<T>(Option<T>);

impl<T> Session<T> {
    fn new() -> Self {
        Self(None)
    }

    #[must_use]
    fn begin(self, first: T) -> T {
        self.0.unwrap_or(first)
    }
}

#[test]
fn a_program_with_no_sql_keeps_its_begin_and_its_lints() {
    #[retrying]
    async fn start() -> io::Result<u32> {
        #[expect(unused_must_use)]
        {
            Session(Some(1_u8)).begin(2);
        }
        Ok(Session::new().begin(7))
    }
    let started = pin!(start()).poll(&mut Context::from_waker(Waker::noop()));
    assert!(matches!(started, Poll::Ready(Ok(7))));
}
