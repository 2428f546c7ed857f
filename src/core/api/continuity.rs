//! `continuity-audit`: lifts the blanket bans on a lab's attack machine.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde::Serialize;

use super::change::{Relay, Subject, exit_for};
use super::context::{labelled, require_running};
use super::{Change, ChangeResult, Context, Response};
use crate::core::base::problem::{Exit, Problem};
use crate::core::host::fs::trust;
use crate::core::host::net::target::TargetName;
use crate::core::ops::continuity::{Audit, Event, Reachability, Report, Wedge, Whitelist};
use crate::core::pipeline::Pipeline;
use crate::core::settings::Config;

/// Whose bans to lift, and where.
pub struct AuditRequest {
    /// With none here, in `labels` or in the options, those in the config.
    pub targets: Vec<TargetName>,
    /// The running containers that have all these labels are targets too.
    pub labels: Vec<String>,
    /// The attack machines' addresses. `None` is the config's file, else Wazuh's.
    pub whitelist: Option<PathBuf>,
    /// Whether to lift wedges too.
    pub deep: bool,
    /// The folder whose log of events is added to.
    pub run_folder: Option<PathBuf>,
    /// Whether a wedge that remains fails the audit.
    pub fail_on_wedge: bool,
    pub mode: Mode,
}

/// The kind of exercise. Only a purple one is audited.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Purple,
    Red,
    Blue,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Purple, Self::Red, Self::Blue];

    pub fn name(self) -> &'static str {
        match self {
            Self::Purple => "purple",
            Self::Red => "red",
            Self::Blue => "blue",
        }
    }
}

/// What one audit did and found.
#[derive(Serialize)]
pub struct Audited {
    /// The audit as a whole, with the targets that never got into a plan.
    #[serde(flatten)]
    pub change: Change,
    pub events: Vec<Event>,
    /// Those that remain.
    pub wedges: Vec<Wedge>,
    /// Each source against each service. In a dry run, as it is now.
    pub reachability: Vec<Reachability>,
    /// Each serialises as its message.
    #[serde(serialize_with = "super::messages")]
    pub errors: Vec<Problem>,
    #[serde(skip)]
    pub work: Work,
    /// The warnings about `wedges`, which are among those of `change` too.
    #[serde(skip)]
    pub wedge_warnings: Vec<String>,
    /// The sources that may be shut out, which are among the unchecked of `change` too.
    #[serde(skip)]
    pub doubts: Vec<String>,
    /// Whether `reachability` is worth a person's look.
    #[serde(skip)]
    pub shows_reachability: bool,
    /// Whether a wedge or a doubt fails it.
    #[serde(skip)]
    is_failed: bool,
}

/// How far an audit had to go.
pub enum Work {
    /// It looked at nothing, for the reason in its notes.
    Skipped,
    /// It found nothing to lift on this many targets.
    Looked { targets: usize },
    /// It planned a change, which ended thus.
    Planned(Box<ChangeResult>),
}

impl Response for Audited {
    fn exit(&self) -> Exit {
        match exit_for(self.change.status) {
            Exit::Done if !self.errors.is_empty() => Exit::Failed,
            Exit::Done if self.is_failed => Exit::Blocked,
            exit => exit,
        }
    }
}

/// Audits once.
pub fn audit(context: &Context, request: &AuditRequest) -> Result<Audited> {
    let pipeline = context.pipeline()?;
    if request.mode != Mode::Purple {
        let mut report = Report::empty(&pipeline);
        report.operation.attempt.notes.push(format!(
            "the audit is skipped in {} mode; only a purple exercise has its bans lifted",
            request.mode.name()
        ));
        return Ok(audited(report, Work::Skipped, request, &pipeline));
    }
    let whitelist = whitelist_path(context, request.whitelist.as_deref())?;
    round(
        context,
        request,
        &whitelist,
        &pipeline,
        &mut Memory::default(),
    )
}

/// Audits again and again, `pause` apart, until it is told to stop, and gives each round to `take`.
///
/// An error in the first round ends it. Each round reads the whitelist and the containers anew.
pub fn watch(
    context: &Context,
    request: &AuditRequest,
    pause: Duration,
    mut take: impl FnMut(Result<Audited>),
) -> Result<()> {
    if request.mode != Mode::Purple {
        take(Ok(audit(context, request)?));
        return Ok(());
    }
    let pipeline = context.pipeline()?;
    let whitelist = whitelist_path(context, request.whitelist.as_deref())?;
    if !pipeline.yes && !pipeline.dry_run {
        bail!(
            Problem::invalid("--watch lifts bans with nobody there to ask")
                .hint("add --yes, or --dry-run to only look")
        );
    }
    context.stop.defer_signals();
    let mut memory = Memory::default();
    take(Ok(round(
        context,
        request,
        &whitelist,
        &pipeline,
        &mut memory,
    )?));
    let mut ended = Instant::now();
    while !context.stop.is_asked() {
        if ended.elapsed() < pause {
            std::thread::sleep(Duration::from_millis(50));
        } else {
            take(round(context, request, &whitelist, &pipeline, &mut memory));
            ended = Instant::now();
        }
    }
    Ok(())
}

/// Root runs a schedule with nobody watching, so nobody else may decide whose bans it lifts.
pub fn require_trusted_whitelist(named: Option<PathBuf>) -> Result<()> {
    let path = named.map_or_else(usual_whitelist, Ok)?;
    Whitelist::read(&path)?;
    trust::require_root_only(&path, "whitelist")
}

/// The one that is named, else the config's, else Wazuh's own.
pub(super) fn whitelist_path(context: &Context, named: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = named {
        return Ok(path.into());
    }
    let path = usual_whitelist()?;
    let note = format!("the whitelist is {}", path.display());
    context.caller.note(&note);
    Ok(path)
}

fn usual_whitelist() -> Result<PathBuf> {
    let configured = Config::standing()?.whitelist;
    Ok(configured.map_or_else(Whitelist::usual_place, Ok)?)
}

/// What the round before has said, so that it is not said again.
#[derive(Default)]
struct Memory {
    standing: Vec<Event>,
    reachability: Vec<Reachability>,
}

fn round(
    context: &Context,
    request: &AuditRequest,
    whitelist: &Path,
    pipeline: &Pipeline,
    memory: &mut Memory,
) -> Result<Audited> {
    let whitelist = Whitelist::read(whitelist)?;
    let containers = labelled(&request.labels)?;
    let absent = containers
        .iter()
        .filter_map(|it| Some((TargetName::Docker(it.name.clone()), it.absence?)));
    let mut audit = Audit {
        whitelist,
        targets: Vec::new(),
        absent: absent.collect(),
        deep: request.deep,
        run_folder: request.run_folder.clone(),
        known: memory.standing.clone(),
    };
    let mut relay = Relay::new(context, Subject::Change);
    if let Err(problem) = require_running(&containers, &request.labels) {
        // The events file still learns that they have stopped.
        memory.standing = audit.run(pipeline, &mut relay, |_| ())?.standing;
        bail!(problem);
    }
    audit
        .targets
        .extend(context.targets_among(&request.targets, &containers));
    if audit.targets.is_empty() {
        audit.targets = configured_targets()?;
    }
    let targets = audit.targets.len();
    let report = audit.run(pipeline, &mut relay, context.caller.audit_progress(targets))?;
    let work = if report.has_planned {
        let ending = relay.result(report.operation.clone(), &pipeline.state);
        Work::Planned(Box::new(ending))
    } else {
        Work::Looked { targets }
    };
    let is_news = report.reachability != memory.reachability;
    *memory = Memory {
        standing: report.standing.clone(),
        reachability: report.reachability.clone(),
    };
    let mut audited = audited(report, work, request, pipeline);
    audited.shows_reachability &= is_news;
    Ok(audited)
}

fn configured_targets() -> Result<Vec<TargetName>> {
    let all = indexmap::IndexSet::<_>::from_iter(Config::standing()?.targets.unwrap_or_default());
    if all.is_empty() {
        bail!(Problem::invalid("there is no target to audit").hint(
            "name one (docker:NAME, netns:NAME or local), or use --compose-project or --label"
        ));
    }
    Ok(all.into_iter().collect())
}

fn audited(report: Report, work: Work, request: &AuditRequest, pipeline: &Pipeline) -> Audited {
    let advice = if request.deep {
        ""
    } else {
        "; --deep lifts what isn't a port ban"
    };
    let wedge_warnings = Vec::from_iter(report.wedges.iter().map(|wedge| {
        format!(
            "{} is still shut out of {}{advice}\n  {}",
            wedge.source_ip,
            wedge.target,
            wedge.rules.join("\n  ")
        )
    }));
    let status = report.status();
    let mut operation = report.operation;
    operation.status = status;
    operation.error = operation.error.or(report.errors.first().cloned());
    let findings = &mut operation.attempt.safety;
    findings.warnings.extend_from_slice(&wedge_warnings);
    findings.unchecked.extend_from_slice(&report.doubts);
    let is_in_doubt = pipeline.strict && !report.doubts.is_empty();
    let mut services = report.reachability.iter();
    Audited {
        is_failed: request.fail_on_wedge && (is_in_doubt || !report.wedges.is_empty()),
        shows_reachability: request.deep || services.any(|it| it.reachable != Some(true)),
        reachability: report.reachability,
        change: Change(operation),
        events: report.events,
        wedges: report.wedges,
        errors: report.errors,
        work,
        wedge_warnings,
        doubts: report.doubts,
    }
}
