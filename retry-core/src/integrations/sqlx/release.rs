//! The hook that keeps an open transaction out of a MySQL pool.

use core::pin::Pin;
use sqlx::Executor;
use sqlx::pool::PoolConnectionMetadata;
use std::boxed::Box;

/// Rolls back a connection that returns to its pool. Give it to `after_release` of a MySQL pool.
///
/// If a `BEGIN` is cut, sqlx's MySQL driver returns the connection inside a transaction, where later
/// writes are acknowledged and never committed. This covers every `BEGIN` on the pool, for one round
/// trip in the background. No other database needs it, and SQLite refuses it.
///
/// Even without it, such a connection is closed if the `BEGIN` is in one of these places:
///
/// - The first argument of [`transaction`](super::transaction()).
/// - A `pool.begin()` in the body of an async `#[retrying]` function, and likewise `begin_with`, `try_begin` and
///   `try_begin_with`. The pool may be behind up to three pointers, such as an `Arc`, or be a generic `Acquire`.
///   The call must not be inside a macro call, or inside a closure or an `async` block without `move`.
///
/// A type that has `Deref` to a pool counts as that pool. If its own `begin` is cut, a task that one of its
/// destructors spawns does not run, so give such a method another name.
///
/// # Errors
///
/// If `ROLLBACK` fails, the pool gets its error and closes the connection.
pub fn roll_back_on_release<C: Send>(
    connection: &mut C,
    _: PoolConnectionMetadata,
) -> Pin<Box<dyn Future<Output = sqlx::Result<bool>> + Send + '_>>
where
    for<'c> &'c mut C: Executor<'c>,
{
    Box::pin(async { connection.execute("ROLLBACK").await.map(|_| true) })
}
