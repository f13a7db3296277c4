//! One module for each library, behind the feature of its name.

#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "reqwest")]
pub mod reqwest;
#[cfg(feature = "sqlx")]
pub mod sqlx;
#[cfg(feature = "tonic")]
pub mod tonic;
#[cfg(any(feature = "reqwest", feature = "tonic"))]
mod transport;

/// The verdict on a library's error that an `io::Error` wraps. This is all that the rest of the crate asks here.
#[cfg(feature = "std")]
#[cfg_attr(not(feature = "reqwest"), allow(unused_variables))]
pub(crate) fn verdict(error: &(dyn core::error::Error + 'static)) -> Option<crate::Verdict> {
    #[cfg(feature = "reqwest")]
    if let Some(error) = error.downcast_ref::<::reqwest::Error>() {
        return Some(crate::Transient::verdict(error));
    }
    None
}
