//! An owned argument that is `Send` but not `Sync`, which an async body only borrows.

use retry_core::retrying;
use std::cell::Cell;
use std::io;

#[retrying]
async fn count(calls: Cell<u32>) -> io::Result<u32> {
    std::future::ready(Ok(calls.get())).await
}

#[retrying]
async fn length(name: impl AsRef<str>) -> io::Result<usize> {
    std::future::ready(Ok(name.as_ref().len())).await
}

fn spawn(_: impl Future + Send) {}

fn generic<Name: AsRef<str> + Send>(name: Name) {
    spawn(length(name)); //~ add `keep(name)`
}

fn main() {
    spawn(count(Cell::new(0))); //~ MustBeSyncOrInKeep
}
