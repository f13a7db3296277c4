//! Runs work under a deadline, outside any attempt: a whole request, or a hook.

use super::deadline::{Limit, Saved};
use core::pin::Pin;
use core::task::{Context, Poll};

/// A deadline to show to the calls in some work, if there is one.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub(in crate::call) limit: Option<Limit>,
    /// Whether it is on the async clock.
    pub(in crate::call) is_async: bool,
}

impl Bounds {
    /// Runs sync work, or one poll of async work.
    pub fn run<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let Some(limit) = &mut self.limit else { return work() };
        let _shown = if self.is_async {
            (None, Some(Shown::<true>::new(limit)))
        } else {
            (Some(Shown::<false>::new(limit)), None)
        };
        work()
    }

    /// Runs async work.
    pub fn run_async<F: Future>(self, work: F) -> Bounded<F> {
        Bounded { bounds: self, work }
    }
}

struct Shown<'a, const ASYNC: bool>(Saved<ASYNC>, &'a mut Limit);

impl<'a, const ASYNC: bool> Shown<'a, ASYNC> {
    fn new(limit: &'a mut Limit) -> Self {
        Self(Saved::narrow(*limit), limit)
    }
}

impl<const ASYNC: bool> Drop for Shown<'_, ASYNC> {
    fn drop(&mut self) {
        self.0.restore(Some(&mut self.1.start));
    }
}

pin_project_lite::pin_project! {
    /// See [`Bounds::run_async`].
    pub struct Bounded<F> {
        bounds: Bounds,
        #[pin]
        work: F,
    }
}

impl<F: Future> Future for Bounded<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        this.bounds.run(|| this.work.poll(cx))
    }
}
