//! Plans setting kernel settings, now and at boot.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Result, bail};

use crate::core::base::problem::Problem;
use crate::core::base::text::{self, quoted};
use crate::core::base::tree::Tree;
use crate::core::journal::Journal;
use crate::core::model::sysctl;
use crate::core::pipeline::{Plan, Planner, Reach};
use crate::core::step::Assessment;
use crate::core::step::sysctl::SysctlStep;
use crate::core::view::{self, FirewallManager, View};

const DROP_IN: &str = "/etc/sysctl.d/99-handrail.conf";
const REDIRECTS: &str = "net.ipv4.conf.all.accept_redirects";
const LONGEST_VALUE: usize = 4000;

/// A kernel setting's key, and the value that it is to have.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    key: String,
    value: String,
}

impl FromStr for Setting {
    type Err = Problem;

    fn from_str(assignment: &str) -> Result<Self, Problem> {
        let is_key = |key: &str| {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-:@+*?".contains(c);
            key.split(['.', '/'])
                .all(|part| !part.is_empty() && part.chars().all(is_plain))
        };
        let is_value = |value: &str| {
            value.len() <= LONGEST_VALUE
                && !value.contains(|c| c != '\t' && text::is_unprintable(c))
        };
        let parts = assignment
            .split_once('=')
            .map(|(key, value)| (key.trim(), value.trim()));
        let Some((key, value)) = parts.filter(|&(key, value)| is_key(key) && is_value(value))
        else {
            return Err(Problem::invalid(format!(
                "{} is not a setting and one line of value",
                quoted(assignment)
            ))
            .hint("write KEY=VALUE, as in net.ipv4.tcp_syncookies=1"));
        };
        if ["_key", "_secret"]
            .iter()
            .any(|end| key.to_ascii_lowercase().ends_with(end))
        {
            return Err(Problem::invalid(format!(
                "{key} is a secret, which must stay out of the journal"
            ))
            .hint("set it with sysctl -p FILE"));
        }
        // Written anew, since the kernel would read 010 as octal.
        let numbers: Result<Vec<_>, _> = value
            .split_whitespace()
            .map(|word| word.parse::<i128>().map(|number| number.to_string()))
            .collect();
        let value = numbers.map_or_else(|_| value.replace('\t', " "), |numbers| numbers.join(" "));
        // An interface's name keeps its case, and may exist only in the target.
        let mut parts: Vec<_> = sysctl::normal_key(key)
            .split('.')
            .map(String::from)
            .collect();
        let names_an_interface = |parts: &[String], place| {
            place == 3
                && parts[0] == "net"
                && text::is_among(&parts[2], "conf neigh")
                && !text::is_among(&parts[3].to_ascii_lowercase(), "all default")
        };
        for place in 0..parts.len() {
            if !names_an_interface(&parts, place) {
                parts[place].make_ascii_lowercase();
            }
        }
        // So does any other key that the kernel spells so.
        let key = Some(sysctl::normal_key(key))
            .filter(|key| view::is_a_sysctl(key))
            .unwrap_or_else(|| parts.join("."));
        Ok(Self { key, value })
    }
}

impl Setting {
    fn changes_others(&self, view: &View) -> bool {
        !view
            .sysctls_set_along_with(&self.key, &self.value)
            .is_empty()
    }
}

/// A request to set kernel settings now, and with `persist` at every boot too.
pub struct Sysctl {
    pub settings: Vec<Setting>,
    pub persist: bool,
}

impl Planner for Sysctl {
    fn name(&self) -> &'static str {
        "harden sysctl"
    }

    fn reach(&self) -> Reach {
        if !self.persist
            && self
                .settings
                .iter()
                .all(|setting| setting.key.starts_with("net."))
        {
            Reach::AnyTarget
        } else {
            Reach::ThisHost
        }
    }

    fn plan(&self, plan: &mut Plan, _: &Journal) -> Result<()> {
        let settings = self.spelt_out(plan.view())?;
        Self { settings, ..*self }.plan_each(plan)
    }
}

impl Sysctl {
    /// With the keys that each pattern stands for. As in sysctl.d, a key that is named wins over a pattern.
    fn spelt_out(&self, view: &View) -> Result<Vec<Setting>, Problem> {
        let mut all = Vec::new();
        for setting in &self.settings {
            if !setting.key.contains(['*', '?']) {
                all.push(setting.clone());
                continue;
            }
            let mut keys = view.sysctls_like(&setting.key);
            if keys.is_empty() {
                let message = format!(
                    "no kernel setting that can be set is like {}",
                    quoted(&setting.key)
                );
                return Err(Problem::invalid(message)
                    .hint("`sysctl -a` lists them; a * stands for one part of a key"));
            }
            keys.retain(|key| self.settings.iter().all(|named| named.key != *key));
            all.extend(keys.into_iter().map(|key| Setting {
                key,
                value: setting.value.clone(),
            }));
        }
        Ok(all)
    }

    fn plan_each(&self, plan: &mut Plan) -> Result<()> {
        // Those that change others go first, so that the others end as they were asked to.
        let mut settings = self.settings.clone();
        let before = plan.view().clone();
        settings.sort_by_key(|setting| !setting.changes_others(&before));
        for Setting { key, value } in &settings {
            if self
                .settings
                .iter()
                .any(|other| other.key == *key && other.value != *value)
            {
                bail!(
                    Problem::invalid(format!("{key} is given two values")).hint("give one of them")
                );
            }
            if plan.push(SysctlStep::setting(key, value))?.is_some() {
                plan.require(plan.view().require_writable_sysctl(key));
            }
        }
        for Setting { key, value } in &settings {
            if matches!(
                SysctlStep::setting(key, value).assess(plan.view()),
                Assessment::Needed(_)
            ) {
                bail!(
                    Problem::invalid(format!(
                        "another of these settings would change {key} from {value} again"
                    ))
                    .hint("give only one of the two")
                );
            }
        }
        self.warn_of_redirects(&before, plan);
        if self.persist {
            self.write_drop_in(plan)?;
            let overridden = self.overridden(plan.view());
            plan.findings.warnings.extend(overridden);
        }
        Ok(())
    }

    /// For now and for every boot. Each is `KEY=VALUE`.
    pub fn lasting<'s>(settings: impl IntoIterator<Item = &'s str>) -> Result<Self, Problem> {
        Ok(Self {
            settings: settings
                .into_iter()
                .map(str::parse)
                .collect::<Result<_, _>>()?,
            persist: true,
        })
    }

    fn warn_of_redirects(&self, before: &View, plan: &mut Plan) {
        let is_on = |view: &View| {
            matches!(
                SysctlStep::setting(REDIRECTS, "1").assess(view),
                Assessment::InEffect(_)
            )
        };
        if !is_on(before)
            && is_on(plan.view())
            && self.settings.iter().all(|setting| setting.key != REDIRECTS)
        {
            plan.findings.warnings.push(format!(
                "the kernel turns on {REDIRECTS} along with this; to keep it off, add {REDIRECTS}=0"
            ));
        }
    }

    fn write_drop_in(&self, plan: &mut Plan) -> Result<()> {
        let present = plan.view().text(DROP_IN.as_ref())?;
        let before = plan.step_count();
        plan.write(
            DROP_IN.as_ref(),
            &with_settings(present.as_deref(), &self.settings, plan.view()),
        )?;
        if plan.step_count() > before {
            plan.require_root(&format!("writing {DROP_IN}"));
        }
        Ok(())
    }

    /// A warning for each setting that something read later at boot gives another value.
    fn overridden(&self, view: &View) -> Vec<String> {
        let own = Path::new(DROP_IN);
        let is_later = |path: &Path| {
            path.file_name() > own.file_name() || !path.with_file_name("").ends_with("sysctl.d")
        };
        let mut later = Vec::new();
        for path in view
            .sysctl_boot_files()
            .into_iter()
            .filter(|path| is_later(path))
        {
            let text = view.text_or_empty(&path).unwrap_or_default();
            later.extend(
                sysctl::settings(&text).map(|setting| (path.display().to_string(), setting)),
            );
        }
        later.extend(
            view.ufw_sysctls()
                .into_iter()
                .filter(|_| view.firewall_manager() == Some(FirewallManager::Ufw))
                .map(|setting| ("ufw's sysctl.conf".to_owned(), setting)),
        );

        let warning = |Setting { key, value }: &Setting| {
            let (file, last) = later.iter().rev().find_map(|(file, (other, its_value))| {
                let mut all = view
                    .sysctls_set_along_with(other, its_value)
                    .into_iter()
                    .chain([(other.clone(), its_value.clone())]);
                Some((file, all.find(|(affected, _)| affected == key)?.1))
            })?;
            (last != *value).then(|| {
                format!(
                    "{file} is read later at boot, and would override {key} with {last}; remove \
                     that line"
                )
            })
        };
        self.settings.iter().filter_map(warning).collect()
    }
}

/// Other lines stay as they are.
fn with_settings(present: Option<&str>, settings: &[Setting], view: &View) -> String {
    let mut lines: Vec<String> = present
        .unwrap_or("# Written by: handrail harden sysctl --persist")
        .lines()
        .map(Into::into)
        .collect();
    for setting @ Setting { key, value } in settings {
        let wanted = format!("{key} = {value}");
        let mut is_there = false;
        for line in &mut lines {
            let found = sysctl::settings(line).find(|(other, _)| other == key);
            is_there |= found.is_some();
            if found.is_some_and(|(_, other)| other != *value) {
                line.clone_from(&wanted);
            }
        }
        let first_setting = lines
            .iter()
            .position(|line| sysctl::settings(line).next().is_some());
        if !is_there {
            lines.insert(
                first_setting
                    .filter(|_| setting.changes_others(view))
                    .unwrap_or(lines.len()),
                wanted,
            );
        }
    }
    lines.join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_is_read_in_any_of_sysctls_spellings() {
        for text in [
            "net.ipv4.tcp_rmem=1 2 3",
            " net/ipv4/tcp_rmem = 1\t2  3 ",
            "NET.IPv4.TCP_RMEM=01 2 3",
        ] {
            assert_eq!(
                text.parse(),
                Ok(Setting {
                    key: "net.ipv4.tcp_rmem".into(),
                    value: "1 2 3".into()
                })
            );
        }
        for bad in [
            "",
            "a",
            "=1",
            "../../etc/passwd=x",
            "/etc/passwd=x",
            "a..b=1",
            "a b=1",
            "a=1\nb=2",
        ] {
            assert!(bad.parse::<Setting>().is_err(), "{bad}");
        }
    }

    #[test]
    fn a_drop_in_keeps_its_other_lines() {
        let content_store = crate::core::store::ContentStore::unused();
        let view = View::in_memory(&content_store);
        let settings = ["a.b=1", "c.d=2", "e.f=3"].map(|text| text.parse().unwrap());
        let written = with_settings(Some("# mine\na/b=0\nx.y=9\n-c.d=2"), &settings, &view);
        assert_eq!(written, "# mine\na.b = 1\nx.y=9\n-c.d=2\ne.f = 3\n");
        assert_eq!(with_settings(Some(&written), &settings, &view), written);
    }
}
