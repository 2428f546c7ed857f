//! An audit of add-ons as a SARIF 2.1.0 log. Types and fields are named as the standard names them.

use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;

use super::addon::Audit;
use crate::core::base::text;
use crate::core::inspect::addons::Audited;
use crate::core::model::addon::{Finding, Level};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const ESCAPED_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

/// A whole log, of one run.
#[derive(Serialize)]
pub struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run; 1],
}

#[derive(Serialize)]
struct Run {
    tool: Tool,
    invocations: [Invocation; 1],
    results: Vec<RuleResult>,
}

#[derive(Serialize)]
struct Tool {
    driver: Driver,
}

#[derive(Serialize)]
struct Driver {
    name: &'static str,
    version: &'static str,
    rules: Vec<Rule>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Rule {
    id: &'static str,
    short_description: Message,
    full_description: Message,
    help: Message,
    default_configuration: Configuration,
}

#[derive(Serialize)]
struct Configuration {
    level: &'static str,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    execution_successful: bool,
    tool_execution_notifications: Vec<Notification>,
}

#[derive(Serialize)]
struct Notification {
    level: &'static str,
    message: Message,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RuleResult {
    rule_id: &'static str,
    rule_index: usize,
    level: &'static str,
    message: Message,
    locations: [Location; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    physical_location: PhysicalLocation,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: ArtifactLocation,
    region: Region,
}

#[derive(Serialize)]
struct ArtifactLocation {
    uri: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: usize,
}

impl From<&Audit> for Log {
    fn from(audit: &Audit) -> Self {
        let mut rules = IndexMap::new();
        let mut results = Vec::new();
        for Audited { file, report, .. } in &audit.addons {
            for finding in &report.findings {
                results.push(RuleResult {
                    rule_id: finding.code,
                    rule_index: rules.insert_full(finding.code, rule(finding)).0,
                    level: level(finding),
                    message: literal(&format!("{}: {}", report.name, finding.message)),
                    locations: [location(file, finding.line)],
                });
            }
        }
        let notifications = audit.errors.iter().map(|error| Notification {
            level: "error",
            message: message(&error.message),
        });
        let invocation = Invocation {
            execution_successful: audit.errors.is_empty(),
            tool_execution_notifications: notifications.collect(),
        };
        let driver = Driver {
            name: "handrail",
            version: env!("CARGO_PKG_VERSION"),
            rules: rules.into_values().collect(),
        };
        Self {
            schema: SCHEMA,
            version: "2.1.0",
            runs: [Run {
                tool: Tool { driver },
                invocations: [invocation],
                results,
            }],
        }
    }
}

fn level(finding: &Finding) -> &'static str {
    match finding.level {
        Level::Danger => "error",
        Level::Warn => "warning",
        Level::Info => "note",
    }
}

fn rule(finding: &Finding) -> Rule {
    let level = level(finding);
    Rule {
        id: finding.code,
        short_description: message(finding.summary),
        full_description: message(&format!(
            "{}. To mend it, {}.",
            finding.summary, finding.fix
        )),
        help: message(finding.fix),
        default_configuration: Configuration { level },
    }
}

fn message(text: &str) -> Message {
    Message { text: text.into() }
}

/// SARIF reads braces as placeholders, and brackets as links.
fn literal(text: &str) -> Message {
    let text = text.replace('{', "{{").replace('}', "}}");
    message(&text.replace('[', r"\[").replace(']', r"\]"))
}

fn location(file: &str, start_line: usize) -> Location {
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    let path = text::encode(file.trim_start_matches("./"));
    let uri = format!("{scheme}{}", percent_encode(&path, ESCAPED_IN_A_PATH));
    Location {
        physical_location: PhysicalLocation {
            artifact_location: ArtifactLocation { uri },
            region: Region { start_line },
        },
    }
}
