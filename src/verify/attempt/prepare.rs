//! Before a try: fills the checkout, and settles what the commands will see.

use std::path::PathBuf;
use std::time::Instant;

use super::state::{Attempt, Original};
use super::{command, integrity};
use crate::base::error::Result;
use crate::git::stand_in::Refs;
use crate::model::policy::History;
use crate::os::files;
use crate::os::hiding::Hidden;
use crate::os::supervisor::Variables;
use crate::verify::agent_sandbox::offline;
use crate::verify::checkout::{Contents, Update};
use crate::verify::event::Phase;
use crate::verify::fingerprint::Fingerprint;
use crate::verify::python::Guard;
use crate::verify::{copy, path_links, recipe, settings, version};

/// What a try of the user's own code takes from outside the tree, in whichever checkout it is made.
pub struct Inputs {
    variables: Variables,
    version: Option<String>,
    pub copies: Vec<PathBuf>,
    pub contents: Contents,
}

pub fn inputs(attempt: &Attempt<'_>) -> Result<Inputs> {
    let Attempt { shared, repo, job, layout, .. } = *attempt;
    let definition = attempt.definition();
    let mut variables = shared.environment.for_check(definition, layout);
    let version = version::take_from(&mut variables);
    let copies = copy::list(repo, &definition.copy, layout)?;
    if let Some(sandbox) = shared.agent_sandbox {
        sandbox.refuse_private_copies(repo, &copies)?;
    }
    let recipe = recipe::digest(repo, job, layout, &variables, &copies);
    let contents = Contents { recipe, refs: refs(attempt, version.as_deref())? };
    Ok(Inputs { variables, version, copies, contents })
}

/// Leaves exactly the subject's files, and what can be trusted of earlier runs.
pub fn fill_checkout(attempt: &mut Attempt<'_>, inputs: &Inputs) -> Result<()> {
    let start = Instant::now();
    if !update_checkout(attempt, inputs)? {
        attempt.checkout.fill_from_scratch(&inputs.contents)?;
    }
    tracing::debug!(took = ?start.elapsed(), "{}: filled the checkout {}", attempt.job, attempt.checkout.root.display());
    Ok(())
}

/// Returns false if the checkout must be filled anew.
pub fn update_checkout(attempt: &mut Attempt<'_>, inputs: &Inputs) -> Result<bool> {
    (attempt.on_progress)(Phase::Checkout, b"");
    let update = attempt.checkout.update(&inputs.contents, attempt.next_try.reuse)?;
    if let Update::Impossible(Some(reason)) = &update {
        attempt.log.remark(&format!("emptied the checkout: {reason}"));
    }
    Ok(matches!(update, Update::Done))
}

/// Call it on a filled checkout. The guard tells afterwards whether a Python has reached into the working tree.
pub fn surroundings(attempt: &mut Attempt<'_>, inputs: &Inputs) -> Result<Guard> {
    let Attempt { shared, repo, job, layout, .. } = *attempt;
    attempt.variables = inputs.variables.clone();
    attempt.original = Original::Git(attempt.checkout.writer().baseline()?);
    attempt.checkout.copy_in(repo, &inputs.copies)?;
    integrity::refuse_links_to_work_tree(attempt)?;

    // This comes before we add variables of our own, which `pass_env` might match.
    let needed = paths_needed_in_sight(attempt);
    settings::apply(&mut attempt.variables, layout, attempt.checkout.roots(), job.check.definition.folder())?;
    if let Some(version) = &inputs.version {
        version::give_to_projects(&mut attempt.variables, version, layout, &attempt.checkout.root);
    }
    if shared.agent_sandbox.is_some() {
        offline::apply(&mut attempt.variables, &attempt.checkout.drop_box(), layout)?;
    }
    let guard = keep_programs_from_work_tree(attempt)?;
    command::trace_git_calls(attempt);
    let hidden = match reason_not_to_hide(attempt, &guard) {
        None => Hidden::new(&shared.environment.work_trees, needed),
        Some(reason) => {
            tracing::debug!("{job}: the working trees stay in sight: {reason}");
            Hidden::default()
        }
    };
    attempt.hidden = hidden.with_alias(attempt.checkout.alias());
    if let Some(caches) = attempt.fresh_caches() {
        files::remove(&caches)?;
        settings::distrust_caches(&mut attempt.variables, &caches);
    }
    Ok(guard)
}

/// For another signer's code. No working tree is in sight, so there is nothing to copy from or to guard against.
pub fn in_sandbox(attempt: &mut Attempt<'_>) -> Result<()> {
    attempt.variables = attempt.definition().env.iter().map(|(name, value)| (name.into(), value.into())).collect();
    let version = version::take_from(&mut attempt.variables);
    // Nothing is kept, so there is no recipe to compare.
    let contents = Contents { recipe: String::new(), refs: refs(attempt, version.as_deref())? };
    attempt.checkout.fill_from_scratch(&contents)?;
    if let Some(version) = &version {
        version::give_to_projects(&mut attempt.variables, version, attempt.layout, &attempt.checkout.root);
    }
    command::trace_git_calls(attempt);
    attempt.checkout.writer().copy_objects()?;
    attempt.original = Original::Fingerprint(Fingerprint::take(&attempt.checkout.root, attempt.layout));
    Ok(())
}

fn refs(attempt: &Attempt<'_>, version: Option<&str>) -> Result<Refs> {
    let job = attempt.job;
    let mut refs = Refs::of(attempt.repo, job.scope.subject, job.history.ancestry(), attempt.next_try.changes)?;
    // A check that sees the real commit has the real tags too.
    if let Some(version) = version
        && attempt.definition().history != Some(History::Commit)
    {
        refs.tag(version);
    }
    Ok(refs)
}

/// What the commands must reach even if it lies in a working tree.
fn paths_needed_in_sight(attempt: &Attempt<'_>) -> Vec<PathBuf> {
    let mut needed = Vec::new();
    for (name, value) in &attempt.variables {
        let Some(name) = name.to_str() else { continue };
        // A pattern such as `*` takes in PWD and OLDPWD, which name the working tree itself.
        if attempt.shared.environment.is_declared(name, attempt.definition()) && !name.ends_with("PWD") {
            needed.extend(std::env::split_paths(value).filter(|path| path.is_absolute()));
        }
    }
    needed.extend(attempt.layout.stores());
    // Even one of these may be a working tree.
    needed.extend([PathBuf::from("/etc"), PathBuf::from("/tmp")]);
    needed
}

/// Guards against programs and Python packages that lead into a working tree. This holds without a namespace too.
fn keep_programs_from_work_tree(attempt: &mut Attempt<'_>) -> Result<Guard> {
    let Attempt { shared, checkout, variables, .. } = attempt;
    let ways_in = shared.ways_into_work_tree(variables);
    let guard_folder = checkout.drop_box().join("python");
    let mut guard = Guard::set_up(guard_folder, checkout.seen_root(), &shared.environment, variables)?;
    if ways_in.has_editable_install {
        guard.wrap_programs(variables)?;
    }
    path_links::avoid(&ways_in.linked_programs, &checkout.record.join("bin"), variables)?;
    Ok(guard)
}

fn reason_not_to_hide(attempt: &Attempt<'_>, guard: &Guard) -> Option<&'static str> {
    if !attempt.next_try.may_hide {
        Some("a namespace seems to break this check")
    } else if guard.has_install_on_path {
        // With the working tree in sight, the guard can say which install leads there.
        Some("PATH has an editable install of one")
    } else if !attempt.shared.can_hide() {
        Some("shadow.hideWorkTree is false, or the system refuses a namespace")
    } else {
        None
    }
}
