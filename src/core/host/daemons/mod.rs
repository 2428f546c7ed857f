//! The services that handrail configures, asks, and has reload.

pub mod accounts;
pub mod apparmor;
pub mod applications;
pub mod auditctl;
pub mod boot;
pub mod fail2ban;
pub mod firewalld;
pub mod grub;
pub mod keeper;
pub mod later;
pub mod nginx;
pub mod pam;
pub mod reload;
pub mod sshd;
pub mod sudo;
pub mod systemd;
pub mod ufw;
pub mod wireguard;
