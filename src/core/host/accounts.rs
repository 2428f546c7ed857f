//! What the account files don't tell, and the lock on them.

use std::fs::File;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::time::{Duration, Instant};

use nix::unistd::{Group, User};
use rustix::fs::FlockOperation;

use super::paths;
use crate::core::accounts::Account;
use crate::core::problem::Problem;

/// The one that lckpwdf(3) takes, and how long that waits.
const LOCK: &str = "/etc/.pwd.lock";
const PATIENCE: Duration = Duration::from_secs(15);

/// Keeps passwd, useradd and the like waiting until it is dropped.
pub fn lock() -> Result<File, Problem> {
    let file = File::options()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(LOCK)
        .map_err(|error| paths::failure("lock", LOCK.as_ref(), &error))?;
    let started = Instant::now();
    while rustix::fs::fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive).is_err() {
        if started.elapsed() > PATIENCE {
            return Err(
                Problem::failed("failed", "another program has the account files locked")
                    .hint("try again when it has finished"),
            );
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(file)
}

/// By way of NSS, for an account that is in no file.
pub fn from_directory(name: &str) -> Option<Account> {
    let user = User::from_name(name).ok()??;
    let groups = nix::unistd::getgrouplist(&std::ffi::CString::new(name).ok()?, user.gid).ok()?;
    let groups = groups
        .into_iter()
        .filter_map(|gid| Some(Group::from_gid(gid).ok()??.name))
        .collect();
    Some(Account {
        name: user.name,
        uid: user.uid.as_raw(),
        home: user.dir,
        shell: user.shell.to_string_lossy().into(),
        groups,
        ..Account::default()
    })
}

pub fn is_program(path: &str) -> bool {
    std::fs::metadata(path)
        .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}

/// In days since 1970, as /etc/shadow counts.
pub fn today() -> i64 {
    chrono::Utc::now().timestamp() / 86400
}
