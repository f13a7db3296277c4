//! The steps that the attribute finds in a body, in each way that Rust holds and tests a result.

use crate::support::*;
use futures::{StreamExt, TryFutureExt, stream};

macro_rules! attempt_to {
    ($step:expr) => {
        match $step {
            Ok(value) => value,
            Err(error) => return Err(error),
        }
    };
}

/// Each body charges through `bank` and is then refused. It must not run twice or claim certainty. If
/// it is `exact`, it must also be retried and stay certain when the charge itself is refused.
macro_rules! bodies {
    ($($name:ident($bank:ident, exact = $exact:literal) $body:block)*) => {$(
        #[tokio::test(start_paused = true)]
        async fn $name() {
            #[retrying(idempotent = false)]
            async fn pay($bank: &Provider) -> Result<(), RetryError<io::Error>> $body

            let bank = Provider::script(&[None, Some(ConnectionRefused)]);
            let error = pay(&bank).await.unwrap_err();
            assert_eq!((error.reason(), error.attempts()), (Reason::NotIdempotent, 1));
            assert!(error.to_string().contains("`effect = from_error`"), "{error}");

            let refused = summary(pay(&Provider::failing(&[ConnectionRefused; 9])).await);
            assert_eq!(refused == (Reason::AttemptsExhausted, 3, false), $exact);
        }
    )*};
}

bodies! {
    a_blocking_call_in_an_async_body(bank, exact = true) { bank.call()?; later(refused).await }
    one_chain(bank, exact = true) { later(|| bank.call()).await.map(|()| later(refused)).map_err(|it| it.kind())?.await }
    a_step_in_an_argument(bank, exact = true) { Box::new(|()| refused())(bank.call()?) }
    a_for_loop(bank, exact = true) { for _ in 0..2 { bank.call()?; } Ok(()) }
    a_while_loop(bank, exact = true) { while bank.calls() < 9 { later(|| bank.call()).await?; } Ok(()) }
    a_break(bank, exact = true) { loop { bank.call()?; if bank.calls() > 0 { break refused(); } } }
    a_branch(bank, exact = true) { if bank.calls() < 99 { bank.call()?; refused() } else { Ok(()) } }
    a_match(bank, exact = true) { match bank.call() { Ok(()) => refused(), Err(error) => Err(error) } }
    an_if_let(bank, exact = true) { if let Err(error) = bank.call() { bank.calls(); return Err(error); } refused() }
    a_let_else(bank, exact = true) { let Ok(()) = bank.call() else { return Err(ConnectionRefused.into()) }; refused() }
    a_test_of_the_result(bank, exact = true) { if bank.call().is_ok() { return refused(); } Err(ConnectionRefused.into()) }
    a_result_in_variables(bank, exact = true) { let first = bank.call(); let same = first.map_err(|it| it.kind()); same?; let second = refused(); second.map_err(|it| it.kind().into()) }
    an_async_block(bank, exact = true) { async move { bank.call()?; later(refused).await }.await }
    a_timeout(bank, exact = true) { tokio::time::timeout(secs(9.0), async { bank.call()?; refused() }).await? }
    a_macros_argument(bank, exact = true) { assert_eq!(bank.call()?, ()); refused() }
    a_macro_that_hides_a_step(bank, exact = true) { attempt_to!(bank.call()); refused() }
    a_stored_block(bank, exact = false) { let both = async { bank.call()?; refused() }; both.await }
    a_closure(bank, exact = false) { later(|| { bank.call()?; refused() }).await }
    and_then(bank, exact = false) { bank.call().and_then(|()| refused()) }
    an_iterator(bank, exact = false) { (0..2).try_for_each(|_| bank.call()) }
    a_collect(bank, exact = false) { (0..2).map(|_| bank.call()).collect::<io::Result<Vec<()>>>().map(drop) }
    a_join(bank, exact = false) { tokio::try_join!(later(|| bank.call()), later(refused)).map(drop) }
    a_join_function(bank, exact = false) { futures::future::try_join(later(|| bank.call()), later(refused)).await.map(drop) }
    a_select(bank, exact = false) { tokio::select! { paid = later(|| bank.call()) => paid.and(refused()) } }
    a_reference(bank, exact = true) { let audit = bank.call(); if let Err(error) = &audit { return Err(error.kind().into()); } refused() }
    a_tuple(bank, exact = false) { match (bank.call(), refused()) { (Ok(()), Ok(())) => Ok(()), (Err(error), _) | (_, Err(error)) => Err(error) } }
    a_tuple_in_a_let(bank, exact = false) { let (debit, credit) = (bank.call(), refused()); debit?; credit }
    matches(bank, exact = true) { if !matches!(bank.call(), Ok(())) { return Err(ConnectionRefused.into()); } refused() }
    an_option(bank, exact = true) { let Some(()) = bank.call().ok() else { return Err(ConnectionRefused.into()) }; refused() }
    a_comparison(bank, exact = true) { if bank.call().map_err(drop) != Ok(()) { return Err(ConnectionRefused.into()); } refused() }
    a_handled_error(bank, exact = false) { bank.call().unwrap_or_else(|error| tracing::debug!("{error}")); refused() }
    a_method_named_drop(bank, exact = true) { struct Table<'a>(&'a Provider); impl Table<'_> { fn drop(&self) -> io::Result<()> { self.0.call() } } Table(bank).drop()?; refused() }
    an_ignored_result(bank, exact = false) { let _ = bank.call(); refused() }
    twenty_closures_deep_still_compiles(bank, exact = false) { bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call().and_then(|()| bank.call())))))))))))))))))))) }
    a_field(bank, exact = false) { let both = (bank.call(), refused()); both.0?; both.1 }
    pushed_results(bank, exact = false) { let mut all = vec![]; for _ in 0..2 { all.push(bank.call()); } for result in all { result?; } Ok(()) }
    a_result_that_is_tested_too_late(bank, exact = false) { let mut all = vec![]; all.extend([bank.call()]); refused()?; for result in all { result?; } Ok(()) }
    a_popped_result(bank, exact = false) { let mut all = vec![]; for _ in 0..2 { all.push(bank.call()); } all.pop().unwrap() }
    mapped_results(bank, exact = false) { for result in [1, 0].map(|_| bank.call()) { result?; } Ok(()) }
    a_search(bank, exact = false) { (0..2).map(|_| bank.call()).find(Result::is_err).unwrap_or(Ok(())) }
    a_closure_that_tests(bank, exact = false) { [()].into_iter().all(|()| bank.call().is_ok()); refused() }
    a_buffered_stream(bank, exact = false) { let mut sends = stream::iter(0..2).map(|_| later(|| bank.call())).buffer_unordered(8); while let Some(result) = sends.next().await { result?; } Ok(()) }
    a_chain_in_a_timeout(bank, exact = false) { tokio::time::timeout(secs(9.0), later(|| bank.call()).and_then(|()| later(refused))).await? }
    an_optional_step(bank, exact = true) { let coupon = Some(1); coupon.map(|_| bank.call()).transpose()?; refused() }
    a_function_named_transaction(bank, exact = false) { fn transaction<R>(work: impl FnOnce() -> R) -> R { work() } transaction(|| { bank.call()?; refused() }) }
}

struct Order {
    card: Option<u8>,
}

/// Each body sends one request, so it must be retried and stay certain when that is refused.
macro_rules! one_request {
    ($($name:ident($bank:ident, $text:pat, $order:pat) $body:block)*) => {$(
        #[tokio::test(start_paused = true)]
        async fn $name() {
            #[retrying(idempotent = false)]
            async fn pay($bank: &Provider, $text: &str, $order: Option<&Order>) -> Result<(), RetryError<io::Error>> $body

            let bank = Provider::failing(&[ConnectionRefused; 9]);
            let refused = summary(pay(&bank, "12", Some(&Order { card: Some(1) })).await);
            assert_eq!(refused, (Reason::AttemptsExhausted, 3, false));
        }
    )*};
}

one_request! {
    after_a_parse(bank, text, _) { let _: u32 = text.trim().parse().map_err(io::Error::other)?; later(|| bank.call()).await }
    after_try_from(bank, text, _) { u8::try_from(text.len()).map_err(io::Error::other)?; bank.call() }
    after_try_into(bank, text, _) { let _: u8 = text.len().try_into().map_err(io::Error::other)?; bank.call() }
    after_from_str(bank, text, _) { serde_json::from_str::<u32>(text)?; bank.call() }
    after_an_optional_parse(bank, text, _) { let text = Some(text); text.map(str::parse::<u8>).transpose().map_err(io::Error::other)?; bank.call() }
    after_a_default(bank, text, _) { let _cents = text.get(..).and_then(|it| it.parse().ok()).unwrap_or(0_u8); bank.call() }
    after_a_sleep(bank, _, _) { tokio::time::sleep(secs(1.0)).await; bank.call() }
    after_a_yield(bank, _, _) { tokio::task::yield_now().await; bank.call() }
    after_a_check(bank, text, _) { if text.is_empty() { return Err(NotFound.into()); } bank.call() }
    after_a_missing_field(bank, _, order) { let Some(order) = order else { return Ok(()) }; order.card.ok_or(NotFound)?; bank.call() }
    after_a_collect(bank, text, _) { let parts: Vec<_> = text.split(',').map(|it| it.trim().len()).collect(); later(|| bank.call()).await.map(|()| drop(parts)) }
    after_a_log_line(bank, text, _) { tracing::debug!("paying {}", text.trim()); bank.call() }
    in_a_matched_timeout(bank, _, _) { match tokio::time::timeout(secs(9.0), later(|| bank.call())).await { Ok(result) => result, Err(late) => Err(io::Error::other(late)) } }
    in_a_timeout_that_is_tried_twice(bank, _, _) { tokio::time::timeout(secs(9.0), later(|| bank.call())).await??; Ok(()) }
    with_a_catch_all_arm(bank, _, _) { match bank.call() { Err(error) if error.kind() == NotFound => Ok(()), other => other } }
    in_an_adapted_future(bank, _, _) { later(|| bank.call()).map_err(|it| it.kind()).map_ok(drop).await.map_err(io::Error::from) }
    in_a_variable(bank, _, _) { let result = later(|| bank.call()).await; if result.is_err() { tracing::debug!("refused"); } result }
    before_a_parse(bank, text, _) { bank.call()?; text.parse::<u8>().map(drop).map_err(io::Error::other) }
    beside_a_disabled_step(bank, _, _) { #[cfg(any())] audit()?; bank.call() }
}

#[test]
fn a_call_that_is_unwrapped_for_its_effect_is_a_step() {
    #[retrying(idempotent = false)]
    fn pay(charges: &Count) -> Result<(), RetryError<io::Error>> {
        charges.succeed().expect("the till is open");
        refused()
    }
    assert_eq!(summary(pay(&Count::default())), (Reason::NotIdempotent, 1, true));
}

/// The `expect` fails under clippy if counting hides the call from it.
#[test]
fn a_short_write_is_still_noticed() {
    use std::io::Write;
    #[retrying(idempotent = false)]
    #[expect(clippy::unused_io_amount)]
    fn save(open: fn() -> io::Result<Vec<u8>>) -> io::Result<()> {
        open()?.write(b"paid")?;
        refused()
    }
    assert_eq!(save(|| Ok(vec![])).unwrap_err().kind(), ConnectionRefused);
}

#[tokio::test(start_paused = true)]
async fn a_constant_and_a_disabled_await_are_left_alone() {
    macro_rules! four {
        () => {
            4
        };
    }
    #[retrying(idempotent = false, bind_attempt = attempt)]
    async fn pay(bank: &Provider) -> Result<usize, RetryError<io::Error>> {
        let (short, long) = ([attempt.number(); four!()], [0; { four!() + 1 }]);
        #[cfg(any())]
        audit().await;
        later(|| bank.call()).await?;
        bank.call().map(|()| short.len() + long.len())
    }
    let refused = summary(pay(&Provider::failing(&[ConnectionRefused; 9])).await.map(drop));
    assert_eq!(refused, (Reason::AttemptsExhausted, 3, false));
}
