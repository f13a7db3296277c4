//! Generics, trait objects, borrowed results and `Send`.

use super::*;

#[test]
fn generics_and_where_clauses_stay() {
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    async fn call<'a, T, E, const N: usize>(flaky: &'a Flaky, items: &'a [T; N]) -> Result<&'a T, E>
    where
        T: Sync,
        E: From<io::Error> + std::fmt::Debug,
    {
        flaky.hit_later().await?;
        Ok(&items[N - 1])
    }
    assert_eq!(run(call::<_, io::Error, 2>(&Flaky::default(), &[1, 2])).unwrap(), &2);
}

#[test]
fn impl_trait_works_in_arguments_and_results() {
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    fn call(flaky: &Flaky, name: impl AsRef<str>) -> io::Result<impl Iterator<Item = usize>> {
        flaky.hit()?;
        Ok(0..name.as_ref().len())
    }
    assert_eq!(call(&Flaky::default(), "ab").unwrap().count(), 2);
}

#[test]
fn result_is_coerced() {
    struct Client(Flaky, String);
    impl Client {
        #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
        async fn name(&self) -> io::Result<&str> {
            self.0.hit_later().await?;
            Ok(&self.1)
        }
        #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
        async fn boxed(&self) -> io::Result<Box<dyn std::fmt::Display + Send>> {
            Ok(Box::new(self.0.hit_later().await?))
        }
    }
    assert_eq!(run(Client(Flaky::default(), "a".into()).name()).unwrap(), "a");
    assert_eq!(run(Client(Flaky::default(), "a".into()).boxed()).unwrap().to_string(), "3");
}

#[test]
fn trait_methods_and_default_methods_retry() {
    trait Gateway {
        fn once(&self) -> io::Result<u32>;
        #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
        fn by_default(&self) -> io::Result<u32> {
            self.once()
        }
        async fn native(&self) -> io::Result<u32>;
    }
    impl Gateway for Flaky {
        fn once(&self) -> io::Result<u32> {
            self.hit()
        }
        #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
        async fn native(&self) -> io::Result<u32> {
            self.hit_later().await
        }
    }
    assert_eq!(Flaky::default().by_default().unwrap(), 3);
    assert_eq!(run(Flaky::default().native()).unwrap(), 3);
}

#[test]
fn an_error_needs_no_clone_debug_or_send() {
    struct Opaque(std::rc::Rc<u8>);
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    fn call(flaky: &Flaky) -> Result<u32, Opaque> {
        flaky.hit().map_err(|_| Opaque(0.into()))
    }
    assert_eq!(call(&Flaky::default()).ok(), Some(3));
}

#[test]
fn future_stays_send_with_boxed_error() {
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    async fn call(flaky: &Flaky) -> Result<u32, Box<dyn std::error::Error>> {
        tokio::task::yield_now().await;
        Ok(flaky.hit()?)
    }
    assert_eq!(run(call(&Flaky::default())).unwrap(), 3);
}

#[test]
fn future_stays_send_when_self_is_not_sync() {
    struct Connection(Flaky, std::cell::Cell<u32>);
    impl Connection {
        fn probe(&self) -> io::Result<u32> {
            self.0.hit()
        }
        #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
        async fn call(&mut self) -> io::Result<u32> {
            tokio::task::yield_now().await;
            self.probe()
        }
    }
    assert_eq!(run(Connection(Flaky::default(), 0.into()).call()).unwrap(), 3);
}

#[test]
fn results_borrow_from_shared_arguments() {
    struct Parser<'a>(Flaky, &'a str);
    impl<'a> Parser<'a> {
        #[retrying(base_s = 0.001, retry_on = _)]
        fn rest(&mut self) -> io::Result<&'a str> {
            self.0.hit().map(|_| self.1)
        }
    }
    #[retrying(base_s = 0.001, retry_on = _)]
    async fn pick<'a>(
        flaky: &Flaky,
        text: &'a str,
        out: &mut Vec<String>,
        note: String,
    ) -> io::Result<&'a str> {
        out.push(note);
        flaky.hit_later().await.map(|_| &text[1..])
    }
    assert_eq!(Parser(Flaky::default(), "a").rest().unwrap(), "a");
    assert_eq!(
        spawn(async { pick(&Flaky::default(), "ab", &mut vec![], "n".into()).await }).unwrap(),
        "b"
    );
}

#[test]
fn a_result_may_be_an_alias_or_hold_impl_trait() {
    type Fallible<T = u32> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
    #[retrying(base_s = 0.001, retry_on = _)]
    async fn aliased(flaky: Arc<Flaky>, name: String) -> Fallible {
        drop(name);
        Ok(flaky.hit_later().await?)
    }
    #[retrying(base_s = 0.001, retry_on = _)]
    fn nested(
        flaky: &Flaky,
    ) -> Result<(impl Fn(u32) -> u32, Vec<impl Copy>), impl std::fmt::Debug> {
        flaky.hit().map(|calls| (move |more| calls + more, vec![1]))
    }
    assert_eq!(spawn(aliased(Arc::default(), "a".into())).unwrap(), 3);
    assert_eq!(nested(&Flaky::default()).unwrap().0(1), 4);
}

#[test]
fn numbers_may_be_constants_of_self_and_of_generics() {
    trait Limits {
        const TRIES: usize;
    }
    struct Client<L, const N: u32>(L);
    impl Limits for u8 {
        const TRIES: usize = 3;
    }
    impl<Limit: Limits, const N: u32> Client<Limit, N> {
        const BASE_S: f32 = 0.001;
        #[retrying(attempts = N, base_s = Self::BASE_S)]
        fn by_number(flaky: &Flaky) -> io::Result<u32> {
            flaky.hit()
        }
        #[retrying(base_s = 0.001, retry_on = _, attempts = Limit::TRIES, deadline_s = 60, timeout_s = N)]
        async fn by_trait(&self, flaky: &Flaky) -> io::Result<u32> {
            flaky.hit_later().await
        }
    }
    #[retrying(base_s = 0.001, retry_on = _, attempts = TRIES + 1)]
    fn by_parameter<const TRIES: u32>(flaky: &Flaky) -> io::Result<u32> {
        flaky.hit()
    }
    assert!(Client::<u8, 2>::by_number(&Flaky::default()).is_err());
    assert_eq!(run(Client::<u8, 2>(0).by_trait(&Flaky::default())).unwrap(), 3);
    assert_eq!(by_parameter::<2>(&Flaky::default()).unwrap(), 3);
}

#[test]
fn options_keep_the_future_send() {
    use retry_core::condition::{at_most, Condition};
    use retry_core::{backoff, caused_by, Budget, RetryError};
    type Erased = Box<dyn std::error::Error>;
    #[retrying(
        when = caused_by::<io::Error>().and(at_most(5)).or(|error| error.to_string() == "again"),
        when_ok = |calls| *calls == 3,
        backoff = backoff::by_throttling(backoff::immediate(), retry_core::Policy::DEFAULT),
        attempts = 9, deadline_s = 60, timeout_s = 1, budget = budget,
        per_call(key = String::from("key")), bind_attempt = attempt,
        on_retry = |retry| assert!(retry.attempt() < 4),
    )]
    async fn call(flaky: Flaky, budget: Arc<Budget>) -> Result<u32, RetryError<Erased>> {
        assert!(attempt.remaining().is_some() && key.into_bytes() == b"key");
        Ok(flaky.hit_later().await?)
    }
    assert_eq!(
        spawn(async { call(Flaky::default(), Arc::new(Budget::new(9, 0.1))).await.ok() }),
        Some(4)
    );
}

#[test]
fn numbers_may_use_arithmetic_that_loses_nothing() {
    use std::time::Duration;
    const DELAY_MS: u16 = 250;
    const TRIES: u32 = 7;
    enum Tier {
        Gold = 3,
    }
    #[retrying(attempts = TRIES / 2, base_s = DELAY_MS as f32 / 1000.0, multiplier = 6 / 2, jitter = none, sleep = |wait| waits.push(wait))]
    fn call(waits: &mut Vec<Duration>) -> io::Result<()> {
        Err(io::ErrorKind::TimedOut.into())
    }
    #[retrying(attempts = Tier::Gold as u32, base_s = 1.0 / 1000.0)]
    fn by_tier(flaky: &Flaky) -> io::Result<u32> {
        flaky.hit()
    }
    let mut waits = vec![];
    call(&mut waits).unwrap_err();
    assert_eq!(waits, [250, 750].map(Duration::from_millis));
    assert_eq!(by_tier(&Flaky::default()).unwrap(), 3);
}
