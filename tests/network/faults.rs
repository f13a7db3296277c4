//! Thousands of orders against a provider that fails in every way, before and after it books.

use crate::server::{self, OK, Reply};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use retry_core::reqwest::{HttpClient, HttpError};
use retry_core::{RetryError, retrying};
use std::sync::{Arc, Mutex};

const SEED: u64 = 0x00c0_ffee;
const WORKERS: usize = 50;

#[retrying(attempts = 4, base_s = 0.001, timeout_s = 0.2)]
async fn charge(
    http: &HttpClient,
    url: &str,
    sends_key: bool,
) -> Result<u32, RetryError<HttpError>> {
    let mut request = http.post(url);
    if sends_key {
        request = request.header("Idempotency-Key", url);
    }
    Ok(http.send(request).await?.json().await?)
}

#[derive(Clone, Copy, Default)]
struct Entry {
    requests: u64,
    charges: u32,
}

/// The faults depend only on the seed, the order and its count of requests.
fn provider(order: u64, entry: &mut Entry, deduplicates: bool) -> Reply {
    use Reply::{Answer, AnswerAndClose, Close, CutBody, Hang, HangInBody, Reset};
    entry.requests += 1;
    let rng = &mut SmallRng::seed_from_u64(SEED ^ (order << 32) ^ entry.requests);
    if rng.random_bool(0.3) {
        let turned_away =
            [Hang, Reset, Close, Answer(429, "", ""), Answer(503, "", ""), Answer(401, "", "")];
        return *turned_away.choose(rng).unwrap();
    }
    entry.charges += u32::from(!deduplicates || entry.charges == 0);
    let booked = [
        Hang,
        Reset,
        Close,
        CutBody,
        HangInBody,
        Answer(503, "", ""),
        Answer(200, "", "<html>"),
        Answer(303, "location: /receipt\r\n", ""),
        AnswerAndClose,
    ];
    if rng.random_bool(0.4) { *booked.choose(rng).unwrap() } else { OK }
}

#[derive(Debug, Default)]
struct Totals {
    succeeded: u32,
    retried: u32,
    certain_failures: u32,
    booked_in_doubt: u32,
    double_charges: u32,
}

async fn run(orders: usize, deduplicates: bool, sends_key: bool) -> Totals {
    let ledger = Arc::new(Mutex::new(vec![Entry::default(); orders]));
    let books = Arc::clone(&ledger);
    let url = server::serve(move |path| {
        let order: usize = path[1..].parse().unwrap();
        provider(order as u64, &mut books.lock().unwrap()[order], deduplicates)
    });
    let (url, client, mut workers) =
        (url.await, server::http_client(), tokio::task::JoinSet::new());
    for worker in 0..WORKERS {
        let (url, client) = (url.clone(), client.clone());
        workers.spawn(async move {
            let mut results = vec![];
            for order in (worker..orders).step_by(WORKERS) {
                results.push((order, charge(&client, &format!("{url}/{order}"), sends_key).await));
            }
            results
        });
    }

    let mut totals = Totals::default();
    for (order, result) in workers.join_all().await.into_iter().flatten() {
        let Entry { requests, charges } = ledger.lock().unwrap()[order];
        totals.retried += u32::from(requests > 1);
        totals.double_charges += u32::from(charges > 1);
        match result {
            Ok(_) => {
                assert!(charges > 0, "order {order} succeeded without a charge");
                totals.succeeded += 1;
            }
            Err(error) if error.in_doubt() => totals.booked_in_doubt += charges.min(1),
            Err(error) => {
                assert_eq!(
                    charges, 0,
                    "order {order} was booked, but reported as a certain failure: {error:?}"
                );
                totals.certain_failures += 1;
            }
        }
    }
    println!("{totals:?}");
    assert!(
        totals.retried > 0 && totals.certain_failures > 0 && totals.booked_in_doubt > 0,
        "too few faults: {totals:?}"
    );
    totals
}

#[tokio::test]
async fn with_idempotency_keys_nothing_is_charged_twice() {
    let totals = run(2000, true, true).await;
    assert_eq!(totals.double_charges, 0);
    assert!(totals.succeeded > 1000, "{totals:?}");
}

#[tokio::test]
async fn without_keys_nothing_is_charged_twice() {
    assert_eq!(run(2000, false, false).await.double_charges, 0);
}

#[tokio::test]
async fn a_provider_that_ignores_keys_does_charge_twice() {
    assert!(run(300, false, true).await.double_charges > 0);
}
