//! The expansion and the names around it leave each other alone.

use super::*;

#[test]
fn names_do_not_collide() {
    struct Ok;
    struct Err;
    mod core {}
    mod retry_core {}
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    fn call(
        attempt: &Flaky,
        policy: u32,
        state: u32,
        result: u32,
        error: u32,
        delay: u32,
    ) -> io::Result<u32> {
        attempt.hit().map(|call| call + policy + state + result + error + delay)
    }
    assert_eq!(call(&Flaky::default(), 1, 1, 1, 1, 1).unwrap(), 8);
}

#[test]
fn a_function_may_be_written_by_macro_rules() {
    struct Client(Flaky, u32);
    macro_rules! endpoint {
        ($name:ident($this:ident, $arg:ident: $ty:ty) -> $ret:ty $body:block) => {
            impl Client {
                #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
                async fn $name(&mut $this, $arg: $ty) -> $ret $body
            }
        };
    }
    endpoint!(call(self, out: &mut u32) -> io::Result<u32> {
        self.1 += 1;
        *out += 1;
        self.0.hit_later().await
    });
    let mut out = 0;
    assert_eq!(run(Client(Flaky::default(), 0).call(&mut out)).unwrap(), 3);
    assert_eq!(out, 3);
}

#[test]
fn the_expansion_needs_no_prelude() {
    #[no_implicit_prelude]
    mod bare {
        #[derive(::retry_core::Transient)]
        pub enum Error {
            #[transient(no_effect, after = 0)]
            Busy(::core::time::Duration),
        }
        pub static BUDGET: ::retry_core::Budget = ::retry_core::Budget::new(9, 0.1);
        #[::retry_core::retrying(
            deadline_s = 9, budget = BUDGET, cancel = ::core::future::pending::<()>(),
            backoff = |_| ::core::time::Duration::ZERO, on_retry = |_| *calls += 10, or_else = |_| ::core::result::Result::Ok(7),
        )]
        pub async fn call(
            calls: &mut u32,
            owned: ::std::string::String,
        ) -> ::core::result::Result<u32, Error> {
            ::core::mem::drop(owned);
            *calls += 1;
            ::core::result::Result::Err(Error::Busy(::core::time::Duration::ZERO))
        }
        pub static PACER: ::retry_core::Pacer = ::retry_core::Pacer::new();
        #[::retry_core::retrying(bind_attempt = attempt, pacer = PACER, timeout_s = 9)]
        pub async fn two_steps() -> ::std::io::Result<u32> {
            let first = ::core::future::ready(attempt.number()).await;
            ::core::result::Result::Ok(first + ::core::future::ready(1).await)
        }
    }
    let mut calls = 0;
    assert_eq!((run(bare::call(&mut calls, "a".into())).ok(), calls), (Some(7), 23));
    assert_eq!(run(bare::two_steps()).unwrap(), 2);
}

#[test]
fn the_crate_may_be_renamed() {
    mod facade {
        pub use ::retry_core as retries;
    }
    #[derive(Debug, facade::retries::Transient)]
    #[transient(crate = facade::retries)]
    #[transient(inner)]
    struct Error(io::Error);
    #[retrying(attempts = 2, base_s = 0.001, crate = facade::retries)]
    fn call(flaky: &Flaky) -> Result<u32, facade::retries::RetryError<Error>> {
        flaky.hit().map_err(Error)
    }
    assert_eq!(call(&Flaky::default()).unwrap_err().attempts(), 2);
}

#[test]
fn another_crates_retry_error_is_an_ordinary_error() {
    mod sdk {
        #[derive(Debug)]
        pub struct RetryError<E>(pub E);
    }
    #[retrying(base_s = 0.001, retry_on = _)]
    fn call(flaky: &Flaky) -> Result<u32, sdk::RetryError<io::Error>> {
        flaky.hit().map_err(sdk::RetryError)
    }
    assert_eq!(call(&Flaky::default()).unwrap(), 3);
}

#[test]
fn options_may_come_from_macro_rules() {
    macro_rules! endpoint {
        ($visibility:vis $name:ident, $attempts:expr, $pattern:pat, $sleep:expr, $ty:ty) => {
            #[retrying(attempts = $attempts, retry_on = $pattern, sleep = $sleep)]
            $visibility fn $name(flaky: &Flaky, calls: $ty) -> Result<u32, io::ErrorKind> {
                *calls += 1;
                flaky.hit().map_err(|error| error.kind())
            }
        };
    }
    endpoint!(pub(crate) call, 1 + 1, io::ErrorKind::TimedOut, |delay| assert!(delay.as_secs() < 1), &mut u32);
    let mut calls = 0;
    assert_eq!((call(&Flaky::default(), &mut calls), calls), (Err(io::ErrorKind::TimedOut), 2));
}

#[test]
fn two_parameters_of_one_name_stay_apart() {
    macro_rules! charge {
        ($flaky:ident, $argument:ident, $body:block) => {
            #[retrying(base_s = 0.001, retry_on = _)]
            fn charge($flaky: &Flaky, mut $argument: u32, cents: u32) -> io::Result<u32> {
                assert_eq!(cents, 0);
                $body
            }
        };
    }
    charge!(flaky, cents, {
        cents += 30;
        flaky.hit().map(|_| cents)
    });
    assert_eq!(charge(&Flaky::default(), 1000, 0).unwrap(), 1030);
}

#[test]
fn fragments_keep_their_grouping() {
    struct Order(i32);
    macro_rules! double {
        ($($tokens:tt)*) => { 2 * $($tokens)* };
    }
    macro_rules! second {
        ($first:expr, $($tokens:tt)*) => { $first * $($tokens)* };
    }
    macro_rules! order {
        ($sum:expr, $negative:expr, $choice:expr, $kinds:pat, $meta:meta) => {
            impl Order {
                #[retrying(attempts = 2 * $sum, base_s = 0.001, per_call(fee = 10 * $sum), on_retry = |_| self.0 += 10 * $sum)]
                fn total(&mut self, calls: &mut i32, _: String) -> io::Result<(Vec<i32>, &'static str, [u8; 2 * $sum])> {
                    #[$meta]
                    let top = 100 * $sum;
                    *calls += 1;
                    if *calls < 4 && matches!(*calls, $kinds) {
                        return Err(io::ErrorKind::TimedOut.into());
                    }
                    let chosen = { $choice - self.0 };
                    let all = vec![top, fee, self.0 * $sum, $negative.pow(2), chosen, double!($sum), second!(self.0, $sum)];
                    Ok((all, stringify!($sum), [0; 4]))
                }
            }
        };
    }
    order!(1 + 1, -3_i32, if true { 61 } else { 0 }, 1..=9, allow(clippy::identity_op));
    let total = Order(0).total(&mut 0, String::new()).unwrap();
    assert_eq!(total, (vec![200, 20, 120, 9, 1, 4, 120], "1 + 1", [0; 4]));
}

#[test]
fn a_begin_that_is_not_sqls_stays_as_it_is() {
    use std::future::IntoFuture;
    struct Session<'a> {
        flaky: &'a Flaky,
    }
    impl Session<'_> {
        async fn begin(&self) -> io::Result<u32> {
            self.flaky.hit_later().await
        }
        fn begin_with<'a>(
            &self,
            name: &'a str,
        ) -> impl IntoFuture<Output = usize, IntoFuture: Send> + use<'a> {
            async move { name.len() }
        }
    }
    #[retrying(base_s = 0.001)]
    async fn call(flaky: &Flaky) -> io::Result<(u32, usize)> {
        #![allow(unused_variables)]
        let __receiver = Session { flaky };
        let hits = Session { flaky }.begin().await?;
        Result::Ok((hits, __receiver.begin_with(&"abc".to_uppercase()).await))
    }
    assert_eq!(run(call(&Flaky::default())).unwrap(), (3, 3));
}
