//! The checks that run before every change.

mod access;
mod concerns;
mod impact;
mod lockout;
mod login;
mod probes;
mod rules;
mod survey;
mod tunnel;

pub use access::{check_access, is_ssh_server};
pub use concerns::App;
pub use lockout::{Leeway, Protected, Watch};
pub use login::check_logins;
pub use survey::{Finding, Survey};

use crate::core::netfilter::Family;
use crate::core::safety::{BlockerCode, Safety};
use crate::core::step::{Step, View};
use crate::core::text::{self, quoted};

const SHELL_METACHARACTERS: &str = ";&|`$<>(){}[]*?!#~\\\"'";

/// Whom `stages` would cut off. Returns what to look at again once they are applied.
pub fn check_firewall(
    before: &View,
    stages: &[(Step, View)],
    protect: &[Protected],
    leeway: Leeway,
    survey: &mut Survey,
    safety: &mut Safety,
) -> Watch {
    let is_touched =
        |&family: &Family| stages.iter().any(|(step, _)| step.touches_firewall(family));
    let families: Vec<_> = Family::ALL.into_iter().filter(is_touched).collect();
    let watch = Watch::check(before, stages, &families, protect, leeway, safety);
    if let Err(problem) = impact::check(before, stages, &families, survey, safety) {
        safety
            .unchecked
            .push(format!("impact on other connections: {problem}"));
    }
    rules::check(before, stages, &families, safety);
    watch
}

/// The applications that an operation of this name may affect.
pub fn check_operation(name: &str, survey: &mut Survey) -> Safety {
    let mut safety = Safety::default();
    if name.trim().is_empty()
        || name.contains(|c| SHELL_METACHARACTERS.contains(c) || text::is_unprintable(c))
    {
        let fault = if name.trim().is_empty() {
            "is empty".into()
        } else {
            format!("{} holds shell metacharacters", quoted(name))
        };
        safety.block(
            BlockerCode::INVALID_OPERATION,
            format!("the operation name {fault}"),
            "name it in plain words, as in: firewall add",
        );
        return safety;
    }
    check_apps(
        App::ALL.into_iter().filter(|app| app.is_concerned_by(name)),
        survey,
    )
}

pub fn check_apps(apps: impl IntoIterator<Item = App>, survey: &mut Survey) -> Safety {
    let mut safety = Safety::default();
    for app in apps {
        let Finding { signs, failure } = survey.finding(app);
        if let Some(signs) = signs {
            safety.impacted_apps.push(app.name().into());
            safety.warnings.push(format!("{} ({signs})", app.warning()));
        }
        if let Some(failure) = failure {
            safety
                .warnings
                .push(format!("the probe for {} failed: {failure}", app.name()));
        }
    }
    safety
}
