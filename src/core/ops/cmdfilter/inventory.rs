//! Finds each device's console and type.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use indexmap::IndexSet;
use wildmatch::WildMatch;

use crate::core::base::problem::{ErrorCode, Problem};
use crate::core::base::text::{self, printable, quoted};
use crate::core::console::Address;
use crate::core::console::gns3::{Node, Project, Server, USUAL_SERVER};

/// A device's name and its console's address, given as in `R1=127.0.0.1:5000`.
#[derive(Clone)]
pub struct NamedConsole(String, Address);

impl FromStr for NamedConsole {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        match text
            .rsplit_once('=')
            .filter(|(name, _)| !name.trim().is_empty())
        {
            Some((name, address)) => Ok(Self(name.trim().into(), address.parse()?)),
            None => Err(
                Problem::invalid(format!("{} is not NAME=HOST:PORT", quoted(text)))
                    .hint("write, for example: R1=127.0.0.1:5000"),
            ),
        }
    }
}

/// Where the GNS3 project that lists the devices is read from.
pub enum Source {
    File(PathBuf),
    Server(Server),
    Nowhere,
}

impl Source {
    /// Where to look when the user hasn't said: the folder's one project, or else the usual server.
    pub fn implied(
        folder: Option<&Path>,
        has_consoles: bool,
        has_project_id: bool,
    ) -> Result<Self, Problem> {
        let entries = folder
            .and_then(|folder| folder.read_dir().ok())
            .into_iter()
            .flatten()
            .flatten();
        let projects: Vec<_> = entries
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|end| end == "gns3"))
            .collect();
        match (
            &projects[..],
            std::env::var("GNS3_SERVER_URL")
                .ok()
                .filter(|url| !url.trim().is_empty()),
        ) {
            ([only], _) => Ok(Self::File(only.clone())),
            _ if has_consoles => Ok(Self::Nowhere),
            (_, url) if has_project_id => Ok(Self::Server(
                url.as_deref().unwrap_or(USUAL_SERVER).parse()?,
            )),
            _ => Err(
                Problem::invalid("nothing says where the consoles are").hint(
                    "give --console NAME=HOST:PORT or --project FILE, or a project_id in the \
                     request",
                ),
            ),
        }
    }
}

/// The devices that a request can reach: those that the user named, and the project's.
pub struct Inventory {
    named: Vec<NamedConsole>,
    /// A server that can't be asked fails only the devices that need it.
    project: Result<Project, Problem>,
}

impl Inventory {
    pub fn gather(
        named: Vec<NamedConsole>,
        source: &Source,
        project_id: Option<&str>,
    ) -> Result<Self, Problem> {
        if let Some(NamedConsole(name, _)) = named.iter().find(|one| {
            named
                .iter()
                .any(|other| one.0 == other.0 && one.1 != other.1)
        }) {
            return Err(Problem::invalid(format!(
                "--console gives {} two addresses",
                quoted(name)
            ))
            .hint("keep one of them"));
        }
        let project = match (source, project_id) {
            (Source::File(path), _) => Ok(Project::in_file(path, project_id)?),
            (Source::Server(server), Some(id)) => Project::on_server(server, id),
            (Source::Server(_), None) => {
                return Err(Problem::invalid(
                    "the request has no project_id to ask the server for",
                )
                .hint("add the project's id or name"));
            }
            (Source::Nowhere, _) => Ok(Project {
                nodes: Vec::new(),
                folder: None,
            }),
        };
        Ok(Self { named, project })
    }

    pub fn folder(&self) -> Option<PathBuf> {
        self.project
            .as_ref()
            .ok()?
            .folder
            .clone()
            .filter(|folder| folder.join(".").exists())
    }

    /// The devices with a console that `name` stands for, if it has wildcards. Otherwise just `name`.
    pub(super) fn matching(&self, name: &str) -> IndexSet<String> {
        let pattern = WildMatch::new_case_insensitive(name.trim());
        let nodes = self.project.iter().flat_map(|project| &project.nodes);
        let nodes = nodes
            .filter(|node| node.console.is_ok())
            .map(|node| &node.name);
        let known = self.named.iter().map(|console| &console.0).chain(nodes);
        let is_a_pattern = name.contains(['*', '?']) && self.find(name).is_err();
        let mut found = IndexSet::from_iter(
            known
                .filter(|it| is_a_pattern && pattern.matches(it))
                .cloned(),
        );
        found.extend(found.is_empty().then(|| name.into()));
        found
    }

    /// A `--console` gives the address, and the project may still give the type.
    pub(super) fn find(&self, name: &str) -> Result<Node, Problem> {
        let nodes = self
            .project
            .as_ref()
            .map_or(&[][..], |project| &project.nodes);
        let node = called(name, nodes, |node| &node.name).cloned();
        if let Some(NamedConsole(name, address)) = called(name, &self.named, |console| &console.0) {
            return Ok(Node {
                name: name.clone(),
                device_type: node.and_then(|node| node.device_type),
                console: Ok(address.clone()),
            });
        }
        self.project.as_ref().map_err(Clone::clone)?;
        node.ok_or_else(|| {
            let known: Vec<_> = self
                .named
                .iter()
                .map(|console| &console.0)
                .chain(nodes.iter().map(|node| &node.name))
                .take(20)
                .map(|name| printable(name))
                .collect();
            let hint = if known.is_empty() {
                "the project has no nodes".into()
            } else {
                format!("the known ones include {}", text::list(known))
            };
            Problem::failed(
                ErrorCode::NotFound,
                format!("unknown device {}", quoted(name)),
            )
            .hint(hint)
        })
    }
}

/// In any letter case, unless that leaves a choice.
fn called<'a, T>(name: &str, all: &'a [T], name_of: fn(&T) -> &String) -> Option<&'a T> {
    let alike: Vec<_> = all
        .iter()
        .filter(|one| name_of(one).eq_ignore_ascii_case(name.trim()))
        .collect();
    alike
        .iter()
        .find(|one| alike.len() == 1 || name_of(one) == name.trim())
        .copied()
}
