//! One call of an agent's, as it is kept between the server, its worker and `approve`.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::offers::Kind;
use super::vet::Request;
use crate::cli::ui::{Output, Terminal};
use crate::cli::{input, parse};
use crate::core::api::{Context, Options};
use crate::core::base::problem::Exit;
use crate::core::base::{shell, text};
use crate::core::host::system::user;
use crate::core::pipeline::{Handover, live};
use crate::core::store::{Disclosure, StateFolder, Waiting};

const CALL: &str = "call.json";
const INPUT: &str = "input";
const CONTENTS: &str = "contents.tar";
const LONGEST_AGENT: usize = 80;

/// What is to be done with a call next.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    Look,
    Preview,
    Apply,
    ApplyUnasked,
}

/// What all calls of one client share.
#[derive(Clone, Serialize, Deserialize)]
pub struct Connection {
    /// The server's command line, whose global flags hold for each call.
    server: Vec<String>,
    #[serde(with = "text::any_path")]
    working_folder: PathBuf,
    /// `None` for the usual one.
    state_folder: Option<PathBuf>,
    session: String,
    agent: String,
}

impl Connection {
    pub fn new(context: &Context, state: &StateFolder) -> Result<Self> {
        let named = context
            .options()
            .session
            .as_ref()
            .map(|id| id.as_str().into());
        Ok(Self {
            server: std::env::args_os()
                .skip(1)
                .map(|word| text::of_path(word.as_ref()))
                .collect(),
            working_folder: std::env::current_dir()?,
            state_folder: state.chosen().map(Into::into),
            session: named
                .unwrap_or_else(|| format!("mcp-{:.8}", uuid::Uuid::new_v4().to_string())),
            agent: "an MCP client".into(),
        })
    }

    /// With the name that the client gives itself.
    pub fn of(&self, agent: Option<&str>) -> Self {
        let name = String::from_iter(
            agent
                .unwrap_or(&self.agent)
                .trim()
                .chars()
                .take(LONGEST_AGENT),
        );
        Self {
            agent: text::printable(&name),
            ..self.clone()
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Call {
    pub connection: Connection,
    pub stage: Stage,
    words: Vec<String>,
    /// The name of its command or, for a plan, those of its lines.
    pub commands: Vec<String>,
    /// Whether even its preview can run or read anything.
    pub runs_anything: bool,
    gives_up_root: bool,
    /// Whether `--allow` doesn't cover it, whatever its commands.
    pub needs_a_person: bool,
    /// What the person who approves it sees.
    pub account: String,
    /// The operation of its preview, once there is one.
    previewed: Option<String>,
}

impl Call {
    /// Puts the request's input in `folder`.
    pub fn new(
        connection: Connection,
        request: Request,
        stage: Stage,
        folder: &Waiting,
    ) -> Result<Self> {
        let kinds = || request.offers.iter().map(|offer| offer.kind);
        let mut call = Self {
            connection,
            stage,
            commands: request
                .offers
                .iter()
                .map(|offer| offer.name.into())
                .collect(),
            runs_anything: kinds().any(|kind| matches!(kind, Kind::With(_))),
            gives_up_root: kinds().any(|kind| kind == Kind::LookWithoutRoot),
            words: request.words,
            needs_a_person: request.needs_a_person,
            account: String::new(),
            previewed: None,
        };
        call.account = format!(
            "{}\n\nA rehearsal runs as root on a copy of this host. The agent sees whatever it reads there.",
            call.heading("rehearse")
        );
        if let Some(input) = &request.input {
            folder.write(INPUT, input)?;
            call.account += "\n\nThe file that it reads:";
            call.account.extend(
                text::decode(input)
                    .lines()
                    .map(|line| format!("\n  | {}", text::printable(line))),
            );
        }
        Ok(call)
    }

    pub fn read(folder: &Waiting) -> Result<Self> {
        Ok(serde_json::from_slice(&std::fs::read(
            folder.path().join(CALL),
        )?)?)
    }

    pub fn write(&self, folder: &Waiting) -> Result<()> {
        folder.write(CALL, &serde_json::to_vec(self)?)
    }

    /// Makes it the call that applies the preview `id`, which a terminal would show as `screen`.
    pub fn await_approval(&mut self, id: &str, screen: &[String]) {
        self.stage = Stage::Apply;
        self.previewed = Some(id.into());
        self.account = format!(
            "{}\n\n{}",
            self.heading("run"),
            screen.join("\n").replace("[DRY-RUN] ", "")
        );
    }

    pub fn question(&self) -> &'static str {
        if self.stage == Stage::Preview {
            "Rehearse it?"
        } else if self.commands == ["cmdfilter run"] {
            "But for FRR's running configuration, handrail can't undo changes on a device. Send these commands?"
        } else {
            "Apply this change?"
        }
    }

    fn heading(&self, verb: &str) -> String {
        let host = rustix::system::uname();
        let words = text::printable(&shell::join(&self.words));
        format!(
            "On {}, {} asks to {verb}:\n  handrail {words}",
            host.nodename().to_string_lossy(),
            self.connection.agent
        )
    }

    /// Runs it for a person who has approved it. One that is not rehearsed yet asks again, as usual.
    pub fn run_at_a_terminal(
        &self,
        folder: &Waiting,
        context: &Context,
        out: &Output,
    ) -> Result<Exit> {
        let mut terminal = Terminal::new(out, context.stop().clone());
        terminal.has_approved = self.previewed.is_some();
        let own = context.options();
        let options = self.options(folder)?;
        let options = Options {
            json: own.json,
            strict: options.strict || own.strict,
            no_dry_run: own.no_dry_run,
            protect: [options.protect, own.protect.clone()].concat(),
            handover: options.handover.filter(|_| terminal.has_approved),
            ..options
        };
        self.run(
            folder,
            &Context::new(options, &terminal, context.stop().clone()),
            out,
        )
    }

    /// Those for a worker, which has nobody to ask.
    pub fn unattended_options(&self, folder: &Waiting) -> Result<Options> {
        let mut options = self.options(folder)?;
        options.json = true;
        match self.stage {
            // A dry run of a check would only name what it looks at.
            Stage::Look => {
                options.dry_run = false;
                options.no_dry_run = true;
            }
            Stage::Preview => {
                options.dry_run = true;
                options.no_dry_run = false;
            }
            Stage::Apply => options.yes = true,
            Stage::ApplyUnasked => {
                options.yes = true;
                options.strict = true;
                options.revert_after.get_or_insert(live::USUAL_DELAY);
            }
        }
        Ok(options)
    }

    /// The server's, with the few that the agent may add.
    fn options(&self, folder: &Waiting) -> Result<Options> {
        let connection = &self.connection;
        let (_, server) = parse::words(&connection.server)?;
        let (_, agents) = parse::words(&self.words)?;
        let is_trusted = self.runs_anything || server.disclosure == Disclosure::All;
        Ok(Options {
            strict: server.strict || agents.strict,
            revert_after: server.revert_after.or(agents.revert_after),
            protect: [server.protect, agents.protect].concat(),
            on: server.on.or(agents.on),
            reason: agents.reason.or(server.reason),
            asked: agents.asked,
            verbose: agents.verbose,
            disclosure: if is_trusted {
                server.disclosure
            } else {
                Disclosure::Public
            },
            session: Some(connection.session.parse()?),
            state_dir: connection.state_folder.clone(),
            agent: Some(connection.agent.clone()),
            handover: Some(Handover {
                contents: folder.path().join(CONTENTS),
                approved: self.previewed.clone(),
            }),
            ..server
        })
    }

    pub fn run(&self, folder: &Waiting, context: &Context, out: &Output) -> Result<Exit> {
        std::env::set_current_dir(&self.connection.working_folder)?;
        if self.gives_up_root {
            user::give_up_root()?;
        } else {
            input::stand_in(folder.path().join(INPUT));
        }
        let (command, _) = parse::words(&self.words)?;
        command.request()?.run(context, out)
    }
}
