//! Retries of SQL statements and of whole transactions.
//!
//! A `sqlx::Error` is [`Transient`](crate::Transient), and is retried only if the statement never
//! reached the database. Run a transaction through [`transaction`] to retry conflicts, deadlocks and
//! lost connections too.
//!
//! The verdicts know the errors of PostgreSQL, MySQL, MariaDB and SQLite.
//!
//! It also works on smol. The feature always turns on sqlx's `runtime-tokio`, because only with that
//! can it close a MySQL connection that was cut.

mod begin;
mod discard;
mod error;
mod fence;
mod kind;
mod open;
mod release;
mod statement;
mod transaction;
mod warnings;

pub use error::TransactionError;
use kind::ErrorKind;
pub use release::roll_back_on_release;
pub use transaction::transaction;
