//! Asks one service about the right password and a wrong one, and gathers what is found.

use indexmap::IndexSet;
use serde::Serialize;

use super::control::{Action, SUCCESS};
use super::modules::{self, Visitor};
use super::stack::{self, Handler, Health, Role, Service};
use super::walk::{self, Way};
use super::{Class, Finding, Kind, Setup, Severity, faults, policy, services};
use crate::core::base::text::{printable, quoted};
use crate::core::model::accounts::Account;

/// Whether a service would let a login through, as far as the model can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Deny,
    Unknown,
    Allow,
}

/// How one service answers the right password and a wrong one, and what is wrong with it.
pub struct ServiceReport {
    pub name: String,
    pub takes_a_password: bool,
    pub right_password: Answer,
    pub wrong_password: Answer,

    pub findings: Vec<Finding>,
    pub(super) service: Service,
    serves_sshd: bool,
}

impl ServiceReport {
    pub(super) fn of(service: Service, name: String, setup: &Setup) -> Self {
        let serves_sshd = setup.sshd_services.contains(&name);
        let takes_a_password =
            serves_sshd || services::takes_a_password(&name, service.has_own_auth);
        let mut report = Self {
            name,
            takes_a_password,
            right_password: Answer::Unknown,
            wrong_password: Answer::Unknown,

            findings: Vec::new(),
            service,
            serves_sshd,
        };
        report.right_password =
            report.answer(&[Kind::Auth, Kind::Account], report.visitor(true), setup);
        report.wrong_password =
            report.answer(&[Kind::Auth, Kind::Account], report.visitor(false), setup);
        // A stack that is only for a group's members works, if it lets those in.
        let auth_fails = [false, true].into_iter().all(|is_member| {
            report.answer(
                &[Kind::Auth],
                Visitor {
                    is_member,
                    ..report.visitor(true)
                },
                setup,
            ) == Answer::Deny
        });
        let stacks = &report.service.stacks;
        let jumps = stacks
            .iter()
            .filter(|_| report.service.health == Health::Loads)
            .flat_map(|stack| faults::of_jumps(stack, auth_fails));
        let values = stacks
            .iter()
            .flatten()
            .flat_map(|handler| policy::findings(handler, setup));
        let all: IndexSet<_> = report
            .service
            .findings
            .iter()
            .cloned()
            .chain(jumps)
            .chain(values)
            .chain(report.of_answers(setup))
            .collect();
        Self {
            findings: all.into_iter().collect(),
            ..report
        }
    }

    pub fn lines(&self, kind: Kind) -> &[Handler] {
        &self.service.stacks[kind as usize]
    }

    /// The service that it acts as, which is its own name unless sshd has borrowed it.
    pub fn role(&self) -> &str {
        if self.serves_sshd { "sshd" } else { &self.name }
    }

    pub fn is_a_way_in(&self) -> bool {
        services::is_a_way_in(self.role())
    }

    fn visitor(&self, knows_password: bool) -> Visitor<'_> {
        Visitor {
            service: &self.name,
            is_run_by_root: services::is_run_by_root(self.role()),
            knows_password,
            is_member: false,
            is_locked: false,
            account: None,
        }
    }

    fn ways(&self, kind: Kind, visitor: Visitor, setup: &Setup) -> Vec<Way> {
        walk::ways(self.lines(kind), visitor, setup).unwrap_or_default()
    }

    fn answer(&self, kinds: &[Kind], visitor: Visitor, setup: &Setup) -> Answer {
        let of_stack = |&kind: &Kind| {
            let ways = self.ways(kind, visitor, setup);
            match (
                ways.iter().any(|way| way.passes),
                ways.iter().any(|way| !way.passes),
            ) {
                (true, false) => Answer::Allow,
                (false, true) => Answer::Deny,
                _ => Answer::Unknown,
            }
        };
        match self.service.health {
            Health::Loads => kinds.iter().map(of_stack).min().unwrap_or(Answer::Unknown),
            Health::Unforeseeable => Answer::Unknown,
            Health::FailsToLoad => Answer::Deny,
        }
    }

    /// Whether `account`, or else an ordinary user, gets through each of the stacks.
    pub fn passes(
        &self,
        kinds: &[Kind],
        account: Option<&Account>,
        knows_password: bool,
        setup: &Setup,
    ) -> Answer {
        self.answer(
            kinds,
            Visitor {
                account,
                ..self.visitor(knows_password)
            },
            setup,
        )
    }

    /// Whether a wrong password is counted, a right one is not, and a locked account stays out.
    pub fn locks_accounts(&self, setup: &Setup) -> bool {
        let is_counted = |knows_password| {
            self.ways(Kind::Auth, self.visitor(knows_password), setup)
                .iter()
                .any(|way| way.memory.failures > 0 && way.passes == knows_password)
        };
        is_counted(false)
            && !is_counted(true)
            && self.answer(
                &[Kind::Auth],
                Visitor {
                    is_locked: true,
                    ..self.visitor(true)
                },
                setup,
            ) == Answer::Deny
    }

    /// The line that decides against the visitor, or else for them.
    fn deciding(
        &self,
        kinds: &[Kind],
        visitor: Visitor,
        passes: bool,
        setup: &Setup,
    ) -> Option<&Handler> {
        let (kind, way) = kinds.iter().find_map(|&kind| {
            Some((
                kind,
                self.ways(kind, visitor, setup)
                    .into_iter()
                    .find(|way| way.passes == passes)?,
            ))
        })?;
        self.lines(kind)
            .get(way.turning_point()?.place)
            .filter(|_| self.service.health == Health::Loads)
    }

    fn of_answers(&self, setup: &Setup) -> Vec<Finding> {
        let name = printable(&self.name);
        let login = [Kind::Auth, Kind::Account];
        let right = self.visitor(true);
        let finding = |severity, class, code, line: Option<&Handler>, what: &str| Finding {
            severity,
            class,
            code,
            file: line.map_or_else(|| self.service.path.clone(), |line| line.file.to_path_buf()),
            line: line.map(|line| line.entry.line),
            message: format!("{name} {what}"),
        };
        let mut found = Vec::new();
        if !self.takes_a_password {
            return found;
        }
        if self.service.health == Health::Loads
            && !self.lines(Kind::Auth).iter().any(|line| {
                line.role == Role::Module && modules::may_authenticate(line.entry.module())
            })
        {
            found.push(finding(
                Severity::Critical,
                Class::Syntax,
                "no_authenticator",
                None,
                "has no pam_unix.so or other module that authenticates",
            ));
        }
        if self.right_password == Answer::Deny {
            let line = self.deciding(&login, right, false, setup);
            found.push(
                match self.answer(
                    &login,
                    Visitor {
                        is_member: true,
                        ..right
                    },
                    setup,
                ) {
                    Answer::Deny => finding(
                        Severity::Critical,
                        Class::Lockout,
                        "right_password_denied",
                        line,
                        "turns the right password away",
                    ),
                    _ => finding(
                        Severity::Warning,
                        Class::Lockout,
                        "members_only",
                        line,
                        "lets in only the users or groups that it names",
                    ),
                },
            );
        } else if self.is_a_way_in()
            && !self.lines(Kind::Session).is_empty()
            && self.answer(&[Kind::Session], right, setup) == Answer::Deny
        {
            found.push(finding(
                Severity::Critical,
                Class::Lockout,
                "session_denied",
                self.deciding(&[Kind::Session], right, false, setup),
                "takes the password, but can't open a session",
            ));
        }
        if self.wrong_password == Answer::Allow {
            found.push(finding(
                Severity::Critical,
                Class::Bypass,
                "wrong_password_allowed",
                self.deciding(&login, self.visitor(false), true, setup),
                "lets any password in",
            ));
        } else if let member = (Visitor {
            is_member: true,
            ..self.visitor(false)
        }) && self.answer(&login, member, setup) == Answer::Allow
        {
            found.push(finding(
                Severity::Warning,
                Class::Bypass,
                "members_skip_password",
                self.deciding(&login, member, true, setup),
                "lets the users or groups that it names in with any password",
            ));
        }
        found
    }

    /// The lines whose modules leave the answers in doubt.
    pub fn doubts(&self, setup: &Setup) -> Vec<String> {
        let of = |(kind, knows)| {
            let moves = self
                .ways(kind, self.visitor(knows), setup)
                .into_iter()
                .flat_map(|way| way.moves);
            moves
                .filter(|made| made.is_one_of_several)
                .map(move |made| quoted(&self.lines(kind)[made.place].entry.text))
        };
        IndexSet::<_>::from_iter(
            [
                (Kind::Auth, true),
                (Kind::Auth, false),
                (Kind::Account, true),
                (Kind::Session, true),
            ]
            .into_iter()
            .flat_map(of),
        )
        .into_iter()
        .collect()
    }

    /// Each line that jumps on success, and the line that it lands on.
    pub fn jumps(&self) -> impl Iterator<Item = (&Handler, &str)> {
        self.service.stacks.iter().flat_map(|stack| {
            stack.iter().enumerate().filter_map(|(place, handler)| {
                let Action::Jump(lines) = handler.control.on(SUCCESS) else {
                    return None;
                };
                Some((
                    handler,
                    stack
                        .get(stack::landing(stack, place, lines)?)
                        .map_or("", |target| target.entry.text.as_str()),
                ))
            })
        })
    }

    /// For each outcome that a password can have, the lines on one way to it.
    pub fn walks(&self, knows_password: bool, setup: &Setup) -> Vec<Walk<'_>> {
        let of = |kind| {
            let mut ways = if self.service.health == Health::Loads {
                self.ways(kind, self.visitor(knows_password), setup)
            } else {
                Vec::new()
            };
            ways.sort_by_key(|way| !way.passes);
            ways.dedup_by_key(|way| way.passes);
            let walk = |way: Way| Walk {
                kind,
                passes: way.passes,
                lines: way
                    .moves
                    .iter()
                    .map(|made| {
                        (
                            &self.lines(kind)[made.place],
                            made.code,
                            made.action.to_string(),
                        )
                    })
                    .collect(),
            };
            ways.into_iter().map(walk).collect::<Vec<_>>()
        };
        let mut walks = of(Kind::Auth);
        if walks.iter().any(|walk| walk.passes) {
            walks.extend(of(Kind::Account));
        }
        walks
    }
}

/// One way through a stack, line by line, in a form that can be shown to the user.
pub struct Walk<'s> {
    pub kind: Kind,
    pub passes: bool,
    /// Each with what its module returns, and what its control makes of that.
    pub lines: Vec<(&'s Handler, &'static str, String)>,
}
