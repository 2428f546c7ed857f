//! Plans who can reach a service, and over what.

mod certificates;
mod mtls;
mod segment;
mod wireguard;

pub use self::certificates::Subject;
pub use self::mtls::Mtls;
pub use self::segment::{Segment, ServicePort};
pub use self::wireguard::{Peer, PublicKey, Wireguard};
