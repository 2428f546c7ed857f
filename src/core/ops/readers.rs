//! Has each file that a change touches tested by its own program.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::edit;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text::{self, printable};
use crate::core::base::tree::Tree;
use crate::core::model::readers::{Reader, Template};
use crate::core::pipeline::Plan;
use crate::core::settings::Config;
use crate::core::step::Step;
use crate::core::step::file::FileStep;
use crate::core::twin::{Command, Streams};
use crate::core::view::{FirewallManager, Resource, View};

const MOST_LINES: usize = 8;
/// Each takes a twin, and a package may bring dozens.
const MOST_FILES: usize = 20;

/// One run of a reader's test.
struct Test<'t> {
    reader: &'t Reader,
    command: &'t Template,
    /// The changed files that it is about.
    paths: &'t [PathBuf],
}

/// Tests `paths` as `after` has them. Says whether none was refused.
pub fn test<'h>(
    paths: impl IntoIterator<Item = PathBuf>,
    [before, after]: [&View<'h>; 2],
    plan: &mut Plan,
) -> Result<bool> {
    let paths = Vec::from_iter(paths);
    if paths.is_empty() {
        return Ok(true);
    }
    let readers = Config::readers()?;
    let mut is_sound = true;
    for (reader, mut paths) in readers.of_all(paths) {
        let is_here = reader.only_with.iter().all(|sign| after.exists(sign));
        let Some(command) = reader.test.as_ref().filter(|_| is_here) else {
            continue;
        };
        let mut at_once = paths.len();
        if command.is_for_one_file() {
            at_once = 1;
            paths.retain(|path| {
                after.exists(path) && !after.is_link(path) && !after.has_folder(path)
            });
            let rest = paths.split_off(paths.len().min(MOST_FILES)).len();
            let untested = || format!("whether {} takes {rest} more files", reader.name);
            plan.findings.unchecked.extend((rest > 0).then(untested));
        }
        for paths in paths.chunks(at_once) {
            let test = Test {
                reader,
                command,
                paths,
            };
            is_sound &= test.judge([before, after], plan).unwrap_or_else(|problem| {
                let unknown = format!("whether {} takes {}: {problem}", reader.name, test.files());
                plan.findings.unchecked.push(unknown);
                true
            });
        }
    }
    Ok(is_sound)
}

impl Test<'_> {
    fn files(&self) -> String {
        text::few(self.paths.iter().map(|path| text::shown_path(path)), 3)
    }

    /// What its program says, if that is a refusal. One that isn't installed reads nothing.
    fn refusal(&self, view: &View) -> Result<Option<String>, Problem> {
        let words = self.command.words_for(&self.paths[0]);
        let finished = if !view.has_program(&words[0]) {
            None
        } else if self.reader.on_host {
            Some(view.ask_program(&words, &view.text_or_empty(&self.paths[0])?)?)
        } else {
            Command {
                words,
                is_online: false,
            }
            .run(view, Streams::Kept)?
            .finished
        };
        let refused = finished.filter(|finished| !finished.status.success());
        Ok(
            refused.map(|finished| match finished.stderr + &finished.stdout {
                said if said.trim().is_empty() => finished.status.to_string(),
                said => said,
            }),
        )
    }

    /// Holds against the change only what it broke. Says whether the program takes the files.
    fn judge<'h>(&self, [before, after]: [&View<'h>; 2], plan: &mut Plan) -> Result<bool, Problem> {
        let Some(said) = self.refusal(after)? else {
            return Ok(true);
        };
        let name = &self.reader.name;
        let files = self.files();
        let faults = self.reader.faults_in(&said);
        if faults.is_empty() {
            let said = indented(&Vec::from_iter(said.lines()));
            plan.findings.unchecked.push(format!(
                "whether {name} takes {files}; its test says:{said}"
            ));
            return Ok(true);
        }
        let new = self
            .refusal(before)?
            .map_or(faults.clone(), |old| self.beyond(&faults, &old));
        if new.is_empty() {
            plan.findings.unchecked.push(format!(
                "whether {name} takes {files}, since it refuses its files as they are too:{}",
                indented(&faults)
            ));
        } else {
            plan.findings.block(
                ErrorCode::Rejected,
                format!("{name} would refuse {files}:{}", indented(&new)),
                "correct it; if the test is wrong, use --force=rejected",
            );
        }
        Ok(false)
    }

    /// Those of `faults` that the change has added to the `old` ones. Lines move, so numbers don't
    /// count. A program may stop at its first fault, so one in another file may only have been hidden.
    fn beyond<'f>(&self, faults: &[&'f str], old: &str) -> Vec<&'f str> {
        let gist = |line: &str| line.trim().replace(|c: char| c.is_ascii_digit(), "");
        let old = HashSet::<_>::from_iter(old.lines().map(gist));
        let new = Vec::from_iter(
            faults
                .iter()
                .copied()
                .filter(|line| !old.contains(&gist(line))),
        );
        let is_named = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            new.iter().any(|line| line.contains(&*name))
        };
        let is_its_own = self.command.is_for_one_file() || self.paths.iter().any(is_named);
        if is_its_own { new } else { Vec::new() }
    }
}

fn indented(lines: &[&str]) -> String {
    let lines = lines
        .iter()
        .filter(|line| !line.trim().is_empty())
        .take(MOST_LINES);
    lines
        .map(|line| format!("\n  {}", printable(&line.trim().replace('\t', " "))))
        .collect()
}

/// A test that passes whatever a file holds says nothing of it, as of a site that isn't enabled.
pub fn mind_if_unread(reader: &Reader, path: &Path, view: &View, plan: &mut Plan) {
    let name = &reader.name;
    let shown = text::shown_path(path);
    let is_skipped = || format!("{name} skips a file with a name like {shown}");
    plan.findings
        .warnings
        .extend(reader.skips(path).then(is_skipped));
    let Some(command) = &reader.test else {
        return;
    };
    let program = &command.words_for(path)[0];
    if !view.has_program(program) {
        let missing = format!(
            "{shown}, since {name}'s test {} isn't installed",
            text::quoted(program)
        );
        return plan.findings.unchecked.push(missing);
    }
    if command.is_for_one_file() || reader.on_host {
        return;
    }
    let mut spoilt = view.clone();
    let real = view.resolve("write", path).unwrap_or(path.into());
    let nonsense = FileStep::writing(&real, b"} ) nonsense ( {\n", 0o644, view);
    nonsense
        .into_iter()
        .for_each(|step| Step::File(step).predict(&mut spoilt));
    let test = Test {
        reader,
        command,
        paths: &[path.into()],
    };
    if test.refusal(&spoilt) == Ok(None) {
        plan.findings.unchecked.push(format!(
            "{shown}, since {name}'s test doesn't read it. If that is unexpected, see to its name and to what \
             includes it"
        ));
    }
}

fn files_of(plan: &Plan) -> Vec<PathBuf> {
    let resources = plan.steps().flat_map(|step| step.resources());
    resources.filter_map(Resource::into_file).collect()
}

/// Tests each file that the plan changes.
pub fn test_plan(plan: &mut Plan) -> Result<()> {
    let views = [plan.start().clone(), plan.view().clone()];
    test(files_of(plan), views.each_ref(), plan).map(drop)
}

/// For the undo of a rule that was saved while ufw was off, and has been loaded since.
pub fn load_ufws_rules(plan: &mut Plan) -> Result<()> {
    let has_rules = plan
        .steps()
        .any(|step| step.resources().contains(&Resource::Firewall));
    let is_saved =
        |path: &PathBuf| path.ends_with("ufw/user.rules") || path.ends_with("ufw/user6.rules");
    let saved = files_of(plan).into_iter().find(is_saved);
    if let Some(path) = saved.filter(|_| !has_rules)
        && plan.view().firewall_manager() == Some(FirewallManager::Ufw)
        && let Some(reader) = Config::readers()?.of(&path)
        && let Some(command) = &reader.load
    {
        edit::load_now(reader, command, &path, plan)?;
    }
    Ok(())
}

/// The mode that a new file needs in its place, if it needs any.
pub fn mode_for(path: &Path) -> Result<Option<u32>> {
    Ok(Config::readers()?
        .of(path)
        .and_then(|reader| Some(reader.mode?.0)))
}

/// For a plan that only writes files: says what has to read them again.
pub fn note_reloads(plan: &mut Plan) -> Result<()> {
    for (reader, paths) in Config::readers()?.of_all(files_of(plan)) {
        reader
            .advice(&paths[0])
            .into_iter()
            .for_each(|advice| plan.note(advice));
    }
    Ok(())
}
