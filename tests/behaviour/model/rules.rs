//! The rules as the reference states them.

use super::case::{Cancel, Case};
use super::{Observed, PENDING, slept};
use crate::support::*;

/// What a caller should observe.
pub fn predict(case: &Case) -> Observed {
    let mut call = Model {
        case,
        now: Duration::ZERO,
        last_probe: None,
        in_doubt: false,
        is_cancelled: false,
        seen: Observed {
            result: Err(NotSent),
            stop: None,
            attempts: vec![],
            hooks: vec![],
            end: None,
            budget_left: case.budget,
        },
    };
    let reason = call.run().err().filter(|_| call.seen.result.is_err());
    let attempts = call.seen.attempts.len().try_into().unwrap();
    let stop = reason.map(|reason| (reason, attempts, call.in_doubt));
    Observed { stop, end: (!call.is_cancelled).then_some(call.now), ..call.seen }
}

struct Model<'a> {
    case: &'a Case,
    now: Duration,
    /// When the breaker last admitted an attempt during the outage.
    last_probe: Option<Duration>,
    in_doubt: bool,
    is_cancelled: bool,
    seen: Observed,
}

fn stop_if(applies: bool, reason: Reason) -> Result<(), Reason> {
    if applies { Err(reason) } else { Ok(()) }
}

impl Model<'_> {
    fn run(&mut self) -> Result<(), Reason> {
        let case = self.case;
        // The other calls have just taken this second's probe.
        stop_if(case.has_outage(0), Reason::BreakerOpen)?;
        for number in 1..=case.attempts {
            let fault = match self.attempt(number) {
                Err(fault) => fault,
                // A value that is retried counts as a failure which may have taken effect.
                Ok(PENDING) if case.has_when_ok => Timeout,
                Ok(_) => break,
            };
            self.judge(fault, number)?;
            self.wait(fault, number)?;
        }
        // A success earns one retry back.
        self.seen.budget_left = case.budget.min(self.seen.budget_left + 1);
        Ok(())
    }

    fn attempt(&mut self, number: u32) -> Result<u32, Fault> {
        self.seen.attempts.push(self.now);
        self.is_cancelled |= self.case.cancel == Some(Cancel::InAttempt(number));
        let (latency, outcome) = self.case.answer(number);
        let left = self.case.deadline.map_or(Duration::MAX, |it| it.saturating_sub(self.now));
        let limit = self.case.timeout.map_or(Duration::MAX, |timeout| timeout.min(left));
        self.now += latency.min(limit);
        self.seen.result = if latency > limit { Err(Timeout) } else { outcome };
        if self.case.has_outage(number) {
            self.take_probe();
        }
        self.seen.result
    }

    /// The reasons to stop that do not depend on the wait.
    fn judge(&mut self, fault: Fault, number: u32) -> Result<(), Reason> {
        let is_certain = matches!(fault, Refused | Busy(_) | Declined);
        self.in_doubt |= !is_certain;
        let is_safe = self.case.idempotent.unwrap_or(fault != LostWrite) || is_certain;
        let longest_hint = self.case.deadline.unwrap_or(secs(60.0));
        stop_if(matches!(fault, Declined | Api(..)), Reason::NotRetryable)?;
        stop_if(!is_safe, Reason::NotIdempotent)?;
        stop_if(number == self.case.attempts, Reason::AttemptsExhausted)?;
        stop_if(fault.verdict().hint() > Some(longest_hint), Reason::RetryAfterTooLong)?;
        stop_if(self.is_cancelled, Reason::Cancelled)
    }

    fn wait(&mut self, fault: Fault, number: u32) -> Result<(), Reason> {
        let planned = self.delay(fault, number)?;
        stop_if(self.seen.budget_left == 0, Reason::BudgetExhausted)?;
        if let Some(time) = self.case.hook {
            self.seen.hooks.push((number, planned));
            self.now += time;
            self.is_cancelled |= self.case.cancel == Some(Cancel::InHook(number));
        }
        self.now += slept(self.delay(fault, number)?);
        stop_if(self.is_cancelled, Reason::Cancelled)?;
        stop_if(self.case.has_outage(number) && !self.take_probe(), Reason::BreakerOpen)?;
        // The budget pays only for a retry that happens.
        self.seen.budget_left -= 1;
        Ok(())
    }

    /// The wait after this failure, if it began now.
    fn delay(&self, fault: Fault, number: u32) -> Result<Duration, Reason> {
        let Case { deadline, timeout, random, .. } = *self.case;
        let room = deadline.map_or(Some(Duration::MAX), |deadline| {
            deadline.checked_sub(self.now + timeout.unwrap_or_default().min(deadline / 2))
        });
        let hint = fault.verdict().hint().unwrap_or_default();
        let backoff =
            (secs(0.5) * (1 << (number - 1))).min(secs(3.0)).mul_f64(random.unwrap_or(1.0));
        let room =
            room.filter(|&room| backoff.max(hint) <= room).ok_or(Reason::DeadlineExceeded)?;
        let spread = (hint / 10).min(room.saturating_sub(hint)).mul_f64(random.unwrap_or(0.0));
        Ok(backoff.max(hint + spread))
    }

    /// While every call fails, the breaker admits one attempt a second.
    fn take_probe(&mut self) -> bool {
        let is_due = self.last_probe.is_none_or(|last| self.now >= last + secs(1.0));
        if is_due {
            self.last_probe = Some(self.now);
        }
        is_due
    }
}
