//! What an attempt shows the calls inside it, beyond its marks.

use super::deadline::{Deadline, Detached};
use super::limits::{SharedBreaker, SharedBudget};
use crate::call::Call;
use crate::call::config::Config;

/// A part of a call that is in the thread-local while its attempt runs, or a pair of such parts.
///
/// A front end names the parts that its options can have, so a call pays only for those. A scope
/// borrows nothing from the options, so the body can borrow anything.
pub trait Scope {
    /// Puts the part into the thread-local.
    fn show(&mut self, call: &mut Call);

    /// Takes it out again, and notes what the calls inside did to it.
    fn hide(&mut self, call: &mut Call);
}

/// A scope that follows from a call's options.
pub trait FromConfig: Scope {
    /// Whether a call with these options has this part.
    fn applies(config: &Config<'_>) -> bool;

    /// The part, for a call that it applies to.
    fn new(config: &Config<'_>) -> Self;
}

impl Scope for () {
    #[inline(always)]
    fn show(&mut self, _: &mut Call) {}

    #[inline(always)]
    fn hide(&mut self, _: &mut Call) {}
}

impl FromConfig for () {
    #[inline(always)]
    fn applies(_: &Config<'_>) -> bool {
        false
    }

    #[inline(always)]
    fn new(_: &Config<'_>) {}
}

impl<A: Scope, B: Scope> Scope for (A, B) {
    #[inline(always)]
    fn show(&mut self, call: &mut Call) {
        self.0.show(call);
        self.1.show(call);
    }

    #[inline(always)]
    fn hide(&mut self, call: &mut Call) {
        self.1.hide(call);
        self.0.hide(call);
    }
}

impl<A: FromConfig, B: FromConfig> FromConfig for (A, B) {
    #[inline(always)]
    fn applies(config: &Config<'_>) -> bool {
        A::applies(config) || B::applies(config)
    }

    #[inline(always)]
    fn new(config: &Config<'_>) -> Self {
        (A::new(config), B::new(config))
    }
}

/// A part that applies or not by an option's value at run time.
impl<S: Scope> Scope for Option<S> {
    #[inline(always)]
    fn show(&mut self, call: &mut Call) {
        if let Some(part) = self {
            part.show(call);
        }
    }

    #[inline(always)]
    fn hide(&mut self, call: &mut Call) {
        if let Some(part) = self {
            part.hide(call);
        }
    }
}

impl<S: FromConfig> FromConfig for Option<S> {
    #[inline(always)]
    fn applies(config: &Config<'_>) -> bool {
        S::applies(config)
    }

    #[inline(always)]
    fn new(config: &Config<'_>) -> Self {
        if S::applies(config) { Some(S::new(config)) } else { None }
    }
}

/// Every part that the options of a `Retrier` can have.
pub(crate) type AllParts<const ASYNC: bool> =
    ((Option<Detached>, Option<Deadline<ASYNC>>), (Option<SharedBudget>, Option<SharedBreaker>));

/// The parts `S`, for options that are known only at run time.
///
/// Such a scope is large and mostly empty. So it stays in one place, and the code that shows it is
/// in the program once, not once for each closure.
pub(crate) struct InPlace<S>(Option<S>);

impl<S: FromConfig> InPlace<S> {
    #[inline(always)]
    pub fn empty() -> Self {
        Self(None)
    }

    #[inline(always)]
    pub fn fill(&mut self, config: &Config<'_>) {
        if S::applies(config) {
            self.0 = Some(S::new(config));
        }
    }
}

impl<S: Scope> Scope for &mut InPlace<S> {
    #[inline(always)]
    fn show(&mut self, call: &mut Call) {
        #[inline(never)]
        fn outlined(parts: &mut impl Scope, call: &mut Call) {
            parts.show(call);
        }
        if let Some(parts) = &mut self.0 {
            outlined(parts, call);
        }
    }

    #[inline(always)]
    fn hide(&mut self, call: &mut Call) {
        #[inline(never)]
        fn outlined(parts: &mut impl Scope, call: &mut Call) {
            parts.hide(call);
        }
        if let Some(parts) = &mut self.0 {
            outlined(parts, call);
        }
    }
}
