//! Looks for random worlds in which a limit does harm, or replays one.

use retry_simulation::harm::{Limit, check};
use retry_simulation::{Run, World, in_parallel};
use std::ops::Range;
use std::process::ExitCode;

const USAGE: &str = "\
usage: cargo run --release -p retry-simulation -- SEEDS [pacer | breaker | hedge | endpoints]
A range of seeds, such as 0..10000, prints a line for each harm. One seed is replayed in detail.";

fn main() -> ExitCode {
    let mut args = std::env::args().skip(1);
    let (seeds, only) = (args.next().unwrap_or_default(), args.next());
    let is_wanted = |limit: &Limit| {
        only.as_ref().is_none_or(|only| only.eq_ignore_ascii_case(&format!("{limit:?}")))
    };
    let limits: Vec<_> = Limit::ALL.into_iter().filter(is_wanted).collect();
    let seeds: Result<Vec<u64>, _> = seeds.split("..").map(str::parse).collect();
    let harmed = match seeds.as_deref() {
        Ok(&[seed]) if !limits.is_empty() => replay(seed, &limits),
        Ok(&[start, end]) if !limits.is_empty() => search(start..end, &limits),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    ExitCode::from(u8::from(harmed > 0))
}

/// Gives the number of worlds with harm.
fn search(seeds: Range<u64>, limits: &[Limit]) -> usize {
    let harmed = in_parallel(seeds, |seed| {
        let harms = check(&World::random(seed), limits);
        let harms: Vec<_> =
            harms.iter().map(|(limit, harm)| format!("{limit:?}: {harm}")).collect();
        if !harms.is_empty() {
            println!("seed {seed}: {}", harms.join("; "));
        }
        usize::from(!harms.is_empty())
    });
    let count = harmed.iter().sum();
    println!("harm in {count} of {} worlds", harmed.len());
    count
}

fn replay(seed: u64, limits: &[Limit]) -> usize {
    let world = World::random(seed);
    println!("{:?}\n{:?}", world.load, world.client);
    for server in &world.servers {
        println!("{server:?}");
    }
    print_timeline("as it is", &world.run());
    for limit in limits {
        if let Some(without) = limit.removed_from(&world) {
            print_timeline(&format!("without {limit:?}"), &without.run());
        }
    }
    search(seed..seed + 1, limits)
}

/// Counts requests by when they were sent, and calls by when they ended.
fn print_timeline(title: &str, run: &Run) {
    println!("\n{title}: {run}");
    println!("   from s | requests throttled    failed |     calls    failed   refused");
    let step_s = (run.seconds() + 0.001) / 20.0;
    for from_s in (0..20).map(|step| f64::from(step) * step_s) {
        let span = from_s..from_s + step_s;
        let requests = || run.requests.iter().filter(|request| span.contains(&request.sent_s));
        let calls = || run.calls.iter().filter(|call| span.contains(&call.ended_s));
        println!(
            "{from_s:9.2} |{:9} {:9} {:9} | {:9} {:9} {:9}",
            requests().count(),
            requests().filter(|it| it.is_throttled()).count(),
            requests().filter(|it| it.outcome.is_err() && !it.is_throttled()).count(),
            calls().count(),
            calls().filter(|call| call.outcome.is_err()).count(),
            calls().filter(|call| call.is_refused()).count(),
        );
    }
}
