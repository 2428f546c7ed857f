//! A view's SSH server: what it makes of a configuration, and where it listens.

use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Part, Reading, View};
use crate::core::base::problem::Problem;
use crate::core::base::tree::Tree;
use crate::core::host::daemons::sshd::{self, Server};
use crate::core::host::net::sockets::Socket;
use crate::core::model::netfilter::numbers::TCP;
use crate::core::model::sshd::{Config, Effective};

/// A configuration's files, and the connection that sshd is asked about.
type Question = (Vec<(PathBuf, String)>, Option<String>);

/// What a view has learned from sshd, and where steps would have it listen.
#[derive(Clone, Default)]
pub(super) struct Sshd {
    server: Part<(), Server>,
    answers: Part<Question, Effective>,
    /// The inodes of the listening server's sockets.
    pub sockets: Part<(), Vec<u32>>,
    /// Only ever predicted.
    pub addresses: Part<(), Vec<SocketAddr>>,
}

impl View<'_> {
    pub fn sshd(&self) -> Rc<Server> {
        let server = self.ask(&self.sshd.server, (), || Ok(Server::find(&self.host)));
        server.unwrap_or_default()
    }

    pub fn sshd_config(&self) -> Result<Config, Problem> {
        Config::read(&self.sshd().main_file(), self)
    }

    /// What sshd makes of `config`, for one `connection` (as its `-C` takes it) or for none.
    pub fn sshd_settings(&self, config: &Config, connection: Option<&str>) -> Reading<Effective> {
        let question = (config.copies(Path::new("/")), connection.map(Into::into));
        let ask = || self.sshd().effective(config, connection);
        self.ask(&self.sshd.answers, question, ask)
    }

    /// The same, without the options that it was started with.
    pub fn sshd_settings_alone(&self, config: &Config) -> Result<Effective, Problem> {
        Server::effective_alone(config)
    }

    /// What its service would start it with.
    pub fn sshds_saved_options(&self) -> Vec<String> {
        let places = [
            ("/etc/default/ssh", "SSHD_OPTS"),
            ("/etc/sysconfig/sshd", "OPTIONS"),
        ];
        let saved = places
            .into_iter()
            .find_map(|(file, name)| self.variable(file, name));
        shlex::split(&saved.unwrap_or_default()).unwrap_or_default()
    }

    /// Then systemd decides where it listens.
    pub fn sshd_is_socket_activated(&self) -> bool {
        sshd::SOCKET_UNITS
            .iter()
            .any(|unit| self.unit_is_active(unit) == Ok(true))
    }

    pub fn sshd_expands_key_files(&self) -> Result<bool, Problem> {
        sshd::expands_key_files()
    }

    /// The ports at which a connection to `own` finds it.
    pub fn sshd_ports(&self, own: IpAddr) -> Vec<u16> {
        let inodes = self.sshds_sockets();
        let listeners = self.listeners(TCP).unwrap_or_default();
        let its = listeners
            .iter()
            .filter(|socket| inodes.contains(&socket.inode) && socket.serves(own));
        its.map(|socket| socket.local.port()).collect()
    }

    /// Has a running sshd read this view's configuration. One that it refuses changes nothing.
    pub fn predict_sshd_reload(&mut self) {
        if !self.sshd().is_running() || self.sshd_is_socket_activated() {
            return;
        }
        let config = self.sshd_config();
        if let Ok(settings) = config.and_then(|config| self.sshd_settings(&config, None)) {
            let addresses = settings.listen_addresses().collect();
            self.sshd.addresses.predict((), addresses);
        }
    }

    pub(super) fn move_sshds_listeners(&self, listeners: &mut Vec<Socket>) {
        let Some(addresses) = self.sshd.addresses.prediction(&()) else {
            return;
        };
        let inodes = self.sshds_sockets();
        let old: Vec<_> = listeners
            .extract_if(.., |socket| inodes.contains(&socket.inode))
            .collect();
        let moved = |&local: &SocketAddr| {
            Some(Socket {
                local,
                is_dual: false,
                ..old.first()?.clone()
            })
        };
        listeners.extend(addresses.iter().filter_map(moved));
    }

    fn sshds_sockets(&self) -> Rc<Vec<u32>> {
        let inodes = self.ask(&self.sshd.sockets, (), || Ok(sshd::listeners_sockets()));
        inodes.unwrap_or_default()
    }
}
