//! The numbered lists that the wording does not make procedures, those inside a step, and the numbered comments in a
//! block of shell code. What the agent does may still show that one is a procedure.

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
/// Within a step, the wording has already shown that the items are to be done.
const FEWEST_INNER_ITEMS: usize = 2;

/// Adds such lists as far as there is room.
pub fn add(reader: &Reader<'_>, procedures: &[Procedure], steps: &mut Vec<Step>) {
    let mut lists = Lists { room: MOST_STEPS.saturating_sub(steps.len()), next_procedure: procedures.len(), steps };
    let outlined: Vec<_> = procedures.iter().flat_map(|procedure| &procedure.steps).collect();
    let taken = outlined.iter().flat_map(|step| step.blocks.clone()).collect();
    if lists.add_those_outside(reader, &taken).is_some() {
        lists.add_those_inside(reader, &outlined);
    }
}

/// Each of its methods gives `None` once there is no more room.
struct Lists<'a> {
    steps: &'a mut Vec<Step>,
    /// How many more items may be read.
    room: usize,
    next_procedure: usize,
}

impl Lists<'_> {
    fn add_those_outside(&mut self, reader: &Reader<'_>, taken: &BTreeSet<usize>) -> Option<()> {
        let blocks = &reader.document.blocks;
        for outline in lists_in(reader.document, 0..blocks.len(), taken) {
            let fewest = if blocks[outline[0].blocks.start].is_heading() { FEWEST_HEADINGS } else { FEWEST_ITEMS };
            self.room = self.room.checked_sub(outline.len())?;
            self.add_what_is_new(reader.steps(0, &outline), fewest);
        }
        let mut heading = "";
        for (index, block) in blocks.iter().enumerate() {
            if block.is_heading() {
                heading = &block.text;
            }
            if fences::is_shell(block) && !taken.contains(&index) && !mentions(heading, PICKED_FROM) {
                let list = numbered_comments(reader, index);
                self.room = self.room.checked_sub(list.len())?;
                self.add_what_is_new(list, FEWEST_ITEMS);
            }
        }
        Some(())
    }

    /// One command does a step, so only this notices an item that is skipped within it.
    fn add_those_inside(&mut self, reader: &Reader<'_>, outlined: &[&OutlinedStep]) -> Option<()> {
        for OutlinedStep { blocks, .. } in outlined.iter().take(MOST_STEPS) {
            let line = reader.document.line(blocks.start);
            let Some(outer) = self.steps.iter().find(|step| step.line == line && step.is_expected()) else { continue };
            let outer_procedure = outer.procedure;
            for outline in lists_in(reader.document, blocks.start + 1..blocks.end, &BTreeSet::new()) {
                self.room = self.room.checked_sub(outline.len())?;
                let expected = reader.steps(0, &outline).into_iter().filter(Step::is_expected);
                let items = expected.map(|step| Step { is_hidden: true, outer_procedure, ..step });
                self.add_list(items.collect(), FEWEST_INNER_ITEMS);
            }
        }
        Some(())
    }

    /// Keeps the items that expect something of which no other step speaks.
    fn add_what_is_new(&mut self, mut list: Vec<Step>, fewest: usize) {
        let told: Vec<_> = self.steps.iter().flat_map(|step| &step.evidence).collect();
        list.retain(|step| {
            step.is_expected() && !step.evidence.iter().any(|own| told.iter().any(|it| it.is_like(own)))
        });
        self.add_list(list, fewest);
    }

    fn add_list(&mut self, list: Vec<Step>, fewest: usize) {
        if list.len() >= fewest {
            let procedure = Some(self.next_procedure);
            self.steps.extend(list.into_iter().map(|step| Step { procedure, is_tentative: true, ..step }));
            self.next_procedure += 1;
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
