//! The client's side of a trial login, and the log that the twin's sshd writes to.

use std::fs::{self, Permissions};
use std::io;
use std::net::{IpAddr, Shutdown};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixDatagram;
use std::path::PathBuf;
use std::thread::JoinHandle;
use std::time::Duration;

use super::Stage;
use crate::core::base::problem::Problem;
use crate::core::base::text;
use crate::core::host::fs::paths::temporary_file_failure;
use crate::core::host::system::program::{Finished, Program};
use crate::core::model::sshd::stand_in::{KeyKind, PASSWORD};

const TIME_LIMIT: Duration = Duration::from_secs(30);
/// A cheap key exchange first, since the one that ssh prefers takes longer than all the rest.
const OPTIONS: &str = "StrictHostKeyChecking=no UserKnownHostsFile=/dev/null \
    GlobalKnownHostsFile=/dev/null IdentitiesOnly=yes IdentityAgent=none NumberOfPasswordPrompts=1 \
    KexAlgorithms=^curve25519-sha256";

/// One attempt to log in.
pub struct Knock {
    pub user: String,
    pub from: IpAddr,
    /// With its zone, if it needs one.
    pub to: String,
    pub port: u16,
    /// Without one, it gives the stand-in password.
    pub key: Option<PathBuf>,
    /// Whether it gives the password after the key too, if it is asked to.
    pub has_password: bool,
    pub has_terminal: bool,
    pub command: String,
}

impl Knock {
    /// From the calling thread's network namespace.
    pub fn run(&self, askpass: &str) -> Result<Finished, Problem> {
        let methods = match (&self.key, self.has_password) {
            (Some(_), false) => "publickey",
            (Some(_), true) => "publickey,password,keyboard-interactive",
            (None, _) => "password,keyboard-interactive",
        };
        let key = self
            .key
            .iter()
            .map(|key| format!("IdentityFile={}", key.display()));
        let own = [
            format!("PreferredAuthentications={methods}"),
            format!(
                "RequestTTY={}",
                if self.has_terminal { "force" } else { "no" }
            ),
        ];
        let options = OPTIONS.split(' ').map(String::from).chain(own).chain(key);
        let from = self.from.to_string();
        let zone = self.to.find('%').map_or("", |at| &self.to[at..]);
        let [from, port] = [from + zone, self.port.to_string()];
        let rest = [
            "-F",
            "/dev/null",
            "-b",
            &from,
            "-p",
            &port,
            "-l",
            &self.user,
            &self.to,
            &self.command,
        ];
        Program::find("ssh")?
            .with_variables([("SSH_ASKPASS", askpass), ("SSH_ASKPASS_REQUIRE", "force")])
            .within(TIME_LIMIT)
            .run(
                options
                    .map(|option| format!("-o{option}"))
                    .chain(rest.map(Into::into)),
            )
    }
}

/// What is written to a twin's `/dev/log`.
pub struct Log {
    socket: UnixDatagram,
    reader: JoinHandle<Vec<String>>,
}

impl Log {
    pub fn lines(self) -> Vec<String> {
        let _ = self.socket.shutdown(Shutdown::Read);
        self.reader.join().unwrap_or_default()
    }
}

impl Stage {
    /// Makes a key, and gives the path of its private half, and the line of its public one.
    pub fn make_key(&self, name: &str, kind: KeyKind) -> Result<(PathBuf, String), Problem> {
        let path = self.scratch(name);
        let file = text::of_path(&path);
        let bits = kind.bits.to_string();
        let arguments = [
            "-q", "-N", "", "-C", "", "-t", kind.name, "-b", &bits, "-f", &file,
        ];
        Program::find("ssh-keygen")?.output(arguments)?;
        let public = fs::read_to_string(file + ".pub").map_err(temporary_file_failure)?;
        Ok((path, public))
    }

    /// The path of a program that gives ssh the stand-in password.
    pub fn make_askpass(&self) -> Result<String, Problem> {
        let path = self.scratch("askpass");
        fs::write(&path, format!("#!/bin/sh\necho {PASSWORD}\n"))
            .and_then(|()| fs::set_permissions(&path, Permissions::from_mode(0o700)))
            .map_err(temporary_file_failure)?;
        Ok(text::of_path(&path))
    }

    pub fn keep_log(&self) -> Result<Log, Problem> {
        let open = || {
            let path = self.scratch("dev/log");
            let socket = UnixDatagram::bind(&path)?;
            fs::set_permissions(path, Permissions::from_mode(0o666))?;
            io::Result::Ok((socket.try_clone()?, socket))
        };
        let (socket, own) = open().map_err(temporary_file_failure)?;
        let reader = std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            let next = || {
                let length = own.recv(&mut buffer).ok().filter(|length| *length > 0)?;
                Some(text::decode(&buffer[..length]))
            };
            std::iter::from_fn(next).collect()
        });
        Ok(Log { socket, reader })
    }
}

/// What sshd has logged of the logins that it accepted, as far as that is still at hand.
pub fn accepted(servers: &[i32]) -> String {
    const TAIL: u64 = 1 << 20;
    let tail = |path| {
        let mut file = fs::File::open(path).ok()?;
        let start = file.metadata().ok()?.len().saturating_sub(TAIL);
        io::Seek::seek(&mut file, io::SeekFrom::Start(start)).ok()?;
        let mut bytes = Vec::new();
        io::Read::read_to_end(&mut file, &mut bytes).ok()?;
        Some(text::decode(&bytes))
    };
    let files = ["/var/log/auth.log", "/var/log/secure"]
        .into_iter()
        .filter_map(tail);
    let matches = servers.iter().map(|pid| format!("_PID={pid}"));
    let options = ["--boot", "--output=cat", "--lines=50", "_UID=0"].map(String::from);
    let journal = Program::find("journalctl")
        .ok()
        .filter(|_| !servers.is_empty());
    let journal = journal.and_then(|it| it.output(options.into_iter().chain(matches)).ok());
    files.chain(journal).collect()
}
