//! The journal's hash chain, and checking it.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, Row};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::prune::PLACEHOLDER;
use super::{Event, Journal, index};
use crate::core::base::text;

const MOST_FAULTS: usize = 100;

/// A place in the chain.
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Link {
    pub seq: i64,
    pub hash: String,
}

impl Link {
    pub(super) fn last_in(db: &Connection) -> rusqlite::Result<Self> {
        let last = db.query_row(
            "SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1",
            [],
            |row| {
                Ok(Self {
                    seq: row.get(0)?,
                    hash: row.get(1)?,
                })
            },
        );
        Ok(last.optional()?.unwrap_or_default())
    }

    /// `columns` are the event's, from `operation_id` to `body`.
    pub(super) fn next(&self, columns: [&str; 5]) -> Self {
        let seq = self.seq + 1;
        // Piece by piece, since a body may be many megabytes.
        let start = Sha256::new_with_prefix(format!("{}\n{seq}", self.hash));
        let whole = columns.iter().fold(start, |hash, column| {
            hash.chain_update("\n").chain_update(column)
        });
        Self {
            seq,
            hash: text::hex(&whole.finalize()),
        }
    }

    fn is_in(&self, db: &Connection) -> bool {
        db.query_row(
            "SELECT 1 FROM events WHERE seq = ? AND hash = ?",
            (self.seq, &self.hash),
            |_| Ok(()),
        )
        .is_ok()
    }
}

/// A row of the table `events`, as it was found.
pub(super) struct StoredEvent {
    link: Link,
    /// The hash of the row before it, or nothing if that is gone.
    previous_hash: String,
    operation_id: String,
    kind: String,
    pub time: String,
    pub boot_id: String,
    body: String,
}

/// Selects what [`StoredEvent::read`] takes.
const STORED_EVENTS: &str = "SELECT event.*, previous.hash FROM events event \
                             LEFT JOIN events previous ON previous.seq = event.seq - 1";

impl StoredEvent {
    /// A column that is not text reads as empty, and so doesn't fit the hash.
    fn read(row: &Row) -> Result<Self> {
        let text = |column: usize| row.get::<_, String>(column).unwrap_or_default();
        Ok(Self {
            link: Link {
                seq: row.get(0)?,
                hash: text(6),
            },
            previous_hash: text(7),
            operation_id: text(1),
            kind: text(2),
            time: text(3),
            boot_id: text(4),
            body: text(5),
        })
    }

    fn columns(&self) -> [&str; 5] {
        [
            &self.operation_id,
            &self.kind,
            &self.time,
            &self.boot_id,
            &self.body,
        ]
    }

    fn fits(&self) -> bool {
        let previous = Link {
            seq: self.link.seq.saturating_sub(1),
            hash: self.previous_hash.clone(),
        };
        previous.next(self.columns()) == self.link
    }

    /// The event, or why it must not be acted on.
    pub fn checked(&self) -> Result<Event, String> {
        let seq = self.link.seq;
        if !self.fits() {
            return Err(format!("event {seq} doesn't fit its hash"));
        }
        serde_json::from_str(&self.body)
            .map_err(|error| format!("event {seq} can't be read: {error}"))
    }
}

/// What `history verify` found.
#[derive(Default)]
pub struct Verification {
    /// The newest event.
    pub head: Link,
    /// How many events there are.
    pub events: usize,
    /// How many more there were, which `history prune` has dropped.
    pub dropped: u64,
    pub faults: Vec<String>,
}

impl Journal {
    /// The rows that meet `condition`, oldest first. It calls a row `event`, and takes `value`.
    pub(super) fn stored_events(&self, condition: &str, value: &str) -> Result<Vec<StoredEvent>> {
        let sql = format!("{STORED_EVENTS} WHERE {condition} ORDER BY event.seq");
        self.rows(&sql, [value], StoredEvent::read)
    }

    /// A recent link, kept outside the database: a chain can't show that its own end is gone.
    fn head_path(&self) -> PathBuf {
        self.path.with_extension(super::database::HEAD)
    }

    fn noted_head(&self) -> Option<Link> {
        let text = fs::read_to_string(self.head_path()).ok()?;
        let (seq, hash) = text.trim().split_once(' ')?;
        Some(Link {
            seq: seq.parse().ok()?,
            hash: hash.into(),
        })
        .filter(|link| link.hash.len() == 64)
    }

    /// Not synced, and so never ahead. One that is not in the chain is evidence, and stays.
    pub(super) fn note_head(&self, head: &Link) {
        let Ok(file) = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .mode(0o600)
            .open(self.head_path())
        else {
            return;
        };
        if file.try_lock().is_ok()
            && self
                .noted_head()
                .is_none_or(|noted| noted.seq < head.seq && noted.is_in(&self.db))
        {
            let _ = file.write_all_at(format!("{:020} {}\n", head.seq, head.hash).as_bytes(), 0);
        }
    }

    /// `expected` is the start of a hash that the chain had at some time.
    pub fn verify(&self, expected: Option<&str>) -> Result<Verification> {
        let noted = fs::File::open(self.head_path())
            .and_then(|file| file.lock_shared().map(|()| self.noted_head()))
            .ok()
            .flatten();
        let snapshot = self.snapshot()?;
        let mut found = snapshot.replay()?;
        let faults = &mut found.faults;
        let said: Vec<String> =
            snapshot.rows("PRAGMA integrity_check", [], |row| Ok(row.get(0)?))?;
        faults.splice(..0, said.into_iter().filter(|line| line != "ok"));
        if self.ends_within_a_page()? {
            faults.push("the file ends in the middle of a page: it was cut short".into());
        }

        if let Some(noted) = noted.filter(|noted| !noted.is_in(&snapshot.db)) {
            faults.push(format!(
                "event {}, which {} names, is gone: the journal was cut short, or replaced",
                noted.seq,
                self.head_path().display()
            ));
        }
        if let Some(hash) = expected
            && snapshot
                .rows(
                    "SELECT 1 FROM events WHERE instr(hash, ?) = 1",
                    [hash],
                    |_| Ok(()),
                )?
                .is_empty()
        {
            let excuse = if found.dropped > 0 {
                "; history prune may have dropped it"
            } else {
                ""
            };
            faults.push(format!("no event has the hash {hash}{excuse}"));
        }
        faults.truncate(MOST_FAULTS);
        Ok(found)
    }

    /// SQLite reads the missing end of a page as zeros, and may find nothing wrong with that.
    fn ends_within_a_page(&self) -> Result<bool> {
        let page: Vec<u32> = self.rows("PRAGMA page_size", [], |row| Ok(row.get(0)?))?;
        let length = fs::metadata(&self.path).map_or(0, |file| file.len());
        Ok(page.iter().any(|&size| !length.is_multiple_of(size.into())))
    }

    /// A private copy on disk, so that no change waits while a long journal is checked.
    fn snapshot(&self) -> Result<Self> {
        let mut db = Connection::open("")?;
        let copied = rusqlite::backup::Backup::new(&self.db, &mut db).and_then(|backup| {
            backup.run_to_completion(i32::MAX, std::time::Duration::from_millis(50), None)
        });
        copied.map_err(|error| self.explain(error.into()))?;
        Ok(Self::over(db, self.path.clone()))
    }

    /// Hashes each event again, and sees that the index is what they add up to.
    fn replay(&self) -> Result<Verification> {
        let rebuilt = Self::empty()?;
        let mut found = Verification::default();
        let mut gaps = Vec::new();
        let mut pruned = Vec::new();
        self.rows(&format!("{STORED_EVENTS} ORDER BY event.seq"), [], |row| {
            let stored = StoredEvent::read(row)?;
            let id = &stored.operation_id;
            let seq = stored.link.seq;
            let due = found.head.seq.saturating_add(1);
            found.head = stored.link.clone();
            if stored.columns() == PLACEHOLDER {
                gaps.push((due, seq));
                return Ok(());
            }
            found.events += 1;
            if seq != due {
                let events = text::count(seq.abs_diff(due) as usize, "event");
                let fault = format!("{events} taken out before event {seq}");
                found.faults.push(fault);
            } else if !stored.fits() {
                let fault = format!("event {seq}, of operation {id}, was edited");
                found.faults.push(fault);
            }
            match serde_json::from_str(&stored.body) {
                Ok(Event::Pruned { gaps }) => pruned = gaps,
                Ok(event) => _ = index::take(&rebuilt.db, seq, id, &stored.time, &event),
                Err(_) => {}
            }
            Ok(())
        })?;

        let pruned = std::collections::HashSet::<_>::from_iter(pruned);
        for (first, last) in gaps {
            if pruned.contains(&(first, last)) {
                found.dropped += last.abs_diff(first) + 1;
            } else {
                let fault = format!(
                    "events {first} to {last} are gone, which is not what history prune dropped"
                );
                found.faults.push(fault);
            }
        }

        let stored = self.index_rows()?;
        let expected = rebuilt.index_rows()?;
        let differing: std::collections::BTreeSet<_> = stored
            .symmetric_difference(&expected)
            .map(|(id, _)| id)
            .collect();
        found.faults.extend(
            differing
                .iter()
                .map(|id| format!("the index and the events disagree about operation {id}")),
        );
        Ok(found)
    }

    fn index_rows(&self) -> Result<std::collections::HashSet<(String, String)>> {
        let sql = "SELECT id, json_array(seq, session_id, user, time, is_change, status, \
            rolled_back_by) FROM operations";
        Ok(self
            .rows(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?
            .into_iter()
            .collect())
    }
}
