//! `handrail access`

use chrono::NaiveDate;
use clap::{ArgGroup, Args, Subcommand, ValueHint};

use crate::cli::request::Request;
use crate::core::base::problem::Problem;
use crate::core::base::text::quoted;
use crate::core::model::accounts::Field;
use crate::core::model::sshd::Wish;
use crate::core::ops::access::{self, HASH_METHODS};

/// Change sshd, password ageing and shells
#[derive(Args)]
#[command(after_help = "Example:\n  sudo handrail access ssh PasswordAuthentication=no")]
pub struct Access {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Set sshd's options where they take effect, and reload it
    #[command(
        after_help = "Examples:\n  sudo handrail access ssh --baseline --revert-after 2m\n  \
            sudo handrail access ssh MaxAuthTries=3 'AllowUsers=alice bob'\n  \
            sudo handrail access ssh AllowUsers+=carol --unset X11Forwarding"
    )]
    Ssh {
        /// Keys only, no root, and tighter limits; settings given too win
        #[arg(long)]
        baseline: bool,
        /// Take this key out, so that sshd's default holds; may be repeated
        #[arg(long, value_name = "KEY", value_delimiter = ',')]
        unset: Vec<String>,
        /// For a list, KEY+=VALUE adds to it and KEY-=VALUE takes from it
        #[arg(value_name = "KEY=VALUE", required_unless_present_any = ["baseline", "unset"])]
        settings: Vec<Wish>,
    },
    PasswordPolicy(PasswordPolicy),
    /// Take an account's shell away, or give it another
    #[command(after_help = "Examples:\n  sudo handrail access shell games\n  \
            sudo handrail access shell bob --shell /bin/bash")]
    Shell {
        #[arg(value_hint = ValueHint::Username)]
        user: String,
        /// The new shell [default: nologin]
        #[arg(long, value_name = "PATH", value_hint = ValueHint::ExecutablePath)]
        shell: Option<String>,
    },
}

/// Set password ageing and the hash method, for new accounts or for one user
#[derive(Args)]
#[command(override_usage = "handrail access password-policy <OPTIONS>")]
#[command(group(ArgGroup::new("policy").required(true).multiple(true)))]
#[command(after_help = "Examples:\n  \
        sudo handrail access password-policy --max-days 365 --hash-method yescrypt\n  \
        sudo handrail access password-policy --user bob --expire 2030-01-31")]
struct PasswordPolicy {
    /// Change this account, and not the defaults
    #[arg(long, value_hint = ValueHint::Username)]
    user: Option<String>,
    /// How long a password lasts, or never
    #[arg(
        long,
        group = "policy",
        value_name = "DAYS",
        value_parser = days,
        allow_negative_numbers = true
    )]
    max_days: Option<Days>,
    /// How soon it may be changed again
    #[arg(
        long,
        group = "policy",
        value_name = "DAYS",
        value_parser = days,
        allow_negative_numbers = true
    )]
    min_days: Option<Days>,
    /// How long before its end the user is warned
    #[arg(
        long,
        group = "policy",
        value_name = "DAYS",
        value_parser = days,
        allow_negative_numbers = true
    )]
    warn_days: Option<Days>,
    /// How long after its end it can still be changed
    #[arg(
        long,
        group = "policy",
        value_name = "DAYS",
        value_parser = days,
        allow_negative_numbers = true
    )]
    inactive_days: Option<Days>,
    /// The day on which the account ends, or never
    #[arg(long, group = "policy", value_name = "DATE", value_parser = date, requires = "user")]
    expire: Option<Days>,
    /// How new passwords are hashed
    #[arg(
        long,
        alias = "encrypt-method",
        group = "policy",
        value_name = "METHOD",
        value_parser = HASH_METHODS,
        ignore_case = true,
        conflicts_with = "user"
    )]
    hash_method: Option<String>,
}

/// `None` is no limit.
#[derive(Clone, Copy)]
struct Days(Option<u32>);

fn days(text: &str) -> Result<Days, Problem> {
    match text.trim().to_ascii_lowercase().as_str() {
        "never" | "-1" => Ok(Days(None)),
        number => number
            .parse()
            .ok()
            .filter(|days| *days <= 99_999)
            .map(|days| Days(Some(days)))
            .ok_or_else(|| {
                Problem::invalid(format!("{} is not a number of days", quoted(text)))
                    .hint("give from 0 to 99999, or never")
            }),
    }
}

fn date(text: &str) -> Result<Days, Problem> {
    if text.trim().eq_ignore_ascii_case("never") {
        return Ok(Days(None));
    }
    let day = text
        .trim()
        .parse::<NaiveDate>()
        .ok()
        .and_then(|date| u32::try_from(date.to_epoch_days()).ok())
        .filter(|day| *day > 0);
    day.map(|day| Days(Some(day))).ok_or_else(|| {
        Problem::invalid(format!("{} is not a date", quoted(text)))
            .hint("write it like 2030-01-31, or: never")
    })
}

impl Access {
    pub fn request(self) -> Request {
        match self.action {
            Action::Ssh {
                baseline,
                settings,
                unset,
            } => Request::change(access::Ssh {
                baseline,
                settings,
                unset,
            }),
            Action::Shell { user, shell } => Request::change(access::Shell { user, shell }),
            Action::PasswordPolicy(policy) => {
                let given = [
                    (Field::MinDays, policy.min_days),
                    (Field::MaxDays, policy.max_days),
                    (Field::WarnDays, policy.warn_days),
                    (Field::InactiveDays, policy.inactive_days),
                    (Field::Expiry, policy.expire),
                ];
                let ageing = given
                    .into_iter()
                    .filter_map(|(field, days)| Some((field, days?.0)))
                    .collect();
                Request::change(access::PasswordPolicy {
                    user: policy.user,
                    ageing,
                    hash_method: policy.hash_method,
                })
            }
        }
    }
}
