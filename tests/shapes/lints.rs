//! The expansion neither sets off nor allows a lint that a program may forbid.
#![forbid(unreachable_code, unreachable_patterns, unused_imports, unused_mut)]
#![forbid(clippy::needless_update)]

use super::{run, Flaky};
use retry_core::{retrying, Breaker, Budget, Hedge, Pacer};
use std::io;

#[test]
fn options_need_no_lint_allowed() {
    #[retrying(retry_on = _, base_s = 0.001, name = ["a", "b"][0], per_call(size = text.len()))]
    fn any_error(flaky: &Flaky, text: String, mut sent: Vec<usize>) -> io::Result<u32> {
        sent.push(size);
        flaky.hit()
    }
    #[retrying(idempotent = false, when = |_| true, timeout_s = 1)]
    async fn write(flaky: &Flaky) -> io::Result<u32> {
        flaky.hit_later().await
    }
    #[retrying]
    fn later(
        flaky: &Flaky,
        mut hits: u32,
    ) -> impl std::future::Future<Output = io::Result<u32>> + '_ {
        hits += 1;
        async move { Ok(flaky.hit()? + hits) }
    }
    assert_eq!(any_error(&Flaky::default(), String::new(), Vec::new()).unwrap(), 3);
    assert!(run(write(&Flaky::default())).is_err());
    assert_eq!(run(later(&Flaky::default(), 0)).unwrap(), 4);
}

#[test]
fn all_four_limits_go_together() {
    static BUDGET: Budget = Budget::new(10, 0.1);
    static BREAKER: Breaker = Breaker::new();
    static PACER: Pacer = Pacer::new();
    static HEDGE: Hedge = Hedge::new(0.05);
    #[retrying(effect = none, budget = BUDGET, breaker = BREAKER, pacer = PACER, hedge = HEDGE)]
    async fn read(flaky: &Flaky) -> io::Result<u32> {
        flaky.hit_later().await
    }
    assert_eq!(run(read(&Flaky::default())).unwrap(), 3);
}

#[test]
fn an_arm_may_exit() {
    #[retrying(base_s = 0.001)]
    fn call(flaky: &Flaky, mode: u8) -> io::Result<u32> {
        match mode {
            0 => flaky.hit(),
            _ => std::process::exit(1),
        }?;
        flaky.hit()
    }
    #[retrying]
    async fn call_later(flaky: &Flaky) -> io::Result<u32> {
        flaky.hit_later().await?;
        let hits = match flaky.hit_later().await {
            Ok(hits) => hits + 1,
            Err(_) => std::process::exit(1),
        };
        if hits == 5 {
            flaky.hit()
        } else {
            std::process::exit(1)
        }
    }
    assert_eq!(call(&Flaky::default(), 0).unwrap(), 4);
    assert_eq!(run(call_later(&Flaky::default())).unwrap(), 5);
}
