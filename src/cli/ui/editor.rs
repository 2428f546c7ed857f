//! A copy of a file, and the user's editor on it.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, chown, fchown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use nix::libc::{O_NOFOLLOW, O_NONBLOCK};
use nix::unistd::User;
use tempfile::TempDir;

use super::prompt;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text::{self, quoted};

/// A copy to edit. Once an editor has had it, it stays unless it is discarded.
pub struct Draft {
    folder: TempDir,
    pub path: PathBuf,
    /// Whose it is, and who the editor runs as, if that isn't who handrail runs as.
    owner: Option<User>,
}

impl Draft {
    /// It has the file's name, by which an editor tells the syntax, and outlasts a reboot.
    pub fn new(of: &Path, text: &str, owner: Option<User>) -> Result<Self> {
        let make = || {
            let mut builder = tempfile::Builder::new();
            builder
                .prefix("handrail-")
                .permissions(fs::Permissions::from_mode(0o700));
            let folder = builder
                .tempdir_in("/var/tmp")
                .or_else(|_| builder.tempdir())?;
            let path = folder.path().join(of.file_name().unwrap_or_default());
            let mut file = File::options()
                .write(true)
                .create_new(true)
                .mode(0o600)
                .open(&path)?;
            file.write_all(&text::encode(text))?;
            // The folder last, since its owner can then replace the file.
            if let Some(User { uid, gid, .. }) = &owner {
                fchown(&file, Some(uid.as_raw()), Some(gid.as_raw()))?;
                chown(folder.path(), Some(uid.as_raw()), Some(gid.as_raw()))?;
            }
            io::Result::Ok((folder, path))
        };
        let (folder, path) = make().context("can't make a copy to edit")?;
        Ok(Self {
            folder,
            path,
            owner,
        })
    }

    /// `chosen` is a command line, to which the path is added.
    pub fn edit(&mut self, chosen: Option<&str>) -> Result<()> {
        let is_usable = |name: &&str| prompt::has_terminal() && which::which(name).is_ok();
        let editor = chosen.or_else(|| ["editor", "nano", "vi"].into_iter().find(is_usable));
        let hint = "set EDITOR, or give the new text with --from";
        let Some(editor) = editor else {
            bail!(Problem::invalid("there is no editor, or no terminal for one").hint(hint));
        };
        let words = shlex::split(editor).unwrap_or_default();
        let mut command = Command::new(words.first().map_or(editor, String::as_str));
        // Its screen goes to stderr, since stdout may be for JSON.
        command
            .args(words.iter().skip(1))
            .arg(&self.path)
            .stdout(io::stderr());
        if let Some(User {
            name,
            uid,
            gid,
            dir,
            ..
        }) = &self.owner
        {
            command.uid(uid.as_raw()).gid(gid.as_raw());
            command
                .env("HOME", dir)
                .envs([("USER", name), ("LOGNAME", name)]);
        }
        self.folder.disable_cleanup(true);
        let cause = match command.status() {
            Ok(status) if status.success() => return Ok(()),
            Ok(status) => status.to_string(),
            Err(error) => error.to_string(),
        };
        let message = format!(
            "the editor {} failed, so nothing was changed: {cause}",
            quoted(editor)
        );
        bail!(Problem::failed(ErrorCode::ProgramFailed, message).hint(hint))
    }

    /// Only a file of the editor's user, who could otherwise have root read any file in its place.
    pub fn read(&self, most_bytes: u64) -> Result<Vec<u8>, Problem> {
        let read = || {
            let file = File::options()
                .read(true)
                .custom_flags(O_NOFOLLOW | O_NONBLOCK)
                .open(&self.path)?;
            let found = file.metadata()?;
            if !found.is_file()
                || self
                    .owner
                    .iter()
                    .any(|owner| owner.uid.as_raw() != found.uid())
            {
                return Err(io::Error::other("it is no longer a plain file of yours"));
            }
            if found.len() > most_bytes {
                return Err(io::Error::other(format!(
                    "it is over the limit of {} MiB",
                    most_bytes >> 20
                )));
            }
            let mut bytes = Vec::new();
            file.take(most_bytes).read_to_end(&mut bytes).map(|_| bytes)
        };
        read().map_err(|error| {
            Problem::invalid(format!(
                "can't read the edited copy {}: {error}",
                text::shown_path(&self.path)
            ))
            .hint("edit the file afresh")
        })
    }

    pub fn discard(mut self) {
        self.folder.disable_cleanup(false);
    }
}
