//! Where a rule stood, told by its neighbours, so that it can be found after the chain has changed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Entry;

/// How many neighbours on each side are remembered.
const REACH: usize = 32;

/// A rule's position in its chain, remembered by the rules above and below it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// The rule's number in its chain, from 1.
    pub number: usize,
    /// Whether an identical rule stands earlier, so that `iptables -D` would take the wrong one.
    pub has_earlier_twin: bool,
    above: Arc<[Entry]>,
    below: Arc<[Entry]>,
}

impl Place {
    /// The place of `entry` when it stands between `above` and `below`.
    pub fn between(above: &[Entry], entry: &Entry, below: &[Entry]) -> Self {
        Self {
            number: above.len() + 1,
            has_earlier_twin: above.iter().any(|other| other.rule == entry.rule),
            above: above[above.len().saturating_sub(REACH)..].into(),
            below: below[..below.len().min(REACH)].into(),
        }
    }

    pub fn of(index: usize, chain: &[Entry]) -> Self {
        Self::between(&chain[..index], &chain[index], &chain[index + 1..])
    }

    /// The index of the rule that stood here, going by its text and its neighbours.
    pub fn find(&self, entry: &Entry, chain: &[Entry]) -> Option<usize> {
        let matched = |found: &[Option<usize>]| found.iter().flatten().count();
        let wary = self.align(Some(entry), chain, false);
        wary[self.above.len()].or_else(|| {
            // It may be a neighbour that moved, if as many others still stand around the rule.
            let trusting = self.align(Some(entry), chain, true);
            let index = trusting[self.above.len()]?;
            (matched(&trusting) == matched(&wary)
                && matched(&wary) > 1
                && !wary.contains(&Some(index)))
            .then_some(index)
        })
    }

    /// Whether the neighbours have all been made anew, as by a script that flushes and refills.
    pub fn was_reloaded(&self, chain: &[Entry]) -> bool {
        let neighbours = || self.above.iter().chain(&*self.below);
        let has_words_of = |then: &Entry| chain.iter().any(|now| now.rule == then.rule);
        neighbours().any(has_words_of) && !neighbours().any(|then| chain.contains(then))
    }

    /// Whether its two neighbours have changed order, with nothing to tell which of them moved.
    pub fn is_torn(&self, chain: &[Entry]) -> bool {
        let (Some(above), Some(below)) = (self.above.last(), self.below.first()) else {
            return false;
        };
        let is_like = |then: &Entry, now: &Entry| {
            then.may_be(now) && (then.id.and(now.id).is_some() || !then.rule.comes_and_goes())
        };
        let first_above = chain.iter().position(|now| is_like(above, now));
        let last_below = chain.iter().rposition(|now| is_like(below, now));
        first_above
            .zip(last_below)
            .is_some_and(|(above, below)| below < above)
    }

    /// Learns of `other`, a rule that was deleted before `own` was, from the place that it had.
    pub fn learn(&mut self, own: &Entry, other: &Entry, of_other: &Self) {
        let is_like = |a: &Entry, b: &Entry| a.rule == b.rule;
        if self
            .above
            .iter()
            .chain(&*self.below)
            .any(|known| known == other)
        {
            return;
        }
        if let Some(at) = of_other.below.iter().position(|entry| is_like(entry, own)) {
            let between = self
                .above
                .iter()
                .rev()
                .take_while(|entry| of_other.below[..at].iter().any(|it| is_like(it, entry)))
                .count();
            self.above = inserted(&self.above, self.above.len() - between, other.clone());
            self.number += 1;
        } else if let Some(at) = of_other.above.iter().rposition(|entry| is_like(entry, own)) {
            let between = self
                .below
                .iter()
                .take_while(|entry| of_other.above[at + 1..].iter().any(|it| is_like(it, entry)))
                .count();
            self.below = inserted(&self.below, between, other.clone());
        }
    }

    /// The index at which a rule would be back in this place.
    pub fn gap(&self, chain: &[Entry]) -> usize {
        let found = self.align(None, chain, false);
        let (above, below) = found.split_at(self.above.len());
        // Each with its distance from the gap: the nearer survivor decides.
        let after = above
            .iter()
            .rev()
            .enumerate()
            .find_map(|(distance, at)| Some((distance, (*at)? + 1)));
        let before = below
            .iter()
            .enumerate()
            .find_map(|(distance, at)| Some((distance, (*at)?)));
        match (after, before) {
            (Some(after), Some(before)) if before.0 < after.0 => before.1,
            (Some((_, index)), _) | (None, Some((_, index))) => index,
            (None, None) if self.below.is_empty() && !self.above.is_empty() => chain.len(),
            (None, None) => chain.len().min(self.number - 1),
        }
    }

    /// The index of a rule like `entry` that someone has already put back here.
    pub fn stand_in(&self, entry: &Entry, chain: &[Entry]) -> Option<usize> {
        let neighbours = self.align(None, chain, false);
        let gap = self.gap(chain);
        [gap.checked_sub(1), Some(gap)]
            .into_iter()
            .flatten()
            .find(|&index| {
                chain
                    .get(index)
                    .is_some_and(|there| there.rule == entry.rule)
                    && !neighbours.contains(&Some(index))
            })
    }

    /// Where each remembered rule is now: the best matching that keeps their order.
    fn align(
        &self,
        middle: Option<&Entry>,
        chain: &[Entry],
        favour_middle: bool,
    ) -> Vec<Option<usize>> {
        let remembered: Vec<&Entry> = self
            .above
            .iter()
            .chain(middle)
            .chain(&*self.below)
            .collect();
        let middle_row = middle.map(|_| self.above.len());
        let first_index = self.number - 1 - self.above.len();
        // A ban that is elsewhere now has been made anew, and says little of where the others are.
        let is_landmark: Vec<_> = remembered
            .iter()
            .map(|then| {
                !then.rule.comes_and_goes() || middle.is_some_and(|own| own.rule == then.rule)
            })
            .collect();
        let worth = |row: usize, index: usize| {
            let then = remembered[row];
            let now = &chain[index];
            if then.rule != now.rule {
                return None;
            }
            let same = |row: Option<usize>, index: Option<usize>| {
                let pair = row
                    .and_then(|row| remembered.get(row))
                    .zip(index.and_then(|index| chain.get(index)));
                u64::from(pair.is_some_and(|(then, now)| then.rule == now.rule))
            };
            let company = same(row.checked_sub(1), index.checked_sub(1))
                + same(Some(row + 1), Some(index + 1));
            // In falling weight. A tie goes against the middle unless it is favoured: a rule that
            // may be someone else's is left alone.
            let evidence = [
                u64::from(then.id.is_some() && then.id == now.id),
                u64::from(is_landmark[row]),
                1,
                u64::from((Some(row) == middle_row) == favour_middle),
                company,
                u64::from(index == first_index + row),
            ];
            Some(evidence.iter().fold(0, |sum, part| (sum << 10) + part))
        };

        let width = chain.len() + 1;
        let mut best = vec![0u64; (remembered.len() + 1) * width];
        for row in (0..remembered.len()).rev() {
            for index in (0..chain.len()).rev() {
                let cell = row * width + index;
                let matched = worth(row, index).map_or(0, |worth| worth + best[cell + width + 1]);
                best[cell] = matched.max(best[cell + 1]).max(best[cell + width]);
            }
        }

        let mut found = vec![None; remembered.len()];
        let mut row = 0;
        let mut index = 0;
        while row < remembered.len() && index < chain.len() {
            let cell = row * width + index;
            if worth(row, index).is_some_and(|worth| worth + best[cell + width + 1] == best[cell]) {
                found[row] = Some(index);
                (row, index) = (row + 1, index + 1);
            } else if best[cell + 1] == best[cell] {
                index += 1;
            } else {
                row += 1;
            }
        }
        found
    }
}

fn inserted(entries: &[Entry], index: usize, entry: Entry) -> Arc<[Entry]> {
    [&entries[..index], &[entry], &entries[index..]]
        .concat()
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::model::netfilter::iptables::Rule;
    use proptest::prelude::*;

    /// A chain with a rule for each letter, and a ban for each digit. The capital is the rule in
    /// question.
    fn chain(letters: &str) -> Vec<Entry> {
        letters
            .chars()
            .map(|letter| match letter {
                '0'..='9' => Rule::from(&*format!("-s 10.0.0.{letter}/32 -j DROP")).into(),
                _ => Rule::from_iter([letter.to_ascii_lowercase()]).into(),
            })
            .collect()
    }

    fn place(letters: &str) -> (Place, Entry) {
        let index = letters.find(char::is_uppercase).unwrap();
        (
            Place::of(index, &chain(letters)),
            chain(letters).remove(index),
        )
    }

    #[test]
    fn a_rule_goes_back_beside_its_nearest_surviving_neighbour() {
        for (then, now) in [
            ("aRb", "xyaRb"),
            ("aRb", "xRb"),
            ("aRb", "aRxb"),
            ("abRc", "axRc"),
            ("Rb", "xRb"),
            ("aR", "aRx"),
            ("aRb", "axaRb"),
            ("abRcd", "aRd"),
            ("R", "Rx"),
            ("aR", "xyzR"),
            ("aRa", "aRa"),
            ("a1Rb", "1aRb"),
            ("aR1b", "1aRb"),
            ("a12R", "12aR"),
            ("1R2", "31R2"),
        ] {
            let without = chain(&now.replace('R', ""));
            assert_eq!(
                Some(place(then).0.gap(&without)),
                now.find('R'),
                "{then} → {now}"
            );
        }
    }

    #[test]
    fn a_rule_is_told_from_its_twins() {
        for (then, now) in [
            ("Ra", "Rar"),
            ("aR", "raR"),
            ("Ra", "rxRa"),
            ("Ra", "ar"),
            ("Rar", "ar"),
            ("Rr", "r"),
            ("raR", "ra"),
            ("aRb", "R"),
            ("Rab", "aRb"),
            ("Rab", "abr"),
            ("Rra", "ra"),
            ("aRb", "ab"),
            ("R1", "1R"),
            ("R12", "12R"),
            ("r12R", "r12"),
        ] {
            let (place, entry) = place(then);
            assert_eq!(
                place.find(&entry, &chain(now)),
                now.find('R'),
                "{then} → {now}"
            );
        }
    }

    #[test]
    fn only_a_twin_in_the_same_place_stands_in() {
        for (then, now) in [
            ("aRb", "aRb"),
            ("Ra", "Ra"),
            ("aRb", "abr"),
            ("rR", "r"),
            ("Rr", "r"),
            ("R", "xr"),
        ] {
            let (place, entry) = place(then);
            assert_eq!(
                place.stand_in(&entry, &chain(now)),
                now.find('R'),
                "{then} → {now}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::core::seeded())]

        #[test]
        fn in_an_untouched_chain_undo_is_exact(
            above in "[abr]{0,40}|r{40}",
            below in "[abr]{0,40}|r{40}",
        ) {
            let (place, entry) = place(&format!("{above}R{below}"));
            let without = chain(&format!("{above}{below}"));
            prop_assert_eq!(place.gap(&without), above.len());
            let with = chain(&format!("{above}r{below}"));
            prop_assert_eq!(place.find(&entry, &with), Some(above.len()));
        }

        #[test]
        fn a_rule_goes_back_between_whichever_neighbours_are_left(
            fates in prop::collection::vec((any::<bool>(), "[xy]{0,2}"), 8),
        ) {
            let survivors = "abcdefgh".chars().zip(&fates).map(|(letter, (stays, newcomers))| {
                format!("{newcomers}{}", if *stays { letter.to_string() } else { String::new() })
            });
            let now: String = survivors.collect();
            let (above, below) = now.split_at(place("abcdRefgh").0.gap(&chain(&now)));
            prop_assert!(!above.contains(['e', 'f', 'g', 'h']));
            prop_assert!(!below.contains(['a', 'b', 'c', 'd']));
        }
    }
}
