//! Lets a trace past a long list of bans at once, when none of them is for its packet.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;

use super::{Field, Rule, Span};

/// Fewer rules are walked as quickly as they are looked up.
const SHORTEST_RUN: usize = 16;
/// Sorting costs about as much as this many walks.
const WALKS_BEFORE_SORTING: u32 = 8;

/// The runs in one chain, by the index of their first rules. They are found once that pays.
#[derive(Debug, Default)]
pub struct Shortcuts {
    walks: Cell<u32>,
    runs: OnceCell<HashMap<usize, Run>>,
}

/// Rules in a row whose gates test the same field.
#[derive(Debug)]
pub struct Run {
    pub length: usize,
    pub field: Field,
    /// What passes any of the gates: in order, and none overlapping.
    passing: Vec<Span>,
}

/// A chain is cloned to be changed.
impl Clone for Shortcuts {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Shortcuts {
    /// For one more walk through `rules`.
    pub fn through(&self, rules: &[Rule]) -> Option<&HashMap<usize, Run>> {
        self.walks.set(self.walks.get().saturating_add(1));
        let pays = rules.len() >= SHORTEST_RUN && self.walks.get() > WALKS_BEFORE_SORTING;
        pays.then(|| self.runs.get_or_init(|| runs_in(rules)))
    }
}

impl Run {
    pub fn has_a_rule_for(&self, value: u128) -> bool {
        let next = self.passing.partition_point(|span| span.1 < value);
        self.passing.get(next).is_some_and(|span| span.0 <= value)
    }
}

fn runs_in(rules: &[Rule]) -> HashMap<usize, Run> {
    let field_of = |rule: &Rule| rule.gate.map(|(field, _)| field);
    let mut runs = HashMap::new();
    let mut start = 0;
    for alike in rules.chunk_by(|one, next| field_of(one) == field_of(next)) {
        if let Some(field) = field_of(&alike[0]).filter(|_| alike.len() >= SHORTEST_RUN) {
            let mut passing = Vec::from_iter(alike.iter().filter_map(|rule| Some(rule.gate?.1)));
            passing.sort_unstable_by_key(|span| span.0);
            passing.dedup_by(|next, kept| {
                let overlaps = next.0 <= kept.1;
                if overlaps {
                    kept.1 = kept.1.max(next.1);
                }
                overlaps
            });
            runs.insert(
                start,
                Run {
                    length: alike.len(),
                    field,
                    passing,
                },
            );
        }
        start += alike.len();
    }
    runs
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::{Side, Source};
    use super::*;

    proptest! {
        #![proptest_config(crate::core::seeded())]

        #[test]
        fn a_run_has_a_rule_for_just_what_one_of_its_gates_lets_pass(
            spans in prop::collection::vec((0..200u128, 0..12u128), SHORTEST_RUN..40)
        ) {
            let spans = Vec::from_iter(spans.into_iter().map(|(first, more)| Span(first, first + more)));
            let gated = |span: &Span| Rule {
                gate: Some((Field::Port(Side::Source), *span)),
                ..Rule::new(Vec::new(), Source::Unread(String::new()), None)
            };
            let runs = runs_in(&Vec::from_iter(spans.iter().map(gated)));
            for value in 0..220 {
                let is_covered = spans.iter().any(|span| span.covers(Span::only(value)));
                prop_assert_eq!(runs[&0].has_a_rule_for(value), is_covered);
            }
        }
    }
}
