//! Closes a pooled connection that must not be used again, without having a handle on it.
//!
//! A pooled connection that is dropped returns to its pool through a task on the current runtime. If
//! that runtime has shut down, sqlx closes the connection and frees its place in the pool instead.
//! sqlx prefers a tokio runtime to any other if it has its feature `runtime-tokio`. We turn that on,
//! so this also works in a program that runs on smol.

use std::sync::LazyLock;
use tokio::runtime::{Builder, Handle};

/// Holds a value that owns a pooled connection, or is a future that may.
pub(super) struct Discard<T> {
    value: Option<T>,
    /// Whether dropping this closes the connection.
    pub is_armed: bool,
}

impl<T> Discard<T> {
    pub fn new(value: T, is_armed: bool) -> Self {
        Self { value: Some(value), is_armed }
    }

    pub fn get(&mut self) -> &mut T {
        self.value.as_mut().expect("the value has not been taken")
    }

    /// Moves the value to a new holder, and leaves this one empty.
    pub fn hand_over(&mut self) -> Self {
        Self { value: self.value.take(), is_armed: self.is_armed }
    }

    /// Takes the value out, so that it is not discarded.
    pub fn take(&mut self) -> T {
        self.value.take().expect("the value has not been taken")
    }
}

impl<T> Drop for Discard<T> {
    fn drop(&mut self) {
        if self.is_armed && self.value.is_some() {
            let _entered = SHUT_DOWN.enter();
            self.value = None;
        }
    }
}

static SHUT_DOWN: LazyLock<Handle> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().build().expect("it opens and starts nothing");
    let handle = runtime.handle().clone();
    runtime.shutdown_background();
    handle
});
