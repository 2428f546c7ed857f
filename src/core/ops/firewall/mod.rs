//! The firewall's operations.

mod edit;
mod nft;
mod persist;
mod rehearsed;
mod restore;
mod save;
pub mod trace;
mod ufw;

pub use self::edit::{FirewallChange, NamedChain, read_as_iptables_would};
pub use self::nft::LoadNft;
pub use self::persist::Persist;
pub use self::restore::Restore;
pub use self::save::{Save, SavedRules};
pub use self::ufw::Ufw;
use crate::core::host::{self, persistence};
use crate::core::pipeline::Plan;

/// The program that loads this host's rules from its own settings, if there is one.
fn manager() -> Option<&'static str> {
    host::ufw::is_enabled()
        .then_some("ufw")
        .or_else(|| persistence::firewalld_runs().then_some("firewalld"))
}

pub(super) fn warn_if_managed(plan: &mut Plan) {
    if plan.view().host.target().is_none()
        && let Some(manager) = manager()
    {
        let instead = if manager == "ufw" {
            "handrail firewall ufw"
        } else {
            "firewall-cmd --permanent"
        };
        plan.safety.warnings.push(format!("{manager} manages this host's firewall, and a reload may drop this change; to make it last, use {instead}"));
    }
}
