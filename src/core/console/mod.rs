//! The only code that talks to lab devices, and to the GNS3 server that knows their consoles.

mod address;
mod answers;
mod configuration;
pub mod cues;
mod dialect;
pub mod gns3;
mod login;
mod modes;
mod reading;
pub mod screen;
mod session;
pub mod telnet;
mod terminal;

pub use self::address::Address;
pub use self::configuration::Router;
pub use self::dialect::{Dialect, Frame};
pub use self::session::{Console, Ending, Reply, Sender};
use crate::core::base::problem::{ErrorCode, Problem};

fn lost(message: impl Into<String>) -> Problem {
    Problem::failed(ErrorCode::ConsoleLost, message)
        .hint("look at the console by hand, or restart the node")
}
