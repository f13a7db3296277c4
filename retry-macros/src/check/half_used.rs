//! Streams and receivers of crates that the core does not depend on, and so cannot ask the type
//! about. This goes by spelling. A wrong guess can only refuse.

use crate::function::{Function, Kind};
use crate::options::Options;
use crate::syntax::types::{last_segment, peel, type_arguments};
use syn::{Error, Generics, Result, Type, TypeParamBound, WherePredicate};

/// Traits of `futures` and `bytes` whose use moves a position.
const TRAITS: [&str; 9] = [
    "AsyncRead",
    "AsyncBufRead",
    "AsyncWrite",
    "Buf",
    "BufMut",
    "Sink",
    "Stream",
    "TryStream",
    "FusedStream",
];

/// Types that are half-used if what they hold is.
const HOLDERS: [&str; 10] =
    ["Arc", "Box", "BufReader", "BufWriter", "Fuse", "Mutex", "Option", "Peekable", "Pin", "Take"];

pub fn check(options: &Options, function: &Function) -> Result<()> {
    for binding in &function.bindings {
        let name = &binding.name;
        let is_half_used = match &binding.kind {
            Kind::Lent(_, Some(pointee)) => {
                holds(pointee, &|ty| is_receiver(ty) || is_stream(ty, &function.sig.generics))
            }
            _ => binding.ty().is_some_and(|ty| holds(ty, &is_receiver)),
        };
        if is_half_used && function.uses(binding) && !options.keep.contains(name) {
            let message = format!(
                "a retry would find `{name}` half-used, and could succeed with data missing or repeated: pass or return the data in a buffer, or add `keep({name})` if the body rewinds or resumes it"
            );
            return Err(Error::new(name.span(), message));
        }
    }
    Ok(())
}

fn holds(ty: &Type, is_sought: &dyn Fn(&Type) -> bool) -> bool {
    match (peel(ty), last_segment(ty)) {
        (Type::Reference(reference), _) => holds(&reference.elem, is_sought),
        (_, Some(holder)) if HOLDERS.iter().any(|name| holder.ident == name) => {
            type_arguments(holder).any(|ty| holds(ty, is_sought))
        }
        (ty, _) => is_sought(ty),
    }
}

/// A `Receiver` with no type argument is more likely a payee, and `watch` loses no value.
fn is_receiver(ty: &Type) -> bool {
    let Type::Path(ty) = ty else { return false };
    let mut segments = ty.path.segments.iter().rev();
    segments.next().is_some_and(|last| {
        last.ident.to_string().ends_with("Receiver") && !last.arguments.is_none()
    }) && segments.next().is_none_or(|module| module.ident != "watch")
}

fn is_stream(ty: &Type, generics: &Generics) -> bool {
    let is_stream_trait = |bound: &TypeParamBound| {
        let TypeParamBound::Trait(bound) = bound else { return false };
        let name = bound.path.segments.last().map(|segment| segment.ident.to_string());
        name.is_some_and(|name| TRAITS.contains(&name.trim_end_matches("Ext")))
    };
    match (ty, last_segment(ty).map(|segment| &segment.ident)) {
        (Type::ImplTrait(ty), _) => ty.bounds.iter().any(is_stream_trait),
        (Type::TraitObject(ty), _) => ty.bounds.iter().any(is_stream_trait),
        (_, Some(name))
            if name == "BoxStream"
                || name == "LocalBoxStream"
                || name == "Streaming"
                || name == "Bytes" =>
        {
            true
        }
        (_, Some(name)) => {
            let inline = generics
                .type_params()
                .filter(|param| param.ident == *name)
                .flat_map(|param| &param.bounds);
            let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
            let in_where = predicates.filter_map(|predicate| match predicate {
                WherePredicate::Type(predicate)
                    if last_segment(&predicate.bounded_ty)?.ident == *name =>
                {
                    Some(&predicate.bounds)
                }
                _ => None,
            });
            inline.chain(in_where.flatten()).any(is_stream_trait)
        }
        _ => false,
    }
}
