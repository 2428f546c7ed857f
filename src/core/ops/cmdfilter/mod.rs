//! `cmdfilter`: the rules in force, editing them, and running commands under them.

mod edit;
mod inventory;
mod job;
mod layers;
mod request;
mod run;

pub use edit::{Edit, suggestions};
pub use inventory::{Inventory, NamedConsole, Source};
pub use job::{Item, Job};
pub use layers::{Layers, Rules};
pub use request::Request;
pub use run::Run;
