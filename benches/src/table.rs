//! Markdown tables, and how a figure stands against its goal.

pub fn header(title: &str, columns: &[&str]) {
    println!("\n| {title} | {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len() + 1));
}

pub fn against_goal(ratio: f64, peer: &str, at_most: f64) -> String {
    let verdict = if ratio <= at_most { "met" } else { "missed" };
    format!("{ratio:.2} of {peer}; goal {at_most}, {verdict}")
}
