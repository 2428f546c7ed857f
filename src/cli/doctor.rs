//! `handrail doctor`

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use super::global::Global;
use super::output::{self, Output};
use crate::core::ops::doctor::PARTS;
use crate::core::problem::{Exit, Problem};

/// Say what works here, and what each missing part needs
#[derive(Args)]
#[command(
    after_help = "Few hosts need every part, so it exits 0 unless you add --strict.\n\nExample:\n  sudo handrail doctor"
)]
pub struct Doctor;

impl Doctor {
    pub fn run(self, global: &Global, out: &Output) -> Result<Exit> {
        let state = global.state_folder()?;
        let parts: Vec<_> = global.look_here("doctor", |view| {
            Ok(PARTS
                .iter()
                .map(|&(name, needed_for, probe)| (name, needed_for, probe(view, &state)))
                .collect())
        })?;
        out.result(
            || json!({ "parts": parts.iter().map(described).collect::<Value>() }),
            || output::table(["PART", "WORKS", "DETAIL"], parts.iter().flat_map(rows)),
        );
        Ok(
            if global.strict && parts.iter().any(|(.., found)| found.is_err()) {
                Exit::Blocked
            } else {
                Exit::Done
            },
        )
    }
}

type Part<'p> = (&'p str, &'p str, Result<String, Problem>);

fn described((name, needed_for, found): &Part) -> Value {
    let detail = found.as_ref().unwrap_or_else(|problem| &problem.message);
    json!({ "name": name, "needed_for": needed_for, "works": found.is_ok(), "detail": detail, "hint": found.as_ref().err().and_then(|problem| problem.hint.as_ref()) })
}

fn rows((name, needed_for, found): &Part) -> Vec<[String; 3]> {
    match found {
        Ok(how) => vec![[(*name).into(), "yes".into(), how.clone()]],
        Err(problem) => {
            let way_out = problem.hint.iter().map(|hint| {
                [
                    String::new(),
                    String::new(),
                    format!("for {needed_for}: {hint}"),
                ]
            });
            [[(*name).into(), "NO".into(), problem.message.clone()]]
                .into_iter()
                .chain(way_out)
                .collect()
        }
    }
}
