//! The numbered lists that the wording does not make procedures, and the numbered comments in a block of shell code. What
//! the agent does may still show that one is a procedure.

use std::collections::BTreeSet;
use std::ops::Range;

use super::document::{Block, Document};
use super::fences;
use super::inferred::MOST_EVIDENCE_PER_STEP;
use super::mention::demands;
use super::numbering::Numbering;
use super::outline::{MOST_STEPS, OutlinedStep, Procedure};
use super::parts::{self, ITEM};
use super::phrases::mentions;
use super::reader::Reader;
use super::skill::Step;
use super::title::shortened;

/// Under such a heading an agent rightly stops at the first item that helps, or picks among them.
const PICKED_FROM: &str = "troubleshoot*, error*, issues, example*, option*, alternative*, fallback*, never, anti, \
    pitfall*, tip*";
/// With fewer, an agent that does all but one shows too little.
const FEWEST_ITEMS: usize = 3;
/// Numbered headings are more often a catalogue.
const FEWEST_HEADINGS: usize = 4;

/// Adds the lists that expect several things of which no other step speaks, as far as there is room.
pub fn add(reader: &Reader<'_>, procedures: &[Procedure], steps: &mut Vec<Step>) {
    let taken = procedures.iter().flat_map(|procedure| &procedure.steps).flat_map(|step| step.blocks.clone()).collect();
    let mut room = MOST_STEPS.saturating_sub(steps.len());
    let mut procedure = procedures.len();
    let mut add_list = |mut list: Vec<Step>, fewest: usize| {
        room = room.checked_sub(list.len())?;
        let told: Vec<_> = steps.iter().flat_map(|step| &step.evidence).collect();
        list.retain(|step| {
            step.is_expected() && !step.evidence.iter().any(|own| told.iter().any(|it| it.is_like(own)))
        });
        if list.len() >= fewest {
            steps.extend(list.into_iter().map(|step| Step { procedure: Some(procedure), is_tentative: true, ..step }));
            procedure += 1;
        }
        Some(())
    };

    let blocks = &reader.document.blocks;
    for outline in lists_in(reader.document, 0..blocks.len(), &taken) {
        let fewest = if blocks[outline[0].blocks.start].is_heading() { FEWEST_HEADINGS } else { FEWEST_ITEMS };
        if outline.len() > MOST_STEPS || add_list(reader.steps(0, &outline), fewest).is_none() {
            return;
        }
    }
    let mut heading = "";
    for (index, block) in blocks.iter().enumerate() {
        if block.is_heading() {
            heading = &block.text;
        }
        if fences::is_shell(block)
            && !taken.contains(&index)
            && !mentions(heading, PICKED_FROM)
            && add_list(numbered_comments(reader, index), FEWEST_ITEMS).is_none()
        {
            return;
        }
    }
}

/// A step for each comment such as `# 2. Build it`, with the commands up to the next.
fn numbered_comments(reader: &Reader<'_>, block: usize) -> Vec<Step> {
    let fence = &reader.document.blocks[block];
    let lines: Vec<_> = fence.text.lines().collect();
    let title = |at: usize| lines[at].strip_prefix("# ").filter(|title| Numbering::of(title).is_some());
    let starts: Vec<_> = (0..lines.len()).filter(|at| title(*at).is_some()).take(MOST_STEPS).collect();
    let ends = starts.iter().copied().skip(1).chain([lines.len()]);
    let step = |(start, end): (usize, usize)| {
        let text = lines[start..end].join("\n");
        let part = Block { kind: fence.kind.clone(), range: fence.range.clone(), text, depth: fence.depth };
        Step {
            title: shortened(title(start).unwrap_or_default()),
            line: reader.document.line(block) + 1 + start,
            evidence: demands(&reader.mentions_in(&[part])).take(MOST_EVIDENCE_PER_STEP).cloned().collect(),
            ..Step::default()
        }
    };
    starts.iter().copied().zip(ends).map(step).collect()
}

/// The numbered sequences outside the blocks that are `taken` by steps. One comes after those inside it.
fn lists_in(document: &Document<'_>, blocks: Range<usize>, taken: &BTreeSet<usize>) -> Vec<Vec<OutlinedStep>> {
    let mut found = Vec::new();
    for mut sequence in parts::sequences(document, blocks) {
        sequence.retain(|part| !taken.contains(&part.blocks.start));
        for part in sequence.iter().filter(|part| part.level < ITEM && !mentions(part.title, PICKED_FROM)) {
            found.extend(lists_in(document, part.blocks.start + 1..part.blocks.end, taken));
        }
        if sequence.len() > 1 && sequence[0].numbering.is_some() {
            found.push(sequence.into_iter().map(|it| OutlinedStep { blocks: it.blocks, is_optional: false }).collect());
        }
    }
    found
}
