use crate::Policy;
use crate::limit::Shared;
use crate::platform::Clock;
use crate::platform::cancel::CancelToken;
use crate::policy::delay::clamp_random;
use core::hash::{Hash, Hasher};
use core::panic::Location;
use core::time::Duration;

/// The options of a call, as every front end hands them to it.
///
/// A front end builds this anew for each question. Nothing then stays borrowed during an attempt,
/// so `budget = self.budget` works beside `&mut self`.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the fields are named after the options")]
pub struct Config<'a> {
    pub site: &'a Site,
    pub name: Option<&'static str>,
    pub policy: &'a Policy,
    pub idempotent: Idempotent,
    /// Whether the body uses a value of `per_call`.
    pub uses_per_call: bool,
    pub inherit: bool,
    pub timeout: Option<Duration>,
    pub shared: Shared<'a>,
    /// The `cancel` of a sync call.
    pub cancel: Option<&'a CancelToken>,
    /// For an async call with `cancel`, whether that has ended.
    pub is_cancelled: Option<bool>,
    pub clock: Clock<'a>,
    pub rng: Option<&'a dyn Fn() -> f64>,
}

impl<'a> Config<'a> {
    /// The defaults.
    #[inline]
    #[must_use]
    pub const fn new(site: &'a Site, clock: Clock<'a>) -> Self {
        Self {
            site,
            name: None,
            policy: &Policy::DEFAULT,
            idempotent: Idempotent::Unstated,
            uses_per_call: false,
            inherit: true,
            timeout: None,
            shared: Shared::NONE,
            cancel: None,
            is_cancelled: None,
            clock,
            rng: None,
        }
    }

    #[inline]
    pub(crate) fn name(&self) -> Name {
        Name { given: self.name, site: *self.site }
    }

    /// Whether a call around this one may run it again. That would compute `per_call` anew, and so
    /// make a second idempotency key, and it would repeat the call's `writes`.
    pub(super) fn may_be_repeated(&self, writes: bool) -> bool {
        self.idempotent.is_stated_safe()
            || (self.idempotent != Idempotent::No && !self.uses_per_call && !writes)
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.is_cancelled == Some(true) || self.cancel.is_some_and(CancelToken::is_cancelled)
    }

    #[inline]
    pub(super) fn has_limits(&self) -> bool {
        self.shared.budget.is_some() || self.shared.can_refuse()
    }

    /// The address of each [`Limit`], or 0 where the call has none.
    #[cfg(feature = "std")]
    #[inline]
    pub(super) fn addresses(&self) -> [usize; Limit::COUNT] {
        fn address<T>(limit: Option<&T>) -> usize {
            limit.map_or(0, |limit| core::ptr::from_ref(limit).addr())
        }
        [address(self.shared.budget), address(self.shared.breaker), address(self.shared.pacer)]
    }

    /// One draw from the call's rng, from 0 to 1.
    pub(super) fn random(&self) -> f64 {
        let draw = || self.rng.map_or_else(crate::platform::random, |rng| rng());
        clamp_random(super::aids::fixed_random().unwrap_or_else(draw))
    }
}

/// A kind of limit that many calls share. Nested calls that share one count each request in it once.
#[derive(Clone, Copy)]
pub(crate) enum Limit {
    Budget,
    Breaker,
    Pacer,
}

impl Limit {
    pub const COUNT: usize = 3;
}

/// What events and metrics call a call.
#[derive(Clone, Copy)]
pub(crate) struct Name {
    given: Option<&'static str>,
    site: Site,
}

impl Name {
    /// The `name` option, or else the path of the function, such as `billing::Stripe::charge`.
    pub fn text(self) -> &'static str {
        let path = || (self.site.type_name)().trim_end_matches("::__Site");
        self.given.unwrap_or_else(|| path().trim_end_matches("::{{closure}}"))
    }
}

/// What the options `idempotent` and `effect` say about a repeat.
#[derive(Clone, Copy, PartialEq)]
pub enum Idempotent {
    /// The call is safe to repeat, unless a step inside it is not.
    Unstated,
    /// The same, where the request itself is of a kind that is safe to repeat, such as a GET.
    ByRequest,
    /// The call is repeated only after a failure that had no effect.
    No,
    /// The call is safe to repeat, whatever is inside it.
    Yes,
    /// The call says `effect = none`, so it is safe to repeat and is never in doubt.
    ReadOnly,
}

impl Idempotent {
    /// For an option that was given.
    #[inline]
    #[must_use]
    pub const fn stated(idempotent: bool) -> Self {
        if idempotent { Self::Yes } else { Self::No }
    }

    /// Whether the call is safe to repeat whatever its steps say.
    pub(crate) fn is_stated_safe(self) -> bool {
        matches!(self, Self::Yes | Self::ReadOnly)
    }

    /// Whether the call is known to be safe to repeat, and not only taken to be.
    pub(crate) fn is_known(self) -> bool {
        self.is_stated_safe() || self == Self::ByRequest
    }

    /// What holds for one request of a layer that says this. Whatever is stated speaks for all requests.
    pub(crate) fn for_request(self, is_idempotent: bool) -> Self {
        match self {
            Self::Unstated if is_idempotent => Self::ByRequest,
            Self::Unstated => Self::No,
            _ => self,
        }
    }
}

/// The place in the program that makes a call.
#[derive(Clone, Copy)]
pub struct Site {
    /// The name of a type that is declared there. It tells apart the functions that one macro
    /// wrote, which share a location.
    type_name: fn() -> &'static str,
    location: &'static Location<'static>,
}

impl Site {
    /// The caller's site, in the function that declares `Local`.
    #[inline]
    #[must_use]
    #[track_caller]
    pub const fn of<Local>() -> Self {
        Self { type_name: core::any::type_name::<Local>, location: Location::caller() }
    }
}

impl Hash for Site {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.location, (self.type_name)()).hash(hasher);
    }
}
