//! Reads a plan file, and plans all its lines as one operation.

use anyhow::Result;

use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::journal::Journal;
use crate::core::pipeline::{Plan, Planner, line_name};

const MOST_COMMANDS: usize = 1000;

/// Each with the number of its line.
pub struct PlanFile(pub Vec<Line>);

/// One command of a plan file.
pub struct Line {
    pub number: usize,
    /// As the history would keep it.
    pub asked: String,
    pub planner: Box<dyn Planner>,
}

impl Planner for PlanFile {
    fn name(&self) -> &'static str {
        "apply"
    }

    fn runs_a_command(&self) -> bool {
        self.0.iter().any(|line| line.planner.runs_a_command())
    }

    fn plan(&self, plan: &mut Plan, journal: &Journal) -> Result<()> {
        if self.0.is_empty() {
            plan.note("the plan has no commands");
        }
        self.0.iter().try_for_each(
            |Line {
                 number,
                 asked,
                 planner,
             }| {
                plan.lines.insert(*number, asked.clone());
                plan.line(*number, |plan| {
                    plan.have_planned(&**planner, Some(*number), journal)
                })
            },
        )
    }
}

/// The words of each command, with the line that it starts on. They are quoted as for a shell, but
/// nothing is expanded.
pub fn commands(plan: &str) -> Result<Vec<(usize, Vec<String>)>, Problem> {
    let mut commands = Vec::new();
    let mut lines = text::numbered_lines(plan).map(|(number, line)| (number, line.trim()));
    while let Some((number, first)) = lines.next() {
        let bad = |message: &str, hint: &str| {
            Problem::invalid(message)
                .hint(hint)
                .within(line_name(number))
        };
        let mut line = first.to_owned();
        // A comment may end in a backslash, and still splits.
        while shlex::split(&line).is_none()
            && line.ends_with('\\')
            && let Some((_, more)) = lines.next()
        {
            line.pop();
            line.push_str(more);
        }
        let words = shlex::split(&line).ok_or_else(|| {
            bad(
                "a quote or a backslash is left open",
                "close it; a command goes on to the next line only after a backslash",
            )
        })?;
        if let Some(word) = words
            .iter()
            .find(|word| ["&&", "||", "|", ";", "&", ">", ">>", "<"].contains(&word.as_str()))
        {
            return Err(bad(
                &format!("{word} means nothing here, since no shell reads a plan"),
                "put one handrail command on each line",
            ));
        }
        commands.extend((!words.is_empty()).then_some((number, words)));
        if commands.len() > MOST_COMMANDS {
            return Err(bad(
                &format!("the plan is over the limit of {MOST_COMMANDS} commands"),
                "split it; for many firewall rules, use firewall restore",
            ));
        }
    }
    Ok(commands)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn comments_quotes_and_continued_lines_read_as_in_a_shell() {
        let read =
            commands("# it's a comment \\\r\n\r\n  a 'b  c' d#e # f\r\ng \\ \n  $h").unwrap();
        assert_eq!(
            format!("{read:?}"),
            r#"[(3, ["a", "b  c", "d#e"]), (4, ["g", "$h"])]"#
        );
        assert!(
            commands("a\nb 'c\nd'")
                .unwrap_err()
                .message
                .starts_with("line 2: a quote")
        );
        assert!(commands("a && b").is_err());
    }

    proptest! {
        #![proptest_config(crate::core::seeded())]
        #[test]
        fn a_command_that_handrail_prints_reads_back_as_its_words(
            words in prop::collection::vec("[a-c#'\"\\\\ $*=é]{0,6}", 1..5),
        ) {
            let line = crate::core::base::shell::join(&words);
            prop_assert_eq!(commands(&line).unwrap(), [(1, words)]);
        }
    }
}
