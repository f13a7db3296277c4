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
    /// `None` unless the user wrote it.
    pub idempotent: Option<bool>,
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
            idempotent: None,
            inherit: true,
            timeout: None,
            budget: None,
            breaker: None,
            clock,
            rng: None,
        }
    }

    pub(super) fn name(&self) -> &'static str {
        self.name.unwrap_or_else(|| self.site.function())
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

    /// The path of that function, such as `billing::Stripe::charge`.
    fn function(self) -> &'static str {
        let name = (self.type_name)();
        name.trim_end_matches("::__Site").trim_end_matches("::{{closure}}")
    }
}

impl PartialEq for Site {
    fn eq(&self, other: &Self) -> bool {
        self.location == other.location && (self.type_name)() == (other.type_name)()
    }
}
