//! The budget, which limits the retries of many calls together.

use crate::support::*;
use retry_core::Budget;

#[test]
fn a_budget_ends_the_storm() {
    use retry_core::Budget;
    /// Ten retries in hand; each success earns a tenth of one.
    static PROVIDER: Budget = Budget::new(10, 0.1);
    #[retrying(attempts = 3, budget = PROVIDER, sleep = |_| ())]
    fn charge(w: &IoWorld) -> io::Result<&'static str> {
        w.call()
    }
    let w = IoWorld::down();
    for _ in 0..1000 {
        charge(&w).unwrap_err();
    }
    assert_eq!(w.calls.get(), 1010);
}

#[retrying(attempts = 2, budget = budget, sleep = |_| ())]
fn charge(w: &World, budget: &Budget) -> Result<u32, RetryError<Fault>> {
    w.call()
}

#[test]
fn successes_earn_retries_back_up_to_the_limit() {
    for (per_success, successes) in [(0.1, 10), (1.0 / 3.0, 3), (1.0, 1)] {
        let budget = Budget::try_new(2, per_success).unwrap();
        let reasons =
            [(); 3].map(|()| charge(&World::always(Timeout), &budget).unwrap_err().reason());
        assert_eq!(
            reasons,
            [Reason::AttemptsExhausted, Reason::AttemptsExhausted, Reason::BudgetExhausted]
        );
        for done in 1..=3 * successes {
            charge(&World::failing(&[]), &budget).unwrap();
            assert_eq!(budget.available(), (done / successes).min(2));
        }
    }
}

#[test]
fn the_function_forms_pay_and_earn_too() {
    let budget = Arc::new(Budget::new(1, 1.0));
    let retrier = retrier(policy()).budget(Arc::clone(&budget)).sleep(|_| ());
    let (down, up) = (World::always(Timeout), World::failing(&[]));
    let error = retrier.retry(|| down.call()).unwrap_err();
    assert_eq!(
        (error.reason(), error.attempts(), budget.available()),
        (Reason::BudgetExhausted, 2, 0)
    );
    let retrier = retrier.sleep(|_| async {});
    futures_lite::future::block_on(retrier.retry_async(|| async { up.call() })).unwrap();
    assert_eq!(budget.available(), 1);
}

#[test]
fn only_a_retry_that_happens_is_charged() {
    #[retrying(deadline_s = 1, budget = budget, on_retry = |_| w.pass(secs(5.0)), clock = || w.now.get(), sleep = |_| ())]
    fn slow_hook(w: &World, budget: &Budget) -> Result<u32, Fault> {
        w.call()
    }
    let budget = Budget::new(5, 0.0);
    charge(&World::always(Declined), &budget).unwrap_err();
    charge(&World::always(busy_for(999.0)), &budget).unwrap_err();
    slow_hook(&World::always(Timeout).with_latency(2.0), &budget).unwrap_err();
    slow_hook(&World::always(Timeout), &budget).unwrap_err();
    assert_eq!(budget.available(), 5);
}

#[test]
fn a_retried_value_earns_nothing() {
    #[retrying(when_ok = |_| true, budget = budget, sleep = |_| ())]
    fn poll(w: &World, budget: &Budget) -> Result<u32, Fault> {
        w.call()
    }
    assert_eq!(poll(&World::failing(&[]), &Budget::new(1, 1.0)), Ok(2));
}

#[test]
fn nested_layers_that_share_a_budget_do_not_multiply() {
    #[retrying(budget = budget, sleep = |_| ())]
    fn layer(depth: u32, budget: &Budget, calls: &mut u32) -> Result<(), Fault> {
        if depth > 1 {
            return layer(depth - 1, budget, calls);
        }
        *calls += 1;
        Err(Timeout)
    }
    let outage = |budget: Budget| {
        let mut calls = 0;
        (0..1000).for_each(|_| assert!(layer(3, &budget, &mut calls).is_err()));
        calls
    };
    assert_eq!(outage(Budget::new(10, 0.1)), 1010);
    assert_eq!(outage(Budget::new(1_000_000, 0.1)), 7000);
}

#[test]
fn threads_never_take_more_than_it_holds() {
    let budget = Budget::new(5000, 0.0);
    let retries = |()| {
        (0..2000)
            .map(|_| charge(&World::failing(&[Timeout; 2]), &budget).unwrap_err().attempts() - 1)
            .sum::<u32>()
    };
    let taken: u32 = std::thread::scope(|scope| {
        let threads = [(); 8].map(|()| scope.spawn(|| retries(())));
        threads.map(|thread| thread.join().unwrap()).iter().sum()
    });
    assert_eq!((taken, budget.available()), (5000, 0));
}

#[test]
fn it_can_live_in_a_field_a_lazy_static_or_behind_a_method() {
    static LAZY: std::sync::LazyLock<Budget> = std::sync::LazyLock::new(|| Budget::new(1, 0.0));
    struct Client(Arc<Budget>, u32);
    impl Client {
        fn fail(&mut self) -> Result<(), Fault> {
            self.1 += 1;
            Err(Timeout)
        }
        #[retrying(budget = self.0, sleep = |_| ())]
        fn field(&mut self) -> Result<(), Fault> {
            self.fail()
        }
        #[retrying(budget = Arc::clone(&self.0), sleep = |_| ())]
        fn computed(&mut self) -> Result<(), Fault> {
            self.fail()
        }
        #[retrying(budget = &LAZY, sleep = |_| ())]
        fn lazy(&mut self) -> Result<(), Fault> {
            self.fail()
        }
    }
    let mut client = Client(Arc::new(Budget::new(3, 0.0)), 0);
    assert_eq!([client.field(), client.computed(), client.lazy()], [Err(Timeout); 3]);
    assert_eq!(client.1, 3 + 2 + 2);
}

#[test]
fn bad_numbers_are_errors() {
    for (retries, per_success) in
        [(0, 0.1), (1_000_001, 0.1), (10, -0.1), (10, f64::NAN), (10, f64::INFINITY)]
    {
        assert!(
            Budget::try_new(retries, per_success)
                .unwrap_err()
                .to_string()
                .contains("Budget::new(10, 0.1)")
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_dropped_in_its_sleep_is_refunded() {
    #[retrying(base_s = 1, jitter = none, budget = budget)]
    async fn annotated(budget: &Budget) -> Result<(), Fault> {
        Err(Timeout)
    }
    let budget = Budget::new(10, 0.0);
    let retrier = retrier(policy().base_s(1.0).jitter(retry_core::Jitter::None)).budget(&budget);
    tokio::time::timeout(secs(2.0), annotated(&budget)).await.unwrap_err();
    tokio::time::timeout(secs(2.0), retrier.retry_async(|| async { Err::<(), _>(Timeout) }))
        .await
        .unwrap_err();
    assert_eq!(budget.available(), 8, "each made one retry, and was dropped before the next");
}

#[test]
fn a_panic_takes_nothing_from_the_budget() {
    use retry_core::Budget;
    use std::panic::catch_unwind;
    static BUDGET: Budget = Budget::new(5, 0.0);
    #[retrying(budget = BUDGET, on_retry = |_| assert!(!in_hook), sleep = |_| panic!("sleep"))]
    fn call(in_hook: bool) -> io::Result<()> {
        Err(TimedOut.into())
    }
    for in_hook in [true, false] {
        catch_unwind(|| call(in_hook)).unwrap_err();
        let retrier = Retrier::<io::Error>::new(Policy::DEFAULT)
            .budget(&BUDGET)
            .on_retry(move |_| assert!(!in_hook))
            .sleep(|_| panic!("sleep"));
        let run = || retrier.retry(|| Err::<(), _>(TimedOut.into()));
        catch_unwind(std::panic::AssertUnwindSafe(run)).unwrap_err();
    }
    assert_eq!(BUDGET.available(), 5);
}
