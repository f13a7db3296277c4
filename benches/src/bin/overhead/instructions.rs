//! Instructions per call. The program runs itself under callgrind to count them.

use anyhow::{Context, Result, ensure};
use retry_benches::cases::{Case, with_groups};
use retry_benches::table;
use std::hint::black_box;
use std::path::Path;
use std::{fs, process::Command};

pub const UNDER_CALLGRIND: &str = "under-callgrind";
/// Each case leaves its profile here, for `callgrind_annotate --threshold=100`.
const PROFILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/profiles");

pub fn report(filter: &str) -> Result<()> {
    with_groups(filter, |groups| {
        run_callgrind(filter)?;
        let mut dumps = 1..;
        for group in groups {
            let totals = (group.cases.iter().zip(&mut dumps))
                .map(|(case, dump)| read_profile(dump, group.title, case.name))
                .collect::<Result<Vec<_>>>()?;
            let calls = f64::from(group.calls);
            let added: Vec<_> =
                totals.iter().map(|total| ((total - totals[0]) / calls).round()).collect();
            table::header(group.title, &["instructions", "against the goal"]);
            println!("| {} | {:.0} | |", group.cases[0].name, totals[0] / calls);
            for (index, case) in group.cases.iter().enumerate().skip(1) {
                let goal = group.against_goal(index, &added);
                println!("| {} | {:+} | {goal} |", case.name, added[index]);
            }
        }
        Ok(())
    })
}

pub fn run_counted(filter: &str) -> Result<()> {
    with_groups(filter, |groups| {
        for group in groups {
            for mut case in group.cases {
                case.repeat(1);
                counted_by_callgrind(&mut case, group.calls);
            }
        }
        Ok(())
    })
}

#[inline(never)]
fn counted_by_callgrind(case: &mut Case, calls: u32) {
    case.repeat(calls);
    // This keeps the call above from becoming a jump, which would hide where the function ends.
    black_box(());
}

/// Leaves one numbered dump for each case, in the order of the cases.
fn run_callgrind(filter: &str) -> Result<()> {
    let counted = std::any::type_name_of_val(&counted_by_callgrind);
    fs::create_dir_all(PROFILES)?;
    let output = Command::new("valgrind")
        .args(["--tool=callgrind", "--callgrind-out-file=dump"])
        .args([format!("--toggle-collect={counted}"), format!("--dump-after={counted}")])
        .arg(std::env::current_exe()?)
        .args([UNDER_CALLGRIND, filter])
        .current_dir(PROFILES)
        .output()
        .context("running valgrind: is it installed?")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// Names a dump after its case, and gives its total of instructions.
fn read_profile(dump: u32, title: &str, case: &str) -> Result<f64> {
    let words =
        [title, case].into_iter().flat_map(|name| name.split(|c: char| !c.is_alphanumeric()));
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let path = Path::new(PROFILES).join(name);
    fs::rename(path.with_file_name(format!("dump.{dump}")), &path)?;
    let profile = fs::read_to_string(&path)?;
    let total = profile.lines().find_map(|line| line.strip_prefix("totals: "));
    Ok(total.context("callgrind wrote no total")?.parse()?)
}
