//! The codes by which scripts tell one problem from another.

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

/// What kind of problem it is. Its name in snake case is part of the JSON, and of the journal.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ErrorCode {
    AmbiguousId,
    BackupFailed,
    Busy,
    CommandFailed,
    ConfigurationMode,
    ConsoleBusy,
    ConsoleLost,
    CopyDamaged,
    DamagedBackup,
    DamagedRecord,
    Declined,
    DockerUnreachable,
    Drift,
    EventsUnwritten,
    Failed,
    ForeignTable,
    Immutable,
    InUse,
    InexactUndo,
    Interrupted,
    InvalidInput,
    InvalidOperation,
    JournalDamaged,
    JournalTooNew,
    JournalUnwritable,
    Lockout,
    LockoutAtBoot,
    LockoutUnknown,
    LoginFailed,
    ManagedFile,
    ManagedFirewall,
    MissingProgram,
    MissingRights,
    NoConnection,
    NoScratchNamespace,
    NoSuchTarget,
    NoTerminal,
    NotApplied,
    NotFound,
    NotOffered,
    NothingPending,
    NothingUndone,
    OtherHost,
    OtherNamespace,
    Overridden,
    Overtaken,
    PasswordBypass,
    Pending,
    Policy,
    ProgramFailed,
    Protected,
    Rejected,
    RevertFailed,
    SshdRefuses,
    Syntax,
    TargetHung,
    TimerFailed,
    TimerRanOut,
    TooLate,
    Unchecked,
    UnknownLayout,
    Unliftable,
    UnreadTable,
    Unrehearsed,
    Unrepaired,
    UntrustedPath,
    Usage,
    VerificationFailed,
    /// One that a later version has put in the journal.
    #[serde(other)]
    Unknown,
}

impl ErrorCode {
    pub fn name(self) -> &'static str {
        self.into()
    }
}
