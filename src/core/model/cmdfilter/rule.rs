//! One rule: which commands, on which devices, and what becomes of them.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde::Serialize;

use super::call::Call;
use super::pattern::Pattern;
use super::scope::Scope;

/// What a rule does with a command that it matches.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Allow,
    Warn,
    Block,
}

/// Where a rule comes from, such as handrail itself or a project's file.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    BuiltIn,
    List,
    System,
    User,
    Project,
    Policy,
}

/// A built-in rule's test of a command's options and operands.
pub(super) type Condition = fn(&Call) -> bool;

/// How a rule recognises the commands that it is about.
#[derive(Clone)]
pub(super) enum Matcher {
    Prefix(Pattern),
    Regex,
    BuiltIn(Pattern, Condition),
    Unfinished,
}

/// Allows, warns of or blocks the commands that match a pattern, within its scope.
#[derive(Clone)]
pub struct Rule {
    pub pattern: String,
    pub(super) matcher: Matcher,
    pub action: Action,
    pub reason: String,
    pub timeout: Option<Duration>,
    pub scope: Scope,
    pub layer: Layer,
    /// Its file and line.
    pub source: Option<String>,
}

impl Rule {
    pub(super) fn blocking(pattern: &str, matcher: Matcher, layer: Layer) -> Self {
        Self {
            pattern: pattern.into(),
            matcher,
            action: Action::Block,
            reason: "it may outlast the timeout, and leave the console busy for later commands"
                .into(),
            timeout: None,
            scope: Scope::default(),
            layer,
            source: None,
        }
    }

    /// `None` if the pattern is blank.
    pub(super) fn blocking_prefix(pattern: &str, layer: Layer) -> Option<Self> {
        Some(Self::blocking(
            pattern,
            Matcher::Prefix(Pattern::start(pattern)?),
            layer,
        ))
    }

    pub fn is_regex(&self) -> bool {
        matches!(self.matcher, Matcher::Regex)
    }

    /// Whether it is matched as plain words, though it was meant otherwise.
    pub fn looks_like_a_regex(&self) -> bool {
        static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
            let signs = concat!(
                r"^\^|\w\$$|\.[*+]|\\[bdsSw]|\(\?|\(\w[\w -]*\|[\w |-]+\)|\w\|\w",
                r"|[\])][*+?]|\[\w-\w\]",
            );
            Regex::new(signs).expect("the pattern is valid")
        });
        matches!(self.matcher, Matcher::Prefix(_)) && SIGNS.is_match(&self.pattern)
    }

    pub(super) fn words(&self) -> Option<&Pattern> {
        match &self.matcher {
            Matcher::Prefix(pattern) | Matcher::BuiltIn(pattern, _) => Some(pattern),
            Matcher::Regex | Matcher::Unfinished => None,
        }
    }
}
