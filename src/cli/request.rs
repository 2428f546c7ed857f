//! What a parsed command line asks for.

use anyhow::Result;

use super::change;
use super::global::Global;
use super::output::Output;
use crate::core::pipeline::Planner;
use crate::core::problem::Exit;

pub enum Request {
    /// A change, which can also be a line of a plan file.
    Change(Box<dyn Planner>),
    Other(Box<Work>),
}

type Work = dyn FnOnce(&Global, &Output) -> Result<Exit>;

impl Request {
    pub fn change(planner: impl Planner + 'static) -> Self {
        Self::Change(Box::new(planner))
    }

    pub fn other(work: impl FnOnce(&Global, &Output) -> Result<Exit> + 'static) -> Self {
        Self::Other(Box::new(work))
    }

    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        match self {
            Self::Change(planner) => change::run(&*planner, global, out),
            Self::Other(work) => work(global, out),
        }
    }
}
