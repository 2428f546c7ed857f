//! ipsets as `ipset save` prints them, and how to get from one state of them to another.

use indexmap::{IndexMap, IndexSet};

use crate::core::base::text::is_among;

/// Options whose values the kernel picks, or keeps changing.
const MOVING: &str = "initval hashsize packets bytes";
/// What a set is filled under, until it takes the place of one that is defined otherwise.
const SPARE: &str = "handrail-spare";

/// Some sets, by name.
#[derive(Clone, Debug, Default)]
pub struct SavedSets(IndexMap<String, Set>);

#[derive(Clone, Debug, Default)]
struct Set {
    /// What follows its name in `create`. In a difference, none if that stays.
    definition: Option<String>,
    /// Each with its options.
    elements: IndexMap<String, String>,
}

/// What goes, and what comes.
pub struct Difference {
    pub from: SavedSets,
    pub to: SavedSets,
}

impl Difference {
    pub fn names(&self) -> Vec<String> {
        let names = self.from.0.keys().chain(self.to.0.keys()).cloned();
        IndexSet::<_>::from_iter(names).into_iter().collect()
    }
}

/// `options` without those that have one of these `names`, and their values.
fn without(options: &str, names: &str) -> String {
    let (plain, comment) = options.split_at(options.find('"').unwrap_or(options.len()));
    let mut words = plain.split(' ');
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        if is_among(word, names) {
            words.next();
        } else {
            kept.push(word);
        }
    }
    kept.join(" ") + comment
}

/// Whether an element with these options goes by itself.
pub fn expires(options: &str) -> bool {
    let plain = options.split('"').next().unwrap_or_default();
    let mut from_the_name = plain.split(' ').skip_while(|word| *word != "timeout");
    from_the_name.nth(1).is_some_and(|seconds| seconds != "0")
}

impl Set {
    /// The time that an element has left is no difference.
    fn has(&self, element: &str, options: &str) -> bool {
        let lasting = |options: &str| (without(options, "timeout"), options.contains("timeout 0"));
        let own = self.elements.get(element);
        own.is_some_and(|own| lasting(own) == lasting(options))
    }

    fn lines(&self, name: &str) -> String {
        let creating = self
            .definition
            .iter()
            .map(|its| format!("create {name} {its}\n"));
        let adding = self.elements.iter().map(|(element, options)| {
            format!("{}\n", format!("add {name} {element} {options}").trim_end())
        });
        creating.chain(adding).collect()
    }
}

impl SavedSets {
    pub fn parse(saved: &str) -> Self {
        let mut sets = IndexMap::<_, Set>::new();
        for line in saved.lines() {
            let words = Vec::from_iter(line.splitn(3, ' '));
            let &[verb @ ("create" | "add"), name, rest] = &words[..] else {
                continue;
            };
            let set = sets.entry(name.into()).or_default();
            let (element, options) = rest.split_once(' ').unwrap_or((rest, ""));
            if verb == "create" {
                set.definition = Some(without(rest, MOVING));
            } else {
                set.elements
                    .insert(element.into(), without(options, MOVING));
            }
        }
        Self(sets)
    }

    /// A script that makes them. Lists of sets come last.
    pub fn text(&self) -> String {
        let mut all = Vec::from_iter(&self.0);
        all.sort_by_key(|(_, set)| set.definition.iter().any(|its| its.starts_with("list:")));
        all.into_iter().map(|(name, set)| set.lines(name)).collect()
    }

    /// What it has and `other` lacks: all of a set that is defined otherwise there.
    fn beyond(&self, other: &Self) -> Self {
        let own = self.0.iter().filter_map(|(name, set)| {
            let mut set = set.clone();
            if let Some(other) = other
                .0
                .get(name)
                .filter(|it| it.definition == set.definition)
            {
                set.definition = None;
                set.elements
                    .retain(|element, options| !other.has(element, options));
            }
            (set.definition.is_some() || !set.elements.is_empty()).then(|| (name.clone(), set))
        });
        Self(own.collect())
    }

    pub fn difference_to(&self, other: &Self) -> Difference {
        Difference {
            from: self.beyond(other),
            to: other.beyond(self),
        }
    }

    pub fn after(&self, difference: &Difference) -> Self {
        let mut sets = self.0.clone();
        for (name, going) in &difference.from.0 {
            let comes = |element: &str| {
                difference
                    .to
                    .0
                    .get(name)
                    .is_some_and(|it| it.elements.contains_key(element))
            };
            if going.definition.is_some() && !difference.to.0.contains_key(name) {
                sets.shift_remove(name);
            } else if let Some(set) = sets.get_mut(name) {
                set.elements
                    .retain(|element, _| comes(element) || !going.elements.contains_key(element));
            }
        }
        for (name, coming) in &difference.to.0 {
            if let Some(definition) = &coming.definition {
                sets.entry(name.clone()).or_default().definition = Some(definition.clone());
            }
            if let Some(set) = sets.get_mut(name) {
                set.elements.extend(coming.elements.clone());
            }
        }
        Self(sets)
    }

    /// These, and those of `others` that it lacks.
    pub fn or(&self, others: &Self) -> Self {
        let mut all = others.0.clone();
        all.extend(self.0.clone());
        Self(all)
    }

    /// These without what expires, and with what `now` has of that, and of the sets that are `spared`.
    /// Unless `keeps_new`, an expiring element stays only if it is among these too.
    pub fn with_passing_of(
        &self,
        now: &Self,
        keeps_new: bool,
        spared: impl Fn(&str) -> bool,
    ) -> Self {
        let mut all = self.0.clone();
        all.retain(|name, _| !spared(name));
        for (name, set) in &mut all {
            let present = now.0.get(name).into_iter().flat_map(|it| &it.elements);
            let passing = present.filter(|(element, options)| {
                let then = set.elements.get(*element);
                expires(options) && then.map_or(keeps_new, |options| expires(options))
            });
            let passing = Vec::from_iter(
                passing.map(|(element, options)| (element.clone(), options.clone())),
            );
            set.elements.retain(|_, options| !expires(options));
            set.elements.extend(passing);
        }
        all.extend(now.0.clone().into_iter().filter(|(name, _)| spared(name)));
        Self(all)
    }

    /// For `ipset -exist restore`. It adds before it deletes, so that no allow-list is ever empty.
    pub fn script_to(&self, other: &Self) -> String {
        let Difference { mut from, mut to } = self.difference_to(other);
        let mut script = String::new();
        to.0.retain(|name, set| {
            let is_redefined = set.definition.is_some() && from.0.shift_remove(name).is_some();
            if is_redefined {
                script += &format!("{}swap {SPARE} {name}\ndestroy {SPARE}\n", set.lines(SPARE));
            }
            !is_redefined
        });
        script += &to.text();
        let (whole, parts): (Vec<_>, Vec<_>) =
            from.0.iter().partition(|(_, set)| set.definition.is_some());
        for (name, set) in parts {
            let others = other.0.get(name);
            let stays =
                |element: &&String| others.is_some_and(|it| it.elements.contains_key(*element));
            let going = set.elements.keys().filter(|element| !stays(element));
            script.extend(going.map(|element| format!("del {name} {element}\n")));
        }
        // A list of sets holds on to its members until it is empty.
        for verb in ["flush", "destroy"] {
            script.extend(whole.iter().map(|(name, _)| format!("{verb} {name}\n")));
        }
        script
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn any_sets() -> impl Strategy<Value = SavedSets> {
        let elements = prop::collection::btree_map(0..4, prop::bool::ANY, 0..4);
        prop::collection::btree_map("[ab]", (1..3, elements), 0..3).prop_map(|sets| {
            let mut saved = String::new();
            for (name, (size, elements)) in sets {
                saved += &format!("create {name} hash:ip hashsize 64 maxelem {size} initval 0x1\n");
                for (number, is_noted) in elements {
                    let note = if is_noted {
                        " comment \"a timeout 5\""
                    } else {
                        ""
                    };
                    saved += &format!("add {name} 192.0.2.{number} packets 3 bytes 9{note}\n");
                }
            }
            SavedSets::parse(&saved)
        })
    }

    proptest! {
        #![proptest_config(crate::core::seeded())]

        #[test]
        fn a_difference_leads_there_and_back_through_its_text(old in any_sets(), new in any_sets()) {
            let Difference { from, to } = old.difference_to(&new);
            let [from, to] = [from, to].map(|sets| SavedSets::parse(&sets.text()));
            let there = old.after(&Difference { from: from.clone(), to: to.clone() });
            prop_assert_eq!(there.script_to(&new), "");
            prop_assert_eq!(there.after(&Difference { from: to, to: from }).script_to(&old), "");
        }
    }

    #[test]
    fn elements_of_a_set_that_is_not_defined_are_deleted_like_any() {
        let script = SavedSets::parse("add a 192.0.2.1").script_to(&SavedSets::default());
        assert_eq!(script, "del a 192.0.2.1\n");
    }

    #[test]
    fn time_that_runs_down_is_no_difference_and_having_no_end_is() {
        let with = |seconds| {
            SavedSets::parse(&format!(
                "create a hash:ip timeout 60\nadd a 192.0.2.1 timeout {seconds}"
            ))
        };
        assert_eq!(with(50).script_to(&with(49)), "");
        assert_eq!(with(50).script_to(&with(0)), "add a 192.0.2.1 timeout 0\n");
    }
}
