//! Asks the type of each argument whether a retry would find it half-used.
//!
//! A bound cannot say "unless", but a method call can. It skips a method whose bounds do not hold,
//! and looks further through `Deref`. So each question here is a layer with an `answer` method, and
//! the first that applies answers. Each layer is a type of its own, so that the compiler has only
//! one `impl` to try there. Only that of [`ask_async`] runs.

use crate::call::Call;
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

/// Starts the questions about an argument.
pub fn ask<T>(_: &T) -> IsIterator<T> {
    IsIterator(PhantomData)
}

/// Leaves out the questions that concern only a mutable reference.
pub fn ask_shared<T>(_: &T) -> IsSharedReader<T> {
    IsSharedReader(PhantomData)
}

/// Each question answers `HalfUsed` if its bounds hold, and otherwise leads to the next.
macro_rules! questions {
    ($name:ident $(#[$cfg:meta])? [$($bounds:tt)*] $next:ident $($rest:tt)*) => {
        pub struct $name<T>(PhantomData<fn(T)>);

        $(#[$cfg])?
        impl<T> $name<T> where $($bounds)* {
            pub fn answer(&self) -> (HalfUsed, PhantomData<T>) {
                (HalfUsed, PhantomData)
            }
        }

        impl<T> Deref for $name<T> {
            type Target = $next<T>;

            fn deref(&self) -> &$next<T> {
                &$next(PhantomData)
            }
        }

        questions!($next $($rest)*);
    };
    ($last:ident) => {
        pub struct $last<T>(PhantomData<fn(T)>);

        impl<T> $last<T> {
            pub fn answer(&self) -> (Whole, PhantomData<T>) {
                (Whole, PhantomData)
            }
        }
    };
}

questions! {
    IsIterator [T: Lent<Target: Iterator>]
    IsText [T: Lent<Target: core::fmt::Write>]
    IsReader #[cfg(feature = "std")] [T: Lent<Target: io::Read>]
    IsWriter #[cfg(feature = "std")] [T: Lent<Target: io::Write>]
    IsSharedReader #[cfg(feature = "std")] [T: SharedReference + io::Read]
    IsSharedWriter #[cfg(feature = "std")] [T: SharedReference + io::Write]
    IsHandle [T: Handle]
    NoneOfThese
}

/// Asks whether an argument is one of tokio's readers or writers.
///
/// Only the `tokio` feature knows those traits, and turning on a feature must not stop other code from
/// compiling. So this is no error: it warns, and the call makes one attempt.
pub struct AsyncReader<T>(PhantomData<fn(T)>);

pub struct AsyncWriter<T>(PhantomData<fn(T)>);
pub struct NotAsyncIo;

#[inline]
pub fn ask_async<T>(_: &T) -> AsyncReader<T> {
    AsyncReader(PhantomData)
}

macro_rules! async_question {
    ($name:ident, $bound:ident, $next:ty = $value:expr) => {
        #[cfg(all(feature = "tokio", os))]
        impl<T: Lent<Target: tokio::io::$bound>> $name<T> {
            #[deprecated = "a retry would find this argument half-used, so the function makes only one attempt: \
                            pass the data in a buffer, or add it to `keep(..)` if the body rewinds or resumes it"]
            pub fn stop_if_half_used(&self, call: &mut Call) {
                call.make_last(crate::Reason::NotIdempotent);
            }
        }

        impl<T> Deref for $name<T> {
            type Target = $next;

            #[inline]
            fn deref(&self) -> &$next {
                &$value
            }
        }
    };
}

async_question!(AsyncReader, AsyncRead, AsyncWriter<T> = AsyncWriter(PhantomData));
async_question!(AsyncWriter, AsyncWrite, NotAsyncIo = NotAsyncIo);

impl NotAsyncIo {
    #[inline]
    pub fn stop_if_half_used(&self, _: &mut Call) {}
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
