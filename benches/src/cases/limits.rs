//! A success through state that threads share: a healthy breaker, or a budget.

use super::{Case, Group};
use crate::operation::*;
use failsafe::CircuitBreaker;
use recloser::Recloser;
use retry_core::{Breaker, Budget, retrying};
use std::sync::Arc;

static BREAKER: Breaker = Breaker::new();
static BUDGET: Budget = Budget::new(10, 0.1);

/// The peers here do not retry, so the goal is for what a breaker adds to a call that retries.
pub fn group() -> Group {
    let cases = [
        bare(),
        alone(),
        breaker().goal_over("**attribute** alone", 0.25, &["recloser"]),
        budget(),
        recloser()(),
        failsafe()(),
    ];
    Group::new("breakers and budgets", cases)
}

pub fn bare() -> Case {
    Case::new("bare", body)
}

pub fn alone() -> Case {
    #[retrying]
    fn call(script: &Script) -> Outcome {
        Ok(work(script)? + 1)
    }
    Case::new("**attribute** alone", call)
}

pub fn breaker() -> Case {
    #[retrying(breaker = BREAKER)]
    fn call(script: &Script) -> Outcome {
        Ok(work(script)? + 1)
    }
    Case::new("**attribute** with `breaker`", call)
}

pub fn budget() -> Case {
    #[retrying(budget = BUDGET)]
    fn call(script: &Script) -> Outcome {
        Ok(work(script)? + 1)
    }
    Case::new("**attribute** with a full `budget`", call)
}

/// Gives a case to each thread that asks. They all share one breaker.
pub fn recloser() -> impl Fn() -> Case + Sync {
    let breaker = Arc::new(Recloser::default());
    move || {
        let breaker = Arc::clone(&breaker);
        Case::new("recloser", move |s| breaker.call_with(is_transient, || body(s)))
    }
}

/// Gives a case to each thread that asks. They all share one breaker.
pub fn failsafe() -> impl Fn() -> Case + Sync {
    let breaker = failsafe::Config::new().build();
    move || {
        let breaker = breaker.clone();
        Case::new("failsafe", move |s| breaker.call_with(is_transient, || body(s)))
    }
}
