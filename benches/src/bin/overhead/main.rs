//! Measures retry-core beside its peers and prints Markdown. `docs/performance.md` has the method.
//!
//! The first argument names one section to run alone. A second one keeps only the tables of
//! `instructions` or `time` whose title contains it, as in `instructions success`.

mod build;
mod generated;
mod instructions;
mod time;

use anyhow::{Result, bail};

const SECTIONS: [&str; 5] = ["instructions", "time", "threads", "size", "build"];

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    match arguments.next() {
        Some(section) => run(&section, &arguments.next().unwrap_or_default()),
        None => SECTIONS.iter().try_for_each(|section| run(section, "")),
    }
}

fn run(section: &str, filter: &str) -> Result<()> {
    match section {
        "instructions" => instructions::report(filter),
        instructions::UNDER_CALLGRIND => instructions::run_counted(filter),
        "time" => time::report(filter),
        "threads" => {
            time::report_threads();
            Ok(())
        }
        "size" => build::report_size(),
        "build" => build::report_time(),
        _ => bail!("there is no section {section:?}: name one of {SECTIONS:?}"),
    }
}
