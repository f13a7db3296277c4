//! Suggestions for a misspelled name.

/// The one of `known` that `typo` most likely stands for.
pub fn nearest<'a>(typo: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typo = typo.to_lowercase();
    let distances = known.into_iter().map(|name| (strsim::osa_distance(&typo, name), name));
    distances
        .min()
        .filter(|(distance, name)| *distance <= (name.len() / 3).max(2))
        .map(|(_, name)| name)
}
