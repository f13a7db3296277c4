//! Code size and build time.

use crate::generated::Crate;
use anyhow::Result;
use retry_benches::table;

const FUNCTIONS: u32 = 200;
const ROUNDS: u32 = 3;

pub fn report_size() -> Result<()> {
    let [bare, libraries @ ..] = Crate::all()?;
    let bare = bytes_per_function(&bare)?;
    table::header("release bytes added to each function", &["sync", "async"]);
    for library in libraries {
        let bytes = bytes_per_function(&library)?;
        println!("| {} | {:.0} | {:.0} |", library.name(), bytes[0] - bare[0], bytes[1] - bare[1]);
    }
    Ok(())
}

/// Starts from a few functions of each kind, so that the code they all share is not counted.
fn bytes_per_function(library: &Crate) -> Result<[f64; 2]> {
    let bytes = |sync, asynchronous| {
        library.build(10 + sync, 10 + asynchronous, "--release")?;
        library.release_bytes()
    };
    let few = bytes(0, 0)?;
    Ok([bytes(FUNCTIONS, 0)?, bytes(0, FUNCTIONS)?].map(|many| (many - few) / f64::from(FUNCTIONS)))
}

pub fn report_time() -> Result<()> {
    let crates = Crate::all()?;
    let (mut cold, mut many) = ([f64::MAX; 3], [f64::MAX; 3]);
    // The crates take turns and keep their best round, so that noise falls on all alike.
    for _ in 0..ROUNDS {
        for (index, library) in crates.iter().enumerate() {
            library.clean_debug_build()?;
            cold[index] = cold[index].min(library.build(0, 1, "-j1")?);
            many[index] = many[index].min(library.build(FUNCTIONS / 2, FUNCTIONS / 2, "-j1")?);
        }
    }

    let goal = table::against_goal(cold[1] / cold[2], crates[2].name(), 1.3);
    let columns = ["seconds added to 200 functions", "crates", "seconds cold", "against the goal"];
    table::header("debug build", &columns);
    for (index, goal) in [(1, goal.as_str()), (2, "")] {
        println!(
            "| {} | {:.2} | {} | {:.1} | {goal} |",
            crates[index].name(),
            many[index] - many[0],
            crates[index].dependencies()?,
            cold[index],
        );
    }
    Ok(())
}
