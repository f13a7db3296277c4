//! Progress, which starts the count of a long-lived call again.

use crate::support::*;

#[test]
fn progress_starts_the_count_again() {
    #[retrying(bind_attempt = attempt, jitter = none, sleep = |wait| waits.push(wait.as_millis()))]
    fn download(received: &mut u32, waits: &mut Vec<u128>) -> io::Result<()> {
        if *received < 4 {
            *received += 1;
            attempt.progress();
        }
        Err(ConnectionReset.into())
    }
    let mut waits = vec![];
    download(&mut 0, &mut waits).unwrap_err();
    assert_eq!(waits, [100, 100, 100, 100, 200]);
}

#[retrying(idempotent = false)]
fn transfer(bank: &Provider) -> io::Result<()> {
    bank.call()
}

#[test]
fn progress_frees_its_own_call_from_what_came_before_and_no_other() {
    #[retrying(bind_attempt = attempt, sleep = |_| ())]
    fn pay_all(bank: &Provider, left: &mut u32) -> io::Result<()> {
        while *left > 0 {
            transfer(bank)?;
            *left -= 1;
            attempt.progress();
        }
        Ok(())
    }
    #[retrying(sleep = |_| ())]
    fn outer(bank: &Provider) -> Result<(), RetryError<io::Error>> {
        pay_all(bank, &mut 2)
    }
    let refused = Some(ConnectionRefused);
    let bank = Provider::script(&[None, refused, refused, refused]);
    pay_all(&bank, &mut 2).unwrap();

    let bank = Provider::script(&[None, Some(TimedOut)]);
    pay_all(&bank, &mut 2).unwrap_err();
    assert_eq!(bank.calls(), 2, "what came after the progress still counts");

    let bank = Provider::script(&[&[None][..], &[refused; 99]].concat());
    assert_eq!(summary(outer(&bank)), (Reason::NotIdempotent, 1, true));
}

#[tokio::test(start_paused = true)]
async fn progress_keeps_the_deadline_and_leaves_doubt() {
    let policy = Policy::builder().base_s(1.0).deadline_s(10.0).jitter(retry_core::Jitter::None);
    let (retrier, start) = (Retrier::new(policy.build_const()), tokio::time::Instant::now());
    let call = retrier.retry_async_with(|attempt| async move {
        attempt.progress();
        Err::<(), io::Error>(ConnectionRefused.into())
    });
    assert_eq!(summary(call.await), (Reason::DeadlineExceeded, 1, true));
    assert_eq!(start.elapsed().as_secs(), 10);
}

#[test]
fn progress_finds_its_call_from_an_inner_call_or_another_thread() {
    use retry_core::Attempt;
    #[retrying(sleep = |_| (), bind_attempt = _own)]
    fn inner(outer: Attempt, calls: &mut u32) -> io::Result<()> {
        *calls += 1;
        outer.progress();
        Err(TimedOut.into())
    }
    /// Reports progress in its first five attempts, and gives the count of all.
    fn attempts(mut report: impl FnMut(Attempt)) -> u32 {
        let mut attempts = 0;
        let result = Retrier::new(Policy::DEFAULT).sleep(|_| ()).retry_with(|attempt| {
            attempts += 1;
            if attempts <= 5 {
                report(attempt);
            }
            Err::<(), io::Error>(TimedOut.into())
        });
        result.unwrap_err();
        attempts
    }
    let mut calls = 0;
    assert_eq!(attempts(|attempt| drop(inner(attempt, &mut calls))), 7);
    assert_eq!(calls, 5 * 3, "after progress, the inner call may retry again");
    assert_eq!(
        attempts(|attempt| std::thread::spawn(move || attempt.progress()).join().unwrap()),
        7
    );

    let mut first = None;
    assert_eq!(
        attempts(|attempt| first.get_or_insert(attempt).progress()),
        3,
        "an attempt that has ended"
    );
}

#[tokio::test(start_paused = true)]
async fn progress_from_other_tasks_reaches_each_of_many_idle_calls() {
    use retry_core::Attempt;
    use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
    #[retrying(attempts = 1, bind_attempt = attempt)]
    async fn session(reader: UnboundedSender<Attempt>) -> Result<(), RetryError<io::Error>> {
        reader.send(attempt).unwrap();
        tokio::time::sleep(secs(60.0)).await;
        Err(ConnectionRefused.into())
    }
    let (reader, mut attempts) = unbounded_channel();
    let sessions: tokio::task::JoinSet<_> = (0..10_000).map(|_| session(reader.clone())).collect();
    for _ in 0..sessions.len() {
        attempts.recv().await.unwrap().progress();
    }
    let certain = sessions.join_all().await.into_iter().map(summary).filter(|(.., doubt)| !doubt);
    assert_eq!(certain.count(), 0);
}

#[test]
fn progress_passes_an_inner_call_that_has_an_attempt_of_its_own() {
    #[retrying(bind_attempt = _own)]
    fn report(outer: retry_core::Attempt) -> io::Result<()> {
        outer.progress();
        Ok(())
    }
    #[retrying(bind_attempt = attempt, sleep = |_| ())]
    fn pay_all(bank: &Provider) -> io::Result<()> {
        transfer(bank)?;
        report(attempt.clone())?;
        if bank.calls() < 9 { Err(TimedOut.into()) } else { Ok(()) }
    }
    let bank = Provider::failing(&[]);
    pay_all(&bank).unwrap();
    assert_eq!(bank.calls(), 9);
}

#[test]
fn progress_from_another_thread_frees_the_steps_before_it() {
    #[retrying(idempotent = false)]
    fn post() -> io::Result<()> {
        Ok(())
    }
    fn report_from_a_thread(attempt: &retry_core::Attempt) {
        std::thread::scope(|threads| drop(threads.spawn(|| attempt.progress())));
    }
    #[retrying(attempts = unlimited, base_s = 0.001, bind_attempt = attempt)]
    fn consume(sessions: &Count) -> io::Result<()> {
        post()?;
        report_from_a_thread(&attempt);
        if sessions.add() < 5 { Err(TimedOut.into()) } else { Ok(()) }
    }
    consume(&Count::default()).unwrap();
}

#[tokio::test(start_paused = true)]
async fn progress_does_not_free_a_transfer_that_is_still_running() {
    #[retrying(idempotent = false)]
    async fn slow_transfer(sent: &Count) -> io::Result<()> {
        sleep(secs(1.0)).await;
        sent.fail(TimedOut)
    }
    let (sent, retrier) = (&Count::default(), Retrier::new(Policy::DEFAULT));
    let call = retrier.retry_async_with(|attempt| async move {
        tokio::join!(slow_transfer(sent), async { attempt.progress() }).0
    });
    assert_eq!((summary(call.await), sent.get()), ((Reason::NotIdempotent, 1, true), 1));
}

#[tokio::test(start_paused = true)]
async fn nor_one_that_has_ended_inside_a_call_that_is_still_running() {
    #[retrying]
    async fn checkout(bank: &Provider) -> io::Result<()> {
        transfer(bank)?;
        sleep(secs(1.0)).await;
        refused()
    }
    let (bank, retrier) = (&Provider::failing(&[]), Retrier::new(Policy::DEFAULT));
    let call = retrier.retry_async_with(|attempt| async move {
        tokio::join!(checkout(bank), async { attempt.progress() }).0
    });
    assert_eq!((summary(call.await), bank.calls()), ((Reason::NotIdempotent, 1, true), 1));
}

#[tokio::test(start_paused = true)]
async fn progress_frees_the_steps_before_it_but_not_the_one_that_it_comes_in() {
    #[retrying(idempotent = false, bind_attempt = attempt)]
    async fn pay_all(bank: &Provider, reports_early: bool) -> Result<(), RetryError<io::Error>> {
        loop {
            later(|| {
                reports_early
                    .then(|| attempt.progress())
                    .map_or_else(|| bank.call(), |()| bank.call())
            })
            .await?;
            if !reports_early {
                attempt.progress();
            }
            refused_if(bank.calls() == 2)?;
            attempt.progress();
        }
    }
    fn refused_if(is_refused: bool) -> io::Result<()> {
        if is_refused { refused() } else { Ok(()) }
    }
    let script = [None, None, Some(NotFound)];
    assert_eq!(summary(pay_all(&Provider::script(&script), false).await).0, Reason::NotRetryable);
    assert_eq!(summary(pay_all(&Provider::script(&script), true).await).0, Reason::NotIdempotent);
}
