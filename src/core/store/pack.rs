//! Many files' contents in one file, which costs one sync however many they are.
//!
//! Each is its SHA-256 in hex, its size as eight bytes, least first, and then its bytes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::PathBuf;
use std::rc::Rc;

use super::{Content, ContentStore, Damage, Loan, private};
use crate::core::base::problem::{ErrorCode, Problem};

/// The contents that belong in one pack, each with its size.
#[derive(Default)]
pub struct Pack<'c>(pub BTreeMap<&'c Content, u64>);

impl Pack<'_> {
    /// Known before the pack is written. `None` for an empty one.
    pub fn name(&self) -> Option<Content> {
        let hashes: String = self.0.keys().map(|content| content.hex()).collect();
        (!hashes.is_empty()).then(|| Content::of(format!("pack {hashes}").as_bytes()))
    }
}

impl ContentStore {
    /// Each of its contents has to be at hand.
    pub fn save_pack(&self, pack: &Pack) -> Result<(), Problem> {
        let Some(name) = pack.name() else {
            return Ok(());
        };
        let path = self.path(&name);
        // Opened again in any case, since the files that it is filled from are about to change.
        if self.open_pack(&name, pack).is_ok() {
            return Ok(());
        }
        let saved = private::write(&path, |file| {
            let mut file = BufWriter::new(file);
            for (content, size) in &pack.0 {
                file.write_all(content.hex().as_bytes())?;
                file.write_all(&size.to_le_bytes())?;
                self.write_out(content, &mut file)?;
            }
            file.flush()
        });
        saved.map_err(|error| {
            let message = format!("can't back up the files that would change: {error}");
            Problem::failed(ErrorCode::BackupFailed, message)
                .hint("check the state folder's free space, or name another with --state-dir")
        })?;
        self.open_pack(&name, pack)
    }

    /// Has the `wanted` contents at hand, out of the pack of that name.
    pub fn open_pack(&self, name: &Content, wanted: &Pack) -> Result<(), Problem> {
        let path = self.path(name);
        let is_missing = |content: &&Content| !self.is_packed(content, &path);
        if !wanted.0.keys().any(is_missing) {
            return Ok(());
        }
        let file = File::open(&path).map_err(|_| Damage::Missing.of(&path))?;
        // It ends with an error, at the end of the file or where it is damaged.
        let _ = self.lend_all_in(file, path.clone().into());
        if wanted.0.keys().any(is_missing) {
            return Err(Damage::Altered.of(&path));
        }
        Ok(())
    }

    fn lend_all_in(&self, file: File, path: Rc<PathBuf>) -> io::Result<()> {
        let mut file = BufReader::new(file);
        let mut start = 0;
        loop {
            let mut hash = [0; 64];
            let mut size = [0; 8];
            file.read_exact(&mut hash)?;
            file.read_exact(&mut size)?;
            start += (hash.len() + size.len()) as u64;
            let size = u64::from_le_bytes(size);
            let (content, length) = Content::pass((&mut file).take(size), &mut io::sink(), |_| ())?;
            if content.hex().as_bytes() != hash || length != size {
                return Ok(());
            }
            self.lend(content, size, Loan::Packed(path.clone(), start));
            start += size;
        }
    }
}
