//! What steps need but events must not hold: files' contents and whole rule sets.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use chrono::{DateTime, Utc};

use super::{Backups, Content, Damage, private};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text;
use crate::core::host::fs::files::MIB;
use crate::core::host::fs::paths;
use crate::core::host::fs::root::Root;

/// A larger file is only ever streamed, and is not diffed.
pub const LARGEST_IN_MEMORY: u64 = 4 * MIB;

/// Where bytes that the store doesn't hold can be read, with the offset at which they start.
#[derive(Clone)]
pub enum Loan {
    /// In a file of the host's, or of a twin's.
    In(Rc<Root>, PathBuf, u64),
    Packed(Rc<PathBuf>, u64),
}

/// Which files' contents a diff may show.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Disclosure {
    /// Those that anybody on the host may read.
    Public,
    /// Those that anybody but their owner may.
    #[default]
    Shared,
    All,
}

/// What is put here stays in memory, so that an undo outlives a full disk. None of it reaches the
/// disk before [`Self::start_saving`], so a plan that is not carried out leaves nothing behind.
pub struct ContentStore {
    folder: PathBuf,
    pub backups: Backups,
    pub disclosure: Disclosure,
    in_memory: RefCell<HashMap<Content, Rc<[u8]>>>,
    /// Each with its size.
    lent: RefCell<HashMap<Content, (u64, Vec<Loan>)>>,
    unsaved: RefCell<HashSet<Content>>,
    is_saving: Cell<bool>,
    failure: OnceCell<Problem>,
}

impl ContentStore {
    pub fn new(folder: PathBuf, backups: Backups) -> Self {
        Self {
            folder,
            backups,
            disclosure: Disclosure::default(),
            in_memory: RefCell::default(),
            lent: RefCell::default(),
            unsaved: RefCell::default(),
            is_saving: Cell::new(false),
            failure: OnceCell::new(),
        }
    }

    pub fn showing(mut self, disclosure: Disclosure) -> Self {
        self.disclosure = disclosure;
        self
    }

    /// For a view that is only looked at.
    pub fn unused() -> Self {
        Self::new("/nonexistent".into(), Backups::at("/nonexistent".into()))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn state_folder(&self) -> &Path {
        self.folder.parent().unwrap_or(&self.folder)
    }

    pub fn path(&self, content: &Content) -> PathBuf {
        self.folder.join(content.short())
    }

    /// Keeps bytes for as long as this process runs.
    pub fn remember(&self, bytes: &[u8]) -> Content {
        let content = Content::of(bytes);
        self.in_memory
            .borrow_mut()
            .insert(content.clone(), bytes.into());
        content
    }

    pub fn recall(&self, content: &Content) -> Option<Rc<[u8]>> {
        if let Some(bytes) = self.in_memory.borrow().get(content) {
            return Some(bytes.clone());
        }
        let (size, _) = *self.lent.borrow().get(content)?;
        let mut bytes = Vec::new();
        (size <= LARGEST_IN_MEMORY && self.write_out(content, &mut bytes).is_ok())
            .then(|| bytes.into())
    }

    /// Notes a place where `content` can be read, for as long as it stays there.
    pub fn lend(&self, content: Content, size: u64, loan: Loan) {
        let mut lent = self.lent.borrow_mut();
        let (_, loans) = lent.entry(content).or_insert((size, Vec::new()));
        // One in each tree is enough, however many files hold the same. The host's latest is best.
        loans.retain(|other| match (other, &loan) {
            (Loan::In(its, ..), Loan::In(root, ..)) => {
                !(Rc::ptr_eq(its, root) || its.is_the_hosts() && root.is_the_hosts())
            }
            (Loan::Packed(its, _), Loan::Packed(pack, _)) => its != pack,
            _ => true,
        });
        loans.push(loan);
    }

    /// Whether it was put here, in this run or an earlier one. If so it is then at hand.
    pub fn is_stored(&self, content: &Content) -> bool {
        let stored = || {
            fs::read(self.path(content))
                .ok()
                .filter(|it| Content::of(it) == *content)
        };
        self.unsaved.borrow().contains(content)
            || stored().map(|bytes| self.remember(&bytes)).is_some()
    }

    /// All that is at hand only in this process: each with its size, and whether it was put here.
    pub(super) fn transient(&self) -> Vec<(Content, u64, bool)> {
        let (in_memory, lent) = (self.in_memory.borrow(), self.lent.borrow());
        let is_a_twins = |loan: &Loan| matches!(loan, Loan::In(root, ..) if !root.is_the_hosts());
        let lent = lent
            .iter()
            .filter(|(_, (_, loans))| loans.iter().any(is_a_twins));
        let mut sizes: HashMap<_, _> = lent.map(|(content, (size, _))| (content, *size)).collect();
        sizes.extend(
            in_memory
                .iter()
                .map(|(content, bytes)| (content, bytes.len() as u64)),
        );
        let unsaved = self.unsaved.borrow();
        let sizes = sizes.into_iter();
        sizes
            .map(|(content, size)| (content.clone(), size, unsaved.contains(content)))
            .collect()
    }

    pub(super) fn is_packed(&self, content: &Content, pack: &Path) -> bool {
        let lent = self.lent.borrow();
        let mut loans = lent.get(content).into_iter().flat_map(|(_, loans)| loans);
        loans.any(|loan| matches!(loan, Loan::Packed(path, _) if **path == *pack))
    }

    /// Copies bytes that are at hand, in constant memory.
    pub fn write_out(&self, content: &Content, to: &mut impl Write) -> io::Result<()> {
        if Content::pass(self.reader(content)?, to, |_| ())?.0 != *content {
            return Err(io::Error::other("something else has just changed it"));
        }
        Ok(())
    }

    pub(super) fn reader(&self, content: &Content) -> io::Result<Box<dyn Read>> {
        if let Some(bytes) = self.in_memory.borrow().get(content) {
            return Ok(Box::new(io::Cursor::new(bytes.clone())));
        }
        let (size, mut loans) = self.lent.borrow().get(content).cloned().unwrap_or_default();
        // The host's files are the ones that change, so they come last.
        loans.sort_by_key(|loan| matches!(loan, Loan::In(root, ..) if root.is_the_hosts()));
        let (mut file, start) = match loans.first() {
            Some(Loan::In(root, path, start)) => (root.open(path)?, *start),
            Some(Loan::Packed(path, start)) => (File::open(&**path)?, *start),
            None => return Err(io::Error::other("its contents are no longer at hand")),
        };
        file.seek(SeekFrom::Start(start))?;
        Ok(Box::new(file.take(size)))
    }

    pub fn put(&self, bytes: &[u8]) -> Content {
        let content = self.remember(bytes);
        if self.is_saving.get() {
            self.save(&content, bytes);
        } else {
            self.unsaved.borrow_mut().insert(content.clone());
        }
        content
    }

    /// Writes all that has been put here to disk, and from now on whatever else is.
    pub fn start_saving(&self) {
        self.is_saving.set(true);
        for content in self.unsaved.take() {
            self.save(&content, &self.in_memory.borrow()[&content]);
        }
    }

    fn save(&self, content: &Content, bytes: &[u8]) {
        let path = self.path(content);
        if !fs::read(&path).is_ok_and(|stored| stored == bytes)
            && let Err(error) = private::write(&path, |file| file.write_all(bytes))
        {
            let problem = Problem::failed(
                ErrorCode::JournalUnwritable,
                format!("can't write {}: {error}", path.display()),
            );
            let _ = self.failure.set(problem.hint(
                "check the folder's rights and free space, or name another with --state-dir",
            ));
        }
    }

    pub fn put_text(&self, text: &str) -> Content {
        self.put(&text::encode(text))
    }

    /// Gives `work` the path of a short-lived copy, for a program that a planner runs.
    pub fn with_copy<T>(
        &self,
        content: &Content,
        work: impl FnOnce(&str) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let folder = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o700))
            .tempdir()
            .map_err(paths::temporary_file_failure)?;
        let copy = folder.path().join(content.short());
        fs::write(&copy, self.get(content)?).map_err(paths::temporary_file_failure)?;
        work(&copy.to_string_lossy())
    }

    /// The files that were written to its folder before `time`.
    pub fn stored_before(&self, time: DateTime<Utc>) -> Result<Vec<PathBuf>, Problem> {
        let entries = match fs::read_dir(&self.folder) {
            Ok(entries) => entries,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            Err(error) => return Err(paths::failure("read", &self.folder, &error)),
        };
        let is_old = |entry: &fs::DirEntry| {
            let written = entry.metadata().and_then(|found| found.modified());
            written.is_ok_and(|written| DateTime::<Utc>::from(written) <= time)
        };
        let old = entries.flatten().filter(is_old);
        Ok(old.map(|entry| entry.path()).collect())
    }

    /// Fails if something that was to be saved is not safely on disk.
    pub fn require_durable(&self) -> Result<(), Problem> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    fn get(&self, content: &Content) -> Result<Rc<[u8]>, Problem> {
        if let Some(bytes) = self.recall(content) {
            return Ok(bytes);
        }
        let path = self.path(content);
        match fs::read(&path) {
            Ok(bytes) if Content::of(&bytes) == *content => Ok(bytes.into()),
            Ok(_) => Err(Damage::Altered.of(&path)),
            Err(_) => Err(Damage::Missing.of(&path)),
        }
    }

    pub fn text(&self, content: &Content) -> Result<String, Problem> {
        Ok(text::decode(&self.get(content)?))
    }
}
