//! Reads the rate limits that a response reports. Providers report them on every answer.

use super::hint::{list, longest, number, until, values};
use core::time::Duration;
use http::{HeaderMap, HeaderName};
use jiff::{Span, SpanRelativeTo, Timestamp};
use sfv::{List, ListEntry, Parameters, Parser};
use std::format;
use std::string::String;
use std::time::UNIX_EPOCH;
use std::vec::Vec;

/// A reset of more seconds than this, which is 31 years, is a Unix time.
const UNIX_SECONDS: u64 = 1_000_000_000;
/// From here on, it is a Unix time in milliseconds.
const UNIX_MILLISECONDS: u64 = UNIX_SECONDS * 1000;

/// One rate limit, as far as the response tells of it.
struct Limit {
    is_spent: Option<bool>,
    reset: Option<Duration>,
}

/// Whether the response says that nothing is left of some limit.
pub(super) fn any_spent(headers: &HeaderMap) -> bool {
    limits(headers).any(|limit| limit.is_spent == Some(true))
}

/// The time until the limits that ran out are reset. If none says that it did, a limit that does not
/// say what is left may be the one.
pub(super) fn reset(headers: &HeaderMap) -> Option<Duration> {
    let is_spent = any_spent(headers).then_some(true);
    let resets = limits(headers).filter(|it| it.is_spent == is_spent).filter_map(|it| it.reset);
    resets.max().filter(|wait| !wait.is_zero())
}

fn limits(headers: &HeaderMap) -> impl Iterator<Item = Limit> {
    let pairs = headers.keys().filter_map(|name| from_pair(name, headers));
    pairs.chain(values(headers, &["ratelimit"]).flat_map(from_field))
}

/// The limit that `name` tells of, if that is one of a pair such as `X-RateLimit-Remaining` and
/// `X-RateLimit-Reset`.
fn from_pair(name: &HeaderName, headers: &HeaderMap) -> Option<Limit> {
    let name = name.as_str();
    ["ratelimit-", "rate-limit-", "x-ms-user-quota-", "-limit-24hour-"]
        .iter()
        .find(|&it| name.contains(it))?;
    let word = ["remaining", "resets-after", "reset-after", "reset"]
        .into_iter()
        .find(|&word| name.contains(word))?;
    let remaining = [&*name.replace(word, "remaining")];
    let left = values(headers, &remaining).flat_map(list).filter_map(|it| it.parse::<f64>().ok());
    Some(Limit {
        // A count below zero stands for a limit that is not known.
        is_spent: left.filter(|it| it.is_finite()).map(|it| (0.0..1.0).contains(&it)).max(),
        reset: longest(headers, &[name], |text| wait(text, headers))
            .filter(|_| word != "remaining"),
    })
}

/// The limits in one `RateLimit` field, such as `"burst";r=0;t=40`.
fn from_field(line: &str) -> Vec<Limit> {
    let line: String = line.to_ascii_lowercase().split_whitespace().collect();
    let parse = |text: &str| Parser::new(text).parse::<List>().ok();
    // Earlier drafts give one limit with no name, as in `limit=10, remaining=0, reset=40`.
    let entries = parse(&line).or_else(|| parse(&format!("unnamed;{}", line.replace(',', ";"))));
    let limit = |entry| {
        let ListEntry::Item(item) = entry else { return None };
        Some(Limit {
            is_spent: count(&item.params, ["r", "remaining"]).map(|left| left == 0),
            reset: count(&item.params, ["t", "reset"]).map(Duration::from_secs),
        })
    };
    entries.into_iter().flatten().filter_map(limit).collect()
}

fn count(parameters: &Parameters, keys: [&str; 2]) -> Option<u64> {
    let (_, value) = parameters.iter().find(|(key, _)| keys.contains(&key.as_str()))?;
    i64::from(value.as_integer()?).try_into().ok()
}

/// Reads seconds, a Unix time, an ISO 8601 time with an offset, an HTTP date, `6m0s` or `00:06:00`.
fn wait(text: &str, headers: &HeaderMap) -> Option<Duration> {
    if let Some(seconds) = number(text, 1.0) {
        let since_epoch = match seconds.as_secs() {
            ..UNIX_SECONDS => return Some(seconds),
            UNIX_SECONDS..UNIX_MILLISECONDS => seconds,
            UNIX_MILLISECONDS.. => seconds / 1000,
        };
        return until(UNIX_EPOCH.checked_add(since_epoch)?, headers);
    }
    if let Ok(then) = text.parse::<Timestamp>() {
        return until(UNIX_EPOCH.checked_add(then.as_duration().try_into().ok()?)?, headers);
    }
    if let Ok(then) = httpdate::parse_http_date(text) {
        return until(then, headers);
    }
    let span: Span = text.to_ascii_lowercase().parse().ok()?;
    span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
}
