//! Makes a change to a list that others have changed since: to a file's lines, or to rules.

use std::collections::HashSet;
use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Three states of one thing.
#[derive(Clone, Copy)]
pub struct Versions<T> {
    /// What the change starts from.
    pub base: T,
    /// What the change makes of that.
    pub wanted: T,
    /// What others have made of it.
    pub now: T,
}

/// Both changes together. Where they can't both hold, it is as wanted.
#[derive(Debug, PartialEq)]
pub struct Merged<T> {
    pub result: T,
    pub is_clean: bool,
}

/// What the items of a list are to each other.
pub struct Meaning<'m, T> {
    /// Whether each item means something by itself, so that it is wanted only once, and others may
    /// come between.
    pub stands_alone: bool,
    /// What an item sets, if a list sets that only once.
    pub setting: &'m dyn Fn(&T) -> Option<String>,
    /// Whether an item that takes another's place is a new version of it.
    pub is_edited_in_place: bool,
}

impl<T> Meaning<'_, T> {
    /// A rule is there or it isn't, and none is a version of another.
    pub fn of_rules() -> Self {
        Self {
            stands_alone: true,
            setting: &|_| None,
            is_edited_in_place: false,
        }
    }
}

/// Some items of the base, and those that take their place.
struct Hunk<'h, T> {
    old: Range<usize>,
    new: &'h [T],
}

fn hunks<'h, T: Ord + Hash>(old: &[T], new: &'h [T]) -> Vec<Hunk<'h, T>> {
    let edits = capture_diff_slices(Algorithm::Patience, old, new);
    let runs =
        edits.chunk_by(|one, next| (one.tag() == DiffTag::Equal) == (next.tag() == DiffTag::Equal));
    let mut hunks = Vec::new();
    let mut old_start = 0;
    let mut new_start = 0;
    for run in runs {
        let old_end = old_start + run.iter().map(|edit| edit.old_range().len()).sum::<usize>();
        let new_end = new_start + run.iter().map(|edit| edit.new_range().len()).sum::<usize>();
        hunks.extend((run[0].tag() != DiffTag::Equal).then(|| Hunk {
            old: old_start..old_end,
            new: &new[new_start..new_end],
        }));
        (old_start, new_start) = (old_end, new_end);
    }
    hunks
}

impl<T> Versions<T> {
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Versions<U> {
        Versions {
            base: change(self.base),
            wanted: change(self.wanted),
            now: change(self.now),
        }
    }

    /// For a thing that has no parts.
    pub fn merge_whole(self) -> Merged<T>
    where
        T: PartialEq,
    {
        let is_clean = self.wanted == self.base || self.now == self.base || self.now == self.wanted;
        let result = if self.wanted == self.base {
            self.now
        } else {
            self.wanted
        };
        Merged { result, is_clean }
    }
}

impl<T: Clone + Ord + Hash> Versions<&[T]> {
    pub fn merge(self, meaning: &Meaning<T>) -> Merged<Vec<T>> {
        let base = self.base;
        let own = hunks(base, self.wanted);
        let theirs = hunks(base, self.now);
        let going = HashSet::<_>::from_iter(own.iter().flat_map(|hunk| hunk.old.clone()));
        let gone = HashSet::<_>::from_iter(theirs.iter().flat_map(|hunk| hunk.old.clone()));
        let coming = HashSet::<_>::from_iter(own.iter().flat_map(|hunk| hunk.new));
        let wanted = HashSet::<_>::from_iter(self.wanted);
        let changed = going
            .iter()
            .map(|&at| &base[at])
            .chain(coming.iter().copied());
        let settings = HashSet::<_>::from_iter(changed.filter_map(meaning.setting));
        let newly_set = HashSet::<_>::from_iter(coming.iter().copied().filter_map(meaning.setting));
        let still_set = HashSet::<_>::from_iter(self.now.iter().filter_map(meaning.setting));
        let both_removed = going.intersection(&gone).map(|&at| &base[at]);
        let moved = HashSet::<_>::from_iter(both_removed.filter(|item| !wanted.contains(item)));

        let mut is_clean = true;
        // What comes before each item of the base: theirs, and then the change's own.
        let mut before = vec![[Vec::new(), Vec::new()]; base.len() + 1];
        for hunk in &own {
            before[hunk.old.start][1].extend(hunk.new);
        }
        for hunk in &theirs {
            let first = own.partition_point(|it| it.old.end < hunk.old.start);
            let near = own[first..]
                .iter()
                .take_while(|it| it.old.start <= hunk.old.end);
            if near
                .clone()
                .any(|it| it.old == hunk.old && it.new == hunk.new)
            {
                continue;
            }
            let shares =
                |it: &&Hunk<T>| it.old.start.max(hunk.old.start) < it.old.end.min(hunk.old.end);
            let splits = |it: &Hunk<T>| it.old.start < hunk.old.start && hunk.old.end < it.old.end;
            let mut rivals = near
                .clone()
                .filter(shares)
                .filter(|_| meaning.is_edited_in_place);
            let is_in_the_way = rivals.clone().next().is_some()
                || !meaning.stands_alone && near.clone().any(splits);
            // They have removed what the change rewrites.
            let is_rewritten = |at: usize| match (meaning.setting)(&base[at]) {
                Some(setting) if meaning.stands_alone => {
                    newly_set.contains(&setting) && !still_set.contains(&setting)
                }
                _ => hunk.new.is_empty() && rivals.any(|it| !it.new.is_empty()),
            };
            is_clean &= !hunk
                .old
                .clone()
                .filter(|at| going.contains(at))
                .any(is_rewritten);
            for item in hunk.new {
                if meaning.stands_alone && (coming.contains(item) || moved.contains(item)) {
                    continue;
                }
                let setting = (meaning.setting)(item);
                let is_another_setting = meaning.stands_alone && setting.is_some();
                if setting.is_some_and(|it| settings.contains(&it))
                    || is_in_the_way && !is_another_setting
                {
                    is_clean = false;
                } else {
                    before[hunk.old.start][0].push(item);
                }
            }
        }
        let mut result = Vec::new();
        for (at, [theirs, own]) in before.into_iter().enumerate() {
            // What was put at the top since stays on top, and what was appended stays last.
            let is_theirs_first = (at == 0 || going.contains(&at)) && !gone.contains(&at);
            let [first, second] = if is_theirs_first {
                [theirs, own]
            } else {
                [own, theirs]
            };
            let stays = base
                .get(at)
                .filter(|_| !going.contains(&at) && !gone.contains(&at));
            result.extend(first.into_iter().chain(second).chain(stays).cloned());
        }
        Merged { result, is_clean }
    }
}

/// The first word of a line that isn't a comment, in lower case.
pub fn key_of(line: &str) -> Option<String> {
    let key = line.trim().split([' ', '\t', '=', ':']).next()?;
    (!key.is_empty() && !key.starts_with(['#', ';'])).then(|| key.to_ascii_lowercase())
}

/// The keys that start more than one of a text's lines, and so name no setting.
fn repeated_keys(text: &str) -> HashSet<String> {
    let mut seen = HashSet::new();
    text.lines()
        .filter_map(key_of)
        .filter(|key| !seen.insert(key.clone()))
        .collect()
}

fn starts_a_section(line: &str) -> bool {
    line.starts_with('[')
        || line.starts_with("Host ")
        || key_of(line).is_some_and(|key| key == "match")
}

/// Each line, after the headings of the section and the blocks that it is in.
pub fn placed_lines(text: &str) -> Vec<(String, &str)> {
    let mut section = "";
    let mut blocks = Vec::new();
    let mut outdented = Vec::<(usize, &str)>::new();
    let mut all = Vec::new();
    for whole in text.split_inclusive('\n') {
        let line = whole.trim();
        let is_an_end = line.starts_with('}') || line.starts_with("</");
        if is_an_end {
            blocks.pop();
        }
        if is_an_end || key_of(line).is_none() {
            all.push((String::new(), whole));
            continue;
        }
        if blocks.is_empty() && starts_a_section(line) {
            section = line;
            all.push((String::new(), whole));
            continue;
        }
        let depth = whole.len() - whole.trim_start().len();
        outdented.retain(|(outer, _)| *outer < depth);
        // Only where nothing else gives the structure, as in YAML.
        let above = outdented
            .iter()
            .map(|(_, line)| line)
            .filter(|_| blocks.is_empty() && section.is_empty());
        let headings = [&section].into_iter().chain(&blocks).chain(above);
        all.push((headings.copied().collect(), whole));
        outdented.push((depth, line));
        let is_a_tag = line.starts_with('<') && !line.contains("</") && !line.ends_with(" />");
        blocks.extend((line.ends_with('{') || is_a_tag).then_some(line));
    }
    all
}

/// Whether a text has no blocks, sections or continued lines.
pub fn is_a_list(text: &str) -> bool {
    let is_structure = |line: &str| {
        let is_indented = line.starts_with([' ', '\t']) && !line.trim().is_empty();
        let is_a_comment = line.trim_start().starts_with('#');
        !is_a_comment
            && (is_indented
                || starts_a_section(line)
                || line.starts_with(['<', '}'])
                || line.ends_with(['{', '\\']))
    };
    !text.lines().any(is_structure)
}

/// Each line with the blank lines before it, since those alone would match anywhere.
fn lines_of(text: &str) -> Vec<String> {
    let mut lines = vec![String::new()];
    for line in text.split_inclusive('\n') {
        let last = lines.len() - 1;
        lines[last] += line;
        // A last line that lacks its end would run into whatever is put after it.
        lines[last].extend((!line.ends_with('\n')).then_some('\n'));
        lines.extend((!line.trim().is_empty()).then(String::new));
    }
    lines.retain(|line| !line.is_empty());
    lines
}

impl Versions<&str> {
    /// By setting, where a line's first word names one, and otherwise by line.
    pub fn merge_text(self) -> Merged<String> {
        let texts = [self.base, self.wanted, self.now];
        let repeated = HashSet::<_>::from_iter(texts.into_iter().flat_map(repeated_keys));
        let lines = texts.map(lines_of);
        let [base, wanted, now] = lines.each_ref().map(Vec::as_slice);
        let merged = Versions { base, wanted, now }.merge(&Meaning {
            stands_alone: texts.into_iter().all(is_a_list),
            setting: &|line: &String| key_of(line).filter(|key| !repeated.contains(key)),
            is_edited_in_place: true,
        });
        // A line under another heading means something else, as one out of its `Match` does.
        let placed = texts.into_iter().flat_map(placed_lines);
        let known = HashSet::<_>::from_iter(placed.map(|(place, line)| (place, line.trim())));
        let wanted = HashSet::<_>::from_iter(self.wanted.lines().map(str::trim));
        let mut whole = Merged {
            result: String::new(),
            is_clean: merged.is_clean,
        };
        for (place, line) in placed_lines(&merged.result.concat()) {
            let is_at_home = known.contains(&(place, line.trim()));
            whole.is_clean &= is_at_home;
            whole
                .result
                .extend((is_at_home || wanted.contains(line.trim())).then_some(line));
        }
        whole
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;

    /// Each text has a comma for a line break.
    fn merged(texts: [&str; 3]) -> (String, bool) {
        let texts = texts.map(|text| text.replace(',', "\n"));
        let [base, wanted, now] = texts.each_ref().map(String::as_str);
        let merged = Versions { base, wanted, now }.merge_text();
        (merged.result.replace('\n', ","), merged.is_clean)
    }

    #[test]
    fn changes_to_different_settings_both_hold_however_near_they_are() {
        for (texts, result) in [
            (["a 1,", "", "a 1,b 2,"], "b 2,"),
            (["a 1,b 1,", "a 0,b 1,", "a 1,b 2,"], "a 0,b 2,"),
            (["a 1,", "a 1,b 1,", "a 1,c 1,"], "a 1,b 1,c 1,"),
            (["x,a 1,", "x,", "x,b 1,"], "x,b 1,"),
            (["x,a 1,", "x,a 0,", "x,y,a 1,"], "x,y,a 0,"),
            (["x,a 1,", "x,a 0,", "y,x,a 0,"], "y,x,a 0,"),
            (
                [
                    "x,,# a,-A a,,end,",
                    "x,,end,",
                    "x,,# a,-A a,,# b,-A b,,end,",
                ],
                "x,,# b,-A b,,end,",
            ),
            (
                ["s {, a;, b;,},", "s {, b;,},", "s {, a;, c;, b;,},"],
                "s {, c;, b;,},",
            ),
        ] {
            assert_eq!(merged(texts), (result.into(), true), "{texts:?}");
        }
    }

    #[test]
    fn a_setting_that_both_change_is_a_conflict_and_only_that_one_gives_way() {
        for (texts, result) in [
            (["a 1,", "a 0,", "a 2,b 1,"], "a 0,b 1,"),
            (["x,y,", "A=0,x,y,", "x,y,a=2,"], "A=0,x,y,"),
            (["x,a 1,", "x,a 0,", "x,"], "x,a 0,"),
            (["p 1,p 2,", "p 1,", "p 1,p 3,"], "p 1,"),
            (["x,s {, a;,},", "x,", "x,s {, a;, b;,},"], "x,"),
            (["x,Match y,a 1,", "x,", "x,Match y,a 1,b 1,"], "x,"),
            (["[x],[y],a=1,", "[x],", "[x],[y],a=1,b=1,"], "[x],"),
            (["x:, a,y:, b,", "x:, a,", "x:, a,y:, b, c,"], "x:, a,"),
            (["x,", "x,Match y,a 1,", "x,b 1,"], "x,Match y,a 1,"),
        ] {
            assert_eq!(merged(texts), (result.into(), false), "{texts:?}");
        }
    }

    proptest! {
        #![proptest_config(crate::core::seeded())]

        #[test]
        fn a_change_alone_is_made_exactly(base in "([abc} ]{0,2}\n){0,6}", other in "([abc} ]{0,2}\n){0,6}") {
            let clean = Merged { result: other.clone(), is_clean: true };
            prop_assert_eq!(&Versions { base: &*base, wanted: &other, now: &base }.merge_text(), &clean);
            prop_assert_eq!(&Versions { base: &*base, wanted: &base, now: &other }.merge_text(), &clean);
        }

        #[test]
        fn settings_merge_as_each_would_alone(
            states in prop::array::uniform3(prop::collection::btree_map("[a-e]", 0..2, 0..5)),
        ) {
            let text = |state: &BTreeMap<String, i32>| {
                String::from_iter(state.iter().map(|(key, value)| format!("{key} {value}\n")))
            };
            let texts = states.each_ref().map(text);
            let [base, wanted, now] = texts.each_ref().map(String::as_str);
            let merged = Versions { base, wanted, now }.merge_text();
            let each = ["a", "b", "c", "d", "e"].map(|key| {
                let [base, wanted, now] = states.each_ref().map(|state| state.get(key));
                (key, Versions { base, wanted, now }.merge_whole())
            });
            let expected = each.iter().filter_map(|(key, it)| Some(format!("{key} {}", it.result?)));
            let mut lines = Vec::from_iter(merged.result.lines());
            lines.sort_unstable();
            prop_assert_eq!(lines, Vec::from_iter(expected));
            prop_assert_eq!(merged.is_clean, each.iter().all(|(_, it)| it.is_clean));
        }
    }
}
