//! Checks of what PAM does with a password.

use super::Control::{Authentication, FileAccess, Guessing, PasswordStorage, PasswordStrength};
use super::{Check, Facts, Finding, Framework};
use crate::core::accounts::{ALL_HASH_METHODS, LOGIN_DEFS};
use crate::core::host::pam::{has_module, setup};
use crate::core::keyed;
use crate::core::ops::harden::umask;
use crate::core::pam::{Handler, Kind, Report, Severity, policy};
use crate::core::problem::Problem;
use crate::core::text::{self, is_among};
use crate::core::tree::Tree;

pub fn checks() -> Vec<Check> {
    vec![
        Check::new(
            "pam.sound",
            "The right password gets in, and a wrong one doesn't",
            Authentication,
            sound,
        ),
        Check::new(
            "pam.lockout",
            "Wrong passwords lock an account for a while",
            Guessing,
            lockout,
        ),
        Check::new(
            "pam.password-length",
            "A new password has at least 12 characters",
            PasswordStrength,
            length,
        ),
        Check::new(
            "pam.password-hash",
            "New passwords get a slow hash",
            PasswordStorage,
            hash,
        ),
        Check::new(
            "pam.umask",
            "New files are closed to other users",
            FileAccess,
            mask,
        ),
    ]
}

fn report<'f>(facts: &'f Facts) -> Result<&'f Report, Problem> {
    let report = facts
        .pam
        .get_or_init(|| Report::of(&setup(facts.view), &[]))
        .as_ref()
        .map_err(Clone::clone)?;
    if report.services.is_empty() {
        Err(Problem::failed("failed", "PAM has no services here"))
    } else {
        Ok(report)
    }
}

fn password_line<'r>(report: &'r Report, module: &str) -> Option<&'r Handler> {
    let passwd = report
        .services
        .iter()
        .find(|service| service.name == "passwd")?;
    passwd
        .lines(Kind::Password)
        .iter()
        .find(|line| line.entry.module() == module)
}

fn sound(facts: &Facts) -> Result<Finding, Problem> {
    use crate::core::pam::Answer::{Allow, Deny};
    let report = report(facts)?;
    let critical = report
        .findings
        .iter()
        .filter(|finding| finding.severity == Severity::Critical);
    let faults: Vec<_> = critical
        .map(|finding| format!("{}: {}", finding.place(), finding.message))
        .collect();
    if faults.is_empty() && report.worst_case().1 != Deny {
        return Err(Problem::failed(
            "failed",
            "that depends on modules that handrail doesn't know; see: handrail pam check",
        ));
    }
    Ok(Finding::of_faults(
        &faults,
        if report.worst_case().0 == Allow {
            "no critical finding"
        } else {
            "no wrong password gets in"
        },
    ))
}

fn lockout(facts: &Facts) -> Result<Finding, Problem> {
    let (setup, least_time) = (
        setup(facts.view),
        if facts.framework == Framework::PciDss {
            1800
        } else {
            600
        },
    );
    let logins: Vec<_> = report(facts)?
        .services
        .iter()
        .filter(|service| service.is_a_way_in())
        .collect();
    if logins.is_empty() {
        return Ok(Finding::absent("no login uses PAM"));
    }
    let fix = format!(
        "pam faillock --deny 5 --unlock-time {}",
        least_time.max(900)
    );
    if super::ssh::takes_passwords_without_pam(facts)? {
        return Ok(Finding::judged(
            false,
            "with UsePAM no, nothing counts those that sshd takes",
        )
        .fixed_by(["access ssh UsePAM=yes".into(), fix]));
    }
    let lacking: Vec<_> = logins
        .iter()
        .filter(|service| !service.locks_accounts(&setup))
        .map(|service| &service.name)
        .collect();
    let lines = logins
        .iter()
        .flat_map(|service| service.lines(Kind::Auth))
        .filter(|line| line.entry.module() == "faillock");
    let limits = lines
        .filter_map(|line| policy::faillock_values(line, &setup))
        .map(|values| {
            [("deny", 3), ("unlock_time", 600)]
                .map(|(key, default)| values.number(key).map_or(default, |(number, _)| number))
        });
    let is_strict =
        |&[tries, time]: &[u64; 2]| (1..=10).contains(&tries) && (time == 0 || time >= least_time);
    let finding = match limits.min_by_key(is_strict).filter(|_| lacking.is_empty()) {
        Some(limit @ [tries, time]) => Finding::judged(
            is_strict(&limit),
            format!("deny = {tries}, unlock_time = {time}"),
        ),
        None => Finding::judged(
            false,
            format!("nothing counts them in {}", text::list(lacking)),
        ),
    };
    Ok(finding.fixed_by([fix]))
}

fn length(facts: &Facts) -> Result<Finding, Problem> {
    let finding = match password_line(report(facts)?, "pwquality")
        .map(|line| policy::pwquality_values(line, &setup(facts.view)))
    {
        None => Finding::judged(false, "passwd doesn't run pam_pwquality"),
        Some(values)
            if values
                .number("enforcing")
                .is_some_and(|(number, _)| number == 0) =>
        {
            return Ok(Finding::judged(
                false,
                "enforcing = 0, so pam_pwquality only advises",
            ));
        }
        Some(values) => {
            // Each credit counts as a character.
            let credits: u64 = ["dcredit", "ucredit", "lcredit", "ocredit"]
                .iter()
                .filter_map(|key| Some(values.number(key)?.0))
                .sum();
            let least = values
                .number("minlen")
                .map_or(8, |(number, _)| number)
                .saturating_sub(credits);
            let finding =
                Finding::judged(least >= 12, format!("minlen, less its credits, is {least}"));
            return Ok(finding.fixed_by([format!("pam pwquality --minlen {}", 14 + credits)]));
        }
    };
    Ok(finding
        .fixed_by(["pam pwquality --minlen 14"])
        .needing("libpam-pwquality", has_module("pam_pwquality.so")))
}

fn hash(facts: &Facts) -> Result<Finding, Problem> {
    let Some(line) = password_line(report(facts)?, "unix") else {
        return Ok(Finding::absent("passwd doesn't use pam_unix"));
    };
    let default = keyed::get(
        &facts.view.text_or_empty(LOGIN_DEFS.as_ref())?,
        "ENCRYPT_METHOD",
    )
    .unwrap_or("des")
    .to_ascii_lowercase();
    let method = line
        .entry
        .arguments()
        .filter(|word| is_among(word, ALL_HASH_METHODS))
        .last()
        .unwrap_or(&default);
    Ok(Finding::judged(
        is_among(method, "sha512 blowfish bcrypt yescrypt gost_yescrypt"),
        format!("pam_unix uses {method}"),
    )
    .fixed_by(["access password-policy --hash-method sha512"]))
}

fn mask(facts: &Facts) -> Result<Finding, Problem> {
    let masks = umask::by_service(facts.view)?;
    if masks.is_empty() {
        return Ok(Finding::absent("no login uses PAM"));
    }
    let evidence: Vec<_> = masks
        .iter()
        .map(|(service, mask)| {
            mask.map_or(format!("{service} sets no umask"), |mask| {
                format!("{service} sets {mask:03o}")
            })
        })
        .collect();
    Ok(Finding::judged(
        masks
            .iter()
            .all(|(_, mask)| mask.is_some_and(|mask| mask & 0o027 == 0o027)),
        evidence.join("; "),
    )
    .fixed_by(["harden umask 027"]))
}
