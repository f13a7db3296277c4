//! What many calls share, so that together they do not overload a provider.

mod budget;

pub use budget::Budget;
