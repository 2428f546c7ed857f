//! Whether the admin could still reach sshd, once it listens elsewhere.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use super::{Admin, Change, IF_MEANT};
use crate::core::host::network::LiveNetwork;
use crate::core::host::sockets::Role;
use crate::core::netfilter::Family;
use crate::core::netfilter::numbers::TCP;
use crate::core::netfilter::trace::{Connection, Tracer};
use crate::core::problem::Problem;
use crate::core::safety::{BlockerCode, Safety};
use crate::core::sshd::Effective;

/// Stands for the client of an admin who is at a console now.
pub const STRANGER: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1));

/// The ports at which a connection to `own` finds sshd.
fn ports(config: &Effective, own: IpAddr) -> Vec<u16> {
    let addresses = config
        .all("listenaddress")
        .iter()
        .filter_map(|address| address.split(' ').next()?.parse::<SocketAddr>().ok());
    addresses
        .filter(|address| {
            address.ip() == own
                || address.ip().is_unspecified() && address.is_ipv4() == own.is_ipv4()
        })
        .map(|address| address.port())
        .collect()
}

pub fn check(
    admin: &Admin,
    then: &Effective,
    now: &Effective,
    change: &Change,
    safety: &mut Safety,
) -> Result<(), Problem> {
    if then.all("listenaddress") == now.all("listenaddress") {
        return Ok(());
    }
    let network = LiveNetwork::default();
    let (client, own) = admin.connection.map_or_else(
        || (STRANGER, network.facing(STRANGER, None).own),
        |tuple| (tuple.source.ip(), tuple.destination.ip()),
    );
    let (old, new) = (ports(then, own), ports(now, own));
    let in_use = admin
        .connection
        .map_or_else(|| old.clone(), |tuple| vec![tuple.destination.port()]);
    if in_use.iter().all(|port| new.contains(port)) {
        return Ok(());
    }
    let (firewall, listening) = (
        change.after.firewall(Family::of(client))?,
        change
            .after
            .host
            .sockets(TCP, Role::Listening)
            .unwrap_or_default(),
    );
    let try_port = |&port: &u16| {
        if !old.contains(&port) && listening.iter().any(|socket| socket.local.port() == port) {
            return (
                port,
                Some(false),
                format!("another program listens on port {port}"),
            );
        }
        let mut tracer = Tracer::new(&network);
        let trace = tracer.trace(
            &firewall,
            &Connection::from_client(TCP, client, (own, port).into()),
        );
        (
            port,
            tracer.is_working(&trace),
            format!(
                "the firewall stops port {port}{}",
                trace
                    .first_loss()
                    .map(|loss| format!("\n  {loss}"))
                    .unwrap_or_default()
            ),
        )
    };
    let tried: Vec<_> = new.iter().map(try_port).collect();
    let with = |answer| tried.iter().find(|(_, works, _)| *works == answer);
    match (with(Some(true)), with(None), tried.first()) {
        (Some((port, ..)), ..) => safety.warnings.push(format!("from now on, connect to port {port}; handrail can't see a firewall on the way here, or SELinux")),
        (None, Some((port, ..)), _) => change.doubt(format!("handrail can't tell whether the firewall lets you ({client}) reach port {port}"), safety),
        (None, None, Some((port, _, why))) => {
            let hint = if why.starts_with("the firewall") { format!("allow it first: handrail firewall add INPUT{} -p tcp --dport {port} -j ACCEPT", if client.is_ipv6() { " -6" } else { "" }) } else { "choose another port".into() };
            safety.block(BlockerCode::LOCKOUT, format!("you could not log in over SSH again: {why}"), hint);
        }
        (None, None, None) => safety.block(BlockerCode::LOCKOUT, format!("you could not log in over SSH again: sshd would not listen on {own}"), IF_MEANT),
    }
    Ok(())
}
