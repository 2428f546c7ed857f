//! `handrail history`

use anyhow::Result;
use chrono::{DateTime, Days, Local, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::global::Global;
use super::output::{self, Output, local_time};
use super::{change, json};
use crate::core::problem::{Exit, Problem};
use crate::core::store::{Filter, Journal, Operation, SessionSummary, Status};
use crate::core::text::quoted;

const DEFAULT_LIMIT: u32 = 20;

/// Show what was done, and what was only tried
#[derive(Args)]
#[command(after_help = "Examples:\n  sudo handrail history\n  sudo handrail history --since 2h")]
pub struct History {
    #[command(subcommand)]
    part: Option<Part>,
    /// At most this many, newest first [default: 20, or all with --since]
    #[arg(long, global = true, value_name = "N")]
    limit: Option<u32>,
    /// Only from this time on: 2h, 30d, today, yesterday, 2026-03-01 or "2026-03-01 14:00"
    #[arg(long, global = true, value_name = "WHEN", value_parser = |text: &str| moment(text, Local::now()))]
    since: Option<DateTime<Utc>>,
}

#[derive(Subcommand)]
enum Part {
    /// Show one operation in full
    #[command(after_help = "Example:\n  sudo handrail history show 3f2a9c1e")]
    Show {
        /// The operation's id, or the start of it
        id: String,
    },
    /// List sessions, and how much of each can be undone
    #[command(after_help = "Example:\n  sudo handrail history sessions")]
    Sessions,
}

impl History {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        let folder = global.state_folder()?;
        out.mention_roots_journal(&folder);
        let journal = Journal::open_to_read(&folder)?;
        let filter = Filter {
            limit: self.limit.or(self.since.is_none().then_some(DEFAULT_LIMIT)),
            since: self.since,
        };
        match self.part {
            None => {
                let operations = journal.operations(&filter)?;
                out.result(|| json!({ "operations": operations.iter().map(json::change).collect::<Value>() }), || operations_table(&operations));
            }
            Some(Part::Show { id }) => {
                let operation = journal.find_operation(&id)?;
                out.result(
                    || json::change(&operation),
                    || details(&operation, &folder.command()),
                );
            }
            Some(Part::Sessions) => {
                let (sessions, current) = (journal.sessions(&filter)?, global.session()?);
                out.result(
                    || json!({ "sessions": sessions, "session_id": current.as_str() }),
                    || sessions_table(&sessions, current.as_str()),
                );
            }
        }
        Ok(Exit::Done)
    }
}

fn status(operation: &Operation) -> String {
    let forced = !operation.attempt.forced.is_empty() && operation.status.left_changes();
    let marks = [
        (true, operation.status.name()),
        (forced, "forced"),
        (operation.rolled_back_by.is_some(), "rolled back"),
    ];
    marks
        .into_iter()
        .filter_map(|(holds, mark)| holds.then_some(mark))
        .collect::<Vec<_>>()
        .join(", ")
}

/// What it does, in one line.
pub fn gist(operation: &Operation) -> String {
    match &operation.attempt.steps[..] {
        [] => operation.attempt.notes.first().cloned().unwrap_or_default(),
        [only] => only.description.summary.clone(),
        [first, rest @ ..] => format!("{} (and {} more)", first.description.summary, rest.len()),
    }
}

fn operations_table(operations: &[Operation]) -> String {
    if operations.is_empty() {
        return "No operations on record.".into();
    }
    let rows = operations.iter().map(|operation| {
        let attempt = &operation.attempt;
        [
            operation.short_id().into(),
            local_time(operation.time),
            attempt.user.clone(),
            attempt.name.clone(),
            status(operation),
            gist(operation),
        ]
    });
    output::table(
        ["ID", "TIME", "USER", "OPERATION", "STATUS", "CHANGE"],
        rows,
    )
}

pub fn sessions_table(sessions: &[SessionSummary], current: &str) -> String {
    if sessions.is_empty() {
        return "No sessions on record.".into();
    }
    let rows = sessions.iter().map(|session| {
        let mark = if session.session_id == current {
            " (this one)"
        } else {
            ""
        };
        [
            format!("{}{mark}", session.session_id),
            session.user.clone(),
            local_time(session.last_time),
            session.operations.to_string(),
            session.undoable.to_string(),
        ]
    });
    output::table(
        ["ID", "USER", "LAST ACTIVE", "OPERATIONS", "CAN UNDO"],
        rows,
    )
}

fn details(operation: &Operation, handrail: &str) -> String {
    let attempt = &operation.attempt;
    let mut lines = Vec::new();
    let mut field = |label: &str, values: Vec<&String>| {
        lines.extend(values.iter().map(|value| format!("{label:<16}{value}")))
    };
    field(
        "Operation:",
        vec![&format!("{} ({})", operation.id, attempt.name)],
    );
    field("Status:", vec![&status(operation)]);
    field("Time:", vec![&local_time(operation.time)]);
    field("User:", vec![&attempt.user]);
    field("Session:", vec![&attempt.session_id]);
    field(
        "Revert time:",
        attempt.revert_at.map(local_time).iter().collect(),
    );
    field("Undoes:", attempt.undoes.iter().collect());
    field("Rolled back by:", operation.rolled_back_by.iter().collect());
    field("Warning:", attempt.safety.warnings.iter().collect());
    field("Not checked:", attempt.safety.unchecked.iter().collect());
    field(
        "Blocker:",
        attempt
            .safety
            .blockers
            .iter()
            .map(|blocker| &blocker.message)
            .collect(),
    );
    field("Forced past:", attempt.forced.iter().collect());
    field("Note:", attempt.notes.iter().collect());
    field(
        "Error:",
        operation
            .error
            .iter()
            .filter(|_| operation.status != Status::Blocked)
            .map(|error| &error.message)
            .collect(),
    );
    for (number, record) in (1..).zip(&attempt.steps) {
        let step = &record.description;
        field("", vec![&String::new()]);
        field(&format!("Step {number}:"), vec![&step.summary]);
        field("  Outcome:", vec![&record.outcome.name().into()]);
        field("  Target:", vec![&step.target]);
        field("  Before:", step.before.iter().collect());
        field("  After:", step.after.iter().collect());
        field("  Command:", vec![&step.command]);
        field("  Rollback:", record.rollback_command.iter().collect());
    }
    if operation.status == Status::Partial && operation.can_be_rolled_back() {
        lines.push(change::leftovers(operation, handrail));
    }
    lines
        .iter()
        .map(|line| line.trim_end())
        .collect::<Vec<_>>()
        .join("\n")
}

/// A span before `now`, or a date and time; local unless it names its zone.
fn moment(text: &str, now: DateTime<Local>) -> Result<DateTime<Utc>, Problem> {
    let words = text.trim().to_ascii_lowercase();
    let midnight = |date: NaiveDate| date.and_time(NaiveTime::MIN);
    let local = match words.as_str() {
        "today" => Some(midnight(now.date_naive())),
        "yesterday" => Some(midnight(now.date_naive() - Days::new(1))),
        _ => words.parse().map(midnight).ok().or_else(|| {
            let with_time =
                |format| NaiveDateTime::parse_from_str(&words.replace('t', " "), format).ok();
            with_time("%F %T").or_else(|| with_time("%F %R"))
        }),
    };
    let ago = || {
        // Not lower-cased: 1M is a month, and 1m a minute.
        let span = humantime::parse_duration(text.trim().trim_end_matches(" ago")).ok()?;
        now.checked_sub_signed(chrono::Duration::from_std(span).ok()?)
    };
    let found = local
        .and_then(|local| local.and_local_timezone(Local).earliest())
        .or_else(|| text.trim().parse().ok())
        .or_else(ago);
    found.map(|moment| moment.to_utc()).ok_or_else(|| {
        Problem::invalid(format!("{} is not a time", quoted(text)))
            .hint("give a span (90s, 2h, 30d), today, yesterday, a date (2026-03-01) or a date and time (\"2026-03-01 14:00\")")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use chrono::TimeZone;

    #[test]
    fn a_time_may_be_a_span_a_word_or_a_date() {
        let at = |day, hour| Local.with_ymd_and_hms(2026, 1, day, hour, 0, 0).unwrap();
        for (text, expected) in [
            ("2h", at(15, 10)),
            ("3 days ago", at(12, 12)),
            ("Today", at(15, 0)),
            ("yesterday", at(14, 0)),
            ("2026-01-02", at(2, 0)),
            ("2026-01-02 09:00", at(2, 9)),
            (" 2026-01-02T09:00:00", at(2, 9)),
        ] {
            assert_eq!(moment(text, at(15, 12)), Ok(expected.to_utc()), "{text}");
        }
        assert_eq!(
            moment("2026-01-02T09:00:00+02:00", at(15, 12)),
            Ok(Utc.with_ymd_and_hms(2026, 1, 2, 7, 0, 0).unwrap())
        );
        for bad in [
            "",
            "5",
            "soon",
            "01/02/2026",
            "2026-13-01",
            "99999999999999y",
        ] {
            assert!(moment(bad, at(15, 12)).is_err(), "{bad}");
        }
    }
}
