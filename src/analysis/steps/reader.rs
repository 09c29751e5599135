//! What a run of blocks mentions. A heading or a sentence may make what stands under it a suggestion, or forbid it.

use std::collections::BTreeSet;

use super::document::{Block, Document, Kind};
use super::evidence::Evidence;
use super::mention::{Force, Mention, Programs, as_suggestions};
use super::phrases::{
    BANS, NOT_FOR_THE_AGENT, has_condition, is_description, last_sentence, mentions, names_a_case, starts_with,
    without_code,
};
use super::skill::Step;
use super::{fences, prose};

const MOST_SUBCOMMANDS: usize = 30;

/// What must be known of the whole skill to read a part of it.
pub struct Reader<'a> {
    pub document: &'a Document<'a>,
    /// What all shell fences name, in steps or not, each with the index of its block.
    pub fenced: Vec<(usize, Evidence)>,
    programs: Programs,
}

impl<'a> Reader<'a> {
    pub fn new(document: &'a Document<'a>) -> Self {
        let mut fenced = Vec::new();
        for (block, fence) in document.blocks.iter().enumerate().filter(|(_, block)| fences::is_shell(block)) {
            fenced.extend(fences::read(fence, &Programs::default()).into_iter().map(|named| (block, named.evidence)));
        }
        let mut own = prose::recurring_programs(document);
        own.extend(fenced.iter().filter_map(|(_, evidence)| evidence.program()).map(str::to_owned));
        let has_mcp_tools = document.blocks.iter().any(|block| mentions(&block.text, "mcp"));
        Self { document, fenced, programs: Programs { own, has_mcp_tools } }
    }

    /// The first words of the commands in these steps and in all fences.
    pub fn subcommands(&self, steps: &[Step]) -> BTreeSet<Vec<String>> {
        let mut found = BTreeSet::new();
        for named in steps.iter().flat_map(|step| &step.evidence).chain(self.fenced.iter().map(|(_, named)| named)) {
            if let Evidence::Command(command) = named
                && found.len() < MOST_SUBCOMMANDS
            {
                found.insert(command.first_words());
            }
        }
        found.remove(&Vec::new());
        found
    }

    /// Whether there are several cases, and a call would show whichever the agent takes.
    fn has_cases_that_all_show(&self, blocks: &[Block]) -> bool {
        let names_something = |block: &Block| block.is_fence() || !prose::read(&block.text, &self.programs).is_empty();
        let cases: Vec<_> = blocks.chunk_by(|_, next| !is_case(next)).filter(|case| is_case(&case[0])).collect();
        cases.len() > 1 && cases.iter().all(|case| case.iter().any(names_something))
    }

    pub fn mentions_in(&self, blocks: &[Block]) -> Vec<Mention> {
        let mut found = Vec::new();
        // The blocks of words that speak of the present one, each with how deeply it is nested.
        let mut lead_ins: Vec<(usize, Mood)> = Vec::new();
        // "For Python" is a condition, but with "For Node" beside it the agent is to do one of them.
        let has_several_cases = self.has_cases_that_all_show(blocks);
        for (index, block) in blocks.iter().enumerate().filter(|(_, block)| !matches!(block.kind, Kind::Item(_))) {
            let nesting = if block.is_heading() { 0 } else { block.depth + 1 };
            let named = if block.is_fence() {
                // A fence that is not indented may still belong to the item before it.
                let follows_item = block.depth == 0
                    && (blocks[0].depth > 0 || blocks[..index].last().is_some_and(|before| before.text.ends_with(':')));
                lead_ins.retain(|(outer, _)| *outer <= nesting || follows_item);
                fences::read(block, &self.programs)
            } else {
                lead_ins.retain(|(outer, _)| *outer < nesting);
                let is_listed =
                    block.text.starts_with('`') && lead_ins.last().is_some_and(|it| it.1 == Mood::ListsFiles);
                prose::read(&format!("{}{}", if is_listed { "Read " } else { "" }, block.text), &self.programs)
            };
            match lead_ins.iter().map(|(_, mood)| *mood).max().unwrap_or(Mood::Orders) {
                Mood::Orders | Mood::ListsFiles if block.kind != Kind::Aside => found.extend(named),
                Mood::Forbids => {}
                _ => found.extend(as_suggestions(named)),
            }
            // A step's own heading speaks of the whole step.
            if !block.is_fence() && (index > 0 || !block.is_heading()) {
                let mood = if has_several_cases && is_case(block) { Mood::Orders } else { Mood::of(block) };
                lead_ins.push((nesting, mood));
            }
        }
        // A guess must not stand in for what is certain.
        if found.iter().any(|mention| mention.force == Force::Demanded) {
            found.retain(|mention| mention.force != Force::Guessed);
        }
        found
    }
}

/// What a heading or a paragraph says of the fence after it, and of all that is nested under it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mood {
    Orders,
    /// It says to read what follows.
    ListsFiles,
    Suggests,
    Forbids,
}

impl Mood {
    fn of(block: &Block) -> Self {
        let text = without_code(block.text.trim());
        let last = last_sentence(&text);
        // A whole sentence before a fence is a remark of its own.
        let introduces = !last.ends_with(['.', '!']);
        if mentions(last, NOT_FOR_THE_AGENT) || (introduces && starts_with(last, BANS)) {
            return Self::Forbids;
        }
        let opens_with_condition = is_case(block) || starts_with(&text, "if, when") || starts_with(last, "if, when");
        let describes = is_description(last) && mentions(last, "will, does, runs, includes, performs");
        let only_writes_it = mentions(last, "present the, show the, construct the")
            && mentions(last, "command*")
            && !mentions(last, "with, using, run");
        if opens_with_condition
            || only_writes_it
            || (introduces && (describes || mentions(last, "when, unless")))
            || (has_condition(last) && (introduces || last == text))
        {
            return Self::Suggests;
        }
        if last.ends_with(':') && starts_with(last, "read, load") { Self::ListsFiles } else { Self::Orders }
    }
}

fn is_case(block: &Block) -> bool {
    !block.is_fence() && names_a_case(&block.text)
}
