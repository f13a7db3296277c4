//! Writes seeded random bodies of several steps, each in three styles. `src/main.rs` runs them.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use std::fmt::Write;

const BODIES: u64 = 150;

/// `S` stands for a blocking step, `A` for the future of one, and `B` for further statements.
const STATEMENTS: [&str; 46] = [
    "S?;",
    "A.await?;",
    "A.await.map_err(|error| error)?;",
    "let result = S; result?;",
    "let future = A; future.await?;",
    "if let Err(error) = S { return Err(error); }",
    "match S { Ok(()) => { B } Err(error) => return Err(error) }",
    "if S.is_err() { B }",
    "let _ = A.await;",
    "assert_eq!(S?, ());",
    "attempt_to!(S);",
    "S.and_then(|()| S)?;",
    "(0..2).try_for_each(|turn| { let run = run * 2 + turn; S })?;",
    "try_join(A, A).await?;",
    "async { B S }.await?;",
    "let later = async { B A.await }; later.await?;",
    "let helper = || { S?; S }; helper()?;",
    "let result = S; if let Err(error) = &result { return Err(error.kind().into()); }",
    "match (S, S) { (Ok(()), Ok(())) => {} (Err(error), _) | (_, Err(error)) => return Err(error) }",
    "let (first, second) = (S, S); first?; second?;",
    "let [first, second] = [S, S]; first.and(second)?;",
    "let both = (S, S); both.0?; both.1?;",
    "let held = Held { result: S }; held.result?;",
    "let mut held = Held { result: Ok(()) }; held.result = S; held.result?;",
    "let result; result = S; { B } result?;",
    "let result = Some(S); result.unwrap()?;",
    "if matches!(S, Err(_)) { B }",
    "if S.map_err(drop) == Ok(()) { B }",
    "if S.is_ok_and(|()| true) { B }",
    "if let Some(error) = S.err() { return Err(error); }",
    "S.ok();",
    "let mut all = vec![]; all.push(S); { B } for result in all { result?; }",
    "let mut all = vec![S]; all.push(S); all.pop().unwrap()?;",
    "let all = [S, S]; if all.iter().any(|result| result.is_err()) { B }",
    "let all = [S, S]; if all[0].is_err() { B }",
    "for result in [0, 1].map(|turn| { let run = run * 2 + turn; S }) { result?; }",
    "let mut all = (0..2).map(|turn| { let run = run * 2 + turn; S }); while let Some(result) = all.next() { result?; }",
    "(0..2).map(|turn| { let run = run * 2 + turn; S }).last().unwrap()?;",
    "Some(()).map(|()| S).transpose()?;",
    "true.then(|| S).transpose()?;",
    "if let Some(Err(error)) = Some(()).map(|()| S) { return Err(error); }",
    "Some(()).into_iter().for_each(|()| if S.is_err() {});",
    "let both = S.and_then(|()| S); drop(both);",
    "if bank.chance(0.5) { B } else { B }",
    "for turn in 0..2 { let run = run * 2 + turn; B }",
    "let mut turn = 0; while turn < 2 { let run = run * 2 + turn; turn += 1; B }",
];

const ENDINGS: [&str; 5] = ["Ok(())", "S", "A.await", "return S;", "Ok(A.await?)"];

struct Writer {
    rng: SmallRng,
    steps: u32,
}

impl Writer {
    fn statements(&mut self, depth: u32) -> String {
        let allowed: Vec<_> =
            STATEMENTS.iter().filter(|it| depth < 2 || !it.contains('B')).collect();
        let mut pick = |_| {
            let form = allowed.choose(&mut self.rng).unwrap();
            self.fill(form, depth)
        };
        (0..2 - depth.min(1)).map(&mut pick).collect()
    }

    fn fill(&mut self, form: &str, depth: u32) -> String {
        let mut part = |word: &str| match word {
            "B" => self.statements(depth + 1),
            "S" | "A" => {
                self.steps += 1;
                let kind = ["Read", "Keyed", "Transfer"][self.rng.random_range(0..3)];
                let function = if word == "S" { "step" } else { "step_async" };
                format!("{function}(bank, Kind::{kind}, ({}, run))", self.steps)
            }
            other => other.to_string(),
        };
        let letters: Vec<_> = form.chars().collect();
        letters
            .chunk_by(|a, b| a.is_alphabetic() && b.is_alphabetic())
            .map(|word| part(&String::from_iter(word)))
            .collect()
    }
}

fn main() {
    let (mut functions, mut list) = (String::new(), String::new());
    for seed in 0..BODIES {
        let mut writer = Writer { rng: SmallRng::seed_from_u64(seed), steps: 0 };
        let ending = ENDINGS.choose(&mut writer.rng).unwrap();
        let body = writer.statements(0) + &writer.fill(ending, 0);
        let function = format!(
            "async fn body_{seed}(bank: &Bank) -> Result<(), RetryError<io::Error>> {{ let run = 1; {body} }}"
        );
        writeln!(functions, "#[retrying(sleep = |_| async {{}}, idempotent = STYLE)] {function}")
            .unwrap();
        write!(list, "|bank| finish(body_{seed}(bank)),").unwrap();
    }
    let source = format!("{functions} pub const BODIES: &[fn(&Bank) -> Outcome] = &[{list}];");
    let folder = std::env::var("OUT_DIR").unwrap();
    for (name, option) in [
        ("natural", "idempotent = false"),
        ("uncounted", "idempotent = false, effect = from_error"),
        ("nested", "effect = from_error"),
    ] {
        std::fs::write(format!("{folder}/{name}.rs"), source.replace("idempotent = STYLE", option))
            .unwrap();
    }
}
