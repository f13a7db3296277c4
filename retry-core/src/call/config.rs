use crate::platform::Clock;
use crate::{Breaker, Budget, Policy};
use core::panic::Location;
use core::time::Duration;

/// The options of a call, as every front end hands them to it.
///
/// A front end builds this anew for each question. Nothing then stays borrowed during an attempt,
/// so `budget = self.budget` works beside `&mut self`.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the fields are named after the options")]
pub struct Config<'a> {
    pub site: Site,
    pub name: Option<&'static str>,
    pub policy: &'a Policy,
    pub idempotent: Idempotent,
    pub inherit: bool,
    pub timeout: Option<Duration>,
    pub budget: Option<&'a Budget>,
    pub breaker: Option<&'a Breaker>,
    pub clock: Clock<'a>,
    pub rng: Option<&'a dyn Fn() -> f64>,
}

impl<'a> Config<'a> {
    /// The defaults.
    #[inline]
    #[must_use]
    pub const fn new(site: Site, clock: Clock<'a>) -> Self {
        Self {
            site,
            name: None,
            policy: &Policy::DEFAULT,
            idempotent: Idempotent::Unstated,
            inherit: true,
            timeout: None,
            budget: None,
            breaker: None,
            clock,
            rng: None,
        }
    }

    #[inline]
    pub(super) fn name(&self) -> Name {
        Name { given: self.name, site: self.site }
    }
}

/// What events and metrics call a call.
#[derive(Clone, Copy)]
pub(super) struct Name {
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

/// What the `idempotent` option says. Each number is the flag that an attempt starts with.
#[derive(Clone, Copy)]
pub enum Idempotent {
    /// The call is safe to repeat, unless a step inside it is not.
    Unstated = 0,
    /// The call is repeated only after a failure that had no effect.
    No = 4,
    /// The call is safe to repeat, whatever is inside it.
    Yes = 8,
}

impl Idempotent {
    /// For an option that was given.
    #[inline]
    #[must_use]
    pub const fn stated(idempotent: bool) -> Self {
        if idempotent { Self::Yes } else { Self::No }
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

impl PartialEq for Site {
    fn eq(&self, other: &Self) -> bool {
        self.location == other.location && (self.type_name)() == (other.type_name)()
    }
}
