//! `cmdfilter`: keeps commands that hang a console away from lab devices.

mod rules;
mod run;

use anyhow::Result;

pub use self::rules::{
    Judged, ListedRule, RuleList, SuggestRequest, SuggestedRule, Suggestions, Verdicts, add_rule,
    adopt, list, suggest, test,
};
pub use self::run::{DeviceResult, RunRequest, RunResult, Script, run};
use super::Context;
use crate::core::base::text::quoted;
use crate::core::ops::cmdfilter::{Layers, Rules};

fn load(context: &Context, layers: Layers) -> Result<Rules> {
    let rules = layers.load()?;
    if rules.filter.rules().is_empty() {
        let warning = "the list has no patterns, so every command is allowed";
        context.caller.warning(warning);
    }
    for rule in rules
        .filter
        .rules()
        .iter()
        .filter(|rule| rule.looks_like_a_regex())
    {
        context.caller.warning(&format!(
            "{}: {} is taken as plain words, and so may match nothing; a regex belongs in a \
             TOML policy, as regex = '…'",
            rule.source.as_deref().unwrap_or_default(),
            quoted(&rule.pattern)
        ));
    }
    Ok(rules)
}
