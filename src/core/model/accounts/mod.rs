//! The local accounts, and what keeps each from logging in. A model: it does no I/O.

mod field;
pub mod sudoers;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

pub use self::field::Field;
use crate::core::base::problem::Problem;
use crate::core::base::text::{is_among, printable};
use crate::core::base::tree::Tree;

pub const PASSWD: &str = "/etc/passwd";
pub const SHADOW: &str = "/etc/shadow";
pub const GROUP: &str = "/etc/group";
pub const LOGIN_DEFS: &str = "/etc/login.defs";

/// The arguments by which pam_unix is told one.
pub const ALL_HASH_METHODS: &str = "md5 bigcrypt sha256 sha512 blowfish yescrypt gost_yescrypt";

/// The state of an account's password, going by where its hash would be.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Password {
    Usable,
    /// Behind a `!`, which shuts out keys too where sshd doesn't use PAM.
    Locked,
    Empty,
    Impossible,
    /// A directory has it.
    #[default]
    Elsewhere,
}

/// A user, with the facts that decide whether they can log in.
#[derive(Clone, Debug, Default)]
pub struct Account {
    pub name: String,
    pub uid: u32,
    pub home: PathBuf,
    pub shell: String,
    pub groups: Vec<String>,
    pub password: Password,
    /// In days since 1970.
    pub expires: Option<i64>,
    pub password_expires: Option<i64>,
}

fn rows(text: &str) -> impl Iterator<Item = Vec<&str>> {
    text.split('\n').map(|line| line.split(':').collect())
}

pub fn all(tree: &dyn Tree) -> Result<Vec<Account>, Problem> {
    let [passwd, shadow, group] =
        [PASSWD, SHADOW, GROUP].map(|path| tree.text_or_empty(Path::new(path)));
    let passwd = passwd?;
    let shadow = shadow?;
    let group = group?;
    let shadow: HashMap<_, _> = rows(&shadow)
        .filter(|row| row.len() >= 8)
        .map(|row| (row[0], row))
        .collect();
    let groups: Vec<_> = rows(&group).filter(|row| row.len() == 4).collect();
    // The places of the groups that have each gid, and each member.
    let mut by_gid = HashMap::<_, Vec<_>>::new();
    let mut by_member = HashMap::<_, Vec<_>>::new();
    for (place, group) in groups.iter().enumerate() {
        by_gid.entry(group[2]).or_default().push(place);
        group[3]
            .split(',')
            .for_each(|name| by_member.entry(name).or_default().push(place));
    }
    let groups_of = |name: &str, gid: &str| {
        let places = by_gid
            .get(gid)
            .into_iter()
            .chain(by_member.get(name))
            .flatten();
        BTreeSet::from_iter(places)
            .into_iter()
            .map(|&place| groups[place][0].into())
            .collect()
    };
    let account = |row: Vec<&str>| {
        let &[name, password, uid, gid, _, home, shell] = &row[..] else {
            return None;
        };
        let secret = shadow.get(name).filter(|_| password == "x");
        let day = |place: usize| {
            secret?[place]
                .parse::<i64>()
                .ok()
                .filter(|days| (0..1 << 32).contains(days))
        };
        Some(Account {
            name: name.into(),
            uid: uid.parse().ok()?,
            home: home.into(),
            shell: if shell.is_empty() { "/bin/sh" } else { shell }.into(),
            groups: groups_of(name, gid),
            password: match secret.map_or(password, |row| row[1]) {
                "" => Password::Empty,
                hash if hash.starts_with('!') => Password::Locked,
                hash if hash.starts_with('$') || hash.len() == 13 => Password::Usable,
                _ => Password::Impossible,
            },
            // pam_unix refuses an account that lacks its shadow line.
            expires: if password == "x" && secret.is_none() {
                Some(0)
            } else {
                day(7)
            },
            password_expires: day(2).and_then(|changed| {
                if changed == 0 {
                    Some(0)
                } else {
                    Some(changed + day(4)? + 1)
                }
            }),
        })
    };
    Ok(rows(&passwd).filter_map(account).collect())
}

pub fn is_no_shell(shell: &str) -> bool {
    is_among(
        shell.rsplit('/').next().unwrap_or_default(),
        "nologin false true sync shutdown halt git-shell sftp-server",
    )
}

impl Account {
    /// Why it can't be logged in to in any way. `is_program` is asked about its shell.
    pub fn obstacle(&self, today: i64, is_program: impl Fn(&str) -> bool) -> Option<String> {
        let is_past = |day: Option<i64>| day.is_some_and(|day| day <= today);
        let why = if is_no_shell(&self.shell) || !is_program(&self.shell) {
            format!("has no shell, only {}", printable(&self.shell))
        } else if is_past(self.expires) {
            "has expired".into()
        } else if is_past(self.password_expires) {
            "has an expired password, which shuts out keys and sudo too".into()
        } else {
            return None;
        };
        Some(format!("{} {why}", printable(&self.name)))
    }
}
