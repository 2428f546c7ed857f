//! What the checks on logging in share: each step that writes files, and who has to get back in.

use std::cell::{Cell, LazyCell};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Proposal, RiskPolicy};
use crate::core::base::findings::Findings;
use crate::core::base::problem::Problem;
use crate::core::base::tree::Tree;
use crate::core::model::netfilter::trace::Tuple;
use crate::core::step::Step;
use crate::core::view::{Resource, View};

/// What can answer otherwise tomorrow, or on the host, than it does in a twin today.
const BEYOND_A_TRIAL: &str = "pam_time pam_lastlog pam_selinux pam_sepermit pam_sss pam_ldap pam_krb5 \
    pam_winbind pam_radius pam_tacplus pam_duo pam_yubico pam_oath pam_u2f pam_google_authenticator";

/// One step that writes files, and the states around it.
pub struct FileChange<'c, 'h> {
    /// The host before the step's command, or before its line of a plan file.
    pub before: &'c View<'h>,
    pub after: &'c View<'h>,
    /// The host after the whole plan.
    pub last: &'c View<'h>,
    pub step: &'c Step,
    pub line: Option<usize>,
    pub files: HashSet<PathBuf>,
    pub admins: &'c [Admin],
    risk: RiskPolicy<'c>,
}

/// Someone who has to be able to come back.
pub struct Admin {
    pub name: String,
    /// `None` at a console.
    pub connection: Option<Tuple>,
}

impl Proposal<'_, '_> {
    /// Has `judge` see each step that writes files. Where it can't tell, that counts only against
    /// a step on one of `usual_paths`, or, with none given, against a change of attributes.
    pub(super) fn for_each_file_change(
        &self,
        subject: &str,
        usual_paths: &[&str],
        findings: &mut Findings,
        mut judge: impl FnMut(&FileChange, &mut Findings) -> Result<(), Problem>,
    ) {
        let admins = LazyCell::new(|| self.admins());
        self.for_each_line(findings, |line, findings| {
            for stage in line.stages {
                let resources = stage.step.resources().into_iter();
                let files: HashSet<_> = resources.filter_map(Resource::into_file).collect();
                if files.is_empty() || matches!(stage.step, Step::Folder(_)) {
                    continue;
                }
                let change = FileChange {
                    before: line.before,
                    after: &stage.after,
                    last: self.after(),
                    step: &stage.step,
                    line: stage.line,
                    files,
                    admins: admins.as_deref().unwrap_or_default(),
                    risk: self.risk,
                };
                let mut own = Findings::default();
                let judged = judge(&change, &mut own).and(admins.as_ref().map_err(Clone::clone));
                if let Err(problem) = judged
                    && change.is_on(usual_paths)
                {
                    own.unchecked.push(format!("{subject}: {problem}"));
                    let doubt = "handrail can't tell whether this would lock you out";
                    change.doubt(format!("{doubt}: {problem}"), &mut own);
                }
                findings.add(own);
            }
        });
    }

    fn admins(&self) -> Result<Vec<Admin>, Problem> {
        let admin = |name: Option<&str>, connection| Admin {
            name: name.unwrap_or(self.user).into(),
            connection,
        };
        let logins = self.before.logins()?;
        let mut admins: Vec<_> = logins
            .own()
            .map(|(connection, name)| admin(name, Some(connection)))
            .collect();
        if admins.is_empty() {
            admins.push(admin(None, None));
        }
        Ok(admins)
    }
}

impl<'h> FileChange<'_, 'h> {
    pub fn touches(&self, path: &Path) -> bool {
        let resolved = || self.after.resolve("read", path);
        self.files.contains(path) || resolved().is_ok_and(|path| self.files.contains(&path))
    }

    /// For what might lock the admin out.
    pub fn doubt(&self, message: String, findings: &mut Findings) {
        self.risk.doubt(message, findings);
    }

    /// The same, for a doubt that a real login puts to rest, unless time or an outside service
    /// plays a part.
    pub fn doubt_until_tried(&self, message: String, findings: &mut Findings) {
        if !BEYOND_A_TRIAL.split(' ').any(|word| message.contains(word)) {
            findings.open_to_trial.push(message.clone());
        }
        self.doubt(message, findings);
    }

    /// The host before and after, each noticing whether a model reads one of the step's files.
    pub fn watched(&self) -> [WatchedView<'_, 'h>; 2] {
        [self.before, self.after].map(|view| WatchedView {
            view,
            change: self,
            is_touched: Cell::new(false),
        })
    }

    fn is_on(&self, usual_paths: &[&str]) -> bool {
        let is_usual = |file: &PathBuf| {
            let file = file.to_string_lossy();
            usual_paths.iter().any(|part| file.contains(part))
        };
        let sets_attributes = matches!(self.step, Step::Attributes(_));
        usual_paths.is_empty() && sets_attributes || self.files.iter().any(is_usual)
    }
}

/// A view that notices when a model reads one of a change's files, wherever that is.
pub struct WatchedView<'w, 'h> {
    pub view: &'w View<'h>,
    change: &'w FileChange<'w, 'h>,
    pub is_touched: Cell<bool>,
}

impl Tree for WatchedView<'_, '_> {
    fn text(&self, path: &Path) -> Result<Option<String>, Problem> {
        self.is_touched
            .set(self.is_touched.get() || self.change.touches(path));
        self.view.text(path)
    }

    fn names_in(&self, folder: &Path) -> Vec<String> {
        self.view.names_in(folder)
    }
}
