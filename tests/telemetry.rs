//! The `tracing` and `metrics` features. This is a process of its own, and one test, because
//! tracing caches for all threads whether anyone listens.

use metrics_util::debugging::{DebugValue, DebuggingRecorder};
use retry_core::{Policy, Retrier, retrying};
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex};

#[retrying(sleep = |_| (), rng = || 1.0)]
fn charge(card: &str, failure: Option<ErrorKind>) -> io::Result<()> {
    failure.map_or(Ok(()), |kind| Err(io::Error::new(kind, card)))
}

struct Log(Arc<Mutex<Vec<u8>>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The lines logged and the metrics recorded by `run`.
fn observe(run: impl FnOnce()) -> (Vec<String>, Vec<String>) {
    let (log, recorder) = (Arc::new(Mutex::new(Vec::new())), DebuggingRecorder::new());
    let writer = Arc::clone(&log);
    let subscriber = tracing_subscriber::fmt().without_time().with_max_level(tracing::Level::TRACE);
    let subscriber = subscriber.with_writer(move || Log(Arc::clone(&writer))).finish();
    tracing::subscriber::with_default(subscriber, || metrics::with_local_recorder(&recorder, run));

    let metrics =
        recorder.snapshotter().snapshot().into_vec().into_iter().map(|(key, _, _, value)| {
            let labels: Vec<_> = key.key().labels().map(metrics::Label::value).collect();
            let value = match value {
                DebugValue::Histogram(values) => format!("{values:?}"),
                other => format!("{other:?}"),
            };
            format!("{} {} {value}", key.key().name(), labels.join(" "))
        });
    let log = String::from_utf8(log.lock().unwrap().clone()).unwrap();
    (log.lines().map(|line| line.trim().to_owned()).collect(), metrics.collect())
}

#[test]
fn every_signal() {
    retries_and_give_ups_are_reported_without_arguments_or_error_text();
    calls_are_named_by_their_path_or_their_name();
    a_success_after_retries_says_whether_one_was_in_doubt();
    a_breaker_warns_once_as_it_opens();
    each_limit_reports_its_changes();
}

fn retries_and_give_ups_are_reported_without_arguments_or_error_text() {
    assert_eq!(observe(|| charge("4242", None).unwrap()), (vec![], vec![]));

    let (log, metrics) = observe(|| drop(charge("4242", Some(ErrorKind::TimedOut))));
    assert_eq!(
        log,
        [
            r#"INFO retry_core: retrying function="telemetry::charge" attempt=1 delay_s=0.1 reason="transient""#,
            r#"INFO retry_core: retrying function="telemetry::charge" attempt=2 delay_s=0.2 reason="transient""#,
            r#"WARN retry_core: giving up function="telemetry::charge" attempt=3 reason="attempts_exhausted" in_doubt=true doubt="unmarked_error""#,
        ]
    );
    assert_eq!(
        metrics,
        [
            "retry_retries_total telemetry::charge transient Counter(2)",
            "retry_delay_seconds telemetry::charge [0.1, 0.2]",
            "retry_give_ups_total telemetry::charge attempts_exhausted true Counter(1)",
            "retry_give_up_attempts telemetry::charge [3.0]",
        ]
    );

    let retrier = Retrier::new(Policy::DEFAULT).name("refund");
    let (log, _) = observe(|| drop(retrier.retry(|| Err::<(), _>(io::Error::other("4242")))));
    assert_eq!(
        log,
        [
            r#"WARN retry_core: giving up function="refund" attempt=1 reason="not_retryable" in_doubt=true doubt="unmarked_error""#
        ]
    );
    let (log, _) = observe(|| {
        drop(retry_core::retry(Policy::DEFAULT, || {
            Err::<(), _>(retry_core::Verdict::stop().no_effect())
        }));
    });
    assert!(log[0].starts_with("DEBUG retry_core: giving up"), "{log:?}");
}

fn calls_are_named_by_their_path_or_their_name() {
    struct Stripe;
    struct Adyen;
    impl Stripe {
        #[retrying]
        fn charge() -> io::Result<()> {
            Err(ErrorKind::NotFound.into())
        }
    }
    impl Adyen {
        const NAME: &str = "adyen.refund";
        #[retrying]
        fn charge() -> io::Result<()> {
            Err(ErrorKind::NotFound.into())
        }
        #[retrying(name = Self::NAME)]
        fn refund() -> io::Result<()> {
            Err(ErrorKind::NotFound.into())
        }
    }
    let closure = || Err::<(), io::Error>(ErrorKind::NotFound.into());
    let (log, _) = observe(|| {
        drop((Stripe::charge(), Adyen::charge(), Adyen::refund()));
        drop(retry_core::retry(Policy::DEFAULT, closure));
    });
    let here = "telemetry::calls_are_named_by_their_path_or_their_name";
    let names: Vec<_> =
        log.iter().map(|line| line.split('"').nth(1).unwrap().replace(here, "here")).collect();
    assert_eq!(names, ["here::Stripe::charge", "here::Adyen::charge", "adyen.refund", "here"]);
}

fn a_success_after_retries_says_whether_one_was_in_doubt() {
    #[retrying(name = "charge", keep(failure), sleep = |_| ())]
    fn flaky(failure: &mut Option<ErrorKind>) -> io::Result<()> {
        failure.take().map_or(Ok(()), |kind| Err(kind.into()))
    }
    for (kind, in_doubt) in [(ErrorKind::TimedOut, true), (ErrorKind::ConnectionRefused, false)] {
        let (log, metrics) = observe(|| flaky(&mut Some(kind)).unwrap());
        let event = r#"INFO retry_core: succeeded after retries function="charge" attempts=2"#;
        let why = if in_doubt { r#" doubt="unmarked_error""# } else { "" };
        assert_eq!(log[1], format!("{event} in_doubt={in_doubt}{why}"));
        assert_eq!(metrics[2], format!("retry_recoveries_total charge {in_doubt} Counter(1)"));
    }
}

fn a_breaker_warns_once_as_it_opens() {
    let breaker = retry_core::Breaker::new();
    let retrier = Retrier::new(Policy::DISABLED).name("charge").breaker(&breaker).rng(|| 0.0);
    let (log, metrics) = observe(|| {
        (0..40)
            .for_each(|_| drop(retrier.retry(|| Err::<(), io::Error>(ErrorKind::TimedOut.into()))));
        (0..40).for_each(|_| drop(retrier.retry(|| Ok(()))));
    });
    let about_it = |lines: Vec<String>| {
        lines.into_iter().filter(|line| line.contains("breaker")).collect::<Vec<_>>()
    };
    assert_eq!(
        about_it(log),
        [
            r#"WARN retry_core: breaker opened function="charge""#,
            r#"INFO retry_core: breaker closed function="charge""#
        ]
    );
    assert_eq!(
        about_it(metrics),
        ["open", "closed"]
            .map(|state| format!("retry_breaker_changes_total charge {state} Counter(1)"))
    );
}

fn each_limit_reports_its_changes() {
    let sleep = |seconds| tokio::time::sleep(std::time::Duration::from_secs(seconds));
    let (pacer, hedge) = (retry_core::Pacer::new(), retry_core::Hedge::new(0.5));
    let retrier = Retrier::<io::Error>::new(Policy::DISABLED)
        .name("read")
        .read_only()
        .pacer(&pacer)
        .hedge(&hedge);
    let retrier = retrier.when(|_| retry_core::Verdict::retry().throttled());
    let run = async {
        // The first throttle starts the pacer, the success ends its pause, and the next ones cut the rate.
        for number in 0..10 {
            let outcome = || if number == 1 { Ok(()) } else { Err(ErrorKind::Other.into()) };
            assert_eq!(retrier.retry_async(|| async { outcome() }).await.is_ok(), number == 1);
        }
        sleep(100).await;
        for seconds in [1; 20].into_iter().chain([9]) {
            retrier
                .retry_async(|| async move {
                    sleep(seconds).await;
                    Ok(())
                })
                .await
                .unwrap();
        }
        let mirrors = retry_core::Endpoints::new([Err(retry_core::TimedOut), Ok(())]);
        mirrors.try_each(|&outcome| outcome).unwrap();
        let keys = retry_core::PerKey::<u8, ()>::new().capacity(1);
        (0..2).for_each(|key| drop(keys.get(&key)));
    };
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    let (log, metrics) = observe(|| runtime.unwrap().block_on(run));
    assert_eq!(
        log.iter().filter(|line| !line.contains("giving up")).collect::<Vec<_>>(),
        [
            r#"WARN retry_core: pacer started function="read" rate=4.0 pause_s=1.0"#,
            r#"INFO retry_core: pacer slowed down function="read" rate=0.55 pause_s=0.0"#,
            r#"INFO retry_core: pacer stopped function="read""#,
            r#"DEBUG retry_core: hedging function="read""#,
            r#"INFO retry_core: endpoint changed function="telemetry::each_limit_reports_its_changes" from=0 to=1"#,
            "INFO retry_core: keys forgotten count=1",
        ]
    );
    let names = ["pacer_changes", "hedges", "endpoint_changes", "keys_forgotten"];
    assert!(
        names
            .iter()
            .all(|name| metrics.iter().any(|it| it.starts_with(&format!("retry_{name}_total"))))
    );
}
