//! The calls that empty a place, or stream from or into one.
//!
//! A single `read` or `write_all` is not among them, because every client that holds a socket
//! makes those.

use super::contents;
use super::places::{Access, Place, Scope, method_call};
use crate::syntax::tokens::{is_ident, is_punct};
use proc_macro2::{Ident, TokenTree};
use syn::{Error, Result};

/// `mem::take(&mut place)`, `other.append(&mut place)`, `io::copy(&mut place, ..)` and the like.
pub fn check_function(
    scope: &Scope,
    name: &str,
    before: &[TokenTree],
    rest: &[TokenTree],
) -> Result<()> {
    let [TokenTree::Ident(call), TokenTree::Group(arguments), ..] = rest else { return Ok(()) };
    let is_method = is_punct(before.last(), '.');
    let module = before.len().checked_sub(3).map(|index| &before[index]);
    let (count, refusal): (_, fn(&Ident, Place) -> Error) = match name {
        "append" if is_method && is_ident(contents(arguments).get(1), "mut") => (1, emptied),
        // Those of `fs` take paths.
        _ if is_method || is_ident(module, "fs") => return Ok(()),
        "take" | "replace" => (1, emptied),
        "swap" => (2, emptied),
        "copy" | "copy_buf" | "copy_bidirectional" => (2, streamed),
        "read_to_string" | "from_reader" | "to_writer" | "to_writer_pretty" => (1, streamed),
        _ => return Ok(()),
    };
    for argument in contents(arguments).split(|token| is_punct(Some(token), ',')).take(count) {
        // `&mut &self.file` moves the position of a file, and `&mut &self.bytes[..]` of a copy.
        let is_handle = matches!(argument, [_, _, and, TokenTree::Ident(_), .., last]
            if is_punct(Some(and), '&') && !matches!(last, TokenTree::Group(_)));
        let is_slice = !is_handle && is_punct(argument.get(2), '&');
        match scope.whole_place(argument) {
            Some(place) if is_handle || (place.access == Access::Mutable && !is_slice) => {
                return Err(refusal(call, place));
            }
            _ => {}
        }
    }
    Ok(())
}

/// `place.drain(..)` and its relatives. `is_bound` says that a pattern takes the value.
pub fn check_method(scope: &Scope, tokens: &[TokenTree], is_bound: bool) -> Result<()> {
    let Some((place, rest)) = scope.place(tokens) else { return Ok(()) };
    let Some((method, arguments, after)) = method_call(rest) else { return Ok(()) };
    let (is_mutable, arguments) = (place.access == Access::Mutable, contents(arguments));
    let name = method.to_string();
    let streams = match name.as_str() {
        "by_ref" | "read_to_end" => is_mutable,
        // A client of a file system has this method too, and gives it a path.
        "read_to_string" => is_mutable && is_ident(arguments.get(1), "mut"),
        _ => false,
    };
    let empties = match name.as_str() {
        "recv" | "try_recv" | "recv_timeout" | "recv_many" | "recv_async" | "blocking_recv"
        | "try_iter" => true,
        "take" | "pop" => place.access != Access::Fresh && arguments.is_empty(),
        "drain" | "extract_if" | "split_off" | "split_to" | "pop_front" | "pop_back"
        | "pop_first" | "pop_last" => is_mutable,
        "next" | "try_next" | "split" => is_mutable && arguments.is_empty(),
        // A request to delete something has the same name, but it is awaited or tried.
        "remove" | "swap_remove" | "remove_entry" => {
            is_mutable
                && is_bound
                && !is_punct(after.first(), '?')
                && !is_ident(after.get(1), "await")
        }
        _ => false,
    };
    match (streams, empties) {
        (true, _) => Err(streamed(method, place)),
        (_, true) => Err(emptied(method, place)),
        _ => Ok(()),
    }
}

fn emptied(call: &Ident, Place { root, .. }: Place) -> Error {
    let message = format!(
        "a retry would not find what `{call}` takes out of `{root}`, and could succeed without it: take it once, as in `per_call(batch = mem::take(&mut self.batch))`, or add `keep({root})` if the body puts it back or the next attempt should go on from there"
    );
    Error::new(call.span(), message)
}

fn streamed(call: &Ident, Place { root, .. }: Place) -> Error {
    let message = format!(
        "`{call}` would leave a stream of `{root}` half-used, and a retry could succeed with data missing or repeated: read the data once with `per_call`, or return it in a buffer, or add `keep({root})` if the body rewinds, reopens or resumes the stream"
    );
    Error::new(call.span(), message)
}
