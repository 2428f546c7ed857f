//! Views of a made-up host, for tests that need no root.

use std::net::{Ipv4Addr, SocketAddr};

use super::{FileState, View};
use crate::core::host::Host;
use crate::core::host::fs::attributes::Attributes;
use crate::core::host::net::network::HostNetwork;
use crate::core::host::net::sockets::{Role, Socket};
use crate::core::host::net::ssh::{Login, Logins};
use crate::core::model::netfilter::Family;
use crate::core::model::netfilter::iptables::Dump;
use crate::core::model::netfilter::numbers::TCP;
use crate::core::store::ContentStore;

const OWN: Ipv4Addr = Ipv4Addr::new(10, 0, 0, 1);
const CLIENT: Ipv4Addr = Ipv4Addr::new(10, 0, 0, 2);

impl<'h> View<'h> {
    /// A host at 10.0.0.1/24, with no files, rules or sockets.
    pub fn in_memory(content_store: &'h ContentStore) -> Self {
        let mut view = Self::of(&Host::local(), content_store);
        view.is_made_up = true;
        view.network.links = HostNetwork::on_one_link("10.0.0.1/24".parse().unwrap());
        view.with_rules("")
    }

    /// With these lines of iptables' IPv4 filter table.
    pub fn with_rules(mut self, lines: &str) -> Self {
        let dump = Dump::parse(&format!("*filter\n{lines}\nCOMMIT\n")).unwrap();
        let tool = self.default_tool(Family::V4);
        self.predict_iptables(tool, move |old| *old = dump.clone());
        self
    }

    /// With a file of root's, and its folder.
    pub fn with_file(mut self, path: &str, mode: u32, text: &str) -> Self {
        let path = self.resolve("write", path.as_ref()).unwrap();
        let file = FileState {
            content: self.content_store.remember(text.as_bytes()),
            size: text.len() as u64,
            attributes: Attributes {
                uid: 0,
                gid: 0,
                ..Attributes::for_new_file(mode)
            },
        };
        self.predict_file(&path, Some(file));
        self.files
            .folders
            .predict(path.parent().unwrap().into(), true);
        self
    }

    /// With handrail run by admin, over a connection from 10.0.0.2 to sshd on port 22.
    pub fn with_admin_over_ssh(mut self) -> Self {
        let connection = Socket {
            protocol: TCP,
            local: (OWN, 22).into(),
            remote: (CLIENT, 50_000).into(),
            interface: 0,
            user: 0,
            inode: 1,
            is_dual: false,
        };
        let listener = Socket {
            local: (Ipv4Addr::UNSPECIFIED, 22).into(),
            inode: 2,
            ..connection.clone()
        };
        let logins = Logins {
            all: vec![Login::own(connection, "admin")],
            departed: None,
        };
        self.network.logins.predict((), logins);
        self.sshd.sockets.predict((), vec![listener.inode]);
        let listening = (TCP, Role::Listening);
        self.network.open.predict(listening, vec![listener]);
        self
    }

    pub fn with_sshd_moved_to(mut self, ports: &[u16]) -> Self {
        let address = |&port| SocketAddr::from((Ipv4Addr::UNSPECIFIED, port));
        let addresses = ports.iter().map(address).collect();
        self.sshd.addresses.predict((), addresses);
        self
    }
}
