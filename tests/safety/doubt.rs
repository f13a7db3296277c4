use super::*;

mod doubt_is_the_default {
    use super::*;
    #[derive(Debug, Clone, Copy, Transient)]
    enum PayError {
        #[transient(no_effect)]
        RateLimited,
        #[permanent(no_effect)]
        Declined,
        UnreadableAnswer,
    }
    #[retrying(sleep = |_| ())]
    fn charge(error: PayError) -> Result<(), RetryError<PayError>> {
        Err(error)
    }
    #[test]
    fn case() {
        let seen = |error| charge(error).map_err(|e| (e.attempts(), e.in_doubt())).unwrap_err();
        assert_eq!(seen(PayError::RateLimited), (3, false));
        assert_eq!(seen(PayError::Declined), (1, false));
        assert_eq!(seen(PayError::UnreadableAnswer), (1, true));
    }
}

mod io_errors {
    use super::*;
    #[retrying(idempotent = false, sleep = |_| ())]
    fn send(kind: ErrorKind) -> Result<(), RetryError<io::Error>> {
        Err(kind.into())
    }
    #[test]
    fn case() {
        let seen = |kind| send(kind).map_err(|e| (e.attempts(), e.in_doubt())).unwrap_err();
        assert_eq!(seen(ConnectionRefused), (3, false));
        assert_eq!(seen(HostUnreachable), (1, true));
        assert_eq!(seen(InvalidData), (1, true));
    }
}

mod a_pattern_keeps_what_the_type_knows {
    use super::*;
    #[derive(Debug, Clone, Copy, Transient)]
    enum PayError {
        #[transient]
        Timeout,
        #[transient(no_effect, after = 0)]
        Busy(Duration),
    }
    #[retrying(retry_on = PayError::Busy(_), idempotent = false, jitter = none, sleep = |wait| *slept += wait)]
    fn charge(error: PayError, slept: &mut Duration) -> Result<(), RetryError<PayError>> {
        Err(error)
    }
    #[test]
    fn case() {
        let mut slept = Duration::ZERO;
        let busy = charge(PayError::Busy(secs(7.0)), &mut slept).unwrap_err();
        assert_eq!((busy.attempts(), busy.in_doubt(), slept), (3, false, secs(14.0)));
        assert!(charge(PayError::Timeout, &mut slept).unwrap_err().in_doubt());
    }
}

mod when_no_cause_is_recognised {
    use super::*;
    #[retrying(when = retry_core::caused_by::<io::Error>())]
    fn charge() -> Result<(), RetryError<anyhow::Error>> {
        Err(anyhow::anyhow!("the answer was HTML"))
    }
    #[test]
    fn case() {
        assert!(charge().unwrap_err().in_doubt());
    }
}

mod a_bool_keeps_what_the_type_knows_and_a_verdict_does_not {
    use super::*;
    use retry_core::Verdict;
    fn any(_: &io::Error) -> bool {
        true
    }
    #[retrying(when = any, sleep = |_| ())]
    fn chosen() -> Result<(), RetryError<io::Error>> {
        Err(ConnectionRefused.into())
    }
    #[retrying(when = |_| Verdict::retry(), sleep = |_| ())]
    fn judged() -> Result<(), RetryError<io::Error>> {
        Err(ConnectionRefused.into())
    }
    #[retrying(when = |_| false)]
    fn generic<E: Clone>(error: &E) -> Result<(), RetryError<E>> {
        Err(error.clone())
    }
    #[test]
    fn case() {
        assert_eq!(
            (summary(chosen()).2, summary(judged()).2, summary(generic(&())).2),
            (false, true, true)
        );
    }
}

mod a_refused_connection_is_not_certain_as_a_cause {
    use super::*;
    use retry_core::condition::{Condition, caused_by};
    use retry_core::{Rejected, Verdict};
    #[derive(Debug, thiserror::Error)]
    #[error("following a redirect")]
    struct Redirect(#[from] io::Error);
    #[retrying(when = caused_by::<io::Error>(), sleep = |_| ())]
    fn call(error: fn(io::Error) -> anyhow::Error) -> Result<(), RetryError<anyhow::Error>> {
        Err(error(ConnectionRefused.into()))
    }
    #[test]
    fn case() {
        assert_eq!(summary(call(anyhow::Error::from)), (Reason::AttemptsExhausted, 3, false));
        assert_eq!(
            summary(call(|error| Redirect(error).into())),
            (Reason::AttemptsExhausted, 3, true)
        );
        assert!(summary(call(|error| io::Error::other(error).into())).2);

        let either = caused_by::<io::Error>().or(caused_by::<retry_core::TimedOut>());
        let judge = |error: anyhow::Error| either.check(&error, &retry_core::Context::default());
        assert_eq!(judge(Rejected.into()), Verdict::retry().no_effect());
        assert_eq!(judge(Redirect(Rejected.into()).into()), Verdict::retry());
    }
}

mod the_advice_for_anyhow_covers_several_types_and_timeouts {
    use super::*;
    use anyhow::Context;
    use retry_core::condition::{Condition, caused_by};
    #[derive(Debug, thiserror::Error, Transient)]
    enum PayError {
        #[error("declined")]
        #[permanent(no_effect)]
        Declined,
        #[error("busy")]
        #[transient(no_effect)]
        Busy,
    }
    #[retrying(
        attempts = 9, timeout_s = 5, bind_attempt = attempt,
        when = caused_by::<PayError>().or(caused_by::<io::Error>()),
    )]
    async fn charge(first: u32) -> Result<(), RetryError<anyhow::Error>> {
        match first + attempt.number() {
            1 => std::future::pending().await,
            2 => Ok(tokio::time::timeout(secs(1.0), std::future::pending()).await?),
            3 => Err(io::Error::from(ConnectionReset)).context("reading"),
            4 => Err(PayError::Busy).context("charging"),
            _ => Err(PayError::Declined.into()),
        }
    }
    #[tokio::test(start_paused = true)]
    async fn case() {
        assert_eq!(summary(charge(0).await), (Reason::NotRetryable, 5, true));
        assert_eq!(summary(charge(3).await), (Reason::NotRetryable, 2, false));
    }
}

mod a_retry_error_keeps_its_stop_and_its_doubt_in_any_wrapper {
    use super::*;
    use retry_core::condition::{Condition, caused_by, transient};
    use retry_core::{Context, GiveUp, Verdict};
    use std::error::Error;
    fn gave_up(kind: ErrorKind) -> RetryError<io::Error> {
        Retrier::new(Policy::DEFAULT).sleep(|_| ()).retry(|| Err::<(), _>(kind.into())).unwrap_err()
    }
    #[test]
    fn case() {
        let context = &Context::default();
        for (kind, expected) in
            [(TimedOut, Verdict::stop()), (ConnectionRefused, Verdict::stop().no_effect())]
        {
            let in_io = || io::Error::new(ConnectionRefused, gave_up(kind));
            let boxed = Box::<dyn Error + Send + Sync>::from(gave_up(kind));
            let in_anyhow = anyhow::Error::from(in_io()).context("outer");
            let verdicts = [
                in_io().verdict(),
                transient().not().check(&in_io(), context),
                transient().or(|_: &_| false).not().check(&gave_up(kind), context),
                caused_by::<io::Error>().check(&boxed, context),
                caused_by::<io::Error>().check(&in_anyhow, context),
            ];
            assert_eq!(verdicts, [expected; 5], "{kind}");
            let found = GiveUp::find(in_anyhow.as_ref()).unwrap();
            assert_eq!(
                (found.reason(), found.in_doubt()),
                (Reason::AttemptsExhausted, kind == TimedOut)
            );
        }
        assert_eq!(GiveUp::find(&io::Error::from(TimedOut)), None);
    }
}

mod a_step_that_is_not_idempotent {
    use super::*;
    use retry_core::Verdict;
    const LOST: Verdict = Verdict::retry().not_idempotent();
    #[retrying(retry_on = _, sleep = |_| ())]
    fn unstated(verdict: Verdict) -> Result<(), RetryError<Verdict>> {
        Err(verdict)
    }
    #[retrying(when = retry_core::condition::always(), sleep = |_| ())]
    fn by_condition() -> Result<(), RetryError<Verdict>> {
        Err(LOST)
    }
    #[retrying(idempotent = true, sleep = |_| ())]
    fn stated(verdict: Verdict) -> Result<(), RetryError<Verdict>> {
        Err(verdict)
    }
    #[retrying(sleep = |_| ())]
    fn outer() -> Result<(), RetryError<io::Error>> {
        unstated(LOST).map_err(|_| TimedOut.into())
    }
    #[test]
    fn case() {
        assert_eq!(summary(unstated(LOST)), (Reason::NotIdempotent, 1, true));
        assert_eq!(summary(unstated(LOST.no_effect())), (Reason::AttemptsExhausted, 3, false));
        assert_eq!(summary(stated(LOST)), (Reason::AttemptsExhausted, 3, true));
        assert_eq!(summary(by_condition()), (Reason::NotIdempotent, 1, true));
        assert_eq!(summary(outer()), (Reason::NotIdempotent, 1, true));
    }
}
