//! Turns what a command asked of the service manager into steps, around the one for its files.

use anyhow::Result;

use super::push;
use crate::core::model::unit;
use crate::core::pipeline::Plan;
use crate::core::step::files::FilesStep;
use crate::core::step::reload::ReloadStep;
use crate::core::step::reloader::Reloader;
use crate::core::step::service::Verb;
use crate::core::step::{Assessment, Step};
use crate::core::twin::{Asked, Requests};
use crate::core::view::View;

fn by_script(name: &str, verb: &str) -> Reloader {
    Reloader::Script {
        name: name.into(),
        verb: verb.into(),
    }
}

/// `verb` is start or stop.
fn switching(unit: &str, verb: Verb, view: &View) -> Step {
    if view.runs_systemd() {
        return verb.on(unit);
    }
    Step::Reload(ReloadStep {
        files: Vec::new(),
        reloader: by_script(unit, verb.name()),
    })
}

/// Before anything that a unit needs is taken from it.
pub fn push_stops(requests: &Requests, plan: &mut Plan) -> Result<()> {
    for (unit, _) in requests
        .units
        .iter()
        .filter(|(_, it)| it.has_run && !it.runs)
    {
        push(plan, Some(switching(unit, Verb::Stop, plan.view())))?;
    }
    Ok(())
}

/// A restart or a reload is one step with the files, so that the undo repeats it after theirs.
pub fn push_files_and_starts(
    requests: &Requests,
    files: &FilesStep,
    plan: &mut Plan,
) -> Result<()> {
    for (unit, asked) in &requests.units {
        // The links that it makes are among the files too, and are then found in place. Those of a
        // unit that is new, or changed, are left to the files alone.
        let is_changed = unit::places(unit).any(|place| {
            files
                .changes()
                .iter()
                .any(|it| it.path == place && it.from.is_some() && it.to.is_some())
        });
        for step in asked.enablement.iter().map(|verb| verb.on(unit)) {
            let is_possible = matches!(step.assess(plan.view()), Assessment::Needed(_));
            push(plan, (is_possible && !is_changed).then_some(step))?;
        }
    }
    let view = plan.view();
    let of_the_manager = requests.reloads_manager && !files.is_empty();
    let reloaders = requests
        .units
        .iter()
        .filter_map(|(unit, asked)| reloader(unit, asked, view));
    let reloaders = of_the_manager
        .then_some(Reloader::Systemd)
        .into_iter()
        .chain(reloaders);
    let step = reloaders.fold(
        (!files.is_empty()).then(|| Step::Files(files.clone())),
        |inner, reloader| {
            let files = Vec::from_iter(inner);
            Some(Step::Reload(ReloadStep { files, reloader }))
        },
    );
    push(plan, step)?;
    for (unit, _) in requests
        .units
        .iter()
        .filter(|(_, it)| !it.has_run && it.runs)
    {
        push(plan, Some(switching(unit, Verb::Start, plan.view())))?;
    }
    Ok(())
}

fn reloader(unit: &str, asked: &Asked, view: &View) -> Option<Reloader> {
    if !(asked.has_run && asked.runs && (asked.is_restarted || asked.is_reloaded)) {
        return None;
    }
    let sshd = view.sshd();
    let is_sshds = sshd.runs_in(unit) || sshd.is_running() && ["ssh", "sshd"].contains(&unit);
    let running_in = Some(view.boot_id().into());
    let unit = unit.to_owned();
    Some(match (view.runs_systemd(), asked.is_restarted) {
        // This waits until it listens again.
        (_, false) if is_sshds => Reloader::Sshd(sshd.as_ref().clone()),
        (true, true) => Reloader::Service { unit, running_in },
        (true, false) => Reloader::Unit { unit, running_in },
        (false, true) => by_script(&unit, "restart"),
        (false, false) => by_script(&unit, "force-reload"),
    })
}
