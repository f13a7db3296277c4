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
