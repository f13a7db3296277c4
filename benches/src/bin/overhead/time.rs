//! Wall time per call, on one thread and on two.

use retry_benches::cases::{Case, limits, with_groups};
use retry_benches::table;
use std::sync::Barrier;
use std::time::Instant;

const ROUNDS: u32 = 101;
const THREAD_ROUNDS: usize = 15;
const THREAD_CALLS: u32 = 2_000_000;

fn nanoseconds(case: &mut Case, calls: u32) -> f64 {
    let start = Instant::now();
    case.repeat(calls);
    start.elapsed().as_secs_f64() * 1e9 / f64::from(calls)
}

pub fn report(filter: &str) -> anyhow::Result<()> {
    with_groups(filter, |groups| {
        for mut group in groups {
            // The cases take turns and keep their best round, so that noise falls on all alike.
            let mut times = vec![f64::MAX; group.cases.len()];
            for _ in 0..ROUNDS {
                for (time, case) in times.iter_mut().zip(&mut group.cases) {
                    *time = time.min(nanoseconds(case, group.calls));
                }
            }
            table::header(group.title, &["nanoseconds"]);
            println!("| {} | {:.1} |", group.cases[0].name, times[0]);
            for (case, time) in group.cases.iter().zip(&times).skip(1) {
                println!("| {} | {:+.1} |", case.name, time - times[0]);
            }
        }
        Ok(())
    })
}

pub fn report_threads() {
    // The first two share nothing, so a ratio above 1 there is the machine's doing.
    let cases: [&(dyn Fn() -> Case + Sync); 6] = [
        &limits::bare,
        &limits::alone,
        &limits::breaker,
        &limits::budget,
        &limits::recloser(),
        &limits::failsafe(),
    ];
    // The cases take turns, so that noise falls on all alike.
    let rounds =
        [(); THREAD_ROUNDS].map(|()| cases.map(|case| [at_once::<1>(case), at_once::<2>(case)]));
    table::header("shared by threads", &["nanoseconds on one", "on two", "two ÷ one"]);
    let mut ratios = vec![];
    for (row, case) in cases.iter().enumerate() {
        // The best round of two threads would be one in which they happened not to overlap.
        let [one, two] = [0, 1].map(|column| {
            let mut times = rounds.map(|round| round[row][column]);
            times.sort_by(f64::total_cmp);
            times[THREAD_ROUNDS / 2]
        });
        println!("| {} | {one:.1} | {two:.1} | {:.2} |", case().name, two / one);
        ratios.push(two / one);
    }
    let goal = table::against_goal(ratios[2], "its time on one", 1.0);
    println!("\nOn two threads the breaker takes {goal}.");
}

/// The mean time per call of threads that start together.
fn at_once<const THREADS: usize>(case: &(dyn Fn() -> Case + Sync)) -> f64 {
    let start = Barrier::new(THREADS);
    let time = || {
        let mut case = case();
        start.wait();
        nanoseconds(&mut case, THREAD_CALLS)
    };
    let times = std::thread::scope(|scope| {
        [(); THREADS].map(|()| scope.spawn(time)).map(|thread| thread.join().unwrap())
    });
    times.iter().sum::<f64>() / THREADS as f64
}
