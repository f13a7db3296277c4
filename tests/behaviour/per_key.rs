//! A limit for each key.

use crate::support::*;
use retry_core::PerKey;

#[test]
fn each_key_has_its_own_breaker() {
    static HOSTS: retry_core::PerKey<String, Breaker> = retry_core::PerKey::new();
    #[retrying(breaker = HOSTS.get(host), sleep = |_| ())]
    fn call(host: &str, dead: &Count) -> io::Result<()> {
        if host == "dead" { dead.fail(TimedOut) } else { Ok(()) }
    }
    let dead = Count::default();
    for n in 0..1000 {
        assert_eq!(call(if n % 10 == 0 { "up" } else { "dead" }, &dead).is_ok(), n % 10 == 0);
    }
    assert!(dead.get() < 300, "{} were sent", dead.get());
}

#[test]
fn a_million_keys_push_out_only_idle_ones() {
    let keys = PerKey::<u32, Breaker>::new().capacity(100);
    let (held, busy) = (keys.get(&0), Arc::downgrade(&keys.get(&1)));
    for key in 2..if cfg!(debug_assertions) { 50_000 } else { 1_000_000 } {
        keys.get(&key);
        keys.get(&1);
    }
    assert!(keys.entries().len() <= 100);
    assert!(Arc::ptr_eq(&held, &keys.get(&0)) && busy.upgrade().is_some());
}

#[test]
fn it_stays_bounded_when_every_key_is_in_use() {
    let keys = PerKey::<u32, Breaker>::new().capacity(0);
    let held: Vec<_> = (0..10).map(|key| keys.get(&key)).collect();
    assert!(matches!(&keys.entries()[..], [(9, last)] if Arc::ptr_eq(last, &held[9])));
}
