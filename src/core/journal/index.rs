//! Keeps the table `operations` at what the events add up to.

use rusqlite::{Connection, Result, params};

use super::{Event, Status};

pub fn take(db: &Connection, seq: i64, id: &str, time: &str, event: &Event) -> Result<()> {
    let set = |assignment: &str, value: Option<&str>| {
        db.prepare_cached(&format!("UPDATE operations SET {assignment} WHERE id = ?2"))?
            .execute((value, id))
            .map(drop)
    };
    let settle = || {
        set(
            "status = iif(status = 'pending', ?1, status)",
            Some(Status::Applied.name()),
        )
    };
    match event {
        Event::Begun(attempt) => {
            let is_change = attempt.undoes.is_empty() && !attempt.steps.is_empty();
            let row = params![
                seq,
                id,
                attempt.session_id,
                attempt.user,
                time,
                is_change,
                Status::Running.name()
            ];
            db.prepare_cached("INSERT INTO operations VALUES (?, ?, ?, ?, ?, ?, ?, NULL)")?
                .execute(row)
                .map(drop)
        }
        Event::Ended { status, .. } => set("status = ?1", Some(status.name())),
        Event::Finished { .. } => set("status = ?1", Some(Status::Applied.name())),
        Event::Kept { .. } => settle(),
        Event::RolledBack { by } => settle().and_then(|()| set("rolled_back_by = ?1", Some(by))),
        Event::Redone { .. } => set("rolled_back_by = ?1", None),
        Event::Reported { steps, .. } if !steps.is_empty() => set("is_change = 1", None),
        Event::Stepped { .. }
        | Event::Renamed { .. }
        | Event::Reported { .. }
        | Event::Found { .. }
        | Event::Pruned { .. } => Ok(()),
    }
}
