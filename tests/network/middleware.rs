//! `RetryMiddleware`, on a client that follows redirects unless a test says otherwise.

use crate::server::Reply::{Answer, Close, Hang, Stall};
use crate::server::{OK, Reply, client, refusing, script};
use reqwest::{Request, Response, redirect};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware, Error, Middleware, Next};
use retry_core::reqwest::middleware::{Failure, RetryMiddleware};
use retry_core::test_util::skip_waits;
use retry_core::{
    Breaker, Budget, GiveUp, Hedge, Pacer, PerKey, Policy, Reason, Retrier, RetryError, TimedOut,
    retrying,
};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const DOWN: Reply = Answer(503, "", "down");
const BUSY: Reply = Answer(429, "retry-after: 7\r\n", "");

fn standard() -> ClientWithMiddleware {
    ClientBuilder::new(client()).with(RetryMiddleware::new(Policy::DEFAULT)).build()
}

fn with(retrier: Retrier<Failure>) -> ClientWithMiddleware {
    ClientBuilder::new(client()).with(RetryMiddleware::with_retrier(retrier)).build()
}

fn without_redirects() -> ClientWithMiddleware {
    let client = reqwest::Client::builder().no_proxy().redirect(redirect::Policy::none());
    let middleware = RetryMiddleware::new(Policy::DEFAULT).assume_no_redirects();
    ClientBuilder::new(client.build().unwrap()).with(middleware).build()
}

/// Why retrying stopped, and whether in doubt.
fn end(result: &Result<Response, Error>) -> (Reason, bool) {
    let give_up = match result {
        Ok(response) => *response.extensions().get::<GiveUp>().unwrap(),
        Err(error) => GiveUp::find(error).unwrap(),
    };
    (give_up.reason(), give_up.in_doubt())
}

#[tokio::test]
async fn it_retries_and_honours_a_hint() {
    let waits = skip_waits().with_rng(0.0);
    let (url, _) = script(&[BUSY, Close, OK]).await;
    assert_eq!(standard().get(url).send().await.unwrap().text().await.unwrap(), "7");
    assert_eq!(waits.delays(), [Duration::from_secs(7), Duration::ZERO]);
}

#[tokio::test]
async fn the_last_response_is_ok_and_its_body_is_unread() {
    let _waits = skip_waits();
    let (url, _) = script(&[DOWN; 3]).await;
    let result = standard().get(url).send().await;
    assert_eq!(end(&result), (Reason::AttemptsExhausted, true));
    assert_eq!(result.unwrap().text().await.unwrap(), "down");

    let (url, requests) = script(&[Stall("HTTP/1.1 404 X\r\ncontent-length: 9\r\n\r\n")]).await;
    assert_eq!(standard().get(url).send().await.unwrap().status(), 404);
    assert_eq!(requests.load(SeqCst), 1);
}

#[tokio::test]
async fn a_post_is_repeated_only_with_a_key() {
    let _waits = skip_waits();
    for first in [DOWN, Close, BUSY] {
        let (url, requests) = script(&[first, OK]).await;
        let result = standard().post(url).body("1200").send().await;
        assert_eq!((end(&result), requests.load(SeqCst)), ((Reason::NotIdempotent, true), 1));
    }
    for first in [DOWN, Close, BUSY, Answer(409, "", "")] {
        let (url, _) = script(&[first, OK]).await;
        let request = standard().post(url).header("Idempotency-Key", "order-17").body("1200");
        assert_eq!(request.send().await.unwrap().status(), 200);
    }
}

#[tokio::test]
async fn a_failure_after_a_redirect_does_not_repeat_the_post() {
    let _waits = skip_waits();
    let (nowhere, _socket) = refusing();
    for location in ["/", &nowhere] {
        let redirect = Answer(303, format!("location: {location}\r\n").leak(), "");
        let (url, _) = script(&[redirect, BUSY, OK]).await;
        assert_eq!(end(&standard().post(url).send().await), (Reason::NotIdempotent, true));
    }
}

#[tokio::test]
async fn without_redirects_a_post_that_had_no_effect_is_repeated() {
    let _waits = skip_waits();
    let post = async |url| without_redirects().post(url).send().await;
    assert_eq!(post(script(&[BUSY, OK]).await.0).await.unwrap().status(), 200);
    assert_eq!(end(&post(script(&[DOWN, OK]).await.0).await), (Reason::NotIdempotent, true));

    let (url, _socket) = refusing();
    let result = post(url).await;
    assert_eq!(end(&result), (Reason::AttemptsExhausted, false));
    let Err(Error::Middleware(error)) = result else { panic!("{result:?}") };
    assert!(error.chain().any(<dyn std::error::Error>::is::<reqwest::Error>));
    let error = error.downcast::<RetryError<Failure>>().unwrap();
    assert!(error.inner().error().unwrap().is_connect());
}

#[tokio::test]
async fn a_function_around_it_does_not_repeat_a_post() {
    #[retrying]
    async fn pay(url: &str) -> Result<(), RetryError<Error>> {
        standard().post(url).send().await?;
        Err(Error::middleware(TimedOut))
    }

    let _waits = skip_waits();
    for first in [OK, DOWN, Close] {
        let (url, requests) = script(&[first, OK, OK]).await;
        assert!(pay(&url).await.unwrap_err().in_doubt());
        assert_eq!(requests.load(SeqCst), 1);
    }
}

#[tokio::test]
async fn a_function_around_it_retries_a_cut_body_but_not_what_was_retried() {
    #[retrying]
    async fn fetch(url: &str) -> Result<String, Error> {
        Ok(standard().get(url).send().await?.text().await?)
    }

    let _waits = skip_waits();
    assert_eq!(fetch(&script(&[Reply::CutBody, OK]).await.0).await.unwrap(), "7");

    let (url, requests) = script(&[Close; 9]).await;
    fetch(&url).await.unwrap_err();
    assert_eq!(requests.load(SeqCst), 3);
}

#[tokio::test]
async fn a_body_that_cannot_be_cloned_is_sent_once() {
    let _waits = skip_waits();
    for (reply, status) in [(OK, 200), (DOWN, 503)] {
        let (url, requests) = script(&[reply, OK]).await;
        let request = standard().put(url).body(reqwest::Body::wrap(String::from("stream")));
        assert!(request.try_clone().is_none());
        assert_eq!(request.send().await.unwrap().status(), status);
        assert_eq!(requests.load(SeqCst), 1);
    }
}

#[tokio::test]
async fn a_budget_and_a_hook_apply() {
    let _waits = skip_waits();
    let seen = Arc::new(Mutex::new(vec![]));
    let log = Arc::clone(&seen);
    let retrier = Retrier::<Failure>::new(Policy::DEFAULT).budget(Arc::new(Budget::new(1, 0.1)));
    let retrier = retrier.on_retry(move |retry| {
        log.lock().unwrap().push(retry.error().unwrap().response().unwrap().status());
    });
    let result = with(retrier.shared()).get(script(&[DOWN; 3]).await.0).send().await;
    assert_eq!(end(&result), (Reason::BudgetExhausted, true));
    assert_eq!(*seen.lock().unwrap(), [503]);
}

#[tokio::test]
async fn a_breaker_and_a_pacer_learn_from_the_responses() {
    let _waits = skip_waits();
    let (breaker, pacer) = (Arc::new(Breaker::new()), Arc::new(Pacer::new()));
    let retrier = || Retrier::new(Policy::DEFAULT);

    let client = with(retrier().breaker(Arc::clone(&breaker)).shared());
    let (url, requests) = script(&[DOWN; 300]).await;
    for _ in 0..100 {
        drop(client.get(&url).send().await);
    }
    assert!(breaker.is_open() && requests.load(SeqCst) < 300);

    let client = with(retrier().pacer(Arc::clone(&pacer)).shared());
    client.get(script(&[BUSY; 3]).await.0).send().await.unwrap();
    assert!(pacer.rate().is_some());
}

#[tokio::test]
async fn a_dead_host_opens_only_its_own_breaker() {
    static HOSTS: PerKey<String, Breaker> = PerKey::new();
    let _waits = skip_waits();
    let ((dead, _socket), (healthy, _)) = (refusing(), script(&[OK; 40]).await);
    let failed_calls = async |middleware| {
        let client = ClientBuilder::new(client()).with(middleware).build();
        for _ in 0..100 {
            client.get(&dead).send().await.unwrap_err();
        }
        let mut failed = 0;
        for _ in 0..20 {
            failed += u32::from(client.get(&healthy).send().await.is_err());
        }
        failed
    };
    let retrier = |breaker: Arc<Breaker>| Retrier::new(Policy::DEFAULT).breaker(breaker).shared();

    assert!(failed_calls(RetryMiddleware::with_retrier(retrier(Arc::default()))).await > 0);
    assert_eq!(failed_calls(RetryMiddleware::per_host(move |it| retrier(HOSTS.get(it)))).await, 0);
    assert!(HOSTS.get(dead.trim_start_matches("http://")).is_open());
}

#[tokio::test]
async fn a_timeout_repeats_a_get_but_not_a_post() {
    let _waits = skip_waits();
    let client = with(Retrier::new(Policy::DEFAULT).timeout(Duration::from_millis(20)).shared());
    let (url, _) = script(&[Hang; 4]).await;
    assert_eq!(end(&client.get(&url).send().await), (Reason::AttemptsExhausted, true));
    assert_eq!(end(&client.post(&url).send().await), (Reason::NotIdempotent, true));
}

#[tokio::test]
async fn a_later_middleware_runs_for_each_attempt_and_keeps_its_extensions() {
    struct Count;

    #[async_trait::async_trait]
    impl Middleware for Count {
        async fn handle(
            &self,
            request: Request,
            extensions: &mut http::Extensions,
            next: Next<'_>,
        ) -> Result<Response, Error> {
            *extensions.get_or_insert(0_u32) += 1;
            next.run(request, extensions).await
        }
    }

    let _waits = skip_waits();
    let client = ClientBuilder::from_client(standard()).with(Count).build();
    let request = client.get(script(&[DOWN, OK]).await.0).build().unwrap();
    let mut extensions = http::Extensions::new();
    client.execute_with_extensions(request, &mut extensions).await.unwrap();
    assert_eq!(extensions.get(), Some(&2_u32));
}

#[tokio::test]
async fn a_retrier_that_says_idempotent_repeats_a_post() {
    let _waits = skip_waits();
    let (url, requests) = script(&[DOWN, Close, OK]).await;
    let client = with(Retrier::new(Policy::DEFAULT).idempotent(true).shared());
    let response = client.post(url).body("1200").send().await.unwrap();
    assert_eq!((response.status().as_u16(), requests.load(SeqCst)), (200, 3));
}

#[tokio::test(start_paused = true)]
async fn a_get_is_hedged_and_a_post_is_not() {
    /// Answers in place of a server, so that time can be paused. Only the 21st request is slow.
    struct Provider(AtomicUsize);
    #[async_trait::async_trait]
    impl Middleware for Provider {
        async fn handle(
            &self,
            _: Request,
            _: &mut http::Extensions,
            _: Next<'_>,
        ) -> Result<Response, Error> {
            let number = self.0.fetch_add(1, SeqCst) + 1;
            tokio::time::sleep(Duration::from_millis(if number == 21 { 1000 } else { 10 })).await;
            Ok(http::Response::new(number.to_string()).into())
        }
    }
    let (url, _socket) = refusing();
    for (method, requests) in [(http::Method::GET, 22), (http::Method::POST, 21)] {
        let retrier = Retrier::new(Policy::DEFAULT).hedge(Arc::new(Hedge::new(0.5))).shared();
        let provider = Arc::new(Provider(AtomicUsize::new(0)));
        let client = ClientBuilder::new(client())
            .with(RetryMiddleware::with_retrier(retrier))
            .with_arc(provider.clone())
            .build();
        for _ in 0..20 {
            client.get(&url).send().await.unwrap();
        }
        let answer = client.request(method, &url).send().await.unwrap().text().await.unwrap();
        assert_eq!((answer, provider.0.load(SeqCst)), (requests.to_string(), requests));
    }
}
