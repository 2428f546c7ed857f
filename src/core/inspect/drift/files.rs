//! What a change to a file claims: that its new lines are there, and that its old ones are not.

use std::collections::HashMap;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::claims::Claim;
use crate::core::base::problem::Problem;
use crate::core::base::tree::Tree;
use crate::core::base::{secrets, text};
use crate::core::model::merge::{key_of, placed_lines};
use crate::core::step::file::{is_withheld, text_of};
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
        (Some(left), [Some(old), Some(new), Some(present_text)]) if now.is_ok() => {
            let is_hidden = is_withheld(path, left, view.content_store.disclosure)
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

/// How often a text has each line in each block, without its comments.
fn lines(text: &str) -> IndexMap<(String, &str), usize> {
    let mut counts = IndexMap::new();
    for (place, line) in placed_lines(text) {
        let line = line.trim();
        if key_of(line).is_some_and(|key| key != "}") || line.starts_with("#include") {
            *counts.entry((place, line)).or_default() += 1;
        }
    }
    counts
}

/// The lines of each key in each block.
fn by_key<'t>(
    lines: &IndexMap<(String, &'t str), usize>,
) -> HashMap<(String, String), Vec<&'t str>> {
    let mut all = HashMap::<_, Vec<_>>::new();
    for (place, line) in lines.keys() {
        all.entry((place.clone(), key_of(line).unwrap_or_default()))
            .or_default()
            .push(*line);
    }
    all
}

fn of_lines(path: &Path, texts: [&str; 3], is_hidden: bool, view: &View) -> Vec<Claim> {
    let shown = text::shown_path(path);
    let all = texts.map(lines);
    let keyed = all.each_ref().map(by_key);
    let claim = |placed: &(String, &str)| {
        let (place, line) = placed;
        let key = (place.clone(), key_of(line).unwrap_or_default());
        let [old, new, now] = all
            .each_ref()
            .map(|it| it.get(placed).copied().unwrap_or(0));
        let [set_before, set_then, set_now] =
            keyed.each_ref().map(|it| it.get(&key).map_or(0, Vec::len));
        let is_a_setting = set_before.max(set_then) == 1 && !key.1.is_empty();
        let which = if is_hidden {
            "a line".into()
        } else {
            format!("the line {}", text::quoted(line))
        };
        let loss = if new < old {
            // The loss of its new value says it all.
            let is_replaced = is_a_setting && set_then > 0;
            (now > new && !is_replaced).then(|| format!("{which} is back in {shown}"))
        } else if now < new {
            Some(format!("{which} is gone from {shown}"))
        } else if is_a_setting && set_before == 1 && set_now > 1 {
            Some(format!("{shown} now has a rival to {which}"))
        } else {
            let rival = overruled(path, line, view).ok().flatten();
            rival.map(|by| format!("{by} overrules {which} in {shown}"))
        };
        let things = [*line].into_iter().chain(is_a_setting.then_some(&*key.1));
        Claim {
            things: things
                .map(|thing| format!("{}\0{place}\0{thing}", whole(path)))
                .collect(),
            whole: Some(whole(path)),
            loss: Ok(loss),
        }
    };
    let [old, new, _] = &all;
    let either = IndexSet::<_>::from_iter(old.keys().chain(new.keys()));
    either
        .into_iter()
        .filter(|line| old.get(*line) != new.get(*line))
        .map(claim)
        .collect()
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
