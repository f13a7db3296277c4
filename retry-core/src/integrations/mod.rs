//! One module for each library, behind the feature of its name.

#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "reqwest")]
mod reqwest;
#[cfg(feature = "tonic")]
pub mod tonic;
