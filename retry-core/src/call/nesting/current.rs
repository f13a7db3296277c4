//! The thread's current scope.

use super::{Findings, Kind, Scope, Terms};
use crate::call::config::Idempotent;
use crate::platform::{Task, task};
use core::cell::Cell;
use core::mem::ManuallyDrop;
use std::sync::Arc;

/// The scope of some work, or by default the place outside all calls.
///
/// That of an outermost attempt with nothing to hand down stays *pending* until something asks for it, so
/// that a plain call allocates nothing.
#[derive(Default)]
pub struct LazyScope {
    scope: Option<Arc<Scope>>,
    /// What the call says about a repeat, for as long as the scope is pending.
    pending: Option<Idempotent>,
    /// Whether the scope ends when this is dropped. Carried work only borrows its scope.
    is_owner: bool,
}

/// The fields of the [`LazyScope`] whose work is running on this thread, and the task that entered it.
struct Current {
    scope: Cell<Option<Arc<Scope>>>,
    pending: Cell<Option<Idempotent>>,
    task: Cell<Task>,
}

std::thread_local! {
    // It owns nothing whenever no work runs. So it needs no destructor, and works while a thread ends.
    static CURRENT: ManuallyDrop<Current> = const {
        ManuallyDrop::new(Current { scope: Cell::new(None), pending: Cell::new(None), task: Cell::new(None) })
    };
}

fn allocate(idempotent: Idempotent) -> Arc<Scope> {
    Arc::new(Scope::new(None, Kind::Attempt(idempotent), None, Terms::default()))
}

/// Whether the work of any scope is running on this thread.
#[inline]
pub(crate) fn is_any() -> bool {
    CURRENT.with(|current| {
        let scope = current.scope.take();
        let is_any = scope.is_some() || current.pending.get().is_some();
        current.scope.set(scope);
        is_any
    })
}

/// The scope that a call which starts now is inside.
pub(super) fn current() -> Option<Arc<Scope>> {
    CURRENT.with(|current| {
        // Work that drives an executor, as `block_on` does, runs other tasks, which are not inside it.
        if current.task.get() != task() {
            return None;
        }
        let scope = current.pending.take().map(allocate).or(current.scope.take());
        current.scope.set(scope.clone());
        scope
    })
}

/// What has happened inside the current attempt so far.
pub(crate) fn current_findings() -> Findings {
    current().and_then(|scope| scope.attempts().next()).map(|it| it.findings()).unwrap_or_default()
}

/// What the call of the current attempt says about a repeat.
pub(crate) fn current_idempotent() -> Idempotent {
    let attempt = current().and_then(|scope| scope.attempts().next());
    attempt.map_or(Idempotent::Unstated, |attempt| attempt.idempotent())
}

impl LazyScope {
    /// A passage inside `outer`.
    pub(super) fn passage(outer: Option<Arc<Scope>>, terms: Terms) -> Self {
        let scope = Some(Arc::new(Scope::new(outer, Kind::Passage, None, terms)));
        Self { scope, pending: None, is_owner: true }
    }

    /// A scope that exists already, or with `None`, the place outside all calls.
    pub(super) fn borrowed(scope: Option<Arc<Scope>>) -> Self {
        Self { scope, pending: None, is_owner: false }
    }

    /// Makes this the pending scope of a call's next attempt. The last one has none that was allocated.
    #[inline]
    pub(super) fn open_pending(&mut self, idempotent: Idempotent) {
        (self.pending, self.is_owner) = (Some(idempotent), true);
    }

    /// Makes `scope` that of a call's next attempt, which takes over from the last.
    pub(super) fn open(&mut self, mut scope: Scope) {
        self.scope.as_ref().inspect(|previous| scope.follow(previous));
        (self.scope, self.pending, self.is_owner) = (Some(Arc::new(scope)), None, true);
    }

    /// Runs `work` with this as the current scope.
    pub fn run<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let _entered = self.enter();
        work()
    }

    /// Makes this the current scope until the guard is dropped. Async work comes through here at each poll.
    #[inline]
    pub(crate) fn enter(&mut self) -> impl Sized {
        Entered { task: self.swap(task()), own: self }
    }

    /// Exchanges this scope for the thread's, and gives the task that had entered that one.
    #[inline]
    fn swap(&mut self, task: Task) -> Task {
        CURRENT.with(|current| {
            self.scope = current.scope.replace(self.scope.take());
            self.pending = current.pending.replace(self.pending);
            current.task.replace(task)
        })
    }

    /// The scope, if it has been allocated.
    #[inline]
    pub(super) fn get(&self) -> Option<&Arc<Scope>> {
        self.scope.as_ref()
    }

    /// The scope of an attempt, which is allocated now if need be.
    pub(crate) fn share(&mut self) -> Arc<Scope> {
        let idempotent = self.pending.take().unwrap_or(Idempotent::Unstated);
        Arc::clone(self.scope.get_or_insert_with(|| allocate(idempotent)))
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.get().is_some_and(Scope::is_shared)
    }

    /// Tells the calls inside to begin no further wait.
    pub(super) fn cancel(&mut self) {
        self.share().state().terms.is_cancelled = true;
    }

    pub(crate) fn has_new_progress(&self) -> bool {
        self.get().is_some_and(|scope| scope.take_new_progress())
    }

    /// What has happened inside so far. If no call has asked for the scope, nothing has.
    pub(crate) fn findings(&self) -> Findings {
        self.get().map(|scope| scope.findings()).unwrap_or_default()
    }
}

impl Drop for LazyScope {
    #[inline]
    fn drop(&mut self) {
        self.get().filter(|_| self.is_owner).inspect(|scope| scope.end());
    }
}

/// Puts the previous scope back when it is dropped. It is never held over an `await`.
struct Entered<'a> {
    /// It holds the previous scope meanwhile.
    own: &'a mut LazyScope,
    task: Task,
}

impl Drop for Entered<'_> {
    #[inline]
    fn drop(&mut self) {
        self.own.swap(self.task);
    }
}
