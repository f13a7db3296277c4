//! Every attempt starts from what the caller passed, and only what is consumed is cloned.

use super::*;

#[test]
fn each_attempt_gets_a_consumed_argument() {
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    fn call(flaky: &Flaky, body: String) -> io::Result<Vec<u8>> {
        let bytes = body.into_bytes();
        flaky.hit().map(|_| bytes)
    }
    assert_eq!(call(&Flaky::default(), "hi".into()).unwrap(), b"hi");
}

#[test]
fn borrowed_argument_is_not_cloned() {
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    async fn call(flaky: &Flaky, payload: Payload) -> io::Result<u32> {
        Ok(payload.size() + flaky.hit_later().await?)
    }
    let payload = Payload::default();
    let clones = Arc::clone(&payload.0);
    assert_eq!(run(call(&Flaky::default(), payload)).unwrap(), 10);
    assert_eq!(clones.load(SeqCst), 0);
}

#[test]
fn borrowed_argument_need_not_be_clone() {
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    fn call(flaky: Flaky) -> io::Result<u32> {
        flaky.hit()
    }
    assert_eq!(call(Flaky::default()).unwrap(), 3);
}

#[test]
fn mut_number_starts_fresh() {
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    async fn charge(flaky: &Flaky, mut cents: u64) -> io::Result<u64> {
        cents += 30;
        flaky.hit_later().await?;
        Ok(cents)
    }
    assert_eq!(run(charge(&Flaky::default(), 1000)).unwrap(), 1030, "the fee is added once");
}

#[test]
fn mut_vec_starts_fresh() {
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    fn call(flaky: &Flaky, mut lines: Vec<&str>) -> io::Result<usize> {
        lines.push("total");
        flaky.hit()?;
        Ok(lines.len())
    }
    assert_eq!(call(&Flaky::default(), vec!["item"]).unwrap(), 2);
}

#[test]
fn mut_slice_binding_starts_fresh() {
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    async fn call(flaky: &Flaky, mut bytes: &[u8]) -> io::Result<usize> {
        bytes = &bytes[1..];
        flaky.hit_later().await?;
        Ok(bytes.len())
    }
    assert_eq!(run(call(&Flaky::default(), b"abcde")).unwrap(), 4);
}

#[test]
fn parameters_may_be_patterns() {
    struct Json<T>(T);
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    async fn call(
        Json(name): Json<String>,
        (flaky, n): (&Flaky, u32),
        _: u8,
    ) -> io::Result<(String, u32)> {
        let owned = name;
        Ok((owned, n + flaky.hit_later().await?))
    }
    let flaky = Flaky::default();
    assert_eq!(run(call(Json("a".into()), (&flaky, 1), 0)).unwrap(), ("a".into(), 4));
}

#[test]
fn mutable_references_in_every_form_reach_each_attempt() {
    use std::{fmt::Write, pin::Pin};
    fn extend(out: Option<&mut (dyn Write + Send)>) {
        out.unwrap().write_char('d').unwrap();
    }
    #[retrying(base_s = 0.001, retry_on = _, keep(opaque, optional, object))]
    async fn call(
        flaky: &Flaky,
        consumed: String,
        opaque: &mut (impl Write + Send),
        optional: Option<&mut impl Write>,
        object: Option<&mut (dyn Write + Send)>,
        pinned: Pin<&mut u32>,
        words: &mut Vec<&str>,
    ) -> io::Result<u32> {
        opaque.write_str(&consumed.into_boxed_str()).unwrap();
        optional.unwrap().write_char('o').unwrap();
        extend(object);
        *pinned.get_mut() += 1;
        words.push("w");
        flaky.hit_later().await
    }
    let (texts, count, words) = spawn(async {
        let ([mut a, mut b, mut c], mut count, mut words) = (<[String; 3]>::default(), 0, vec![]);
        call(
            &Flaky::default(),
            "i".into(),
            &mut a,
            Some(&mut b),
            Some(&mut c),
            Pin::new(&mut count),
            &mut words,
        )
        .await
        .unwrap();
        ([a, b, c].concat(), count, words.len())
    });
    assert_eq!((texts.as_str(), count, words), ("iiioooddd", 3, 3));
}

#[test]
fn mut_binding_of_a_mut_slice_starts_fresh() {
    #[retrying(base_s = 0.001, retry_on = _)]
    fn call(flaky: &Flaky, mut buffer: &mut [u8]) -> io::Result<u32> {
        buffer = &mut buffer[1..];
        buffer[0] += 1;
        flaky.hit()
    }
    let mut buffer = [0; 4];
    call(&Flaky::default(), &mut buffer).unwrap();
    assert_eq!(buffer, [0, 3, 0, 0]);
}

#[test]
fn patterns_with_mut_and_ref_start_fresh() {
    struct Order {
        cents: u32,
        lines: Vec<u32>,
    }
    #[retrying(base_s = 0.001, retry_on = _)]
    #[allow(clippy::toplevel_ref_arg, clippy::trivially_copy_pass_by_ref)]
    fn call(
        Order { mut cents, mut lines }: Order,
        ref mut fees: Vec<u32>,
        (flaky, calls): (&Flaky, &mut u32),
        Order { lines: seen, .. }: &mut Order,
        &[first, ..]: &[u32; 2],
        whole @ (_, _): (u32, u32),
    ) -> io::Result<(u32, usize)> {
        cents += first + whole.1;
        lines.push(1);
        fees.push(1);
        seen.push(1);
        *calls += 1;
        flaky.hit().map(|_| (cents, lines.len() + fees.len()))
    }
    let order = || Order { cents: 100, lines: vec![] };
    let (mut calls, mut shared) = (0, order());
    let result =
        call(order(), vec![], (&Flaky::default(), &mut calls), &mut shared, &[20, 0], (0, 3));
    assert_eq!((result.unwrap(), calls, shared.lines.len()), ((123, 2), 3, 3));
}

#[test]
fn consumed_argument_is_cloned_for_each_attempt_but_the_last() {
    #[retrying(base_s = 0.001, retry_on = _)]
    fn call(flaky: &Flaky, payload: Payload) -> io::Result<u32> {
        drop(payload);
        flaky.hit()
    }
    let payload = Payload::default();
    let clones = Arc::clone(&payload.0);
    call(&Flaky::default(), payload).unwrap();
    assert_eq!(clones.load(SeqCst), 2);
}

#[test]
fn guard_lives_until_the_call_ends() {
    #[retrying(base_s = 0.001, retry_on = _)]
    async fn call(
        flaky: &Flaky,
        watch: &std::sync::Weak<()>,
        _guard: Arc<()>,
        _: Arc<()>,
    ) -> io::Result<usize> {
        flaky.hit_later().await.map(|_| watch.strong_count())
    }
    let guard = Arc::new(());
    let watch = Arc::downgrade(&guard);
    assert_eq!(run(call(&Flaky::default(), &watch, guard.clone(), guard)).unwrap(), 2);
    assert_eq!(watch.strong_count(), 0);
}

#[test]
fn parameters_may_be_raw_identifiers_or_under_cfg() {
    #[retrying(base_s = 0.001, retry_on = _)]
    fn r#try(
        r#in: &Flaky,
        mut r#type: String,
        #[cfg(test)] r#ref: &mut u32,
        #[cfg(not(test))] r#ref: &mut u8,
    ) -> io::Result<String> {
        r#type.push('!');
        *r#ref += 1;
        r#in.hit().map(|_| r#type)
    }
    let mut calls = 0;
    assert_eq!(
        (r#try(&Flaky::default(), "a".into(), &mut calls).unwrap(), calls),
        ("a!".into(), 3)
    );
}

#[test]
fn arguments_may_be_closures() {
    #[retrying(base_s = 0.001, retry_on = _)]
    async fn call<F: Future<Output = io::Result<u32>>>(
        operation: impl Fn() -> F,
        count: &mut dyn FnMut(),
    ) -> io::Result<u32> {
        count();
        operation().await
    }
    let (flaky, mut calls) = (Flaky::default(), 0);
    let result = futures_lite::future::block_on(call(|| async { flaky.hit() }, &mut || calls += 1));
    assert_eq!((result.unwrap(), calls), (3, 3));
}

#[test]
fn lifetimes_may_be_elided_behind_a_mutable_reference() {
    struct Transaction<'a>(&'a mut u32);
    #[retrying(base_s = 0.001, retry_on = _)]
    async fn call(
        flaky: &Flaky,
        transaction: &mut Transaction<'_>,
        rows: &mut Vec<(&str, impl Send)>,
        sql: String,
    ) -> io::Result<u32> {
        *transaction.0 += 1;
        drop((sql, rows.len()));
        flaky.hit_later().await
    }
    #[retrying(base_s = 0.001, retry_on = _)]
    fn blocking(
        flaky: &Flaky,
        transaction: Option<&mut Transaction<'_>>,
        sql: String,
    ) -> io::Result<u32> {
        *transaction.unwrap().0 += 1;
        drop(sql);
        flaky.hit()
    }
    let mut statements = spawn(async {
        let mut statements = 0;
        call(&Flaky::default(), &mut Transaction(&mut statements), &mut vec![("a", 1)], "a".into())
            .await
            .unwrap();
        statements
    });
    blocking(&Flaky::default(), Some(&mut Transaction(&mut statements)), "a".into()).unwrap();
    assert_eq!(statements, 6);
}

#[test]
fn hooks_as_arguments_keep_their_state() {
    #[retrying(base_s = 0.001, retry_on = _, on_retry = hook, or_else = fallback, rng = move || { draws.push(0.0); 0.0 }, when_ok = *accept, per_call(limit: u8 = 7))]
    fn call(
        hook: impl FnMut(retry_core::RetryEvent<'_, u8, ()>),
        fallback: impl FnOnce(retry_core::RetryError<()>) -> Result<u8, ()>,
        draws: &mut Vec<f64>,
        accept: Arc<dyn Fn(&u8) -> bool>,
        #[expect(non_snake_case)] Calls: &mut u8,
    ) -> Result<u8, ()> {
        *Calls += limit;
        Err(())
    }
    let (mut retries, mut draws, mut calls, name) = (0, vec![], 0, String::from("a"));
    let result = call(
        |_| retries += 1,
        |_| Ok(name.into_bytes()[0]),
        &mut draws,
        Arc::new(|_| false),
        &mut calls,
    );
    assert_eq!((result, retries, draws.len(), calls), (Ok(b'a'), 2, 2, 21));
}

#[test]
fn the_first_attempt_gets_the_callers_own_value() {
    #[retrying]
    #[allow(clippy::toplevel_ref_arg)]
    fn room(mut buffer: Vec<u8>, ref mut other: Vec<u32>) -> io::Result<usize> {
        buffer.push(0);
        other.push(0);
        Ok(buffer.capacity().min(other.capacity()))
    }
    assert!(room(Vec::with_capacity(4096), Vec::with_capacity(4096)).unwrap() >= 4096);
}

#[test]
fn an_argument_can_be_converted_once() {
    #[retrying(base_s = 0.001, per_call(subject = subject.into(), ids: Vec<_> = ids.collect()))]
    async fn publish(
        flaky: &Flaky,
        subject: impl Into<String>,
        mut ids: impl Iterator<Item = u32>,
    ) -> io::Result<(Vec<u8>, Vec<u32>)> {
        ids.push(9);
        flaky.hit_later().await.map(|_| (subject.into_bytes(), ids))
    }
    #[retrying(base_s = 0.001, per_call(source = io::read_to_string(source)?))]
    fn upload(flaky: &Flaky, source: &mut impl io::Read) -> io::Result<String> {
        flaky.hit().map(|_| source)
    }
    assert_eq!(
        run(publish(&Flaky::default(), "tea", 1..3)).unwrap(),
        (b"tea".to_vec(), vec![1, 2, 9])
    );
    assert_eq!(upload(&Flaky::default(), &mut &b"abc"[..]).unwrap(), "abc");
}

#[test]
fn arguments_that_only_sound_half_used_are_accepted() {
    trait Store {
        fn read_balance(&mut self) -> u32;
    }
    impl Store for u32 {
        fn read_balance(&mut self) -> u32 {
            *self
        }
    }
    struct Receiver(u32);
    struct Books<S>(S);
    impl<S: Store> Books<S> {
        #[retrying(base_s = 0.001)]
        fn call(
            flaky: &Flaky,
            store: &mut S,
            payee: &Receiver,
            mut bytes: &[u8],
            page: &mut [u8],
        ) -> io::Result<u32> {
            io::Read::read_exact(&mut bytes, page)?;
            flaky.hit().map(|_| store.read_balance() + payee.0 + u32::from(page[0]))
        }
    }
    assert_eq!(
        Books::call(&Flaky::default(), &mut 100, &Receiver(20), &[3, 4], &mut [0]).unwrap(),
        123
    );
}

#[test]
fn emptying_a_copy_loses_nothing() {
    #[retrying(base_s = 0.001)]
    fn call(flaky: &Flaky, mut own: Vec<u32>, lent: &mut Vec<u32>) -> io::Result<u32> {
        let mut lent = lent.clone();
        let sum = own.drain(..).chain(std::mem::take(&mut lent)).take(9).sum();
        flaky.hit().map(|_| sum)
    }
    assert_eq!(call(&Flaky::default(), vec![1, 2], &mut vec![4]).unwrap(), 7);
}

#[test]
fn a_batch_is_taken_once() {
    struct Exporter(Flaky, Vec<u32>);
    impl Exporter {
        #[retrying(base_s = 0.001, per_call(batch = std::mem::take(&mut self.1)))]
        async fn flush(&mut self) -> io::Result<Vec<u32>> {
            self.0.hit_later().await.map(|_| batch)
        }
    }
    let mut exporter = Exporter(Flaky::default(), vec![1, 2]);
    assert_eq!((run(exporter.flush()).unwrap(), exporter.1.len()), (vec![1, 2], 0));
}

#[test]
fn a_move_closure_can_be_made_once() {
    use retry_core::RetryEvent;
    #[retrying(base_s = 0.001, per_call(hook = move |_: RetryEvent<'_, _, _>| { cents += 30; fees.push(cents); }), on_retry = hook)]
    fn charge(flaky: &Flaky, mut cents: u32, fees: &mut Vec<u32>) -> io::Result<u32> {
        flaky.hit().map(|_| cents)
    }
    let mut fees = vec![];
    assert_eq!(
        (charge(&Flaky::default(), 1000, &mut fees).unwrap(), fees),
        (1000, vec![1030, 1060])
    );
}

#[test]
fn a_pattern_can_hide_an_argument() {
    #[retrying(base_s = 0.001)]
    fn call(flaky: &Flaky, queue: &mut Vec<u32>) -> io::Result<u32> {
        let mut sum = 0;
        for mut queue in [queue.clone(), queue.clone()] {
            sum += queue.pop().unwrap();
        }
        match queue.get(..1).map(<[u32]>::to_vec) {
            Some(mut queue) if queue.len() == 1 => sum += queue.pop().unwrap(),
            _ => queue.clear(),
        }
        flaky.hit().map(|_| sum)
    }
    assert_eq!(call(&Flaky::default(), &mut vec![1, 20]).unwrap(), 41);
}

#[test]
fn a_client_that_reconnects_can_keep_its_socket() {
    use std::io::{Read, Write};
    struct Client {
        socket: std::collections::VecDeque<u8>,
    }
    impl Client {
        #[retrying(base_s = 0.001, keep(self))]
        fn call(&mut self, flaky: &Flaky) -> io::Result<[u8; 2]> {
            let mut reply = [0; 2];
            self.socket = [].into();
            self.socket.write_all(b"hi")?;
            flaky.hit()?;
            self.socket.read_exact(&mut reply).map(|()| reply)
        }
    }
    let mut client = Client { socket: [].into() };
    assert_eq!(&client.call(&Flaky::default()).unwrap(), b"hi");
    assert!(client.socket.is_empty());
}

#[test]
fn reads_and_writes_that_leave_nothing_half_used_are_accepted() {
    use std::io::{Read, Write};
    struct Store;
    #[allow(clippy::unused_self)]
    impl Store {
        fn read(&self, key: u8) -> u8 {
            key
        }
        fn write(&self, _: u8) {}
        fn read_all(&self) {}
    }
    struct Client {
        request: Vec<u8>,
        store: Store,
    }
    impl Client {
        #[retrying(base_s = 0.001)]
        fn call(&mut self, flaky: &Flaky) -> io::Result<Vec<u8>> {
            let (mut sent, mut first) = (vec![], [0]);
            io::copy(&mut &self.request[..], &mut sent)?;
            (&self.request[..]).read_exact(&mut first)?;
            self.request.as_slice().read_exact(&mut first)?;
            self.store.write(first[0]);
            self.store.read_all();
            sent.write_all(&[self.store.read(first[0])])?;
            write!(sent, "{}", self.request.len())?;
            flaky.hit().map(|_| sent)
        }
    }
    let mut client = Client { request: b"hi".into(), store: Store };
    assert_eq!(client.call(&Flaky::default()).unwrap(), b"hih2");
}

#[test]
fn the_result_can_borrow_from_a_shared_self_beside_a_mutable_argument() {
    use std::pin::Pin;
    struct Client(Flaky, String);
    impl Client {
        #[retrying(base_s = 0.001)]
        fn name(self: Pin<&Self>, calls: &mut u32) -> io::Result<&str> {
            *calls += 1;
            self.0.hit().map(|_| self.get_ref().1.as_str())
        }
    }
    assert_eq!(Pin::new(&Client(Flaky::default(), "a".into())).name(&mut 0).unwrap(), "a");
}

/// On edition 2018 too, whose own closures would capture the whole value.
#[tokio::test]
async fn only_the_fields_that_are_consumed_need_to_be_clone() {
    struct Publish {
        message: String,
    }
    impl Publish {
        #[retrying]
        async fn send(self) -> io::Result<Vec<u8>> {
            Ok(self.message.into_bytes())
        }
    }
    #[retrying]
    fn unpack(publish: Publish) -> io::Result<Vec<u8>> {
        let Publish { message } = publish;
        Ok(message.into_bytes())
    }
    let publish = || Publish { message: "tea".into() };
    assert_eq!(publish().send().await.unwrap(), unpack(publish()).unwrap());
}
