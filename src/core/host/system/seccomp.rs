//! Stops chosen system calls until a supervisor has answered them. See seccomp_unotify(2).
//!
//! This is the only `unsafe` code in handrail: the crates for seccomp either lack the supervisor's
//! side, or link to a C library.
#![allow(unsafe_code)]

use std::io;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use nix::libc::{self, seccomp_data, sock_filter};

/// From linux/audit.h. Calls in any other convention pass unasked.
const ARCHITECTURE: Option<u32> = match std::env::consts::ARCH.as_bytes() {
    b"x86_64" => Some(0xc000_003e),
    b"aarch64" => Some(0xc000_00b7),
    b"x86" => Some(0x4000_0003),
    b"arm" => Some(0x4000_0028),
    _ => None,
};

/// `SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP`, from linux/seccomp.h.
const ON_ONE_CORE: libc::c_ulong = 1;

/// Which uses of a call are stopped, by the low half of the argument with this index.
#[derive(Clone, Copy)]
pub enum When {
    Always,
    HasAnyOf(usize, i32),
    Is(usize, u32),
}

/// A system call that waits for its answer.
pub struct Call {
    id: u64,
    pub number: i32,
    pub thread: i32,
    pub arguments: [u64; 6],
}

/// What becomes of a call.
pub enum Answer {
    GoOn,
    /// It is not made, and seems to have worked.
    Pretend,
    Fail(i32),
}

/// The supervisor's end.
pub struct Calls(OwnedFd);

fn program(architecture: u32, stops: &[(i32, When)]) -> Vec<sock_filter> {
    let step = |code: u32, k, jt, jf| sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    };
    let load = |at: usize| step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, at as u32, 0, 0);
    let unless = |test, value, skipped| step(libc::BPF_JMP | test, value, 0, skipped);
    let end = |action| step(libc::BPF_RET, action, 0, 0);
    let argument = |index: usize| load(offset_of!(seccomp_data, args) + 8 * index);
    let mut program = vec![
        load(offset_of!(seccomp_data, arch)),
        step(libc::BPF_JMP | libc::BPF_JEQ, architecture, 1, 0),
        end(libc::SECCOMP_RET_ALLOW),
    ];
    for &(number, when) in stops {
        let test = match when {
            When::Always => Vec::new(),
            When::HasAnyOf(at, bits) => vec![argument(at), unless(libc::BPF_JSET, bits as u32, 1)],
            When::Is(at, value) => vec![argument(at), unless(libc::BPF_JEQ, value, 1)],
        };
        program.push(load(offset_of!(seccomp_data, nr)));
        program.push(unless(libc::BPF_JEQ, number as u32, test.len() as u8 + 1));
        program.extend(test);
        program.push(end(libc::SECCOMP_RET_USER_NOTIF));
    }
    program.push(end(libc::SECCOMP_RET_ALLOW));
    program
}

impl Calls {
    /// Stops these calls, by number, in the calling thread and in all that it starts.
    pub fn stop(stops: &[(i32, When)]) -> io::Result<Self> {
        let mut steps = program(ARCHITECTURE.ok_or(io::ErrorKind::Unsupported)?, stops);
        let program = libc::sock_fprog {
            len: steps.len() as u16,
            filter: steps.as_mut_ptr(),
        };
        let install = |flags: libc::c_ulong| {
            let flags = flags | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
            let mode = libc::SECCOMP_SET_MODE_FILTER;
            // SAFETY: `program` and its steps outlive the call, which only reads them.
            match unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program) } {
                -1 => Err(io::Error::last_os_error()),
                // SAFETY: the kernel has just made this descriptor, and nothing else has it.
                number => Ok(Self(unsafe { OwnedFd::from_raw_fd(number as i32) })),
            }
        };
        // Before Linux 5.19, a signal can cut the wait for an answer short.
        let calls =
            install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0))?;
        // SAFETY: the request takes a number. Before Linux 6.6 it fails, and answers are slower.
        unsafe {
            libc::ioctl(
                calls.0.as_raw_fd(),
                libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS,
                ON_ONE_CORE,
            )
        };
        Ok(calls)
    }

    /// Waits for a call. `None` if its caller has died meanwhile.
    pub fn next(&self) -> Option<Call> {
        // SAFETY: it holds only numbers, for which zero is a value.
        let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
        // SAFETY: the request writes one `seccomp_notif`.
        let failed = unsafe { libc::ioctl(self.0.as_raw_fd(), request, &raw mut call) };
        (failed == 0).then_some(Call {
            id: call.id,
            number: call.data.nr,
            thread: call.pid.cast_signed(),
            arguments: call.data.args,
        })
    }

    pub fn answer(&self, call: &Call, answer: Answer) {
        let (error, flags) = match answer {
            Answer::GoOn => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Answer::Pretend => (0, 0),
            Answer::Fail(number) => (-number, 0),
        };
        let mut response = libc::seccomp_notif_resp {
            id: call.id,
            val: 0,
            error,
            flags,
        };
        let request = libc::SECCOMP_IOCTL_NOTIF_SEND;
        // SAFETY: the request reads one `seccomp_notif_resp`. It fails only if the caller is dead.
        unsafe { libc::ioctl(self.0.as_raw_fd(), request, &raw mut response) };
    }
}
