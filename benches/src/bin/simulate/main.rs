//! Seeded simulations that drive the real core in virtual time. Prints Markdown, and draws
//! `docs/overload.svg`.

mod breaker;
mod overload;
mod plot;
mod world;

use overload::Run;
use retry_benches::table;

fn main() -> anyhow::Result<()> {
    let runs = overload::CLIENTS.map(|(name, client)| (name, Run::new(client, 0)));
    table::header("overload", &["calls that succeed", "requests per call", "seconds to recover"]);
    for (name, run) in &runs {
        println!(
            "| {name} | {:.0}% | {:.2} | {} |",
            100.0 * run.share_that_succeeds(),
            run.requests_per_call(),
            run.recovery_s().map_or("never".into(), |seconds| format!("{seconds:.0}"))
        );
    }

    table::header("with a breaker", &["figure", "worst seed", "limit"]);
    for requirement @ breaker::Requirement { case, figure, at_most, .. } in breaker::REQUIREMENTS {
        println!("| {case} | {figure} | {:.1} | {at_most} |", requirement.worst());
    }
    plot::draw(&runs, concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/overload.svg"))
}
