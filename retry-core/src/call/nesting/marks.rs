//! The one word in which an attempt learns what the calls inside it did.

use super::thread;
use crate::call::config::Idempotent;
use core::ops::BitOr;

/// Sixteen flags, two counts of the steps in flight, and an id that tells whose counts they are.
#[derive(Clone, Copy)]
pub(in crate::call) struct Marks(u64);

impl Marks {
    pub const NONE: Self = Self(0);

    /// An attempt has begun and has not been counted yet. Outside any call this is not set.
    pub const OPEN: Self = Self(1);
    /// Something may have taken effect since the last progress.
    pub const EFFECT: Self = Self(1 << 1);
    /// If that is so, it is not safe to repeat.
    pub const UNREPEATABLE: Self = Self(1 << 2);
    /// The call says `idempotent = true`, and so answers for everything inside it.
    pub const ANSWERS: Self = Self(1 << 3);
    /// The call says `inherit = false`.
    pub const DETACHED: Self = Self(1 << 4);
    /// The body can report progress.
    #[cfg(feature = "std")]
    pub const BOUND: Self = Self(1 << 5);
    /// An inner call shares this call's budget, and has earned for the request.
    pub const BUDGET_CLAIMED: Self = Self(1 << 6);
    /// An inner call shares this call's breaker, and has used this attempt's admission.
    pub const BREAKER_ENTERED: Self = Self(1 << 7);
    /// An inner call shares this call's breaker, and has counted the answer.
    pub const BREAKER_CLAIMED: Self = Self(1 << 8);

    /// The call holds a record, which is on the thread's stack while its attempt runs.
    pub const GIVE_UPS: Self = Self(1 << 9);
    pub const PROGRESS: Self = Self(1 << 10);
    /// Something that is not safe to repeat came before the last progress.
    pub const EARLIER_UNREPEATABLE: Self = Self(1 << 11);
    /// The body reported progress for a call further out.
    pub const OUTER_PROGRESS: Self = Self(1 << 12);
    /// The timeout cut the attempt.
    pub const CUT: Self = Self(1 << 13);
    /// The attempt around this one counts it as in flight.
    pub const COUNTED: Self = Self(1 << 14);

    /// How many steps and async attempts are in flight inside this attempt. Counting them, rather
    /// than marking them as they end, also covers a future that is left pending.
    pub const FLYING: Self = Self(0xffff << 16);
    /// How many of those are not safe to repeat.
    pub const FLYING_UNREPEATABLE: Self = Self(0xffff << 32);

    /// All but the first nine flags. A plain success has none of these.
    pub const RARE: Self = Self(!0x1ff);

    /// It is 0 until something is counted.
    pub fn id(self) -> u16 {
        (self.0 >> 48) as u16
    }

    pub fn with_id(self, id: u16) -> Self {
        self | Self(u64::from(id) << 48)
    }

    /// The marks that an attempt starts with.
    #[inline]
    pub fn opening(idempotent: Idempotent) -> Self {
        const {
            assert!(Idempotent::No as u64 == Self::UNREPEATABLE.0);
            assert!(Idempotent::Yes as u64 == Self::ANSWERS.0);
        }
        Self::OPEN | Self(idempotent as u64)
    }

    #[inline]
    pub fn has(self, any_of: Self) -> bool {
        self.0 & any_of.0 != 0
    }

    #[inline]
    pub fn only(self, these: Self) -> Self {
        Self(self.0 & these.0)
    }

    #[cfg(feature = "std")]
    #[inline]
    pub fn without(self, these: Self) -> Self {
        Self(self.0 & !these.0)
    }

    #[inline]
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    /// Adds one to a count, or takes one from it. If the count is at its end, the effect is taken
    /// as given instead.
    #[inline]
    pub fn count(self, count: Self, up: bool) -> Self {
        let (one, limit) = (1 << count.0.trailing_zeros(), count.when(up));
        if self.only(count).0 == limit.0 {
            self | Self::EFFECT | Self::UNREPEATABLE.when(count.has(Self::FLYING_UNREPEATABLE))
        } else {
            Self(if up { self.0 + one } else { self.0 - one })
        }
    }
}

impl BitOr for Marks {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Changes the marks of the innermost attempt that is running on this thread.
#[inline]
pub(super) fn update(change: impl FnOnce(Marks) -> Marks) {
    thread(|thread| thread.marks.set(change(thread.marks.get())));
}
