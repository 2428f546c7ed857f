//! `handrail continuity-audit`, for an orchestrator to call between iterations.

use std::error::Error;
use std::path::PathBuf;

use crate::core::base::findings::Force;
use crate::core::host::system::lineage::Lineage;
use crate::core::host::system::signals::Stop;
use crate::core::host::system::user::User;
pub use crate::core::ops::continuity::{Action, Event, Wedge};
use crate::core::ops::continuity::{Audit, Whitelist};
use crate::core::pipeline::{Pipeline, Silent};
use crate::core::settings::{DryRun, SessionId};
use crate::core::store::StateFolder;

/// Each field is like the command's flag of the same name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    pub whitelist: PathBuf,
    /// `docker:NAME`, `netns:NAME` or `local`.
    pub targets: Vec<String>,
    pub deep: bool,
    /// If false, the environment and the config still can ask for a dry run.
    pub dry_run: bool,
    pub run_dir: Option<PathBuf>,
    pub state_dir: Option<PathBuf>,
}

/// What [`audit`] did and found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// For `handrail rollback operation`. `None` on a clean lab, which leaves no record.
    pub operation_id: Option<String>,
    pub events: Vec<Event>,
    /// Those that remain.
    pub wedges: Vec<Wedge>,
    /// Empty exactly when nothing failed or was blocked.
    pub errors: Vec<String>,
}

/// Lifts the blanket bans on whitelisted addresses, as `handrail --yes continuity-audit` does.
///
/// It prints nothing, and leaves the caller's signals and network namespace alone. A target that
/// fails is in the report's `errors`; `Err` is for bad options, or a journal that can't be used.
///
/// ```no_run
/// let mut options = handrail::continuity::Options::default();
/// options.whitelist = "red.txt".into();
/// options.targets = vec!["docker:web".into(), "docker:db".into()];
/// for event in handrail::continuity::audit(&options)?.events {
///     println!("{}: {:?}", event.target, event.action);
/// }
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
pub fn audit(options: &Options) -> Result<Report, Box<dyn Error + Send + Sync>> {
    let targets = options
        .targets
        .iter()
        .map(|name| name.parse())
        .collect::<Result<Vec<_>, _>>()?;
    if targets.is_empty() {
        return Err("there is no target to audit".into());
    }
    let audit = Audit {
        whitelist: Whitelist::read(&crate::cli::input::path(&options.whitelist))?,
        targets,
        absent: Vec::new(),
        deep: options.deep,
        known: Vec::new(),
        run_folder: options.run_dir.clone(),
    };
    let lineage = Lineage::of_this_process();
    let state = StateFolder::locate(options.state_dir.clone())?;
    let pipeline = Pipeline {
        streams: None,
        dry_run: DryRun::resolve(options.dry_run.then_some(true), &lineage)?.is_on,
        force: Force::Nothing,
        ..Pipeline::unattended(
            &state,
            User::invoking(),
            SessionId::resolve(None, &lineage)?,
            &Stop::never(),
        )
    };
    let report = audit.run(&pipeline, &mut Silent, |_| ())?;
    let own_error = report.operation.error.filter(|_| report.errors.is_empty());
    Ok(Report {
        operation_id: report.has_planned.then_some(report.operation.id),
        events: report.events,
        wedges: report.wedges,
        errors: report
            .errors
            .into_iter()
            .chain(own_error)
            .map(|error| error.message)
            .collect(),
    })
}
