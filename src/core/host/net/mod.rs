//! The firewall, sockets and routes, and the targets that have their own.

pub mod conntrack;
pub mod docker;
pub mod ip;
pub mod iptables;
pub mod loader;
pub mod neighbours;
pub mod netlink;
pub mod network;
pub mod nft_file;
pub mod nftables;
pub mod numbered_rules;
pub mod recent;
pub mod routes;
pub mod scratch;
pub mod sockets;
pub mod ssh;
pub mod target;
