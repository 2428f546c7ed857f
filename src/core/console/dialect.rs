//! How each type of device is driven.

use super::cues::without_role;
use crate::core::base::text::is_among;
use crate::core::model::cmdfilter::{DeviceType, Line};

const CTRL_C: &str = "\x03";
/// Ctrl-Shift-6.
const CISCO_ESCAPE: &str = "\x1e";

/// The keys and commands that interrupt one type of device, and enter and leave its configuration.
pub struct Dialect {
    /// Tried in turn, the device's own first.
    pub(super) break_keys: &'static [&'static str],
    /// None if it has no configuration mode.
    pub enter: Option<&'static str>,
    /// Leaves configuration mode, with the changes in effect.
    pub leave: &'static [&'static str],
    /// Leaves it without committing anything.
    pub(super) back_out: &'static [&'static str],
    /// Drops the edits of a configuration mode that handrail entered itself.
    pub(super) discard: &'static [&'static str],
    /// Says no, if it asks on the way out whether to commit them.
    pub(super) no_commit: Option<&'static str>,
    /// The lines that enter the mode, and those that leave it. Each word may be cut short.
    frame: [&'static [&'static str]; 2],
    /// Prints the configuration that is in effect.
    pub show: Option<&'static str>,
    pub(super) is_configuring: fn(&str) -> bool,
    pub(super) has_enable: bool,
    /// The command that the prompt calls for before any other, or before leaving.
    pub(super) way_in: fn(&str) -> Option<&'static str>,
    pub(super) before_leaving: fn(&str) -> Option<&'static str>,
}

const PLAIN: Dialect = Dialect {
    break_keys: &[CTRL_C, CTRL_C, "q"],
    enter: None,
    leave: &[],
    back_out: &[],
    discard: &[],
    no_commit: None,
    frame: [&[], &[]],
    show: None,
    is_configuring: |_| false,
    has_enable: false,
    way_in: |_| None,
    before_leaving: |_| None,
};

const CISCO: Dialect = Dialect {
    break_keys: &[CISCO_ESCAPE, CTRL_C, CISCO_ESCAPE],
    enter: Some("configure terminal"),
    leave: &["end"],
    back_out: &["end"],
    frame: [&["configure terminal", "configure"], &["end"]],
    show: Some("show running-config"),
    is_configuring: |prompt| prompt.ends_with(")#"),
    has_enable: true,
    ..PLAIN
};

const FRR: Dialect = Dialect {
    break_keys: PLAIN.break_keys,
    ..CISCO
};

/// GNS3 takes a device of no type for Cisco's too.
const UNKNOWN: Dialect = Dialect {
    break_keys: &[CTRL_C, CISCO_ESCAPE, CTRL_C],
    has_enable: false,
    ..CISCO
};

const JUNOS: Dialect = Dialect {
    // Private, so that nobody else's edits are committed along, and ours go if the commit fails.
    enter: Some("configure private"),
    leave: &["top", "commit and-quit"],
    back_out: &["exit configuration-mode"],
    discard: &["rollback 0"],
    frame: [
        &[
            "configure",
            "configure private",
            "configure exclusive",
            "edit",
        ],
        &["commit and-quit"],
    ],
    show: Some("show configuration"),
    is_configuring: |prompt| prompt.ends_with('#'),
    // Root logs in to a Unix shell.
    way_in: |prompt| (prompt.ends_with('%') || prompt.contains(':')).then_some("cli"),
    ..PLAIN
};

const HUAWEI: Dialect = Dialect {
    enter: Some("system-view"),
    leave: &["return"],
    back_out: &["return"],
    no_commit: Some("n"),
    frame: [&["system-view"], &["return"]],
    show: Some("display current-configuration"),
    is_configuring: |prompt| without_role(prompt).starts_with('['),
    // VRP 8 marks uncommitted changes with a star.
    before_leaving: |prompt| without_role(prompt).starts_with("[*").then_some("commit"),
    ..PLAIN
};

/// A line of a pasted configuration that is not for configuration mode itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Frame {
    Enter,
    Leave,
    /// It means nothing by now, as with `enable` or a listing's heading.
    Needless,
}

/// Whether a listing has this line only to say when or how it was made.
pub(super) fn is_a_heading(line: &str) -> bool {
    let starts = [
        "Building configuration",
        "Current configuration",
        "! Last configuration",
        "! NVRAM config",
        "!Last configuration",
        "## Last commit",
        "## Last changed",
    ];
    starts.iter().any(|start| line.starts_with(start))
}

/// Whether a line that is typed in configuration mode runs a command, and so may print anything.
pub(super) fn runs_a_command(line: &str) -> bool {
    let words = Vec::from_iter(line.split_whitespace().map(str::to_ascii_lowercase));
    match &words[..] {
        _ if line.trim_end().ends_with('?') => true,
        // Alone, it is `shutdown`.
        [only] if only == "sh" => false,
        [first, ..] => is_among(
            first,
            "do do-exec run sh sho show dis disp display list find help status commit save ping \
             tracert",
        ),
        [] => false,
    }
}

impl Dialect {
    pub fn frame_of(&self, line: &str) -> Option<Frame> {
        let typed = Vec::from_iter(line.split_whitespace().map(str::to_ascii_lowercase));
        let is_typed = |whole: &&str| {
            let words = Vec::from_iter(whole.split(' '));
            words.len() == typed.len()
                && typed[0].len() > 2
                && words
                    .iter()
                    .zip(&typed)
                    .all(|(word, typed)| word.starts_with(typed))
        };
        let [entering, leaving] = self.frame.map(|lines| lines.iter().any(is_typed));
        let is_needless =
            self.enter.is_some() && is_a_heading(line) || self.has_enable && is_typed(&"enable");
        let frames = [
            (entering, Frame::Enter),
            (leaving, Frame::Leave),
            (is_needless, Frame::Needless),
        ];
        frames
            .into_iter()
            .find_map(|(is_it, frame)| is_it.then_some(frame))
    }

    /// All that is typed for these lines of configuration, unless the device asks for more.
    pub fn script(&self, lines: Vec<Line>) -> Vec<String> {
        let leaving = || self.leave.iter().map(|&line| line.to_owned());
        let mut typed = Vec::from_iter(self.enter.filter(|_| !lines.is_empty()).map(String::from));
        let mut is_configuring = !typed.is_empty();
        let mut is_text = false;
        for line in lines {
            match self.frame_of(&line.text).filter(|_| !is_text) {
                Some(Frame::Enter) if !std::mem::replace(&mut is_configuring, true) => {
                    typed.extend(self.enter.map(String::from))
                }
                Some(Frame::Leave) if std::mem::take(&mut is_configuring) => {
                    typed.extend(leaving())
                }
                Some(_) => {}
                None => typed.push(line.text),
            }
            is_text = line.is_continued;
        }
        typed.extend(leaving().filter(|_| is_configuring));
        typed
    }

    pub fn of(kind: Option<DeviceType>) -> &'static Self {
        match kind {
            Some(DeviceType::CiscoIos) => &CISCO,
            Some(DeviceType::Frr) => &FRR,
            Some(DeviceType::JuniperJunos) => &JUNOS,
            Some(DeviceType::Huawei) => &HUAWEI,
            Some(DeviceType::Vpcs | DeviceType::Linux) => &PLAIN,
            None => &UNKNOWN,
        }
    }
}
