//! A skill that is built around a script needs no numbered steps. To answer without any of its commands is to skip it.

use super::command::Command;
use super::document::{Block, Kind};
use super::evidence::Evidence;
use super::fences;
use super::inferred::MOST_EVIDENCE_PER_STEP;
use super::mention::{SCRIPTS, demands};
use super::outline::{MOST_STEPS, tells_how_to_use};
use super::reader::Reader;
use super::skill::Step;
use super::title::shortened;
use crate::analysis::shell::is_like;

/// Adds a step that any of the skill's commands does, and returns its procedure. There is none without such a script,
/// or with more commands than a step can hold.
pub fn add(reader: &Reader<'_>, steps: &mut Vec<Step>) -> Option<usize> {
    if steps.len() >= MOST_STEPS {
        return None;
    }
    let (heading, script) = first_script(reader)?;
    let mut evidence = vec![script];
    for mention in sections(reader).flat_map(|section| reader.mentions_in(section)) {
        let named = any_run_of_script(&mention.evidence).unwrap_or(mention.evidence);
        if named.program().is_some() && !named.is_incidental() && !evidence.iter().any(|other| other.is_like(&named)) {
            evidence.push(named);
        }
        if evidence.len() > MOST_EVIDENCE_PER_STEP {
            return None;
        }
    }
    let procedure = Some(steps.iter().filter_map(|step| step.procedure).max().map_or(0, |last| last + 1));
    let (title, line) = (shortened(reader.document.title(heading)), reader.document.line(heading));
    steps.push(Step { procedure, title, line, is_tentative: true, is_hidden: true, evidence, ..Step::default() });
    procedure
}

/// The first script that is demanded where the skill shows how it is used, and the block that starts that section.
fn first_script(reader: &Reader<'_>) -> Option<(usize, Evidence)> {
    let mut start = 0;
    for section in sections(reader) {
        if (section[0].kind == Kind::Heading(1) || tells_how_to_use(&section[0].text))
            && section.iter().any(fences::is_shell)
            && let Some(script) = demands(&reader.mentions_in(section)).find_map(any_run_of_script)
        {
            return Some((start, script));
        }
        start += section.len();
    }
    None
}

/// Each heading with the blocks up to the next one.
fn sections<'a>(reader: &Reader<'a>) -> impl Iterator<Item = &'a [Block]> {
    reader.document.blocks.chunk_by(|_, next| !next.is_heading())
}

/// `None` unless the evidence is a run of a script.
fn any_run_of_script(evidence: &Evidence) -> Option<Evidence> {
    let Evidence::Command(command) = evidence else { return None };
    if !is_like(SCRIPTS, command.program()) {
        return None;
    }
    Some(Evidence::Command(Command { subcommands: Vec::new(), ..command.clone() }))
}
