//! Changes an FRR router's running configuration, at its console.

use serde::{Deserialize, Serialize};

use super::{Assessment, Description, Kind, Step, require_in_effect};
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::secrets::{is_sealed, masked};
use crate::core::base::{shell, text};
use crate::core::console::Router;
use crate::core::model::frr::Configuration;
use crate::core::store::{ContentStore, Listings};
use crate::core::view::{Resource, View};

/// A step that makes the difference between two listings. Lines that both have, or neither, stay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RouterStep {
    pub router: Router,
    pub listings: Listings,
}

impl RouterStep {
    fn states(&self, content_store: &ContentStore) -> Result<[Configuration; 2], Problem> {
        Ok(self
            .listings
            .texts(content_store)?
            .map(|text| Configuration::parse(&text)))
    }

    fn resource(&self) -> Resource {
        Resource::Device(self.router.name.clone())
    }

    /// Two routers may share a name.
    fn key(&self) -> Resource {
        Resource::Device(self.router.address.to_string())
    }

    fn read(&self, view: &View) -> Result<Configuration, Problem> {
        let text = view.value(self.key(), "", || self.router.console()?.configuration())?;
        Ok(Configuration::parse(&text))
    }

    fn wanted(&self, view: &View) -> Result<Configuration, Problem> {
        let [old, new] = self.states(view.content_store)?;
        Ok(self.read(view)?.changed(&old, &new))
    }

    /// It keeps the secrets that it has to send, and those that its undo would.
    fn between(&self, [old, new]: [&Configuration; 2], view: &View) -> Step {
        let listings = Listings::keep([&old.text(), &new.text()], [true; 2], view.content_store);
        Step::Router(Self {
            listings,
            ..self.clone()
        })
    }

    fn try_assess(&self, view: &View) -> Result<Assessment, Problem> {
        let [old, new] = self.states(view.content_store)?;
        let now = self.read(view)?;
        let wanted = now.changed(&old, &new);
        let orders = now.orders_for(&wanted, false);
        if orders.is_empty() {
            return Ok(Assessment::InEffect(format!(
                "nothing is left to change in {}",
                self.resource()
            )));
        } else if let Some(order) = orders.iter().find(|order| is_sealed(&order.line)) {
            let message = format!(
                "the secret in {} was not kept",
                text::quoted(&order.to_string())
            );
            return Ok(Assessment::Conflict(Problem::failed(
                ErrorCode::DamagedBackup,
                message,
            )));
        }
        let step = self.between([&now, &wanted], view);
        Ok(match now.in_the_way(&old, &new) {
            Some(line) => Assessment::Drifted(
                step,
                format!("{} now has {}", self.resource(), text::quoted(&line)),
            ),
            None => Assessment::Needed(step),
        })
    }
}

impl Kind for RouterStep {
    fn resources(&self) -> Vec<Resource> {
        vec![self.resource()]
    }

    fn describe(&self, view: &View) -> Description {
        let [old, new] = self.states(view.content_store).unwrap_or_default();
        let orders = old.orders_for(&new, false);
        let mut lines = Vec::new();
        for alike in orders.chunk_by(|one, next| one.block == next.block) {
            lines.push("configure terminal");
            lines.extend(
                alike[0]
                    .block
                    .iter()
                    .chain(alike.iter().map(|it| &it.line))
                    .map(String::as_str),
            );
            lines.push("end");
        }
        let words = lines
            .into_iter()
            .flat_map(|line| ["-c".into(), masked(line)]);
        Description {
            summary: format!("change {}", self.resource()),
            // Pasted as it is, it would change this host's own FRR.
            command: format!(
                "# on {}: vtysh {}",
                text::printable(&self.router.name),
                shell::join(words)
            ),
            target: self.resource().to_string(),
            before: None,
            after: None,
        }
    }

    fn inverse(&self) -> Vec<Step> {
        let Listings { before, after } = self.listings.clone();
        let listings = Listings {
            before: after,
            after: before,
        };
        vec![Step::Router(Self {
            listings,
            ..self.clone()
        })]
    }

    fn assess(&self, view: &View) -> Assessment {
        self.try_assess(view).unwrap_or_else(Assessment::of_unread)
    }

    fn predict(&self, view: &mut View) {
        if let Ok(wanted) = self.wanted(view) {
            view.predict_value(self.key(), "", &wanted.text());
        }
    }

    fn apply(&self, view: &View) -> Result<(), Problem> {
        let before = self.read(view)?;
        let wanted = self.wanted(view)?;
        let mut console = self.router.console()?;
        // Its inverse knows only its own lines, and the attempt may have displaced others.
        console
            .restore(&wanted)
            .inspect_err(|_| drop(console.restore(&before)))
    }

    fn verify(&self, _: &View, after: &View) -> Result<Step, Problem> {
        require_in_effect(Step::Router(self.clone()), after)
    }

    fn observed(&self, before: &View, after: &View) -> Result<Option<Step>, Problem> {
        let [old, new] = [self.read(before)?, self.read(after)?];
        Ok((old != new).then(|| self.between([&old, &new], after)))
    }

    fn diff(&self, content_store: &ContentStore) -> Option<String> {
        self.listings.diff(&self.router.name, content_store)
    }

    fn can_be_half_done(&self) -> bool {
        true
    }
}
