//! One device's part of a request: its commands, and what came of each.

use super::request::Entry;
use super::{Inventory, Rules};
use crate::core::base::problem::Problem;
use crate::core::base::secrets::masked;
use crate::core::base::text::quoted;
use crate::core::console::{Address, Console, Dialect};
use crate::core::journal::{Fate, Typed};
use crate::core::model::cmdfilter::{self, Action, Device, DeviceType, Verdict};
use crate::core::model::frr;

/// One command for a device, with the filter's verdict on it and the device's answer.
pub struct Item {
    pub command: String,
    /// Without its secrets.
    pub shown: String,
    pub is_config: bool,
    pub verdict: Verdict,
    pub fate: Fate,
    /// Why it didn't simply run.
    pub trouble: Option<String>,
    /// The one that it was typed at.
    pub prompt: String,
    pub output: String,
    pub is_truncated: bool,
}

/// All the commands for one device, and what happened in sending them.
pub struct Job {
    pub name: String,
    pub device: Device,
    pub address: Option<Address>,
    /// Configuration first, so that the others can check it.
    pub items: Vec<Item>,
    pub has_config: bool,
    pub has_diagnostics: bool,
    pub error: Option<Problem>,
    /// Its configuration before and after, with its secrets.
    pub listings: Option<[String; 2]>,
    /// Their difference, without them.
    pub diff: Option<String>,
    /// Whether it failed, and its configuration was read back as it had been.
    pub is_taken_back: bool,
    pub warnings: Vec<String>,
    pub log_lines: Vec<String>,
}

impl Item {
    pub(super) fn take(&mut self, verdict: Verdict) {
        if verdict.action == Action::Block {
            self.fate = Fate::Blocked;
        }
        self.verdict = verdict;
    }

    pub fn is_blocked(&self) -> bool {
        self.fate == Fate::Blocked
    }

    /// The verdict's reason, without the command's secrets.
    pub fn shown_reason(&self) -> String {
        self.verdict
            .reason
            .replacen(&quoted(&self.command), &quoted(&self.shown), 1)
    }
}

impl Job {
    pub(super) fn plan(
        entry: Entry,
        inventory: &Inventory,
        usual_type: Option<DeviceType>,
        rules: &Rules,
    ) -> Result<Self, Problem> {
        let node = inventory.find(&entry.device_name);
        let mut warnings = Vec::new();
        let tagged = node
            .as_ref()
            .ok()
            .and_then(|node| node.device_type.as_deref())
            .map(str::parse)
            .transpose();
        let kind = match (entry.device_type, tagged) {
            (Some(name), _) => Some(name.parse()?),
            (None, Ok(kind)) => kind.or(usual_type),
            (None, Err(unknown)) => {
                warnings.push(format!(
                    "{unknown}, so it is taken for {}",
                    usual_type.map_or("one of no type", DeviceType::name)
                ));
                usual_type
            }
        };
        let device = Device {
            name: Some(
                node.as_ref()
                    .map_or(&entry.device_name, |node| &node.name)
                    .clone(),
            ),
            kind,
        };
        let has_config = entry.config_commands.is_some();
        let has_diagnostics = entry.commands.is_some();
        let lists = [(entry.config_commands, true), (entry.commands, false)];
        let commands = lists.into_iter().flat_map(|(list, is_config)| {
            cmdfilter::join_continued(list.unwrap_or_default(), kind)
                .into_iter()
                .map(move |command| (command, is_config))
        });
        let mut follows_a_request = false;
        let items = commands.map(|(command, is_config)| {
            // A device that is told to set a password asks for it, twice.
            let is_a_password = follows_a_request && !command.trim().contains(' ');
            follows_a_request = is_a_password || Console::is_followed_by_password(&command);
            let shown = if is_a_password {
                "***".into()
            } else {
                masked(&command)
            };
            let verdict = rules.judge(&command, &device);
            let fate = if verdict.action == Action::Block {
                Fate::Blocked
            } else {
                Fate::NotSent
            };
            Item {
                command,
                shown,
                is_config,
                verdict,
                fate,
                trouble: None,
                prompt: String::new(),
                output: String::new(),
                is_truncated: false,
            }
        });
        let items: Vec<_> = items.collect();
        let (address, error) = match node.map(|node| node.console) {
            Ok(_) if items.iter().all(Item::is_blocked) => (None, None),
            Ok(Ok(address)) => (Some(address), None),
            Ok(Err(problem)) | Err(problem) => (None, Some(problem)),
        };
        Ok(Self {
            name: entry.device_name,
            device,
            address,
            items,
            has_config,
            has_diagnostics,
            error,
            listings: None,
            diff: None,
            is_taken_back: false,
            warnings,
            log_lines: Vec::new(),
        })
    }

    pub(super) fn unblocked(&self) -> impl Iterator<Item = &Item> {
        self.items
            .iter()
            .filter(|item| self.address.is_some() && !item.is_blocked())
    }

    pub fn may_change_the_device(&self) -> bool {
        self.unblocked()
            .any(|item| item.is_config || !cmdfilter::is_read_only(&item.command, self.device.kind))
    }

    /// The lines that it would send, without secrets.
    pub fn script(&self) -> Vec<String> {
        let typed = |is_config| {
            let items = self
                .unblocked()
                .filter(move |item| item.is_config == is_config);
            items.flat_map(|item| cmdfilter::lines_to_send(&item.shown, self.device.kind))
        };
        let configuration = Dialect::of(self.device.kind).script(typed(true).collect());
        let others = typed(false).map(|line| line.text);
        configuration
            .into_iter()
            .chain(others)
            .map(|line| masked(&line))
            .collect()
    }

    /// Whether a rollback can take back what it does to the device's configuration.
    pub fn has_an_undo(&self) -> bool {
        self.listings
            .as_ref()
            .is_some_and(|[before, _]| frr::has_listed(before))
    }

    pub(super) fn records(&self) -> impl Iterator<Item = Typed> {
        self.items.iter().map(|item| Typed {
            device_name: self.device.name.clone().unwrap_or_default(),
            device_type: self.device.kind.map(|kind| kind.name().into()),
            command: item.shown.clone(),
            outcome: item.fate,
            warned: item.verdict.action == Action::Warn,
            // A device's complaint may repeat the command.
            reason: Some(item.shown_reason())
                .filter(|reason| !reason.is_empty())
                .or(item.trouble.clone().filter(|_| item.fate != Fate::Rejected)),
        })
    }
}
