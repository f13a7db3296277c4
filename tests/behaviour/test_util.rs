//! The aids for tests. Many waits here are hours long, so a test that does not skip them never ends.

use crate::support::*;
use futures_lite::future::block_on;
use retry_core::test_util::{fail_later_steps, lose_answers, skip_waits};
use retry_core::{Pacer, within_async};

#[retrying(attempts = unlimited, base_s = 3600, cap_s = 36000, deadline_s = 12000)]
fn charge() -> Result<(), RetryError<Fault>> {
    Err(Timeout)
}

#[retrying(base_s = 3600, cap_s = 36000)]
async fn charge_async() -> Result<(), Fault> {
    Err(Timeout)
}

#[test]
fn skipped_waits_are_recorded_and_count_against_the_deadline() {
    let waits = skip_waits();
    assert_eq!(charge().unwrap_err().reason(), Reason::DeadlineExceeded);
    assert_eq!(waits.delays(), [secs(3600.0), secs(7200.0)]);
}

#[test]
fn parallel_tests_keep_their_own_records() {
    let barrier = std::sync::Barrier::new(2);
    let test = |random: f64| {
        let waits = skip_waits().with_rng(random);
        barrier.wait();
        futures_lite::future::block_on(charge_async()).unwrap_err();
        barrier.wait();
        assert_eq!(waits.delays(), [secs(3600.0 * random), secs(7200.0 * random)]);
    };
    std::thread::scope(|scope| {
        scope.spawn(|| test(0.5));
        test(0.25);
    });
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn spawned_tasks_and_retriers_are_covered() {
    let waits = skip_waits();
    tokio::spawn(charge_async()).await.unwrap().unwrap_err();
    let retrier = retrier(policy().attempts(2).base_s(9000.0).cap_s(9000.0));
    tokio::task::spawn_blocking(move || retrier.retry(|| Err::<(), _>(Timeout)))
        .await
        .unwrap()
        .unwrap_err();
    assert_eq!(waits.delays(), [3600.0, 7200.0, 9000.0].map(secs));
}

#[test]
fn waits_are_real_again_after_the_guard_is_dropped() {
    drop(skip_waits());
    every_form!([], retrier(policy()))(World::always(Timeout).with_rng(0.5))
        .stopped(Reason::AttemptsExhausted, &[0.05, 0.1]);
}

#[tokio::test]
async fn skipped_waits_of_joined_calls_do_not_add_up() {
    #[retrying(jitter = none, bind_attempt = attempt)]
    async fn fetch() -> io::Result<()> {
        if attempt.number() < 3 { Err(TimedOut.into()) } else { Ok(()) }
    }
    let _waits = skip_waits();
    let results = retry_core::within_async(secs(1.0), join_all((0..10).map(|_| fetch()))).await;
    assert_eq!(results.iter().flatten().count(), 10);
}

#[tokio::test]
async fn skipped_waits_of_calls_in_a_row_do_add_up() {
    #[retrying(base_s = 40, cap_s = 40, jitter = none)]
    async fn fetch(sent: &Count) -> io::Result<()> {
        sent.fail(TimedOut)
    }
    let (sent, _waits) = (Count::default(), skip_waits());
    let in_a_row = async { drop((fetch(&sent).await, fetch(&sent).await)) };
    within_async(secs(130.0), in_a_row).await;
    assert_eq!(sent.get(), 3 + 2);
}

#[test]
fn skipped_waits_move_the_pacer_on() {
    #[retrying(pacer = pacer, jitter = none)]
    fn call(pacer: &Pacer, sent: &Count) -> Result<(), ApiError> {
        if sent.add() == 1 { Err(ApiError::Throttled(Some(secs(50.0)))) } else { Ok(()) }
    }
    let (waits, pacer, sent) = (skip_waits(), Pacer::new(), Count::default());
    (0..10).for_each(|_| call(&pacer, &sent).unwrap());
    assert!(waits.delays().iter().sum::<Duration>() < secs(53.0), "{:?}", waits.delays());
}

#[test]
fn a_test_can_lose_answers() {
    #[retrying]
    fn charge(p: &Provider) -> io::Result<()> {
        p.call()
    }
    #[retrying(idempotent = false)]
    fn transfer(p: &Provider) -> io::Result<()> {
        p.call()
    }
    let (charges, transfers) = (Provider::failing(&[]), Provider::failing(&[]));
    let _lost = lose_answers();
    charge(&charges).unwrap();
    transfer(&transfers).unwrap();
    assert_eq!((charges.calls(), transfers.calls()), (2, 1));
}

#[tokio::test]
async fn an_answer_is_lost_only_where_a_repeat_is_allowed() {
    #[retrying(on_retry = |_| panic!("hook"), sleep = |_| async { panic!("sleep") })]
    async fn send(p: &Provider, body: String) -> io::Result<String> {
        p.call().map(|()| body)
    }
    #[retrying(idempotent = false)]
    fn transfer(bank: &Provider) -> io::Result<()> {
        bank.call()
    }
    #[retrying]
    fn pay(bank: &Provider) -> io::Result<()> {
        transfer(bank)
    }
    let [a, b, c, d] = [(); 4].map(|()| Provider::failing(&[]));
    let lost = lose_answers();
    assert_eq!(send(&a, "body".into()).await.unwrap(), "body");
    pay(&b).unwrap();
    retry_core::retry(Policy::DISABLED, || c.call()).unwrap();
    retry_core::retry_async(Policy::DEFAULT, || async { d.call() }).await.unwrap();
    drop(lost);
    retry_core::retry(Policy::DEFAULT, || d.call()).unwrap();
    assert_eq!([a, b, c, d].map(|p| p.calls()), [2, 1, 1, 3]);
}

#[test]
fn a_test_can_fail_each_later_step() {
    #[retrying(idempotent = false)]
    fn transfer(transfers: &Count) -> io::Result<()> {
        transfers.succeed()
    }
    #[retrying(keep(runs), timeout_s = 9)]
    async fn checkout(
        counts: &[Count; 4],
        mut runs: Vec<u8>,
        note: String,
    ) -> io::Result<(usize, String)> {
        runs.push(0);
        counts[0].succeed()?;
        async { counts[1].succeed() }.await?;
        transfer(&counts[2])?;
        counts[3].succeed().map(|()| (runs.len(), note))
    }
    let (counts, _failing) = (Default::default(), fail_later_steps());
    assert_eq!(block_on(checkout(&counts, vec![], "note".into())).unwrap(), (3, "note".into()));
    assert_eq!(counts.map(|count| count.get()), [3, 2, 1, 1]);
}
