//! Steps: the plain data that every change is made of. Each kind has a file for all that it does.

pub mod account;
pub mod attributes;
pub mod audit;
pub mod ban;
pub mod checkpoint;
pub mod command;
pub mod elements;
pub mod elsewhere;
pub mod file;
pub mod files;
pub mod firewalld;
pub mod folder;
pub mod ipset;
pub mod ipsets;
pub mod iptables;
pub mod mount;
pub mod network;
pub mod nft_exception;
pub mod reload;
pub mod reloader;
pub mod router;
pub mod ruleset;
pub mod service;
mod several;
pub mod sysctl;

use std::collections::HashMap;
use std::fmt;
use std::ops::Deref;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::net::target::Target;
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::iptables::RuleId;
use crate::core::store::ContentStore;
use crate::core::view::{Resource, View};

/// One small change to the host, as plain data, such as writing a file or adding a rule.
///
/// Planners make steps, checks judge their predicted effect, and the journal keeps them for
/// undoing, so their serialised names can never change. A step derefs to [`Kind`], which has what
/// it can do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Step {
    Iptables(iptables::IptablesStep),
    Ruleset(ruleset::RulesetStep),
    File(file::FileStep),
    Folder(folder::FolderStep),
    Sysctl(sysctl::SysctlStep),
    Service(service::ServiceStep),
    Command(command::CommandStep),
    Ipset(ipset::IpsetStep),
    NftException(nft_exception::ExceptionStep),
    Elsewhere(elsewhere::ElsewhereStep),
    Account(account::AccountStep),
    Reload(reload::ReloadStep),
    Attributes(attributes::AttributesStep),
    Audit(audit::AuditStep),
    Mount(mount::MountStep),
    Files(files::FilesStep),
    Network(network::NetworkStep),
    Ipsets(ipsets::IpsetsStep),
    Elements(elements::ElementsStep),
    Checkpoint(checkpoint::CheckpointStep),
    Firewalld(firewalld::FirewalldStep),
    Ban(ban::BanStep),
    Router(router::RouterStep),
}

/// What every kind of step can do. Only `apply` may change the host.
pub trait Kind {
    /// The parts of the host that it changes. Two unsettled changes may not share one.
    fn resources(&self) -> Vec<Resource>;

    /// Puts it into words and a shell command, for the preview and the journal.
    fn describe(&self, view: &View) -> Description;

    /// The steps that take it back, in order. None when what it replaces could not be read.
    fn inverse(&self) -> Vec<Step>;

    /// Says whether it is still needed in `view`, and fills in what it would replace there.
    ///
    /// Planning, applying and undoing all ask this, so it has to be right for any state of the
    /// host, and not only for the expected one.
    fn assess(&self, view: &View) -> Assessment;

    /// Makes `view` show the host as this step would leave it.
    fn predict(&self, view: &mut View);

    /// Makes the change on the real host, which `view` shows as it is just before.
    fn apply(&self, view: &View) -> Result<(), Problem>;

    /// Checks that `after` is what [`Self::predict`] makes of `before`, apart from what others did
    /// meanwhile. Gives the step as it was done, without their part.
    fn verify(&self, before: &View, after: &View) -> Result<Step, Problem>;

    /// What really happened to its resources between the two views: `None` if nothing did.
    fn observed(&self, before: &View, after: &View) -> Result<Option<Step>, Problem>;

    /// Whether it changes the firewall for this IP version.
    fn touches_firewall(&self, _: Family) -> bool {
        false
    }

    /// The lines that it changes, for showing, if it has any.
    fn diff(&self, _: &ContentStore) -> Option<String> {
        None
    }

    /// Saves what it is about to overwrite, if `view` shows that. Doing so twice is harmless.
    fn back_up(&self, _: &View) -> Result<(), Problem> {
        Ok(())
    }

    /// Has at hand what the store still holds of its files, for a step from the journal.
    fn recall(&self, _: &ContentStore) {}

    /// The copies that its inverse restores.
    fn backups(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether its effect is still there after a reboot.
    fn outlives_reboot(&self) -> bool {
        false
    }

    /// Whether being cut off can leave its resources neither as they were nor as they should be.
    fn can_be_half_done(&self) -> bool {
        false
    }
}

impl Deref for Step {
    type Target = dyn Kind;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Iptables(step) => step,
            Self::Ruleset(step) => step,
            Self::File(step) => step,
            Self::Folder(step) => step,
            Self::Sysctl(step) => step,
            Self::Service(step) => step,
            Self::Command(step) => step,
            Self::Ipset(step) => step,
            Self::NftException(step) => step,
            Self::Elsewhere(step) => step,
            Self::Account(step) => step,
            Self::Reload(step) => step,
            Self::Attributes(step) => step,
            Self::Audit(step) => step,
            Self::Mount(step) => step,
            Self::Files(step) => step,
            Self::Network(step) => step,
            Self::Ipsets(step) => step,
            Self::Elements(step) => step,
            Self::Checkpoint(step) => step,
            Self::Firewalld(step) => step,
            Self::Ban(step) => step,
            Self::Router(step) => step,
        }
    }
}

/// How a step stands to one state of the host.
pub enum Assessment {
    /// Still to do. This is the step as it has to be done in that state.
    Needed(Step),
    /// It can be done so, but over someone else's change, which the text describes. Lines after its
    /// first are a diff.
    Drifted(Step, String),
    /// Already so; the text says how that is known.
    InEffect(String),
    /// It can't be done in that state.
    Conflict(Problem),
    /// What it would change doesn't exist.
    Gone(Problem),
    /// The state can't be read.
    Unseen(Problem),
}

impl Assessment {
    /// For a step that could not read the host, or its own stored copies.
    fn of_unread(problem: Problem) -> Self {
        if problem.code == ErrorCode::DamagedBackup {
            Self::Conflict(problem)
        } else {
            Self::Unseen(problem)
        }
    }
}

/// A step in words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    pub summary: String,
    pub command: String,
    /// The resource that it changes.
    pub target: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// The kernel gives a rule a new id when it is put back; these lead from old ids to new.
pub type Renames = HashMap<RuleId, Option<RuleId>>;

impl Step {
    /// `None` for the local host.
    pub fn target(&self) -> Option<&Target> {
        if let Self::Elsewhere(step) = self {
            Some(&step.target)
        } else {
            None
        }
    }

    /// The step, and then each of those that it is made of.
    pub fn flattened(&self) -> Vec<&Self> {
        let parts = match self {
            Self::Command(command) => &command.effects[..],
            Self::Reload(reload) => &reload.files,
            _ => &[],
        };
        let nested = parts.iter().flat_map(Self::flattened);
        [self].into_iter().chain(nested).collect()
    }

    /// Wherever it is done.
    pub fn as_iptables(&self) -> Option<&iptables::IptablesStep> {
        match self {
            Self::Iptables(step) => Some(step),
            Self::Elsewhere(outer) => outer.step.as_iptables(),
            _ => None,
        }
    }

    fn as_iptables_mut(&mut self) -> Option<&mut iptables::IptablesStep> {
        match self {
            Self::Iptables(step) => Some(step),
            Self::Elsewhere(outer) => outer.step.as_iptables_mut(),
            _ => None,
        }
    }

    pub fn rule_id(&self) -> Option<RuleId> {
        self.as_iptables()?.rule()?.entry.id
    }

    /// The step, with its rule known by the id that it has now.
    pub fn following(mut self, renames: &Renames) -> Self {
        if let Some(step) = self.as_iptables_mut() {
            step.follow(renames);
        }
        self
    }

    /// Takes in what an `earlier` step, since undone, knew of the order of rules, and of new files.
    pub fn learn_from(&mut self, earlier: &Self) {
        match self {
            Self::Reload(reload) => reload
                .files
                .iter_mut()
                .for_each(|it| it.learn_from(earlier)),
            Self::File(file) => {
                for other in earlier.flattened() {
                    if let Self::File(other) = other {
                        file.learn_from(other);
                    }
                }
            }
            _ => {}
        }
        if self.target() == earlier.target()
            && let Some((step, earlier)) = self.as_iptables_mut().zip(earlier.as_iptables())
        {
            step.learn_from(earlier);
        }
    }
}

/// Verifies a step that sets a state: asked again, it has to find nothing left to do.
fn require_in_effect(step: Step, after: &View) -> Result<Step, Problem> {
    match step.assess(after) {
        Assessment::InEffect(_) => Ok(step),
        Assessment::Unseen(problem) => Err(problem),
        _ => Err(not_verified(step.describe(after).target)),
    }
}

fn not_verified(resource: impl fmt::Display) -> Problem {
    Problem::failed(
        ErrorCode::VerificationFailed,
        format!("the step reported success, but {resource} doesn't show the change"),
    )
    .hint("another program may be changing it too; stop that and try again")
}

/// How often a step is assessed and tried again when it is overtaken.
const MOST_TRIES: usize = 50;

fn overtaken(message: String) -> Problem {
    Problem::failed(ErrorCode::Overtaken, message)
        .hint("stop that program for a moment, and try again")
}

pub fn is_overtaken(problem: &Problem) -> bool {
    problem.code == ErrorCode::Overtaken
}

/// Repeats an `attempt` that reads the host afresh each time.
pub fn until_not_overtaken<T, E: AsRef<Problem>>(
    mut attempt: impl FnMut() -> Result<T, E>,
) -> Result<T, E> {
    for _ in 1..MOST_TRIES {
        match attempt() {
            Err(error) if is_overtaken(error.as_ref()) => {}
            outcome => return outcome,
        }
    }
    attempt()
}
