//! An audit as a SARIF 2.1.0 log.

use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use crate::core::addon::Level;
use crate::core::ops::addon::Audited;
use crate::core::problem::Problem;
use crate::core::text;

const ESCAPED_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

pub fn log(audited: &[Audited], errors: &[Problem]) -> Value {
    let (mut rules, mut results) = (IndexMap::new(), Vec::new());
    for Audited { file, report } in audited {
        let scheme = if file.starts_with('/') { "file://" } else { "" };
        let uri = format!(
            "{scheme}{}",
            percent_encode(
                &text::encode(file.trim_start_matches("./")),
                ESCAPED_IN_A_PATH
            )
        );
        for finding in &report.findings {
            let level = match finding.level {
                Level::Danger => "error",
                Level::Warn => "warning",
                Level::Info => "note",
            };
            let rule = json!({ "id": finding.code, "help": { "text": finding.fix }, "defaultConfiguration": { "level": level } });
            // SARIF reads braces as placeholders, and brackets as links.
            let message = format!("{}: {}", report.name, finding.message)
                .replace('{', "{{")
                .replace('}', "}}")
                .replace('[', r"\[")
                .replace(']', r"\]");
            results.push(json!({
                "ruleId": finding.code,
                "ruleIndex": rules.insert_full(finding.code, rule).0,
                "level": level,
                "message": { "text": message },
                "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": finding.line } } }],
            }));
        }
    }
    let notifications: Value = errors
        .iter()
        .map(|error| json!({ "level": "error", "message": { "text": error.message } }))
        .collect();
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "handrail", "version": env!("CARGO_PKG_VERSION"), "rules": rules.into_values().collect::<Value>() } },
            "invocations": [{ "executionSuccessful": errors.is_empty(), "toolExecutionNotifications": notifications }],
            "results": results,
        }],
    })
}
