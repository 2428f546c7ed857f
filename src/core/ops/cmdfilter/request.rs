//! Reads a request: which commands are for which devices.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::core::base::problem::Problem;
use crate::core::base::text::{self, quoted};
use crate::core::host::fs::files::{self, MIB};
use crate::core::model::cmdfilter;

pub const MOST_DEVICES: usize = 10_000;
const FORM: &str =
    r#"write: {"device_configs": [{"device_name": "R1", "commands": ["show version"]}]}"#;

/// The input of `cmdfilter run`: commands, grouped by the device that they are for.
#[derive(Deserialize)]
pub struct Request {
    pub project_id: Option<String>,
    pub device_configs: Vec<Entry>,
}

/// The commands and configuration lines that a request has for one device.
#[derive(Clone, Deserialize)]
pub struct Entry {
    pub device_name: String,
    pub device_type: Option<String>,
    pub commands: Option<Vec<String>>,
    pub config_commands: Option<Vec<String>>,
}

impl Request {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let text = files::read_named_up_to(path, 16 * MIB)?;
        Self::parse(&text).map_err(|problem| problem.within(text::shown_path(path)))
    }

    fn parse(text: &str) -> Result<Self, Problem> {
        let refuse = |cause: String| Problem::invalid(cause).hint(FORM);
        let mut whole: Value = serde_json::from_str(text)
            .map_err(|error| refuse(format!("it is not valid JSON: {error}")))?;
        lower_keys(&mut whole);
        let entries = whole
            .get("device_configs")
            .and_then(Value::as_array)
            .ok_or_else(|| refuse("it has no list device_configs".into()))?;
        for (number, entry) in (1..).zip(entries) {
            require_form(entry)
                .map_err(|cause| refuse(format!("in entry {number} of device_configs, {cause}")))?;
        }
        let request = Self::deserialize(whole).map_err(|error| refuse(error.to_string()))?;
        if !(1..=MOST_DEVICES).contains(&request.device_configs.len()) {
            return Err(refuse(format!(
                "device_configs must have from 1 to {MOST_DEVICES} entries"
            )));
        }
        for entry in &request.device_configs {
            if entry.commands.is_none() && entry.config_commands.is_none() {
                return Err(refuse(format!(
                    "{} has neither commands nor config_commands",
                    quoted(&entry.device_name)
                )));
            }
            entry
                .commands
                .iter()
                .chain(&entry.config_commands)
                .flatten()
                .try_for_each(|command| cmdfilter::require_fitting(command))?;
        }
        Ok(request)
    }
}

/// serde would name no key, and would quote text that may hold a secret.
fn require_form(entry: &Value) -> Result<(), String> {
    entry
        .get("device_name")
        .filter(|name| name.is_string())
        .ok_or("there is no device_name in text")?;
    for (key, value) in entry
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| key.contains("command"))
    {
        if key != "commands" && key != "config_commands" {
            return Err(format!(
                "{} is neither commands nor config_commands",
                quoted(key)
            ));
        } else if !value.is_null()
            && !value
                .as_array()
                .is_some_and(|list| list.iter().all(Value::is_string))
        {
            return Err(format!("{key} is not a list of texts"));
        }
    }
    Ok(())
}

fn lower_keys(value: &mut Value) {
    match value {
        Value::Object(map) => {
            *map = std::mem::take(map)
                .into_iter()
                .map(|(key, value)| (key.trim().to_ascii_lowercase(), value))
                .collect();
            map.values_mut().for_each(lower_keys);
        }
        Value::Array(list) => list.iter_mut().for_each(lower_keys),
        _ => {}
    }
}
