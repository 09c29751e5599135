//! Which of a skill's procedures are kept, and which is its main one.

use super::document::Document;
use super::outline::{Procedure, Scope};
use super::reader::Reader;
use super::skill::Step;

/// Leaves out the lists that only sum up a general procedure, and those beside it in which nothing can be checked.
pub fn drop_asides(document: &Document<'_>, procedures: &[Procedure], steps: &mut Vec<Step>) {
    let is_in_use = |index: &usize| steps.iter().any(|step| step.procedure == Some(*index));
    let general = (0..procedures.len()).filter(is_in_use).filter(|index| procedures[*index].scope >= Scope::General);
    let has_headings = |index: usize| document.blocks[procedures[index].steps[0].blocks.start].is_heading();
    let Some(fullest) = general.max_by_key(|index| (has_headings(*index), procedures[*index].block_count())) else {
        return;
    };
    let told: Vec<_> = steps_of(fullest, steps).flat_map(|step| &step.evidence).collect();

    let is_aside = |index: &usize| {
        let mut expected = steps_of(*index, steps).filter(|step| step.is_expected());
        if procedures[*index].scope == Scope::SpecialCase {
            return expected.next().is_none();
        }
        let is_briefer =
            has_headings(fullest) || procedures[*index].block_count() * 2 <= procedures[fullest].block_count();
        is_briefer && expected.all(|step| told.iter().any(|evidence| evidence.is_like(&step.evidence[0])))
    };
    let asides: Vec<_> =
        (0..procedures.len()).filter(|index| !has_headings(*index)).filter(is_aside).map(Some).collect();
    steps.retain(|step| !asides.contains(&step.procedure));
}

/// Of those that can be checked, the one with the widest scope. Where several have that, the shortest, if the others
/// ask for all that it does.
pub fn main_procedure(reader: &Reader<'_>, procedures: &[Procedure], steps: &[Step]) -> Option<usize> {
    let expected =
        |index: usize| steps_of(index, steps).filter(|step| step.is_expected()).map(|step| &step.evidence[0]);
    let mut candidates: Vec<_> = (0..procedures.len()).filter(|index| expected(*index).next().is_some()).collect();
    let widest = candidates.iter().map(|index| procedures[*index].scope).max()?;
    candidates.retain(|index| procedures[*index].scope == widest);
    let main = *candidates.iter().min_by_key(|index| expected(**index).count())?;
    let asked: Vec<_> = expected(main).collect();
    let asks_for_it_all = |other: &usize| asked.iter().all(|own| expected(*other).any(|it| it.is_like(own)));

    // An agent picks from a catalogue of topics or of one program's commands, so only its calls can tell.
    let has_one_program =
        asked.iter().all(|it| it.program().is_some_and(|own| own != "git" && Some(own) == asked[0].program()));
    let may_be_catalogue = (procedures[main].has_topics && asked.len() > 2) || (has_one_program && asked.len() > 3);
    // No call can point to a procedure whose only step is skipped. It is due if the skill has no commands besides.
    let has_block = |block: &usize| procedures[main].steps.iter().any(|step| step.blocks.contains(block));
    let is_only_use = asked.len() == 1 && reader.fenced.iter().all(|(block, _)| has_block(block));
    let is_due = (widest > Scope::SpecialCase && !may_be_catalogue) || is_only_use;
    (is_due && candidates.iter().all(asks_for_it_all)).then_some(main)
}

fn steps_of(procedure: usize, steps: &[Step]) -> impl Iterator<Item = &Step> {
    steps.iter().filter(move |step| step.procedure == Some(procedure))
}
