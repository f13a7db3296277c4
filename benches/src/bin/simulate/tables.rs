//! The tables of the performance page, apart from the rate limits.

use crate::{Client, hedges};
use retry_simulation::named::{Bound, hedge, overload};
use retry_simulation::{Run, World, in_parallel};

/// A Markdown table. The cells of the header and of each row are joined by ` | `.
pub fn table(header: &str, rows: impl IntoIterator<Item = String>) -> String {
    let rule = vec!["---"; header.split('|').count()].join(" | ");
    let lines = [header.into(), rule].into_iter().chain(rows);
    lines.map(|line| format!("| {line} |\n")).collect::<Vec<_>>().concat()
}

pub fn bounds(bounds: &[Bound], seeds: u64) -> String {
    let row = |it: &Bound| format!("{} | {} | {:.1}", it.case, it.figure.0, it.worst(seeds));
    table(&format!("case | figure | worst of {seeds} seeds"), bounds.iter().map(row))
}

pub fn hedges() -> String {
    let clients: [Client; 5] = [
        ("none", |world| world.with(|world| world.client.hedge = None).run()),
        ("seatbelt's default, after 500 ms", hedges::seatbelt),
        ("tower-resilience's default, after 1 s", hedges::resilience_default),
        ("tower-resilience's `standard`, twice, after 100 ms", hedges::resilience_standard),
        ("**`Hedge::new(0.05)`**", World::run),
    ];
    let rows = in_parallel(clients.into_iter(), |(name, run)| {
        let runs = hedge::worlds().map(|world| run(&world));
        let more = runs.each_ref().map(|run| format!("{:.1}%", hedge::percent_more_requests(run)));
        format!("{name} | {:.0} ms | {}", runs[0].quantile_ms(0.999), more.join(" | "))
    });
    table(
        "hedge | 1% slow: p99.9 | more requests | all slow: more requests | turns slow: more requests",
        rows,
    )
}

pub fn overload(runs: &[(&str, Run)]) -> String {
    let rows = runs.iter().map(|(name, run)| {
        let succeed = 100.0 - run.percent_failed();
        let requests = run.per_100_calls(run.requests.len()) / 100.0;
        let recovery = overload::recovery_s(run).map_or("never".into(), |it| format!("{it:.0}"));
        format!("{name} | {succeed:.0}% | {requests:.2} | {recovery}")
    });
    table("client | calls that succeed in 200 s | requests per call | seconds to recover", rows)
}
