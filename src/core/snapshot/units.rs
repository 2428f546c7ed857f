//! Which services to stop and to start, so that those run which ran before.

use super::files::Files;
use super::packages::Upgrades;
use crate::core::base::problem::Problem;
use crate::core::base::text::is_among;
use crate::core::model::unit;
use crate::core::step::Step;
use crate::core::step::service::Verb;
use crate::core::view::{ENABLEMENT, View};

/// These only set up a firewall or a network, which comes back by itself. Stopping one takes more away.
const LOADERS: &str = "nftables netfilter-persistent iptables ip6tables ipset ufw networking";
/// How the names of handrail's units for reverting and recovering start.
const TIMERS: &str = "handrail-re";
/// The others are started by something else, and come and go.
const AN_ADMINS: &str = "enabled disabled masked generated";

/// The steps that stop units, and those that start them.
pub fn switches(
    then: &[String],
    files: &Files,
    upgrades: &Upgrades,
    view: &View,
) -> Result<(Vec<Step>, Vec<Step>), Problem> {
    let now = view.active_units()?;
    let counts = |unit: &&String| {
        let stem = unit.split(['.', '@']).next().unwrap_or_default();
        let is_on_demand = |words: Vec<String>| {
            words
                .iter()
                .any(|word| now.contains(word) && then.contains(word))
        };
        !is_among(stem, LOADERS)
            && !stem.starts_with(TIMERS)
            && view.unit_state(unit, ENABLEMENT).is_ok_and(|state| {
                let comes_and_goes = || {
                    state != "enabled"
                        && view
                            .unit_properties(&[unit], "TriggeredBy")
                            .is_ok_and(is_on_demand)
                };
                let is_home_made = state == "static" && view.exists(unit::file(unit));
                (is_among(&state, AN_ADMINS) || is_home_made) && !comes_and_goes()
            })
    };
    let is_ours = |unit: &&String| !upgrades.has_brought(unit) && !view.unit_runs_handrail(unit);
    let started = now
        .iter()
        .filter(|unit| !then.contains(unit))
        .filter(counts)
        .filter(is_ours);
    let stopped = then.iter().filter(|unit| !now.contains(unit));
    // One whose file has gone is back by the time that it is started.
    let is_gone = |unit: &&String| {
        view.unit_state(unit, ENABLEMENT)
            .is_ok_and(|it| it.is_empty())
            && files.has(&unit::file(unit))
    };
    Ok((
        started.map(|unit| Verb::Stop.on(unit)).collect(),
        stopped
            .filter(|unit| counts(unit) || is_gone(unit))
            .map(|unit| Verb::Start.on(unit))
            .collect(),
    ))
}
