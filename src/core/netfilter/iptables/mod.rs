//! iptables' world: its names, its rules, and the text that `iptables-save` prints.

mod dump;
mod extra;
mod names;
mod overlap;
mod place;
mod rule;
mod spec;
pub mod target;

pub use dump::{Chain, Dump, Entry, RuleId};
pub use names::{Backend, ChainName, Policy, Table, Tool};
pub use overlap::could_override;
pub use place::Place;
pub use rule::Rule;
pub use spec::{RuleFlags, RuleSpec};
