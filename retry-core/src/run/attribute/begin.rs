//! Asks the receiver of a method named `begin` whether it is a pool of sqlx's.
//!
//! As in `half_used.rs`, a method call skips each layer whose bounds do not hold. The `answer` of
//! the layers is in `integrations/sqlx/begin.rs`.

use super::Type;
use core::ops::Deref;

pub fn ask_pool<T: ?Sized>(receiver: Type<T>) -> IsPool<T, 0> {
    IsPool(receiver)
}

/// Asks whether `T` is a pool behind `WAY` pointers, from 0 to 3, or with 4, a generic `Acquire`.
pub struct IsPool<T: ?Sized, const WAY: u8>(Type<T>);

macro_rules! layers {
    ($($way:literal => $next:ty = $value:expr;)*) => {$(
        impl<T: ?Sized> Deref for IsPool<T, $way> {
            type Target = $next;

            fn deref(&self) -> &$next {
                &$value
            }
        }
    )*};
}

layers! {
    0 => IsPool<T, 1> = IsPool(Type::UNKNOWN);
    1 => IsPool<T, 2> = IsPool(Type::UNKNOWN);
    2 => IsPool<T, 3> = IsPool(Type::UNKNOWN);
    3 => IsPool<T, 4> = IsPool(Type::UNKNOWN);
    4 => NoPool = NoPool;
}

/// The answer for any other receiver. Its guard does nothing.
pub struct NoPool;

impl NoPool {
    #[must_use]
    pub fn answer(&self) -> Self {
        Self
    }

    pub fn guard<F>(self, begin: F) -> F {
        begin
    }
}
