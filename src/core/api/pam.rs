//! `pam check`: who gets in by each service.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;

use super::{Context, Response, exit_of_check};
use crate::core::base::problem::{Exit, Problem};
use crate::core::base::text::{self, quoted};
use crate::core::host::daemons::pam;
use crate::core::model::pam::{Answer, Finding, Report, ServiceReport, Setup, Severity};

/// What to check.
pub struct CheckRequest {
    /// Empty for all.
    pub services: Vec<String>,
    /// A folder to check in place of `/etc/pam.d`, with this host's modules.
    pub folder: Option<PathBuf>,
    /// Whether to give the walk through each stack.
    pub explain: bool,
}

/// Who gets in.
#[derive(Serialize)]
pub struct Checked {
    /// The worst answer of any service.
    pub right_password: Answer,
    /// The worst answer of any service.
    pub wrong_password: Answer,
    pub findings: Vec<Finding>,
    pub services: Vec<CheckedService>,
}

/// Who gets in by one service.
#[derive(Serialize)]
pub struct CheckedService {
    pub service: String,
    /// False for one like cron, whose answers don't count.
    pub takes_a_password: bool,
    pub right_password: Answer,
    pub wrong_password: Answer,
    pub findings: Vec<Finding>,
    /// Only if the request asks to explain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub walks: Option<Vec<Walk>>,
    /// The first line that an unknown answer depends on.
    #[serde(skip)]
    pub doubt: Option<String>,
}

/// The way that one password takes through one stack.
#[derive(Serialize)]
pub struct Walk {
    /// `right` or `wrong`.
    pub password: &'static str,
    /// The stack, such as `auth`.
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub passes: bool,
    pub lines: Vec<WalkedLine>,
}

/// A line that a walk meets.
#[derive(Serialize)]
pub struct WalkedLine {
    #[serde(with = "text::any_path")]
    pub file: PathBuf,
    pub line: usize,
    pub text: String,
    /// What its module returns.
    pub returns: &'static str,
    /// What its control makes of that.
    pub action: String,
}

impl Response for Checked {
    fn exit(&self) -> Exit {
        let is_critical = |finding: &Finding| finding.severity == Severity::Critical;
        exit_of_check(self.findings.iter().any(is_critical))
    }
}

/// Says whether the right password gets in, and whether a wrong one does.
pub fn check(context: &Context, request: &CheckRequest) -> Result<Checked> {
    if context.is_elsewhere() {
        bail!(
            Problem::invalid("pam check works only on the local host")
                .hint("copy the other's /etc/pam.d here, and name it with --dir")
        );
    }
    context.look(|view| {
        let mut setup = pam::setup(view);
        if let Some(folder) = &request.folder {
            setup.security = security_beside(folder).unwrap_or(setup.security);
            setup.folders = vec![folder.clone()];
            setup.sshd_services.clear();
        }
        let report = Report::of(&setup, &names(context, &request.services, &setup)?)?;
        let (right_password, wrong_password) = report.worst_case();
        let services = report.services.into_iter();
        Ok(Checked {
            right_password,
            wrong_password,
            findings: report.findings,
            services: services
                .map(|service| checked(service, &setup, request.explain))
                .collect(),
        })
    })
}

/// A copy of `/etc/pam.d` may come with one of `/etc/security`.
fn security_beside(folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok()?;
    let security = folder.with_file_name("security");
    (folder.ends_with("pam.d") && security.is_dir()).then_some(security)
}

/// The services' names, as libpam looks them up.
fn names(context: &Context, services: &[String], setup: &Setup) -> Result<Vec<String>, Problem> {
    let folders = setup.folders.iter();
    let present: Vec<_> = folders.flat_map(|path| setup.tree.names_in(path)).collect();
    let folder = text::shown_path(&setup.folders[0]);
    if present.is_empty() {
        let cause = match setup.folders[0].read_dir() {
            Ok(_) => "it has no files".into(),
            Err(error) => error.to_string(),
        };
        return Err(Problem::invalid(format!("can't check {folder}: {cause}"))
            .hint("name a folder like /etc/pam.d"));
    }
    let mut names = Vec::new();
    for service in services {
        let name = service.trim().rsplit('/').next().unwrap_or_default();
        let name = name.to_lowercase();
        if !present.contains(&name) {
            context.caller.warning(&format!(
                "{folder} has no {}, so libpam would use 'other'",
                quoted(&name)
            ));
        }
        names.push(name);
    }
    Ok(names)
}

fn checked(service: ServiceReport, setup: &Setup, explain: bool) -> CheckedService {
    let answers = [service.right_password, service.wrong_password];
    let is_in_doubt = service.takes_a_password && answers.contains(&Answer::Unknown);
    let doubts = is_in_doubt.then(|| service.doubts(setup));
    CheckedService {
        walks: explain.then(|| walks(&service, setup)),
        doubt: doubts.into_iter().flatten().next(),
        service: service.name,
        takes_a_password: service.takes_a_password,
        right_password: service.right_password,
        wrong_password: service.wrong_password,
        findings: service.findings,
    }
}

fn walks(service: &ServiceReport, setup: &Setup) -> Vec<Walk> {
    let mut walks = Vec::new();
    for (password, is_right) in [("right", true), ("wrong", false)] {
        for walk in service.walks(is_right, setup) {
            let lines = walk.lines.into_iter();
            let lines = lines.map(|(handler, returns, action)| WalkedLine {
                file: handler.file.to_path_buf(),
                line: handler.entry.line,
                text: handler.entry.text.clone(),
                returns,
                action,
            });
            walks.push(Walk {
                password,
                kind: walk.kind.name(),
                passes: walk.passes,
                lines: lines.collect(),
            });
        }
    }
    walks
}
