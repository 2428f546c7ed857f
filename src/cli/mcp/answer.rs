//! A tool's result: a command's JSON, cut to a size that a model can take in.

use rmcp::model::{CallToolResponse, CallToolResult};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cli::ui::Recording;
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::store::StateFolder;

/// Some 6,000 tokens. A client may get the result twice: as text, and as structured content.
const LARGEST: usize = 24 * 1024;
const MOST_CUTS_NAMED: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Answer(Value);

impl Answer {
    pub fn new(recorded: Recording, exit: Exit) -> Self {
        let mut result = recorded.json;
        let whole = result.to_string();
        // Most remarks only repeat a finding or the error.
        let is_news = |remark: &String| {
            let text = remark.split_once(": ").map_or("", |(_, text)| text);
            !whole.contains(json!(text).to_string().trim_matches('"'))
        };
        let remarks = Vec::from_iter(recorded.remarks.into_iter().filter(is_news));
        result["exit_code"] = json!(exit as u8);
        if !remarks.is_empty() {
            result["remarks"] = json!(remarks);
        }
        Self(shortened(result))
    }

    pub fn done(json: Value) -> Self {
        Self::new(
            Recording {
                json,
                ..Recording::default()
            },
            Exit::Done,
        )
    }

    pub fn failure(error: Problem) -> Self {
        Self::new(
            Recording {
                json: json!({"error": error}),
                ..Recording::default()
            },
            error.exit,
        )
    }

    /// For a call that still waits under `id`.
    pub fn not_approved(why: &str, id: &str, state: &StateFolder) -> Self {
        let message = format!("{why}, so nothing was done");
        let hint = format!(
            "unless the person has refused it, ask them to run this in a terminal on the host, \
             within 15 minutes: {} approve {id:.8}",
            state.command()
        );
        let mut answer = Self::failure(
            Problem::new(Exit::NotConfirmed, ErrorCode::Declined, message).hint(hint),
        );
        answer.0["operation_id"] = json!(id);
        answer
    }

    /// With what a guarded command printed.
    pub fn with_output(mut self, output: String) -> Self {
        if !output.is_empty() {
            self.0["output"] = json!(output);
        }
        self
    }
}

impl From<Answer> for CallToolResponse {
    fn from(Answer(result): Answer) -> Self {
        if result["error"].is_null() {
            CallToolResult::structured(result).into()
        } else {
            CallToolResult::structured_error(result).into()
        }
    }
}

/// Cuts the longest lists and texts until the whole fits, and says where under `shortened`.
fn shortened(whole: Value) -> Value {
    let mut result = whole.clone();
    let mut most_items = 256;
    while result.to_string().len() > LARGEST && most_items > 0 {
        let mut cuts = Vec::new();
        result = cut(&whole, "", most_items, &mut cuts);
        // A list that was cut matters more than a text in one.
        cuts.sort_by_key(|cut| cut.matches('/').count());
        cuts.truncate(MOST_CUTS_NAMED);
        result["shortened"] = json!(cuts);
        most_items = most_items * 3 / 4;
    }
    result
}

fn cut(value: &Value, place: &str, most_items: usize, cuts: &mut Vec<String>) -> Value {
    let most_bytes = 200 + most_items * 60;
    match value {
        Value::String(text) if text.len() > most_bytes => {
            cuts.push(format!(
                "{place}: the first {most_bytes} of {} bytes",
                text.len()
            ));
            let start = text.char_indices().take_while(|(at, _)| *at < most_bytes);
            json!(String::from_iter(start.map(|(_, c)| c).chain(['…'])))
        }
        Value::Array(items) => {
            if items.len() > most_items {
                cuts.push(format!(
                    "{place}: the first {most_items} of {} items",
                    items.len()
                ));
            }
            let kept = items.iter().take(most_items).enumerate();
            kept.map(|(index, item)| cut(item, &format!("{place}/{index}"), most_items, cuts))
                .collect()
        }
        Value::Object(fields) => {
            let fields = fields.iter();
            fields
                .map(|(key, field)| {
                    (
                        key.clone(),
                        cut(field, &format!("{place}/{key}"), most_items, cuts),
                    )
                })
                .collect()
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_result_keeps_its_shape_and_its_verdict_and_says_what_is_missing() {
        let step = json!({"summary": "é".repeat(50), "diff": "€".repeat(5000)});
        let safety = json!({"safe": false, "blocker_codes": ["lockout"]});
        let Answer(result) = Answer::done(json!({"steps": vec![step; 3000], "safety": safety}));
        assert!(result.to_string().len() <= LARGEST);
        assert_eq!(result["safety"], safety);
        let kept = result["steps"].as_array().unwrap().len();
        assert_eq!(
            result["shortened"][0],
            format!("/steps: the first {kept} of 3000 items")
        );

        let Answer(short) = Answer::done(json!({"rules": vec!["a"; 1000]}));
        assert_eq!(short, json!({"rules": vec!["a"; 1000], "exit_code": 0}));
    }
}
