//! Keeps a connection whose `BEGIN` was cut from returning to its pool.
//!
//! sqlx counts a transaction only once `BEGIN` is answered. Its MySQL driver therefore leaves a cut
//! one open, and the later writes on that connection are acknowledged but never committed.

use super::discard::Discard;
use crate::__private::IsSqlBegin;
use sqlx::{Database, Transaction};
use std::boxed::Box;

/// Awaits `begin`. If that is dropped unanswered, the pooled connection that it holds is closed.
pub(super) fn close_if_cut<F: Future>(
    database: &str,
    begin: F,
) -> impl Future<Output = F::Output> + use<F> {
    // These two drivers roll back by themselves.
    let may_stay_open = !matches!(database, "PostgreSQL" | "SQLite");
    let mut begin = Discard::new(Box::pin(begin), may_stay_open);
    async move {
        let answer = begin.get().await;
        drop(begin.take());
        answer
    }
}

impl<F: Future<Output: Begun>> IsSqlBegin<F> {
    /// Guards a `BEGIN` in the body of a retrying function.
    pub fn guard(&self, begin: F) -> impl Future<Output = F::Output> + use<F> {
        close_if_cut(F::Output::DATABASE, begin)
    }
}

/// What sqlx answers when it is asked to begin a transaction.
#[allow(unnameable_types, reason = "only the bound above names it")]
pub trait Begun {
    const DATABASE: &'static str;
}

impl<DB: Database> Begun for sqlx::Result<Transaction<'_, DB>> {
    const DATABASE: &'static str = DB::NAME;
}

impl<DB: Database> Begun for sqlx::Result<Option<Transaction<'_, DB>>> {
    const DATABASE: &'static str = DB::NAME;
}
