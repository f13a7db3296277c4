//! The body and the arguments that it consumes.

use core::marker::PhantomData;

/// The value of the dead `return` that tells the compiler the type of the body.
pub fn unreachable<T>() -> T {
    unreachable!()
}

/// Calls a sync body once, so that it may consume what it captures.
pub fn call<R>(body: impl FnOnce() -> R) -> R {
    body()
}

/// Makes the code after it unreachable.
pub fn never() -> ! {
    unreachable!()
}

#[diagnostic::on_unimplemented(
    message = "the body consumes or mutates an argument that cannot be cloned for a retry",
    label = "not `Clone`: `{Suspects}`",
    note = "borrow it, in the signature or in the body, or add `Clone` to its type or its bounds",
    note = "or convert it once to a type that is `Clone`, as in `per_call(name = name.into())`",
    note = "or, if the body only mutates it, add `keep(name)`: each attempt then finds it as the last one left it"
)]
pub trait Spare<Suspects>: Sized {
    #[must_use]
    fn spare(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<Body: Clone, Suspects> Spare<Suspects> for Body {
    fn spare(&self) -> Self {
        self.clone()
    }
}

/// The body's closure, during an attempt.
///
/// It borrows the owned arguments that it does not consume, so its future is `Send` only if they
/// are `Sync`. That error arises in the caller and cannot be reworded. It does name this type, and
/// may quote the next line.
pub struct ArgumentsMustBeSyncOrInKeep<Body>(pub Body); // If one is not, add `keep(name)`.

/// The closure between attempts. The compiler blames the least nested value, which must not be this.
pub struct Spares<Body>(pub Option<Body>);

/// Takes the body's closure for an attempt. If another may follow, a clone stays behind as the
/// spare, which clones just the arguments that the body consumes.
pub fn next_body<Body: Spare<L::Types>, L: List>(
    Spares(spare): &mut Spares<Body>,
    needs_spare: bool,
    _: Type<L>,
) -> ArgumentsMustBeSyncOrInKeep<Body> {
    let next = spare.as_ref().filter(|_| needs_spare).map(Body::spare);
    let body = core::mem::replace(spare, next).expect("no attempt follows the last");
    ArgumentsMustBeSyncOrInKeep(body)
}

/// An owned argument. The compiler tells only that the closure is not `Clone`, so the error above
/// gets a list of the arguments that could be the cause.
pub struct Argument<'a, T>(pub &'a T);

impl<T: Clone> Argument<'_, T> {
    pub fn suspect<L>(&self, others: L) -> L {
        others
    }
}

/// Has the method for every type that the one above does not take.
pub trait NotClone<T> {
    fn suspect<L: List>(&self, _: L) -> Type<L::With<T>> {
        Type::UNKNOWN
    }
}

impl<T> NotClone<T> for Argument<'_, T> {}

/// A list that prints as its only type, or as nested pairs.
pub trait List {
    type Types;
    type With<T>;
}

impl List for () {
    type Types = ();
    type With<T> = T;
}

impl<Types> List for Type<Types> {
    type Types = Types;
    type With<T> = (Types, T);
}

/// A type that the expansion cannot spell, such as `impl Trait`.
pub struct Type<T: ?Sized>(PhantomData<fn(&T)>);

impl<T: ?Sized> Copy for Type<T> {}

impl<T: ?Sized> Clone for Type<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Type<T> {
    pub const UNKNOWN: Self = Self(PhantomData);

    /// Called once where the type is known and once where it is needed.
    pub fn is(&self, _: &T) {}
}

impl<T> Type<T> {
    /// For code that never runs.
    pub fn value(self) -> T {
        unreachable!()
    }

    /// The only way to say that the type is `!`.
    pub fn is_result_of(self, _: fn() -> T) {}
}
