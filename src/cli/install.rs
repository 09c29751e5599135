use std::path::Path;

use super::Answer;
use super::output::{Page, Stream};
use crate::error::{Error, Result};
use crate::gate::authority::Destination;
use crate::git::Repo;
use crate::install::{self, Hook, Step};

/// Install the pre-push gate, or the pre-receive gate on a server
///
/// Hooks that are there keep running, with the same input. It follows core.hooksPath, and fits into husky, lefthook and
/// pre-commit. `git shadow doctor` then proves that a push reaches the gate.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    common: Common,
}

/// Remove a gate, and put back the hooks that were there
///
/// Receipts, the policy and your key stay.
#[derive(clap::Args)]
pub struct RemovalArgs {
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    /// The pre-receive gate of a bare repository
    #[arg(long)]
    server: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    pub fn run(&self) -> Result<Answer> {
        let repo = Repo::open()?;
        let hook = match (self.common.server, repo.is_bare()) {
            (true, true) => Hook::PreReceive,
            (false, false) => Hook::PrePush,
            (true, false) => {
                return Err(Error::new("this is not a bare repository")
                    .hint("run it in the repository that the team pushes to"));
            }
            (false, true) => {
                return Err(Error::new("this is a bare repository")
                    .hint("run `git shadow install --server` to gate pushes to it"));
            }
        };
        let mut page = Page::new(Stream::Out);
        install(&mut page, &repo, hook, self.common.dry_run)?;
        if let Some(Err(error)) = self.common.server.then(|| Destination::of_server(&repo, &[])) {
            page.fault("warning", &error);
        }
        page.print();
        Ok(Answer::Yes)
    }
}

impl RemovalArgs {
    pub fn run(&self) -> Result<Answer> {
        let repo = Repo::open()?;
        let hook = if self.common.server || repo.is_bare() { Hook::PreReceive } else { Hook::PrePush };
        let steps = install::plan_removal(&repo, hook)?;
        let mut page = Page::new(Stream::Out);
        let summary = match (steps.is_empty(), self.common.dry_run) {
            (true, _) => "found no",
            (false, true) => "would remove the",
            (false, false) => "removed the",
        };
        page.line(&format!("{summary} {} gate", hook.name()));
        carry_out(&mut page, &repo, &steps, self.common.dry_run)?;
        page.print();
        Ok(Answer::Yes)
    }
}

pub fn install(page: &mut Page, repo: &Repo, hook: Hook, dry_run: bool) -> Result<()> {
    let steps = install::plan(repo, hook)?;
    if !dry_run {
        steps.iter().try_for_each(|step| step.apply(repo))?;
    }
    page.line(&match (steps.is_empty(), dry_run) {
        (true, _) => format!("the {} gate is installed already", hook.name()),
        (false, true) => format!("would install the {} gate", hook.name()),
        (false, false) => format!("installed the {} gate", hook.name()),
    });
    carry_out(page, repo, &steps, true)
}

/// Lists the steps, after taking them unless `only_list`.
fn carry_out(page: &mut Page, repo: &Repo, steps: &[Step], only_list: bool) -> Result<()> {
    let top = repo.work_tree.as_ref().unwrap_or(&repo.git_dir);
    let shown = |path: &Path| {
        let to_commit = if install::is_in_work_tree(repo, path) { " (commit this)" } else { "" };
        format!("{}{to_commit}", path.strip_prefix(top).unwrap_or(path).display())
    };
    for step in steps {
        if !only_list {
            step.apply(repo)?;
        }
        page.line(&match step {
            Step::Write { path, .. } => format!("  write   {}", shown(path)),
            Step::Remove(path) => format!("  remove  {}", shown(path)),
            Step::SetAside { from, to } | Step::Restore { from, to } => {
                format!("  move    {} to {}", shown(from), shown(to))
            }
            Step::OptIn(true) => "  set     shadow.gate, since other repositories may share these hooks".to_owned(),
            Step::OptIn(false) => "  unset   shadow.gate".to_owned(),
        });
    }
    Ok(())
}
