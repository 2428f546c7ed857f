//! Questions to the journal.

use anyhow::Result;
use chrono::{DateTime, Utc};
use rusqlite::{Params, Row};
use serde::Serialize;

use super::chain::StoredEvent;
use super::database::timestamp;
use super::{Event, Journal, Operation};
use crate::core::step::Renames;

/// An operation that changed something and is not itself a rollback.
const IS_CHANGE: &str = "is_change AND status IN ('applied', 'pending', 'partial', 'running')";

/// Narrows a listing of the journal to the newest entries, by number or by time.
#[derive(Default)]
pub struct Filter {
    pub limit: Option<u32>,
    pub since: Option<DateTime<Utc>>,
}

impl Filter {
    fn params(&self) -> (String, i64) {
        (
            self.since.map(timestamp).unwrap_or_default(),
            self.limit.map_or(-1, i64::from),
        )
    }
}

/// Who worked in one session, when, and how many operations they ran.
#[derive(Serialize)]
pub struct SessionSummary {
    pub session_id: String,
    pub user: String,
    pub first_time: DateTime<Utc>,
    pub last_time: DateTime<Utc>,
    pub operations: u32,
    /// How many of them `rollback session` would take back.
    pub undoable: u32,
}

impl Journal {
    /// Newest first, and with a stub for each damaged one, like every list here.
    pub fn operations(&self, filter: &Filter) -> Result<Vec<Operation>> {
        self.load_all(
            "SELECT id FROM operations WHERE time >= ? ORDER BY time DESC, seq DESC LIMIT ?",
            filter.params(),
        )
    }

    pub fn undoable_in(&self, session: &str) -> Result<Vec<Operation>> {
        let sql = format!(
            "SELECT id FROM operations WHERE session_id = ? AND {IS_CHANGE} AND rolled_back_by \
             IS NULL ORDER BY seq DESC"
        );
        self.load_all(&sql, [session])
    }

    /// The session's newest change, even if it has been rolled back.
    pub fn last_change_in(&self, session: &str) -> Result<Option<Operation>> {
        let sql = format!(
            "SELECT id FROM operations WHERE session_id = ? AND {IS_CHANGE} ORDER BY seq DESC \
             LIMIT 1"
        );
        Ok(self.load_all(&sql, [session])?.pop())
    }

    /// The changes that are pending, or have no end on record. A task is never among them.
    pub fn unsettled(&self) -> Result<Vec<Operation>> {
        let sql = "SELECT id FROM operations WHERE status IN ('running', 'pending') \
                   AND rolled_back_by IS NULL ORDER BY seq DESC";
        let mut unsettled = self.load_all(sql, [])?;
        unsettled.retain(|operation| !operation.has_no_undo());
        Ok(unsettled)
    }

    /// The ids of the changes that are in effect.
    pub fn undoable_changes(&self) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT id FROM operations WHERE {IS_CHANGE} AND rolled_back_by IS NULL \
             ORDER BY seq DESC"
        );
        self.rows(&sql, [], |row| Ok(row.get(0)?))
    }

    /// The changes after `id` that are in effect, newest first.
    pub fn changes_after(&self, id: &str) -> Result<Vec<Operation>> {
        let sql = format!(
            "SELECT id FROM operations WHERE {IS_CHANGE} AND rolled_back_by IS NULL \
             AND seq > (SELECT seq FROM operations WHERE id = ?) ORDER BY seq DESC"
        );
        self.load_all(&sql, [id])
    }

    /// The ids of the operations that took effect, newest first, even if they have been rolled back.
    pub fn that_left_changes(&self) -> Result<Vec<String>> {
        let sql = "SELECT id FROM operations \
                   WHERE status IN ('applied', 'pending', 'partial', 'running') ORDER BY seq DESC";
        self.rows(sql, [], |row| Ok(row.get(0)?))
    }

    /// The newest change, if it had a revert timer.
    pub fn newest_if_timed(&self) -> Result<Option<Operation>> {
        let sql = format!("SELECT id FROM operations WHERE {IS_CHANGE} ORDER BY seq DESC LIMIT 1");
        Ok(self
            .load_all(&sql, [])?
            .pop()
            .filter(|operation| operation.attempt.revert_at.is_some()))
    }

    /// The operations shortly before `id` that were in effect then, and have been rolled back
    /// since.
    pub fn outlived_by(&self, id: &str) -> Result<Vec<Operation>> {
        let sql = "WITH own AS (SELECT seq FROM operations WHERE id = ?),
                    earlier AS (SELECT * FROM operations WHERE seq < (SELECT seq FROM own) ORDER \
                        BY seq DESC LIMIT 200)
               SELECT earlier.id FROM earlier JOIN operations undo ON undo.id = \
                   earlier.rolled_back_by
               WHERE undo.seq > (SELECT seq FROM own) ORDER BY earlier.seq DESC";
        self.load_all(sql, [id])
    }

    pub fn sessions(&self, filter: &Filter) -> Result<Vec<SessionSummary>> {
        let sql = format!(
            "SELECT session_id, group_concat(DISTINCT user), min(time), max(time), count(*),
                    sum({IS_CHANGE} AND rolled_back_by IS NULL)
             FROM operations GROUP BY session_id HAVING max(time) >= ? ORDER BY max(seq) DESC \
                 LIMIT ?"
        );
        self.rows(&sql, filter.params(), |row| {
            Ok(SessionSummary {
                session_id: row.get(0)?,
                user: row.get(1)?,
                first_time: row.get::<_, String>(2)?.parse()?,
                last_time: row.get::<_, String>(3)?.parse()?,
                operations: row.get(4)?,
                undoable: row.get(5)?,
            })
        })
    }

    /// A damaged one comes as a stub.
    pub fn find_operation(&self, prefix: &str) -> Result<Operation> {
        self.operation_or_stub(&self.complete(
            "id",
            &prefix.trim().to_ascii_lowercase(),
            "operation",
            "handrail history",
        )?)
    }

    pub fn find_session(&self, prefix: &str) -> Result<String> {
        self.complete(
            "session_id",
            prefix.trim(),
            "session",
            "handrail history sessions",
        )
    }

    /// The ids that rules got from the operation `id` on. A damaged event is passed over.
    pub fn renames_since(&self, id: &str) -> Result<Renames> {
        let events = self.renamed_events_since(id)?;
        let pairs = events.iter().filter_map(|stored| match stored.checked() {
            Ok(Event::Renamed { from, to }) => Some((from, to)),
            _ => None,
        });
        Ok(pairs.collect())
    }

    /// What is wrong with the first event that [`Self::renames_since`] passes over, if any.
    pub fn damaged_rename_since(&self, id: &str) -> Result<Option<String>> {
        let events = self.renamed_events_since(id)?;
        Ok(events.iter().find_map(|stored| stored.checked().err()))
    }

    fn renamed_events_since(&self, id: &str) -> Result<Vec<StoredEvent>> {
        let condition = "event.kind = 'renamed' \
                         AND event.seq > (SELECT seq FROM operations WHERE id = ?)";
        self.stored_events(condition, id)
    }

    /// Those that are in effect, and made a backup.
    pub fn undoable_with_backups(&self) -> Result<Vec<Operation>> {
        let sql = "SELECT id FROM operations WHERE rolled_back_by IS NULL AND status IN \
            ('applied', 'partial')
                   AND id IN (SELECT operation_id FROM events WHERE instr(body, '\"backup\":{')) \
                       ORDER BY seq DESC";
        self.load_all(sql, [])
    }

    /// Those that had commands for a console.
    pub fn with_commands(&self, filter: &Filter) -> Result<Vec<Operation>> {
        let sql = "SELECT operation_id FROM events WHERE kind = 'begun' AND time >= ? AND \
            instr(body, '\"commands\":[') ORDER BY seq DESC LIMIT ?";
        self.load_all(sql, filter.params())
    }

    pub fn has(&self, id: &str) -> Result<bool> {
        Ok(!self
            .rows("SELECT 1 FROM operations WHERE id = ?", [id], |_| Ok(()))?
            .is_empty())
    }

    /// The one value of `column` that is `prefix` or starts with it.
    fn complete(&self, column: &str, prefix: &str, noun: &str, listing: &str) -> Result<String> {
        let sql = format!(
            "SELECT DISTINCT {column} FROM operations WHERE {column} BETWEEN ?1 AND ?1 || \
             char(1114111) ORDER BY 1 LIMIT 2"
        );
        let found: Vec<String> = self.rows(&sql, [prefix], |row| Ok(row.get(0)?))?;
        Ok(crate::core::store::id::complete(
            prefix, found, noun, listing,
        )?)
    }

    fn load_all(&self, sql: &str, params: impl Params) -> Result<Vec<Operation>> {
        let ids: Vec<String> = self.rows(sql, params, |row| Ok(row.get(0)?))?;
        ids.iter().map(|id| self.operation_or_stub(id)).collect()
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let rows = || {
            self.db
                .prepare_cached(sql)?
                .query_and_then(params, read)?
                .collect::<Result<_>>()
        };
        rows().map_err(|error| self.explain(error))
    }
}
