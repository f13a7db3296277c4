//! The runtime of the AWS SDK in its adaptive retry mode, with the simulated provider in place of
//! its HTTP client.

use aws_smithy_async::rt::sleep::TokioSleep;
use aws_smithy_async::time::TimeSource;
use aws_smithy_runtime::client::orchestrator::operation::Operation;
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::interceptors::context::InterceptorContext;
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse, OrchestratorError};
use aws_smithy_runtime_api::client::retries::classifiers::{ClassifyRetry, RetryAction};
use aws_smithy_types::body::SdkBody;
use aws_smithy_types::retry::{ErrorKind, RetryConfig, RetrySpec};
use retry_simulation::{Failure, Job, Provider, Run, World};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, SystemTime};

pub fn adaptive(world: &World) -> Run {
    fastrand::seed(world.seed);
    crate::run_peer(world, |provider| {
        let operation = operation(provider);
        async move |job| operation.invoke(job).await.map_err(|_| Failure::Unavailable)
    })
}

fn operation(provider: Arc<Provider>) -> Operation<Job, (), io::Error> {
    // The SDK keeps a rate limiter for each name until the process ends.
    static RUNS: AtomicU32 = AtomicU32::new(0);
    let (clock, connector) = (Clock(tokio::time::Instant::now()), Connector(provider));
    let connector = SharedHttpConnector::new(connector);
    Operation::builder()
        .service_name(format!("run-{}", RUNS.fetch_add(1, Ordering::Relaxed)))
        .operation_name("call")
        .endpoint_url("http://provider.invalid")
        .http_client(http_client_fn(move |_, _| connector.clone()))
        .no_auth()
        .sleep_impl(TokioSleep::new())
        .time_source(clock)
        // The newest behaviour version of the SDK selects these rules.
        .standard_retry(&RetryConfig::adaptive().with_retry_spec(RetrySpec::v2_1()))
        .retry_classifier(Throttling)
        .serializer(|job: Job| {
            let mut request = HttpRequest::empty();
            // The SDK drops extensions when it clones a request, so the job goes in headers.
            request.headers_mut().insert("weight", job.weight.to_string());
            request.headers_mut().insert("locked", job.is_locked.to_string());
            Ok(request)
        })
        .deserializer(|response| {
            let throttled = || OrchestratorError::operation(io::Error::other("throttled"));
            response.status().is_success().then_some(()).ok_or_else(throttled)
        })
        .build()
}

#[derive(Debug)]
struct Clock(tokio::time::Instant);

impl TimeSource for Clock {
    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + self.0.elapsed()
    }
}

#[derive(Debug)]
struct Connector(Arc<Provider>);

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let provider = Arc::clone(&self.0);
        let weight = request.headers().get("weight").unwrap().parse().unwrap();
        let is_locked = request.headers().get("locked") == Some("true");
        let job = Job { index: 0, process: 0, weight, is_locked };
        HttpConnectorFuture::new(async move {
            let outcome = provider.send(0, job).await;
            let status = if outcome.is_ok() { 200 } else { 429 };
            let mut response = HttpResponse::new(status.try_into().unwrap(), SdkBody::empty());
            if let Err(Failure::Throttled { hint: Some(hint) }) = outcome {
                response.headers_mut().insert("retry-after", hint.as_secs().to_string());
            }
            Ok(response)
        })
    }
}

#[derive(Debug)]
struct Throttling;

impl ClassifyRetry for Throttling {
    fn classify_retry(&self, context: &InterceptorContext) -> RetryAction {
        let response = context.response().unwrap();
        match response.headers().get("retry-after") {
            _ if response.status().is_success() => RetryAction::NoActionIndicated,
            Some(seconds) => RetryAction::retryable_error_with_explicit_delay(
                ErrorKind::ThrottlingError,
                Duration::from_secs(seconds.parse().unwrap()),
            ),
            None => RetryAction::throttling_error(),
        }
    }

    fn name(&self) -> &'static str {
        "throttling"
    }
}
