//! What sshd hands a connection over to: a PAM service, and programs of its own.

use indexmap::IndexSet;

use crate::core::base::findings::Findings;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::shell;
use crate::core::base::text::printable;
use crate::core::checks::file_change::{Admin, FileChange};
use crate::core::checks::pam;
use crate::core::model::accounts::Account;
use crate::core::model::pam::{Answer, Kind, Report, ServiceReport, Setup};
use crate::core::model::sshd::login::{Access, BY_PASSWORD};
use crate::core::model::sshd::{Config, Effective, USUAL_PAM_SERVICE};
use crate::core::step::Step;

/// One service, as sshd would run it.
struct Stack<'s> {
    report: &'s ServiceReport,
    setup: &'s Setup<'s>,
    /// Whether this change is what names it.
    is_new: bool,
}

/// sshd's old and new configuration, for judging the PAM service and programs that a login needs.
pub struct Handover<'c, 'h> {
    pub old: &'c Config,
    pub new: &'c Config,
    /// For the admin. `None` if sshd refuses the old configuration.
    pub then: Option<&'c Effective>,
    pub now: &'c Effective,
    pub change: &'c FileChange<'c, 'h>,
}

impl Handover<'_, '_> {
    pub fn check(
        &self,
        admin: &Admin,
        access: &Access,
        findings: &mut Findings,
    ) -> Result<(), Problem> {
        self.doubt_programs(findings);
        let Some(own) = self.now.pam_service() else {
            return Ok(());
        };
        let known = self.old.pam_services();
        let services: IndexSet<_> = [own.clone()]
            .into_iter()
            .chain(self.new.pam_services())
            .collect();
        for service in services {
            let is_own = service == own;
            let is_new = match (is_own, self.then) {
                (true, Some(then)) => then.pam_service().as_ref() != Some(&own),
                (true, None) => own != USUAL_PAM_SERVICE,
                (false, _) => !known.contains(&service),
            };
            if !(is_new || self.is_reload() && service != USUAL_PAM_SERVICE) {
                continue;
            }
            let setup = Setup {
                sshd_services: vec![service],
                ..self.change.after.pam()
            };
            let report = Report::of(&setup, &setup.sshd_services)?;
            let stack = Stack {
                report: &report.services[0],
                setup: &setup,
                is_new,
            };
            if is_own && let Some(account) = self.change.after.account(&admin.name)? {
                self.check_way_in(&stack, &account, access, findings);
            }
            self.check_wrong_password(&stack, findings);
        }
        Ok(())
    }

    /// That also puts in force whatever someone else has written since the last one.
    fn is_reload(&self) -> bool {
        matches!(self.change.step, Step::Reload(_))
    }

    /// sshd tests only that they can be run.
    fn doubt_programs(&self, findings: &mut Findings) {
        for key in ["sshdsessionpath", "sshdauthpath"] {
            let is_new = self
                .then
                .is_none_or(|then| then.get(key) != self.now.get(key));
            if let Some(program) = self.now.get(key)
                && self.new.lines.iter().any(|line| line.key == key)
                && (is_new || self.is_reload())
            {
                let program = printable(program);
                self.change.doubt_until_tried(
                    format!("handrail can't tell whether {program} would serve an SSH connection"),
                    findings,
                );
            }
        }
    }

    fn check_way_in(
        &self,
        stack: &Stack,
        admin: &Account,
        access: &Access,
        findings: &mut Findings,
    ) {
        let &Stack {
            report,
            setup,
            is_new,
        } = stack;
        let passes = |kinds| report.passes(kinds, Some(admin), true, setup);
        let by_key = passes(pam::BY_KEY);
        let by_password = passes(&[Kind::Auth]);
        let ways = match access {
            Access::Open(ways) => &ways[..],
            _ => &[],
        };
        let has_password = ways.iter().any(|way| way == BY_PASSWORD);
        let combines = self
            .now
            .get("authenticationmethods")
            .is_some_and(|lists| lists.contains(','));
        let needs_password = has_password && (ways.len() == 1 || combines);

        let name = printable(&report.name);
        let you = printable(&admin.name);
        match if needs_password {
            by_key.min(by_password)
        } else {
            by_key
        } {
            Answer::Deny => findings.block(
                ErrorCode::Lockout,
                format!(
                    "you ({you}) would be turned away by {name}, the PAM service that sshd would \
                     use"
                ),
                format!(
                    "see why: handrail pam check --explain {}",
                    shell::quote(&name)
                ),
            ),
            Answer::Unknown if is_new => self.change.doubt_until_tried(
                format!("{name}, the PAM service that sshd would use, might turn you ({you}) away"),
                findings,
            ),
            Answer::Allow if is_new && has_password && by_password != Answer::Allow => {
                findings.warnings.push(format!(
                    "the PAM service {name} may not take {you}'s password; make sure that you \
                     can use a key"
                ))
            }
            _ => {}
        }
    }

    /// A hole that may be open already is only a warning, or the change that closes it would be
    /// blocked.
    fn check_wrong_password(&self, stack: &Stack, findings: &mut Findings) {
        let &Stack {
            report,
            setup,
            is_new,
        } = stack;
        let for_root = report.passes(
            pam::BY_PASSWORD,
            self.change.after.public_account("root").as_ref(),
            false,
            setup,
        );
        let says = |verb| {
            format!(
                "a wrong password {verb} be allowed by {}, a PAM service that sshd would use",
                printable(&report.name)
            )
        };
        match (report.wrong_password.max(for_root), is_new) {
            (Answer::Allow, true) => findings.block(
                ErrorCode::PasswordBypass,
                says("would"),
                "if that is meant, use --force=password_bypass",
            ),
            (Answer::Allow, false) => findings.warnings.push(says("would")),
            (Answer::Unknown, true) => self.change.doubt(says("might"), findings),
            _ => {}
        }
    }
}
