//! Says what has been added and taken away since a snapshot, one thing at a time.

use serde::Serialize;

use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::model::netfilter::nft::elements;
use crate::core::snapshot::WayBack;
use crate::core::step::Step;
use crate::core::step::reloader::Reloader;
use crate::core::view::{TargetName, View};

/// How one table, set, file, setting or service has changed, or the network's layout.
#[derive(Serialize)]
pub struct Difference {
    pub target: String,
    /// `firewall`, `set`, `network`, `sysctl`, `service`, `package` or `file`.
    pub kind: &'static str,
    pub name: String,
    /// Rules, elements, entries or values. For a file, its path if it is gone or new.
    pub removed: Vec<String>,
    pub added: Vec<String>,
    /// For a file, without its secrets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

fn texts<T: ToString>(all: impl IntoIterator<Item = T>) -> Vec<String> {
    all.into_iter().map(|it| it.to_string()).collect()
}

/// `view` is the host as it is now.
pub fn of(way: &WayBack, view: &View) -> Result<Vec<Difference>, Problem> {
    let content_store = view.content_store;
    let steps = way.reversed();
    let mut all = Vec::from_iter(way.packages.iter().map(|name| Difference {
        target: TargetName::Local.to_string(),
        kind: "package",
        name: name.clone(),
        removed: Vec::new(),
        added: vec!["installed or upgraded".into()],
        diff: None,
    }));
    for outer in steps.iter().flat_map(Step::flattened) {
        let (target, step) = match outer {
            Step::Elsewhere(outer) => (&outer.target.name, &*outer.step),
            step => (&TargetName::Local, step),
        };
        let difference = |kind, name: &str, [removed, added]: [Vec<String>; 2]| Difference {
            target: target.to_string(),
            kind,
            name: name.into(),
            removed,
            added,
            diff: None,
        };
        let described = || step.describe(view);
        let values = || [described().before, described().after].map(Vec::from_iter);
        match step {
            Step::Ruleset(step) => {
                all.extend(step.statements(content_store)?.into_iter().map(|change| {
                    difference(
                        "firewall",
                        &change.table.to_string(),
                        [change.removed, change.added].map(texts),
                    )
                }))
            }
            Step::Ipsets(step) => {
                let lines = step.lines(content_store)?;
                all.push(difference(
                    "set",
                    &described().target,
                    lines.map(|it| texts(it.lines())),
                ));
            }
            Step::Elements(step) => {
                let sides = step
                    .elements()
                    .map(|side| texts(side.iter().map(elements::whole)));
                all.push(difference("set", &described().target, sides));
            }
            Step::Network(step) => {
                let told = step.told();
                all.push(difference(
                    "network",
                    "the network",
                    [told.from, told.to].map(texts),
                ));
            }
            // It went with its link.
            Step::Sysctl(step)
                if *target == TargetName::Local && !view.has_sysctl(step.assignment().0) => {}
            Step::Sysctl(_) => all.push(difference("sysctl", &described().target, values())),
            Step::Service(_) => all.push(difference("service", &described().target, values())),
            Step::Reload(step)
                if step.files.is_empty() && matches!(step.reloader, Reloader::Sshd(_)) =>
            {
                all.push(difference(
                    "service",
                    "sshd",
                    [["running"], ["stopped"]].map(texts),
                ));
            }
            Step::Files(step) => all.extend(step.changes().iter().map(|change| {
                let path = text::of_path(&change.path);
                let sides =
                    [&change.to, &change.from].map(|other| texts(other.is_none().then_some(&path)));
                Difference {
                    diff: Some(change.diff(["then", "now"], content_store)),
                    ..difference("file", &path, sides)
                }
            })),
            _ => {}
        }
    }
    all.sort_by_cached_key(|it| (it.target.clone(), it.kind));
    Ok(all)
}
