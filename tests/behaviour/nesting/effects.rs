//! Doubt flows out of a call, and what must not be repeated is not repeated from outside.

use crate::support::*;

#[test]
fn per_call_value_is_the_same_in_every_attempt() {
    #[retrying(per_call(key = format!("key-{}", w.calls.get())), bind_attempt = attempt, sleep = |_| ())]
    fn charge(w: &IoWorld, sent: &mut Vec<(String, u32)>) -> io::Result<&'static str> {
        sent.push((key, attempt.number()));
        w.call()
    }
    let mut sent = vec![];
    charge(&IoWorld::down(), &mut sent).unwrap_err();
    assert_eq!(sent, [1, 2, 3].map(|number| ("key-0".to_string(), number)));
}

#[test]
fn doubt_reaches_the_caller() {
    #[retrying(sleep = |_| ())]
    fn charge(p: &Provider) -> io::Result<()> {
        p.call()
    }
    #[retrying(idempotent = false, sleep = |_| ())]
    fn checkout(p: &Provider) -> Result<(), RetryError<io::Error>> {
        charge(p)
    }
    let p = Provider::failing(&[TimedOut, ConnectionRefused, ConnectionRefused]);
    let error = checkout(&p).unwrap_err();
    assert_eq!((p.calls(), error.reason(), error.in_doubt()), (3, Reason::NotIdempotent, true));
}

#[tokio::test(start_paused = true)]
async fn a_finished_transfer_is_not_repeated() {
    #[retrying(idempotent = false)]
    async fn transfer(bank: &Provider) -> io::Result<()> {
        bank.call()
    }
    #[retrying]
    async fn pay(bank: &Provider, mail: &Provider) -> Result<(), RetryError<io::Error>> {
        transfer(bank).await?;
        tokio::task::yield_now().await;
        mail.call()
    }
    #[retrying(idempotent = true)]
    async fn work(bank: &Provider, queue: &Provider) -> io::Result<()> {
        transfer(bank).await?;
        queue.call()
    }
    let bank = Provider::failing(&[]);
    let error = pay(&bank, &Provider::failing(&[ConnectionRefused])).await.unwrap_err();
    assert_eq!((bank.calls(), error.reason(), error.in_doubt()), (1, Reason::NotIdempotent, true));
    work(&bank, &Provider::failing(&[TimedOut])).await.unwrap();
    assert_eq!(bank.calls(), 3);
}

/// Takes ten seconds to hear the bank's answer.
#[retrying(idempotent = false, base_s = 100, cap_s = 100, jitter = none)]
async fn transfer(bank: &Provider) -> io::Result<()> {
    let answer = bank.call();
    tokio::time::sleep(secs(10.0)).await;
    answer
}

#[retrying]
async fn around_transfer(bank: &Provider) -> io::Result<()> {
    transfer(bank).await
}

/// Runs `work` in each attempt, and then fails with an error that is certain by itself.
async fn refused_after<F: Future>(work: impl Fn() -> F) -> (Reason, u32, bool) {
    let attempt = || async {
        work().await;
        Err::<(), io::Error>(ConnectionRefused.into())
    };
    summary(retry_core::retry_async(Policy::DEFAULT, attempt).await)
}

const STOPPED: (Reason, u32, bool) = (Reason::NotIdempotent, 1, true);

#[tokio::test(start_paused = true)]
async fn a_transfer_that_is_dropped_in_flight_is_not_repeated() {
    let bank = Provider::failing(&[]);
    assert_eq!(refused_after(|| tokio::time::timeout(secs(1.0), transfer(&bank))).await, STOPPED);
    assert_eq!(
        refused_after(|| tokio::time::timeout(secs(1.0), around_transfer(&bank))).await,
        STOPPED
    );
}

#[tokio::test(start_paused = true)]
async fn nor_is_one_that_is_left_in_flight() {
    let (bank, left) = (Provider::failing(&[]), Mutex::new(vec![]));
    let start = || async {
        let mut transfer = Box::pin(transfer(&bank));
        futures_lite::future::poll_once(&mut transfer).await;
        left.lock().unwrap().push(transfer);
    };
    assert_eq!(refused_after(start).await, STOPPED);
}

#[tokio::test(start_paused = true)]
async fn nor_one_that_an_outer_timeout_cuts() {
    #[retrying(timeout_s = 1)]
    async fn impatient(bank: &Provider) -> Result<(), RetryError<io::Error>> {
        around_transfer(bank).await
    }
    assert_eq!(summary(impatient(&Provider::failing(&[])).await), STOPPED);
}

#[tokio::test(start_paused = true)]
async fn a_transfer_that_is_dropped_in_its_wait_had_no_effect() {
    let bank = Provider::failing(&[ConnectionRefused; 9]);
    let dropped = || tokio::time::timeout(secs(50.0), transfer(&bank));
    assert_eq!(refused_after(dropped).await, (Reason::AttemptsExhausted, 3, false));
}

#[tokio::test(start_paused = true)]
async fn a_function_that_says_idempotent_answers_for_what_is_inside_it() {
    #[retrying(idempotent = true)]
    async fn keyed(bank: &Provider) -> io::Result<()> {
        transfer(bank).await
    }
    let bank = Provider::failing(&[]);
    for limit in [1.0, 60.0] {
        let run = || tokio::time::timeout(secs(limit), keyed(&bank));
        assert_eq!(refused_after(run).await, (Reason::AttemptsExhausted, 3, true));
    }
}

#[tokio::test(start_paused = true)]
async fn a_sibling_in_a_join_is_not_inside() {
    let bank = Provider::failing(&[]);
    let (_, seen) = tokio::join!(transfer(&bank), refused_after(|| tokio::time::sleep(secs(7.0))));
    assert_eq!(seen, (Reason::AttemptsExhausted, 3, false));
}

#[tokio::test(start_paused = true)]
async fn a_transfer_that_panics_is_not_repeated() {
    #[retrying(idempotent = false)]
    fn broken() -> io::Result<()> {
        panic!("after the money moved")
    }
    assert_eq!(refused_after(|| async { std::panic::catch_unwind(broken) }).await, STOPPED);
}

#[tokio::test(start_paused = true)]
async fn work_that_a_closure_does_before_it_gives_its_future_is_inside() {
    #[retrying(idempotent = false)]
    fn book() -> io::Result<()> {
        Ok(())
    }
    let attempt = || std::future::ready(book().and(Err::<(), _>(ConnectionRefused.into())));
    assert_eq!(summary(retry_core::retry_async(Policy::DEFAULT, attempt).await), STOPPED);
}

#[test]
fn a_call_that_is_run_again_from_outside_keeps_the_doubt_of_its_earlier_run() {
    #[retrying(attempts = 1)]
    fn charge(bank: &Provider) -> Result<(), RetryError<io::Error>> {
        bank.call()
    }
    /// The doubt of each charge that fails, in a checkout whose receipt always times out.
    fn doubts(answers: &[Option<ErrorKind>], progress_in: u32) -> Vec<bool> {
        let (bank, mut doubts, mut attempts) = (Provider::script(answers), vec![], 0);
        let checkout = Retrier::new(Policy::DEFAULT).sleep(|_| ()).retry_with(|attempt| {
            attempts += 1;
            if attempts == progress_in {
                attempt.progress();
            }
            doubts.extend(charge(&bank).err().map(|error| error.in_doubt()));
            Err::<(), io::Error>(TimedOut.into())
        });
        checkout.unwrap_err();
        doubts
    }
    let refused = Some(ConnectionRefused);
    assert_eq!(doubts(&[None, refused, refused], 0), [true, true]);
    assert_eq!(doubts(&[refused, refused, refused], 0), [false, false, false]);
    assert_eq!(doubts(&[None, refused, refused, refused], 2), [false, false, false]);
}

#[tokio::test(start_paused = true)]
async fn a_fallback_that_succeeds_counts_as_the_step() {
    #[retrying(attempts = 1, idempotent = false, or_else = |_| backup.call())]
    async fn charge(backup: &Provider) -> io::Result<()> {
        Err(ConnectionRefused.into())
    }
    let backup = Provider::failing(&[]);
    assert_eq!(refused_after(|| charge(&backup)).await, STOPPED);
}

#[tokio::test(start_paused = true)]
async fn a_transfer_from_another_attempt_does_not_stand_in_for_one_in_flight() {
    use futures_lite::future::poll_once;
    #[retrying(attempts = 1, idempotent = false)]
    async fn refused() -> io::Result<()> {
        tokio::task::yield_now().await;
        Err(ConnectionRefused.into())
    }
    let bank = Provider::failing(&[]);
    let (mut older, mut newer) = (Box::pin(refused()), Box::pin(transfer(&bank)));
    let once = Retrier::<io::Error>::new(Policy::DISABLED);
    let mut start_older = Some(async { io::Result::Ok(poll_once(&mut older).await) });
    assert!(once.retry_async(|| start_older.take().unwrap()).await.unwrap().is_none());
    drop(start_older);

    let mut attempt = Some(async {
        poll_once(&mut newer).await;
        older.await
    });
    assert_eq!(summary(once.retry_async(|| attempt.take().unwrap()).await), STOPPED);
}

#[test]
fn a_key_made_once_is_not_made_again_from_outside() {
    #[retrying(per_call(key = keys.add()), sleep = |_| ())]
    fn charge(keys: &Count) -> io::Result<u32> {
        Ok(key)
    }
    #[retrying(sleep = |_| ())]
    fn checkout(keys: &Count) -> io::Result<()> {
        charge(keys)?;
        refused()
    }
    let keys = Count::default();
    checkout(&keys).unwrap_err();
    assert_eq!(keys.get(), 1);
}
