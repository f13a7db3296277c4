//! Writes each example in `docs/` that follows a line `<!-- recipe: NAME -->` to the file `NAME.rs`.
//! The tests in `network/` and `sql/` include those and run them, so the servers stay out of the manual.
//! It also writes the table of worked cases to `worked_cases.rs`, for `behaviour/doubt.rs`.

use std::{env, fs, path::Path};

const REPEATS: &str = "retry-core/src/docs/repeats.md";

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=docs");
    let folder = env::var_os("OUT_DIR").expect("cargo sets it");
    for page in fs::read_dir("docs")? {
        let page = fs::read_to_string(page?.path())?.replace("\r\n", "\n");
        for recipe in page.split("<!-- recipe: ").skip(1) {
            let (name, rest) = recipe.split_once(" -->\n```rust\n").expect("an example follows");
            let (code, _) = rest.split_once("\n```").expect("the example ends");
            fs::write(Path::new(&folder).join(format!("{name}.rs")), code)?;
        }
    }
    println!("cargo::rerun-if-changed={REPEATS}");
    fs::write(
        Path::new(&folder).join("worked_cases.rs"),
        worked_cases(&fs::read_to_string(REPEATS)?),
    )
}

/// A `check!` for each row of the table.
fn worked_cases(page: &str) -> String {
    let rows = page.lines().skip_while(|line| !line.starts_with("| options | body |")).skip(2);
    let checks = rows.take_while(|line| line.starts_with('|')).map(|row| {
        let cells: Vec<_> = row.split('|').map(|cell| cell.trim().trim_matches('`')).collect();
        format!("check!([{}] {{ {} }} {} {})", cells[1], cells[2], cells[3], cells[4] == "yes")
    });
    format!("[{}]", checks.collect::<Vec<_>>().join(",\n"))
}
