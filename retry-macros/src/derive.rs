//! Expands `#[derive(Transient)]`.

use crate::suggest::nearest;
use crate::syntax::tokens::at;
use crate::syntax::types::{last_segment, peel, type_arguments};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{
    Attribute, Data, DeriveInput, Error, Field, Fields, Member, Meta, Path, Result, Token, Type,
    parse_quote,
};

const MARKS: [&str; 6] = ["throttled", "no_effect", "not_idempotent", "after", "inner", "with"];
const ALL_MARKS: &str = "the marks are `throttled`, `no_effect`, `not_idempotent`, `after = field`, `inner` and `with = function`";
const ONLY_NO_EFFECT: &str = "`#[permanent]` takes only `no_effect`, for a refusal that certainly did nothing: the other marks belong in `#[transient(..)]`";
const NO_WRAPPED_ERROR: &str =
    "there is no single wrapped error to ask: name its field, as in `inner = field` or `inner = 0`";

pub fn transient(input: &DeriveInput) -> TokenStream {
    let mut derive =
        Derive { krate: parse_quote!(::retry_core), inner_types: Vec::new(), may_throttle: false };
    // The impl is emitted even after an error, so that uses of the type add no errors of their own.
    let body = derive.body(input).inspect_err(|_| derive.may_throttle = true);
    let body = body.unwrap_or_else(Error::into_compile_error);

    let Derive { krate, inner_types, may_throttle } = derive;
    let mut generics = input.generics.clone();
    if generics.type_params().next().is_some() {
        let bounds = inner_types
            .iter()
            .map(|ty| -> syn::WherePredicate { parse_quote!(#ty: #krate::Transient) });
        generics.make_where_clause().predicates.extend(bounds);
    }
    let writes = comes_from_writes(&krate, &inner_types);
    let (name, (parameters, arguments, bounds)) = (&input.ident, generics.split_for_impl());
    // Under a binder, a bound that does not hold is no error. It only leaves the impl out.
    let never = quote!(#krate::__private::NeverThrottled);
    let never_throttled = (!may_throttle && generics.params.is_empty())
        .then(|| quote!(#[allow(deprecated)] impl #never for #name where #(for<'__a> #inner_types: #never,)* {}));
    quote! {
        #never_throttled

        #[automatically_derived]
        #[allow(deprecated)]
        impl #parameters #krate::Transient for #name #arguments #bounds {
            fn verdict(&self) -> #krate::Verdict { #body }

            #writes
        }
    }
}

/// The state that is collected while the body of `verdict` is written.
struct Derive {
    krate: Path,
    /// The types of `inner` fields, which a generic impl needs bounds for.
    inner_types: Vec<Type>,
    /// Whether any mark may make a verdict `throttled`, apart from those fields.
    may_throttle: bool,
}

/// The marks in one `#[transient(..)]` or `#[permanent(..)]`.
#[derive(Default)]
struct Marks<'a> {
    permanent: bool,
    seen: Vec<String>,
    flags: Vec<Path>,
    after: Option<Member>,
    inner: Option<(Member, &'a Field)>,
    with: Option<Path>,
}

impl Derive {
    fn body(&mut self, input: &DeriveInput) -> Result<TokenStream> {
        let mut attributes = Vec::new();
        for attribute in marks_of(&input.attrs) {
            match attribute.parse_args_with(crate_path) {
                Ok(path) if !is_permanent(attribute) => self.krate = path,
                _ => attributes.push(attribute),
            }
        }
        let arms = match (&input.data, attributes.first()) {
            (Data::Struct(data), _) => self.arm(&quote!(Self), &data.fields, &attributes)?,
            (Data::Enum(_), Some(attribute)) => {
                let message = if is_permanent(attribute) {
                    "put `#[permanent]` on each variant that it describes, not on the enum"
                } else {
                    "put `#[transient]` on each variant that is worth retrying, not on the enum"
                };
                return Err(Error::new_spanned(attribute, message));
            }
            (Data::Enum(data), None) => {
                let arms = data.variants.iter().map(|variant| {
                    let name = &variant.ident;
                    self.arm(
                        &quote!(Self::#name),
                        &variant.fields,
                        &marks_of(&variant.attrs).collect::<Vec<_>>(),
                    )
                });
                arms.collect::<Result<_>>()?
            }
            (Data::Union(data), _) => {
                return Err(Error::new(
                    data.union_token.span,
                    "a union cannot derive `Transient`: write the impl by hand",
                ));
            }
        };
        Ok(quote!(match *self { #arms }))
    }

    /// The match arm that gives the verdict of one variant, or of the struct.
    fn arm(
        &mut self,
        path: &TokenStream,
        fields: &Fields,
        attributes: &[&Attribute],
    ) -> Result<TokenStream> {
        if let Some(attribute) = fields.iter().flat_map(|field| marks_of(&field.attrs)).next() {
            let message = if is_permanent(attribute) {
                "put `#[permanent]` on the variant or the struct, not on a field"
            } else {
                "put this on the variant or the struct, and name the field there, as in `#[transient(after = field)]` or `#[transient(inner = field)]`"
            };
            return Err(Error::new_spanned(attribute, message));
        }
        let krate = &self.krate;
        let marks = match attributes {
            [] => return Ok(quote!(#path { .. } => #krate::Verdict::stop(),)),
            [attribute] => Marks::parse(attribute, fields)?,
            [first, second, ..] if is_permanent(first) || is_permanent(second) => {
                let message =
                    "a failure has one verdict: keep one `#[transient]` or one `#[permanent]`";
                return Err(Error::new_spanned(second, message));
            }
            [_, second, ..] => {
                return Err(Error::new_spanned(
                    second,
                    "join the marks in one attribute, as in `#[transient(throttled, no_effect)]`",
                ));
            }
        };
        self.may_throttle |= marks.seen.iter().any(|mark| mark == "throttled" || mark == "with");
        let (member, verdict) = if let Some(judge) = marks.with {
            let (member, _) = marks
                .inner
                .or_else(|| wrapped_field(fields))
                .ok_or_else(|| Error::new_spanned(&judge, NO_WRAPPED_ERROR))?;
            (Some(member), quote_spanned!(at(judge.span())=> #judge(__field)))
        } else if let Some((member, field)) = marks.inner {
            self.inner_types.push(field.ty.clone());
            (
                Some(member),
                quote_spanned!(at(field.ty.span())=> #krate::Transient::verdict(__field)),
            )
        } else {
            let flags = &marks.flags;
            let after = marks.after.as_ref().map(|member| quote_spanned!(at(member.span())=> .after(#krate::__private::hint(__field))));
            let decision = if marks.permanent { quote!(stop) } else { quote!(retry) };
            (marks.after, quote!(#krate::Verdict::#decision() #(.#flags())* #after))
        };
        let binding =
            member.map(|member| quote_spanned!(at(member.span())=> #member: ref __field,));
        Ok(quote!(#path { #binding .. } => #verdict,))
    }
}

impl<'a> Marks<'a> {
    fn parse(attribute: &Attribute, fields: &'a Fields) -> Result<Self> {
        let mut marks = Self { permanent: is_permanent(attribute), ..Self::default() };
        match &attribute.meta {
            Meta::Path(_) => return Ok(marks),
            Meta::NameValue(_) => {
                return Err(Error::new_spanned(
                    attribute,
                    "write `#[transient]` to retry this, or `#[permanent]` to stop",
                ));
            }
            Meta::List(_) => {}
        }
        attribute.parse_nested_meta(|meta| marks.parse_one(&meta, fields))?;
        Ok(marks)
    }

    fn parse_one(&mut self, meta: &ParseNestedMeta, fields: &'a Fields) -> Result<()> {
        let (name, has_value) =
            (meta.path.to_token_stream().to_string(), meta.input.peek(Token![=]));
        match name.as_str() {
            _ if self.seen.contains(&name) => {
                return Err(meta.error(format!("`{name}` is given twice: remove one")));
            }
            _ if self.permanent && name != "no_effect" => return Err(meta.error(ONLY_NO_EFFECT)),
            "throttled" | "no_effect" | "not_idempotent" if has_value => {
                return Err(meta.error(format!("write `{name}` alone, or leave it out")));
            }
            "throttled" | "no_effect" | "not_idempotent" => self.flags.push(meta.path.clone()),
            "after" => self.after = Some(named_field(meta, fields, "after")?.0),
            "with" => {
                let usage =
                    "`with` names a `fn(&Field) -> Verdict`, as in `with = judge`, with no quotes";
                self.with = Some(
                    meta.value()
                        .and_then(syn::parse::ParseBuffer::parse)
                        .map_err(|_| meta.error(usage))?,
                );
            }
            "inner" if has_value => self.inner = Some(named_field(meta, fields, "inner")?),
            "inner" => {
                self.inner =
                    Some(wrapped_field(fields).ok_or_else(|| meta.error(NO_WRAPPED_ERROR))?);
            }
            _ => {
                let guess = nearest(&name, MARKS).map(|mark| format!("did you mean `{mark}`?"));
                let advice = guess.as_deref().unwrap_or(ALL_MARKS);
                return Err(meta.error(format!("unknown mark `{name}`: {advice}")));
            }
        }
        self.seen.push(name);
        let whole = self.seen.iter().find(|mark| *mark == "inner" || *mark == "with");
        if let Some(whole) = whole.filter(|_| !self.flags.is_empty() || self.after.is_some()) {
            return Err(meta.error(format!("`{whole}` takes the whole verdict from the wrapped error: remove it or the other marks")));
        }
        Ok(())
    }
}

fn marks_of(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("transient") || is_permanent(attribute))
}

fn is_permanent(attribute: &Attribute) -> bool {
    attribute.path().is_ident("permanent")
}

fn crate_path(input: syn::parse::ParseStream) -> Result<Path> {
    input.parse::<Token![crate]>()?;
    input.parse::<Token![=]>()?;
    input.call(Path::parse_mod_style)
}

fn named_field<'a>(
    meta: &ParseNestedMeta,
    fields: &'a Fields,
    mark: &str,
) -> Result<(Member, &'a Field)> {
    let usage = format!("`{mark}` names a field, as in `{mark} = field` or `{mark} = 0`");
    let member: Member =
        meta.value().and_then(syn::parse::ParseBuffer::parse).map_err(|_| meta.error(&usage))?;
    match fields.members().zip(fields).find(|(known, _)| *known == member) {
        Some((_, field)) => Ok((member, field)),
        None => Err(Error::new_spanned(member, format!("there is no such field here: {usage}"))),
    }
}

/// The field that holds the wrapped error: the only one, or the one that thiserror takes as the
/// source.
fn wrapped_field(fields: &Fields) -> Option<(Member, &Field)> {
    fields.members().zip(fields).find(|(_, field)| {
        fields.len() == 1
            || field.ident.as_ref().is_some_and(|name| name == "source")
            || field.attrs.iter().any(|attribute| {
                attribute.path().is_ident("source") || attribute.path().is_ident("from")
            })
    })
}

/// The method that says whether any wrapped error comes from writes, if the type wraps any.
///
/// It asks only through `declared`, so that a field which is not `Transient` is still one error.
fn comes_from_writes(krate: &Path, wrapped: &[Type]) -> Option<TokenStream> {
    let ask = |ty: &Type| quote!(#krate::__private::declared::<::core::result::Result<(), #ty>>());
    let questions = wrapped.iter().map(|ty| {
        let pointer = last_segment(ty).filter(|it| it.ident == "Box" || it.ident == "Arc");
        let target = pointer.and_then(|pointer| type_arguments(pointer).next());
        match target.filter(|ty| !matches!(peel(ty), Type::TraitObject(_))).map(ask) {
            Some(target) => quote!(pointers > 0 && #target.writes(pointers - 1)),
            None => {
                let ty = ask(ty);
                quote!(#ty.writes(pointers))
            }
        }
    });
    (!wrapped.is_empty())
        .then(|| quote!(fn comes_from_writes(pointers: u8) -> bool { #(#questions)||* }))
}
