//! Retries of SQL statements and of whole transactions.
//!
//! A `sqlx::Error` is [`Transient`](crate::Transient), and is retried only if the statement never
//! reached the database. Run a transaction through [`transaction`] to retry conflicts, deadlocks and
//! lost connections too.
//!
//! The verdicts go by SQLSTATE, and are tested on PostgreSQL.

mod error;
mod statement;
mod transaction;

pub use error::TransactionError;
pub use transaction::transaction;
