//! The one word in which an attempt learns what the calls inside it did.

use super::thread;
use crate::call::config::Idempotent;
use core::ops::BitOr;

/// Sixteen flags, two counts of the steps in flight, and an id that tells whose counts they are.
#[derive(Clone, Copy)]
pub struct Marks(u64);

impl Marks {
    pub(in crate::call) const NONE: Self = Self(0);

    /// These are the marks of an attempt. Outside any call this is not set.
    pub(in crate::call) const OPEN: Self = Self(1);
    /// Something may have taken effect since the last progress.
    ///
    /// It has a bit in each half of the word. One bit would be written as a single byte, and the
    /// next read of the whole word would then stall the processor.
    pub(in crate::call) const EFFECT: Self = Self(1 << 1 | 1 << 37);
    /// The call says `idempotent = false`.
    pub(in crate::call) const NOT_IDEMPOTENT: Self = Self(1 << 2);
    /// The call says `idempotent = true`, and so answers for everything inside it.
    pub(in crate::call) const ANSWERS: Self = Self(1 << 3);
    /// The call says `inherit = false`.
    pub(in crate::call) const DETACHED: Self = Self(1 << 4);
    /// The body can report progress.
    #[cfg(feature = "std")]
    pub(in crate::call) const BOUND: Self = Self(1 << 5);
    /// How many steps and async attempts are in flight inside this attempt. Counting them, rather
    /// than marking them as they end, also covers a future that is left pending.
    pub(in crate::call) const FLYING: Self = Self(0x7fff << 22);
    const ID_SHIFT: u32 = 6;

    /// All the marks that follow, of which a plain success has none. They take the highest bits,
    /// because the optimiser remembers the result of a comparison better than that of a mask.
    pub(in crate::call) const RARE: Self = Self(u64::MAX << 38);

    /// An inner call shares this call's budget, and has earned for the request.
    pub(in crate::call) const BUDGET_CLAIMED: Self = Self(1 << 38);
    /// An inner call shares this call's breaker, and has used this attempt's admission.
    pub(in crate::call) const BREAKER_ENTERED: Self = Self(1 << 39);
    /// An inner call shares this call's breaker, and has counted the answer.
    pub(in crate::call) const BREAKER_CLAIMED: Self = Self(1 << 40);
    /// The call holds a record, which is on the thread's stack while its attempt runs.
    pub(in crate::call) const GIVE_UPS: Self = Self(1 << 41);
    pub(in crate::call) const PROGRESS: Self = Self(1 << 42);
    /// Something that is not safe to repeat came before the last progress.
    pub(in crate::call) const EARLIER_UNREPEATABLE: Self = Self(1 << 43);
    /// The body reported progress for a call further out.
    #[cfg(feature = "std")]
    pub(in crate::call) const OUTER_PROGRESS: Self = Self(1 << 44);
    /// The timeout cut the attempt.
    pub(in crate::call) const CUT: Self = Self(1 << 45);
    /// Something that is not safe to repeat may have taken effect since the last progress.
    pub(in crate::call) const UNREPEATABLE: Self = Self(1 << 46);
    /// It says nothing itself, and is set only so that the attempt does not end as a plain one.
    pub(in crate::call) const UNUSUAL: Self = Self(1 << 47);
    /// How many of the [`FLYING`](Self::FLYING) are not safe to repeat.
    pub(in crate::call) const FLYING_UNREPEATABLE: Self = Self(0xffff << 48);

    /// It is 0 until something is counted.
    #[allow(clippy::cast_possible_truncation, reason = "it has 16 bits")]
    pub(in crate::call) fn id(self) -> u16 {
        (self.0 >> Self::ID_SHIFT) as u16
    }

    pub(in crate::call) fn with_id(self, id: u16) -> Self {
        self | Self(u64::from(id) << Self::ID_SHIFT)
    }

    /// The marks that an attempt starts with.
    #[inline]
    pub(in crate::call) fn opening(idempotent: Idempotent) -> Self {
        const {
            assert!(Idempotent::No as u64 == Self::NOT_IDEMPOTENT.0);
            assert!(Idempotent::Yes as u64 == Self::ANSWERS.0);
        }
        Self::OPEN | Self(idempotent as u64)
    }

    /// Whether a call further out, which would do all of this attempt again, must not.
    #[inline]
    pub(in crate::call) fn is_unrepeatable(self) -> bool {
        let inside = Self::UNREPEATABLE | Self::EARLIER_UNREPEATABLE | Self::FLYING_UNREPEATABLE;
        self.has(Self::NOT_IDEMPOTENT | inside) && !self.has(Self::ANSWERS)
    }

    #[inline]
    pub(in crate::call) fn has(self, any_of: Self) -> bool {
        self.0 & any_of.0 != 0
    }

    #[inline]
    fn only(self, these: Self) -> Self {
        Self(self.0 & these.0)
    }

    #[cfg(feature = "std")]
    #[inline]
    pub(in crate::call) fn without(self, these: Self) -> Self {
        Self(self.0 & !these.0)
    }

    #[inline]
    pub(in crate::call) fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    /// Adds one to a count, or takes one from it. If the count is at its end, the effect is taken
    /// as given instead.
    #[inline]
    pub(in crate::call) fn count(self, count: Self, up: bool) -> Self {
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
