//! Processes, from /proc.

use std::io::{self, Read};
use std::path::Path;

use procfs::process::StatFlags;

use crate::core::text;

#[derive(Clone, Debug, Default)]
pub struct Process {
    pub pid: i32,
    pub parent: i32,
    /// The kernel's name for it: the first 15 bytes of the file that was run.
    pub name: String,
    pub arguments: Vec<String>,
    /// In clock ticks since boot.
    pub started: u64,
    /// Forked, and still running its parent's program.
    pub is_fork: bool,
}

impl Process {
    /// Every process that is running a program: no kernel thread, no zombie.
    pub fn all() -> io::Result<Vec<Self>> {
        let all = procfs::process::all_processes().map_err(io::Error::other)?;
        Ok(all
            .filter_map(|process| Self::read(&process.ok()?))
            .collect())
    }

    pub fn with_pid(pid: i32) -> Option<Self> {
        Self::read(&procfs::process::Process::new(pid).ok()?)
    }

    fn read(process: &procfs::process::Process) -> Option<Self> {
        let mut command_line = Vec::new();
        process
            .open_relative("cmdline")
            .ok()?
            .read_to_end(&mut command_line)
            .ok()?;
        if command_line.is_empty() {
            return None;
        }
        let stat = process.stat().ok()?;
        Some(Self {
            pid: stat.pid,
            parent: stat.ppid,
            name: stat.comm,
            arguments: nul_separated(&command_line),
            started: stat.starttime,
            is_fork: stat.flags & StatFlags::PF_FORKNOEXEC.bits() != 0,
        })
    }

    /// The file name in its first argument. A script's is that of its interpreter.
    pub fn program(&self) -> &str {
        let first = self.arguments.first().map_or("", String::as_str);
        let path = if Path::new(first).is_absolute() {
            first
        } else {
            first.split(' ').next().unwrap_or(first)
        };
        // A login shell starts with a dash.
        path.rsplit('/')
            .next()
            .unwrap_or(path)
            .trim_start_matches('-')
    }

    /// The environment that it was started with.
    pub fn environment(&self) -> io::Result<Vec<(String, String)>> {
        let entries = nul_separated(&std::fs::read(format!("/proc/{}/environ", self.pid))?);
        Ok(entries
            .iter()
            .filter_map(|entry| entry.split_once('='))
            .map(|(name, value)| (name.into(), value.into()))
            .collect())
    }
}

fn nul_separated(bytes: &[u8]) -> Vec<String> {
    bytes
        .split(|&byte| byte == 0)
        .filter(|word| !word.is_empty())
        .map(text::decode)
        .collect()
}
