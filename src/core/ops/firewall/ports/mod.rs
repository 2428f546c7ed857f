//! Plans `firewall open` and `close` in whichever tool runs the firewall, and proves the outcome.

mod firewalld;
mod iptables;
mod nftables;
mod ufw;

use anyhow::{Result, bail};
use indexmap::{IndexMap, IndexSet};
use ipnet::IpNet;

use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text;
use crate::core::checks::vantage::{self, Kind, Vantage};
use crate::core::journal::Journal;
use crate::core::model::netfilter::opening::{Opening, Wish};
use crate::core::model::netfilter::ruleset::{Field, Firewall, Rule, Side, Span};
use crate::core::model::netfilter::trace::{Connection, Hit, Tracer};
use crate::core::model::netfilter::{Family, is_link_local};
use crate::core::pipeline::{Plan, Planner};
use crate::core::twin::Boot;
use crate::core::view::{self, FirewallManager, View};

/// Each is a rule, and under ufw a run of that.
const MOST_OPENINGS: usize = 256;

/// Of those that are tried after an opening.
const MOST_BANS: usize = 64;

/// A request to open or close ports, live and in the saved rules.
pub struct SetPorts {
    opens: bool,
    openings: Vec<Opening>,
}

/// A client for whom a wish has not come true.
struct Miss {
    opening: Opening,
    connection: Connection,
    /// The rule that decides. `None` if it can't be told what happens.
    cause: Option<String>,
    /// The chain that loses it, unless that is by a ban which is to stay.
    lost_in: Option<String>,
}

impl SetPorts {
    pub fn new(opens: bool, ports: &str, sources: &[IpNet]) -> Result<Self> {
        let too_many = ports
            .split(',')
            .count()
            .saturating_mul(sources.len().max(1))
            > MOST_OPENINGS;
        if too_many {
            bail!(
                Problem::invalid(format!("that is over the limit of {MOST_OPENINGS} rules"))
                    .hint("give ranges of ports, or wider networks")
            );
        }
        let openings = Opening::parse_all(ports, sources, &view::port_names())?;
        Ok(Self { opens, openings })
    }

    /// Connections from each place that `opening` is about, to each port that the rules tell from the others.
    fn probes(&self, opening: &Opening, view: &View) -> Result<Vec<Connection>, Problem> {
        let mut probes = Vec::new();
        for family in opening.families() {
            let firewall = view.firewall(family)?;
            let rules = Vec::from_iter(firewall.iter().flat_map(|table| table.rules()));
            let ports = opening.telling_ports(rules.iter().copied());
            for vantage in self.vantages(opening, family, &rules, view) {
                probes.extend(
                    ports
                        .iter()
                        .map(|&port| vantage.connection(opening.protocol, port)),
                );
            }
        }
        Ok(probes)
    }

    fn vantages(
        &self,
        opening: &Opening,
        family: Family,
        rules: &[&Rule],
        view: &View,
    ) -> Vec<Vantage> {
        let network = view.network();
        let sources = |rule: &&Rule| rule.sources(family).unwrap_or_default();
        let may_admit = |rule: &&&Rule| {
            let ports = rule.spans_of(Field::Port(Side::Destination), family);
            !self.opens
                && !rule.refuses()
                && (ports.is_empty() || ports.iter().any(|it| it.meets(opening.port_span())))
        };
        let logins = view.logins().unwrap_or_default();
        let admins = logins
            .own()
            .map(|(tuple, _)| tuple.source.ip())
            .filter(|it| Family::of(*it) == family);
        let mut named = IndexSet::from_iter(opening.source.map(Span::from));
        named.extend(admins.map(|it| Span::from(IpNet::from(it))));
        named.extend(rules.iter().filter(may_admit).flat_map(sources));
        let singled_out = Vec::from_iter(rules.iter().flat_map(sources));
        let mut all = vantage::all(family, &network, &named, usize::MAX, &singled_out);
        all.extend(vantage::far_away(family, &network, &singled_out));
        all.retain(|it| match opening.source {
            Some(net) => net.contains(&it.client),
            None => !(it.client.is_loopback() || self.opens && it.is_within_host()),
        });
        // A rule may let clients in at one of the host's addresses alone, or on one link.
        let doors = network.addresses().iter().filter(|it| {
            let own = it.net.addr();
            !self.opens && Family::of(own) == family && !own.is_loopback() && !is_link_local(own)
        });
        let client = all.last().map(|it| it.client);
        all.extend(doors.filter_map(|door| {
            Some(Vantage {
                name: door.interface.clone(),
                kind: Kind::Named,
                client: client?,
                own: door.net.addr(),
                interface: Some(door.interface.clone()),
            })
        }));
        all
    }

    /// A new rule may have to stand above a chain, or above a list, that has bans in it.
    fn warn_of_passed_bans(&self, before: &View, plan: &mut Plan) -> Result<(), Problem> {
        let network = before.network();
        for opening in self.openings.iter().filter(|_| self.opens) {
            for family in opening.families() {
                let firewalls = [before.firewall(family)?, plan.view().firewall(family)?];
                let bans = firewalls[0].iter().flat_map(|table| table.rules());
                let bans = bans.filter(|rule| rule.refuses() && opening.spares(rule, family));
                let passed = bans.take(MOST_BANS).find_map(|ban| {
                    let named = ban.sources(family)?.into_iter().take(1).collect();
                    let vantage = vantage::all(family, &network, &named, 1, &[]).pop()?;
                    let connection = vantage.connection(opening.protocol, *opening.ports.start());
                    let mut tracer = Tracer::new(&network);
                    let [old, new] = firewalls
                        .each_ref()
                        .map(|firewall| tracer.trace(firewall, &connection));
                    let is_its = |hit: &&Hit| hit.is_at(ban);
                    let refusal = old
                        .path
                        .iter()
                        .find(is_its)
                        .filter(|_| tracer.is_working(&new) == Some(true))?;
                    Some(format!(
                        "{opening} would be open to {} too, past its ban\n  {refusal}",
                        vantage.client
                    ))
                });
                plan.findings.warnings.extend(passed);
            }
        }
        Ok(())
    }

    fn prove(&self, wish: &Wish, plan: &mut Plan) -> Result<()> {
        let live = misses(wish, plan.view())?;
        let state = if self.opens { "shut" } else { "open" };
        for (opening, probes) in &wish.openings {
            let own = Vec::from_iter(live.iter().filter(|miss| miss.opening == *opening));
            let certain = own.iter().filter(|miss| miss.cause.is_some()).count();
            if probes.is_empty() {
                bail!(
                    Problem::invalid(format!(
                        "{opening} has no client that could come in from outside"
                    ))
                    .hint("after --from, give the addresses that the clients have")
                );
            }
            if certain == probes.len() || certain > 0 && !self.opens {
                let message = format!("{opening} would stay {state}{}", told(&own));
                bail!(Problem::failed(ErrorCode::Overridden, message)
                    .hint("nothing was changed; see all that filters this host with: handrail firewall list"));
            }
            // A host without IPv6 has only such addresses, and often no rules for them.
            let matters = |miss: &&Miss| {
                let own = miss.connection.tuple.destination.ip();
                !self.opens || !is_link_local(own) && !own.is_unspecified()
            };
            let (sure, unsure): (Vec<_>, Vec<_>) = own
                .into_iter()
                .filter(matters)
                .partition(|it| it.cause.is_some());
            plan.findings.warnings.extend(
                (!sure.is_empty()).then(|| format!("{opening} would stay {state}{}", told(&sure))),
            );
            plan.findings.unchecked.extend(
                (!unsure.is_empty())
                    .then(|| format!("whether {opening} would stay {state}{}", told(&unsure))),
            );
        }
        if !plan.view().has_known_init() {
            return Ok(());
        }
        match Boot::of(plan.view(), plan.start()).and_then(|boot| misses(wish, &boot.view)) {
            Ok(mut later) => {
                later.retain(|miss| {
                    miss.cause.is_some() && live.iter().all(|it| it.connection != miss.connection)
                });
                let names = text::list(IndexSet::<_>::from_iter(
                    later.iter().map(|it| it.opening.to_string()),
                ));
                plan.findings.warnings.extend((!later.is_empty()).then(|| {
                    format!(
                        "after the next boot {names} would be {state} again{}",
                        told(&Vec::from_iter(&later))
                    )
                }));
            }
            Err(problem) => plan
                .findings
                .unchecked
                .push(format!("whether this outlasts a boot: {problem}")),
        }
        Ok(())
    }
}

/// For whom, and why.
fn told(misses: &[&Miss]) -> String {
    let mut by_cause = IndexMap::<_, IndexSet<_>>::new();
    for miss in misses {
        by_cause
            .entry(&miss.cause)
            .or_default()
            .insert(miss.connection.tuple.source.ip().to_string());
    }
    let line = |(cause, clients): (&Option<String>, IndexSet<String>)| {
        let cause = cause.as_deref().unwrap_or("a match can't be decided");
        format!("\n  for {}: {cause}", text::few(clients.into_iter(), 2))
    };
    by_cause.into_iter().take(3).map(line).collect()
}

fn misses(wish: &Wish, view: &View) -> Result<Vec<Miss>, Problem> {
    let firewalls: Vec<Firewall> = Family::ALL
        .into_iter()
        .map(|it| view.firewall(it))
        .collect::<Result<_, _>>()?;
    let mut all = Vec::new();
    for (opening, probes) in &wish.openings {
        for connection in probes {
            let firewall = &firewalls[connection.family() as usize];
            let mut tracer = Tracer::new(wish.network);
            let trace = if wish.opens {
                tracer.trace_afresh(firewall, connection)
            } else {
                tracer.trace(firewall, connection)
            };
            let works = tracer.is_working(&trace);
            let cause = trace
                .first_loss()
                .filter(|_| wish.opens)
                .map(|loss| loss.explained());
            let place = trace.first_loss().and_then(|loss| loss.at);
            let admitting = trace
                .deciding_rules()
                .last()
                .map_or("no rule stops it".into(), ToString::to_string);
            all.extend((works != Some(wish.opens)).then(|| {
                Miss {
                    opening: opening.clone(),
                    connection: connection.clone(),
                    lost_in: place
                        .filter(|at| {
                            !at.rule
                                .is_some_and(|(_, it)| opening.spares(it, connection.family()))
                        })
                        .map(|at| at.chain.into()),
                    cause: works.map(|_| cause.unwrap_or(admitting)),
                }
            }));
        }
    }
    Ok(all)
}

impl Planner for SetPorts {
    fn name(&self) -> &'static str {
        if self.opens {
            "firewall open"
        } else {
            "firewall close"
        }
    }

    fn plan(&self, plan: &mut Plan, journal: &Journal) -> Result<()> {
        let view = plan.view().clone();
        view.require_root("finding the tool that runs the firewall")?;
        // What rp_filter refuses by one route, it may take by another.
        let network = view.network().with_rp_filter(self.opens);
        let with_probes = |opening: &Opening| Ok((opening.clone(), self.probes(opening, &view)?));
        let wish = Wish {
            opens: self.opens,
            openings: self
                .openings
                .iter()
                .map(with_probes)
                .collect::<Result<_, Problem>>()?,
            network: &network,
        };
        for (rank, tool) in view.firewall_tools()?.into_iter().enumerate() {
            match tool {
                FirewallManager::Ufw => ufw::grant(&wish, plan, journal)?,
                FirewallManager::Firewalld => firewalld::grant(&wish, plan)?,
                FirewallManager::Nftables => nftables::grant(&wish, rank == 0, plan)?,
                _ => iptables::grant(&wish, rank == 0, plan)?,
            }
        }
        if plan.is_hindered() {
            return Ok(());
        }
        self.prove(&wish, plan)?;
        self.warn_of_passed_bans(&view, plan)?;
        if !plan.has_steps() {
            let names = text::list(self.openings.iter().map(ToString::to_string));
            plan.note(format!(
                "already {}: {names}",
                if self.opens { "open" } else { "closed" }
            ));
        }
        Ok(())
    }
}

fn uncounted(chain: &str, file: &std::path::Path) -> Problem {
    let file = text::shown_path(file);
    Problem::unknown_layout(format!(
        "handrail can't tell which lines of {file} make the chain {chain}"
    ))
    .hint(format!(
        "write the rule there yourself, under the same checks: handrail edit {file}"
    ))
}

fn warn_unless_loaded(tool: FirewallManager, plan: &mut Plan) {
    let view = plan.view();
    let name = tool.name();
    let warning = match view.boot_file(tool) {
        Some(file) if view.starts_at_boot(file.unit) && view.exists(file.rules) => return,
        Some(file) if view.exists(file.rules) => super::persist::left_off(file),
        _ => format!(
            "nothing loads {name}' rules at boot, so this lasts until then; see: handrail firewall persist"
        ),
    };
    plan.findings.warnings.push(warning);
}
