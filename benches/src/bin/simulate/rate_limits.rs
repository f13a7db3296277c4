//! The table that puts the pacer beside its peers.

use crate::{Client, aws, tables, throttle_net};
use retry_simulation::named::rate_limits::{self, Figures};
use retry_simulation::{World, in_parallel};

const SEEDS: u64 = 3;
const CLIENTS: [Client; 5] = [
    ("no pacer", |world| world.with(|world| world.client.pacer = None).run()),
    ("AWS adaptive", aws::adaptive),
    ("throttle-net, adaptive", throttle_net::adaptive),
    ("throttle-net, told the limit", throttle_net::told),
    ("**our pacer**", World::run),
];

pub fn table() -> String {
    let rows = in_parallel(rate_limits::all().into_iter(), |(name, world)| {
        let is_batch = world.load.arrivals.batch().is_some();
        let figures = CLIENTS.map(|(_, run)| Figures::worst(&world, SEEDS, run));
        let cells = figures.map(|figures| cell(figures, is_batch)).join(" | ");
        let [_, aws, adaptive, told, ours] = figures;
        let verdict = |peers: &[Figures]| {
            let ranks = peers.iter().map(|&peer| rank(ours, peer));
            ["**half**", "less", "level", "more"][ranks.max().unwrap() as usize]
        };
        let (untold, told) = (verdict(&[aws, adaptive]), verdict(&[told]));
        let load = if is_batch { "batch" } else { "service" };
        (is_batch, format!("{load}: {name} | {cells} | {untold} | {told}"))
    });
    let clients = CLIENTS.map(|(name, _)| name).join(" | ");
    let header = format!("world | {clients} | against the best adaptive | against the told");
    let (batches, services): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row.0);
    tables::table(&header, services.into_iter().chain(batches).map(|row| row.1))
}

fn cell(Figures { percent_failed, lost_time, .. }: Figures, is_batch: bool) -> String {
    let failed = if percent_failed == 0.0 { "0".into() } else { format!("{percent_failed:.2}%") };
    match is_batch {
        // A failed call shortens a batch, so its time would mislead.
        true if percent_failed > 1.0 => failed,
        true => format!("{failed}, +{lost_time:.0}%"),
        false => format!("{failed}, {lost_time:.0} ms"),
    }
}

/// How our loss compares with a peer's, from the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Half,
    Less,
    Level,
    More,
}

/// Failed calls decide, and if they are level, lost time does.
fn rank(ours: Figures, peer: Figures) -> Rank {
    let compare = |ours: f64, theirs: f64, level_within: f64| match theirs - ours {
        gain if gain.abs() <= level_within.max(0.05 * theirs) => Rank::Level,
        gain if gain >= ours => Rank::Half,
        0.0.. => Rank::Less,
        _ => Rank::More,
    };
    match compare(ours.percent_failed, peer.percent_failed, 0.1) {
        Rank::Level => compare(ours.lost_time, peer.lost_time, 1.0),
        rank => rank,
    }
}
