//! Idle processes with the ids and names of the host's, so that `pkill nginx` finds one to signal.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, PipeWriter};
use std::os::unix::fs::{FileExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::core::host::twin::OWN;
use crate::core::host::twin::messages::{self, Namesake, Question};

const MOST: usize = 1000;

/// They are started only once something lists the processes.
#[derive(Default)]
pub struct Decoys {
    /// `ns_last_pid`, which decides the next id. Without it they get any.
    counter: Option<File>,
    /// The name of each.
    started: HashMap<i32, String>,
    /// They wait for input on this.
    input: Option<PipeWriter>,
}

impl Decoys {
    pub fn new(counter: Option<File>, last_pid: u32) -> Self {
        let decoys = Self {
            counter,
            ..Self::default()
        };
        decoys.count_from(&last_pid.to_string());
        decoys
    }

    fn count_from(&self, last: &str) {
        if let Some(counter) = &self.counter {
            let _ = counter.write_at(last.as_bytes(), 0);
        }
    }

    pub fn has(&self, pid: i32) -> bool {
        self.started.contains_key(&pid)
    }

    /// The name of the host's process that `pid` stands for, if it stands for one.
    pub fn name_of(&self, pid: i32) -> Option<String> {
        if pid != 1 && Path::new(&format!("/proc/{pid}")).exists() {
            return self.started.get(&pid).cloned();
        }
        let found: Vec<Namesake> = messages::ask(&Question::Processes(Some(pid))).ok()?;
        Some(found.into_iter().next()?.name)
    }

    pub fn start(&mut self) -> io::Result<()> {
        if self.input.is_some() {
            return Ok(());
        }
        let (input, writer) = io::pipe()?;
        self.input = Some(writer);
        let last = fs::read_to_string("/proc/sys/kernel/ns_last_pid").unwrap_or_default();
        let mut all: Vec<Namesake> = messages::ask(&Question::Processes(None))?;
        let mut seen = HashSet::new();
        all.retain(|it| it.pid != 1 && seen.insert((it.uid, it.title.clone())));
        for Namesake {
            pid,
            uid,
            name,
            title,
        } in all.into_iter().take(MOST)
        {
            // A process is named for the path that it was started by.
            let program = Path::new(OWN).join("sysctl").join(name.replace('/', "_"));
            let _ = symlink("/bin/sh", &program);
            self.count_from(&(pid - 1).to_string());
            let mut shell = Command::new(program);
            shell
                .arg0(title.trim_start_matches('-'))
                .uid(uid)
                .env_clear()
                .process_group(0);
            shell
                .stdin(input.try_clone()?)
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            if let Ok(child) = shell.spawn() {
                self.started.insert(child.id().cast_signed(), name);
            }
        }
        self.count_from(&last);
        Ok(())
    }
}
