//! The keys and passwords by which someone may be logging in.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Trial, Visitor};
use crate::core::base::problem::Problem;
use crate::core::base::text::printable;
use crate::core::base::tree::Tree;
use crate::core::host::twin::ssh;
use crate::core::model::accounts::{PASSWD, SHADOW};
use crate::core::model::layout::Part;
use crate::core::model::sshd::keys::{FEWEST_RSA_BITS, Line};
use crate::core::model::sshd::stand_in::{self, KeyKind};
use crate::core::model::sshd::{Effective, login, wildcard};
use crate::core::view::View;

/// How a binary list of revoked keys starts, by PROTOCOL.krl.
const KRL: &str = "SSHKRL";

/// One user, with one key or with the password.
pub struct Way {
    pub user: String,
    pub key: Option<Key>,
}

/// A key that the user has before the change.
pub struct Key {
    /// In base 64.
    pub text: String,
    pub kind: KeyKind,
    pub fingerprint: String,
}

/// `None` for a configuration that sshd refuses.
pub fn settings(user: &str, visitor: &Visitor, view: &View) -> Option<Rc<Effective>> {
    let config = view.sshd_config().ok()?;
    view.sshd_settings(&config, Some(&visitor.connection(user)))
        .ok()
}

/// Where sshd looks for the user's keys, and last for those that are revoked.
pub fn key_files(user: &str, visitor: &Visitor, view: &View) -> Vec<PathBuf> {
    let (Some(settings), Ok(Some(account))) = (settings(user, visitor, view), view.account(user))
    else {
        return Vec::new();
    };
    let named = login::key_files(&settings, &account);
    let files = named
        .iter()
        .flat_map(|pattern| wildcard::expand(pattern, view));
    files
        .chain(settings.get("revokedkeys").map(Into::into))
        .collect()
}

pub fn hash_of(user: &str, view: &View) -> Option<String> {
    [SHADOW, PASSWD].into_iter().find_map(|file| {
        let table = view.text(file.as_ref()).ok()??;
        let hash = stand_in::hash_of(user, &table)?;
        stand_in::hash_like(hash).map(|_| hash.into())
    })
}

/// Of keys that would fare alike, one stands for all.
pub fn all(visitor: &Visitor, trial: &Trial) -> Result<Vec<Way>, Problem> {
    let mut ways = Vec::new();
    for user in &visitor.users {
        // For its error, which says why nothing can be tried.
        let config = trial.before.sshd_config()?;
        let settings = trial
            .before
            .sshd_settings(&config, Some(&visitor.connection(user)))?;
        let files = [trial.before, trial.after].map(|view| {
            let read = |path: PathBuf| (view.text_or_empty(&path).unwrap_or_default(), path);
            Vec::from_iter(key_files(user, visitor, view).into_iter().map(read))
        });
        let lines = files.each_ref().map(|files| {
            let each = files.iter().flat_map(|(text, path)| {
                text.lines()
                    .filter_map(Line::parse)
                    .map(move |line| (line, path))
            });
            Vec::from_iter(each)
        });
        let required = [trial.before, trial.after].into_iter().filter_map(|view| {
            self::settings(user, visitor, view)?
                .get("requiredrsasize")?
                .parse()
                .ok()
        });
        let enough_bits = required.max().unwrap_or(FEWEST_RSA_BITS);
        let fate = |key: &Line| {
            let places = lines.each_ref().map(|lines| {
                let its = lines.iter().filter(|(line, _)| line.key == key.key);
                Vec::from_iter(
                    its.map(|(line, path)| (line.options.map(String::from), PathBuf::clone(path))),
                )
            });
            (key.stand_in(enough_bits), places)
        };
        let mut keys = Vec::from_iter(lines[0].iter().map(|(line, _)| line));
        let takes_passwords = ["passwordauthentication", "kbdinteractiveauthentication"]
            .iter()
            .any(|key| settings.get(key) == Some("yes"));
        let mut has_password = takes_passwords && hash_of(user, trial.before).is_some();
        let fates = HashSet::<_>::from_iter(keys.iter().map(|key| fate(key)));
        if let Some(method) = (fates.len() + usize::from(has_password) > 1)
            .then(|| method(user, visitor))
            .flatten()
        {
            keys.retain(|key| method.contains(&key.fingerprint()));
            has_password &= !method.starts_with("publickey");
        }
        let mut seen = HashSet::new();
        keys.retain(|key| seen.insert(fate(key)));
        let keys = keys.into_iter().filter_map(|line| {
            Some(Some(Key {
                text: line.key.into(),
                kind: line.stand_in(enough_bits)?,
                fingerprint: line.fingerprint(),
            }))
        });
        let all = keys.chain(has_password.then_some(None));
        ways.extend(all.map(|key| Way {
            user: user.clone(),
            key,
        }));
    }
    Ok(ways)
}

/// What follows "Accepted" in sshd's line about this very connection.
fn method(user: &str, visitor: &Visitor) -> Option<String> {
    let client = Some(visitor.served.source).filter(|_| visitor.is_remote)?;
    let about = format!(
        " for {user} from {} port {} ssh2",
        client.ip(),
        client.port()
    );
    let log = ssh::accepted(&visitor.servers);
    let line = log
        .lines()
        .rfind(|line| line.contains(&about) && line.contains("Accepted "))?;
    Some(line.split_once("Accepted ")?.1.into())
}

pub fn new_password(visitor: &Visitor, trial: &Trial) -> Option<String> {
    let user = visitor.users.first().filter(|_| visitor.is_remote)?;
    let [old, new] = [trial.before, trial.after].map(|view| hash_of(user, view));
    (new.is_some() && old != new).then(|| {
        format!(
            "this changes your own password ({}); make sure that you know the new one",
            printable(user)
        )
    })
}

/// What the change does to this login that no twin can show.
pub fn unseen(visitor: &Visitor, trial: &Trial) -> Option<String> {
    let user = visitor.users.first()?;
    let [old, new] = [trial.before, trial.after].map(|view| {
        let file = settings(user, visitor, view)?
            .get("revokedkeys")
            .map(PathBuf::from)?;
        view.text(Path::new(&file))
            .ok()?
            .filter(|text| text.starts_with(KRL))
    });
    if new.is_some() && old != new {
        return Some("it changes a binary list of revoked keys, which may have yours".into());
    }
    let [old, new] = [trial.before.layout().ok()?, trial.after.layout().ok()?];
    let rests_on_others = |link: &&String| {
        let mut making = old.of(Part::Link).filter(|it| it.link == **link);
        *link != "lo" && !old.is_ethernet(link)
            || making.any(|it| it.value("link").is_some() || it.value("type") == Some("bond"))
    };
    let link = visitor
        .clients
        .iter()
        .map(|client| &client.link)
        .find(rests_on_others)?;
    let is_narrowed = !old.difference_to(&new).from.is_empty();
    is_narrowed.then(|| {
        format!(
            "you come in through {}, and a twin can't show what that rests on",
            printable(link)
        )
    })
}
