//! Plans a certificate authority, certificates for a server and its clients, and nginx's settings
//! for them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::certificates::{Pair, Subject};
use crate::core::base::problem::Problem;
use crate::core::base::text::{self, shown_path};
use crate::core::base::tree::Tree;
use crate::core::journal::Journal;
use crate::core::pipeline::{Plan, Planner};
use crate::core::step::Step;
use crate::core::step::attributes::{AttributesStep, Change};
use crate::core::step::file::FileStep;

const HEADER: &str = "# Written by: handrail network mtls";

/// A request for the keys, certificates and nginx settings by which a server and its clients prove
/// to each other who they are.
pub struct Mtls {
    pub folder: PathBuf,
    pub server: Vec<Subject>,
    pub clients: Vec<Subject>,
    pub days: u16,
    /// By the stem of their files, so that what is applied is what was previewed.
    pub made: RefCell<HashMap<String, Pair>>,
}

impl Planner for Mtls {
    fn name(&self) -> &'static str {
        "network mtls"
    }

    fn is_repeatable(&self) -> bool {
        false
    }

    fn plan(&self, plan: &mut Plan, _: &Journal) -> Result<()> {
        let folder = plan.view().resolve("write", &self.folder)?;
        plan.view()
            .require_root_only(&folder, "certificate folder")?;
        let named = text::of_path(&folder);
        if named.contains(|c| "\"\\$".contains(c) || text::is_unprintable(c)) {
            bail!(
                Problem::invalid(format!(
                    "nginx would misread the path {}",
                    text::quoted(&named)
                ))
                .hint("name a folder without quotes, backslashes or $")
            );
        }

        let authority = self.authority(&folder, plan)?;
        let server =
            Some(("server".to_owned(), &self.server[..])).filter(|_| !self.server.is_empty());
        let clients = self
            .clients
            .iter()
            .map(|client| (format!("client-{}", client.0), std::slice::from_ref(client)));
        for (stem, names) in server.into_iter().chain(clients) {
            match read(&folder, &stem, plan)? {
                [None, None] => {}
                [Some(certificate), key] if authority.has_issued(&certificate) => {
                    if key.is_some_and(|key| Pair { certificate, key }.will_do(names, self.days)) {
                        hide_key(&folder, &stem, plan)?;
                        continue;
                    }
                    plan.findings.warnings.push(format!(
                        "{stem}.crt and its key are replaced, since it is for other names or \
                         near its end"
                    ));
                }
                _ => bail!(not_ours(&folder.join(format!("{stem}.key")))),
            }
            self.write(&folder, &stem, plan, || {
                authority.issue(names, stem == "server", self.days)
            })?;
        }
        hide_key(&folder, "ca", plan)?;

        if plan.view().text(&folder.join("server.crt"))?.is_some() {
            let snippet = format!(
                "{HEADER}\nssl_certificate \"{named}/server.crt\";\nssl_certificate_key \
                 \"{named}/server.key\";\nssl_client_certificate \
                 \"{named}/ca.crt\";\nssl_verify_client on;\nssl_protocols TLSv1.2 TLSv1.3;\n"
            );
            let path = folder.join("nginx.conf");
            if plan
                .view()
                .text(&path)?
                .is_some_and(|old| !old.starts_with(HEADER))
            {
                bail!(not_ours(&path));
            }
            plan.write(&path, &snippet)?;
            if plan.has_steps() {
                ask_nginx(&snippet, &folder, plan)?;
            }
        }
        plan.note(if plan.has_steps() {
            format!(
                "in an nginx server that listens with ssl, include {named}/nginx.conf; then run \
                 nginx -t, and reload it"
            )
        } else {
            "the certificates are all there, and have time left".into()
        });
        Ok(())
    }
}

fn ask_nginx(snippet: &str, folder: &Path, plan: &mut Plan) -> Result<()> {
    let mut files = Vec::new();
    for name in ["ca.crt", "server.crt", "server.key"] {
        files.extend(
            plan.view()
                .text(&folder.join(name))?
                .map(|text| (name, text)),
        );
    }
    let obstacle = if !plan.view().has_program("nginx") {
        "nginx is not installed"
    } else if files.iter().any(|(_, text)| text.contains("ENCRYPTED")) {
        "server.key has a passphrase"
    } else {
        return Ok(plan
            .view()
            .test_nginx_tls(snippet, folder, &files)
            .map_err(|problem| {
                problem.hint(
                    "to make the server's files afresh, move server.crt and server.key away, and \
                     give --server",
                )
            })?);
    };
    plan.findings.unchecked.push(format!(
        "whether nginx accepts nginx.conf, since {obstacle}"
    ));
    Ok(())
}

fn files(folder: &Path, stem: &str) -> [PathBuf; 2] {
    ["crt", "key"].map(|end| folder.join(format!("{stem}.{end}")))
}

fn read(folder: &Path, stem: &str, plan: &Plan) -> Result<[Option<String>; 2], Problem> {
    let [certificate, key] = files(folder, stem).map(|path| plan.view().text(&path));
    Ok([certificate?, key?])
}

impl Mtls {
    /// One that is there is never replaced, since that would void every certificate that it has
    /// issued.
    fn authority(&self, folder: &Path, plan: &mut Plan) -> Result<Pair> {
        let present = match read(folder, "ca", plan)? {
            [None, None] => return self.write(folder, "ca", plan, Pair::new_authority),
            [certificate, key] => certificate
                .zip(key)
                .map(|(certificate, key)| Pair { certificate, key }),
        };
        let refusal = || {
            Problem::invalid(format!(
                "{} has a CA that can't be used, and handrail never overwrites one",
                shown_path(folder)
            ))
            .hint(
                "it needs ca.crt, in date, and its unencrypted ca.key; put those right, or name \
                 another folder",
            )
        };
        Ok(present.filter(Pair::is_an_authority).ok_or_else(refusal)?)
    }

    fn write(
        &self,
        folder: &Path,
        stem: &str,
        plan: &mut Plan,
        make: impl FnOnce() -> Result<Pair, Problem>,
    ) -> Result<Pair> {
        let known = self.made.borrow().get(stem).cloned();
        let pair = known.map_or_else(make, Ok)?;
        self.made.borrow_mut().insert(stem.into(), pair.clone());
        let [certificate, key] = files(folder, stem);
        plan.make_folders_for(&key)?;
        let step = FileStep::writing(&key, pair.key.as_bytes(), 0o600, plan.view())?;
        plan.push(Step::File(step.with_attributes(|its| its.mode &= 0o600)))?;
        plan.write(&certificate, &pair.certificate)?;
        Ok(pair)
    }
}

fn not_ours(path: &Path) -> Problem {
    Problem::invalid(format!(
        "{} was not made here with this CA, so handrail won't replace it",
        shown_path(path)
    ))
    .hint("move it away, or name a folder of its own")
}

/// A group that may read it is left alone: that is how a service gets its key.
fn hide_key(folder: &Path, stem: &str, plan: &mut Plan) -> Result<()> {
    let path = plan
        .view()
        .resolve("write", &folder.join(format!("{stem}.key")))?;
    if let Some(from) = plan
        .view()
        .attributes(&path)?
        .filter(|its| its.mode & 0o007 != 0)
    {
        plan.findings.warnings.push(format!(
            "others could read {stem}.key; that ends here, but consider replacing it"
        ));
        plan.push(Step::Attributes(AttributesStep {
            changes: vec![Change::new(path, from, false, (None, None), |mode| {
                mode & 0o600
            })],
        }))?;
    }
    Ok(())
}
