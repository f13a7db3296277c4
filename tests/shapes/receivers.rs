//! Every kind of `self`.

use super::*;

#[test]
fn an_async_method_may_share_self() {
    struct Client(Flaky);
    impl Client {
        #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
        async fn call(&self, path: &str) -> io::Result<String> {
            Ok(format!("{path}{}", self.0.hit_later().await?))
        }
    }
    assert_eq!(run(Client(Flaky::default()).call("/")).unwrap(), "/3");
}

#[test]
fn a_sync_method_keeps_its_changes_to_mut_self() {
    struct Client(Flaky, u32);
    impl Client {
        #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
        fn call(&mut self) -> io::Result<u32> {
            self.1 += 1;
            self.0.hit()
        }
    }
    let mut client = Client(Flaky::default(), 0);
    assert_eq!((client.call().unwrap(), client.1), (3, 3));
}

#[test]
fn an_async_method_keeps_its_changes_to_mut_self() {
    #[derive(Debug)]
    struct Client(Flaky, Vec<String>);
    impl Client {
        #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
        async fn call(&mut self, out: &mut Vec<u32>) -> io::Result<u32> {
            let seen = format!("{self:?}");
            self.1.push(seen);
            out.push(1);
            self.0.hit_later().await
        }
    }
    let (mut client, mut out) = (Client(Flaky::default(), vec![]), vec![]);
    assert_eq!(run(client.call(&mut out)).unwrap(), 3);
    assert_eq!((client.1.len(), out.len()), (3, 3));
}

#[test]
fn mut_self_works_beside_a_consumed_argument() {
    struct Client(Flaky, Vec<String>);
    impl Client {
        #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
        async fn call(&mut self, body: String) -> io::Result<u32> {
            self.1.push(body);
            self.0.hit_later().await
        }
    }
    let mut client = Client(Flaky::default(), vec![]);
    assert_eq!(run(client.call("a".into())).unwrap(), 3);
    assert_eq!(client.1, ["a", "a", "a"]);
}

#[test]
fn an_owned_self_that_is_only_borrowed_need_not_be_clone() {
    struct Request(Flaky);
    impl Request {
        #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
        async fn send(self) -> io::Result<u32> {
            self.0.hit_later().await
        }
    }
    assert_eq!(run(Request(Flaky::default()).send()).unwrap(), 3);
}

#[test]
fn a_consumed_self_starts_fresh() {
    #[derive(Clone)]
    struct Request(Arc<Flaky>, String);
    impl Request {
        fn finish(self) -> io::Result<String> {
            self.0.hit().map(|_| self.1)
        }
        #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
        fn send(mut self) -> io::Result<String> {
            self.1.push('!');
            self.finish()
        }
    }
    assert_eq!(Request(Arc::default(), "hi".into()).send().unwrap(), "hi!");
}

#[test]
fn self_may_be_a_smart_pointer() {
    use std::{pin::Pin, rc::Rc};
    #[derive(Clone, Default)]
    struct Client(Arc<Flaky>, u32);
    impl Client {
        #[retrying(base_s = 0.001, retry_on = _)]
        async fn shared(self: Arc<Self>) -> io::Result<u32> {
            tokio::spawn(retry_core::carry_async(async move { self.0.hit() })).await?
        }
        #[retrying(base_s = 0.001, retry_on = _)]
        fn counted(self: &Rc<Self>) -> io::Result<u32> {
            Rc::clone(self).0.hit()
        }
        #[retrying(base_s = 0.001, retry_on = _)]
        fn boxed(mut self: Box<Self>) -> io::Result<u32> {
            self.1 += 1;
            self.0.hit().map(|_| self.1)
        }
        #[retrying(base_s = 0.001, retry_on = _)]
        async fn pinned(mut self: Pin<&mut Self>, note: String) -> io::Result<u32> {
            drop(note);
            self.as_mut().get_mut().1 += 1;
            self.0.hit_later().await.map(|_| self.1)
        }
        #[retrying(base_s = 0.001, retry_on = _)]
        fn pinned_and_moved(self: Pin<&mut Self>) -> io::Result<u32> {
            self.get_mut().0.hit()
        }
    }
    assert_eq!(spawn(Arc::new(Client::default()).shared()).unwrap(), 3);
    assert_eq!(Rc::new(Client::default()).counted().unwrap(), 3);
    assert_eq!(Box::new(Client::default()).boxed().unwrap(), 1);
    assert_eq!(
        spawn(async { Pin::new(&mut Client::default()).pinned("a".into()).await }).unwrap(),
        3
    );
    assert_eq!(Pin::new(&mut Client::default()).pinned_and_moved().unwrap(), 3);
}

fn helper() -> u32 {
    1
}

#[test]
fn only_the_receiver_is_renamed() {
    #[derive(Debug, Default)]
    struct Client(Flaky);
    impl Client {
        #[retrying(base_s = 0.001, retry_on = _)]
        fn call(&mut self) -> io::Result<Vec<String>> {
            use std::fmt::{self, Write};
            struct Inner(u32);
            impl fmt::Display for Inner {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    write!(f, "{}", self.0)
                }
            }
            let mut debug = String::new();
            write!(debug, "{{self}} {self:?}").unwrap();
            assert_eq!("{self}".len(), 6);
            let this = self;
            this.0.hit()?;
            Ok(vec![
                debug,
                format!("{}{}", Inner(self::helper()), "{self}".to_owned()),
                stringify!(self).into(),
            ])
        }
    }
    assert_eq!(Client::default().call().unwrap(), ["{self} Client(Flaky(2))", "1{self}", "self"]);
}

#[test]
fn options_borrow_mut_self() {
    #[derive(Default)]
    struct Client {
        flaky: Flaky,
        policy: retry_core::Policy,
        log: Vec<u32>,
        draws: u32,
    }
    impl Client {
        fn note(&mut self, number: u32) {
            self.log.push(number);
        }
        #[retrying(
            policy = self.policy,
            when = |error| { self.note(0); error.kind() == io::ErrorKind::TimedOut },
            rng = || { self.draws += 1; 0.0 },
            on_retry = |retry| self.note(retry.attempt()),
        )]
        async fn call(&mut self, body: String) -> io::Result<u32> {
            drop(body);
            self.note(9);
            self.flaky.hit_later().await
        }
    }
    let client = spawn(async {
        let mut client = Client::default();
        client.call("a".into()).await.unwrap();
        client
    });
    assert_eq!((client.log, client.draws), (vec![9, 0, 1, 9, 0, 2, 9], 2));
}

#[test]
fn text_and_field_names_stay_as_written() {
    macro_rules! route {
        ($path:literal) => {
            $path
        };
    }
    #[derive(Debug, Default)]
    struct Client {
        flaky: Flaky,
        id: u32,
    }
    impl Client {
        #[retrying(base_s = 0.001, retry_on = _)]
        fn call(&mut self) -> io::Result<(&'static str, Vec<&'static str>)> {
            tracing::info!(self.id, "{self:?} {}", self.id);
            let span = tracing::info_span!("call", self.id, ?self.flaky, self.next = self.id + 1);
            self.flaky.hit()?;
            Ok((
                route!("/users/{self}"),
                span.metadata().unwrap().fields().iter().map(|field| field.name()).collect(),
            ))
        }
    }
    let _spans = tracing::subscriber::set_default(tracing_subscriber::registry());
    assert_eq!(
        Client::default().call().unwrap(),
        ("/users/{self}", vec!["self.id", "self.flaky", "self.next"])
    );
}

#[test]
fn only_format_strings_are_edited() {
    #[derive(Debug)]
    struct Routes;
    impl Routes {
        #[retrying]
        fn list(&mut self, owned: String) -> io::Result<Vec<String>> {
            let routes = vec!["/users/{self:id}", "{self}"];
            let first = format!(concat!("{}", "!"), "{self:?}");
            Ok(vec![
                routes.into_boxed_slice().concat(),
                first,
                format!("{self:?} {}", "{self}"),
                owned,
            ])
        }
    }
    assert_eq!(
        Routes.list("a".into()).unwrap(),
        ["/users/{self:id}{self}", "{self:?}!", "Routes {self}", "a"]
    );
}

#[test]
fn slog_takes_its_logger_from_self() {
    use slog::info;
    #[derive(Debug)]
    struct Client {
        flaky: Flaky,
        log: slog::Logger,
        audit: slog::Logger,
    }
    impl Client {
        #[retrying(base_s = 0.001)]
        fn call(&mut self, note: String) -> io::Result<u32> {
            info!(self.log, "calling {self:?}"; "note" => note, "calls" => self.flaky.0.load(SeqCst));
            slog::warn!(self.audit, "calling {:?}", self.flaky);
            info!(&self.audit, "called");
            self.flaky.hit()
        }
    }
    let log = slog::Logger::root(slog::Discard, slog::o!());
    let mut client = Client { flaky: Flaky::default(), audit: log.clone(), log };
    assert_eq!(client.call("a".into()).unwrap(), 3);
}
