//! Which commands and flags an agent gets. Whatever is not listed here is refused.

use self::Kind::{Change, Look, LookWithoutRoot, Supervised, With};
use crate::core::base::problem::{ErrorCode, Exit, Problem};
use crate::core::base::text::{self, quoted};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It changes nothing.
    Look,
    /// It reads whatever it is pointed at.
    LookWithoutRoot,
    /// It can be undone by a timer, so `--allow` may name it.
    Change,
    /// It always needs a person.
    Supervised,
    /// Its preview can run or read anything. It is offered only `--with` this name.
    With(&'static str),
}

/// A command, and the arguments that it may be given. `<` marks one that names a file to read.
pub struct Offer {
    pub name: &'static str,
    pub kind: Kind,
    pub arguments: &'static str,
}

const fn offer(kind: Kind, name: &'static str, arguments: &'static str) -> Offer {
    Offer {
        name,
        kind,
        arguments,
    }
}

/// The global flags. `--dry-run` and `--json` change nothing, since the tool decides both.
pub const EVERYWHERE: &str =
    "--dry-run --json --verbose --strict --reason --protect --on --revert-after";

const RULE: &str = "chain number extra --table --ipv6 --protocol --source --destination \
    --in-interface --out-interface --sport --dport --jump --comment";
const NEW_RULE: &str = "chain number extra --table --ipv6 --position --append --protocol --source --destination \
    --in-interface --out-interface --sport --dport --jump --comment";
const PWQUALITY: &str =
    "--minlen --retry --minclass --maxrepeat --difok --dcredit --ucredit --lcredit --ocredit";
const AGEING: &str =
    "--user --max-days --min-days --warn-days --inactive-days --expire --hash-method";

#[rustfmt::skip]
pub const OFFERS: &[Offer] = &[
    offer(Look, "status", ""),
    offer(Look, "doctor", ""),
    offer(Look, "drift", ""),
    offer(Look, "history", "--limit --since --user --file --status --search --no-dry-runs"),
    offer(Look, "history show", "id"),
    offer(Look, "history sessions", "--limit --since"),
    offer(Look, "history verify", "--expect"),
    offer(Look, "firewall list", "chain --table --ipv6"),
    offer(Look, "firewall ufw status", "words"),
    offer(Look, "firewall save", "--ipv6"),
    offer(Look, "firewall trace", "--src --dst --proto --sport --dport --in-interface"),
    offer(Look, "compliance check", "--framework --failed"),
    offer(Look, "safeguard check", "operation"),
    offer(Look, "safeguard reboot", ""),
    offer(Look, "pam check", "services --explain"),
    offer(Look, "harden auditd list", ""),
    offer(Look, "backup list", "path"),
    offer(Look, "backup diff", "id"),
    offer(Look, "backup verify", "id"),
    offer(Look, "checkpoint list", ""),
    offer(Look, "checkpoint diff", "name"),
    offer(Look, "schedule list", ""),
    offer(Look, "cmdfilter list", "--device --device-type"),
    offer(Look, "cmdfilter test", "commands --device --device-type"),
    offer(LookWithoutRoot, "addon audit", "paths --fail-on --require-paid-eligible"),

    offer(Change, "firewall open", "ports --from"),
    offer(Change, "firewall close", "ports --from"),
    offer(Change, "firewall add", NEW_RULE),
    offer(Change, "firewall delete", RULE),
    offer(Change, "firewall policy", "chain policy --table --ipv6"),
    offer(Change, "firewall chain create", "name --table --ipv6"),
    offer(Change, "firewall chain delete", "name --table --ipv6"),
    offer(Change, "firewall persist", ""),
    offer(Change, "firewall ufw", "words"),
    offer(Change, "firewall firewalld", "arguments"),
    offer(Change, "harden sysctl", "settings --persist"),
    offer(Change, "harden service", "verb name"),
    offer(Change, "harden systemd", "unit --level --writable"),
    offer(Change, "harden permissions", "path --mode --owner --group --recursive --baseline"),
    offer(Change, "harden auditd add", "rule"),
    offer(Change, "harden auditd delete", "rule --key"),
    offer(Change, "harden auditd baseline", ""),
    offer(Change, "harden banner", "--text"),
    offer(Change, "harden bootloader", "--add --remove"),
    offer(Change, "harden coredump", ""),
    offer(Change, "harden cron", "--allow"),
    offer(Change, "harden tmp", ""),
    offer(Change, "harden umask", "mask"),
    offer(Change, "access ssh", "settings --baseline --unset"),
    offer(Change, "access password-policy", AGEING),
    offer(Change, "access shell", "user"),
    offer(Change, "pam faillock", "--deny --unlock-time --fail-interval"),
    offer(Change, "pam pwquality", PWQUALITY),
    offer(Change, "network segment", "name --port --allow --remove"),
    offer(Change, "network wireguard", "interface --address --port --peer --remove-peer"),
    offer(Change, "container apparmor", "name --deny --read-only"),
    offer(Change, "container rootless", "user"),
    offer(Change, "schedule remove", "name"),

    // These write where they are told to, give up a way back, or are no change that a timer can undo.
    offer(Supervised, "network mtls", "folder --server --client --days"),
    offer(Supervised, "container seccomp", "file --allow --with-startup"),
    offer(Supervised, "apply", "<file"),
    offer(Supervised, "keep", "id"),
    offer(Supervised, "rollback last", "--merge"),
    offer(Supervised, "rollback operation", "id --line --merge"),
    offer(Supervised, "rollback session", "id --merge"),
    offer(Supervised, "recover", "--install"),
    offer(Supervised, "backup create", "paths"),
    offer(Supervised, "backup restore", "id"),
    offer(Supervised, "checkpoint create", "name targets --compose-project --label --path"),
    offer(Supervised, "checkpoint restore", "name"),
    offer(Supervised, "checkpoint delete", "name"),
    offer(Supervised, "schedule create", "name command --every --cron --keep"),
    offer(Supervised, "continuity-audit", "targets --target --compose-project --label <--whitelist --deep --fail-on"),
    offer(Supervised, "cmdfilter run", "<request --console --device-type --timeout"),

    offer(With("guard"), "guard", "command --network"),
    offer(With("edit"), "edit", "file <--from"),
    offer(With("edit"), "pam edit", "file <--from"),
];

/// sshd's keywords that name no file and no program. A trial login would open or run those as root.
pub const SSHD_KEYWORDS: &str = "addressfamily allowagentforwarding allowgroups allowstreamlocalforwarding \
    allowtcpforwarding allowusers authenticationmethods casignaturealgorithms challengeresponseauthentication \
    channeltimeout ciphers clientalivecountmax clientaliveinterval compression denygroups denyusers \
    disableforwarding gatewayports gssapiauthentication hostbasedauthentication hostkeyalgorithms ignorerhosts \
    ignoreuserknownhosts kbdinteractiveauthentication kerberosauthentication kexalgorithms listenaddress \
    logingracetime loglevel macs maxauthtries maxsessions maxstartups passwordauthentication \
    permitemptypasswords permitlisten permitopen permitrootlogin permittty permittunnel permituserenvironment \
    permituserrc port printlastlog printmotd pubkeyacceptedalgorithms pubkeyauthentication rekeylimit \
    requiredrsasize strictmodes syslogfacility tcpkeepalive usedns usepam x11forwarding x11uselocalhost";

/// firewall-cmd's options, by their whole names. It takes abbreviations, and some options read files.
pub const FIREWALLD_OPTIONS: &str = "permanent reload runtime-to-permanent zone policy ipset timeout \
    set-default-zone set-target set-log-denied new-zone delete-zone change-interface change-source";
/// What it may `--add-` and `--remove-`.
pub const FIREWALLD_ITEMS: &str = "service port protocol source source-port interface rich-rule icmp-block \
    forward forward-port masquerade entry";

/// What whoever started the server has widened.
pub struct Policy {
    /// The starts of the names of the changes that need no person.
    pub allowed: Vec<String>,
    pub with: Vec<String>,
}

impl Policy {
    pub fn offers(&self) -> impl Iterator<Item = &'static Offer> {
        OFFERS.iter().filter(|offer| match offer.kind {
            With(name) => self.with.iter().any(|given| given == name),
            _ => true,
        })
    }

    pub fn offer(&self, name: &str) -> Result<&'static Offer, Problem> {
        let is_named = |offer: &&Offer| offer.name == name;
        self.offers().find(is_named).ok_or_else(|| match OFFERS.iter().find(is_named) {
            Some(Offer { kind: With(switch), .. }) => not_offered(name).hint(format!(
                "it can run or read anything as root; whoever starts the server can add --with {switch}"
            )),
            _ => not_offered(name),
        })
    }

    /// Whether every one of these commands may be applied unasked.
    pub fn allows(&self, names: &[String]) -> bool {
        let is_allowed = |name: &String| {
            self.allowed
                .iter()
                .any(|start| changes_under(start).any(|offer| offer.name == name))
        };
        !names.is_empty() && names.iter().all(is_allowed)
    }
}

fn changes_under(start: &str) -> impl Iterator<Item = &'static Offer> {
    OFFERS.iter().filter(move |offer| {
        let rest = offer.name.strip_prefix(start);
        offer.kind == Change && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    })
}

/// Reads a value of `--allow`.
pub fn allowable(given: &str) -> Result<String, Problem> {
    let start = Vec::from_iter(given.split_whitespace())
        .join(" ")
        .to_lowercase();
    if changes_under(&start).next().is_some() {
        return Ok(start);
    }
    let changes = OFFERS.iter().filter(|offer| offer.kind == Change);
    let groups = indexmap::IndexSet::<_>::from_iter(
        changes.filter_map(|offer| offer.name.split(' ').next()),
    );
    let message = format!(
        "{} is not a change that can be applied unasked",
        quoted(given)
    );
    Err(Problem::invalid(message).hint(format!(
        "give a command's name with no arguments, as in --allow 'firewall open'; those that a \
         timer can undo are under {}",
        text::list(groups)
    )))
}

pub fn not_offered(what: &str) -> Problem {
    let message = format!("{} is not offered to agents", quoted(what));
    Problem::new(Exit::BadInput, ErrorCode::NotOffered, message)
        .hint("do without it, or ask the person to run the command in a terminal")
}
