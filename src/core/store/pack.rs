//! Many files in one tar archive, which costs one sync however many they are.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::slice;

use super::{Content, ContentStore, Damage, Loan, private};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::fs::attributes::Attributes;

/// The name of what was set aside and still has to be saved.
const PUT: &str = "put";

/// The files that belong in one archive.
pub struct Pack<'p>(pub Vec<Packed<'p>>);

/// One of them. handrail finds it again by its content, and the rest is for a rescue shell.
pub struct Packed<'p> {
    pub path: &'p Path,
    pub content: &'p Content,
    pub size: u64,
    pub attributes: &'p Attributes,
}

impl Pack<'_> {
    /// Known before the archive is written. `None` for an empty one.
    pub fn name(&self) -> Option<Content> {
        let line = |file: &Packed| {
            format!(
                "{:?} {} {:?}\n",
                file.path,
                file.content.hex(),
                file.attributes.basics()
            )
        };
        let listing = String::from_iter(self.0.iter().map(line));
        (!listing.is_empty()).then(|| Content::of(listing.as_bytes()))
    }
}

impl ContentStore {
    /// Each of its contents has to be at hand.
    pub fn save_pack(&self, pack: &Pack) -> Result<(), Problem> {
        let is_unsaved = |name: &Content| self.open_packs(slice::from_ref(name), pack).is_err();
        let Some(name) = pack.name().filter(is_unsaved) else {
            return Ok(());
        };
        let saved = private::write(&self.path(&name), |file| {
            let mut archive = tar::Builder::new(BufWriter::new(file));
            for packed in &pack.0 {
                let mut header = tar::Header::new_gnu();
                header.set_entry_type(tar::EntryType::Regular);
                header.set_mode(packed.attributes.mode);
                header.set_uid(packed.attributes.uid.into());
                header.set_gid(packed.attributes.gid.into());
                header.set_mtime(chrono::Utc::now().timestamp().unsigned_abs());
                let path = packed.path.strip_prefix("/").unwrap_or(packed.path);
                header.set_size(packed.size);
                archive.append_data(&mut header, path, self.reader(packed.content)?)?;
            }
            archive.into_inner()?.flush()
        });
        let failed = |why: &dyn std::fmt::Display| {
            let message = format!("can't back up the files that would change: {why}");
            Problem::failed(ErrorCode::BackupFailed, message)
        };
        saved.map_err(|error| {
            failed(&error)
                .hint("check the state folder's free space, or name another with --state-dir")
        })?;
        // Read back, which also shows whether any has changed while it was copied.
        self.open_packs(&[name], pack).map_err(|_| {
            failed(&"something else has just changed one").hint("run the command again")
        })
    }

    /// Has the `wanted` contents at hand, out of the archives of those names.
    pub fn open_packs(&self, names: &[Content], wanted: &Pack) -> Result<(), Problem> {
        let paths = Vec::from_iter(names.iter().map(|name| self.path(name)));
        let is_missing =
            |file: &Packed| !paths.iter().any(|path| self.is_packed(file.content, path));
        for name in names {
            if wanted.0.iter().any(is_missing) {
                self.open_pack(name);
            }
        }
        let absent = paths.iter().find(|path| !path.exists());
        match (absent, paths.last()) {
            _ if !wanted.0.iter().any(is_missing) => Ok(()),
            (Some(path), _) => Err(Damage::Missing.of(path)),
            (None, last) => Err(Damage::Altered.of(last.map_or(self.folder(), PathBuf::as_path))),
        }
    }

    /// Has all in an archive at hand. What comes before any damage is still of use.
    pub fn open_pack(&self, name: &Content) {
        let path = self.path(name);
        let _ = File::open(&path).and_then(|file| self.lend_all_in(file, path.into()));
    }

    /// Whether an archive that has been opened holds `content`.
    pub fn is_in_pack(&self, content: &Content, name: &Content) -> bool {
        self.is_packed(content, &self.path(name))
    }

    /// Writes out what would be lost with this process, for another to [`Self::take_up`].
    pub fn set_aside(&self, path: &Path) -> anyhow::Result<()> {
        let all = self.transient();
        let room = rustix::fs::statvfs(path.parent().unwrap_or(path))?;
        let size: u64 = all.iter().map(|(_, size, _)| size).sum();
        // Services fail once /run is full.
        anyhow::ensure!(
            size <= room.f_bavail * room.f_frsize / 2,
            "its {size} bytes are more than half of the free space there"
        );
        private::write(path, |file| {
            let mut archive = tar::Builder::new(BufWriter::new(file));
            for (content, size, is_put) in &all {
                let mut header = tar::Header::new_gnu();
                header.set_size(*size);
                let name = if *is_put { PUT } else { "lent" };
                archive.append_data(&mut header, name, self.reader(content)?)?;
            }
            archive.into_inner()?.flush()
        })
    }

    pub fn take_up(&self, path: &Path) -> io::Result<()> {
        for entry in tar::Archive::new(BufReader::new(File::open(path)?)).entries()? {
            let mut entry = entry?;
            if *entry.path_bytes() == *PUT.as_bytes() {
                let mut bytes = Vec::new();
                entry.read_to_end(&mut bytes)?;
                self.put(&bytes);
            }
        }
        self.lend_all_in(File::open(path)?, Rc::new(path.into()))
    }

    fn lend_all_in(&self, file: File, path: Rc<PathBuf>) -> io::Result<()> {
        for entry in tar::Archive::new(BufReader::new(file)).entries()? {
            let entry = entry?;
            let start = entry.raw_file_position();
            let (content, size) = Content::pass(entry, &mut io::sink(), |_| ())?;
            self.lend(content, size, Loan::Packed(path.clone(), start));
        }
        Ok(())
    }
}
