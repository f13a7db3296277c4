//! The body, its arguments and its result.

use core::marker::PhantomData;

/// The value of the dead `return` that tells the compiler the type of the body.
pub fn unreachable<T>() -> T {
    unreachable!()
}

#[diagnostic::on_unimplemented(
    message = "`#[retrying]` needs a function that returns a `Result`, not `{Self}`",
    label = "this cannot fail, so there is nothing to retry",
    note = "return `Result<{Self}, YourError>`; to poll until a value is ready, add `when_ok = |value| ..`",
    note = "to retry a future, end the body in `async move {{ .. }}` or `Box::pin(async move {{ .. }})`"
)]
pub trait Outcome {
    type Value;
    type Error;

    fn view(&self) -> Result<&Self::Value, &Self::Error>;
}

#[diagnostic::do_not_recommend]
impl<T, E> Outcome for Result<T, E> {
    type Value = T;
    type Error = E;

    #[inline]
    fn view(&self) -> Result<&T, &E> {
        self.as_ref()
    }
}

/// Takes the body's closure for an attempt. If another may follow, a clone stays behind as the
/// spare, which clones just the arguments that the body consumes.
#[inline]
pub fn clone_arguments_not_in_keep<Body>(spare: &mut Option<Body>, may_retry: bool) -> Body
where
    Body: Clone, // Each attempt gets a clone of what it consumes or mutates. To share one value instead, add `keep(name)`.
{
    let next = if may_retry { spare.clone() } else { None };
    core::mem::replace(spare, next).expect("no attempt follows the last")
}

/// A type that the expansion cannot spell, such as `impl Trait`.
pub struct Type<T: ?Sized>(PhantomData<fn(&T)>);

impl<T: ?Sized> Type<T> {
    pub const UNKNOWN: Self = Self(PhantomData);

    /// Called once where the type is known and once where it is needed.
    pub fn is(&self, _: &T) {}
}
