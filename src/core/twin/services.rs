//! Stands in for the service manager, which no twin has, and notes what is asked of it.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::Twin;
use crate::core::base::problem::Problem;
use crate::core::base::shell;
use crate::core::base::text::{self, is_among};
use crate::core::host::fs::root::Root;
use crate::core::host::system::program::Program;
use crate::core::host::twin::{OWN, Reply};
use crate::core::model::unit;
use crate::core::step::service::Verb;
use crate::core::view::{ENABLEMENT, Node, View};

/// The verbs that read or change only files, and so work in the twin itself.
const OF_FILES: &str = "enable disable reenable preset preset-all mask unmask link revert add-wants \
    add-requires set-default get-default is-enabled list-unit-files cat edit help";
/// Those that only ask, and so go to the host's own.
const QUESTIONS: &str = "status show is-active is-failed is-system-running list-units list-sockets \
    list-timers list-jobs list-dependencies list-automounts list-paths show-environment";
const WITH_A_VALUE: &str = "-p -P --property -t --type --state -s --signal -n --lines -o --output \
    --job-mode --preset-mode --root --legend";
/// With these it is about another machine or manager, or does nothing.
const NOT_THIS_MANAGER: &str = "--user --host --machine -H -M --dry-run --marked";
const SUFFIXES: &str = "service socket timer target path mount automount swap slice scope device";

/// What a command has asked of the service manager.
#[derive(Default)]
pub struct Requests {
    pub units: IndexMap<String, Asked>,
    /// Whether it had the manager read its files again.
    pub reloads_manager: bool,
    pub(super) unrehearsed: IndexSet<String>,
}

/// What all the requests about one unit come to.
#[derive(Default)]
pub struct Asked {
    pub has_run: bool,
    pub runs: bool,
    pub is_restarted: bool,
    pub is_reloaded: bool,
    /// Enable, disable, mask and unmask, the latest of each pair.
    pub enablement: Vec<Verb>,
}

fn saying(code: u8, stderr: String) -> Reply {
    Reply {
        code,
        stderr,
        ..Reply::default()
    }
}

fn relayed(program: &str, arguments: &[String]) -> Reply {
    match Program::find(program).and_then(|program| program.run(arguments)) {
        Ok(finished) => Reply {
            code: finished.status.code().map_or(1, |code| code as u8),
            stdout: finished.stdout,
            stderr: finished.stderr,
            offline: None,
        },
        Err(problem) => saying(1, format!("{problem}\n")),
    }
}

impl Requests {
    /// Puts handrail in the place of `systemctl`, or without systemd of `service`, which otherwise
    /// calls that.
    pub(super) fn install(twin: &mut Twin, view: &View) -> Result<Self, Problem> {
        let name = if view.runs_systemd() {
            "systemctl"
        } else {
            "service"
        };
        if let Ok(program) = view.program(name) {
            let path = view.resolve("read", &program)?;
            let script = format!("#!/bin/sh\nexec {OWN}/handrail twin services -- \"$0\" \"$@\"\n");
            let node =
                |attributes| Node::holding(script.as_bytes(), attributes, view.content_store);
            let node = view.attributes(&path)?.map(node);
            // Where it can't be written, its call to the manager is named instead.
            let _ = twin.disguise(vec![(path, node)], view);
        }
        Ok(Self::default())
    }

    /// `words` start with the path that the stand-in was called by.
    pub(super) fn answer(&mut self, words: &[String], files: &Root, view: &View) -> Reply {
        let name = words
            .first()
            .and_then(|path| path.rsplit('/').next())
            .unwrap_or_default();
        let arguments = words.get(1..).unwrap_or_default();
        let reply = match name {
            "systemctl" => self.systemctl(arguments, files, view),
            "service" => self.service(arguments, files, view),
            "runlevel" => Some(relayed(name, arguments)),
            _ => None,
        };
        reply.unwrap_or_else(|| {
            let line = shell::join(
                [name]
                    .into_iter()
                    .chain(arguments.iter().map(String::as_str)),
            );
            self.unrehearsed
                .insert(format!("runs {}", text::printable(&line)));
            saying(1, format!("{name}: a twin can't do this\n"))
        })
    }

    fn service(&mut self, arguments: &[String], files: &Root, view: &View) -> Option<Reply> {
        let [name, verb] = arguments else {
            return arguments
                .iter()
                .all(|it| it.starts_with('-'))
                .then(|| relayed("service", arguments));
        };
        let script = Path::new("/etc/init.d").join(name);
        if !matches!(files.find(&script), Ok(Some(_))) {
            return Some(saying(
                1,
                format!("{}: unrecognized service\n", text::printable(name)),
            ));
        }
        if verb == "status" && !self.units.contains_key(name) {
            return Some(relayed("service", arguments));
        }
        let asked = self.asked(name, || view.script_runs(name));
        match verb.as_str() {
            "status" => Some(saying(if asked.runs { 0 } else { 3 }, String::new())),
            verb => asked.take(verb, name),
        }
    }

    fn asked(&mut self, unit: &str, runs: impl FnOnce() -> bool) -> &mut Asked {
        self.units.entry(unit.into()).or_insert_with(|| {
            let runs = runs();
            Asked {
                has_run: runs,
                runs,
                ..Asked::default()
            }
        })
    }

    fn systemctl(&mut self, arguments: &[String], files: &Root, view: &View) -> Option<Reply> {
        let mut options = Vec::new();
        let mut names = Vec::new();
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if word.starts_with('-') && word != "-.mount" {
                options.extend(word.split('=').next());
                _ = is_among(word, WITH_A_VALUE).then(|| words.next());
            } else {
                names.push(word);
            }
        }
        let has = |wanted: &str| options.iter().any(|option| is_among(option, wanted));
        let (verb, names) = names
            .split_first()
            .map_or(("list-units", &[][..]), |(verb, rest)| (*verb, rest));
        let offline = Reply {
            offline: Some(
                arguments
                    .iter()
                    .filter(|word| *word != "--now")
                    .cloned()
                    .collect(),
            ),
            ..Reply::default()
        };
        let units = || {
            Vec::from_iter(
                names
                    .iter()
                    .map(|name| view.real_unit_name(&full_name(name))),
            )
        };
        match verb {
            _ if has("--root --global --version --help -h") => return Some(offline),
            // Each user's manager finds new files by itself, at its next start.
            "daemon-reload" if has("--user") => return Some(Reply::default()),
            _ if has(NOT_THIS_MANAGER) => return None,
            _ if is_among(verb, QUESTIONS) => {
                return Some(self.question(verb, arguments, &units()));
            }
            "daemon-reload" | "daemon-reexec" => self.reloads_manager = true,
            "reset-failed" => {}
            _ if names.iter().any(|name| name.contains(['*', '?', '[']))
                && verb != "list-unit-files" =>
            {
                return None;
            }
            _ if is_among(verb, OF_FILES) => {
                let verb = Verb::ALL.into_iter().find(|known| known.name() == verb);
                for (verb, unit) in verb
                    .into_iter()
                    .flat_map(|verb| units().into_iter().map(move |unit| (verb, unit)))
                {
                    self.reloads_manager |= !has("--no-reload");
                    let asked = self.asked(&unit, || view.unit_is_active(&unit) == Ok(true));
                    asked
                        .enablement
                        .retain(|&earlier| earlier != verb && earlier != verb.opposite());
                    asked.enablement.push(verb);
                    if has("--now") && verb != Verb::Unmask {
                        asked.take(
                            if verb == Verb::Enable {
                                "start"
                            } else {
                                "stop"
                            },
                            &unit,
                        );
                    }
                }
                return Some(offline);
            }
            _ if names.is_empty() => return None,
            _ => {
                let mut replies = Vec::new();
                for unit in units() {
                    let runs = view.unit_is_active(&unit) == Ok(true);
                    let is_known = view
                        .unit_state(&unit, ENABLEMENT)
                        .is_ok_and(|it| !it.is_empty())
                        || unit::places(&unit)
                            .any(|place| matches!(files.find(&place), Ok(Some(_))));
                    let reply = self.asked(&unit, || runs).take(verb, &unit)?;
                    if !runs && !is_known {
                        self.units.shift_remove(&unit);
                        replies.push(saying(
                            5,
                            format!("Failed to {verb} {unit}: Unit {unit} not found.\n"),
                        ));
                    }
                    replies.push(reply);
                }
                return replies.into_iter().max_by_key(|reply| reply.code);
            }
        }
        Some(Reply::default())
    }

    /// The host's answer, but for the units that have been started or stopped here.
    fn question(&self, verb: &str, arguments: &[String], units: &[String]) -> Reply {
        let mut reply = relayed("systemctl", arguments);
        let asked = units.first().and_then(|unit| self.units.get(unit));
        let Some(asked) = asked.filter(|asked| units.len() == 1 && asked.runs != asked.has_run)
        else {
            return reply;
        };
        let (state, code) = if asked.runs {
            ("active", 0)
        } else {
            ("inactive", 3)
        };
        let line = |line: &str| match line.trim_end().rsplit_once('=') {
            Some(("ActiveState", _)) => format!("ActiveState={state}\n"),
            None if is_among(line.trim_end(), "active inactive failed") => format!("{state}\n"),
            _ => line.into(),
        };
        reply.stdout = reply.stdout.split_inclusive('\n').map(line).collect();
        reply.stderr.clear();
        if is_among(verb, "is-active status") {
            reply.code = code;
        }
        reply
    }
}

fn full_name(name: &str) -> String {
    match name.rsplit_once('.') {
        Some((_, suffix)) if is_among(suffix, SUFFIXES) => name.into(),
        _ => format!("{name}.service"),
    }
}

impl Asked {
    /// `None` for a verb that is none of these.
    fn take(&mut self, verb: &str, unit: &str) -> Option<Reply> {
        match verb {
            "start" => self.runs = true,
            "stop" => (self.runs, self.is_restarted) = (false, true),
            "restart" => (self.runs, self.is_restarted) = (true, true),
            "try-restart" | "condrestart" => self.is_restarted = true,
            "reload" if !self.runs => {
                return Some(saying(1, format!("{unit} is not active, cannot reload.\n")));
            }
            "reload-or-restart" => (self.runs, self.is_reloaded) = (true, true),
            "reload" | "force-reload" | "try-reload-or-restart" | "reload-or-try-restart" => {
                self.is_reloaded = true
            }
            _ => return None,
        }
        Some(Reply::default())
    }
}
