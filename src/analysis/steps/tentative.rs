//! The numbered lists that the wording does not make procedures. What the agent does may still show that one is.

use std::collections::BTreeSet;
use std::ops::Range;

use super::document::Document;
use super::outline::{MOST_STEPS, OutlinedStep, Procedure};
use super::parts::{self, ITEM};
use super::phrases::mentions;
use super::reader::Reader;
use super::skill::Step;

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
    for (index, outline) in lists_in(reader.document, 0..reader.document.blocks.len(), &taken).iter().enumerate() {
        let Some(left) = room.checked_sub(outline.len()) else { break };
        room = left;
        let told: Vec<_> = steps.iter().flat_map(|step| &step.evidence).collect();
        let mut list = reader.steps(procedures.len() + index, outline);
        list.retain(|step| {
            step.is_expected() && !step.evidence.iter().any(|own| told.iter().any(|it| it.is_like(own)))
        });
        let has_headings = reader.document.blocks[outline[0].blocks.start].is_heading();
        if list.len() >= if has_headings { FEWEST_HEADINGS } else { FEWEST_ITEMS } {
            steps.extend(list.into_iter().map(|step| Step { is_tentative: true, ..step }));
        }
    }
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
