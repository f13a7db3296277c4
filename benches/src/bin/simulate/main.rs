//! Seeded simulations that drive the real core in tokio's paused time. Prints Markdown, and
//! draws `docs/outage.svg`.

mod contention;
mod outage;
mod plot;

fn main() -> anyhow::Result<()> {
    println!("| strategy | writes | AWS | seconds | AWS |\n| --- | --- | --- | --- | --- |");
    for strategy in contention::STRATEGIES {
        let ((writes, seconds), (their_writes, their_seconds)) =
            (strategy.run(), strategy.published);
        println!(
            "| {} | {writes:.0} | {their_writes} | {seconds:.1} | {their_seconds:.1} |",
            strategy.name
        );
    }

    println!(
        "\n| clients | peak load ÷ normal | requests per call | calls that succeed | seconds to recover |\n| --- | --- | --- | --- | --- |"
    );
    let reports = outage::CLIENTS.map(outage::run);
    for report in &reports {
        let outage::Report { name, peak, requests_per_call, succeeded, recovery_s, .. } = report;
        println!(
            "| {name} | {peak:.1} | {requests_per_call:.2} | {:.1}% | {recovery_s} |",
            succeeded * 100.0
        );
    }
    plot::draw(&reports, concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/outage.svg"))
}

/// Runs `spawn`, and every task that it spawns, to the end in virtual time.
fn simulate(spawn: impl AsyncFnOnce()) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap();
    let tasks = tokio::task::LocalSet::new();
    tasks.block_on(&runtime, spawn());
    runtime.block_on(tasks);
}
