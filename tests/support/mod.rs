//! Throwaway hosts for the system tests and the benchmark.

mod agent;
mod ran;
mod router;
mod ssh;
mod vm;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

pub use ran::Ran;
use rexpect::session::PtySession;
pub use vm::Vm;

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support");
const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

static ROOTFS: LazyLock<String> = LazyLock::new(|| rootfs("rootfs.sh"));

fn rootfs(script: &str) -> String {
    assert!(
        nix::unistd::geteuid().is_root(),
        "throwaway hosts need root: use tests/run"
    );
    let built = Ran::of(Command::new(format!("{SCRIPTS}/{script}")).stderr(Stdio::inherit()));
    built.succeeds().stdout.trim().into()
}

/// A Debian machine at 10.0.0.1 and fd00::1 with handrail installed, and a client at .2 and ::2.
/// It is gone, with all its processes, when this is dropped.
pub struct TestHost {
    keeper: Child,
    init: String,
}

impl TestHost {
    pub fn new() -> Self {
        Self::boot(&ROOTFS, &mut Command::new(format!("{SCRIPTS}/host.sh")))
    }

    /// With sshd, sudo and the firewall's managers, and little else.
    pub fn on_debian_13() -> Self {
        Self::boot(
            &rootfs("debian13.sh"),
            &mut Command::new(format!("{SCRIPTS}/host.sh")),
        )
    }

    /// The host's own files are in memory; this one also has `folder` as /srv/disk.
    pub fn with_disk(folder: &Path) -> Self {
        Self::boot(
            &ROOTFS,
            Command::new(format!("{SCRIPTS}/host.sh")).env("DISK", folder),
        )
    }

    /// With a copy of the checkout's files that get installed, in /srv/source.
    pub fn with_source() -> Self {
        let host = Self::with_disk(Path::new(env!("CARGO_MANIFEST_DIR")));
        host.setup(
            "mkdir /srv/source; cd /srv/disk; cp -r packaging completions man docs README.md \
             LICENSE-* /srv/source; cd; umount /srv/disk",
        );
        host
    }

    fn boot(rootfs: &str, script: &mut Command) -> Self {
        let mut keeper = script
            .args([rootfs, env!("CARGO_BIN_EXE_handrail")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let greeting = BufReader::new(keeper.stdout.take().unwrap()).lines().next();
        assert!(
            greeting.is_some_and(|line| line.unwrap() == "ready"),
            "the throwaway host didn't boot"
        );
        let init =
            std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", keeper.id())).unwrap();
        Self {
            keeper,
            init: init.trim().into(),
        }
    }

    /// A host for each of iptables' back ends.
    pub fn each_backend() -> impl Iterator<Item = Self> {
        [Self::new, || Self::new().with_legacy_iptables()]
            .into_iter()
            .map(|boot| boot())
    }

    pub fn with_legacy_iptables(self) -> Self {
        self.setup(
            "for name in iptables ip6tables; do update-alternatives --set $name \
             /usr/sbin/$name-legacy; done",
        );
        self
    }

    /// Adds the user alice, who may sudo.
    pub fn with_alice(self) -> Self {
        self.setup(
            "useradd -m -s /bin/bash alice; echo 'alice ALL=(ALL) NOPASSWD: ALL' \
             >/etc/sudoers.d/alice",
        );
        self
    }

    /// Adds an ordinary user, whose password is `right`.
    pub fn with_carol(self) -> Self {
        self.setup("useradd -m -s /bin/bash carol; echo carol:right | chpasswd -c SHA512 -s 1000");
        self
    }

    pub fn with_docker(self) -> Self {
        self.setup(include_str!("docker.sh"));
        self
    }

    /// The real daemon, enabled as its package would have it.
    pub fn with_firewalld(self) -> Self {
        self.start(
            "systemctl enable firewalld; mkdir -p /run/dbus; dbus-daemon --system; firewalld --nopid",
            "firewall-cmd --state",
        );
        self
    }

    pub fn with_iptables_persistent(self) -> Self {
        self.setup("dpkg -i --force-all /opt/*persistent*.deb </dev/null");
        self
    }

    /// The options of `docker run` that give a container the host's iptables, and the right to use
    /// it.
    pub const WITH_TOOLS: &str = "--cap-add NET_ADMIN -v /usr:/usr:ro -v /lib:/lib:ro -v \
        /lib64:/lib64:ro -v /etc/alternatives:/etc/alternatives:ro";

    /// Root's shell, in a session that all such shells share.
    pub fn shell(&self, script: &str) -> Command {
        let mut command = Command::new("env");
        command
            // Ctrl-C is for the script, not for the way in.
            .args([
                "--ignore-signal=INT",
                "nsenter",
                "--target",
                &self.init,
                "--mount",
                "--net",
                "--uts",
                "--ipc",
                "--pid",
                "--wdns=/root",
            ])
            .args(["env", "--default-signal=INT,HUP", "bash", "-c", script])
            .env_clear()
            .envs([
                ("PATH", PATH),
                ("HOME", "/root"),
                ("LANG", "C.UTF-8"),
                ("TERM", "xterm"),
                ("HANDRAIL_SESSION", "test"),
            ]);
        command
    }

    pub fn run(&self, script: &str) -> Ran {
        Ran::of(&mut self.shell(script))
    }

    /// Runs a script of which every command must succeed, and gives what it printed.
    #[track_caller]
    pub fn setup(&self, script: &str) -> String {
        self.run(&format!("set -e\n{script}")).succeeds().stdout
    }

    /// Runs a script in a login of alice's, with no session set.
    pub fn run_as_alice(&self, script: &str) -> Ran {
        self.run(&format!("su - alice -c {}", quote(script)))
    }

    /// Starts a daemon, and waits until the command `ready` succeeds.
    #[track_caller]
    pub fn start(&self, daemon: &str, ready: &str) {
        self.setup(&format!(
            "setsid -f bash -c {} </dev/null >>/var/log/daemons 2>&1",
            quote(daemon)
        ));
        self.wait_until(ready);
    }

    #[track_caller]
    pub fn wait_until(&self, condition: &str) {
        self.setup(&format!(
            "until {condition}; do ((SECONDS < 60)); sleep 0.05; done"
        ));
    }

    pub fn listen_on(&self, port: u16) {
        let daemon = format!("socat TCP6-LISTEN:{port},fork,reuseaddr SYSTEM:'echo hello'");
        self.start(&daemon, &format!("ss -Hltn sport = {port} | grep -q ."));
    }

    /// Whether the client gets an answer from `address`, as in `10.0.0.1:80`.
    pub fn client_reaches(&self, address: &str) -> bool {
        !self
            .run(&format!(
                "ip netns exec client socat -u -T1 TCP:{address},connect-timeout=1 - | head -c1"
            ))
            .stdout
            .is_empty()
    }

    /// Runs a script on a real pseudo-terminal.
    pub fn terminal(&self, script: &str) -> PtySession {
        rexpect::session::spawn_command(self.shell(script), Some(60_000)).unwrap()
    }

    /// Every chain, policy and rule of the default back end, in both IP versions.
    pub fn firewall(&self) -> String {
        self.setup("for t in filter nat mangle raw; do iptables -t $t -S; ip6tables -t $t -S; done")
    }

    /// All of every back end, without counters.
    pub fn all_rules(&self) -> String {
        self.setup(
            "for t in filter nat mangle raw; do for p in ip{,6}tables-{nft,legacy}; do $p -t $t \
             -S 2>/dev/null; done; done; nft -s list tables inet; nft -s list ruleset inet",
        )
    }

    /// Everything about the files in `folders` but their times, and the network's settings and
    /// rules.
    pub fn state(&self, folders: &str) -> String {
        self.setup(&format!(
            "find {folders} -printf '%p %y %m %u:%g %l\\n' -type f -printf '%p %n\\n' | sort
             find {folders} -type f -exec sha256sum {{}} + | sort
             getfattr -Rhd -m- -ehex --absolute-names {folders}
             sysctl -a -r '^net.ipv4.(conf|ip_forward|tcp_syn|ip_default)' 2>/dev/null
             iptables -S"
        ))
    }

    /// Makes a change, and sees that a second run has nothing to do.
    #[track_caller]
    pub fn change(&self, arguments: &str) -> Ran {
        let first = self
            .run(&format!("handrail -y {arguments}"))
            .succeeds()
            .says("Applied");
        let second = self
            .run(&format!("handrail -y --json {arguments}"))
            .succeeds();
        assert_eq!(second.json()["status"], "unchanged", "{}", second.stdout);
        first
    }

    /// Backs a file up, and gives the backup's id.
    pub fn back_up(&self, path: &str) -> String {
        let made = self
            .run(&format!("handrail --json backup create {path}"))
            .succeeds()
            .json();
        made["backups"][0]["id"].as_str().unwrap().into()
    }

    pub fn write(&self, path: &str, text: &str) {
        self.setup(&format!("printf %s {} >{path}", quote(text)));
    }

    pub fn rules(&self, chain: &str) -> Vec<String> {
        let listing = self.setup(&format!("iptables -S {chain}"));
        listing
            .lines()
            .filter_map(|line| line.strip_prefix(&format!("-A {chain} ")))
            .map(Into::into)
            .collect()
    }

    /// The status of each operation on record, newest first.
    pub fn statuses(&self) -> Vec<String> {
        let history = self
            .run("handrail --json history --limit 1000")
            .succeeds()
            .json();
        history["operations"]
            .as_array()
            .unwrap()
            .iter()
            .map(|operation| operation["status"].as_str().unwrap().into())
            .collect()
    }

    /// Puts a script in front of a program, for faults that the real one can't be made to show.
    pub fn before_each(&self, program: &str, script: &str) {
        let wrapper = format!("/usr/local/sbin/{program}");
        let text = format!("#!/bin/bash\n{script}\nexec /usr/sbin/{program} \"$@\"\n");
        self.write(&wrapper, &text);
        self.setup(&format!("chmod +x {wrapper}"));
    }

    pub fn before_each_iptables_command(&self, script: &str) {
        self.before_each("iptables", script);
    }
}

impl Drop for TestHost {
    fn drop(&mut self) {
        // Waiting closes its stdin, which ends the host.
        let _ = self.keeper.wait();
    }
}

pub fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
