//! Returned futures, and other attributes that wrap the body.

use super::*;

#[test]
fn a_method_under_async_trait_retries() {
    #[async_trait::async_trait]
    trait Gateway {
        async fn call(&mut self, body: String) -> io::Result<String>;
    }
    #[async_trait::async_trait]
    impl Gateway for Flaky {
        #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
        async fn call(&mut self, body: String) -> io::Result<String> {
            let owned = body;
            self.hit_later().await.map(|_| owned)
        }
    }
    let mut gateway: Box<dyn Gateway + Send> = Box::new(Flaky::default());
    assert_eq!(run(gateway.call("a".into())).unwrap(), "a");
}

#[test]
fn a_returned_impl_future_retries() {
    #[allow(clippy::manual_async_fn)]
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    fn call(flaky: &Flaky) -> impl Future<Output = io::Result<u32>> + Send + '_ {
        async move { flaky.hit_later().await }
    }
    assert_eq!(run(call(&Flaky::default())).unwrap(), 3);
}

#[test]
fn instrument_may_come_before_or_after() {
    #[tracing::instrument(skip(flaky))]
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    async fn outside(flaky: &Flaky, id: u32) -> io::Result<u32> {
        Ok(id + flaky.hit_later().await?)
    }
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    #[tracing::instrument(skip(flaky))]
    async fn inside(flaky: &Flaky, id: u32) -> io::Result<u32> {
        Ok(id + flaky.hit_later().await?)
    }
    assert_eq!(run(outside(&Flaky::default(), 1)).unwrap(), 4);
    assert_eq!(run(inside(&Flaky::default(), 1)).unwrap(), 4);
}

#[test]
fn async_trait_works_with_every_receiver_and_a_default_body() {
    use retry_core::RetryError;
    struct Json<T>(T);
    #[async_trait::async_trait]
    trait Gateway: Sync {
        fn flaky(&self) -> &Flaky;
        #[retrying(base_s = 0.001, retry_on = _)]
        async fn by_default(
            &self,
            borrowed: Flaky,
            mut cents: u32,
            Json(name): Json<String>,
            _: u8,
        ) -> io::Result<u32> {
            cents += borrowed.0.load(SeqCst) + 30;
            drop(name);
            self.flaky().hit_later().await.map(|_| cents)
        }
        async fn reports(&mut self, out: &mut Vec<u32>) -> Result<u32, RetryError<io::Error>>;
        async fn by_value(self: Box<Self>) -> io::Result<u32>;
    }
    #[derive(Default)]
    struct Client(Flaky, retry_core::Policy, u32);
    #[async_trait::async_trait]
    impl Gateway for Client {
        fn flaky(&self) -> &Flaky {
            &self.0
        }
        #[retrying(policy = self.1, on_retry = |_| self.2 += 1)]
        async fn reports(&mut self, out: &mut Vec<u32>) -> Result<u32, RetryError<io::Error>> {
            out.push(self.2);
            let calls = self.0.hit_later().await?;
            Ok(calls)
        }
        #[retrying(base_s = 0.001, retry_on = _, keep(self))]
        async fn by_value(mut self: Box<Self>) -> io::Result<u32> {
            self.2 += 1;
            self.0.hit_later().await.map(|_| self.2)
        }
    }
    let (client, mut out) = (|| Box::<Client>::default() as Box<dyn Gateway + Send>, vec![]);
    assert_eq!(
        run(client().by_default(Flaky::default(), 1000, Json("a".into()), 0)).unwrap(),
        1030
    );
    assert_eq!(run(client().reports(&mut out)).unwrap(), 3);
    assert_eq!(out, [0, 1, 2]);
    assert_eq!(spawn(client().by_value()).unwrap(), 3);
}

#[test]
fn statements_before_a_returned_future_run_once() {
    use std::pin::Pin;
    type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;
    #[derive(Default)]
    struct Service {
        flaky: Arc<Flaky>,
        policy: retry_core::Policy,
        calls: u32,
    }
    impl Service {
        #[retrying(policy = self.policy)]
        fn call(&mut self, cents: u32) -> BoxFuture<'static, io::Result<u32>> {
            self.calls += 1;
            let (flaky, mut total) = (Arc::clone(&self.flaky), cents);
            Box::pin(async move {
                total += 30;
                flaky.hit_later().await?;
                Ok(total)
            })
        }
    }
    let mut service = Service::default();
    assert_eq!((spawn(service.call(1000)).unwrap(), service.calls), (1030, 1));
}

#[test]
fn a_boxed_future_retries() {
    use futures_lite::FutureExt;
    use std::pin::Pin;
    #[retrying(base_s = 0.001, retry_on = _)]
    fn spelled<'a>(
        flaky: &'a Flaky,
        out: &'a mut u32,
    ) -> Pin<Box<dyn Future<Output = Result<u32, retry_core::RetryError<io::Error>>> + Send + 'a>>
    {
        std::boxed::Box::pin(async move {
            *out += 1;
            flaky.hit_later().await
        })
    }
    #[retrying(base_s = 0.001, retry_on = _)]
    fn by_method(flaky: Flaky) -> futures_lite::future::Boxed<io::Result<u32>> {
        async move { Ok(flaky.hit_later().await? + 1) }.boxed()
    }
    assert_eq!(run(spelled(&Flaky::default(), &mut 0)).unwrap(), 3);
    assert_eq!(spawn(by_method(Flaky::default())).unwrap(), 4);
}

#[test]
fn instrument_changes_neither_clones_nor_result() {
    use retry_core::RetryError;
    #[derive(Debug, Default)]
    struct Client(Flaky, u32);
    impl Client {
        #[tracing::instrument(err, ret)]
        #[retrying(base_s = 0.001, retry_on = _)]
        async fn outside(
            &mut self,
            borrowed: Flaky,
            mut cents: u32,
        ) -> Result<u32, RetryError<io::Error>> {
            self.1 += 1;
            cents += 30;
            borrowed.hit_later().await.map(|_| cents + self.1)
        }
        #[tracing::instrument(err)]
        #[retrying(base_s = 0.001, retry_on = _)]
        fn sync_outside(&mut self, borrowed: Flaky) -> Result<u32, RetryError<io::Error>> {
            self.1 += 1;
            borrowed.hit()
        }
        #[retrying(base_s = 0.001, retry_on = _)]
        #[tracing::instrument(err)]
        fn sync_inside(&mut self, borrowed: Flaky) -> Result<u32, RetryError<io::Error>> {
            self.1 += 1;
            borrowed.hit()
        }
    }
    assert_eq!(run(Client::default().outside(Flaky::default(), 1000)).unwrap(), 1033);
    assert_eq!(Client::default().sync_outside(Flaky::default()).unwrap(), 3);
    assert_eq!(Client::default().sync_inside(Flaky::default()).unwrap(), 3);
}

#[test]
fn instrument_works_under_async_trait() {
    #[async_trait::async_trait]
    trait Gateway {
        async fn outside(&mut self, borrowed: Flaky) -> io::Result<u32>;
        async fn inside(&mut self, borrowed: Flaky) -> io::Result<u32>;
    }
    #[async_trait::async_trait]
    impl Gateway for u32 {
        #[tracing::instrument(err)]
        #[retrying(base_s = 0.001, retry_on = _)]
        async fn outside(&mut self, borrowed: Flaky) -> io::Result<u32> {
            *self += 1;
            borrowed.hit_later().await
        }
        #[retrying(base_s = 0.001, retry_on = _)]
        #[tracing::instrument(err)]
        async fn inside(&mut self, borrowed: Flaky) -> io::Result<u32> {
            *self += 1;
            borrowed.hit_later().await
        }
    }
    let mut calls = 0;
    run(calls.outside(Flaky::default())).unwrap();
    run(calls.inside(Flaky::default())).unwrap();
    assert_eq!(calls, 6);
}

#[test]
fn a_future_may_lack_move_or_come_from_a_macro() {
    use std::pin::Pin;
    static FLAKY: Flaky = Flaky(AtomicU32::new(0));
    struct Service(retry_core::Policy);
    impl Service {
        #[retrying(policy = self.0)]
        fn call(&self) -> Pin<Box<dyn Future<Output = io::Result<u32>> + Send>> {
            Box::pin(async { FLAKY.hit_later().await })
        }
    }
    macro_rules! endpoint {
        ($flaky:ident, $future:expr) => {
            #[retrying(base_s = 0.001, retry_on = _)]
            fn generated($flaky: Flaky) -> Pin<Box<dyn Future<Output = io::Result<u32>> + Send>> {
                $future
            }
        };
    }
    endpoint!(flaky, Box::pin(async move { flaky.hit_later().await }));
    assert_eq!(run(Service(retry_core::Policy::DEFAULT).call()).unwrap(), 3);
    assert_eq!(spawn(generated(Flaky::default())).unwrap(), 3);
}

#[test]
fn a_finished_result_can_be_returned_early() {
    use std::pin::Pin;
    #[retrying(base_s = 0.001)]
    fn call(flaky: Flaky, cents: u32) -> Pin<Box<dyn Future<Output = io::Result<u32>> + Send>> {
        let is_small = |cents: u32| {
            if cents == 0 {
                return false;
            }
            cents < 50
        };
        if is_small(cents) {
            return Box::pin(async { Err(io::ErrorKind::InvalidInput.into()) });
        }
        if cents == 0 {
            return Box::pin(std::future::ready(Ok(0)));
        }
        Box::pin(async move { flaky.hit_later().await })
    }
    let results = [1, 0, 50].map(|cents| run(call(Flaky::default(), cents)).ok());
    assert_eq!(results, [None, Some(0), Some(3)]);
}

#[test]
fn macros_that_cannot_return_may_come_before_the_future() {
    use std::pin::Pin;
    macro_rules! double {
        ($number:expr) => {
            2 * $number
        };
    }
    #[retrying(base_s = 0.001)]
    fn call(flaky: Flaky, cents: u32) -> Pin<Box<dyn Future<Output = io::Result<String>> + Send>> {
        if !(1..99).contains(&cents) {
            tracing::warn!(cents, "unusual");
        }
        let text = format!("{:?}", Some(cents).map(|cents| double!(cents)));
        Box::pin(async move { flaky.hit_later().await.map(|_| text) })
    }
    assert_eq!(run(call(Flaky::default(), 2)).unwrap(), "Some(4)");
}
