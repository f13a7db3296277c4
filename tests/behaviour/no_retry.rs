//! `Attempt::no_retry`, which ends the retries from inside the body.

use crate::support::*;
use retry_core::{Attempt, Budget, Endpoints};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

#[test]
fn a_body_can_end_its_retries() {
    /// It may be retried until it has shown its first output.
    #[retrying(attempts = 9, idempotent = true, sleep = |_| (), bind_attempt = attempt)]
    fn answer(shown: &Count) -> Result<(), RetryError<io::Error>> {
        if attempt.number() == 2 {
            attempt.no_retry();
            shown.add();
        }
        refused()
    }
    let shown = Count::default();
    let error = answer(&shown).unwrap_err();
    assert_eq!((error.attempts(), error.in_doubt(), shown.get()), (2, true, 1));
}

#[test]
fn a_read_adds_no_doubt_and_no_retry_stops_the_calls_around_it() {
    let around = |inner: &dyn Fn()| {
        let outer = Retrier::new(Policy::DEFAULT).idempotent(true).sleep(|_| ());
        summary(outer.retry(|| {
            inner();
            refused()
        }))
    };
    let once = || Retrier::<io::Error>::new(Policy::DISABLED);
    let read = || drop(once().read_only().retry(|| Count::default().fail(TimedOut)));
    assert_eq!(around(&read), (Reason::AttemptsExhausted, 3, false));
    let show = |attempt: Attempt| Ok(()).inspect(|()| attempt.no_retry());
    assert_eq!(around(&|| once().retry_with(show).unwrap()), (Reason::NotIdempotent, 1, true));
}

#[test]
fn it_stops_a_failover() {
    #[retrying(bind_attempt = attempt)]
    fn pay(hosts: &Endpoints<u8>, paid: &Count) -> io::Result<()> {
        hosts.try_each(|_| {
            attempt.no_retry();
            paid.fail(TimedOut)
        })
    }
    let paid = Count::default();
    pay(&Endpoints::new([0, 1, 2]), &paid).unwrap_err();
    assert_eq!(paid.get(), 1);
}

/// Each body prepares for the next of `times`, and then pays. It gives its own number.
#[retrying(idempotent = true, hedge = hedge, bind_attempt = attempt)]
async fn hedged_pay(
    hedge: &Hedge,
    times: [f64; 2],
    begun: &Count,
    paid: &Count,
) -> io::Result<u32> {
    let number = begun.add();
    sleep(secs(times[number as usize - 1])).await;
    attempt.no_retry();
    paid.add();
    sleep(secs(1.0)).await;
    Ok(number)
}

#[tokio::test(start_paused = true)]
async fn the_first_body_of_a_hedge_ends_the_second() {
    let (begun, paid) = (Count::default(), Count::default());
    let winner = hedged_pay(&trained_hedge().await, [0.1, 0.1], &begun, &paid).await.unwrap();
    assert_eq!((winner, begun.get(), paid.get()), (1, 2, 1));
}

#[tokio::test(start_paused = true)]
async fn the_second_body_of_a_hedge_ends_the_first() {
    let (begun, paid) = (Count::default(), Count::default());
    let winner = hedged_pay(&trained_hedge().await, [0.5, 0.1], &begun, &paid).await.unwrap();
    assert_eq!((winner, begun.get(), paid.get()), (2, 2, 1));
}

/// Checks that a call ended with the error of its only attempt, and got its retry refunded.
#[track_caller]
fn assert_ended_in_its_wait(result: Result<(), RetryError<io::Error>>, budget: &Budget) {
    assert_eq!(result.as_ref().unwrap_err().inner().kind(), ConnectionRefused);
    assert_eq!((summary(result), budget.available()), ((Reason::NotIdempotent, 1, true), 5));
}

/// Stands for a wait, during which another thread says `no_retry`.
fn say_from_a_thread(attempt: &Mutex<Option<Attempt>>, budget: &Budget) {
    assert!(budget.available() < 5, "the retry is paid for");
    let attempt = attempt.lock().unwrap().take().unwrap();
    std::thread::spawn(move || attempt.no_retry()).join().unwrap();
}

#[test]
fn another_thread_ends_the_waiting_retry_of_a_function() {
    #[retrying(budget = budget, bind_attempt = attempt, sleep = |_| say_from_a_thread(shared, budget))]
    fn pay(shared: &Mutex<Option<Attempt>>, budget: &Budget) -> Result<(), RetryError<io::Error>> {
        *shared.lock().unwrap() = Some(attempt.clone());
        refused()
    }
    let budget = Budget::new(5, 0.0);
    assert_ended_in_its_wait(pay(&Mutex::default(), &budget), &budget);
}

#[test]
fn another_thread_ends_the_waiting_retry_of_a_closure() {
    let (shared, budget) = (Mutex::default(), Budget::new(5, 0.0));
    let retrier = Retrier::new(Policy::DEFAULT).budget(&budget);
    let result = retrier.sleep(|_| say_from_a_thread(&shared, &budget)).retry_with(|attempt| {
        *shared.lock().unwrap() = Some(attempt);
        refused()
    });
    assert_ended_in_its_wait(result, &budget);
}

const TWO_SECONDS: Policy =
    Policy::builder().base_s(2.0).jitter(retry_core::Jitter::None).build_const();

/// Starts a task that says `no_retry` a second after it is sent an attempt.
fn say_from_a_task() -> UnboundedSender<Attempt> {
    let (sender, mut attempts) = unbounded_channel::<Attempt>();
    tokio::spawn(async move {
        while let Some(attempt) = attempts.recv().await {
            sleep(secs(1.0)).await;
            attempt.no_retry();
        }
    });
    sender
}

#[tokio::test(start_paused = true)]
async fn another_task_ends_the_waiting_retry_of_an_async_function() {
    #[retrying(policy = TWO_SECONDS, budget = budget, bind_attempt = attempt)]
    async fn pay(
        task: &UnboundedSender<Attempt>,
        budget: &Budget,
    ) -> Result<(), RetryError<io::Error>> {
        task.send(attempt.clone()).unwrap();
        refused()
    }
    let budget = Budget::new(5, 0.0);
    assert_ended_in_its_wait(pay(&say_from_a_task(), &budget).await, &budget);
}

#[tokio::test(start_paused = true)]
async fn another_task_ends_the_waiting_retry_of_an_async_closure() {
    let (task, budget) = (say_from_a_task(), Budget::new(5, 0.0));
    let pay = |attempt| {
        task.send(attempt).unwrap();
        async { refused() }
    };
    let result = Retrier::new(TWO_SECONDS).budget(&budget).retry_async_with(pay).await;
    assert_ended_in_its_wait(result, &budget);
}

#[test]
fn an_outer_attempt_stops_the_inner_call_that_says_it_but_no_later_one() {
    let retrier = Retrier::new(Policy::DEFAULT).idempotent(true).sleep(|_| ());
    let outer = retrier.retry_with(|attempt| {
        let payment = retrier.retry(|| {
            attempt.no_retry();
            refused()
        });
        assert_eq!(summary(payment), (Reason::NotIdempotent, 1, true));
        assert_eq!(summary(retrier.retry(refused)), (Reason::AttemptsExhausted, 3, false));
        refused()
    });
    assert_eq!(summary(outer), (Reason::NotIdempotent, 1, true));
}
