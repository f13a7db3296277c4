//! A `Policy` and its builder.

use crate::support::*;
use retry_core::Jitter;

#[test]
fn bad_numbers_are_errors_that_name_the_option() {
    let mut cases = vec![
        ("attempts", policy().attempts(0)),
        ("base_s", policy().base_s(6.0)),
        ("cap_s", policy().cap_s(0.05)),
        ("base_s", policy().base_s(2.0).cap_s(1.0)),
        ("multiplier", policy().multiplier(0.99)),
        ("jitter", policy().jitter(Jitter::Fraction(1.01))),
    ];
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        cases.extend([
            ("multiplier", policy().multiplier(bad)),
            ("jitter", policy().jitter(Jitter::Fraction(bad))),
        ]);
    }
    for bad in [0.0, -1.0, 4e-10, f64::NAN, f64::INFINITY] {
        cases.extend([
            ("base_s", policy().base_s(bad)),
            ("cap_s", policy().cap_s(bad)),
            ("deadline_s", policy().deadline_s(bad)),
            ("max_retry_after_s", policy().max_retry_after_s(bad)),
        ]);
    }
    for (option, builder) in cases {
        let message = builder.build().unwrap_err().to_string();
        assert_eq!(message.split('`').nth(1), Some(option), "{message}");
    }
}

#[test]
fn a_disabled_policy_makes_one_call_and_keeps_its_numbers() {
    let run = every_form!([policy = Policy::DISABLED], Retrier::new(Policy::DISABLED));
    run(World::always(Timeout)).stopped(Reason::AttemptsExhausted, &[]);
    let disabled = Policy::OTEL_EXPORTER.to_builder().enabled(false).build().unwrap();
    assert_eq!(disabled.to_builder().enabled(true).build(), Ok(Policy::OTEL_EXPORTER));
}

#[test]
fn the_exporter_preset() {
    let run = every_form!([policy = Policy::OTEL_EXPORTER], Retrier::new(Policy::OTEL_EXPORTER));
    run(World::always(Timeout).with_rng(0.5))
        .stopped(Reason::DeadlineExceeded, &[5.0, 7.5, 11.25, 16.875]);
    assert_eq!(
        run(World::always(Timeout).with_rng(0.0)).sleeps[..6],
        [2.5, 3.75, 5.625, 8.4375, 12.65625, 15.0]
    );
}

#[test]
fn a_call_keeps_the_policy_that_it_started_with() {
    struct Client(Policy, u32);
    impl Client {
        #[retrying(policy = self.0, sleep = |_| ())]
        fn charge(&mut self) -> Result<(), Fault> {
            *self = Self(Policy::DISABLED, self.1 + 1);
            Err(Timeout)
        }
    }
    let mut client =
        Client(Policy::OTEL_EXPORTER.to_builder().attempts(4).no_deadline().build().unwrap(), 0);
    assert_eq!([client.charge(), client.charge()], [Err(Timeout); 2]);
    assert_eq!(client.1, 4 + 1);
}

#[test]
fn display_gives_the_schedule_and_the_worst_case() {
    let text = |builder: PolicyBuilder| builder.build().unwrap().to_string();
    assert_eq!(
        text(policy()),
        "3 attempts; waits of up to 100ms, 200ms (full jitter); at most 300ms of backoff in all; server hints of up to 60s each"
    );
    assert_eq!(
        Policy::OTEL_EXPORTER.to_string(),
        "unlimited attempts; waits of up to 7.5s, 11.25s, 16.875s, 25.3125s, 30s, 30s, 30s, 30s, .. capped at 30s (±50% jitter); \
         deadline 60s; at most 60s of backoff in all; server hints of up to 60s each"
    );
    assert_eq!(Policy::DISABLED.to_string(), "1 attempt; no retries");
    assert!(text(policy().unlimited_attempts()).contains("no bound on the total wait"));
    assert!(
        text(policy().attempts(20).base_s(1.0).jitter(Jitter::Decorrelated))
            .contains("at most 93s")
    );
    assert!(
        text(policy().attempts(u32::MAX).base_s(1.0).multiplier(1.0))
            .contains("at most 4294967294s")
    );
}
