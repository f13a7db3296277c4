//! The real sleep, clock and rng, where the target has them.
//!
//! Both modules define the macro `__real!`, through which the attribute asks for them.

#[cfg(feature = "std")]
pub(crate) mod cancel;
#[cfg(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown"))))]
mod os;
#[cfg(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown"))))]
pub use os::*;

#[cfg(not(all(feature = "std", not(all(target_family = "wasm", target_os = "unknown")))))]
mod bare;
