//! What a project with retry code of its own needs: its users' numbers and its loop.

use crate::support::*;
use retry_core::{Budget, GiveUp, Retries};

#[test]
fn a_policy_takes_whatever_numbers_a_caller_has() {
    let waits = |policy: Policy| {
        let waits = RefCell::new(vec![]);
        let sleep = |wait: Duration| waits.borrow_mut().push(wait.as_millis());
        Retrier::new(policy).rng(|| 1.0).sleep(sleep).retry(refused).unwrap_err();
        waits.take()
    };
    assert_eq!(waits(Policy::DEFAULT.with_base(secs(1.0)).with_cap(secs(0.5))), [500, 500]);
    assert_eq!(waits(Policy::DEFAULT.with_attempts(4).with_base(Duration::ZERO)), [0, 0, 0]);
    assert!(waits(Policy::DEFAULT.with_attempts(0)).is_empty());
}

#[test]
fn a_loop_of_ones_own_is_told_each_wait_and_when_to_stop() {
    let mut retries = retry_core::Retries::new(
        Policy::builder().jitter(retry_core::Jitter::None).build().unwrap(),
    );
    assert_eq!(retries.failed(Verdict::retry()), Ok(secs(0.1)));
    assert_eq!(retries.failed(Verdict::retry().after(Some(secs(7.0)))), Ok(secs(7.0)));
    let give_up = retries.failed(Verdict::retry().no_effect()).unwrap_err();
    assert_eq!((give_up.reason(), give_up.in_doubt()), (Reason::AttemptsExhausted, true));
    retries.reset();
    assert_eq!(retries.failed(Verdict::retry()), Ok(secs(0.1)));
}

#[test]
fn any_numbers_in_any_order_give_a_policy_that_loads_again() {
    let times = [Duration::ZERO, Duration::from_nanos(1), secs(0.5), secs(60.0), Duration::MAX];
    for (base, cap) in times.into_iter().flat_map(|base| times.map(|cap| (base, cap))) {
        let policy = Policy::DEFAULT
            .with_attempts(u32::MAX)
            .with_base(base)
            .with_cap(cap)
            .with_deadline(cap);
        assert_eq!(policy, policy.with_cap(secs(0.1)).with_base(base).with_cap(cap));
        assert_eq!(toml::from_str::<Policy>(&toml::to_string(&policy).unwrap()).unwrap(), policy);
        assert!(policy.to_string().starts_with("4294967295 attempts"));
    }
    let mut retries = Retries::new(Policy::DEFAULT.with_attempts(2000).with_base(Duration::ZERO));
    assert!((1..2000).all(|_| retries.failed(Verdict::retry()) == Ok(Duration::ZERO)));
}

#[test]
fn any_multiplier_and_jitter_give_a_valid_policy() {
    for number in [f64::NAN, -1.0, 0.5, 7.0, f64::INFINITY] {
        let policy = Policy::DEFAULT
            .with_multiplier(number)
            .with_jitter(retry_core::Jitter::Fraction(number));
        assert_eq!(policy.to_builder().build(), Ok(policy));
    }
}

#[test]
fn a_loop_keeps_its_count_under_a_new_policy() {
    let mut retries = Retries::new(Policy::DEFAULT.with_jitter(retry_core::Jitter::None));
    assert_eq!(retries.failed(Verdict::retry()), Ok(secs(0.1)));
    retries.set_policy(retries.policy().with_base(secs(1.0)));
    assert_eq!(retries.failed(Verdict::retry()), Ok(secs(2.0)));
    retries.failed(Verdict::retry()).unwrap_err();
}

#[test]
fn a_switch_loads_as_people_write_it() {
    let load = |text: &str| serde_json::from_str::<Policy>(&format!(r#"{{"ENABLED": {text}}}"#));
    for (texts, policy) in [
        (["0", r#"" 0""#, r#""Off""#], Policy::DISABLED),
        (["1", r#""1""#, r#""YES""#], Policy::DEFAULT),
    ] {
        assert!(texts.into_iter().all(|text| load(text).unwrap() == policy));
    }
    assert!(load("2").unwrap_err().to_string().contains("`enabled` to be true or false"));
}

#[test]
fn a_body_and_a_hook_can_say_how_many_attempts_are_left() {
    #[retrying(policy = policy, bind_attempt = attempt, sleep = |_| (),
        on_retry = |retry| log.push((retry.attempts_left(), retry.verdict().is_throttled())))]
    fn call(policy: Policy, log: &mut Vec<(Option<u32>, bool)>) -> Result<(), ApiError> {
        log.push((attempt.attempts_left(), false));
        Err(if attempt.number() == 1 { ApiError::Throttled(None) } else { ApiError::Rejected })
    }
    let mut log = vec![];
    for policy in [Policy::DEFAULT, Policy::OTEL_EXPORTER, Policy::DISABLED] {
        call(policy, &mut log).unwrap_err();
    }
    assert_eq!(log[..3], [(Some(2), false), (Some(2), true), (Some(1), false)]);
    assert_eq!(log[3..], [(None, false), (None, true), (None, false), (Some(0), false)]);
}

#[tokio::test(start_paused = true)]
async fn the_deadline_of_a_loop_counts_from_its_start_and_after_a_reset_from_a_failure() {
    let mut retries = Retries::new(Policy::DEFAULT.with_deadline(secs(10.0)));
    sleep(secs(11.0)).await;
    retries.failed(Verdict::retry()).unwrap_err();
    retries.reset();
    sleep(secs(100.0)).await;
    retries.failed(Verdict::retry()).unwrap();
    sleep(secs(11.0)).await;
    let error = anyhow::Error::from(retries.failed(Verdict::retry()).unwrap_err());
    assert!(
        error.to_string().starts_with("gave up: another attempt would miss the deadline (it may")
    );
    assert!(GiveUp::find(error.as_ref()).unwrap().in_doubt());
}

#[tokio::test(start_paused = true)]
async fn a_loop_shares_a_budget_and_a_breaker() {
    let (budget, breaker) = (Arc::new(Budget::new(1, 1.0)), Breaker::new());
    let mut retries = Retries::new(Policy::DEFAULT).budget(Arc::clone(&budget)).breaker(&breaker);
    retries.failed(Verdict::retry()).unwrap();
    retries.admit().unwrap();
    assert_eq!(retries.failed(Verdict::retry()).unwrap_err().reason(), Reason::BudgetExhausted);
    retries.succeeded();
    assert_eq!((budget.available(), retries.failures()), (1, 0));

    let mut outcomes = (0..1000).map(|_| {
        retries.reset();
        retries.admit().map(|()| retries.failed(Verdict::retry()))
    });
    let refused = outcomes.find_map(Result::err).unwrap();
    assert_eq!((refused.reason(), refused.in_doubt()), (Reason::BreakerOpen, false));
}

#[tokio::test(start_paused = true)]
#[allow(deprecated, reason = "the attribute warns of this")]
async fn a_reader_that_only_its_type_gives_away_gets_one_attempt() {
    type Source = tokio::io::Repeat;
    #[retrying]
    async fn upload(source: &mut Source) -> Result<(), RetryError<io::Error>> {
        tokio::io::AsyncReadExt::read_u8(source).await?;
        refused()
    }
    assert_eq!(summary(upload(&mut tokio::io::repeat(1)).await), (Reason::NotIdempotent, 1, true));
}

#[cfg(feature = "test-util")]
#[tokio::test(start_paused = true)]
#[allow(deprecated, reason = "the attribute warns of this")]
async fn a_test_that_fails_later_steps_gives_such_a_reader_no_second_attempt_either() {
    type Source<'a> = &'a mut (dyn tokio::io::AsyncRead + Unpin);
    #[retrying]
    async fn pair(source: &mut Source<'_>) -> io::Result<(u8, u8)> {
        use tokio::io::AsyncReadExt;
        Ok((source.read_u8().await?, source.read_u8().await?))
    }
    let _failing = retry_core::test_util::fail_later_steps();
    let mut source: Source<'_> = &mut &[1, 2, 3][..];
    assert_eq!(pair(&mut source).await.unwrap(), (1, 2));
}

#[tokio::test(start_paused = true)]
async fn a_retry_that_the_breaker_refuses_costs_no_budget() {
    sleep(PROBES_BEGUN).await;
    let (budget, breaker) = (Budget::new(100, 0.0), Breaker::new());
    trip(&breaker);
    let retried = (0..50).filter(|_| {
        let mut retries = Retries::new(Policy::DEFAULT).budget(&budget).breaker(&breaker);
        retries.failed(Verdict::retry()).is_ok() && retries.admit().is_ok()
    });
    assert_eq!((retried.count(), budget.available()), (1, 99), "only the probe is admitted");
}

#[test]
fn a_stored_job_goes_on_from_its_count_and_its_age() {
    let policy = Policy::builder().attempts(5).base_s(10.0).cap_s(3600.0).multiplier(3.0);
    let policy = policy.deadline_s(7200.0).jitter(retry_core::Jitter::None).build().unwrap();
    let next = |failures, age_s| {
        Retries::resume(policy, failures, secs(age_s)).failed(Verdict::retry().no_effect())
    };
    assert_eq!([0, 1, 3].map(|failures| next(failures, 0.0).unwrap().as_secs()), [10, 30, 270]);

    let stop = |failures, age_s| next(failures, age_s).map_err(|it| (it.reason(), it.in_doubt()));
    assert_eq!(stop(4, 0.0), Err((Reason::AttemptsExhausted, true)));
    assert_eq!(stop(u32::MAX, 0.0), Err((Reason::AttemptsExhausted, true)));
    assert_eq!(stop(3, 7000.0), Err((Reason::DeadlineExceeded, true)));
    assert_eq!(stop(0, 1e15), Err((Reason::DeadlineExceeded, false)));
}

#[test]
fn a_cap_grows_to_fit_the_base_unless_someone_has_set_it() {
    let first = |policy: Policy| {
        Retries::new(policy.with_jitter(retry_core::Jitter::None)).failed(Verdict::retry())
    };
    let (minute, five) = (secs(60.0), secs(5.0));
    assert_eq!(first(Policy::DEFAULT.with_base(minute)), Ok(minute));
    assert_eq!(first(Policy::DEFAULT.with_cap(five).with_base(minute)), Ok(five));
    assert_eq!(first(Policy::builder().cap_s(5.0).build().unwrap().with_base(minute)), Ok(five));
    assert_eq!(Policy::DEFAULT.with_base(minute).with_base(secs(0.1)), Policy::DEFAULT);
}
