//! Asks the type of each argument whether a retry would find it half-used.
//!
//! A bound cannot say "unless", but a method call can. It skips a method whose bounds do not hold,
//! and looks further through `Deref`. So each question here is a layer with an `answer` method, and
//! the first that applies answers. None of this code runs.

use core::marker::PhantomData;
use core::ops::Deref;
use core::pin::Pin;
#[cfg(feature = "std")]
use std::io;

#[diagnostic::on_unimplemented(
    message = "a retry would find this argument half-used, and could succeed with data missing or repeated",
    label = "`{Argument}` is a reader, a writer, an iterator or a receiver",
    note = "pass the data in a buffer, or return it in one, so that each attempt starts whole",
    note = "if the body rewinds, clears or resumes it, add it to `keep(..)`"
)]
pub trait Reusable<Argument> {}

pub struct Whole;
pub struct HalfUsed;

#[diagnostic::do_not_recommend]
impl<Argument> Reusable<Argument> for Whole {}

pub fn reusable<Argument>(_: (impl Reusable<Argument>, PhantomData<Argument>)) {}

/// Starts the questions about `argument`.
pub fn ask<T>(_: &T) -> Question<T, 0> {
    Question(PhantomData)
}

pub struct Question<T, const NUMBER: u8>(PhantomData<fn(T)>);

/// Each question answers `HalfUsed` if its bounds hold, and otherwise leads to the next.
macro_rules! questions {
    ($($number:literal: $(#[$cfg:meta])? [$($bounds:tt)*])*) => {$(
        $(#[$cfg])?
        impl<T> Question<T, $number> where $($bounds)* {
            pub fn answer(&self) -> (HalfUsed, PhantomData<T>) {
                (HalfUsed, PhantomData)
            }
        }

        impl<T> Deref for Question<T, $number> {
            type Target = Question<T, { $number + 1 }>;

            fn deref(&self) -> &Self::Target {
                &Question(PhantomData)
            }
        }
    )*};
}

questions! {
    0: [T: Lent<Target: Iterator>]
    1: [T: Lent<Target: core::fmt::Write>]
    2: #[cfg(feature = "std")] [T: Lent<Target: io::Read>]
    3: #[cfg(feature = "std")] [T: Lent<Target: io::Write>]
    4: #[cfg(all(feature = "tokio", not(all(target_family = "wasm", target_os = "unknown"))))] [T: Lent<Target: tokio::io::AsyncRead>]
    5: #[cfg(all(feature = "tokio", not(all(target_family = "wasm", target_os = "unknown"))))] [T: Lent<Target: tokio::io::AsyncWrite>]
    6: #[cfg(feature = "std")] [T: SharedReference + io::Read]
    7: #[cfg(feature = "std")] [T: SharedReference + io::Write]
    8: [T: Handle]
}

impl<T> Question<T, 9> {
    pub fn answer(&self) -> (Whole, PhantomData<T>) {
        (Whole, PhantomData)
    }
}

/// A mutable reference, in one of the forms that each attempt borrows again.
pub trait Lent {
    type Target: ?Sized;
}

impl<T: ?Sized> Lent for &mut T {
    type Target = T;
}

impl<T: ?Sized> Lent for Pin<&mut T> {
    type Target = T;
}

impl<T: ?Sized> Lent for Option<&mut T> {
    type Target = T;
}

/// Leaves out `&[u8]`. It is a reader too, but its position is in the reference, which is copied.
pub trait SharedReference {}

impl<T> SharedReference for &T {}

/// A type whose position moves without a `&mut`, or a pointer to one.
pub trait Handle {}

impl<T: Handle> Handle for &T {}
impl<T: Handle> Handle for &mut T {}
impl<T: Handle> Handle for Option<T> {}

#[cfg(feature = "std")]
mod handles {
    use super::Handle;

    impl<T: Handle> Handle for std::boxed::Box<T> {}
    impl<T: Handle> Handle for std::rc::Rc<T> {}
    impl<T: Handle> Handle for std::sync::Arc<T> {}
    impl<T: Handle> Handle for std::sync::Mutex<T> {}
    impl<T> Handle for std::sync::mpsc::Receiver<T> {}
    impl Handle for std::fs::File {}
    impl Handle for std::io::Stdin {}
    impl Handle for std::net::TcpStream {}
    #[cfg(unix)]
    impl Handle for std::os::unix::net::UnixStream {}
}
