//! Charges a batch of orders at a flaky payment provider, then checks the provider's ledger.

mod provider;

use retry_core::reqwest::{HttpClient, HttpError};
use retry_core::{Budget, RetryError, retrying};
use std::time::Instant;

struct Order {
    /// Stored with the order, so that every attempt, and any later run, sends the same one.
    idempotency_key: &'static str,
    card: &'static str,
}

static PROVIDER: Budget = Budget::new(10, 0.1);

struct Billing {
    http: HttpClient,
    url: String,
    started: Instant,
}

impl Billing {
    #[retrying(
        attempts = 4, base_s = 0.25, timeout_s = 0.5, deadline_s = 5, budget = PROVIDER,
        on_retry = |retry| if let Some(error) = retry.error() {
            self.log(order, &format!("attempt {}: {error}; waiting {:.0?}", retry.attempt(), retry.delay()));
        },
    )]
    async fn charge(&self, order: &Order) -> Result<String, RetryError<HttpError>> {
        let request = self.http.post(&self.url).header("Idempotency-Key", order.idempotency_key);
        Ok(self.http.send(request.body(order.card)).await?.text().await?)
    }

    fn log(&self, order: &Order, event: &str) {
        println!(
            "{:5.2}s  {}  {event}",
            self.started.elapsed().as_secs_f64(),
            order.idempotency_key
        );
    }
}

const ORDERS: [Order; 5] = [
    Order { idempotency_key: "order-1", card: "good" },
    Order { idempotency_key: "order-2", card: "good" },
    Order { idempotency_key: "order-3", card: "good" },
    Order { idempotency_key: "order-4", card: "good" },
    Order { idempotency_key: "order-5", card: "expired" },
];

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let (url, ledger) = provider::start().await?;
    let http = HttpClient::new(reqwest::Client::builder().no_proxy())?;
    let billing = Billing { http, url, started: Instant::now() };

    for order in &ORDERS {
        match billing.charge(order).await {
            Ok(receipt) => billing.log(order, &receipt),
            Err(error) => billing.log(order, &format!("{}; {error}", error.inner())),
        }
    }

    println!("\nThe provider's ledger:");
    for order in &ORDERS {
        let provider::Entry { requests, charges } = ledger.entry(order.idempotency_key);
        println!("        {}  requests: {requests}  charges: {charges}", order.idempotency_key);
        let right = if order.card == "good" { charges == 1 } else { (requests, charges) == (1, 0) };
        anyhow::ensure!(right, "the ledger is wrong for {}", order.idempotency_key);
    }
    println!("Every good order was charged once, and the declined card was tried once.");
    Ok(())
}
