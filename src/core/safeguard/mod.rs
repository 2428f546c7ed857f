//! The checks that run before every change.

mod concerns;
mod probes;
mod survey;

pub use concerns::App;
pub use survey::{Finding, Survey};

use crate::core::safety::{BlockerCode, Safety};
use crate::core::text::{self, quoted};

const SHELL_METACHARACTERS: &str = ";&|`$<>(){}[]*?!#~\\\"'";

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
