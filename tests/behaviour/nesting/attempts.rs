//! The attempts of nested calls add up, and do not multiply.

use crate::support::*;

#[test]
fn attempts_add_up() {
    #[retrying(sleep = |_| ())]
    fn leaf(p: &Provider) -> io::Result<()> {
        p.call()
    }
    #[retrying(sleep = |_| ())]
    fn middle(p: &Provider) -> io::Result<()> {
        leaf(p)
    }
    #[retrying(sleep = |_| ())]
    fn top(p: &Provider) -> io::Result<()> {
        middle(p)
    }
    let p = Provider::down();
    top(&p).unwrap_err();
    assert_eq!(p.calls(), 7);
    leaf(&p).unwrap_err();
    assert_eq!(p.calls(), 10, "nothing outlives the outermost call");
}

#[tokio::test(start_paused = true)]
async fn retries_return_after_a_success() {
    #[retrying]
    async fn request(p: &Provider) -> io::Result<()> {
        p.call()
    }
    #[retrying(attempts = 2)]
    async fn two_requests(p: &Provider) -> io::Result<()> {
        request(p).await?;
        request(p).await
    }
    let t = Some(TimedOut);
    let p = Provider::script(&[t, t, t, None, t, t, None]);
    two_requests(&p).await.unwrap();
    assert_eq!(p.calls(), 7);
}

#[retrying(sleep = |_| ())]
fn leaf(p: &Provider) -> io::Result<()> {
    p.call()
}

/// Makes three attempts, each of which runs `body` and then fails.
fn thrice(mut body: impl FnMut()) {
    let failing = || {
        body();
        Err::<(), io::Error>(TimedOut.into())
    };
    Retrier::new(Policy::DEFAULT).sleep(|_| ()).retry(failing).unwrap_err();
}

#[test]
fn a_function_keeps_its_retries_within_the_attempt_in_which_it_gave_up() {
    let p = Provider::down();
    thrice(|| drop((leaf(&p), leaf(&p))));
    assert_eq!(p.calls(), 6 + 2 + 2);
}

#[test]
fn other_functions_and_other_closures_keep_their_retries() {
    let (first, second, mut attempt) = (Provider::down(), Provider::down(), 0);
    let (retrier, mut reasons) = (Retrier::new(Policy::DEFAULT).sleep(|_| ()), vec![]);
    thrice(|| {
        attempt += 1;
        reasons.push(summary(retrier.retry(|| first.call())).0);
        if attempt == 3 {
            retrier.retry(|| second.call()).unwrap_err();
        }
    });
    assert_eq!((first.calls(), second.calls()), (5, 3));
    assert_eq!(
        reasons,
        [Reason::AttemptsExhausted, Reason::AlreadyRetried, Reason::AlreadyRetried]
    );
}

#[test]
fn functions_that_one_macro_wrote_are_told_apart() {
    macro_rules! functions {
        ($($name:ident)*) => {$(
            #[retrying(sleep = |_| ())]
            fn $name(p: &Provider) -> io::Result<()> {
                p.call()
            }
        )*};
    }
    functions!(first second);
    let (p, mut calls) = (Provider::down(), [first, second, second].into_iter());
    thrice(|| drop(calls.next().unwrap()(&p)));
    assert_eq!(p.calls(), 3 + 3 + 1);
}

#[test]
fn an_unlimited_call_and_one_that_does_not_inherit_are_exempt() {
    #[retrying(attempts = unlimited, backoff = retry_core::backoff::list([Duration::ZERO; 2]))]
    fn unlimited(p: &Provider) -> io::Result<()> {
        p.call()
    }
    #[retrying(attempts = 1, inherit = false)]
    fn clean_up(p: &Provider) -> io::Result<()> {
        leaf(p)
    }
    let [a, b, c] = [(); 3].map(|()| Provider::down());
    thrice(|| drop((unlimited(&a), leaf(&b), clean_up(&c))));
    assert_eq!((a.calls(), b.calls(), c.calls()), (9, 5, 9));
}

#[test]
fn a_failure_that_is_not_retryable_is_no_give_up() {
    let p = Provider::failing(&[NotFound, TimedOut, TimedOut, TimedOut, TimedOut]);
    thrice(|| drop(leaf(&p)));
    assert_eq!(p.calls(), 1 + 3 + 1);
}

#[test]
fn a_panic_leaves_nothing_behind() {
    let p = Provider::down();
    let panicking = || {
        thrice(|| {
            let _ = leaf(&p);
            assert!(p.calls() < 4, "in the second attempt");
        });
    };
    std::panic::catch_unwind(panicking).unwrap_err();
    leaf(&p).unwrap_err();
    assert_eq!(p.calls(), 4 + 3);
}

#[retrying]
async fn mixed(p: &Provider) -> io::Result<()> {
    let middle = || async {
        tokio::task::yield_now().await;
        leaf(p)
    };
    retry_core::retry_async(Policy::DEFAULT, middle).await.map_err(RetryError::into_inner)
}

#[tokio::test(start_paused = true)]
async fn siblings_in_a_join_do_not_share_give_ups() {
    let (a, b) = (Provider::down(), Provider::down());
    let _ = tokio::join!(mixed(&a), mixed(&b));
    assert_eq!((a.calls(), b.calls()), (7, 7));
}

#[test]
fn a_task_takes_its_give_ups_to_another_thread() {
    let p = Provider::down();
    let mut task = Box::pin(mixed(&p));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap();
    let mut poll_on_a_new_thread = || {
        let poll = || {
            runtime.block_on(async {
                sleep(secs(60.0)).await;
                futures_lite::future::poll_once(&mut task).await
            })
        };
        std::thread::scope(|scope| scope.spawn(poll).join().unwrap())
    };
    while poll_on_a_new_thread().is_none() {}
    assert_eq!(p.calls(), 7);
}

#[tokio::test(start_paused = true)]
async fn a_spawned_task_is_not_inside() {
    #[retrying(idempotent = true)]
    async fn outer(p: &'static Provider) -> io::Result<()> {
        tokio::spawn(async { leaf(p) }).await?
    }
    let p = Box::leak(Box::new(Provider::down()));
    outer(p).await.unwrap_err();
    assert_eq!(p.calls(), 9);
}

#[test]
fn layers_that_share_a_budget_earn_once_for_each_request() {
    use retry_core::Budget;
    let [shared, other] = [(); 2].map(|()| {
        let budget = Budget::new(9, 1.0);
        let drain = Retrier::new(Policy::builder().attempts(99).build_const()).budget(&budget);
        drain.sleep(|_| ()).retry(|| Provider::down().call()).unwrap_err();
        budget
    });
    #[allow(clippy::items_after_statements)]
    #[retrying(budget = budget)]
    fn layer(budget: &Budget, inner: &dyn Fn() -> io::Result<()>) -> io::Result<()> {
        inner()
    }
    let request = || layer(&shared, &|| Ok(()));
    layer(&shared, &|| layer(&other, &|| request().and(request()))).unwrap();
    assert_eq!((shared.available(), other.available()), (2, 1));
}

#[test]
fn retriers_that_share_a_budget_earn_once_for_each_request() {
    let budget = retry_core::Budget::new(2, 1.0);
    let retrier = Retrier::new(Policy::DEFAULT).budget(&budget).sleep(|_| ());
    let (down, up) = (Provider::down(), Provider::failing(&[]));
    retrier.retry(|| down.call()).unwrap_err();
    retrier.retry(|| retrier.retry(|| up.call()).map_err(RetryError::into_inner)).unwrap();
    assert_eq!(budget.available(), 1);
}

#[tokio::test(start_paused = true)]
async fn one_dead_host_leaves_the_others_their_retries() {
    /// The last host is dead. Each of the others fails the first request of every call.
    #[retrying(jitter = none, bind_attempt = attempt)]
    async fn fetch(host: usize, dead: &Count) -> io::Result<()> {
        match host {
            99 => dead.fail(TimedOut),
            _ if attempt.number() == 1 => Err(TimedOut.into()),
            _ => Ok(()),
        }
    }
    #[retrying]
    async fn all(dead: &Count, healthy: &mut Vec<usize>) -> io::Result<()> {
        let results = join_all((0..100).map(|host| fetch(host, dead))).await;
        healthy.push(results.iter().flatten().count());
        results.into_iter().collect()
    }
    let (dead, mut healthy) = (Count::default(), vec![]);
    all(&dead, &mut healthy).await.unwrap_err();
    assert_eq!((healthy, dead.get()), (vec![99; 3], 3 + 1 + 1));
}

#[test]
fn a_healthy_sibling_does_not_bring_multiplication_back() {
    #[retrying(sleep = |_| ())]
    fn walk(depth: u32, dead: Option<&Count>) -> io::Result<()> {
        match (depth, dead) {
            (_, None) => Ok(()),
            (1, Some(dead)) => dead.fail(TimedOut),
            _ => walk(depth - 1, None).and_then(|()| walk(depth - 1, dead)),
        }
    }
    let dead = Count::default();
    walk(12, Some(&dead)).unwrap_err();
    assert_eq!(dead.get(), 3 + 2 * 11);
}

#[test]
fn with_more_give_ups_than_are_remembered_no_call_gets_its_retries_back() {
    let sent = Count::default();
    let retrier = Retrier::new(Policy::DEFAULT).sleep(|_| ());
    thrice(|| (0..5000).for_each(|_| drop(retrier.retry(|| sent.fail(TimedOut)))));
    assert_eq!(sent.get(), 5000 * (3 + 1 + 1));
}
