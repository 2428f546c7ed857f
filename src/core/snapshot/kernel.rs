//! Puts changes to the kernel's state in an order in which each finds what it needs, and so does each
//! one's undo.

use crate::core::model::layout::Difference;
use crate::core::model::netfilter::saved_sets::SavedSets;
use crate::core::step::Step;
use crate::core::step::ipsets::IpsetsStep;
use crate::core::step::network::NetworkStep;
use crate::core::step::sysctl::SysctlStep;
use crate::core::view::View;

/// What differs in one network namespace, or in the kernel as a whole.
pub struct KernelChange<'c> {
    /// In the order of their writing.
    pub sysctls: &'c [(String, String)],
    pub network: Difference,
    /// Before and after.
    pub sets: &'c [SavedSets; 2],
    /// The steps on tables, and then those on their sets' elements.
    pub rules: Vec<Step>,
}

impl KernelChange<'_> {
    pub fn steps(self, view: &View) -> Vec<Step> {
        // Without IPv6 no address of it can be added. Turning it off takes them all, and so comes last.
        let (early, late): (Vec<_>, Vec<_>) = self.sysctls.iter().partition(|(key, value)| {
            key.ends_with(".disable_ipv6") && value == "0" && view.has_sysctl(key)
        });
        let setting = |(key, value): &(String, String)| SysctlStep::setting(key, value);
        let difference = self.network;
        // A set has to be there for as long as a rule names it.
        let [old, new] = self.sets;
        let both = new.or(old);

        let mut steps = Vec::from_iter(early.into_iter().map(setting));
        steps.extend((!difference.is_empty()).then_some(Step::Network(NetworkStep { difference })));
        steps.extend(late.into_iter().map(setting));
        steps.extend(IpsetsStep::between(old, &both, view.content_store));
        steps.extend(self.rules);
        steps.extend(IpsetsStep::between(&both, new, view.content_store));
        steps
    }
}
