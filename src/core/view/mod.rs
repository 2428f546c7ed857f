//! The host as it is, or as it would be after some steps.
//!
//! A view answers every question that a planner or a check has. It reads each thing from the host
//! when it is first asked for, and once. A step's prediction lies over what was read, so a clone of
//! a view costs next to nothing, and shares all that the steps have not changed.

mod accounts;
mod audit;
mod bans;
mod file_state;
mod files;
mod firewall;
#[cfg(test)]
mod in_memory;
mod input;
mod manager;
mod network;
mod node;
mod part;
mod programs;
mod resource;
mod settings;
mod sshd;
mod units;

use std::cell::RefCell;
use std::rc::Rc;

pub use self::file_state::FileState;
pub use self::input::{Input, is_a_sysctl, port_names};
pub use self::manager::{FirewallManager, LoadedRules};
pub use self::node::{Node, Shape};
use self::part::{Part, Reading};
pub use self::resource::Resource;
pub use self::units::{ACTIVITY, ENABLEMENT, RUNNING, STOPPED};
use crate::core::base::problem::Problem;
use crate::core::host::Host;
use crate::core::host::daemons::applications::ApplicationProbes;
use crate::core::host::net::target::Target;
use crate::core::store::ContentStore;
pub use crate::core::store::LARGEST_IN_MEMORY;

// The plain data that its answers are made of.
pub use crate::core::host::daemons::applications::{App, Sighting};
pub use crate::core::host::daemons::fail2ban::BanAction;
pub use crate::core::host::daemons::keeper::Keeper;
pub use crate::core::host::daemons::sshd::Server;
pub use crate::core::host::fs::attributes::Attributes;
pub use crate::core::host::fs::files::LARGEST_RULE_SET;
pub use crate::core::host::fs::rights::{Holder, READ, RUN, WRITE};
pub use crate::core::host::net::docker::Container;
pub use crate::core::host::net::neighbours::{Mac, Neighbour};
pub use crate::core::host::net::network::{Cable, HostNetwork};
pub use crate::core::host::net::sockets::Socket;
pub use crate::core::host::net::ssh::Whose;
pub use crate::core::host::net::target::TargetName;
pub use crate::core::host::system::lineage::SSH_SERVERS;
pub use crate::core::host::system::platform::{BootFile, PLATFORMS, Platform};
pub use crate::core::host::system::program::Program;

/// One state of one host.
#[derive(Clone)]
pub struct View<'h> {
    /// For steps, which act on it. Planners and checks ask the view.
    pub host: Host,
    pub content_store: &'h ContentStore,
    /// If so, the host is never read: all that no step has put there is absent.
    is_made_up: bool,
    bans: bans::Bans,
    files: files::Files,
    rules: firewall::Rules,
    managers: manager::Managers,
    network: network::Sockets,
    sshd: sshd::Sshd,
    /// The sides of resources whose state is one short text.
    values: Part<(Resource, &'static str), String>,
    elsewhere: Part<Target, View<'h>>,
    applications: Option<Rc<RefCell<ApplicationProbes>>>,
}

impl<'h> View<'h> {
    pub fn of(host: &Host, content_store: &'h ContentStore) -> Self {
        Self {
            host: host.clone(),
            content_store,
            is_made_up: false,
            bans: Default::default(),
            files: Default::default(),
            rules: Default::default(),
            managers: Default::default(),
            network: Default::default(),
            sshd: Default::default(),
            values: Part::default(),
            elsewhere: Part::default(),
            applications: None,
        }
    }

    /// The same host, with nothing read yet.
    pub fn fresh(&self) -> Self {
        Self {
            is_made_up: self.is_made_up,
            ..Self::of(&self.host, self.content_store)
        }
    }

    /// With the applications that `probes` finds. It is slow, so the caller starts it early.
    pub fn with_applications(self, probes: ApplicationProbes) -> Self {
        Self {
            applications: Some(Rc::new(RefCell::new(probes))),
            ..self
        }
    }

    pub fn application(&self, app: App) -> Sighting {
        let probes = self.applications.as_ref();
        probes.map_or_else(Sighting::default, |probes| probes.borrow_mut().finding(app))
    }

    pub fn containers(&self) -> Vec<Container> {
        let probes = self.applications.as_ref();
        probes.map_or_else(Vec::new, |probes| probes.borrow_mut().containers().into())
    }

    pub fn target_name(&self) -> TargetName {
        self.host.name()
    }

    /// False for a container or another network namespace.
    pub fn is_local(&self) -> bool {
        self.host.target().is_none()
    }

    /// Whether only its programs can be asked, and not its kernel.
    pub fn is_behind_exec(&self) -> bool {
        self.host.is_behind_exec()
    }

    pub fn boot_id(&self) -> &str {
        self.host.boot_id()
    }

    /// Another target's own view. Read it only [within](Self::within) it.
    pub fn elsewhere(&self, target: &Target) -> Reading<Self> {
        self.elsewhere.get(target.clone(), || {
            Ok(Self::of(
                &self.host.reach_again(target)?,
                self.content_store,
            ))
        })
    }

    /// Runs `work` with this thread in the view's network namespace.
    pub fn within<T>(&self, work: impl FnOnce() -> T) -> Result<T, Problem> {
        self.host.within(work)
    }

    pub fn predict_elsewhere(&mut self, target: &Target, view: Self) {
        self.elsewhere.predict(target.clone(), view);
    }

    /// What was predicted of `key`, or else what `read` finds on the host.
    fn ask<K: Clone + Eq + std::hash::Hash, T: Default>(
        &self,
        part: &Part<K, T>,
        key: K,
        read: impl FnOnce() -> Result<T, Problem>,
    ) -> Reading<T> {
        part.get(key, || {
            if self.is_made_up {
                Ok(T::default())
            } else {
                read()
            }
        })
    }

    pub fn value(
        &self,
        resource: Resource,
        side: &'static str,
        read: impl FnOnce() -> Result<String, Problem>,
    ) -> Result<String, Problem> {
        let value = self.ask(&self.values, (resource, side), read)?;
        Ok(value.to_string())
    }

    pub fn predict_value(&mut self, resource: Resource, side: &'static str, value: &str) {
        self.values.predict((resource, side), value.into());
    }
}

/// Where GRUB keeps its settings.
pub mod grub {
    pub use crate::core::host::daemons::grub::{DEFAULTS, DROP_INS, MENU};
}
