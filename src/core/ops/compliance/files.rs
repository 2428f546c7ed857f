//! Checks of permissions and mounts.

use std::path::Path;

use super::Control::{FileAccess, Malware, Notice, PasswordStorage, Privilege};
use super::{Check, Facts, Finding};
use crate::core::host::program::Program;
use crate::core::host::{accounts, mounts, paths, user};
use crate::core::ops::harden::CRON_LISTS;
use crate::core::ops::harden::permissions::baseline::{
    self, ACCOUNT_FILES, CRON_FILES, Guarded, HASH_FILES, SSH_FILES,
};
use crate::core::problem::Problem;
use crate::core::step::attributes::Change;
use crate::core::step::mount::RESTRICTIONS;
use crate::core::tree::Tree;
use crate::core::{shell, text};

pub fn checks() -> Vec<Check> {
    let guarded = [
        (
            "accounts",
            "Only root can change the account files",
            FileAccess,
            ACCOUNT_FILES,
        ),
        (
            "hashes",
            "Users can't read the password hashes",
            PasswordStorage,
            HASH_FILES,
        ),
        (
            "ssh",
            "sshd's keys and settings are root's alone",
            FileAccess,
            SSH_FILES,
        ),
        (
            "cron",
            "The system's cron jobs are root's alone",
            FileAccess,
            CRON_FILES,
        ),
    ];
    let guarded = guarded.map(|(id, title, control, files)| {
        Check::new(format!("permissions.{id}"), title, control, move |facts| {
            modes(facts, files)
        })
    });
    let others = [
        Check::new(
            "permissions.cron-users",
            "Only listed users can schedule jobs",
            Privilege,
            cron_users,
        ),
        Check::new(
            "permissions.sticky-tmp",
            "Users can't delete each other's temporary files",
            FileAccess,
            sticky,
        ),
        Check::new(
            "permissions.login-notice",
            "The login prompt doesn't name the system's version",
            Notice,
            notice,
        ),
    ];
    let mounts = [("tmp", "/tmp"), ("shm", "/dev/shm")]
        .into_iter()
        .flat_map(|(id, folder)| {
            let rows = RESTRICTIONS
                .into_iter()
                .zip(["Devices", "Set-id bits", "Programs"]);
            rows.map(move |(flag, what)| {
                Check::new(
                    format!("mounts.{id}-{flag}"),
                    format!("{what} don't work in {folder}"),
                    Malware,
                    move |_| mount(folder, flag),
                )
            })
        });
    guarded.into_iter().chain(others).chain(mounts).collect()
}

fn modes(facts: &Facts, files: &[Guarded]) -> Result<Finding, Problem> {
    let all = baseline::as_guarded(files, facts.view)?;
    // With an ACL, the group's bits are the most that it gives anyone.
    let has_acl = |change: &&Change| {
        change.to.extended.contains_key("system.posix_acl_access")
            && change.to.mode >> 3 & !change.to.mode & 0o7 != 0
    };
    let at_fault = all
        .iter()
        .filter(|change| change.from != change.to || has_acl(change));
    let faults: Vec<_> = at_fault
        .map(|change| format!("{} has {}", text::of_path(&change.path), change.from))
        .collect();
    let finding = Finding::of_faults(&faults, "none allows more than the baseline does")
        .fixed_by(["harden permissions --baseline"]);
    Ok(finding.with_caution(
        all.iter()
            .find(has_acl)
            .map(|_| "first remove the ACL, with setfacl -b"),
    ))
}

fn cron_users(facts: &Facts) -> Result<Finding, Problem> {
    let lists = CRON_LISTS
        .into_iter()
        .filter(|(_, program)| Program::is_installed(program));
    let Some(lists) =
        Some(lists.map(|(list, _)| list).collect::<Vec<_>>()).filter(|lists| !lists.is_empty())
    else {
        return Ok(Finding::absent("neither cron nor at is installed"));
    };
    user::require_root("seeing who has jobs")?;
    let (mut faults, mut allowed) = (Vec::new(), accounts::with_scheduled_jobs());
    for list in &lists {
        match facts.view.text(list.as_ref())? {
            Some(names) => allowed.extend(names.split_whitespace().map(Into::into)),
            None => faults.push(format!("there is no {list}")),
        }
    }
    allowed.insert("root".into());
    Ok(
        Finding::of_faults(&faults, &format!("by {}", text::list(lists)))
            .fixed_by([format!("harden cron --allow {}", shell::join(allowed))]),
    )
}

fn sticky(facts: &Facts) -> Result<Finding, Problem> {
    let mut open = Vec::new();
    for folder in ["/tmp", "/var/tmp", "/dev/shm"] {
        let attributes = facts
            .view
            .attributes(&paths::resolve(folder.as_ref()).unwrap_or_else(|_| folder.into()))?;
        open.extend(
            attributes
                .filter(|its| its.mode & 0o1002 == 0o002)
                .map(|_| folder),
        );
    }
    let faults: Vec<_> = open
        .iter()
        .map(|folder| format!("{folder} is not sticky"))
        .collect();
    Ok(
        Finding::of_faults(&faults, "each that is open to all is sticky").fixed_by(
            open.iter()
                .map(|folder| format!("harden permissions {folder} --mode o+t")),
        ),
    )
}

fn notice(facts: &Facts) -> Result<Finding, Problem> {
    let release = facts.view.text_or_empty("/etc/os-release".as_ref())?;
    let system = crate::core::keyed::get(&release, "ID")
        .unwrap_or("linux")
        .trim_matches('"');
    let mut faults = Vec::new();
    for file in ["/etc/issue", "/etc/issue.net"] {
        let said = facts.view.text_or_empty(file.as_ref())?.replace(r"\\", "");
        let tells = said.to_lowercase().contains(system)
            || [r"\m", r"\r", r"\s", r"\v", r"\S"]
                .iter()
                .any(|code| said.contains(code));
        faults.extend(tells.then(|| format!("{file} names it")));
    }
    Ok(
        Finding::of_faults(&faults, "neither /etc/issue nor /etc/issue.net does")
            .fixed_by(["harden banner"]),
    )
}

fn mount(folder: &str, flag: &str) -> Result<Finding, Problem> {
    let Some(mount) = Path::new(folder)
        .canonicalize()
        .ok()
        .map(|real| mounts::holding(&real))
        .transpose()?
        .flatten()
    else {
        return Ok(Finding::absent(format!("there is no {folder}")));
    };
    let evidence = format!(
        "{} is mounted {}",
        text::of_path(&mount.point),
        mount.flags.join(",")
    );
    Ok(
        Finding::judged(mount.flags.iter().any(|own| own == flag), evidence)
            .fixed_by(["harden tmp"]),
    )
}
