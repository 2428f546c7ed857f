//! Compares whom PAM lets in, before and after.

use std::cell::{Cell, LazyCell, OnceCell, RefCell};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::file_change::FileChange;
use super::{Check, IF_MEANT, Proposal};
use crate::core::base::findings::Findings;
use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text::{self, is_among, printable, quoted};
use crate::core::base::tree::Tree;
use crate::core::model::accounts::Account;
use crate::core::model::pam::{
    Answer, Class, Finding, Kind, Report, SECURITY, ServiceReport, Setup, Severity,
};
use crate::core::view::View;

#[derive(PartialEq, Eq, Hash)]
enum Harm {
    Denied,
    Bypassed,
    NoSession,
    NoNewPassword,
    /// For the account of this name.
    DeniedTo(String),
    BypassedBy(String),
    /// Because of these lines.
    InDoubt(String),
    StillInDoubt(String),
}

/// The check that compares whom PAM would let in before and after a change to its files.
pub struct Pam;

const FOLDERS: [&str; 3] = ["/etc/pam.d/", "/etc/security/", "/etc/authselect/"];

impl Check for Pam {
    fn run(&self, proposal: &Proposal, findings: &mut Findings) {
        let mut baseline = Baseline::default();
        proposal.for_each_file_change("PAM", &FOLDERS, findings, |change, findings| {
            if baseline
                .changed_on
                .get()
                .is_some_and(|line| Some(line) != change.line)
            {
                baseline = Baseline::default();
            }
            judge(change, &baseline, findings)
        });
    }
}

/// PAM before a line, which is slow to work out, and holds for the next until one changes it.
#[derive(Default)]
struct Baseline {
    report: OnceCell<Result<Report, Problem>>,
    /// Every path that it has been seen to depend on.
    paths: RefCell<HashSet<PathBuf>>,
    changed_on: Cell<Option<usize>>,
}

/// A view that adds what is read of it to the paths.
struct Noted<'n, 'h>(&'n View<'h>, &'n RefCell<HashSet<PathBuf>>);

impl Tree for Noted<'_, '_> {
    fn text(&self, path: &Path) -> Result<Option<String>, Problem> {
        self.1.borrow_mut().extend(self.0.resolve("read", path));
        self.0.text(path)
    }

    fn names_in(&self, folder: &Path) -> Vec<String> {
        self.1.borrow_mut().extend(self.0.resolve("read", folder));
        self.0.names_in(folder)
    }
}

fn judge(change: &FileChange, baseline: &Baseline, findings: &mut Findings) -> Result<(), Problem> {
    let paths = &baseline.paths;
    let trees = [change.before, change.after].map(|view| Noted(view, paths));
    // sshd's configuration is read unnoted: a change to it is for `handover` to judge.
    let [was, is] = trees.each_ref().map(|tree| Setup {
        tree,
        ..tree.0.pam()
    });
    let old = baseline
        .report
        .get_or_init(|| Report::of(&was, &[]))
        .as_ref()
        .map_err(Clone::clone)?;
    // A folder counts for the files in it, since a new one is a new service.
    if !change
        .files
        .iter()
        .flat_map(|file| file.ancestors().take(2))
        .any(|path| paths.borrow().contains(path))
    {
        return Ok(());
    }
    baseline.changed_on.set(change.line);
    let new = Report::of(&is, &[])?;

    // A service whose file comes or goes is `other`'s on the other side.
    let [old_names, new_names] = [old, &new].map(|report| {
        report
            .services
            .iter()
            .map(|service| service.name.clone())
            .collect::<Vec<_>>()
    });
    let both = [&old_names[..], &new_names].concat();
    let matched = (old_names != new_names)
        .then(|| Ok::<_, Problem>((Report::of(&was, &both)?, Report::of(&is, &both)?)))
        .transpose()?;
    let (old_services, new_services) = matched
        .as_ref()
        .map_or((&old.services, &new.services), |(old, new)| {
            (&old.services, &new.services)
        });

    // A state on the way can lock people out, but is not worth a warning.
    let lasting = LazyCell::new(|| Report::of(&change.last.pam(), &[]));
    let is_known = |finding: &Finding| {
        old.findings.iter().any(|known| {
            (known.code, &known.file, &known.message)
                == (finding.code, &finding.file, &finding.message)
        })
    };
    for finding in new.findings.iter().filter(|finding| !is_known(finding)) {
        let message = format!("{}: {}", finding.place(), finding.message);
        match (finding.severity, finding.class) {
            (_, Class::Lockout | Class::Bypass) => {}
            (Severity::Warning, _)
                if lasting
                    .as_ref()
                    .map_or(true, |last| last.findings.contains(finding)) =>
            {
                findings.warnings.push(message)
            }
            (Severity::Warning, _) => {}
            (_, Class::Syntax) => findings.block(
                ErrorCode::Syntax,
                message,
                "correct it; --force doesn't go past broken syntax",
            ),
            (_, Class::Policy) => findings.block(
                ErrorCode::Policy,
                message,
                "choose another value, or use --force=policy",
            ),
        }
    }
    let find = |name: &str| change.after.public_account(name);
    let admins = change.admins.iter();
    let admins: Vec<_> = admins.filter_map(|admin| find(&admin.name)).collect();
    let root = find("root");
    let mut harms = IndexMap::<_, Vec<_>>::new();
    for (old, new) in old_services.iter().zip(new_services) {
        let sides = Sides {
            old,
            new,
            was: &was,
            is: &is,
        };
        let mut found = sides.harms_to_anyone();
        if !found
            .iter()
            .any(|harm| matches!(harm, Harm::Denied | Harm::NoSession | Harm::Bypassed))
        {
            found.extend(
                admins
                    .iter()
                    .filter(|admin| sides.shuts_out(admin))
                    .map(|admin| Harm::DeniedTo(admin.name.clone())),
            );
            found.extend(
                root.iter()
                    .filter(|root| sides.opens_to(root))
                    .map(|root| Harm::BypassedBy(root.name.clone())),
            );
        }
        found
            .into_iter()
            .for_each(|harm| harms.entry(harm).or_default().push(new));
        warn_of_moved_jumps(old, new, findings);
    }
    for (harm, services) in harms {
        report(&harm, &services, change, findings);
    }
    Ok(())
}

/// One service, before and after.
struct Sides<'s> {
    old: &'s ServiceReport,
    new: &'s ServiceReport,
    was: &'s Setup<'s>,
    is: &'s Setup<'s>,
}

pub const BY_PASSWORD: &[Kind] = &[Kind::Auth, Kind::Account];
pub const BY_KEY: &[Kind] = &[Kind::Account, Kind::Session];

fn becomes(answer: Answer, (before, after): (Answer, Answer)) -> bool {
    after == answer && before != answer
}

impl Sides<'_> {
    fn answers(
        &self,
        kinds: &[Kind],
        account: Option<&Account>,
        knows_password: bool,
    ) -> (Answer, Answer) {
        (
            self.old.passes(kinds, account, knows_password, self.was),
            self.new.passes(kinds, account, knows_password, self.is),
        )
    }

    fn harms_to_anyone(&self) -> Vec<Harm> {
        let Self { old, new, .. } = self;
        let is_new = |code| {
            new.findings.iter().any(|finding| finding.code == code)
                && !old.findings.iter().any(|finding| finding.code == code)
        };
        let right = (old.right_password, new.right_password);
        let wrong = (old.wrong_password, new.wrong_password);
        let by_key = new.is_a_way_in().then(|| self.answers(BY_KEY, None, true));
        let matters = old.takes_a_password || new.takes_a_password;
        let is_denied = matters && becomes(Answer::Deny, right) || is_new("right_password_denied");
        let doubts = new.doubts(self.is);
        let old_doubts = old.doubts(self.was);
        let is_unsure = |(_, after): (Answer, Answer)| after == Answer::Unknown;
        let was_safe = right == (Answer::Allow, Answer::Unknown)
            || wrong == (Answer::Deny, Answer::Unknown)
            || by_key == Some((Answer::Allow, Answer::Unknown));
        let doubt = if was_safe || doubts.iter().any(|line| !old_doubts.contains(line)) {
            Harm::InDoubt(text::list(doubts))
        } else {
            Harm::StillInDoubt(text::list(doubts))
        };
        let harms = [
            is_denied.then_some(Harm::Denied),
            ((matters || old.name == "other") && becomes(Answer::Allow, wrong)
                || is_new("members_skip_password"))
            .then_some(Harm::Bypassed),
            (!is_denied && by_key.is_some_and(|answers| becomes(Answer::Deny, answers)))
                .then_some(Harm::NoSession),
            (new.name == "passwd"
                && becomes(Answer::Deny, self.answers(&[Kind::Password], None, true)))
            .then_some(Harm::NoNewPassword),
            (matters && (is_unsure(right) || is_unsure(wrong) || by_key.is_some_and(is_unsure)))
                .then_some(doubt),
        ];
        harms.into_iter().flatten().collect()
    }

    fn shuts_out(&self, admin: &Account) -> bool {
        let is_needed = is_among(
            self.new.role(),
            if admin.uid == 0 {
                "sshd login"
            } else {
                "sshd login sudo sudo-i"
            },
        );
        is_needed
            && [BY_PASSWORD, BY_KEY]
                .iter()
                .any(|kinds| becomes(Answer::Deny, self.answers(kinds, Some(admin), true)))
    }

    fn opens_to(&self, root: &Account) -> bool {
        self.new.is_a_way_in()
            && becomes(Answer::Allow, self.answers(BY_PASSWORD, Some(root), false))
    }
}

fn report(harm: &Harm, services: &[&ServiceReport], change: &FileChange, findings: &mut Findings) {
    let names = text::list(services.iter().map(|service| printable(&service.name)));
    let cause = |class| {
        services
            .iter()
            .flat_map(|service| &service.findings)
            .find(|finding| finding.class == class)
            .map(|finding| format!("\n  decided at {}", finding.place()))
            .unwrap_or_default()
    };
    let lines = |lines: &str| {
        if lines.is_empty() {
            "a stack that can't be followed".to_owned()
        } else {
            lines.to_owned()
        }
    };
    match harm {
        Harm::Denied => findings.block(
            ErrorCode::Lockout,
            format!(
                "the right password would be denied in {names}{}",
                cause(Class::Lockout)
            ),
            IF_MEANT,
        ),
        Harm::NoNewPassword => findings.block(
            ErrorCode::Lockout,
            "no password could be changed, so an expired one would lock its owner out",
            "correct the password lines, or use --force=lockout",
        ),
        Harm::DeniedTo(admin) => findings.block(
            ErrorCode::Lockout,
            format!("you ({}) would be turned away by {names}", printable(admin)),
            IF_MEANT,
        ),
        Harm::BypassedBy(user) => findings.block(
            ErrorCode::PasswordBypass,
            format!("a wrong password would be allowed for {user} in {names}"),
            "if that is meant, use --force=password_bypass",
        ),
        Harm::NoSession => findings.block(
            ErrorCode::Lockout,
            format!(
                "no session could be opened in {names}{}",
                cause(Class::Lockout)
            ),
            IF_MEANT,
        ),
        Harm::Bypassed => findings.block(
            ErrorCode::PasswordBypass,
            format!(
                "a wrong password would be allowed in {names}{}",
                cause(Class::Bypass)
            ),
            "if that is meant, use --force=password_bypass",
        ),
        Harm::StillInDoubt(doubts) if !configures_one_of(doubts, change) => {
            findings.unchecked.push(format!(
                "who gets in through {names}: before and after, that depends on {}",
                lines(doubts)
            ))
        }
        Harm::InDoubt(doubts) | Harm::StillInDoubt(doubts) => {
            let message = format!(
                "who gets in through {names} would depend on {}",
                lines(doubts)
            );
            // A trial goes through these two, and only with the right password.
            let is_tried = services.iter().any(|it| is_among(it.role(), "sshd sudo"));
            if is_tried
                && services
                    .iter()
                    .all(|it| it.wrong_password != Answer::Unknown)
            {
                change.doubt_until_tried(message, findings)
            } else {
                change.doubt(message, findings)
            }
        }
    }
}

/// Whether the change is to the file of a module in `lines`, as access.conf is pam_access's.
fn configures_one_of(lines: &str, change: &FileChange) -> bool {
    let mut modules = change.files.iter().filter_map(|file| {
        file.strip_prefix(SECURITY)
            .ok()?
            .to_str()?
            .split('.')
            .next()
    });
    modules.any(|module| lines.contains(&format!("pam_{module}.so")))
}

fn warn_of_moved_jumps(old: &ServiceReport, new: &ServiceReport, findings: &mut Findings) {
    let module = |line: &str| {
        line.split(' ')
            .find(|word| word.ends_with(".so"))
            .map(String::from)
    };
    for (jump, target) in new.jumps() {
        let earlier: Vec<_> = old
            .jumps()
            .filter(|(other, _)| (&other.file, &other.entry.text) == (&jump.file, &jump.entry.text))
            .collect();
        if !earlier.is_empty() && earlier.iter().all(|(_, was)| module(was) != module(target)) {
            let target = if target.is_empty() {
                "the end".into()
            } else {
                quoted(target)
            };
            findings.warnings.push(format!(
                "{}:{}: the jump is as long as it was, but now lands on {target}",
                text::shown_path(&jump.file),
                jump.entry.line
            ));
        }
    }
}
