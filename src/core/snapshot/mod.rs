//! The parts of a host that handrail can put back, and the steps that lead back to them.

mod accounts;
mod files;
mod kernel;
mod network;
mod packages;
mod system;
mod units;

use std::path::PathBuf;

use chrono::{DateTime, SubsecRound, Utc};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

pub use self::kernel::KernelChange;
use self::network::Network;
use self::system::System;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::{parallel, text};
use crate::core::host::Host;
use crate::core::step::{Assessment, Step};
use crate::core::store::{Checkpoint, ContentStore};
use crate::core::view::{TargetName, View};

/// What to take a snapshot of.
#[derive(Clone)]
pub struct Scope {
    /// Of any but the local host, only the network.
    pub targets: Vec<TargetName>,
    /// The local folders and files to take besides the usual ones.
    pub paths: Vec<PathBuf>,
}

/// The state of some targets at one time. Its files' contents are in the store, or at hand.
#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    time: DateTime<Utc>,
    networks: Vec<Network>,
    system: Option<System>,
    /// What it could not take, or could not put back.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// How much of a snapshot is to come back.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    /// Early in a boot, which has yet to set up the network and start the services.
    AtBoot,
}

/// What it takes to go back to a snapshot.
pub struct WayBack<'h> {
    /// Each is assessed, and needed.
    pub steps: Vec<Step>,
    /// What is left alone on purpose.
    pub notes: Vec<String>,
    /// Those installed or upgraded since, which no step takes away.
    pub packages: Vec<String>,
    pub warnings: Vec<String>,
    /// What may differ, and can't be seen or put back.
    pub gaps: Vec<String>,
    /// The host after the steps.
    pub view: View<'h>,
}

impl Scope {
    pub fn of_this_host() -> Self {
        Self {
            targets: vec![TargetName::Local],
            paths: Vec::new(),
        }
    }
}

impl Snapshot {
    pub fn take(scope: &Scope, content_store: &ContentStore) -> Result<Self, Problem> {
        let host = Host::local();
        let view = View::of(&host, content_store);
        view.require_root("a checkpoint")?;
        let time = Utc::now().trunc_subsecs(3);
        let is_local = scope.targets.contains(&TargetName::Local);
        let mut warnings = Vec::new();
        let (networks, system) = std::thread::scope(|threads| {
            let networks = threads.spawn(|| Network::of_all(&scope.targets, &host));
            let system = is_local.then(|| System::read(&scope.paths, &view, &mut warnings));
            (parallel::result_of(networks), system.transpose())
        });
        let networks = networks?;
        warnings.extend(networks.iter().flat_map(Network::inexact_tables));
        Ok(Self {
            time,
            networks,
            system: system?,
            warnings,
        })
    }

    /// What it would be stored as. Until [`Self::save`], none of it reaches the disk.
    pub fn as_checkpoint(
        &self,
        name: &str,
        user: &str,
        content_store: &ContentStore,
    ) -> Result<Checkpoint, Problem> {
        let files = self.system.as_ref().map(|system| &system.files);
        let json = serde_json::to_vec(self)
            .map_err(|error| Problem::failed(ErrorCode::Failed, error.to_string()))?;
        Ok(Checkpoint {
            name: name.into(),
            time: self.time,
            user: user.into(),
            targets: self
                .networks
                .iter()
                .map(|it| it.target.to_string())
                .collect(),
            paths: files.iter().flat_map(|it| it.named()).cloned().collect(),
            files: files.map_or(0, |it| it.count()),
            snapshot: content_store.put(&json),
            packs: files
                .map(|it| it.packs(content_store))
                .transpose()?
                .unwrap_or_default(),
        })
    }

    /// Stores those of its contents that no earlier checkpoint has.
    pub fn save(
        &self,
        checkpoint: &Checkpoint,
        content_store: &ContentStore,
    ) -> Result<(), Problem> {
        content_store.start_saving();
        content_store.require_durable()?;
        let mut files = self.system.iter().map(|system| &system.files);
        files.try_for_each(|it| {
            content_store.save_pack(&it.beyond(&checkpoint.packs, content_store))
        })
    }

    /// From the host as `view` has it.
    pub fn way_back<'h>(
        checkpoint: &Checkpoint,
        extent: Extent,
        view: &View<'h>,
    ) -> Result<WayBack<'h>, Problem> {
        let json = view.content_store.text(&checkpoint.snapshot)?;
        let then: Self = serde_json::from_slice(&text::encode(&json)).map_err(|error| {
            Problem::failed(
                ErrorCode::CopyDamaged,
                format!("the checkpoint can't be read: {error}"),
            )
        })?;
        let mut way = WayBack {
            steps: Vec::new(),
            notes: Vec::new(),
            packages: Vec::new(),
            warnings: Vec::new(),
            gaps: Vec::new(),
            view: view.clone(),
        };
        let seconds = (Utc::now() - then.time).num_seconds().max(0).unsigned_abs();
        let system = then
            .system
            .as_ref()
            .map(|it| it.compare(checkpoint, extent, &mut way));
        let (stops, rest) = system.unwrap_or_default();
        stops.into_iter().for_each(|step| way.push(step));
        for network in &then.networks {
            if let Err(problem) = network.go_back(seconds, extent, &mut way) {
                way.gaps
                    .push(format!("the network of {}: {problem}", network.target));
            }
        }
        rest.into_iter().for_each(|step| way.push(step));
        way.gaps = Vec::from_iter(IndexSet::<_>::from_iter(way.gaps));
        Ok(way)
    }
}

impl WayBack<'_> {
    /// One step that can't be done doesn't hold up the others, since this may be a timer's.
    fn push(&mut self, step: Step) {
        let step = match step.assess(&self.view) {
            Assessment::Needed(step) => step,
            Assessment::Drifted(step, how) => {
                self.gaps.extend(how.lines().next().map(String::from));
                step
            }
            Assessment::InEffect(_) => return,
            Assessment::Conflict(problem)
            | Assessment::Gone(problem)
            | Assessment::Unseen(problem) => {
                return self.gaps.push(problem.message);
            }
        };
        step.predict(&mut self.view);
        self.steps.push(step);
    }

    /// The same difference the other way round: what has been done since, as steps.
    pub fn reversed(&self) -> Vec<Step> {
        self.steps
            .iter()
            .rev()
            .flat_map(|step| step.inverse())
            .collect()
    }
}

/// `work` is run in the target's network namespace, on a view of it alone.
fn in_target<T>(host: &Host, work: impl FnOnce(&View) -> Result<T, Problem>) -> Result<T, Problem> {
    host.within(|| work(&View::of(host, &ContentStore::unused())))?
}
