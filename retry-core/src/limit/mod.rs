//! What many calls share, so that together they do not overload a provider.

mod breaker;
mod budget;

pub use breaker::Breaker;
pub use budget::Budget;
