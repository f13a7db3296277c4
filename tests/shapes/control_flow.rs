//! Bodies that leave early, recurse or are `unsafe`.

use super::*;

mod sync_plain {
    use super::*;
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    fn call(flaky: &Flaky) -> io::Result<u32> {
        flaky.hit()
    }
    #[test]
    fn case() {
        let pointer: fn(&Flaky) -> io::Result<u32> = call;
        assert_eq!(pointer(&Flaky::default()).unwrap(), 3);
    }
}

mod async_plain {
    use super::*;
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    async fn call(flaky: &Flaky) -> io::Result<u32> {
        flaky.hit_later().await
    }
    #[test]
    fn case() {
        assert_eq!(run(call(&Flaky::default())).unwrap(), 3);
    }
}

mod sync_question_mark_and_return {
    use super::*;
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    fn call(flaky: &Flaky) -> Result<u32, Box<dyn std::error::Error>> {
        if flaky.0.compare_exchange(0, 1, SeqCst, SeqCst).is_ok() {
            return Err("cold start".into());
        }
        Ok(flaky.hit()? * 10)
    }
    #[test]
    fn case() {
        assert_eq!(call(&Flaky::default()).unwrap(), 30);
    }
}

mod async_return_inside_a_macro {
    use super::*;
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    async fn call(flaky: &Flaky) -> anyhow::Result<u32> {
        let Ok(call) = flaky.hit_later().await else { anyhow::bail!("down") };
        Ok(call)
    }
    #[test]
    fn case() {
        assert_eq!(run(call(&Flaky::default())).unwrap(), 3);
    }
}

mod recursion {
    use super::*;
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    fn call(flaky: &Flaky, depth: u32) -> io::Result<u32> {
        if depth == 0 {
            flaky.hit()
        } else {
            call(flaky, depth - 1)
        }
    }
    #[test]
    fn case() {
        assert_eq!(call(&Flaky::default(), 2).unwrap(), 3);
    }
}

#[allow(unsafe_code, clippy::non_minimal_cfg, reason = "this is the shape under test")]
mod unsafe_fn_and_inner_attribute {
    use super::*;
    /// # Safety
    /// `flaky` points to a live value.
    #[retrying(attempts = 3, base_s = 0.001, retry_on = _)]
    unsafe fn call(flaky: *const Flaky, #[cfg(any())] mut absent: u32) -> io::Result<u32> {
        #![allow(unused_variables)]
        let unused = 1;
        unsafe { (*flaky).hit() }
    }
    #[test]
    fn case() {
        assert_eq!(unsafe { call(&Flaky::default()) }.unwrap(), 3);
    }
}

mod loops_labels_and_items_in_the_body {
    use super::*;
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
    #[test]
    fn case() {
        assert_eq!(call(&Flaky::default()).unwrap(), 3);
        assert_eq!(one_line(&Flaky::default()).unwrap(), 3);
    }
}

mod async_recursion {
    use super::*;
    #[retrying(base_s = 0.001, retry_on = _)]
    async fn call(flaky: &Flaky, path: String) -> io::Result<u32> {
        if path.is_empty() {
            flaky.hit_later().await
        } else {
            Box::pin(call(flaky, path[1..].to_owned())).await
        }
    }
    #[test]
    fn case() {
        assert_eq!(
            futures_lite::future::block_on(call(&Flaky::default(), "ab".into())).unwrap(),
            3
        );
    }
}

mod nested_annotated_function {
    use super::*;
    #[retrying(base_s = 0.001, retry_on = _)]
    fn outer(flaky: &Flaky) -> io::Result<u32> {
        #[retrying(attempts = 2, base_s = 0.001)]
        fn inner(flaky: &Flaky) -> io::Result<u32> {
            flaky.hit()
        }
        inner(flaky)
    }
    #[test]
    fn case() {
        assert_eq!(outer(&Flaky::default()).unwrap(), 3);
    }
}

mod a_panic_is_not_retried {
    use super::*;
    #[retrying(base_s = 0.001, retry_on = _)]
    fn call(calls: &AtomicU32) -> io::Result<u32> {
        calls.fetch_add(1, SeqCst);
        panic!("bug")
    }
    #[test]
    fn case() {
        let calls = AtomicU32::new(0);
        assert!(std::panic::catch_unwind(|| call(&calls)).is_err());
        assert_eq!(calls.into_inner(), 1);
    }
}

mod a_body_that_never_ends_or_ends_in_a_lock_guard {
    use super::*;
    #[retrying]
    fn exits() -> io::Result<u32> {
        std::process::abort()
    }
    #[retrying(base_s = 0.001)]
    async fn call(flaky: &std::sync::Mutex<Flaky>) -> io::Result<u32> {
        tokio::task::yield_now().await;
        flaky.lock().unwrap().hit()
    }
    #[test]
    fn case() {
        assert_eq!(spawn(async { call(&Flaky::default().into()).await }).unwrap(), 3);
    }
}

mod branches_are_coerced {
    use super::*;
    type Erased = Box<dyn std::error::Error>;
    #[retrying(base_s = 0.001, retry_on = _)]
    fn parse(reply: Option<&str>) -> Result<u8, Erased> {
        if let Some(reply) = reply {
            reply.parse().map_err(Erased::from)
        } else {
            Err(Box::new(std::fmt::Error))
        }
    }
    #[test]
    fn case() {
        assert_eq!((parse(Some("1")).ok(), parse(None).ok()), (Some(1), None));
    }
}

mod a_hook_that_only_panics {
    use super::*;
    #[retrying(on_retry = |_| panic!("no retry is expected"))]
    fn call(flaky: &Flaky) -> io::Result<u32> {
        flaky.hit()
    }
    #[test]
    fn case() {
        assert!(std::panic::catch_unwind(|| call(&Flaky::default())).is_err());
    }
}
