//! The journal's hash chain, and checking it.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Event, Journal, index};
use crate::core::text;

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
        Self {
            seq,
            hash: text::hex(&Sha256::digest(format!(
                "{}\n{seq}\n{}",
                self.hash,
                columns.join("\n")
            ))),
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

pub struct Verification {
    pub head: Link,
    pub faults: Vec<String>,
}

impl Journal {
    /// A recent link, kept outside the database: a chain can't show that its own end is gone.
    fn head_path(&self) -> PathBuf {
        self.path.with_extension(super::journal::HEAD)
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
        let mut faults: Vec<String> =
            snapshot.rows("PRAGMA integrity_check", [], |row| Ok(row.get(0)?))?;
        faults.retain(|said| said != "ok");
        let head = snapshot.replay(&mut faults)?;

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
            faults.push(format!("no event has the hash {hash}"));
        }
        faults.truncate(MOST_FAULTS);
        Ok(Verification { head, faults })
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
    fn replay(&self, faults: &mut Vec<String>) -> Result<Link> {
        let rebuilt = Self::empty()?;
        let mut head = Link::default();
        self.rows("SELECT * FROM events ORDER BY seq", [], |row| {
            let found = Link {
                seq: row.get(0)?,
                hash: row.get(6)?,
            };
            let [id, kind, time, boot_id, body] =
                [1, 2, 3, 4, 5].map(|column| row.get::<_, String>(column).unwrap_or_default());
            if found.seq != head.seq + 1 {
                faults.push(format!(
                    "{} taken out before event {}",
                    text::count(found.seq.abs_diff(head.seq + 1) as usize, "event"),
                    found.seq
                ));
            } else if found != head.next([&id, &kind, &time, &boot_id, &body]) {
                faults.push(format!(
                    "event {}, of operation {id}, was edited",
                    found.seq
                ));
            }
            if let Ok(event) = serde_json::from_str::<Event>(&body) {
                let _ = index::take(&rebuilt.db, found.seq, &id, &time, &event);
            }
            head = found;
            Ok(())
        })?;

        let (stored, expected) = (self.index_rows()?, rebuilt.index_rows()?);
        let differing: std::collections::BTreeSet<_> = stored
            .symmetric_difference(&expected)
            .map(|(id, _)| id)
            .collect();
        faults.extend(
            differing
                .iter()
                .map(|id| format!("the index and the events disagree about operation {id}")),
        );
        Ok(head)
    }

    fn index_rows(&self) -> Result<std::collections::HashSet<(String, String)>> {
        let sql = "SELECT id, json_array(seq, session_id, user, time, is_change, status, rolled_back_by) FROM operations";
        Ok(self
            .rows(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?
            .into_iter()
            .collect())
    }
}
