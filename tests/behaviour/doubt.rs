//! When a call is in doubt, by its verdicts and by the steps of its body.

use crate::support::*;
use retry_core::condition::{Condition, at_most, status, transient};
use tower::{Layer, ServiceExt};

#[test]
fn an_earlier_timeout_leaves_the_call_in_doubt() {
    use retry_core::RetryError;
    #[retrying(sleep = |_| ())]
    fn charge(w: &IoWorld) -> Result<&'static str, RetryError<io::Error>> {
        w.call()
    }
    let in_doubt = |kinds| charge(&IoWorld::failing(kinds)).unwrap_err().in_doubt();
    assert!(in_doubt(&[ErrorKind::TimedOut, ErrorKind::PermissionDenied]));
    assert!(!in_doubt(&[ErrorKind::ConnectionRefused; 3]));
}

#[test]
fn any_retryable_failure_with_a_possible_effect_leaves_doubt() {
    let run = every_form!([], retrier(policy()));
    assert!(run(World::failing(&[Timeout, Busy(None), Declined])).in_doubt());
    assert!(run(World::failing(&[Refused, Refused, Timeout])).in_doubt());
    assert!(!run(World::failing(&[Refused, Busy(None), Declined])).in_doubt());
}

#[test]
fn narrowing_the_types_verdict_keeps_its_doubt() {
    let limited = every_form!(
        [when = transient().and(at_most(1))],
        retrier(policy()).condition(transient().and(at_most(1)))
    );
    assert!(limited(World::failing(&[Refused, Timeout])).in_doubt());
    assert!(!limited(World::always(Refused)).in_doubt());
    let narrowed = every_form!(
        [when = transient().and(status([503]))],
        retrier(policy()).condition(transient().and(status([503])))
    );
    assert!(narrowed(World::always(Timeout)).in_doubt());
    assert!(!narrowed(World::always(Declined)).in_doubt());
}

#[test]
fn a_stop_can_be_in_doubt() {
    let run = every_form!(
        [when = |_| Verdict::stop().in_doubt()],
        retrier(policy()).when(|_| Verdict::stop().in_doubt())
    );
    let seen = run(World::always(Declined));
    seen.stopped(Reason::NotRetryable, &[]);
    let text = seen.result.unwrap_err().to_string();
    assert_eq!(
        text,
        "gave up after 1 attempt: the error is not retryable (it may have taken effect: an error has no mark that says otherwise)"
    );
}

#[test]
fn a_call_that_is_not_idempotent_repeats_only_what_had_no_effect() {
    let run = every_form!([idempotent = false], retrier(policy()).idempotent(false));
    run(World::failing(&[Refused, Busy(None)])).succeeded(&[0.1, 0.2]);
    let seen = run(World::failing(&[Refused, Timeout]));
    seen.stopped(Reason::NotIdempotent, &[0.1]);
    assert!(seen.in_doubt());
}

#[test]
fn idempotence_can_depend_on_the_request() {
    #[retrying(idempotent = key.is_some(), sleep = |_| ())]
    fn charge(w: &World, key: Option<String>) -> Result<u32, Fault> {
        drop(key);
        w.call()
    }
    assert_eq!(charge(&World::failing(&[Timeout]), Some("key".into())), Ok(2));
    assert_eq!(charge(&World::failing(&[Timeout]), None), Err(Timeout));
}

#[test]
fn known_doubt_outranks_no_effect_from_another_condition() {
    let run = every_form!(
        [idempotent = false, when = status([429]).or(|_| Verdict::stop().in_doubt())],
        retrier(policy())
            .idempotent(false)
            .condition(status([429]).or(|_: &Fault| Verdict::stop().in_doubt()))
    );
    let seen = run(World::always(Api(429, "")));
    seen.stopped(Reason::NotIdempotent, &[]);
    assert!(seen.in_doubt());
}

#[test]
fn doubt_is_the_default() {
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
    let seen = |error| charge(error).map_err(|e| (e.attempts(), e.in_doubt())).unwrap_err();
    assert_eq!(seen(PayError::RateLimited), (3, false));
    assert_eq!(seen(PayError::Declined), (1, false));
    assert_eq!(seen(PayError::UnreadableAnswer), (1, true));
}

#[test]
fn only_a_refused_connection_is_a_certain_io_error() {
    #[retrying(idempotent = false, sleep = |_| ())]
    fn send(kind: ErrorKind) -> Result<(), RetryError<io::Error>> {
        Err(kind.into())
    }
    let seen = |kind| send(kind).map_err(|e| (e.attempts(), e.in_doubt())).unwrap_err();
    assert_eq!(seen(ConnectionRefused), (3, false));
    assert_eq!(seen(HostUnreachable), (1, true));
    assert_eq!(seen(InvalidData), (1, true));
}

#[test]
fn a_pattern_keeps_what_the_type_knows() {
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
    let mut slept = Duration::ZERO;
    let busy = charge(PayError::Busy(secs(7.0)), &mut slept).unwrap_err();
    assert_eq!((busy.attempts(), busy.in_doubt(), slept), (3, false, secs(14.0)));
    assert!(charge(PayError::Timeout, &mut slept).unwrap_err().in_doubt());
}

#[test]
fn an_error_with_no_known_cause_is_in_doubt() {
    #[retrying(when = retry_core::caused_by::<io::Error>())]
    fn charge() -> Result<(), RetryError<anyhow::Error>> {
        Err(anyhow::anyhow!("the answer was HTML"))
    }
    assert!(charge().unwrap_err().in_doubt());
}

#[test]
fn a_bool_keeps_what_the_type_knows_and_a_verdict_does_not() {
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
    assert_eq!(
        (summary(chosen()).2, summary(judged()).2, summary(generic(&())).2),
        (false, true, true)
    );
}

#[test]
fn a_refused_connection_is_not_certain_as_a_cause() {
    use retry_core::condition::{Condition, caused_by};
    use retry_core::{Rejected, Verdict};
    #[derive(Debug, thiserror::Error)]
    #[error("following a redirect")]
    struct Redirect(#[from] io::Error);
    #[retrying(when = caused_by::<io::Error>(), sleep = |_| ())]
    fn call(error: fn(io::Error) -> anyhow::Error) -> Result<(), RetryError<anyhow::Error>> {
        Err(error(ConnectionRefused.into()))
    }
    assert_eq!(summary(call(anyhow::Error::from)), (Reason::AttemptsExhausted, 3, false));
    assert_eq!(summary(call(|error| Redirect(error).into())), (Reason::AttemptsExhausted, 3, true));
    assert!(summary(call(|error| io::Error::other(error).into())).2);

    let either = caused_by::<io::Error>().or(caused_by::<retry_core::TimedOut>());
    let judge = |error: anyhow::Error| either.check(&error, &retry_core::Context::default());
    assert_eq!(judge(Rejected.into()), Verdict::retry().no_effect());
    assert_eq!(judge(Redirect(Rejected.into()).into()), Verdict::retry());
}

#[test]
fn a_step_that_is_not_idempotent_is_repeated_only_if_certain_or_declared_safe() {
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
    assert_eq!(summary(unstated(LOST)), (Reason::NotIdempotent, 1, true));
    assert_eq!(summary(unstated(LOST.no_effect())), (Reason::AttemptsExhausted, 3, false));
    assert_eq!(summary(stated(LOST)), (Reason::AttemptsExhausted, 3, true));
    assert_eq!(summary(by_condition()), (Reason::NotIdempotent, 1, true));
    assert_eq!(summary(outer()), (Reason::NotIdempotent, 1, true));
}

#[tokio::test(start_paused = true)]
async fn a_later_refusal_does_not_repeat_a_charge() {
    #[retrying(idempotent = false, base_s = 0.001)]
    fn pay(charges: &Count) -> Result<(), RetryError<io::Error>> {
        charges.succeed()?;
        refused()
    }
    #[retrying(idempotent = false)]
    async fn pay_async(charges: &Count) -> Result<(), RetryError<io::Error>> {
        let _ = async { charges.succeed() }.await;
        async { refused() }.await?;
        Ok(())
    }
    let charges = Count::default();
    for error in [pay(&charges).unwrap_err(), pay_async(&charges).await.unwrap_err()] {
        assert_eq!((error.reason(), error.in_doubt()), (Reason::NotIdempotent, true));
    }
    assert_eq!(charges.get(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_body_stays_certain_when_its_first_step_fails() {
    #[derive(Debug, Transient)]
    enum PayError {
        #[permanent(no_effect)]
        Declined,
        Lost,
    }
    async fn status(code: u16) -> Result<u16, ()> {
        Ok(code)
    }
    #[retrying(idempotent = false)]
    async fn chained(sent: &Count) -> Result<(), RetryError<io::Error>> {
        async { sent.fail(ConnectionRefused).map(|()| async { refused() }) }.await?.await
    }
    #[retrying]
    async fn judged() -> Result<(), RetryError<PayError>> {
        let code = status(402).await.map_err(|()| PayError::Lost)?;
        if code == 402 { Err(PayError::Declined) } else { Ok(()) }
    }
    let sent = Count::default();
    assert_eq!((chained(&sent).await.unwrap_err().in_doubt(), sent.get()), (false, 3));
    assert!(!judged().await.unwrap_err().in_doubt());
}

#[tokio::test(start_paused = true)]
async fn a_body_can_declare_its_effect() {
    #[retrying(effect = none)]
    async fn price(answer: Option<ErrorKind>) -> Result<(), RetryError<io::Error>> {
        answer.map_or(Ok(()), |kind| Err(kind.into()))
    }
    #[retrying(effect = from_error, idempotent = false)]
    async fn pay(sent: &Count) -> Result<(), RetryError<io::Error>> {
        price(None).await.map_err(RetryError::into_inner)?;
        async { sent.fail(ConnectionRefused) }.await
    }
    assert!(!price(Some(TimedOut)).await.unwrap_err().in_doubt());
    let sent = Count::default();
    assert_eq!((pay(&sent).await.unwrap_err().in_doubt(), sent.get()), (false, 3));
}

#[tokio::test(start_paused = true)]
async fn steps_count_under_async_trait_and_with_consumed_arguments() {
    #[async_trait::async_trait]
    trait Shop {
        async fn pay(&mut self, note: String) -> io::Result<String>;
    }
    #[async_trait::async_trait]
    impl Shop for Count {
        #[retrying(idempotent = false)]
        async fn pay(&mut self, note: String) -> io::Result<String> {
            later(|| self.succeed()).await?;
            later(refused).await.map(|()| note)
        }
    }
    let mut charges = Count::default();
    charges.pay(String::new()).await.unwrap_err();
    assert_eq!(charges.get(), 1);
}

#[tokio::test(start_paused = true)]
async fn spawned_work_is_a_step_though_nothing_in_it_retries() {
    #[retrying(idempotent = false)]
    async fn pay(charges: &Count) -> Result<(), RetryError<io::Error>> {
        let (charges, (done, wait)) = (charges.clone(), std::sync::mpsc::channel());
        let work = retry_core::carry(move || charges.add());
        std::thread::spawn(move || done.send(work()));
        wait.recv().unwrap();
        refused()
    }
    assert_eq!(summary(pay(&Count::default()).await), (Reason::NotIdempotent, 1, true));
}

#[tokio::test(start_paused = true)]
async fn an_error_says_why_it_is_in_doubt() {
    let retrier = Retrier::new(Policy::DISABLED).timeout(secs(1.0));
    let why = |result: Result<(), RetryError<io::Error>>| result.unwrap_err().to_string();
    let inner = || retry_core::retry(Policy::DISABLED, || io::Result::Ok(())).unwrap();
    assert!(
        why(retrier.retry_async(std::future::pending).await).ends_with("an attempt timed out)")
    );
    assert!(
        why(retrier.retry_async(|| async { Err(NotFound.into()) }).await).contains("has no mark")
    );
    assert!(
        why(retrier
            .retry_async(|| async {
                later(inner).await;
                refused()
            })
            .await)
        .contains("earlier call")
    );
}

#[tokio::test(start_paused = true)]
async fn the_tower_layer_repeats_a_post_only_if_its_retrier_says_idempotent() {
    let unstated = Retrier::<io::Error>::new(Policy::DEFAULT).shared();
    for (retrier, requests) in [(unstated.clone(), 1), (unstated.idempotent(true), 3)] {
        let sent = Count::default();
        let service = tower::service_fn(|_: http::Request<()>| async { sent.fail(TimedOut) });
        let service = retry_core::tower::RetryPolicy::http(retrier).into_layer().layer(service);
        service.oneshot(http::Request::post("/").body(()).unwrap()).await.unwrap_err();
        assert_eq!(sent.get(), requests);
    }
}

#[test]
fn the_worked_cases_of_the_manual_hold() {
    fn ok() -> io::Result<()> {
        Ok(())
    }
    fn timeout() -> io::Result<()> {
        Err(TimedOut.into())
    }
    #[retrying(idempotent = false)]
    fn charge() -> io::Result<()> {
        ok()
    }
    #[retrying(effect = none)]
    fn lookup() -> io::Result<()> {
        ok()
    }
    macro_rules! check {
        ([$($options:tt)*] $body:tt $attempts:literal $in_doubt:literal) => {{
            #[retrying(sleep = |_| (), $($options)*)]
            fn run() -> Result<(), RetryError<io::Error>> $body
            let (_, attempts, in_doubt) = summary(run());
            assert_eq!((attempts, in_doubt), ($attempts, $in_doubt), "{}", stringify!($($options)* $body));
        }};
    }
    let checked = include!(concat!(env!("OUT_DIR"), "/worked_cases.rs"));
    assert!(checked.len() > 10);
}
