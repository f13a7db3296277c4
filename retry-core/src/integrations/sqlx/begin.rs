//! Keeps a connection whose `BEGIN` was cut from returning to its pool.
//!
//! sqlx counts a transaction only once `BEGIN` is answered. Its MySQL driver therefore leaves a cut
//! one open, and the later writes on that connection are acknowledged but never committed.
#![allow(unnameable_types, reason = "only the attribute's expansion meets these")]

use super::discard::Discard;
use crate::__private::IsPool;
use core::ops::Deref;
use sqlx::{Acquire, Database, Pool};
use std::boxed::Box;

/// A driver, by its [`Database::NAME`].
pub struct Driver(pub(super) &'static str);

impl Driver {
    /// Whether it is MySQL's, or one that may stand for it, as sqlx's `Any` does.
    pub(super) fn may_be_mysql(&self) -> bool {
        !matches!(self.0, "PostgreSQL" | "SQLite")
    }

    /// Awaits `begin`. If that is dropped unanswered, the pooled connection that it holds is closed.
    pub fn guard<F: Future>(self, begin: F) -> impl Future<Output = F::Output> {
        let mut begin = Discard::new(Box::pin(begin), self.may_be_mysql());
        async move {
            let answer = begin.get().await;
            drop(begin.take());
            answer
        }
    }
}

impl<T: LeadsToPool<WAY> + ?Sized, const WAY: u8> IsPool<T, WAY> {
    /// Gives the guard for a `BEGIN` in the body of a retrying function.
    #[must_use]
    pub fn answer(&self) -> Driver {
        T::DRIVER
    }
}

/// A pool behind up to three pointers, or a generic argument that may be a pool.
pub trait LeadsToPool<const WAY: u8> {
    const DRIVER: Driver;
}

impl<DB: Database> LeadsToPool<0> for Pool<DB> {
    const DRIVER: Driver = Driver(DB::NAME);
}

impl<T: Deref<Target: LeadsToPool<0>>> LeadsToPool<1> for T {
    const DRIVER: Driver = T::Target::DRIVER;
}

impl<T: Deref<Target: LeadsToPool<1>>> LeadsToPool<2> for T {
    const DRIVER: Driver = T::Target::DRIVER;
}

impl<T: Deref<Target: LeadsToPool<2>>> LeadsToPool<3> for T {
    const DRIVER: Driver = T::Target::DRIVER;
}

impl<'c, T: Acquire<'c>> LeadsToPool<4> for T {
    const DRIVER: Driver = Driver(T::Database::NAME);
}
