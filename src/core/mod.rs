//! Everything but the command line. Nothing here prints.

pub mod api;
pub mod base;
pub mod checks;
pub mod console;
pub mod host;
pub mod inspect;
pub mod journal;
pub mod model;
pub mod ops;
pub mod pipeline;
pub mod settings;
pub mod snapshot;
pub mod step;
pub mod store;
pub mod twin;
pub mod view;

/// Property tests see the same cases on every run.
#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
