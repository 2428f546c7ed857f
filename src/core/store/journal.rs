//! The journal: one SQLite file of hash-chained events.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use chrono::{DateTime, SecondsFormat, Utc};
use rusqlite::{
    Connection, ErrorCode, OpenFlags, OptionalExtension, Transaction, TransactionBehavior, params,
};
use sha2::{Digest, Sha256};

use super::{Event, Operation, StateFolder, Status};
use crate::core::host::{self, trust};
use crate::core::problem::Problem;
use crate::core::text;

const FILE_NAME: &str = "journal.db";
const FORMAT_VERSION: i64 = 1;
/// "HNDR", so that another program's database is never taken for a journal.
const APPLICATION_ID: i64 = 0x484E_4452;
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Journal {
    pub(super) db: Connection,
    path: PathBuf,
}

impl Journal {
    pub const UNWRITABLE: &str = "journal_unwritable";

    /// Opens the journal to add to it, making it on first use.
    pub fn open(folder: &StateFolder) -> Result<Self> {
        let path = folder.path().join(FILE_NAME);
        if !path.exists() {
            folder
                .create()
                .and_then(|()| create(&path))
                .map_err(|error| explain(error, &path))?;
        }
        Self::connect(path)
    }

    /// Opens the journal to read it. Where there is none yet, it reads as empty and none is made.
    pub fn open_to_read(folder: &StateFolder) -> Result<Self> {
        let path = folder.path().join(FILE_NAME);
        let exists = path.try_exists().map_err(|error| {
            Problem::failed(
                "missing_rights",
                format!("can't read the journal {}: {error}", path.display()),
            )
            .hint("if it is root's, run the same command with sudo")
        })?;
        if exists {
            Self::connect(path)
        } else {
            Self::empty()
        }
    }

    /// A journal that keeps nothing.
    pub fn empty() -> Result<Self> {
        let db = Connection::open_in_memory()?;
        lay_out(&db)?;
        Ok(Self {
            db,
            path: PathBuf::new(),
        })
    }

    fn connect(path: PathBuf) -> Result<Self> {
        trust::require_root_only(&path, "journal")?;
        let connected = (|| {
            let db = Connection::open_with_flags(
                &path,
                OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
            )?;
            db.busy_timeout(PATIENCE)?;
            let pragma = |name| db.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
            let version = pragma("user_version")?;
            if version > FORMAT_VERSION {
                let message = format!(
                    "the journal {} has format {version}, and this handrail reads up to {FORMAT_VERSION}",
                    path.display()
                );
                bail!(
                    Problem::failed("journal_too_new", message)
                        .hint("upgrade handrail; the journal was left untouched")
                );
            }
            if version < 1 || pragma("application_id")? != APPLICATION_ID {
                bail!(damaged(&path, "it is not a handrail journal"));
            }
            // EXTRA also syncs the folder, without which a power cut could undo the last commit.
            db.pragma_update(None, "synchronous", "EXTRA")?;
            Ok(db)
        })();
        Ok(Self {
            db: connected.map_err(|error| explain(error, &path))?,
            path,
        })
    }

    /// Puts `operation` on record together with `events`, if it has any yet.
    pub fn begin(&mut self, operation: &Operation, events: &[(&str, &Event)]) -> Result<()> {
        let begun = Event::Begun(Box::new(operation.attempt.clone()));
        self.write(
            operation.time,
            &[&[(operation.id.as_str(), &begun)], events].concat(),
        )
    }

    /// Adds events, each to the operation with the id beside it: all of them, durably, or none.
    pub fn append(&mut self, events: &[(&str, &Event)]) -> Result<()> {
        self.write(Utc::now(), events)
    }

    fn write(&mut self, time: DateTime<Utc>, events: &[(&str, &Event)]) -> Result<()> {
        let (time, boot_id) = (timestamp(time), host::boot_id());
        let written = (|| {
            let transaction = self
                .db
                .transaction_with_behavior(TransactionBehavior::Immediate)?;
            let last = "SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1";
            let last = transaction
                .query_row(last, [], |row| Ok((row.get(0)?, row.get(1)?)))
                .optional()?;
            let (mut seq, mut hash): (i64, String) = last.unwrap_or_default();
            for &(id, event) in events {
                let (kind, body) = (event.kind(), serde_json::to_string(event)?);
                seq += 1;
                hash = text::hex(&Sha256::digest(format!(
                    "{hash}\n{seq}\n{id}\n{kind}\n{time}\n{boot_id}\n{body}"
                )));
                transaction
                    .prepare_cached("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)")?
                    .execute(params![seq, id, kind, time, boot_id, body, hash])?;
                index(&transaction, seq, id, &time, event)?;
            }
            Ok(transaction.commit()?)
        })();
        written.map_err(|error| self.explain(error))
    }

    pub(super) fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        explain(error, &self.path)
    }
}

/// Sorts as text in the order of time.
pub(super) fn timestamp(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}

fn index(
    transaction: &Transaction,
    seq: i64,
    id: &str,
    time: &str,
    event: &Event,
) -> rusqlite::Result<usize> {
    let set_rolled_back_by = |by: Option<&str>| {
        transaction.execute(
            "UPDATE operations SET rolled_back_by = ? WHERE id = ?",
            (by, id),
        )
    };
    let settle = || {
        transaction.execute(
            "UPDATE operations SET status = 'applied' WHERE id = ? AND status = 'pending'",
            [id],
        )
    };
    match event {
        Event::Begun(attempt) => transaction.execute(
            "INSERT INTO operations VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
            params![
                seq,
                id,
                attempt.session_id,
                attempt.user,
                time,
                !attempt.undoes.is_empty(),
                Status::Running.name()
            ],
        ),
        Event::Ended { status, .. } => transaction.execute(
            "UPDATE operations SET status = ? WHERE id = ?",
            (status.name(), id),
        ),
        Event::Kept { .. } => settle(),
        Event::RolledBack { by } => settle().and_then(|_| set_rolled_back_by(Some(by))),
        Event::Redone { .. } => set_rolled_back_by(None),
        Event::Stepped { .. } | Event::Renamed { .. } => Ok(0),
    }
}

fn lay_out(db: &Connection) -> rusqlite::Result<()> {
    let schema = include_str!("schema.sql");
    db.execute_batch(&format!("BEGIN; {schema} PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"))
}

/// The journal appears whole or not at all, so an empty file is always damage.
fn create(path: &Path) -> Result<()> {
    let folder = path.parent().context("the journal has no folder")?;
    let draft = tempfile::Builder::new()
        .prefix(".journal")
        .tempfile_in(folder)?
        .into_temp_path();
    lay_out(&Connection::open(&draft)?)?;
    match draft.persist_noclobber(path) {
        Err(lost_race) if lost_race.error.kind() == ErrorKind::AlreadyExists => {}
        persisted => persisted?,
    }
    // The folder may be new too.
    folder
        .ancestors()
        .take(2)
        .filter_map(|folder| File::open(folder).ok())
        .try_for_each(|folder| folder.sync_all())?;
    Ok(())
}

fn damaged(path: &Path, cause: &str) -> Problem {
    Problem::failed(
        "journal_damaged",
        format!("the journal {} is damaged: {cause}", path.display()),
    )
    .hint("restore it from a copy, or move it away to start a new one; handrail never replaces it")
}

fn explain(error: anyhow::Error, path: &Path) -> anyhow::Error {
    let is_damage = match error.downcast_ref::<rusqlite::Error>() {
        Some(error) => matches!(
            error.sqlite_error_code(),
            None | Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown)
        ),
        None if error.is::<Problem>() => return error,
        None => error.is::<serde_json::Error>() || error.is::<chrono::ParseError>(),
    };
    if is_damage {
        return damaged(path, &error.to_string()).into();
    }
    Problem::failed(
        Journal::UNWRITABLE,
        format!("can't write the journal {}: {error}", path.display()),
    )
    .hint("check the folder's rights and free space, or name another with --state-dir")
    .into()
}
