//! What works on this host, and what each missing part needs.

use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::host::daemons::{apparmor, auditctl, later, systemd, wireguard};
use crate::core::host::fs::trust;
use crate::core::host::net::{docker, scratch};
use crate::core::host::system::program::Program;
use crate::core::host::system::sysctl;
use crate::core::host::system::user::{self, User};
use crate::core::journal::Journal;
use crate::core::model::netfilter::Family;
use crate::core::ops::harden::Bootloader;
use crate::core::ops::pam::require_module;
use crate::core::pipeline::recovery;
use crate::core::store::StateFolder;
use crate::core::twin::{Command, Streams};
use crate::core::view::{FirewallManager, View};

/// Says how the part works here. A problem's hint is what it needs.
type Probe = fn(&View, &StateFolder) -> Result<String, Problem>;

/// Each part's name, the commands that need it, and its probe.
pub const PARTS: &[(&str, &str, Probe)] = &[
    ("journal", "every change", |_, state| journal(state)),
    (
        "iptables",
        "firewall, network segment, continuity-audit",
        |view, _| {
            let tool = view.host.default_tool(Family::V4);
            view.iptables(tool).map(|_| format!("by {tool}"))
        },
    ),
    (
        "nftables",
        "firewall nft, and reading native tables",
        |view, _| {
            installed("nft")
                .and(view.host.require_network_rights())
                .map(|()| "by nft".into())
        },
    ),
    ("ipset", "reading rules that use sets", |view, _| {
        installed("ipset")
            .and(view.host.require_network_rights())
            .and(view.saved_ipsets())
            .map(|_| "by ipset".into())
    }),
    ("ufw", "firewall ufw", |_, _| as_root("ufw")),
    ("rehearsal", "firewall restore and nft", |_, _| {
        scratch::run(|| "in a scratch namespace".into())
    }),
    ("twin", "guard, firewall ufw, trial logins", |view, _| {
        let command = Command {
            words: vec!["true".into()],
            is_online: false,
        };
        let failure = command.run(view, Streams::Kept)?.failure;
        failure.map_or(Ok("by overlays and namespaces".into()), Err)
    }),
    ("pasta", "guard --network", |_, _| as_root("pasta")),
    ("persistence", "firewall persist", |view, _| {
        let manager = FirewallManager::Iptables(Family::V4);
        let mechanism = view.boot_file(manager).ok_or_else(|| {
            Problem::missing_package(
                "nothing loads iptables' rules at boot",
                "iptables-persistent",
            )
        })?;
        Ok(format!("by {}", mechanism.unit))
    }),
    ("lockout check", "every change over SSH", |view, _| {
        user::require_root("seeing whose the SSH connections are")?;
        let logins = view.host.logins().map_err(|error| {
            Problem::failed(
                ErrorCode::Failed,
                format!("the SSH connections can't be listed: {error}"),
            )
            .hint("that needs /proc, and in a container the SYS_PTRACE capability")
        })?;
        Ok(logins
            .own()
            .next()
            .map_or("you are not on SSH".into(), |(connection, _)| {
                format!("guards your connection from {}", connection.source.ip())
            }))
    }),
    ("revert timer", "--revert-after", |_, _| {
        Ok(if later::is_systemds_host() {
            "by a systemd timer"
        } else {
            "by a detached process, which a reboot ends"
        }
        .into())
    }),
    (
        "boot recovery",
        "undoing what a power cut interrupts",
        |_, _| {
            systemd::require_running()?;
            let off = || {
                Problem::failed(
                    ErrorCode::Failed,
                    format!("{} is not enabled", recovery::UNIT),
                )
                .hint("run: sudo handrail recover --install")
            };
            systemd::is_enabled(recovery::UNIT)
                .then(|| format!("by {}", recovery::UNIT))
                .ok_or_else(off)
        },
    ),
    ("kernel settings", "harden sysctl and coredump", |_, _| {
        user::require_root("changing kernel settings")?;
        let read_only = |_| {
            Problem::failed(
                ErrorCode::MissingRights,
                "only net.* settings can be written, if any",
            )
            .hint("run handrail on the container's host")
        };
        sysctl::may_write("kernel.core_pattern")
            .map(|()| "by /proc/sys".into())
            .map_err(read_only)
    }),
    ("services", "harden service and systemd", |_, _| {
        systemd::require_running().and(as_root("systemctl"))
    }),
    ("sshd", "access ssh", |_, _| as_root("sshd")),
    ("faillock", "pam faillock", |view, _| {
        pam_module(view, "pam_faillock.so", "libpam-modules")
    }),
    ("pwquality", "pam pwquality", |view, _| {
        pam_module(view, "pam_pwquality.so", "libpam-pwquality")
    }),
    ("mounts", "harden tmp", |_, _| as_root("findmnt")),
    ("bootloader", "harden bootloader", |view, _| {
        Bootloader::require_layout(view).and(as_root("update-grub"))
    }),
    ("audit", "harden auditd", |_, _| {
        auditctl::status().map(|status| {
            if status.is_immutable {
                "locked until the next boot"
            } else {
                "by auditctl"
            }
            .into()
        })
    }),
    ("wireguard", "network wireguard", |_, _| {
        as_root("wg-quick").and_then(|how| {
            systemd::require_running()
                .and_then(|()| wireguard::rehearse(""))
                .map(|()| how)
        })
    }),
    ("apparmor", "container apparmor", |_, _| {
        as_root("apparmor_parser").and_then(|how| apparmor::require_enabled().map(|()| how))
    }),
    ("user namespaces", "container rootless", |_, _| {
        as_root("newuidmap")
    }),
    ("scheduler", "schedule", |_, _| {
        trust::require_root_only(Program::this()?.path(), "program")
            .map_err(|error| Problem::from(&error))?;
        as_root(if systemd::is_running() {
            "systemctl"
        } else {
            "crontab"
        })
    }),
    (
        "docker",
        "--on docker:NAME, and auditing containers",
        |_, _| {
            docker::socket(&User::invoking())
                .map(drop)
                .ok_or(())
                .or_else(|()| installed("docker"))?;
            docker::labelled(&[]).map(|all| {
                format!(
                    "{} running",
                    crate::core::base::text::count(
                        all.iter().filter(|it| it.is_running).count(),
                        "container"
                    )
                )
            })
        },
    ),
];

fn installed(program: &str) -> Result<(), Problem> {
    Program::find(program).map(drop)
}

fn as_root(program: &str) -> Result<String, Problem> {
    installed(program)
        .and(user::require_root("it is there, but using it"))
        .map(|()| format!("by {program}"))
}

fn pam_module(view: &View, module: &str, package: &str) -> Result<String, Problem> {
    require_module(view, module, package)
        .and(user::require_root("it is there, but using it"))
        .map(|()| format!("by {module}"))
}

/// Without making it.
fn journal(state: &StateFolder) -> Result<String, Problem> {
    Journal::open_to_read(state).map_err(|error| Problem::from(&error))?;
    let nearest = state
        .path()
        .ancestors()
        .find(|folder| folder.exists())
        .unwrap_or(state.path());
    let unwritable = |error| {
        Problem::failed(
            ErrorCode::Failed,
            format!("{} can't be written: {error}", nearest.display()),
        )
        .hint("name another folder with --state-dir")
    };
    rustix::fs::access(nearest, rustix::fs::Access::WRITE_OK)
        .map(|()| format!("in {}", state.path().display()))
        .map_err(unwritable)
}
