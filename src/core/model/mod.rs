//! What handrail knows of rules, logins and file formats. Nothing here does any I/O.

pub mod accounts;
pub mod addon;
pub mod audit;
pub mod busctl;
pub mod cmdfilter;
pub mod firewalld;
pub mod frr;
pub mod fstab;
pub mod keyed;
pub mod layout;
pub mod merge;
pub mod mode;
pub mod netfilter;
pub mod packages;
pub mod pam;
pub mod readers;
pub mod rewrite;
pub mod sshd;
pub mod sysctl;
pub mod ufw;
pub mod unit;
pub mod wireguard;
pub mod wrappers;
