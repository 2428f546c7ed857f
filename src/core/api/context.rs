//! What every command runs with: the global options, and whoever called it.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use indexmap::IndexSet;

use super::cmdfilter::Script;
use crate::core::base::findings::Force;
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::base::text;
use crate::core::host::Host;
use crate::core::host::net::docker::{self, Labelled};
use crate::core::host::net::target::TargetName;
use crate::core::host::system::lineage::Lineage;
use crate::core::host::system::signals::Stop;
use crate::core::host::system::user::User;
use crate::core::journal::{Operation, Origin};
use crate::core::pipeline::{Handover, Pipeline, only_local};
use crate::core::settings::{DryRun, Protected, SessionId};
use crate::core::store::{ContentStore, Disclosure, Meter, StateFolder};
use crate::core::twin::Streams;
use crate::core::view::View;

/// The options that every command takes. Each is like the global flag of its name.
#[derive(Clone, Default)]
pub struct Options {
    pub dry_run: bool,
    pub no_dry_run: bool,
    pub yes: bool,
    pub force: Force,
    pub strict: bool,
    pub revert_after: Option<Duration>,
    pub protect: Vec<Protected>,
    pub on: Option<TargetName>,
    pub disclosure: Disclosure,
    /// Whether standard output is for the result alone.
    pub json: bool,
    pub verbose: bool,
    pub detailed_exitcode: bool,
    pub session: Option<SessionId>,
    pub state_dir: Option<PathBuf>,
    pub reason: Option<String>,
    /// The command line, as it is to go on record.
    pub asked: Option<String>,
    /// The MCP client that asks.
    pub agent: Option<String>,
    pub handover: Option<Handover>,
}

/// The person or program that runs a command, and is told and asked things before it ends.
pub trait Caller {
    fn note(&self, text: &str);
    fn warning(&self, text: &str);
    /// Shows what is about to be done. Called again if that changes while the prompt is open.
    fn preview(&self, preview: Preview);
    /// Anything but a yes is an error.
    fn confirm(&self, question: &str) -> Result<(), Problem>;

    /// Called before each step. Once they are over, well or badly, `done` is `total`.
    fn step_progress(&self, _done: usize, _total: usize, _next: &str) {}

    /// Gives what is to be told how many of `total` targets have been audited.
    fn audit_progress(&self, _total: usize) -> Meter {
        Box::new(|_| ())
    }
}

/// What is about to be done.
pub enum Preview<'p> {
    /// A change to a host, and whether a question about it follows.
    Change {
        operation: &'p Operation,
        will_ask: bool,
    },
    /// Work on handrail's own store. The operation's notes say what.
    Task(&'p Operation),
    /// Commands for devices' consoles.
    Scripts(&'p [Script]),
}

/// One run of one command.
pub struct Context<'c> {
    pub(super) options: Options,
    pub(super) caller: &'c dyn Caller,
    pub(super) stop: Stop,
    has_used_target: Cell<bool>,
    has_used_pipeline: Cell<bool>,
    /// Whether a dry run has found something to do.
    pub(super) would_change: Cell<bool>,
}

impl<'c> Context<'c> {
    pub fn new(options: Options, caller: &'c dyn Caller, stop: Stop) -> Self {
        Self {
            options,
            caller,
            stop,
            has_used_target: Cell::new(false),
            has_used_pipeline: Cell::new(false),
            would_change: Cell::new(false),
        }
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn stop(&self) -> &Stop {
        &self.stop
    }

    pub fn caller(&self) -> &dyn Caller {
        self.caller
    }

    /// A command's `exit`, with the detail that the options ask for.
    pub fn detailed(&self, exit: Exit) -> Exit {
        let tells = self.options.detailed_exitcode && self.would_change.get();
        if tells && exit == Exit::Done {
            Exit::WouldChange
        } else {
            exit
        }
    }

    /// Says which options the command had no use for, so that nobody counts on them.
    pub fn note_unused_options(&self) {
        let only_read = !self.has_used_pipeline.get();
        let has_timer = self.options.revert_after.is_some();
        let flags = [
            ("--on", self.is_elsewhere() && !self.has_used_target.get()),
            ("--revert-after", only_read && has_timer),
            ("--reason", only_read && self.options.reason.is_some()),
            (
                "--detailed-exitcode",
                only_read && self.options.detailed_exitcode,
            ),
            ("--protect", only_read && !self.options.protect.is_empty()),
        ];
        for (flag, _) in flags.iter().filter(|(_, is_unused)| *is_unused) {
            let note = format!("{flag} means nothing to this command");
            self.caller.note(&note);
        }
    }

    pub(super) fn is_elsewhere(&self) -> bool {
        !matches!(self.options.on, None | Some(TargetName::Local))
    }

    /// For a `command` that has a dry run, but plans no change.
    pub fn require_no_change_options(&self, command: &str) -> Result<()> {
        if self.is_elsewhere() {
            bail!(Problem::invalid(format!("{command} takes no target")).hint("leave out --on"));
        }
        if self.options.revert_after.is_some() {
            let message = format!("{command} can't set a timer, or change one");
            bail!(Problem::invalid(message).hint("leave out --revert-after"));
        }
        Ok(())
    }

    pub(super) fn dry_run(&self, lineage: &Lineage) -> Result<DryRun> {
        let asked = match (self.options.dry_run, self.options.no_dry_run) {
            (true, true) => bail!(
                Problem::invalid("--dry-run and --no-dry-run contradict each other")
                    .hint("give one of them")
            ),
            (false, false) => None,
            (is_on, _) => Some(is_on),
        };
        DryRun::resolve(asked, lineage)
    }

    pub(super) fn pipeline(&self) -> Result<Pipeline> {
        self.has_used_target.set(true);
        self.has_used_pipeline.set(true);
        let lineage = Lineage::of_this_process();
        let dry_run = self.dry_run(&lineage)?;
        if let Some(source) = dry_run.source.filter(|_| dry_run.is_on) {
            self.caller.note(&format!(
                "this is a dry run, because of {source}; --no-dry-run overrides that"
            ));
        }
        let options = self.options.clone();
        Ok(Pipeline {
            host: Host::local(),
            user: User::invoking(),
            session: SessionId::resolve(options.session, &lineage)?,
            origin: Origin {
                asked: options.asked,
                reason: options.reason,
                login: User::logged_in(&lineage).map(|user| user.name),
                client: None,
                agent: options.agent,
            },
            state: self.state_folder()?,
            dry_run: dry_run.is_on,
            yes: options.yes,
            strict: options.strict,
            disclosure: options.disclosure,
            handover: options.handover,
            force: options.force,
            protect: options.protect,
            revert_after: options.revert_after,
            on: options.on.unwrap_or(TargetName::Local),
            stop: self.stop.clone(),
            streams: Some(if options.json {
                Streams::UsersButStdout
            } else {
                Streams::Users
            }),
        })
    }

    /// Those that are `named` here or in the options, and the running containers that have all the `labels`.
    pub(super) fn targets(
        &self,
        named: &[TargetName],
        labels: &[String],
    ) -> Result<IndexSet<TargetName>> {
        let containers = labelled(labels)?;
        require_running(&containers, labels)?;
        Ok(self.targets_among(named, &containers))
    }

    pub(super) fn targets_among(
        &self,
        named: &[TargetName],
        containers: &[Labelled],
    ) -> IndexSet<TargetName> {
        let running = containers.iter().filter(|it| it.is_running);
        let named = named.iter().chain(&self.options.on).cloned();
        named
            .chain(running.map(|it| TargetName::Docker(it.name.clone())))
            .collect()
    }

    /// Has `look` read the target that the options name.
    pub(super) fn look<T>(&self, look: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        self.has_used_target.set(true);
        let host = Host::local().reach(self.options.on.as_ref().unwrap_or(&TargetName::Local))?;
        let contents = ContentStore::unused().showing(self.options.disclosure);
        host.within(|| look(&View::of(&host, &contents)))?
    }

    /// Like [`Self::look`], for a `command` that is about more than the network.
    pub(super) fn look_here<T>(
        &self,
        command: &str,
        look: impl FnOnce(&View) -> Result<T>,
    ) -> Result<T> {
        if self.is_elsewhere() {
            bail!(only_local(command));
        }
        self.look(look)
    }

    pub(super) fn session(&self) -> Result<SessionId> {
        SessionId::resolve(self.options.session.clone(), &Lineage::of_this_process())
    }

    pub fn state_folder(&self) -> Result<StateFolder> {
        StateFolder::locate(self.options.state_dir.clone())
    }

    /// Like [`Self::state_folder`], for a command that may be looking for what sudo did.
    pub(super) fn state_folder_to_search(&self) -> Result<StateFolder> {
        let folder = self.state_folder()?;
        if let Some(roots) = folder.unreadable_root_folder() {
            self.caller.note(&format!(
                "this is your own journal; root has another in {roots}, which needs sudo"
            ));
        }
        Ok(folder)
    }
}

/// By name. None, with no label.
pub(super) fn labelled(labels: &[String]) -> Result<Vec<Labelled>, Problem> {
    if labels.is_empty() {
        return Ok(Vec::new());
    }
    let mut containers = docker::labelled(labels)?;
    containers.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(containers)
}

pub(super) fn require_running(containers: &[Labelled], labels: &[String]) -> Result<(), Problem> {
    if labels.is_empty() || containers.iter().any(|it| it.is_running) {
        return Ok(());
    }
    let labels = text::list(labels.iter().map(|label| text::quoted(label)));
    let message = format!("no running container has the label {labels}");
    Err(Problem::failed(ErrorCode::NoSuchTarget, message).hint("to see them: docker ps"))
}
