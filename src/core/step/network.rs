//! Changes links, addresses, routes and routing rules, until the next boot.

use serde::{Deserialize, Serialize};

use super::{Assessment, Description, Kind, Step, not_verified};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text;
use crate::core::host::net::ip;
use crate::core::model::layout::{Difference, Entry, Layout, Part};
use crate::core::view::{Resource, View};

/// A step that removes some entries of the network's layout and adds others. The rest stay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NetworkStep {
    pub difference: Difference,
}

impl NetworkStep {
    fn between(from: &Layout, to: &Layout) -> Option<Step> {
        let difference = from.difference_to(to);
        (!difference.is_empty()).then_some(Step::Network(Self { difference }))
    }

    fn left_to_do(&self, view: &View) -> Result<Option<Step>, Problem> {
        let now = view.layout()?;
        Ok(Self::between(&now, &now.after(&self.difference)))
    }

    /// Without what only follows from the rest, or is so by default.
    pub fn told(&self) -> Difference {
        let Difference { from, to } = &self.difference;
        let told = |all: &[Entry], is_coming: bool| {
            let is_whole = |link: &str| {
                all.iter()
                    .any(|it| it.part == Part::Link && it.link == link)
            };
            let follows = |entry: &&Entry| match entry.part {
                Part::Link => false,
                _ if !is_coming && is_whole(entry.device()) => true,
                Part::Setting => is_whole(&entry.link),
                Part::Master | Part::State => {
                    is_whole(&entry.link) && ["nomaster", "down"].contains(&entry.words.as_str())
                }
                _ => {
                    entry.value("proto") == Some("kernel")
                        && all.iter().any(|it| it.part < Part::DirectRoute)
                }
            };
            all.iter()
                .filter(|entry| !follows(entry))
                .cloned()
                .collect()
        };
        Difference {
            from: told(from, false),
            to: told(to, true),
        }
    }

    fn try_assess(&self, view: &View) -> Result<Assessment, Problem> {
        let Some(step) = self.left_to_do(view)? else {
            let already = "the network is already as it should be";
            return Ok(Assessment::InEffect(already.into()));
        };
        let now = view.layout()?;
        let Difference { from, to } = &self.difference;
        let is_there = |link: &str| {
            let is_made = |entry: &Entry| entry.part == Part::Link && entry.link == link;
            link.is_empty() || now.has_link(link) || to.iter().any(is_made)
        };
        let mut links = to.iter().map(Entry::device);
        if let Some(link) = links.find(|link| !is_there(link)) {
            let message = format!("the link {} is gone", text::printable(link));
            return Ok(Assessment::Conflict(Problem::failed(
                ErrorCode::Drift,
                message,
            )));
        }
        let is_anothers = |entry: &&Entry| {
            let is_replaced =
                |own: &Entry| own.setting().is_some() && own.setting() == entry.setting();
            // A bridge takes these from its ports.
            let follows_ports = entry.value("address").or(entry.value("mtu")).is_some()
                && from
                    .iter()
                    .any(|own| own.part == Part::Link && own.link == entry.link);
            to.iter().any(is_replaced)
                && !from.contains(entry)
                && !to.contains(entry)
                && !follows_ports
        };
        Ok(match now.entries.iter().find(is_anothers) {
            Some(Entry { link, words, .. }) => {
                Assessment::Drifted(step, text::printable(&format!("{link} now has {words}")))
            }
            None => Assessment::Needed(step),
        })
    }
}

fn listed(entries: &[Entry]) -> Option<String> {
    let each = entries
        .iter()
        .map(|it| format!("{} {}", it.link, it.words).trim().to_owned());
    (!entries.is_empty()).then(|| text::printable(&Vec::from_iter(each).join("; ")))
}

impl Kind for NetworkStep {
    fn resources(&self) -> Vec<Resource> {
        vec![Resource::Network]
    }

    fn describe(&self, view: &View) -> Description {
        let told = self.told();
        let lines = [told.removals(), told.additions(&Part::ALL)].concat();
        let commands = lines.iter().map(|(is_v6, line)| {
            let words = shlex::split(line).unwrap_or_default();
            let version = is_v6.then(|| "-6".into());
            view.host
                .command(["ip".into()].into_iter().chain(version).chain(words))
        });
        let gists = lines.iter().map(|(_, line)| text::printable(line));
        Description {
            summary: format!("change the network: {}", text::few(gists, 3)),
            command: Vec::from_iter(commands).join(" && "),
            target: Resource::Network.to_string(),
            before: listed(&told.from),
            after: listed(&told.to),
        }
    }

    fn inverse(&self) -> Vec<Step> {
        let Difference { from, to } = self.difference.clone();
        let difference = Difference { from: to, to: from };
        vec![Step::Network(Self { difference })]
    }

    fn assess(&self, view: &View) -> Assessment {
        self.try_assess(view).unwrap_or_else(Assessment::Unseen)
    }

    fn predict(&self, view: &mut View) {
        if let Ok(now) = view.layout() {
            view.predict_layout(now.after(&self.difference));
        }
    }

    fn apply(&self, view: &View) -> Result<(), Problem> {
        let now = view.layout()?;
        let (reached, complaints) =
            ip::converge(Layout::clone(&now), &now.after(&self.difference))?;
        let is_reached = reached
            .difference_to(&reached.after(&self.difference))
            .is_empty();
        if is_reached || complaints.is_empty() {
            return Ok(());
        }
        let message = format!("ip failed: {complaints}");
        Err(Problem::failed(ErrorCode::ProgramFailed, message))
    }

    fn verify(&self, _: &View, after: &View) -> Result<Step, Problem> {
        match self.left_to_do(after)? {
            None => Ok(Step::Network(self.clone())),
            Some(rest) => Err(not_verified(Resource::Network).hint(format!(
                "this is left to do: {}",
                rest.describe(after).command
            ))),
        }
    }

    fn observed(&self, before: &View, after: &View) -> Result<Option<Step>, Problem> {
        Ok(Self::between(&*before.layout()?, &*after.layout()?))
    }
}
