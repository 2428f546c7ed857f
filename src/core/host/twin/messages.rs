//! What handrail and its helpers inside a twin say to each other: a line of JSON each way.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Write};
use std::net::SocketAddr;
use std::os::unix::net::UnixStream;

use indexmap::IndexSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The socket's name in handrail's own folder.
pub const CONTROL: &str = "control";

/// What is asked from inside.
#[derive(Serialize, Deserialize)]
pub enum Question {
    /// For an [`Order`]. The [`Report`] follows on the same connection, and its end ends the twin.
    Order,
    /// For the host's processes, or the one with this id, as [`Namesake`]s.
    Processes(Option<i32>),
    /// To have the network ready, since the command is about to use it for the first time.
    Network,
    /// For the [`Reply`] to a command line of `systemctl` or `service`.
    Services(Vec<String>),
}

/// What the first process is to do. Its texts are as `text::decode` makes them.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub words: Vec<String>,
    pub folder: String,
    /// Paths to its network namespace, and to the one beyond its links.
    pub network: String,
    pub outside: String,
    /// The command that connects it to the world, if it is to be.
    pub uplink: Vec<String>,
    /// The `net.` settings that only the host's own namespace can set, with their values.
    pub lacking: Vec<(String, String)>,
    pub sealed: Vec<String>,
    pub is_watched: bool,
    /// Its processes count on from here, so that an id in a pid file isn't one of theirs.
    pub last_pid: u32,
}

/// What came of it.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    /// As `waitpid` gives it. `None` if it was stopped.
    pub status: Option<i32>,
    /// Whether the first process is the only one left.
    pub is_alone: bool,
    /// Why the command could not be started.
    pub unstarted: Option<String>,
    /// Why the twin could not be entered.
    pub breakdown: Option<String>,
    /// What it did that can't be carried over, each as in "it …".
    pub unrehearsed: IndexSet<String>,
    /// Where it tried to connect, each with the program that did.
    pub addresses: BTreeMap<SocketAddr, String>,
    /// The same for sockets that have no path.
    pub abstract_sockets: BTreeMap<String, String>,
    /// The daemons' sockets that it tried only for logging or for a name.
    pub lookups: BTreeSet<String>,
    /// The settings that it opened for writing, the latest last, with their values in the end.
    pub sysctls: Vec<(String, String)>,
    /// Those of them that are the whole machine's, as they were when it came to them.
    pub first_values: BTreeMap<String, String>,
    /// The paths that it set about changing.
    pub touched: BTreeMap<String, Touch>,
    /// Whether it gave nft a handle that it can't have learnt in the twin.
    pub has_brought_handles: bool,
}

/// What a command did with a path that was there when it first came to it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Touch {
    /// It changed the file, under all of its names.
    InPlace,
    /// It removed this name, or gave it to another file.
    Parted,
}

/// One of the host's processes.
#[derive(Serialize, Deserialize)]
pub struct Namesake {
    pub pid: i32,
    pub uid: u32,
    pub name: String,
    pub title: String,
}

/// What stands in for `systemctl` is to say and do.
#[derive(Default, Serialize, Deserialize)]
pub struct Reply {
    pub stdout: String,
    pub stderr: String,
    pub code: u8,
    /// The arguments for the real one, which works on the twin's files alone.
    pub offline: Option<Vec<String>>,
}

pub fn send(mut stream: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    stream.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

pub fn receive<T: DeserializeOwned>(stream: &UnixStream) -> io::Result<T> {
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

/// From inside a twin.
pub fn ask<T: DeserializeOwned>(question: &Question) -> io::Result<T> {
    let stream = UnixStream::connect(format!("{}/{CONTROL}", super::OWN))?;
    send(&stream, question)?;
    receive(&stream)
}
