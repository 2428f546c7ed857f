//! Compares whom PAM lets in, before and after.

use indexmap::IndexMap;

use super::{Change, IF_MEANT, Watched};
use crate::core::host::files::has_pam_module;
use crate::core::pam::{Answer, Class, Finding, Report, ServiceReport, Setup, Severity};
use crate::core::problem::Problem;
use crate::core::safety::{BlockerCode, Safety};
use crate::core::text::{self, printable, quoted};

#[derive(PartialEq, Eq, Hash)]
enum Harm {
    Denied,
    Bypassed,
    NoSession,
    /// Because of these lines.
    InDoubt(String),
    StillInDoubt(String),
}

pub fn check(change: &Change, safety: &mut Safety) -> Result<(), Problem> {
    let trees = Watched::both(change);
    let [was, is] = trees
        .each_ref()
        .map(|tree| Setup::usual(tree, has_pam_module));
    let (old, new) = (Report::of(&was, &[])?, Report::of(&is, &[])?);
    if !trees.iter().any(|tree| tree.is_touched.get()) {
        return Ok(());
    }
    // A service whose file comes or goes is `other`'s on the other side.
    let names: Vec<_> = old
        .services
        .iter()
        .chain(&new.services)
        .map(|service| service.name.clone())
        .collect();
    let (old_services, new_services) = (
        Report::of(&was, &names)?.services,
        Report::of(&is, &names)?.services,
    );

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
            (Severity::Warning, _) => safety.warnings.push(message),
            (_, Class::Syntax) => safety.block(
                BlockerCode::SYNTAX,
                message,
                "correct it; --force doesn't go past broken syntax",
            ),
            (_, Class::Policy) => safety.block(
                BlockerCode::POLICY,
                message,
                "choose another value, or use --force=policy",
            ),
        }
    }
    let mut harms = IndexMap::<_, Vec<_>>::new();
    for (old, new) in old_services.iter().zip(&new_services) {
        harms_to(old, new, &is)
            .into_iter()
            .for_each(|harm| harms.entry(harm).or_default().push(new));
        warn_of_moved_jumps(old, new, safety);
    }
    for (harm, services) in harms {
        report(&harm, &services, change, safety);
    }
    Ok(())
}

fn harms_to(old: &ServiceReport, new: &ServiceReport, setup: &Setup) -> Vec<Harm> {
    let is_new = |code| {
        new.findings.iter().any(|finding| finding.code == code)
            && !old.findings.iter().any(|finding| finding.code == code)
    };
    let (right, wrong) = (
        (old.right_password, new.right_password),
        (old.wrong_password, new.wrong_password),
    );
    let matters = old.takes_a_password || new.takes_a_password;
    let doubts = || text::list(new.doubts(setup));
    let is_denied = matters && right.1 == Answer::Deny && right.0 != Answer::Deny
        || is_new("right_password_denied");
    let harms = [
        is_denied.then_some(Harm::Denied),
        ((matters || old.name == "other") && wrong.1 == Answer::Allow && wrong.0 != Answer::Allow)
            .then_some(Harm::Bypassed),
        (!is_denied
            && new.is_a_way_in()
            && new.without_auth == Answer::Deny
            && old.without_auth != Answer::Deny)
            .then_some(Harm::NoSession),
        (matters
            && (right == (Answer::Allow, Answer::Unknown)
                || wrong == (Answer::Deny, Answer::Unknown)))
            .then(|| Harm::InDoubt(doubts())),
        (matters && [right, wrong].contains(&(Answer::Unknown, Answer::Unknown))).then(|| {
            if new
                .doubts(setup)
                .iter()
                .all(|line| old.doubts(setup).contains(line))
            {
                Harm::StillInDoubt(doubts())
            } else {
                Harm::InDoubt(doubts())
            }
        }),
    ];
    harms.into_iter().flatten().collect()
}

fn report(harm: &Harm, services: &[&ServiceReport], change: &Change, safety: &mut Safety) {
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
        Harm::Denied => safety.block(
            BlockerCode::LOCKOUT,
            format!(
                "the right password would be denied in {names}{}",
                cause(Class::Lockout)
            ),
            IF_MEANT,
        ),
        Harm::NoSession => safety.block(
            BlockerCode::LOCKOUT,
            format!(
                "no session could be opened in {names}{}",
                cause(Class::Lockout)
            ),
            IF_MEANT,
        ),
        Harm::Bypassed => safety.block(
            BlockerCode::PASSWORD_BYPASS,
            format!(
                "a wrong password would be allowed in {names}{}",
                cause(Class::Bypass)
            ),
            "if that is meant, use --force=password_bypass",
        ),
        Harm::InDoubt(doubts) => change.doubt(
            format!(
                "who gets in through {names} would depend on {}",
                lines(doubts)
            ),
            safety,
        ),
        Harm::StillInDoubt(doubts) => safety.unchecked.push(format!(
            "who gets in through {names}: before and after, that depends on {}",
            lines(doubts)
        )),
    }
}

fn warn_of_moved_jumps(old: &ServiceReport, new: &ServiceReport, safety: &mut Safety) {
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
            safety.warnings.push(format!(
                "{}:{}: the jump is as long as it was, but now lands on {target}",
                text::shown_path(&jump.file),
                jump.entry.line
            ));
        }
    }
}
