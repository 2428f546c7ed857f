//! A ticket for each pending change. Renaming it is what decides between `keep` and the timer.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Operation;
use crate::core::host;
use crate::core::host::system::session::Session;
use crate::core::store::StateFolder;

/// The extensions of the files that may lie beside a ticket.
const DEADLINE: &str = "deadline";
const COMMAND: &str = "command";

/// A pending change, kept in a file outside the journal for the revert timer to act on.
#[derive(Serialize, Deserialize)]
pub struct Ticket {
    /// That of the journal which has the operation.
    pub state: StateFolder,
    /// As it was planned: enough to undo it by if that journal is lost.
    pub operation: Operation,
}

/// Whether a ticket still waits, or `keep` or the timer has claimed it. Its extension says which.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Pending,
    Kept,
    Expired,
}

impl Standing {
    const ALL: [Self; 3] = [Self::Pending, Self::Kept, Self::Expired];

    fn extension(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Kept => "kept",
            Self::Expired => "expired",
        }
    }
}

/// The folder that holds the tickets of pending changes.
pub struct Tickets {
    folder: PathBuf,
}

impl Tickets {
    pub fn of(state: &StateFolder) -> Self {
        Self {
            folder: state.runtime_folder().into(),
        }
    }

    fn path(&self, id: &str, standing: Standing) -> PathBuf {
        self.folder.join(format!("{id}.{}", standing.extension()))
    }

    pub fn issue(&self, ticket: &Ticket) -> io::Result<()> {
        self.note(&ticket.operation.id, Standing::Pending.extension(), ticket)
    }

    /// Those that are still pending, oldest first.
    pub fn open(&self) -> Vec<Ticket> {
        let paths = fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let pending = paths.filter(|path| {
            path.extension()
                .is_some_and(|end| end == Standing::Pending.extension())
        });
        let mut tickets: Vec<Ticket> = pending
            .filter_map(|path| serde_json::from_slice(&fs::read(path).ok()?).ok())
            .collect();
        tickets.sort_by_key(|ticket| ticket.operation.time);
        tickets
    }

    pub fn standing(&self, id: &str) -> Option<Standing> {
        Standing::ALL
            .into_iter()
            .find(|&standing| self.path(id, standing).exists())
    }

    /// Of all who try this on one ticket, exactly one gets it.
    pub fn claim(&self, id: &str, standing: Standing) -> Option<Ticket> {
        let ticket = self.noted(id, Standing::Pending.extension())?;
        fs::rename(self.path(id, Standing::Pending), self.path(id, standing))
            .ok()
            .map(|()| ticket)
    }

    /// Shows that this process looks after the ticket, until the file is closed or the process
    /// ends.
    pub fn attend(&self, id: &str) -> io::Result<File> {
        let ticket = File::open(self.path(id, Standing::Pending))?;
        ticket.lock()?;
        Ok(ticket)
    }

    pub fn is_attended(&self, id: &str) -> bool {
        let mut files = Standing::ALL
            .into_iter()
            .filter_map(|standing| File::open(self.path(id, standing)).ok());
        files.any(|ticket| ticket.try_lock_shared().is_err())
    }

    /// Where a copy of handrail may wait for the timer.
    pub fn spare_program(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}.program"))
    }

    /// Has its timer run out `delay` from now, if that is later than it would.
    pub fn postpone(&self, id: &str, delay: Duration) -> io::Result<()> {
        // Counted from the boot, since the clock may be what is being changed.
        self.note(id, DEADLINE, &(host::uptime() + delay))
    }

    /// When its timer runs out, if that has been postponed.
    pub fn deadline(&self, id: &str) -> Option<DateTime<Utc>> {
        let deadline: Duration = self.noted(id, DEADLINE)?;
        Some(Utc::now() - host::uptime() + deadline)
    }

    pub fn note_command(&self, id: &str, session: &Session) -> io::Result<()> {
        self.note(id, COMMAND, session)
    }

    /// The processes of the command that was run on the host for it.
    pub fn command(&self, id: &str) -> Option<Session> {
        self.noted(id, COMMAND)
    }

    fn note(&self, id: &str, extension: &str, value: &impl Serialize) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&serde_json::to_vec(value)?)?;
        draft.persist(self.folder.join(format!("{id}.{extension}")))?;
        Ok(())
    }

    fn noted<T: DeserializeOwned>(&self, id: &str, extension: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.folder.join(format!("{id}.{extension}"))).ok()?).ok()
    }

    /// For when the outcome is on record.
    pub fn discard(&self, id: &str) {
        let paths = Standing::ALL.map(|standing| self.path(id, standing));
        paths
            .into_iter()
            .chain([self.spare_program(id)])
            .chain(
                [DEADLINE, COMMAND].map(|extension| self.folder.join(format!("{id}.{extension}"))),
            )
            .for_each(|path| _ = fs::remove_file(path));
    }
}
