//! Tables, and those that more than one command shows.

use comfy_table::{Table, presets};

use super::words::local_time;
use crate::core::api::Change;
use crate::core::base::text::printable;
use crate::core::journal::SessionSummary;

/// Columns with no borders. Each cell is escaped.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell))));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

/// An operation's status, with what else became of it.
pub fn status(change: &Change) -> String {
    let was_forced = !change.attempt.forced.is_empty() && change.status.left_changes();
    let marks = [
        Some(change.status.name()),
        change.is_damaged.then_some("damaged"),
        was_forced.then_some("forced"),
        change.attempt.imported.is_some().then_some("imported"),
        change.rolled_back_by.is_some().then_some("rolled back"),
    ];
    marks.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn who(change: &Change) -> String {
    let user = &change.attempt.user;
    let login = change
        .attempt
        .origin
        .login
        .as_ref()
        .filter(|login| *login != user);
    login.map_or(user.clone(), |login| format!("{login} as {user}"))
}

/// What was asked, and why. Where that tells no more than its name, what it came to.
fn what(change: &Change) -> String {
    let is_a_console_run = !change.attempt.commands.is_empty();
    let is_told =
        change.asked() != change.attempt.name && !change.is_rollback() && !is_a_console_run;
    let what = if is_told {
        change.asked().into()
    } else {
        change.gist()
    };
    let reason = change
        .attempt
        .origin
        .reason
        .iter()
        .map(|reason| format!("  # {reason}"));
    what + &String::from_iter(reason)
}

pub fn operations(changes: &[Change]) -> String {
    let rows = changes.iter().map(|change| {
        [
            change.short_id().into(),
            local_time(change.time),
            who(change),
            change.attempt.name.clone(),
            status(change),
            what(change),
        ]
    });
    let header = ["ID", "TIME", "USER", "OPERATION", "STATUS", "CHANGE"];
    table(header, rows)
}

/// The session whose id is `current` is marked.
pub fn sessions(sessions: &[SessionSummary], current: &str) -> String {
    let rows = sessions.iter().map(|session| {
        let id = &session.session_id;
        let mark = if id == current { " (this one)" } else { "" };
        [
            format!("{id}{mark}"),
            session.user.clone(),
            local_time(session.last_time),
            session.operations.to_string(),
            session.undoable.to_string(),
        ]
    });
    let header = ["ID", "USER", "LAST ACTIVE", "OPERATIONS", "CAN UNDO"];
    table(header, rows)
}
