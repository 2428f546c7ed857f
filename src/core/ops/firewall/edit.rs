//! Plans changes to iptables' rules, policies and chains.

use std::cell::OnceCell;

use anyhow::{Result, bail};

use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::journal::Journal;
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::iptables::{
    ChainName, Place, Policy, RuleFlags, RuleSpec, Table, target,
};
use crate::core::pipeline::{Plan, Planner, Reach};
use crate::core::step::Step;
use crate::core::step::iptables::{ChainPath, ChainRule, Edit, Position};
use crate::core::view;

/// A checked request to change one chain.
pub struct FirewallChange {
    family: Family,
    table: Table,
    chain: ChainName,
    action: Action,
}

enum Action {
    /// Each rule with the place that its number first stood for: the one that the user is shown.
    Add(Vec<(RuleSpec, OnceCell<Place>)>, Position),
    Delete(Vec<RuleSpec>),
    /// With the rule that first had that number: the one that the user is asked about.
    DeleteNumber(usize, OnceCell<ChainRule>),
    Policy(Policy),
    CreateChain,
    DeleteChain,
}

/// The chain that a command names.
pub struct NamedChain {
    pub ipv6: bool,
    pub table: Table,
    pub chain: ChainName,
}

impl NamedChain {
    pub fn add(self, flags: RuleFlags, position: Position) -> Result<FirewallChange> {
        let unplaced = |spec| (spec, OnceCell::new());
        self.with_rules(flags, |specs| {
            Action::Add(specs.into_iter().map(unplaced).collect(), position)
        })
    }

    pub fn delete(self, flags: RuleFlags) -> Result<FirewallChange> {
        self.with_rules(flags, Action::Delete)
    }

    pub fn delete_number(self, number: usize) -> Result<FirewallChange> {
        self.with(Action::DeleteNumber(number, OnceCell::new()))
    }

    pub fn set_policy(self, policy: Policy) -> Result<FirewallChange> {
        let Self { table, chain, .. } = &self;
        if !table.has_built_in(chain.as_str()) {
            let hint = format!(
                "those of the {table} table are {}",
                table.built_in_chains().join(", ")
            );
            bail!(
                Problem::invalid(format!("{chain} has no policy: only built-in chains do"))
                    .hint(hint)
            );
        }
        if *table == Table::Nat && policy == Policy::Drop {
            bail!(
                Problem::invalid("the nat table can't DROP")
                    .hint("filter in the filter table: leave out -t")
            );
        }
        self.with(Action::Policy(policy))
    }

    pub fn create_chain(self) -> Result<FirewallChange> {
        self.require_own_name()?.with(Action::CreateChain)
    }

    pub fn delete_chain(self) -> Result<FirewallChange> {
        self.require_own_name()?.with(Action::DeleteChain)
    }

    fn require_own_name(self) -> Result<Self> {
        if self.chain.is_hook() || target::is_built_in(self.chain.as_str()) {
            bail!(
                Problem::invalid(format!("{} is built into iptables", self.chain))
                    .hint("name a chain of your own")
            );
        }
        Ok(self)
    }

    fn with_rules(
        self,
        flags: RuleFlags,
        action: impl FnOnce(Vec<RuleSpec>) -> Action,
    ) -> Result<FirewallChange> {
        let specs = flags.check(self.ipv6, &view::port_names())?;
        let ipv6 = specs.iter().any(|spec| spec.family == Family::V6);
        Self { ipv6, ..self }.with(action(specs))
    }

    fn with(self, action: Action) -> Result<FirewallChange> {
        let Self { ipv6, table, chain } = self;
        if chain.is_hook() && !table.has_built_in(chain.as_str()) {
            let hint = format!(
                "it has {}; pick another table with -t",
                table.built_in_chains().join(", ")
            );
            bail!(Problem::invalid(format!("the {table} table has no chain {chain}")).hint(hint));
        }
        Ok(FirewallChange {
            family: Family::v6_if(ipv6),
            table,
            chain,
            action,
        })
    }
}

impl Planner for FirewallChange {
    fn name(&self) -> &'static str {
        match self.action {
            Action::Add(..) => "firewall add",
            Action::Delete(_) | Action::DeleteNumber(..) => "firewall delete",
            Action::Policy(_) => "firewall policy",
            Action::CreateChain => "firewall chain create",
            Action::DeleteChain => "firewall chain delete",
        }
    }

    fn reach(&self) -> Reach {
        Reach::AnyTarget
    }

    fn plan(&self, plan: &mut Plan, _: &Journal) -> Result<()> {
        let view = plan.view().clone();
        let of = |family| ChainPath {
            tool: view.default_tool(family),
            table: self.table,
            chain: self.chain.clone(),
        };
        let at = of(self.family);
        let mut push = |edit| plan.push(at.step(edit)).map(drop);
        match &self.action {
            Action::Policy(to) => push(Edit::Policy {
                from: None,
                to: *to,
            })?,
            Action::CreateChain => push(Edit::CreateChain)?,
            Action::DeleteChain => push(Edit::DeleteChain)?,
            Action::Add(specs, position) => specs.iter().try_for_each(|(spec, shown)| {
                add(plan, &of(spec.family), spec, *position, shown)
            })?,
            Action::Delete(specs) => specs
                .iter()
                .try_for_each(|spec| delete(plan, &of(spec.family), spec))?,
            Action::DeleteNumber(number, shown) => delete_number(plan, &at, *number, shown)?,
        }
        if plan.has_steps() {
            super::warn_if_managed(plan);
        }
        Ok(())
    }
}

fn add(
    plan: &mut Plan,
    at: &ChainPath,
    spec: &RuleSpec,
    position: Position,
    shown: &OnceCell<Place>,
) -> Result<()> {
    let (mut rule, is_certain) = read_as_iptables_would(plan, at, spec)?;
    if !is_certain {
        plan.findings.unchecked.push(
            "whether iptables accepts this rule: it could not be tried in a scratch namespace"
                .into(),
        );
    }
    if rule.entry.rule.target().is_none() {
        plan.findings
            .warnings
            .push("the rule has no target (-j), so it neither accepts nor drops".into());
    }
    rule.place = shown.get().cloned();
    let pushed = plan.push(at.step(Edit::Insert { rule, position }))?;
    let place = pushed.and_then(|step| step.as_iptables()?.rule()?.place.clone());
    if let (Position::Number(2..), Some(place)) = (position, place) {
        let _ = shown.set(place);
    }
    Ok(())
}

fn delete(plan: &mut Plan, at: &ChainPath, spec: &RuleSpec) -> Result<()> {
    let (rule, is_certain) = read_as_iptables_would(plan, at, spec)?;
    let was_there = push_deletion(plan, at, Edit::Delete { rule: rule.clone() })?.is_some();
    let Ok(Some(chain)) = at.read(plan.view()) else {
        return Ok(());
    };

    if !was_there
        && !is_certain
        && plan
            .view()
            .iptables_finds(at.tool, at.table, &at.chain, &rule.spelled)
    {
        let hint = format!(
            "delete it by its number, from: handrail firewall list {}{}",
            at.chain,
            at.flags()
        );
        bail!(
            Problem::invalid(format!("{at} has this rule, but lists it in other words")).hint(hint)
        );
    }
    // Whoever deletes a rule expects its effect to end, so say what may keep it alive.
    let wanted: Vec<_> = rule.entry.rule.clauses().collect();
    for (number, entry) in (1..).zip(&chain.entries) {
        if entry.rule == rule.entry.rule {
            plan.findings
                .warnings
                .push(format!("an identical rule stays in {at}, as rule {number}"));
        } else if !was_there
            && wanted
                .iter()
                .all(|clause| entry.rule.clauses().any(|other| other == *clause))
        {
            plan.note(format!("rule {number} is similar: {}", entry.rule));
        }
    }
    Ok(())
}

fn delete_number(
    plan: &mut Plan,
    at: &ChainPath,
    number: usize,
    shown: &OnceCell<ChainRule>,
) -> Result<()> {
    let edit = shown
        .get()
        .map_or(Edit::DeleteNumber(number), |rule| Edit::Delete {
            rule: rule.clone(),
        });
    let Some(rule) = push_deletion(plan, at, edit)? else {
        return Ok(());
    };
    // Undo types the listed words back in, so they have to mean the same rule.
    let relisted = plan
        .view()
        .rehearse_rule(at.tool, at.table, &at.chain, &rule.spelled);
    if !relisted.is_ok_and(|listed| listed.is_none_or(|listed| listed == rule.entry.rule)) {
        block_inexact(
            plan,
            &format!("iptables can't read back its own listing of rule {number}"),
        );
    }
    let _ = shown.set(rule);
    Ok(())
}

/// The rule that will go, if there is one.
fn push_deletion(plan: &mut Plan, at: &ChainPath, edit: Edit) -> Result<Option<ChainRule>> {
    let Some(Step::Iptables(step)) = plan.push(at.step(edit))? else {
        return Ok(None);
    };
    let rule = step.rule().cloned();
    let id = rule.as_ref().and_then(|rule| rule.entry.id);
    if id
        .zip(plan.view().iptables(at.tool).ok())
        .is_some_and(|(id, dump)| dump.native_rules.contains(&(at.table, id.handle)))
    {
        block_inexact(
            plan,
            "nft made this rule, and iptables may not list all of it",
        );
    }
    Ok(rule)
}

fn block_inexact(plan: &mut Plan, cause: &str) {
    plan.findings.block(
        ErrorCode::InexactUndo,
        format!("{cause}, so an undo would not restore it"),
        "to delete it anyway, use --force=inexact_undo",
    );
}

/// The rule with the words that iptables will list it in, and whether those are certain.
pub fn read_as_iptables_would(
    plan: &Plan,
    at: &ChainPath,
    spec: &RuleSpec,
) -> Result<(ChainRule, bool)> {
    let dump = plan.view().iptables(at.tool).ok();
    let is_chain = |name: &str| {
        dump.as_ref()
            .is_some_and(|dump| dump.chain(at.table, name).is_some())
    };
    let spec = spec.clone().for_chain(at.table, &at.chain, is_chain)?;
    let spelled = spec.spelled();
    let certain = if spec.listing_is_certain(at.table) {
        Some(spec.listed())
    } else {
        plan.view()
            .rehearse_rule(at.tool, at.table, &at.chain, &spelled)?
    };
    let is_certain = certain.is_some();
    Ok((
        ChainRule {
            spelled,
            entry: certain.unwrap_or_else(|| spec.listed()).into(),
            place: None,
        },
        is_certain,
    ))
}
