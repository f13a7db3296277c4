//! Bodies that leave early, recurse or are `unsafe`.

use super::*;

#[test]
fn a_sync_function_keeps_its_signature() {
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    fn call(flaky: &Flaky) -> io::Result<u32> {
        flaky.hit()
    }
    let pointer: fn(&Flaky) -> io::Result<u32> = call;
    assert_eq!(pointer(&Flaky::default()).unwrap(), 3);
}

#[test]
fn an_async_function_retries() {
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    async fn call(flaky: &Flaky) -> io::Result<u32> {
        flaky.hit_later().await
    }
    assert_eq!(run(call(&Flaky::default())).unwrap(), 3);
}

#[test]
fn a_question_mark_or_a_return_ends_only_the_attempt() {
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    fn call(flaky: &Flaky) -> Result<u32, Box<dyn std::error::Error>> {
        if flaky.0.compare_exchange(0, 1, SeqCst, SeqCst).is_ok() {
            return Err("cold start".into());
        }
        Ok(flaky.hit()? * 10)
    }
    assert_eq!(call(&Flaky::default()).unwrap(), 30);
}

#[test]
fn a_return_inside_a_macro_ends_only_the_attempt() {
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    async fn call(flaky: &Flaky) -> anyhow::Result<u32> {
        let Ok(call) = flaky.hit_later().await else { anyhow::bail!("down") };
        Ok(call)
    }
    assert_eq!(run(call(&Flaky::default())).unwrap(), 3);
}

#[test]
fn a_function_may_recurse() {
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    fn call(flaky: &Flaky, depth: u32) -> io::Result<u32> {
        if depth == 0 {
            flaky.hit()
        } else {
            call(flaky, depth - 1)
        }
    }
    assert_eq!(call(&Flaky::default(), 2).unwrap(), 3);
}

#[allow(unsafe_code, clippy::non_minimal_cfg, reason = "this is the shape under test")]
#[test]
fn a_function_may_be_unsafe_and_have_an_inner_attribute() {
    /// # Safety
    /// `flaky` points to a live value.
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    unsafe fn call(flaky: *const Flaky, #[cfg(any())] mut absent: u32) -> io::Result<u32> {
        #![allow(unused_variables)]
        let unused = 1;
        unsafe { (*flaky).hit() }
    }
    assert_eq!(unsafe { call(&Flaky::default()) }.unwrap(), 3);
}

#[test]
fn a_body_may_hold_loops_labels_and_items() {
    #[retrying(base_s = 0.001, retry_on = _)]
    fn call(flaky: &Flaky) -> io::Result<u32> {
        const STEP: u32 = 10;
        'search: loop {
            for step in 0..STEP {
                if step == 2 {
                    break 'search flaky.hit();
                }
            }
        }
    }
    #[retrying(base_s = 0.001, retry_on = _)]
    fn one_line(flaky: &Flaky) -> io::Result<u32> {
        flaky.hit()
    }
    #[retrying(base_s = 0.001, retry_on = _)]
    async fn unwritten() -> io::Result<u32> {
        todo!()
    }
    assert_eq!(call(&Flaky::default()).unwrap(), 3);
    assert_eq!(one_line(&Flaky::default()).unwrap(), 3);
}

#[test]
fn an_async_function_may_recurse() {
    #[retrying(base_s = 0.001, retry_on = _)]
    async fn call(flaky: &Flaky, path: String) -> io::Result<u32> {
        if path.is_empty() {
            flaky.hit_later().await
        } else {
            Box::pin(call(flaky, path[1..].to_owned())).await
        }
    }
    assert_eq!(futures_lite::future::block_on(call(&Flaky::default(), "ab".into())).unwrap(), 3);
}

#[test]
fn a_body_may_define_a_retrying_function() {
    #[retrying(base_s = 0.001, retry_on = _)]
    fn outer(flaky: &Flaky) -> io::Result<u32> {
        #[retrying(attempts = 2, base_s = 0.001)]
        fn inner(flaky: &Flaky) -> io::Result<u32> {
            flaky.hit()
        }
        inner(flaky)
    }
    assert_eq!(outer(&Flaky::default()).unwrap(), 3);
}

#[test]
fn a_panic_is_not_retried() {
    #[retrying(base_s = 0.001, retry_on = _)]
    fn call(calls: &AtomicU32) -> io::Result<u32> {
        calls.fetch_add(1, SeqCst);
        panic!("bug")
    }
    let calls = AtomicU32::new(0);
    assert!(std::panic::catch_unwind(|| call(&calls)).is_err());
    assert_eq!(calls.into_inner(), 1);
}

#[test]
fn a_body_may_never_end_or_end_in_a_lock_guard() {
    #[retrying]
    fn exits() -> io::Result<u32> {
        std::process::abort()
    }
    #[retrying(base_s = 0.001)]
    async fn call(flaky: &std::sync::Mutex<Flaky>) -> io::Result<u32> {
        tokio::task::yield_now().await;
        flaky.lock().unwrap().hit()
    }
    assert_eq!(spawn(async { call(&Flaky::default().into()).await }).unwrap(), 3);
}

#[test]
fn branches_are_coerced() {
    type Erased = Box<dyn std::error::Error>;
    #[retrying(base_s = 0.001, retry_on = _)]
    fn parse(reply: Option<&str>) -> Result<u8, Erased> {
        if let Some(reply) = reply {
            reply.parse().map_err(Erased::from)
        } else {
            Err(Box::new(std::fmt::Error))
        }
    }
    assert_eq!((parse(Some("1")).ok(), parse(None).ok()), (Some(1), None));
}

#[test]
fn a_hook_may_only_panic() {
    #[retrying(on_retry = |_| panic!("no retry is expected"))]
    fn call(flaky: &Flaky) -> io::Result<u32> {
        flaky.hit()
    }
    assert!(std::panic::catch_unwind(|| call(&Flaky::default())).is_err());
}
