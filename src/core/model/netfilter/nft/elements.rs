//! The elements of sets, as nft's JSON has them.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::text::phrase;
use crate::core::model::netfilter::snapshot::{Snapshot, TableKey, TableState};

/// By table and set.
pub type Elements = BTreeMap<(TableKey, String), Vec<Value>>;

/// What nft knows it by.
pub fn key(element: &Value) -> String {
    phrase(element)
}

/// With its timeout and its comment.
pub fn whole(element: &Value) -> String {
    let timeout = element["elem"]["timeout"]
        .as_u64()
        .map(|seconds| format!(" timeout {seconds}s"));
    let comment = element["elem"]["comment"]
        .as_str()
        .map(|words| format!(" comment \"{words}\""));
    key(element) + &timeout.unwrap_or_default() + &comment.unwrap_or_default()
}

/// Whether it goes by itself.
pub fn expires(element: &Value) -> bool {
    ["expires", "timeout"]
        .iter()
        .any(|field| element["elem"].get(field).is_some())
}

/// Those of `own` that `others` lack.
pub fn beyond(own: &[Value], others: &[Value]) -> Vec<Value> {
    let others = HashSet::<_>::from_iter(others.iter().map(whole));
    let lacking = own
        .iter()
        .filter(|element| !others.contains(&whole(element)));
    lacking.cloned().collect()
}

impl Snapshot {
    /// Those of the sets whose elements come and go by themselves.
    pub fn passing_elements(&self) -> Elements {
        let mut all = Elements::new();
        for (table, state) in &self.0 {
            let TableState::Native { objects, .. } = state else {
                continue;
            };
            let passing = objects.passing_sets();
            for set in objects.all("set") {
                let name = set["name"].as_str().filter(|name| passing.contains(name));
                let elements = || set["elem"].as_array().cloned().unwrap_or_default();
                all.extend(name.map(|name| ((table.clone(), name.into()), elements())));
            }
        }
        all
    }
}
