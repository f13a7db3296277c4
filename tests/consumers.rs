//! Builds and runs the programs in `tests/consumers/`, each with only its own features.

use std::path::Path;
use std::process::Command;

/// Whether the command succeeded, and what it printed.
fn cargo(arguments: &str) -> (bool, String) {
    let output = Command::new(env!("CARGO"))
        .args(arguments.split(' '))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/consumers"))
        .env("CARGO_TARGET_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/consumers"))
        .output()
        .unwrap();
    (
        output.status.success(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    )
}

#[test]
fn costs_with_the_default_features() {
    let (passed, log) = cargo("test -p plain --test costs");
    assert!(passed, "{log}");
}

#[test]
fn begin_is_not_guarded_without_sqlx() {
    let (passed, log) = cargo("test -p plain --test no_sql");
    assert!(passed, "{log}");
}

#[test]
fn no_generated_body_repeats_a_transfer_or_hides_a_booking() {
    let (passed, log) = cargo("run -p bodies");
    assert!(passed, "{log}");
}

#[test]
fn policies_load_from_json_with_arbitrary_precision() {
    let (passed, log) = cargo("test -p precise-json");
    assert!(passed, "{log}");
}

#[test]
fn it_retries_without_std() {
    let (passed, log) = cargo("run -p bare");
    assert!(passed, "{log}");
}

#[test]
fn it_links_without_std_or_an_allocator() {
    let (passed, log) =
        cargo("rustc -p bare --lib --features standalone --crate-type staticlib -- -C panic=abort");
    assert!(passed, "{log}");
}

#[test]
fn without_std_a_missing_sleep_clock_or_rng_is_a_compile_error() {
    let (passed, log) = cargo("check -p bare --lib --features incomplete --message-format short");
    assert!(!passed);
    for option in ["`sleep`", "`clock`", "`rng`"] {
        for form in ["there is no default", "this call needs"] {
            let says = |line: &&str| {
                line.split_once(form)
                    .is_some_and(|(_, rest)| rest.split(':').next().unwrap().contains(option))
            };
            assert_eq!(log.lines().filter(says).count(), 1, "{form} {option}:\n{log}");
        }
    }
}

/// Whether each line of `covered` ran, for the lines that coverage sees.
fn coverage(features: &str) -> Vec<(usize, bool)> {
    let (passed, log) =
        cargo(&format!("rustc -p covered --features={features} -- -C instrument-coverage"));
    assert!(passed, "{log}");
    let target = concat!(env!("CARGO_TARGET_TMPDIR"), "/consumers");
    let run = |command: &mut Command| {
        let output = command.current_dir(target).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let libraries = run(Command::new("rustc").args(["--print", "target-libdir"]));
    let tool = |name| Command::new(Path::new(libraries.trim()).with_file_name("bin").join(name));
    let program = format!("{target}/debug/covered");
    run(Command::new(&program).env("LLVM_PROFILE_FILE", "covered.profraw"));
    run(tool("llvm-profdata").args(["merge", "covered.profraw", "-o", "covered.profdata"]));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/consumers/covered/src/main.rs");
    let export = ["export", "-format=lcov", "-instr-profile=covered.profdata", &program, source];
    let report = run(tool("llvm-cov").args(export));
    let lines = report.lines().filter_map(|line| line.strip_prefix("DA:")?.split_once(','));
    lines.map(|(line, count)| (line.parse().unwrap(), count != "0")).collect()
}

#[test]
#[ignore = "needs rustup's llvm-tools"]
fn coverage_sees_the_same_lines_as_without_the_attribute() {
    let source: Vec<_> = include_str!("consumers/covered/src/main.rs").lines().collect();
    let (without, mut with) = (coverage(""), coverage("retry"));
    with.retain(|(line, _)| !source[line - 1].contains("#[cfg_attr"));
    assert!(without.iter().any(|(_, ran)| !ran));
    assert_eq!(with, without);
}
