//! `cmdfilter`: the rules in force, editing them, and running commands under them.

mod edit;
mod inventory;
mod job;
mod layers;
mod request;
mod run;
mod sending;

pub use self::edit::{Edit, suggestions};
pub use self::inventory::{Inventory, NamedConsole, Source};
pub use self::job::{Item, Job};
pub use self::layers::{Layers, Rules};
pub use self::request::Request;
pub use self::run::Run;
