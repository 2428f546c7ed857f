//! Plans changing sshd's settings, and reloading it.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indexmap::IndexMap;

use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text::{is_among, printable, quoted};
use crate::core::base::tree::{self, Tree};
use crate::core::journal::Journal;
use crate::core::model::sshd::{Config, Effective, Setting, Wish, granted};
use crate::core::pipeline::{Plan, Planner};
use crate::core::step::reloader::Reloader;
use crate::core::view::{Server, View};

/// Forwarding stays on, since remote editors and jump hosts need it.
const BASELINE: &str = "PermitRootLogin=no PasswordAuthentication=no \
    KbdInteractiveAuthentication=no PermitEmptyPasswords=no HostbasedAuthentication=no \
    IgnoreRhosts=yes \
    PermitUserEnvironment=no X11Forwarding=no MaxAuthTries=4 MaxStartups=10:30:60 \
        LoginGraceTime=60 ClientAliveInterval=300 ClientAliveCountMax=3 LogLevel=VERBOSE";

/// What sshd's complaints call a file of the given settings alone.
const SETTINGS: &str = "the settings";

/// A request to give sshd the baseline's settings, the user's own, or both.
pub struct Ssh {
    pub baseline: bool,
    pub settings: Vec<Wish>,
    /// The keys that are to have their defaults.
    pub unset: Vec<String>,
}

/// A view with some files rewritten.
struct Draft<'d> {
    view: &'d dyn Tree,
    files: IndexMap<PathBuf, String>,
}

impl Tree for Draft<'_> {
    fn text(&self, path: &Path) -> Result<Option<String>, Problem> {
        self.files
            .get(path)
            .map_or_else(|| self.view.text(path), |text| Ok(Some(text.clone())))
    }

    fn names_in(&self, folder: &Path) -> Vec<String> {
        let own = self
            .files
            .keys()
            .filter(|path| path.parent() == Some(folder))
            .filter_map(|path| Some(path.file_name()?.to_str()?.to_owned()));
        std::collections::BTreeSet::from_iter(self.view.names_in(folder).into_iter().chain(own))
            .into_iter()
            .collect()
    }
}

impl Planner for Ssh {
    fn name(&self) -> &'static str {
        "access ssh"
    }

    fn plan(&self, plan: &mut Plan, _: &Journal) -> Result<()> {
        let view = plan.view().clone();
        let baseline = BASELINE
            .split(' ')
            .map(str::parse)
            .collect::<Result<Vec<Setting>, _>>()?;
        let server = view.sshd();
        let mut draft = Draft {
            view: &view,
            files: IndexMap::new(),
        };
        let mut config = Config::read(&server.main_file(&view), &draft)?;
        // A broken configuration may be what is being put right.
        let present = match view.sshd_settings(&config, None) {
            Err(refusal) if refusal.code == ErrorCode::SshdRefuses && !config.files.is_empty() => {
                Default::default()
            }
            present => present?,
        };
        let own = granted(&self.settings, &config, &present)?;
        let mut wanted = by_key(&own, if self.baseline { &baseline } else { &[] })?;
        for key in &self.unset {
            let name = format!("{key}=-").parse::<Setting>()?.name();
            if self
                .settings
                .iter()
                .any(|wish| wish.setting().name() == name)
            {
                bail!(
                    Problem::invalid(format!("{key} is both set and unset"))
                        .hint("keep one of the two")
                );
            }
            wanted.shift_remove(&name);
            let changed = config.without(&name);
            if changed.is_empty() {
                plan.note(format!("no line sets {key} for everybody"));
                continue;
            }
            require_effect(&name, key, &view)?;
            draft.files.extend(
                changed
                    .into_iter()
                    .map(|(path, text)| (tree::own_copy(&path), text)),
            );
            config = Config::read(&server.main_file(&draft), &draft)?;
        }
        for wish in &self.settings {
            let Setting { key, value } = wish.setting();
            let name = wish.setting().name();
            if matches!(wish, Wish::Add(_))
                && is_among(&name, "allowusers allowgroups")
                && present.all(&name).is_empty()
            {
                plan.findings.warnings.push(format!(
                    "{key} was not set, so this lets in nobody but {value}"
                ));
            }
        }
        let meant = as_sshd_spells(&wanted, &present, &view)?;
        for (name, settings) in wanted
            .iter()
            .filter(|(name, _)| present.all(name) != meant.all(name))
        {
            require_effect(name, &settings[0].key, &view)?;
            let changed = config.setting(settings).into_iter();
            draft
                .files
                .extend(changed.map(|(path, text)| (tree::own_copy(&path), text)));
            config = Config::read(&server.main_file(&draft), &draft)?;
        }
        let result = view.sshd_settings(&config, None).map_err(as_bad_input)?;
        if let Some((name, settings)) = wanted
            .iter()
            .find(|(name, _)| result.all(name) != meant.all(name))
        {
            let message = format!(
                "{} would still be {}",
                settings[0].key,
                quoted(&result.all(name).join(" "))
            );
            bail!(
                Problem::failed(ErrorCode::Overridden, message)
                    .hint("look for it on sshd's command line, and under Match all")
            );
        }
        for line in config.lines.iter().filter(|line| {
            wanted.contains_key(&line.key) && result.get(&line.key) != Some(&line.value)
        }) {
            let place = line.place();
            let key = &wanted[&line.key][0].key;
            let value = printable(&line.value);
            plan.findings
                .warnings
                .extend(line.condition.iter().map(|condition| {
                    format!(
                        "{place}: under Match {}, {key} stays {value}",
                        printable(condition)
                    )
                }));
        }
        if wanted
            .keys()
            .any(|name| is_among(name, "ciphers macs kexalgorithms hostkeyalgorithms hostkey"))
            && !draft.files.is_empty()
        {
            plan.findings
                .unchecked
                .push("whether your SSH client accepts those algorithms or host keys".into());
        }
        let tries = |config: &Effective| config.get("maxauthtries")?.parse::<u32>().ok();
        if let Some(fewer) =
            tries(&result).filter(|&new| tries(&present).is_some_and(|old| new < old))
        {
            plan.findings.unchecked.push(format!(
                "whether the right key is among the first {fewer} that your SSH client offers"
            ));
        }
        write(plan, draft.files, (*server).clone())
    }
}

/// By the names that `sshd -T` has for them. The user's `own` beat the baseline.
fn by_key<'s>(
    own: &'s [Setting],
    baseline: &'s [Setting],
) -> Result<IndexMap<String, Vec<&'s Setting>>, Problem> {
    let mut named = IndexMap::<_, Vec<_>>::new();
    own.iter()
        .for_each(|setting| named.entry(setting.name()).or_default().push(setting));
    if let Some(twice) = named
        .values()
        .find(|settings| settings.len() > 1 && !settings[0].adds_up())
    {
        return Err(Problem::invalid(format!("{} is given twice", twice[0].key))
            .hint("keep one of the two"));
    }
    Ok(baseline
        .iter()
        .map(|setting| (setting.name(), vec![setting]))
        .chain(named)
        .collect())
}

fn require_effect(name: &str, key: &str, view: &View) -> Result<(), Problem> {
    if is_among(name, "port listenaddress addressfamily") && view.sshds_socket_ports().is_some() {
        return Err(Problem::invalid(format!(
            "{key} has no effect here, since systemd listens for sshd"
        ))
        .hint("change its socket: systemctl edit ssh.socket"));
    }
    Ok(())
}

fn as_bad_input(problem: Problem) -> Problem {
    if problem.code == ErrorCode::SshdRefuses {
        Problem {
            hint: problem.hint,
            ..Problem::invalid(
                problem
                    .message
                    .split(&format!(" {SETTINGS}: terminating"))
                    .next()
                    .unwrap_or_default(),
            )
        }
    } else {
        problem
    }
}

/// What sshd makes of the settings when nothing else has a say.
fn as_sshd_spells(
    wanted: &IndexMap<String, Vec<&Setting>>,
    present: &Effective,
    view: &View,
) -> Result<Effective, Problem> {
    // It needs these to pass its own test, or to spell the others.
    let context = ["hostkey", "port", "usepam"]
        .into_iter()
        .filter(|name| !wanted.contains_key(*name));
    let context = context.flat_map(|name| {
        present
            .all(name)
            .iter()
            .map(move |value| format!("{name} {value}\n"))
    });
    let path = PathBuf::from(SETTINGS);
    let draft = Draft {
        view,
        files: [(
            path.clone(),
            wanted
                .values()
                .flatten()
                .map(|setting| setting.line())
                .chain(context)
                .collect(),
        )]
        .into(),
    };
    let meant = view
        .sshd_settings_alone(&Config::read(&path, &draft)?)
        .map_err(as_bad_input)?;
    match wanted.iter().find(|(name, _)| meant.all(name).is_empty()) {
        Some((_, settings)) => Err(Problem::invalid(format!(
            "this sshd ignores {}",
            settings[0].key
        ))
        .hint("leave it out; for the keys, see: man sshd_config")),
        None => Ok(meant),
    }
}

fn write(plan: &mut Plan, files: IndexMap<PathBuf, String>, server: Server) -> Result<()> {
    if files.is_empty() {
        plan.note("sshd's configuration already says so");
        return Ok(());
    }
    if !server.is_running() {
        plan.note("sshd is not running, so this counts from its next start");
    }
    plan.write_for(Reloader::Sshd(server), 0o600, &Vec::from_iter(files))?;
    Ok(())
}
