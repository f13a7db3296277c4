//! The calls that empty a place, or stream from or into one.

use super::contents;
use super::places::{Access, Place, Scope, method_call};
use crate::syntax::tokens::{is_ident, is_punct};
use proc_macro2::{Delimiter, Ident, TokenTree};
use syn::{Error, Result};

/// `mem::take(&mut place)`, `other.append(&mut place)`, `io::copy(&mut place, ..)` and the like.
pub fn check_function(
    scope: &Scope,
    name: &str,
    before: &[TokenTree],
    rest: &[TokenTree],
) -> Result<()> {
    if let [TokenTree::Ident(call), bang, TokenTree::Group(arguments), ..] = rest {
        let is_write = matches!(name, "write" | "writeln") && is_punct(Some(bang), '!');
        let arguments = contents(arguments);
        let target =
            arguments.split(|token| is_punct(Some(token), ',')).next().filter(|_| is_write);
        let place = target.and_then(|target| part(scope, target));
        return place.map_or(Ok(()), |place| Err(streamed(call, place)));
    }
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

/// `self.file.write_all(..)`, `(&self.socket).read_exact(..)` and their relatives.
pub fn check_transfer(scope: &Scope, tokens: &[TokenTree]) -> Result<()> {
    let (receiver, rest) = match tokens {
        [TokenTree::Group(group), rest @ ..] => (contents(group), rest),
        _ => {
            let length = tokens.len() - scope.place(tokens).map_or(tokens, |(_, rest)| rest).len();
            (tokens[..length].to_vec(), &tokens[length..])
        }
    };
    let Some((method, arguments, _)) = method_call(rest) else { return Ok(()) };
    match part(scope, &receiver) {
        Some(place) if is_transfer(&method.to_string(), &contents(arguments)) => {
            Err(streamed(method, place))
        }
        _ => Ok(()),
    }
}

/// The methods of std's and tokio's readers and writers. A client of a store has a `read` and a
/// `write` too, so those count only with a buffer to fill.
fn is_transfer(method: &str, arguments: &[TokenTree]) -> bool {
    let Some(unit) = method.strip_prefix("read_").or(method.strip_prefix("write_")) else {
        return method == "read" && is_ident(arguments.get(1), "mut");
    };
    let bits = unit.trim_end_matches("_le").strip_prefix(['u', 'i', 'f']);
    bits.is_some_and(|bits| bits.parse::<u8>().is_ok())
        || matches!(
            unit,
            "all" | "all_buf" | "buf" | "exact" | "fmt" | "line" | "until" | "vectored"
        ) && !arguments.is_empty()
}

/// A lasting place that is reached from a binding. The compiler is asked about the binding itself.
fn part<'a>(scope: &Scope<'a>, tokens: &[TokenTree]) -> Option<Place<'a>> {
    let place = scope.whole_place(tokens).filter(|place| place.access != Access::Fresh)?;
    let is_prefix =
        |token: &&TokenTree| matches!(token, TokenTree::Punct(_)) || is_ident(Some(token), "mut");
    match tokens.iter().skip_while(is_prefix).collect::<Vec<_>>()[..] {
        [TokenTree::Ident(name)] if name == place.root => None,
        // `&self.bytes[..]` is a new reader each time.
        [.., TokenTree::Group(index)]
            if index.delimiter() == Delimiter::Bracket && is_punct(tokens.first(), '&') =>
        {
            None
        }
        _ => Some(place),
    }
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
