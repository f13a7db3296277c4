//! Whether a limit made a world worse than it is without that limit.
//!
//! There are two exceptions, which a user asks for by naming the limit. A breaker refuses calls while two
//! thirds of the requests fail, and a pacer makes calls wait for a rate limit that is real. A third is what no
//! client can know: a batch waits for a request that hangs at a spare mirror, until its timeout if it has one.

use crate::{Call, Failure, RateLimit, Request, Run, World};
use std::fmt;
use std::ops::RangeInclusive;

// All the tolerances.

/// Two runs of one world differ by chance, by about the root of their failures. This many roots are noise.
const DEVIATIONS: f64 = 3.0;
/// A limit learns from failures, so it may cost this share of the calls...
const SHARE_OF_CALLS: f64 = 0.01;
/// ...and this share of the failures that there are anyway, as a pacer cannot sit exactly on a rate limit.
const SHARE_OF_FAILURES: f64 = 0.1;
/// A batch is much longer if it takes this many times as long...
const LONGER: f64 = 1.5;
/// ...plus this, since its end waits for one unlucky call, which a few hints or backoffs can hold up.
const STRAGGLER_S: f64 = 5.0;
/// Failures come in clusters, so harm must show with most of this many seeds, the world's own among them.
const SEEDS: u64 = 3;
/// Whether two thirds fail is judged by the requests of a second, within these bounds. Fewer could fail by
/// chance, and more would overlook a short outage at a high rate.
const EVIDENCE: (usize, usize) = (20, 60);
/// A breaker may go on refusing for this long after the last of those failures, as it probes once a second.
const RECOVERY_S: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    Pacer,
    Breaker,
    Hedge,
    Endpoints,
}

impl Limit {
    pub const ALL: [Self; 4] = [Self::Pacer, Self::Breaker, Self::Hedge, Self::Endpoints];

    /// The world without this limit, if it has it.
    pub fn removed_from(self, world: &World) -> Option<World> {
        let mut world = world.clone();
        let had_it = match self {
            Self::Pacer => world.client.pacer.take().is_some(),
            Self::Breaker => world.client.breaker.take().is_some(),
            Self::Hedge => world.client.hedge.take().is_some(),
            Self::Endpoints => std::mem::take(&mut world.client.endpoints),
        };
        had_it.then_some(world)
    }
}

#[derive(Debug, PartialEq)]
pub enum Harm {
    /// Of the calls that no exception covers.
    MoreFailures {
        with: usize,
        without: usize,
        calls: usize,
    },
    LongerBatch {
        with_s: f64,
        without_s: f64,
    },
}

impl fmt::Display for Harm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MoreFailures { with, without, calls } => {
                write!(f, "{with} of {calls} calls fail, against {without} without")
            }
            Self::LongerBatch { with_s, without_s } => {
                write!(f, "the batch takes {with_s:.0} s, against {without_s:.0} s without")
            }
        }
    }
}

/// Runs the world with and without each of these limits that it has, and gives those that do harm.
pub fn check(world: &World, limits: &[Limit]) -> Vec<(Limit, Harm)> {
    let mut with = None;
    let harms = limits.iter().filter_map(|&limit| {
        let without = limit.removed_from(world)?;
        let harm = compare(world, with.get_or_insert_with(|| world.run()), &without.run())?;
        let repeats = (1..SEEDS).map(|repeat| world.seed ^ (repeat << 48)).filter(|&seed| {
            let world = world.with_seed(seed);
            compare(&world, &world.run(), &without.with_seed(seed).run()).is_some()
        });
        (2 * (1 + repeats.count() as u64) > SEEDS).then_some((limit, harm))
    });
    harms.collect()
}

/// How a run of `world` is worse than one `without` a limit.
pub fn compare(world: &World, with: &Run, without: &Run) -> Option<Harm> {
    let processes = 0..world.load.processes;
    let outages: Vec<_> = processes.map(|process| outages(with, process)).collect();
    let is_excused = |call: &Call| {
        let in_outage = || outages[call.job.process].iter().any(|it| it.contains(&call.ended_s));
        world.client.breaker.is_some() && in_outage()
    };
    let judged: Vec<_> = with.calls.iter().filter(|call| !is_excused(call)).collect();
    let failed_in =
        |run: &Run| judged.iter().filter(|it| run.calls[it.job.index].outcome.is_err()).count();
    let (calls, failed_with, failed_without) = (judged.len(), failed_in(with), failed_in(without));
    if is_clearly_more(failed_with, failed_without, with.calls.len()) {
        return Some(Harm::MoreFailures { with: failed_with, without: failed_without, calls });
    }
    let is_worth_it = is_beyond_noise(without.failures().count(), with.failures().count(), 0.0);
    let (with_s, without_s) = (with.seconds(), without.seconds());
    let is_longer = with_s
        > LONGER * (without_s + real_wait_s(world)?) + STRAGGLER_S + hung_at_spares_s(world, with);
    (is_longer && !is_worth_it).then_some(Harm::LongerBatch { with_s, without_s })
}

fn is_clearly_more(more: usize, fewer: usize, calls: usize) -> bool {
    is_beyond_noise(more, fewer, SHARE_OF_CALLS * calls as f64 + SHARE_OF_FAILURES * fewer as f64)
}

fn is_beyond_noise(more: usize, fewer: usize, allowed: f64) -> bool {
    more as f64 > fewer as f64 + allowed + DEVIATIONS * ((more + fewer) as f64).sqrt()
}

/// For a batch, how long a pacer has to make it wait because the rate limit is real.
fn real_wait_s(world: &World) -> Option<f64> {
    let unlimited = world.with(|world| world.servers[0].rate_limit = RateLimit::None);
    let wait_s = world.least_s()? - unlimited.least_s()?;
    Some(if world.client.pacer.is_some() { wait_s } else { 0.0 })
}

/// How long a batch had to wait for requests that hung at a mirror other than the first.
///
/// Only a request shows that a mirror hangs, and only a timeout ends it. With a timeout this is one such
/// request, since the client can learn from it. With none, it is all the time in which one was hanging.
fn hung_at_spares_s(world: &World, run: &Run) -> f64 {
    let took_s = |it: &Request| it.ended_s - it.sent_s;
    let has_hung =
        |it: &&Request| it.mirror > 0 && took_s(it) > 2.0 * world.servers[it.mirror].latency_s.end;
    let (mut total_s, mut until_s) = (0.0, 0.0_f64);
    for request in run.requests.iter().filter(has_hung) {
        total_s += (request.ended_s - request.sent_s.max(until_s)).max(0.0);
        until_s = until_s.max(request.ended_s);
    }
    world.client.timeout_s.map_or(total_s, |timeout_s| timeout_s.min(total_s))
}

/// The times in which two thirds of the requests of a process failed, each with its recovery.
///
/// It takes the requests in the order in which they were sent, since timeouts arrive late and together.
fn outages(run: &Run, process: usize) -> Vec<RangeInclusive<f64>> {
    let counts = |request: &&Request| request.job.process == process && !request.is_throttled();
    let has_failed = |it: &&&Request| !matches!(it.outcome, Ok(()) | Err(Failure::Declined));
    let requests: Vec<_> = run.requests.iter().filter(counts).collect();
    let firsts = (0..requests.len()).filter(|&first| has_failed(&&requests[first]));
    let outages = firsts.filter_map(|first| {
        let (rest, start_s) = (&requests[first..], requests[first].sent_s);
        let in_a_second = rest.partition_point(|request| request.sent_s < start_s + 1.0);
        let window = rest.get(..in_a_second.clamp(EVIDENCE.0, EVIDENCE.1))?;
        let ends_s = window.iter().filter(has_failed).map(|request| request.ended_s);
        let is_outage = 3 * ends_s.clone().count() >= 2 * window.len();
        is_outage.then(|| start_s..=ends_s.fold(start_s, f64::max) + RECOVERY_S)
    });
    outages.collect()
}
