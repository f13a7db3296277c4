//! The thread's current scope.

use super::{CallId, Findings, Kind, Scope, Terms};
use crate::platform::{Task, task};
use core::cell::Cell;
use core::mem::{self, ManuallyDrop};
use core::sync::atomic::Ordering::Relaxed;
use std::sync::Arc;

/// The scope of some work. Most are never allocated. One stays *pending* until:
///
/// - something inside asks for the current scope: a call, a step, `within` or `carry`;
/// - another scope is entered while this one is;
/// - the body binds its attempt, or its call is cancelled;
/// - it has to take over from the allocated scope of an earlier attempt.
///
/// The default is the place outside all calls.
#[derive(Default)]
pub struct LazyScope {
    /// The scope, or while that is pending, the one around it.
    scope: Option<Arc<Scope>>,
    /// The kind of the scope, for as long as it is pending.
    pending: Option<Kind>,
    /// The call that this is an attempt of, if there is a scope around it.
    call: Option<CallId>,
    /// What it hands down, if anything. Most have nothing, and are then quick to enter.
    terms: Option<Terms>,
}

/// The fields of the [`LazyScope`] whose work is running on this thread, and the task that entered it.
struct Current {
    scope: Cell<Option<Arc<Scope>>>,
    pending: Cell<Option<Kind>>,
    /// It is set only along with a `scope`.
    call: Cell<Option<CallId>>,
    terms: Cell<Option<Terms>>,
    task: Cell<Task>,
}

std::thread_local! {
    // It owns nothing whenever no work runs. So it needs no destructor, and works while a thread ends.
    static CURRENT: ManuallyDrop<Current> = const {
        ManuallyDrop::new(Current {
            scope: Cell::new(None),
            pending: Cell::new(None),
            call: Cell::new(None),
            terms: Cell::new(None),
            task: Cell::new(None),
        })
    };
}

impl Current {
    #[inline]
    fn allocate_if_pending(&self) {
        if let Some(kind) = self.pending.get() {
            self.allocate(kind);
        }
    }

    fn allocate(&self, kind: Kind) {
        let outer = self.scope.take();
        let call = self.call.get().filter(|_| outer.is_some());
        let scope = Scope::new(outer, kind, call, self.terms.take());
        self.scope.set(Some(Arc::new(scope)));
        self.pending.set(None);
    }

    /// Exchanges the thread's pointer for that of `own`.
    #[inline]
    fn swap(&self, own: &mut LazyScope) {
        let mut scope = self.scope.take();
        mem::swap(&mut own.scope, &mut scope);
        self.scope.set(scope);
    }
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
#[inline]
pub(super) fn current() -> Option<Arc<Scope>> {
    CURRENT.with(|current| {
        // Work that drives an executor, as `block_on` does, runs other tasks, which are not inside it.
        if current.task.get() != task() {
            return None;
        }
        current.allocate_if_pending();
        let scope = current.scope.take();
        current.scope.set(scope.clone());
        scope
    })
}

/// Whether nothing inside the current attempt has yet forbidden a retry of it.
#[cfg(any(feature = "test-util", os))]
pub(crate) fn current_attempt_may_repeat() -> bool {
    let findings = current().and_then(|scope| scope.attempts().next().map(Scope::findings));
    findings.is_some_and(|inside| !inside.unrepeatable && !inside.no_retry)
}

/// Whether a call inside the current attempt has had to wait for a pacer.
#[cfg(os)]
pub(crate) fn current_attempt_was_paced() -> bool {
    current().is_some_and(|scope| scope.paced.load(Relaxed))
}

/// What the call of the current attempt says about a repeat.
#[cfg(os)]
pub(crate) fn current_idempotent() -> crate::call::config::Idempotent {
    let stated = current().and_then(|scope| scope.attempts().next().map(Scope::idempotent));
    stated.unwrap_or(crate::call::config::Idempotent::Unstated)
}

impl LazyScope {
    /// A passage inside `outer`.
    pub(super) fn passage(outer: Option<Arc<Scope>>, terms: Terms) -> Self {
        Self { scope: outer, pending: Some(Kind::Passage), call: None, terms: Some(terms) }
    }

    /// A scope that exists already, or with `None`, the place outside all calls.
    pub(super) fn of(scope: Option<Arc<Scope>>) -> Self {
        Self { scope, ..Self::default() }
    }

    /// Makes a default value the scope of an attempt, which may be one of a call `inside` another scope.
    #[inline]
    pub(super) fn open(&mut self, kind: Kind, inside: Option<(&Arc<Scope>, CallId)>) {
        self.pending = Some(kind);
        if let Some((outer, call)) = inside {
            (self.scope, self.call) = (Some(Arc::clone(outer)), Some(call));
        }
    }

    /// Gives the scope its terms, and has it take over from the `previous` attempt of its call.
    #[inline]
    pub(super) fn hand_down(&mut self, terms: Terms, previous: Option<&Scope>) {
        self.terms = Some(terms);
        if let Some(previous) = previous {
            self.allocate(|scope| scope.following(previous));
        }
    }

    /// Runs `work` with this as the current scope.
    #[inline]
    pub fn run<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let _entered = self.enter();
        work()
    }

    /// Makes this the current scope until the guard is dropped. Async work comes through here at each poll.
    ///
    /// Unlike [`run`](Self::run), it is not compiled anew for each retried function.
    #[inline]
    pub(crate) fn enter(&mut self) -> impl Sized {
        // The guard puts back only a pointer and a task, so the previous scope must not stay pending.
        CURRENT.with(|current| current.allocate_if_pending());
        if self.has_pending_terms() {
            self.lend_terms();
        }
        let task = task();
        let previous_task = CURRENT.with(|current| {
            current.pending.set(self.pending);
            if self.scope.is_some() {
                current.call.set(self.call);
            }
            current.swap(self);
            current.task.replace(task)
        });
        Entered { own: self, previous_task }
    }

    /// Copies the terms to the thread, where a call inside can make the scope from them.
    fn lend_terms(&self) {
        CURRENT.with(|current| current.terms.set(self.terms.clone()));
    }

    #[inline]
    fn has_pending_terms(&self) -> bool {
        self.terms.is_some() && self.pending.is_some()
    }

    /// The scope, if it has been allocated.
    #[inline]
    pub(super) fn get(&self) -> Option<&Arc<Scope>> {
        self.scope.as_ref().filter(|_| self.pending.is_none())
    }

    /// The scope, which is allocated now if need be.
    fn force(&mut self) -> Option<&Arc<Scope>> {
        self.allocate(|scope| scope);
        self.scope.as_ref()
    }

    /// Allocates the scope if it is pending, with the last touches of `finish`.
    fn allocate(&mut self, finish: impl FnOnce(Scope) -> Scope) {
        if let Some(kind) = self.pending.take() {
            let scope = Scope::new(self.scope.take(), kind, self.call, self.terms.take());
            self.scope = Some(Arc::new(finish(scope)));
        }
    }

    /// The scope, for the `Attempt` that a body is given.
    pub(crate) fn bind(&mut self) -> Arc<Scope> {
        let scope = self.force().expect("an attempt has a scope");
        scope.is_bound.store(true, Relaxed);
        Arc::clone(scope)
    }

    /// Tells the calls inside to begin no further wait.
    pub(super) fn cancel(&mut self) {
        self.force().inspect(|scope| scope.cancelled.store(true, Relaxed));
    }

    #[inline]
    pub(crate) fn has_new_progress(&self) -> bool {
        self.get().is_some_and(|scope| scope.take_new_progress())
    }

    /// What has happened inside so far. If no call has asked for the scope, nothing has.
    #[inline]
    pub(crate) fn findings(&self) -> Findings {
        self.get().map_or_else(Findings::default, |scope| scope.findings())
    }
}

/// Puts the previous scope back when it is dropped. It is never held over an `await`.
struct Entered<'a> {
    /// It holds the pointer to the previous scope meanwhile.
    own: &'a mut LazyScope,
    previous_task: Task,
}

impl Drop for Entered<'_> {
    #[inline]
    fn drop(&mut self) {
        CURRENT.with(|current| {
            self.own.pending = current.pending.take();
            current.task.set(self.previous_task);
            current.swap(self.own);
            if self.own.has_pending_terms() {
                current.terms.set(None);
            }
        });
    }
}
