//! The worlds that the manual cites, and the bounds on their figures.

pub mod breaker;
pub mod endpoints;
pub mod hedge;
pub mod overload;
pub mod rate_limits;

use crate::{World, in_parallel};

/// The most that one figure of a world may be.
pub struct Bound {
    pub case: &'static str,
    pub world: World,
    pub figure: Figure,
    pub at_most: f64,
}

/// What a figure is called, and how it is measured.
pub type Figure = (&'static str, fn(&World) -> f64);

impl Bound {
    fn new(case: &'static str, world: &World, figure: Figure, at_most: f64) -> Self {
        Self { case, world: world.clone(), figure, at_most }
    }

    /// The worst figure of this many seeds.
    pub fn worst(&self, seeds: u64) -> f64 {
        let figures = in_parallel(0..seeds, |seed| self.figure.1(&self.world.with_seed(seed)));
        figures.into_iter().fold(0.0, f64::max)
    }
}
