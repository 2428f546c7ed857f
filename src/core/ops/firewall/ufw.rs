//! Plans one of ufw's own commands.

use anyhow::{Result, bail};

use super::rehearsed;
use crate::core::base::problem::Problem;
use crate::core::base::{shell, text};
use crate::core::journal::Journal;
use crate::core::pipeline::{Plan, Planner};
use crate::core::step::command::CommandStep;
use crate::core::step::file::FileStep;
use crate::core::step::sysctl::SysctlStep;
use crate::core::step::{Assessment, Step};
use crate::core::twin::Rehearsal;
use crate::core::view::{FirewallManager, View};

const VERBS: &[&str] = &[
    "allow", "deny", "reject", "limit", "delete", "insert", "prepend", "route", "default",
    "logging", "enable", "disable", "reload",
];
/// ufw would ask a question of its own before these.
const ASKING: &[&str] = &["enable", "delete"];
/// These start ufw, which makes its kernel settings.
const STARTING: &[&str] = &["enable", "default", "reload"];

/// A request to run ufw with these arguments, under handrail's checks and undo.
pub struct Ufw {
    words: Vec<String>,
}

impl Ufw {
    pub fn new(mut words: Vec<String>) -> Result<Self> {
        let Some(verb) = words
            .first_mut()
            .filter(|verb| VERBS.contains(&verb.to_lowercase().as_str()))
        else {
            let hint = format!(
                "it takes status, {}; for anything else: handrail guard -- ufw …",
                text::list(VERBS)
            );
            bail!(
                Problem::invalid(format!(
                    "{} is not a ufw change that handrail makes",
                    text::quoted(words.first().map_or("", String::as_str))
                ))
                .hint(hint)
            );
        };
        verb.make_ascii_lowercase();
        if let Some(word) = words
            .iter()
            .find(|word| word.starts_with('-') || word.contains(text::is_unprintable))
        {
            bail!(
                Problem::invalid(format!("{} can't be given to ufw", text::quoted(word))).hint(
                    "give its words without options, each on one line; handrail's --yes skips \
                     the prompt"
                )
            );
        }
        Ok(Self { words })
    }

    /// Whether ufw starts or stops for it, and so runs its hooks.
    fn restarts(&self) -> bool {
        ["enable", "disable", "default", "reload"].contains(&self.words[0].as_str())
    }

    fn arguments(&self) -> Vec<String> {
        let asks = self
            .words
            .iter()
            .take(2)
            .any(|word| ASKING.contains(&word.as_str()));
        asks.then(|| "--force".into())
            .into_iter()
            .chain(self.words.clone())
            .collect()
    }

    fn rehearse(
        &self,
        view: &View,
        notes: &mut Vec<String>,
    ) -> Result<Rehearsal<Vec<Step>>, Problem> {
        let rehearsal = view.rehearse_ufw(&self.arguments())?;
        let (files, said) = &rehearsal.result;
        notes.extend(
            said.lines()
                .filter(|line| line.starts_with("Could not"))
                .take(1)
                .map(|line| format!("ufw says: {line}")),
        );

        let written = files
            .iter()
            .map(|(path, bytes)| FileStep::writing(path, bytes, 0o640, view).map(Step::File));
        let mut effects = written.collect::<Result<Vec<_>, _>>()?;
        if STARTING.contains(&self.words[0].as_str()) && !rehearsal.tables.0.is_empty() {
            // It passes over those that this kernel lacks or refuses, and so does this.
            let settings = view
                .ufw_sysctls()
                .into_iter()
                .filter(|(key, _)| view.require_writable_sysctl(key).is_ok())
                .map(|(key, value)| SysctlStep::setting(&key, &value));
            effects.extend(
                settings.filter(|setting| matches!(setting.assess(view), Assessment::Needed(_))),
            );
        }
        Ok(Rehearsal {
            is_guess: self.restarts() && !view.ufw_hooks().is_empty(),
            ..rehearsal.with_result(effects)
        })
    }
}

impl Planner for Ufw {
    fn name(&self) -> &'static str {
        "firewall ufw"
    }

    fn plan(&self, plan: &mut Plan, _: &Journal) -> Result<()> {
        let mut notes = Vec::new();
        let rehearsal = self.rehearse(plan.view(), &mut notes);
        let restarts = rehearsal
            .as_ref()
            .is_ok_and(|rehearsal| !rehearsal.tables.0.is_empty())
            && self.restarts();
        let is_dormant = rehearsal
            .as_ref()
            .is_ok_and(|rehearsal| rehearsal.tables.0.is_empty())
            && plan.view().firewall_manager() != Some(FirewallManager::Ufw);
        let words = [vec!["ufw".into()], self.arguments()].concat();
        rehearsed::push(
            plan,
            CommandStep {
                summary: format!("run ufw {}", shell::join(&self.words)),
                words,
                effects: Vec::new(),
            },
            rehearsal,
        )?;

        notes.into_iter().for_each(|note| plan.note(note));
        if is_dormant && plan.has_steps() {
            plan.note("ufw is not enabled, so this takes effect only once it is");
        }
        let hooks = plan.view().ufw_hooks();
        plan.findings.unchecked.extend(
            hooks
                .iter()
                .filter(|_| restarts)
                .map(|hook| format!("what {hook} does: ufw runs it, and the rehearsal did not")),
        );
        Ok(())
    }
}
