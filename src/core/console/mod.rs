//! The only code that talks to lab devices, and to the GNS3 server that knows their consoles.

mod address;
pub mod cues;
mod dialect;
pub mod gns3;
mod login;
mod reading;
pub mod screen;
mod session;
pub mod telnet;
mod terminal;

pub use address::Address;
pub use dialect::Dialect;
pub use session::{Console, Ending};

use crate::core::problem::Problem;

fn lost(message: impl Into<String>) -> Problem {
    Problem::failed(Console::LOST, message).hint("look at the console by hand, or restart the node")
}
