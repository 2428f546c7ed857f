//! JSON (with comments) and TOML as one kind of tree, which remembers its lines.

use std::collections::BTreeMap;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::json;
use sha2::{Digest, Sha256};
use toml::de::{DeTable, DeValue};

use crate::core::base::problem::Problem;
use crate::core::base::text::{self, quoted};

/// A value in a document, with its line for a finding to point at.
#[derive(Debug)]
pub struct Node {
    pub line: usize,
    pub value: Value,
}

/// What a node holds, whether it was written in JSON or in TOML.
#[derive(Debug)]
pub enum Value {
    Null,
    /// Numbers and booleans too, as they were written.
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

pub fn fault(line: usize, cause: impl std::fmt::Display) -> Problem {
    Problem::invalid(format!("line {line}: {cause}"))
        .hint("correct the file; what can't be read is never passed")
}

struct Source<'t> {
    text: &'t str,
    line_ends: Vec<usize>,
}

/// The text itself says which of the two it is. No error repeats it, since it may hold secrets.
pub fn parse(text: &str, file: &str) -> Result<Node, Problem> {
    let text = text.trim_start_matches('\u{feff}');
    let source = Source {
        text,
        line_ends: text.match_indices('\n').map(|(at, _)| at).collect(),
    };
    let is_a_json_list = text
        .trim_start()
        .strip_prefix('[')
        .is_some_and(|rest| rest.trim_start().starts_with(['{', ']']));
    let is_named_json = [".json", ".jsonc"]
        .iter()
        .any(|end| file.to_ascii_lowercase().ends_with(end));
    if is_a_json_list
        || text.trim_start().starts_with(['{', '/'])
        || is_named_json && DeTable::parse(text).is_err()
    {
        let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
        let tree = parsed.map_err(|error| {
            fault(
                error.line_display(),
                format!("it is not valid JSON: {}", error.kind()),
            )
        })?;
        return tree.value.map_or(
            Ok(Node {
                line: 1,
                value: Value::Null,
            }),
            |value| source.json(value),
        );
    }
    let table = DeTable::parse(text).map_err(|error| {
        fault(
            source.line(error.span().map_or(0, |span| span.start)),
            format!("it is not valid TOML: {}", error.message()),
        )
    })?;
    Ok(source.toml(DeValue::Table(table.into_inner()), 0..0))
}

impl Source<'_> {
    fn line(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    fn json(&self, value: ast::Value) -> Result<Node, Problem> {
        let range = value.range();
        let value = match value {
            ast::Value::NullKeyword(_) => Value::Null,
            ast::Value::StringLit(text) => Value::Text(text.value.into()),
            ast::Value::NumberLit(_) | ast::Value::BooleanLit(_) => {
                Value::Text(self.text[range.start..range.end].into())
            }
            ast::Value::Array(list) => Value::List(
                list.elements
                    .into_iter()
                    .map(|item| self.json(item))
                    .collect::<Result<_, _>>()?,
            ),
            ast::Value::Object(object) => {
                let mut entries = indexmap::IndexMap::new();
                for property in object.properties {
                    let line = self.line(property.range.start);
                    let key = property.name.into_string();
                    if entries
                        .insert(key.clone(), self.json(property.value)?)
                        .is_some()
                    {
                        return Err(duplicate(line, &key));
                    }
                }
                Value::Map(entries.into_iter().collect())
            }
        };
        Ok(Node {
            line: self.line(range.start),
            value,
        })
    }

    fn toml(&self, value: DeValue, span: std::ops::Range<usize>) -> Node {
        let child = |item: toml::Spanned<DeValue>| {
            let span = item.span();
            self.toml(item.into_inner(), span)
        };
        let value = match value {
            DeValue::String(text) => Value::Text(text.into()),
            DeValue::Array(list) => Value::List(list.into_iter().map(child).collect()),
            DeValue::Table(table) => {
                let mut entries: Vec<(String, Node)> = table
                    .into_iter()
                    .map(|(key, item)| (key.into_inner().into(), child(item)))
                    .collect();
                entries.sort_by_key(|(_, node)| node.line);
                Value::Map(entries)
            }
            _ => Value::Text(self.text[span.clone()].into()),
        };
        Node {
            line: self.line(span.start),
            value,
        }
    }
}

/// Programs differ in which of the two they take.
fn duplicate(line: usize, key: &str) -> Problem {
    fault(line, format!("duplicate key {}", quoted(key)))
}

/// A hash of some keys and their values, whatever their order and layout in the file.
pub fn digest<'n>(entries: impl IntoIterator<Item = (&'n str, &'n Node)>) -> String {
    text::hex(&Sha256::digest(sorted(entries).to_string())[..16])
}

fn sorted<'n>(entries: impl IntoIterator<Item = (&'n str, &'n Node)>) -> serde_json::Value {
    json!(BTreeMap::from_iter(
        entries
            .into_iter()
            .map(|(key, node)| (key, canonical(node)))
    ))
}

fn canonical(node: &Node) -> serde_json::Value {
    match &node.value {
        Value::Null => json!(null),
        Value::Text(text) => json!(text),
        Value::List(items) => items.iter().map(canonical).collect(),
        // Hashed at once, so that no level is copied into each one above it.
        Value::Map(entries) => {
            json!({"map": digest(entries.iter().map(|(key, node)| (key.as_str(), node)))})
        }
    }
}

impl Node {
    /// Empty unless it is a map.
    pub fn entries(&self) -> &[(String, Self)] {
        if let Value::Map(entries) = &self.value {
            entries
        } else {
            &[]
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    /// Empty unless it is a list.
    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value {
            items
        } else {
            &[]
        }
    }

    /// Once or more, in any letter case.
    pub fn has(&self, key: &str) -> bool {
        !matches!(self.get(key), Ok(None))
    }

    /// In any letter case. Null counts as absent.
    pub fn get(&self, key: &str) -> Result<Option<&Self>, Problem> {
        let mut found = self
            .entries()
            .iter()
            .filter(|(own, _)| own.trim().eq_ignore_ascii_case(key))
            .map(|(_, node)| node);
        match (found.next(), found.next()) {
            (_, Some(second)) => Err(duplicate(second.line, key)),
            (first, None) => Ok(first.filter(|node| !matches!(node.value, Value::Null))),
        }
    }
}
