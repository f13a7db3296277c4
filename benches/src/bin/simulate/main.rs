//! Runs the named worlds of `simulation/` with our clients and the peers'. It prints the tables, writes them
//! into `docs/performance.md` and `benches/RESULTS.md`, and draws the former's pictures.

mod aws;
mod backon;
mod hedges;
mod plot;
mod rate_limits;
mod tables;
mod throttle_net;

use anyhow::{Result, bail};
use retry_simulation::named::{breaker, endpoints, overload};
use retry_simulation::{Job, Outcome, Patience, Provider, Run, World};
use std::fs;
use std::sync::Arc;

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs");
const RESULTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/RESULTS.md");

/// A client's name, and how to run a world with it.
type Client = (&'static str, fn(&World) -> Run);

fn main() -> Result<()> {
    let only = std::env::args().nth(1);
    let wanted = |section| only.as_deref().is_none_or(|only| only == section);
    if wanted("rate-limit") {
        publish("rate-limit", &rate_limits::table())?;
        plot::rate_limit(&format!("{DOCS}/rate-limit.svg"))?;
    }
    if wanted("hedge") {
        publish("hedge", &tables::hedges())?;
    }
    if wanted("failover") {
        publish("failover", &tables::bounds(&endpoints::bounds(), 10))?;
    }
    if wanted("overload") {
        let runs = [
            ("backon's default", backon::default(&overload::plain())),
            ("our default", overload::plain().run()),
            ("ours with a budget", overload::with_budget().run()),
            ("ours with a breaker", overload::with_breaker().run()),
        ];
        publish("overload", &tables::overload(&runs))?;
        plot::overload(&runs, &format!("{DOCS}/overload.svg"))?;
    }
    if wanted("breaker") {
        publish("breaker", &tables::bounds(&breaker::bounds(), 20))?;
    }
    Ok(())
}

/// Prints a table, and puts it between the two comments with its name, in the page that has them.
fn publish(name: &str, table: &str) -> Result<()> {
    println!("{table}");
    let mark = format!("<!-- simulate {name} -->\n");
    for path in [format!("{DOCS}/performance.md"), RESULTS.to_owned()] {
        let page = fs::read_to_string(&path)?;
        let parts = page.split_once(&mark).zip(page.rsplit_once(&mark));
        if let Some(((before, _), (_, after))) = parts {
            return Ok(fs::write(path, format!("{before}{mark}\n{table}\n{mark}{after}"))?);
        }
    }
    bail!("no page has {mark}")
}

/// Runs a peer, which cannot see a deadline that is set with `within`. Its call is dropped instead, but only
/// after the time for one more answer, since a deadline cuts no attempt of ours.
fn run_peer<C>(world: &World, connect: impl Fn(Arc<Provider>) -> C) -> Run
where
    C: AsyncFn(Job) -> Outcome + 'static,
{
    let mut world = world.clone();
    if let Patience::Deadline(seconds) = world.load.patience {
        world.load.patience = Patience::Drops(seconds + world.servers[0].latency_s.end);
    }
    world.run_with(connect)
}
