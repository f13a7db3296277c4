//! The front ends. Each asks a `Call`, runs the attempt and sleeps.

pub(crate) mod retrier;
#[cfg(all(feature = "tower", not(all(target_family = "wasm", target_os = "unknown"))))]
pub mod tower;
