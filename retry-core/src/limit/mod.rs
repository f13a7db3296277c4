//! What many calls share, so that together they get the most from a provider without overloading it.

pub(crate) mod breaker;
mod budget;
#[cfg(os)]
mod hedge;
#[cfg(feature = "std")]
pub(crate) mod pacer;
#[cfg(feature = "std")]
mod per_key;

pub use breaker::Breaker;
pub use budget::Budget;
#[cfg(os)]
pub use hedge::Hedge;
#[cfg(feature = "std")]
pub use {pacer::Pacer, per_key::PerKey};

/// The limits that one call shares with others.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the fields are named after the options")]
pub struct Shared<'a> {
    pub budget: Option<&'a Budget>,
    pub breaker: Option<&'a Breaker>,
    #[cfg(feature = "std")]
    pub pacer: Option<&'a Pacer>,
    #[cfg(os)]
    pub hedge: Option<&'a Hedge>,
}

impl Shared<'_> {
    /// No limit at all.
    pub const NONE: Self = Self {
        budget: None,
        breaker: None,
        #[cfg(feature = "std")]
        pacer: None,
        #[cfg(os)]
        hedge: None,
    };

    /// These limits, with those of `other` where one is missing.
    #[inline]
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            budget: self.budget.or(other.budget),
            breaker: self.breaker.or(other.breaker),
            #[cfg(feature = "std")]
            pacer: self.pacer.or(other.pacer),
            #[cfg(os)]
            hedge: self.hedge.or(other.hedge),
        }
    }

    /// Whether several calls wait for the pacer.
    #[cfg_attr(not(feature = "std"), allow(clippy::unused_self))]
    pub(crate) fn has_queue(self) -> bool {
        #[cfg(feature = "std")]
        return self.pacer.is_some_and(|pacer| pacer.waiting() > 1);
        #[cfg(not(feature = "std"))]
        false
    }

    #[cfg_attr(not(os), allow(clippy::unused_self))]
    pub(crate) fn has_hedge(self) -> bool {
        #[cfg(os)]
        return self.hedge.is_some();
        #[cfg(not(os))]
        false
    }

    /// Whether there is a limit that is asked before each attempt.
    #[inline]
    pub(crate) fn can_refuse(self) -> bool {
        #[cfg(feature = "std")]
        if self.pacer.is_some() {
            return true;
        }
        self.breaker.is_some()
    }
}

/// Whatever leads to a call's [`Shared`] limits, for a value that outlives one question to the call.
pub trait Limits {
    /// The limits.
    fn limits(&self) -> Shared<'_>;
}

impl<L: Limits> Limits for &L {
    #[inline]
    fn limits(&self) -> Shared<'_> {
        L::limits(self)
    }
}

macro_rules! limit_in_field {
    ($limit:ty, $field:ident) => {
        impl Limits for $limit {
            #[inline]
            fn limits(&self) -> Shared<'_> {
                Shared { $field: Some(self), ..Shared::NONE }
            }
        }
    };
}

limit_in_field!(Budget, budget);
limit_in_field!(Breaker, breaker);
#[cfg(feature = "std")]
limit_in_field!(Pacer, pacer);
#[cfg(os)]
limit_in_field!(Hedge, hedge);

impl Limits for Shared<'_> {
    fn limits(&self) -> Shared<'_> {
        *self
    }
}
