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
fn retries_and_give_ups_are_reported_without_arguments_or_error_text() {
    assert_eq!(observe(|| charge("4242", None).unwrap()), (vec![], vec![]));

    let (log, metrics) = observe(|| drop(charge("4242", Some(ErrorKind::TimedOut))));
    assert_eq!(
        log,
        [
            r#"INFO retry_core: retrying function="telemetry::charge" attempt=1 delay_s=0.1 reason="transient""#,
            r#"INFO retry_core: retrying function="telemetry::charge" attempt=2 delay_s=0.2 reason="transient""#,
            r#"WARN retry_core: giving up function="telemetry::charge" attempt=3 reason="attempts_exhausted" in_doubt=true"#,
        ]
    );
    assert_eq!(
        metrics,
        [
            "retry_retries_total telemetry::charge transient Counter(2)",
            "retry_delay_seconds telemetry::charge [0.1, 0.2]",
            "retry_give_ups_total telemetry::charge attempts_exhausted Counter(1)",
            "retry_give_up_attempts telemetry::charge [3.0]",
        ]
    );

    let retrier = Retrier::new(Policy::DEFAULT).name("refund");
    let (log, _) = observe(|| drop(retrier.retry(|| Err::<(), _>(io::Error::other("4242")))));
    assert_eq!(
        log,
        [
            r#"DEBUG retry_core: giving up function="refund" attempt=1 reason="not_retryable" in_doubt=true"#
        ]
    );
}
