//! One target's firewall, sets, links, addresses, routes and sysctls.

use indexmap::IndexMap;
use ipnet::IpNet;
use serde::{Deserialize, Serialize};

use super::{Extent, KernelChange, WayBack, in_target};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text::{is_among, printable};
use crate::core::host::Host;
use crate::core::model::layout::{Layout, Since};
use crate::core::model::netfilter::iptables::transient::{FAIL2BAN, owner_of};
use crate::core::model::netfilter::nft::elements::{self, Elements};
use crate::core::model::netfilter::saved_sets::SavedSets;
use crate::core::model::netfilter::snapshot::{Snapshot as Tables, TableKey, TableState};
use crate::core::model::sysctl::ONE_WAY;
use crate::core::step::Step;
use crate::core::step::elements::ElementsStep;
use crate::core::step::ruleset::RulesetStep;
use crate::core::view::{TargetName, View};

const ALL_GROUPS: &[&str] = &["net", "kernel", "fs", "vm", "user", "dev", "debug", "abi"];
/// Settings that the kernel, or a router, keeps changing.
const MOVING: &str = "ns_last_pid tainted cad_pid hung_task_warnings perf_event_max_sample_rate \
    msg_next_id sem_next_id shm_next_id hop_limit base_reachable_time_ms retrans_time_ms";
/// Those that Docker sets when it first starts, or that the kernel sets along with those.
const FOR_DOCKER: &str =
    "ip_forward forwarding accept_redirects bridge-nf-call-iptables bridge-nf-call-ip6tables";

/// The state of one network namespace. The local host's has the whole machine's sysctls too.
#[derive(Serialize, Deserialize)]
pub struct Network {
    pub target: TargetName,
    /// For a container: when it was started, and the addresses that Docker gave it.
    start: Option<(String, Vec<IpNet>)>,
    tables: Vec<(TableKey, TableState)>,
    /// As `ipset save` prints them.
    ipsets: String,
    layout: Layout,
    sysctls: IndexMap<String, String>,
}

/// Never the local host in another's place, as for a container that shares its network.
fn reach(target: &TargetName, local: &Host) -> Result<Host, Problem> {
    let host = local.reach(target)?;
    if host.is_behind_exec() {
        let message = format!("{target} is reached only by docker exec");
        return Err(Problem::failed(ErrorCode::MissingRights, message)
            .hint("run handrail as root on the Docker host"));
    }
    if host.target().is_none() && *target != TargetName::Local {
        return Err(
            Problem::invalid(format!("{target} has this host's own network"))
                .hint("name local for that"),
        );
    }
    Ok(host)
}

fn last_part(key: &str) -> &str {
    key.rsplit('.').next().unwrap_or(key)
}

impl Network {
    pub fn of_all(targets: &[TargetName], local: &Host) -> Result<Vec<Self>, Problem> {
        let mut namespaces = std::collections::HashSet::new();
        let mut all = Vec::new();
        for target in targets {
            let host = reach(target, local)?;
            // Containers may share one.
            if namespaces.insert(host.namespace()) {
                all.push(in_target(&host, Self::read)?);
            }
        }
        Ok(all)
    }

    fn read(view: &View) -> Result<Self, Problem> {
        view.require_network_rights()?;
        let mut sysctls = view.writable_sysctls(if view.is_local() {
            ALL_GROUPS
        } else {
            &["net"]
        })?;
        sysctls.retain(|key, _| !is_among(last_part(key), MOVING));
        let ipsets = view
            .has_program("ipset")
            .then(|| view.saved_ipsets().unwrap_or_default());
        Ok(Self {
            target: view.target_name(),
            start: view.host.container_start()?,
            tables: view.snapshot()?.0.into_iter().collect(),
            ipsets: ipsets.unwrap_or_default().to_string(),
            layout: Layout::clone(&*view.layout()?),
            sysctls,
        })
    }

    pub fn inexact_tables(&self) -> impl Iterator<Item = String> {
        let is_shared = |(key, state): &&(TableKey, TableState)| {
            key.as_iptables().is_some() && state.is_native() && state.text().contains("xt ")
        };
        self.tables.iter().filter(is_shared).map(|(key, _)| {
            format!(
                "iptables and nft share the table {key} of {}, so it may not load back",
                self.target
            )
        })
    }

    /// By its name, so that a container which has been made anew is found too.
    pub fn go_back(&self, seconds: u64, extent: Extent, way: &mut WayBack) -> Result<(), Problem> {
        if extent == Extent::AtBoot && self.target != TargetName::Local {
            return Ok(());
        }
        let host = reach(&self.target, &way.view.host)?;
        let view = match host.target() {
            Some(target) => View::clone(&*way.view.elsewhere(target)?),
            None => way.view.clone(),
        };
        let mut gaps = Vec::new();
        let steps = view.within(|| self.steps(seconds, extent, &view, &mut gaps))??;
        let place = host
            .target()
            .map(|target| format!("on {}, ", target.name))
            .unwrap_or_default();
        way.gaps
            .extend(gaps.into_iter().map(|gap| place.clone() + &gap));
        for step in steps {
            way.push(host.target().into_iter().fold(step, Step::at));
        }
        Ok(())
    }

    fn steps(
        &self,
        seconds: u64,
        extent: Extent,
        view: &View,
        gaps: &mut Vec<String>,
    ) -> Result<Vec<Step>, Problem> {
        let now = Self::read(view)?;
        let mut since = Since {
            seconds,
            ..Since::default()
        };
        if self.start != now.start {
            let both = self.start.iter().chain(&now.start);
            since.reassigned = both.flat_map(|(_, addresses)| addresses.clone()).collect();
        }
        let wanted = self.layout.beside_daemons_of(&now.layout, &since);
        let sysctls = self.sysctls_to_set(&now, &wanted, view, gaps);
        if extent == Extent::AtBoot {
            let sets = &Default::default();
            let change = KernelChange {
                sysctls: &sysctls,
                network: Default::default(),
                sets,
                rules: Vec::new(),
            };
            return Ok(change.steps(view));
        }
        for link in self.layout.unmakeable_links(&now.layout) {
            let fate = if now.layout.has_link(link) {
                "is new, and stays"
            } else {
                "is gone"
            };
            gaps.push(format!(
                "the link {} {fate}, since ip can't make its like",
                printable(link)
            ));
        }
        let [then_sets, now_sets] = [self, &now].map(|it| SavedSets::parse(&it.ipsets));
        let is_spared = |set: &str| owner_of(set).is_some_and(|owner| self.spares(owner));
        let wanted_sets = then_sets.with_passing_of(&now_sets, !self.is_a_labs(), is_spared);
        let change = KernelChange {
            sysctls: &sysctls,
            network: now.layout.difference_to(&wanted),
            sets: &[now_sets, wanted_sets],
            rules: self.rules_steps(&now, view, gaps)?,
        };
        Ok(change.steps(view))
    }

    /// Between a lab's rounds, bans are what is to go.
    fn is_a_labs(&self) -> bool {
        self.target != TargetName::Local
    }

    /// firewalld's rules are the admin's, and may be what has to go.
    fn spares(&self, daemon: &str) -> bool {
        daemon != "firewalld" && (daemon != FAIL2BAN || !self.is_a_labs())
    }

    fn has_docker(&self) -> bool {
        self.layout.has_link("docker0")
    }

    fn sysctls_to_set(
        &self,
        now: &Self,
        layout: &Layout,
        view: &View,
        gaps: &mut Vec<String>,
    ) -> Vec<(String, String)> {
        let is_dockers = |key: &str| {
            now.has_docker() && !self.has_docker() && is_among(last_part(key), FOR_DOCKER)
        };
        let link_of = |key: &str| match key.split('.').collect::<Vec<_>>()[..] {
            ["net", _, "conf" | "neigh", link, _] if !is_among(link, "all default") => {
                Some(link.replace('/', "."))
            }
            _ => None,
        };
        // Those that set others along with them come first.
        let mut all = Vec::from_iter(&self.sysctls);
        all.sort_by_cached_key(|(key, value)| {
            (
                *key != "net.ipv4.ip_forward",
                view.sysctls_set_along_with(key, value).is_empty(),
            )
        });
        let mut present = now.sysctls.clone();
        let mut settings = Vec::new();
        for (key, value) in all {
            let link = link_of(key);
            let is_to_come = link
                .as_ref()
                .is_some_and(|it| layout.has_link(it) && !now.layout.has_link(it));
            let differs = present.get(key).map_or(is_to_come, |now| now != value);
            if !differs
                || is_dockers(key)
                || link.is_some_and(|link| Layout::is_a_daemons_link(&link))
            {
                continue;
            }
            if present
                .get(key)
                .is_some_and(|now| ONE_WAY.contains(&(key, now)))
            {
                gaps.push(format!("only a reboot can set {key} back to {value}"));
                continue;
            }
            present.extend(view.sysctls_set_along_with(key, value));
            settings.push((key.clone(), value.clone()));
        }
        settings
    }

    fn rules_steps(
        &self,
        now: &Self,
        view: &View,
        gaps: &mut Vec<String>,
    ) -> Result<Vec<Step>, Problem> {
        let [then, now] = [self, now].map(|it| Tables(it.tables.iter().cloned().collect()));
        let owned = view.owned_tables()?;
        let mut wanted = then.only(then.0.keys().chain(now.0.keys()));
        wanted.0.retain(|key, state| {
            let present = now.get(key);
            if key.name.daemon().is_some_and(|daemon| self.spares(daemon)) {
                return false;
            }
            if !key.is_legacy && owned.contains(&key.name) {
                gaps.extend((!present.is_like(state)).then(|| key.name.owners_claim()));
                return false;
            }
            state.keep_passing_sets_of(present);
            if let (Some((_, table)), Some(own), Some(present)) =
                (key.as_iptables(), state.dump(), present.dump())
            {
                let merged =
                    own.with_daemons_rules_of(&present, table, |daemon| self.spares(daemon));
                let unhooked = own.daemons_unhooked_in(&merged, table).into_iter();
                gaps.extend(unhooked.map(|daemon| {
                    format!("{daemon}'s rules in the table {key} have been flushed; restart it")
                }));
                if merged.is_used(table) || !matches!(state, TableState::Absent) {
                    *state = TableState::Iptables(merged.table_text(table));
                }
            }
            true
        });
        let present = wanted.passing_elements();
        let elements = ElementsStep::between(
            &present,
            &self.wanted_elements(then.passing_elements(), &present),
        );
        Ok(RulesetStep::between(&now, &wanted, view)
            .into_iter()
            .chain(elements)
            .collect())
    }

    /// What expires never comes back. Outside a lab, it isn't taken away either.
    fn wanted_elements(&self, mut then: Elements, present: &Elements) -> Elements {
        for (set, all) in &mut then {
            let mut passing = present.get(set).cloned().unwrap_or_default();
            passing.retain(elements::expires);
            if self.is_a_labs() {
                passing = elements::beyond(&passing, &elements::beyond(&passing, all));
            }
            all.retain(|element| !elements::expires(element));
            all.extend(passing);
        }
        then
    }
}
