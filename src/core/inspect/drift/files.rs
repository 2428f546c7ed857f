//! What a change to a file claims: that its new lines are there, and that its old ones are not.

use std::collections::HashSet;
use std::path::Path;

use super::claims::Claim;
use crate::core::base::problem::Problem;
use crate::core::base::tree::Tree;
use crate::core::base::{secrets, text};
use crate::core::model::merge::{key_of, repeated_keys};
use crate::core::step::file::{is_private, text_of};
use crate::core::step::files::{Change, is_state};
use crate::core::store::ContentStore;
use crate::core::view::{Attributes, FileState, Node, Shape, View};

/// The name of all that a file holds.
pub fn whole(path: &Path) -> String {
    text::of_path(path)
}

pub fn of_attributes(path: &Path, left: &Attributes, view: &View) -> Claim {
    let shown = text::shown_path(path);
    let loss = |now: Attributes| {
        (!now.fulfil(left)).then(|| format!("{shown} has {now}, and no longer {left}"))
    };
    let loss = view.attributes(path).map(|now| now.and_then(loss));
    Claim::about(format!("{}\0attributes", whole(path)), loss)
}

pub fn of_change(change: &Change, recorded: &ContentStore, view: &View) -> Vec<Claim> {
    let Change { path, from, to, .. } = change;
    let shown = text::shown_path(path);
    let states = [from, to].map(|node| node.as_ref().and_then(Node::file_state));
    match to {
        _ if is_state(path) => Vec::new(),
        Some(to) if to.shape == Shape::Unread => vec![of_attributes(path, &to.attributes, view)],
        Some(_) if states[1].is_some() => of_file(
            (path, states.each_ref().map(Option::as_ref)),
            recorded,
            view,
        ),
        // A folder stays for as long as anything is in it.
        None if view.has_folder(path) => vec![Claim::about(whole(path), Ok(None))],
        _ => {
            let loss = |now: Option<Node>| match (now, to) {
                (None, Some(_)) => Some(format!("{shown} is gone")),
                (Some(_), None) => Some(format!("{shown} is back")),
                (Some(now), Some(left)) if !now.is_like(left) => {
                    Some(format!("{shown} has changed"))
                }
                _ => None,
            };
            vec![Claim::about(whole(path), view.node(path).map(loss))]
        }
    }
}

pub fn of_file(
    (path, [from, to]): (&Path, [Option<&FileState>; 2]),
    recorded: &ContentStore,
    view: &View,
) -> Vec<Claim> {
    let shown = text::shown_path(path);
    let now = view.file(path);
    let present = now.as_deref().ok().and_then(Option::as_ref);
    let texts = [
        text_of(from, recorded),
        text_of(to, recorded),
        text_of(present, view.content_store),
    ];
    let mut claims = match (to, texts) {
        _ if is_state(path) => return Vec::new(),
        (Some(left), [Some(old), Some(new), Some(present_text)]) if now.is_ok() => {
            let is_hidden = is_private(path, left)
                || [&old, &new].iter().any(|it| secrets::is_secret(path, it));
            let mut claims = of_lines(path, [&old, &new, &present_text], is_hidden, view);
            if present.is_none() {
                claims
                    .iter_mut()
                    .for_each(|claim| claim.loss = Ok(Some(format!("{shown} is gone"))));
            }
            claims
        }
        _ => {
            let fate = match (present, to) {
                (None, Some(_)) => Some("is gone"),
                (Some(_), None) => Some("is back"),
                (Some(now), Some(left)) if now.content != left.content => Some("has changed"),
                _ => None,
            };
            let loss = now
                .clone()
                .map(|_| fate.map(|fate| format!("{shown} {fate}")));
            vec![Claim::about(whole(path), loss)]
        }
    };
    let left = to
        .map(|it| &it.attributes)
        .filter(|left| from.is_none_or(|old| old.attributes != **left));
    claims.extend(left.map(|left| of_attributes(path, left, view)));
    claims
}

fn lines(text: &str) -> indexmap::IndexSet<&str> {
    text.lines()
        .map(str::trim)
        .filter(|line| key_of(line).is_some())
        .collect()
}

fn of_lines(path: &Path, texts: [&str; 3], is_hidden: bool, view: &View) -> Vec<Claim> {
    let shown = text::shown_path(path);
    let [old, new, now] = texts.map(lines);
    let repeated = HashSet::<_>::from_iter(texts[..2].iter().flat_map(|text| repeated_keys(text)));
    let set_anew = HashSet::<_>::from_iter(new.difference(&old).filter_map(|line| key_of(line)));
    let claim = |line: &&str| {
        let setting = key_of(line).filter(|key| !repeated.contains(key));
        let is_there = new.contains(line);
        let which = if is_hidden {
            "a line".into()
        } else {
            format!("the line {}", text::quoted(line))
        };
        let loss = match (is_there, now.contains(line)) {
            (true, false) => Some(format!("{which} is gone from {shown}")),
            (true, true) => overruled(path, line, view)
                .ok()
                .flatten()
                .map(|by| format!("{by} overrules {which} in {shown}")),
            // The loss of its new value says it all.
            (false, true) if !setting.iter().any(|key| set_anew.contains(key)) => {
                Some(format!("{which} is back in {shown}"))
            }
            (false, _) => None,
        };
        let things = [Some(String::from(*line)), setting].into_iter().flatten();
        Claim {
            things: things
                .map(|thing| format!("{}\0{thing}", whole(path)))
                .collect(),
            whole: Some(whole(path)),
            loss: Ok(loss),
        }
    };
    old.symmetric_difference(&new).map(claim).collect()
}

/// The place of a line that sshd reads before this one, and takes in its stead.
fn overruled(path: &Path, line: &str, view: &View) -> Result<Option<String>, Problem> {
    if !path.starts_with("/etc/ssh") {
        return Ok(None);
    }
    let number = (1..)
        .zip(view.text_or_empty(path)?.lines())
        .find(|(_, own)| own.trim() == line)
        .map(|(number, _)| number);
    Ok(number.and_then(|number| Some(view.sshd_config().ok()?.overruling(path, number)?.place())))
}
