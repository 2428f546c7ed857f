//! Plans replacing any file with the user's own text, and having its program take that in.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::{guard, pam, readers};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text;
use crate::core::base::tree::Tree;
use crate::core::journal::Journal;
use crate::core::model::readers::{Reader, Template};
use crate::core::pipeline::{Plan, Planner};
use crate::core::settings::Config;
use crate::core::step::Step;
use crate::core::step::file::FileStep;
use crate::core::step::reloader::Reloader;
use crate::core::twin::{Command, Streams};
use crate::core::view::{Input, View};

/// A request to replace one file with text that the user wrote.
pub struct Edit {
    pub path: PathBuf,
    /// What the user started from, if that was the file itself.
    pub base: Option<String>,
    pub new: Input,
    /// `pam edit` takes the text as it is, and goes by the models where no trial can run.
    pub is_pam_edit: bool,
}

impl Planner for Edit {
    fn name(&self) -> &'static str {
        if self.is_pam_edit { "pam edit" } else { "edit" }
    }

    fn plan(&self, plan: &mut Plan, _: &Journal) -> Result<()> {
        let before = plan.view().clone();
        let path = before.resolve("write", &self.path)?;
        let readers = Config::readers()?;
        // A link, as in sites-enabled, may be what tells whose file it is.
        let mut names = [&path, &self.path].into_iter();
        let read = names.find_map(|name| Some((readers.of(name)?, name)));
        let present = Self::present(&self.path, &before)?;
        let old = present.clone().unwrap_or_default();
        let mut new = self.new.verbatim(&before)?;
        if read.is_some() && !self.is_pam_edit {
            new = in_unix_form(new, &old, plan);
        }
        plan.require_root("editing a file");
        plan.is_beyond_models = !self.is_pam_edit;
        let shown = text::shown_path(&self.path);
        if new == old && (present.is_some() || self.is_pam_edit) || self.base.as_ref() == Some(&new)
        {
            plan.note(format!("{shown} stays as it is"));
            return Ok(());
        }
        if self.base.as_ref().is_some_and(|base| *base != old) {
            plan.block_on_drift(
                &format!("{shown} has changed since the editor opened it"),
                "edit it afresh, or use --force=drift to overwrite that",
            );
        }
        let is_new = || format!("there is no {shown} yet, so this makes it");
        plan.findings
            .warnings
            .extend(present.is_none().then(is_new));
        let is_emptied = || format!("the new text is empty, so this empties {shown}");
        plan.findings
            .warnings
            .extend((new.is_empty() && !old.is_empty()).then(is_emptied));
        pam::mind_owners(plan, &self.path, [&old, &new]);

        plan.make_folders_for(&path)?;
        let mode = read
            .and_then(|(reader, _)| reader.mode)
            .map_or(0o644, |mode| mode.0);
        let write = Step::File(FileStep::writing(
            &path,
            &text::encode(&new),
            mode,
            plan.view(),
        )?);
        match read {
            Some((reader, name)) => write_for(reader, name, write, plan),
            None => Ok(plan.push(write).map(drop)?),
        }
    }
}

impl Edit {
    /// The file's text. `None` if there is no such file yet.
    pub fn present(path: &Path, view: &View) -> Result<Option<String>> {
        let shown = text::shown_path(path);
        let is_a_folder = view.has_folder(&view.resolve("read", path)?);
        if is_a_folder || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            bail!(Problem::invalid(format!("{shown} is a folder")).hint("name a file in it"));
        }
        let text = view.text(path)?;
        if text.as_ref().is_some_and(|text| text.contains('\0')) {
            let hint = "to replace it, use: handrail guard -- cp NEW FILE";
            bail!(Problem::invalid(format!("{shown} is not text")).hint(hint));
        }
        Ok(text)
    }
}

/// The programs that handrail knows read a byte-order mark or a carriage return as part of a word.
fn in_unix_form(new: String, old: &str, plan: &mut Plan) -> String {
    let clean = |text: &str| text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if clean(old) != old || clean(&new) == new {
        return new;
    }
    plan.note("the new text was saved for Windows, and is written with Unix line ends and no byte-order mark");
    clean(&new)
}

fn write_for(reader: &Reader, path: &Path, write: Step, plan: &mut Plan) -> Result<()> {
    let before = plan.view().clone();
    let mut after = before.clone();
    write.predict(&mut after);
    let is_sound = readers::test([path.into()], [&before, &after], plan)?;
    if is_sound {
        readers::mind_if_unread(reader, path, &after, plan);
    }
    let reload = reader.reload.as_ref();
    let reloader = reload.and_then(|command| Reloader::of(reader, command, path, &before));
    let is_idle = reload.is_some() && reloader.is_none();
    let reloader = reloader.filter(|_| is_sound);
    let is_reloaded = reloader.is_some();
    plan.push(reloader.into_iter().fold(write, Step::followed_by))?;
    let load = reader
        .load
        .as_ref()
        .filter(|_| is_sound && is_in_use(reader, &before));
    if let Some(command) = load {
        return load_now(reader, command, path, plan);
    }
    if is_idle {
        let daemon = reader.process.as_ref().unwrap_or(&reader.name);
        plan.note(format!(
            "{daemon} is not running, so this counts from its next start"
        ));
    } else if !is_reloaded && is_sound {
        reader
            .advice(path)
            .into_iter()
            .for_each(|advice| plan.note(advice));
    }
    Ok(())
}

/// Saved rules that nothing loads would only overwrite another tool's.
fn is_in_use(reader: &Reader, view: &View) -> bool {
    reader.unit.as_ref().is_none_or(|unit| {
        if view.runs_systemd() {
            view.unit_is_enabled(unit) || view.unit_is_active(unit) == Ok(true)
        } else {
            view.firewall_manager().is_none()
        }
    })
}

/// What the command does to the kernel in a twin becomes steps, which are checked and can be undone.
pub(super) fn load_now(
    reader: &Reader,
    command: &Template,
    path: &Path,
    plan: &mut Plan,
) -> Result<()> {
    let words = command.words_for(path);
    if !plan.view().has_program(&words[0]) {
        return Ok(());
    }
    let capture = Command {
        words,
        is_online: false,
    }
    .run(plan.view(), Streams::Kept)?;
    if let Some(failed) = capture.finished.as_ref().filter(|it| !it.status.success()) {
        let message = format!(
            "{} can't load {}: {}",
            reader.name,
            text::shown_path(path),
            failed.complaint()
        );
        let hint = "correct it; --force=rejected writes it without loading it";
        plan.findings.block(ErrorCode::Rejected, message, hint);
        return Ok(());
    }
    let left_out = |what| format!("{}'s reload {what}, which is left out", reader.name);
    plan.findings
        .warnings
        .extend(capture.unrehearsed.iter().map(left_out));
    guard::push_kernel_state(&capture, plan)
}
