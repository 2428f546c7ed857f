//! Whom a command tries to talk to.

use std::net::{IpAddr, SocketAddr};
use std::os::unix::fs::FileTypeExt;

use nix::libc;

use super::Watch;
use super::arguments::{located, up_to_nul};
use super::calls::PathAt;
use crate::core::base::text::{self, is_among, printable, shown_path};
use crate::core::host::net::{netlink, sockets};
use crate::core::host::system::seccomp::{Answer, Call};
use crate::core::model::netfilter::numbers::DNS;

/// The sockets that take logs, or look up names.
const LOOKUPS: [&str; 9] = [
    "/dev/log",
    "/run/systemd/journal",
    "/run/systemd/notify",
    "/run/systemd/userdb",
    "/run/systemd/resolve",
    "/run/nscd",
    "/run/nslcd",
    "/run/samba/winbindd",
    "/var/lib/sss/pipes/nss",
];
/// apt and dpkg call these over D-Bus, to tell daemons what those also find out by themselves.
const COURTESIES: [&str; 2] = ["PackageKit.StateHasChanged", "DBus.ReloadConfig"];
/// These ask logind, over D-Bus, to hold off a shutdown, and go on if it doesn't answer.
const INHIBITORS: &str = "apt apt-get aptitude unattended-upgr";
/// Programs that change what only a real card or a real connection has, with the options that do.
const BEYOND_A_COPY: [(&str, &str); 3] = [
    (
        "ethtool",
        "-s -A -C -G -K -L -N -U -X --change --pause --coalesce --set-ring --features --offload \
         --set-channels",
    ),
    ("conntrack", "-D -F -U --delete --flush --update"),
    ("ss", "-K --kill"),
];

impl Watch {
    pub(super) fn makes_a_socket(&mut self, call: &Call) -> Answer {
        let [family, _, protocol] = [0, 1, 2].map(|index| call.arguments[index] as i32);
        // As on a kernel without auditing. There is only one audit log.
        if (family, protocol) == (libc::AF_NETLINK, libc::NETLINK_AUDIT) {
            return Answer::Fail(libc::EPROTONOSUPPORT);
        }
        if family != libc::AF_UNIX {
            self.wait_for_network();
            let caller = call.caller();
            if caller.name == "nft" {
                self.runs_nft(call, &caller.arguments);
            }
            let known = BEYOND_A_COPY.iter().find(|(name, _)| *name == caller.name);
            let changes = |options| caller.arguments.iter().any(|word| is_among(word, options));
            if known.is_some_and(|(_, options)| changes(options)) {
                self.name(format!("runs {}", printable(&caller.arguments.join(" "))));
            }
        }
        Answer::GoOn
    }

    pub(super) fn connects(&mut self, call: &Call) -> Answer {
        let length = (call.arguments[2] as usize).min(size_of::<libc::sockaddr_storage>());
        let address = call.bytes(1, length);
        let Some((&family, rest)) = address.split_first_chunk() else {
            return Answer::GoOn;
        };
        let place = match i32::from(u16::from_ne_bytes(family)) {
            libc::AF_UNIX => return self.connects_locally(call, rest),
            libc::AF_INET => rest.get(2..6),
            libc::AF_INET6 => rest.get(6..22),
            _ => None,
        };
        if let Some(ip) = place.and_then(netlink::address) {
            let port = u16::from_be_bytes([rest[0], rest[1]]);
            let server = SocketAddr::new(IpAddr::to_canonical(&ip), port);
            // Connecting a UDP socket sends nothing, and the C library does it to learn a route.
            if port == DNS || call.is_on_tcp() {
                self.report
                    .addresses
                    .insert(server, printable(&call.caller().name));
            }
            // A resolver would wait for each of its servers in turn.
            if port == DNS && !self.has_uplink {
                return Answer::Fail(libc::ENETUNREACH);
            }
        }
        Answer::GoOn
    }

    fn connects_locally(&mut self, call: &Call, address: &[u8]) -> Answer {
        if let [0, name @ ..] = address {
            let name = format!("@{}", text::of_path(&up_to_nul(name)));
            self.report
                .abstract_sockets
                .insert(name, printable(&call.caller().name));
            return Answer::GoOn;
        }
        let reaching = call.reaching(&up_to_nul(address), PathAt::Plain(0));
        let Some((path, _)) = located(&reaching, true) else {
            return Answer::GoOn;
        };
        let name = text::of_path(path.file_name().unwrap_or_default().as_ref());
        let is_a_socket = path
            .metadata()
            .is_ok_and(|found| found.file_type().is_socket());
        if !is_a_socket || path.starts_with("/dev") || sockets::is_bound(&name) {
            return Answer::GoOn;
        }
        let caller = call.caller();
        let words = caller.arguments.join(" ");
        let is_a_courtesy = name == "system_bus_socket"
            && (is_among(&caller.name, INHIBITORS)
                || COURTESIES.iter().any(|it| words.contains(it)));
        if LOOKUPS.iter().any(|known| path.starts_with(known)) {
            self.report.lookups.insert(text::of_path(&path));
        } else if !is_a_courtesy {
            self.name_of_caller(call, &format!("talks to a daemon at {}", shown_path(&path)));
        }
        Answer::Fail(libc::ECONNREFUSED)
    }
}
