//! Plans a WireGuard interface: its keys, its configuration, and its unit.

use std::cell::OnceCell;
use std::str::FromStr;

use anyhow::{Result, bail};
use base64::Engine;
use ipnet::IpNet;

use crate::core::base::name::Name;
use crate::core::base::problem::Problem;
use crate::core::base::text::quoted;
use crate::core::base::tree::Tree;
use crate::core::journal::Journal;
use crate::core::model::unit;
use crate::core::model::wireguard::{self, Config, KEEP_KEY, KeySource, LOAD_KEY};
use crate::core::pipeline::{Plan, Planner};
use crate::core::step::Step;
use crate::core::step::file::FileStep;
use crate::core::step::reloader::Reloader;
use crate::core::step::service::Verb;
use crate::core::view::View;

/// The key that identifies a WireGuard peer, in base64.
#[derive(Clone, Debug)]
pub struct PublicKey(String);

impl FromStr for PublicKey {
    type Err = Problem;

    fn from_str(given: &str) -> Result<Self, Problem> {
        let is_key = base64::prelude::BASE64_STANDARD
            .decode(given.trim())
            .is_ok_and(|bytes| bytes.len() == 32);
        is_key.then(|| Self(given.trim().into())).ok_or_else(|| {
            Problem::invalid("a peer's key is not 44 characters of base64")
                .hint("on the peer, see: wg show all public-key")
        })
    }
}

/// `KEY,allow=NETWORK[,allow=…][,endpoint=HOST:PORT][,keepalive=SECONDS]`
#[derive(Clone, Debug)]
pub struct Peer {
    key: PublicKey,
    allowed: Vec<IpNet>,
    settings: Vec<(&'static str, String)>,
}

impl FromStr for Peer {
    type Err = Problem;

    fn from_str(given: &str) -> Result<Self, Problem> {
        let bad = |message| {
            Problem::invalid(message).hint(
                "write KEY,allow=10.8.0.2/32, and perhaps ,endpoint=HOST:PORT and ,keepalive=25",
            )
        };
        let mut parts = given.split(',');
        let mut peer = Self {
            key: parts.next().unwrap_or_default().parse()?,
            allowed: Vec::new(),
            settings: Vec::new(),
        };
        let is_endpoint = |text: &str| {
            text.rsplit_once(':').is_some_and(|(host, port)| {
                !host.is_empty()
                    && port.parse::<u16>().is_ok()
                    && host
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || ".-:[]".contains(c))
            })
        };
        for part in parts {
            let (name, value) = part
                .split_once('=')
                .map(|(name, value)| (name.trim().to_ascii_lowercase(), value.trim()))
                .unwrap_or_default();
            match (name.as_str(), crate::core::model::netfilter::network(value)) {
                ("allow", Some(network)) => peer.allowed.push(network.trunc()),
                ("endpoint", _) if is_endpoint(value) => {
                    peer.settings.push(("Endpoint", value.into()))
                }
                ("keepalive", _) if value.parse::<u16>().is_ok() => {
                    peer.settings.push(("PersistentKeepalive", value.into()))
                }
                _ => return Err(bad(format!("{} is not a peer's setting", quoted(part)))),
            }
        }
        if peer.allowed.is_empty() {
            Err(bad(
                "a peer needs allow=, the addresses that it may use".into()
            ))
        } else {
            Ok(peer)
        }
    }
}

/// A request to set up a WireGuard interface, or to change its addresses, port or peers.
pub struct Wireguard {
    pub interface: Name<15>,
    pub addresses: Vec<IpNet>,
    pub port: Option<u16>,
    pub peers: Vec<Peer>,
    pub removed: Vec<PublicKey>,
    /// So that what is applied is what was previewed.
    pub new_key: OnceCell<String>,
}

fn joined(networks: &[IpNet]) -> String {
    networks
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}

impl Planner for Wireguard {
    fn name(&self) -> &'static str {
        "network wireguard"
    }

    fn is_repeatable(&self) -> bool {
        false
    }

    fn plan(&self, plan: &mut Plan, _: &Journal) -> Result<()> {
        plan.view().program("wg-quick")?;
        plan.view()
            .require_root("reading and changing WireGuard's files")?;
        plan.view().require_systemd()?;
        let name = self.interface.as_str();
        let unit = wireguard::unit(self.interface.as_str());
        let path = wireguard::file(name, "conf");
        let is_running = plan.view().unit_is_active(&unit)?;
        if !is_running
            && plan
                .view()
                .interface_names()
                .iter()
                .any(|other| other == name)
        {
            bail!(
                Problem::invalid(format!(
                    "there is already an interface {name}, and {unit} didn't make it"
                ))
                .hint(format!(
                    "choose another name, or first: wg-quick down {name}"
                ))
            );
        }

        let old = plan.view().text(&path)?;
        let mut config = Config::parse(&old.clone().unwrap_or(format!(
            "# Written by: handrail network wireguard\n[Interface]\nPostUp = {LOAD_KEY}\n"
        )));
        self.edit(&mut config)?;
        plan.view().test_wireguard(&config.for_rehearsal())?;
        let source = self.key_source(&config, plan.view())?;
        match source {
            KeySource::Config => {}
            KeySource::KeyFile => self.plan_keys(plan)?,
            KeySource::Nowhere => {
                config.interface().set("PostUp", LOAD_KEY);
                self.plan_keys(plan)?;
            }
            KeySource::Unknown => plan.findings.unchecked.push(format!(
                "which key {name} gets, since it has no PrivateKey line and something else may \
                 load one; once it is up, see: wg show {name} public-key"
            )),
        }
        if source != KeySource::Config {
            // First, so that an admin's own drop-in wins.
            let drop_in = unit::file(&format!("{unit}.d")).join("00-handrail.conf");
            plan.write_for(Reloader::Systemd, 0o644, &[(drop_in, KEEP_KEY.into())])?;
        }
        let new = config.to_string();
        let restarts = old.as_ref() != Some(&new);
        if !restarts || matches!(source, KeySource::Config | KeySource::Unknown) {
            self.mind_public_key(plan)?;
        }
        if is_running {
            let reloader = Reloader::Service {
                unit: unit.clone(),
                running_in: Some(plan.view().boot_id().into()),
            };
            if plan.write_for(reloader, 0o600, &[(path, new)])? {
                plan.note(format!(
                    "{name} goes down for a moment, and again in an undo"
                ));
            }
        } else {
            plan.push(Step::File(FileStep::writing(
                &path,
                new.as_bytes(),
                0o600,
                plan.view(),
            )?))?;
        }
        plan.push(Verb::Start.on(&unit))?;
        plan.push(Verb::Enable.on(&unit))?;
        if let Some(port) = self.port.filter(|_| plan.has_steps()) {
            plan.note(format!(
                "peers have to reach UDP port {port}; if a firewall runs here: handrail firewall open {port}/udp"
            ));
        }
        Ok(())
    }
}

impl Wireguard {
    fn edit(&self, config: &mut Config) -> Result<(), Problem> {
        if config
            .get("SaveConfig")
            .is_some_and(|value| value.eq_ignore_ascii_case("true"))
        {
            return Err(Problem::unknown_layout(
                "with SaveConfig, wg-quick would overwrite this change",
            )
            .hint("stop the interface, and remove that line"));
        }
        match (&self.addresses[..], config.get("Address")) {
            ([], None) => {
                return Err(Problem::invalid(format!(
                    "{} is new, so it needs an address",
                    self.interface
                ))
                .hint("give one, as in: --address 10.8.0.1/24"));
            }
            ([], Some(_)) => {}
            (addresses, _) => config.interface().set("Address", &joined(addresses)),
        }
        self.port
            .iter()
            .for_each(|port| config.interface().set("ListenPort", &port.to_string()));
        self.removed
            .iter()
            .for_each(|key| config.remove_peer(&key.0));
        for peer in &self.peers {
            // The kernel would quietly take it away from the other.
            let others = config
                .peers()
                .filter(|other| other.get("PublicKey") != Some(&peer.key.0));
            if let Some(taken) = others
                .flat_map(|other| other.networks("AllowedIPs"))
                .find(|network| peer.allowed.contains(&network.trunc()))
            {
                return Err(
                    Problem::invalid(format!("another peer already has {taken}"))
                        .hint("give each its own addresses, or use --remove-peer"),
                );
            }
            let section = config.peer(&peer.key.0);
            section.set("AllowedIPs", &joined(&peer.allowed));
            peer.settings
                .iter()
                .for_each(|(key, value)| section.set(key, value));
        }
        Ok(())
    }

    fn key_source(&self, config: &Config, view: &View) -> Result<KeySource, Problem> {
        let name = self.interface.as_str();
        let source = config.key_source(name);
        if source != KeySource::Nowhere {
            return Ok(source);
        }
        let has_a_key = view.wireguard_key_in_use(name).is_some();
        let unit_commands = view.unit_properties(&[wireguard::unit(name)], "ExecStartPost")?;
        if has_a_key || !unit_commands.is_empty() {
            return Ok(KeySource::Unknown);
        }
        Ok(source)
    }

    /// Peers are given what is in the `.pub` file.
    fn mind_public_key(&self, plan: &mut Plan) -> Result<(), Problem> {
        let name = self.interface.as_str();
        let path = wireguard::file(name, "pub");
        let published = plan.view().text(&path)?;
        if let Some(in_use) = plan.view().wireguard_key_in_use(name)
            && published.is_some_and(|key| key.trim() != in_use)
        {
            plan.findings.warnings.push(format!(
                "{name} runs with the public key {in_use}, which is not the one in {}",
                path.display()
            ));
        }
        Ok(())
    }

    fn plan_keys(&self, plan: &mut Plan) -> Result<()> {
        let [private, public] =
            ["key", "pub"].map(|end| wireguard::file(self.interface.as_str(), end));
        let key = match plan
            .view()
            .text(&private)?
            .or_else(|| self.new_key.get().cloned())
        {
            Some(key) => key,
            None => plan
                .view()
                .new_wireguard_key()
                .inspect(|key| _ = self.new_key.set(key.clone()))?,
        };
        plan.make_folders_for(&private)?;
        let step = FileStep::writing(&private, key.as_bytes(), 0o600, plan.view())?;
        let is_new = step.is_new_file();
        plan.push(Step::File(step.with_attributes(|its| its.mode &= 0o600)))?;
        plan.write(
            &public,
            &plan
                .view()
                .wireguard_public_key(&key)
                .map_err(|problem| problem.within(private.display()))?,
        )?;
        if is_new {
            plan.note(format!(
                "each run makes another key until one is applied; then give peers what is in {}",
                public.display()
            ));
        }
        Ok(())
    }
}
