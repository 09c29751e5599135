//! Making steps of the outline: what each asks for. Where the wording leaves a choice, nothing is demanded.

use std::collections::BTreeSet;

use super::document::{Block, Kind};
use super::evidence::Evidence;
use super::mention::{Force, Mention, demands};
use super::numbering::Numbering;
use super::outline::{MOST_STEPS, OutlinedStep, Procedure};
use super::phrases::{
    CONDITIONS, first_sentence, has_condition, is_order, mentions, names_a_case, starts_with, without_code,
};
use super::reader::Reader;
use super::skill::Step;
use super::title::shortened;

const CHOICES: &str = "or, either, one of";
pub const MOST_EVIDENCE_PER_STEP: usize = 12;
/// A step that starts so leaves its commands to the user, or to how the work goes.
const OFFERS: &str = "ask, offer, suggest, provide, recommend, repeat";
/// A numbered heading with one of these and with no verb is there to be looked up.
const REFERENCES: &str = "commands, reference, examples, patterns, troubleshooting, tips, options, issues, workflows";
/// A step with one of these installs only what is not there yet.
const CHECKS_FIRST: &str = "ensure, check, already, missing, prerequisite*, once";
const DELEGATION: &str = "subagent*, sub agent*, delegat*, spawn*, task tool, agent tool, agents";

/// The steps of all procedures, each of which is known by its index in `procedures`.
pub fn steps(reader: &Reader<'_>, procedures: &[Procedure]) -> Vec<Step> {
    let mut all_steps = Vec::new();
    let mut room = MOST_STEPS;
    for (index, procedure) in procedures.iter().enumerate() {
        let outline = &procedure.steps[..room.min(procedure.steps.len())];
        room -= outline.len();
        all_steps.extend(reader.steps(index, outline));
    }
    all_steps
}

impl Reader<'_> {
    pub(super) fn steps(&self, procedure: usize, outline: &[OutlinedStep]) -> Vec<Step> {
        let all_mentioned = self.mentions_of_steps(outline);
        let demanded = all_mentioned.iter().flat_map(|each| demands(each).take(MOST_EVIDENCE_PER_STEP));
        let demanded: Vec<_> = demanded.collect();
        let mut steps = Vec::new();
        for (index, (outlined, mentioned)) in outline.iter().zip(&all_mentioned).enumerate() {
            let blocks = self.blocks_of(outlined);
            let title = self.document.title(outlined.blocks.start);
            let opening = without_code(if blocks[0].is_heading() { title } else { opening_of(title) });
            let only_suggests = !mentioned.is_empty() && demands(mentioned).next().is_none();
            let mut evidence = evidence_among(mentioned, &demanded);
            for each in &mut evidence {
                self.note_if_named_outside(outline, each);
            }
            mark_borrowed(&mut evidence, blocks, index, &all_mentioned);
            steps.push(Step {
                procedure: Some(procedure),
                title: shortened(title),
                line: self.document.line(outlined.blocks.start),
                is_optional: outlined.is_optional
                    || only_suggests
                    || is_conditional(blocks, &opening)
                    || is_for_reference(blocks, title),
                may_fail: mentions(&opening, "fail, fails, failing, red, reproduce") && !mentions(&opening, "fix"),
                delegates: blocks.iter().any(|block| mentions(&block.text, DELEGATION)),
                evidence,
                series: self.series(blocks),
                may_name_code: mentioned.iter().any(|mention| mention.force == Force::Guessed),
                ..Step::default()
            });
        }
        steps
    }

    /// A file is read once. A step that only speaks of the last one's command does not ask for it again.
    fn mentions_of_steps(&self, outline: &[OutlinedStep]) -> Vec<Vec<Mention>> {
        let mut read = BTreeSet::new();
        let mut all: Vec<Vec<Mention>> = Vec::new();
        for blocks in outline.iter().map(|step| self.blocks_of(step)) {
            let mut mentioned = self.mentions_in(blocks);
            if demands(&mentioned).next().is_none() {
                demand_what_is_left(blocks, &mut mentioned);
            }
            let orders_it = |text: &str| text.contains(": `") || mentions(&without_code(text), "run, rerun, again");
            let runs_anew = blocks.iter().any(|block| block.is_fence() || orders_it(&block.text));
            let last = all.last().map_or(&[][..], Vec::as_slice);
            for mention in mentioned.iter_mut().filter(|mention| mention.is_demanded()) {
                let is_new = match &mention.evidence {
                    Evidence::File(path) => read.insert(path.clone()),
                    other => runs_anew || !demands(last).any(|earlier| earlier == other),
                };
                if !is_new {
                    mention.force = Force::Suggested;
                }
            }
            all.push(mentioned);
        }
        all
    }

    fn blocks_of(&self, step: &OutlinedStep) -> &[Block] {
        &self.document.blocks[step.blocks.clone()]
    }

    /// What a step orders one after another. It is empty where the step may offer a choice: by an "or", by comments in
    /// a fence, or by commands in several blocks.
    fn series(&self, blocks: &[Block]) -> Vec<Evidence> {
        // Read anew, since `mentions_of_steps` drops demands that an earlier step has made.
        let mentioned = &mut self.mentions_in(blocks);
        mentioned.retain(|mention| mention.force != Force::Guessed);
        let may_offer_choice = |block: &Block| mentions(&block.text, CHOICES) || block.text.contains("# ");
        if demands(mentioned).next().is_none() || blocks.iter().any(may_offer_choice) {
            return Vec::new();
        }
        if blocks.chunks(1).filter(|alone| demands(&self.mentions_in(alone)).next().is_some()).count() != 1 {
            return Vec::new();
        }
        demands(mentioned).take(MOST_EVIDENCE_PER_STEP).cloned().collect()
    }

    fn note_if_named_outside(&self, outline: &[OutlinedStep], evidence: &mut Evidence) {
        let extent = outline[0].blocks.start..outline[outline.len() - 1].blocks.end;
        let is_shared = self.fenced.iter().any(|(block, other)| !extent.contains(block) && other.is_like(evidence));
        if let Evidence::Command(command) = evidence {
            command.is_shared = is_shared;
        }
    }
}

/// A step that leaves no choice, and demands a command that no other step names, is known by that command. Those that it
/// shares are marked, so that one call does not pass for two steps. `mentioned` has an entry for each step.
fn mark_borrowed(evidence: &mut [Evidence], blocks: &[Block], index: usize, mentioned: &[Vec<Mention>]) {
    let others = mentioned[..index].iter().chain(&mentioned[index + 1..]);
    let others: Vec<_> = others.flat_map(|each| each.iter().take(MOST_EVIDENCE_PER_STEP)).collect();
    let is_shared = |evidence: &Evidence| others.iter().any(|other| other.evidence.is_like(evidence));
    let is_own =
        |evidence: &Evidence| evidence.program().is_some() && !evidence.is_incidental() && !is_shared(evidence);
    let offers_choice = |block: &Block| {
        names_a_case(&block.text) || (mentions(&block.text, CHOICES) && (block.is_fence() || block.text.contains('`')))
    };
    if blocks.iter().any(offers_choice) || !demands(&mentioned[index]).take(MOST_EVIDENCE_PER_STEP).any(is_own) {
        return;
    }
    for shared in evidence.iter_mut().filter(|each| is_shared(each)) {
        if let Evidence::Command(command) = shared {
            command.is_borrowed = true;
        }
    }
}

/// A step that demands nothing else means what would otherwise only serve a command. If it says to read or to run, and
/// gives only samples, it still means its files, its scripts or some tests.
fn demand_what_is_left(blocks: &[Block], mentioned: &mut [Mention]) {
    let says_in = |blocks: &[Block], words: &str| {
        blocks.iter().any(|it| !it.is_fence() && mentions(&without_code(&it.text), words))
    };
    let says = |verbs: &str| says_in(&blocks[..blocks.len().min(2)], verbs);
    let up_to_code = blocks.iter().rposition(Block::is_fence).map_or(blocks, |last| &blocks[..=last]);
    let is_hedged = up_to_code.iter().any(|block| {
        block.kind == Kind::Aside
            || has_condition(&without_code(&block.text).replace("example", "").replace("e.g.", ""))
    });
    let reads = !is_hedged && says("read, load");
    let runs = !is_hedged && says("run, execute") && blocks.iter().any(Block::is_fence);
    let installs = says("install*") && !says_in(blocks, CHECKS_FIRST);
    for mention in mentioned {
        let is_meant = match (mention.force, &mention.evidence) {
            (Force::Auxiliary, _) => true,
            (Force::Installing, _) => installs,
            (_, Evidence::File(_)) => reads,
            (_, Evidence::Command(command)) => runs && command.has_no_substitute(),
            _ => false,
        };
        if is_meant {
            mention.force = Force::Demanded;
        }
    }
}

/// Each thing that a step mentions, once, and what it demands first. A step with a command of its own is not done by
/// what happens in any work, nor by a file that it only suggests, nor by what another step demands.
fn evidence_among(mentioned: &[Mention], demanded_in_procedure: &[&Evidence]) -> Vec<Evidence> {
    let own: Vec<_> = demands(mentioned).take(MOST_EVIDENCE_PER_STEP).collect();
    let has_own = own.iter().any(|evidence| evidence.program().is_some() && !evidence.is_incidental());
    let is_alternative = |evidence: &&Evidence| {
        let is_among = |others: &[&Evidence]| others.iter().any(|other| other.is_like(evidence));
        !matches!(evidence, Evidence::File(_)) && (is_among(&own) || !is_among(demanded_in_procedure))
    };
    let suggested = mentioned.iter().filter(|mention| !mention.is_demanded()).map(|mention| &mention.evidence);
    let suggested = suggested.filter(|evidence| !has_own || is_alternative(evidence));
    let mut distinct: Vec<Evidence> = Vec::new();
    for evidence in demands(mentioned).chain(suggested).filter(|evidence| !(has_own && evidence.is_incidental())) {
        if distinct.len() == MOST_EVIDENCE_PER_STEP {
            break;
        }
        if !distinct.contains(evidence) {
            distinct.push(evidence.clone());
        }
    }
    distinct
}

/// Its first sentence, which "Step 2." is not.
fn opening_of(title: &str) -> &str {
    match title.split_once(". ") {
        Some((number, rest)) if number.split(' ').count() <= 2 && number.ends_with(|c: char| c.is_ascii_digit()) => {
            first_sentence(rest)
        }
        _ => first_sentence(title),
    }
}

/// A condition anywhere in a heading speaks of the whole step. In a sentence it may speak of only a part.
fn is_conditional(blocks: &[Block], opening: &str) -> bool {
    let is_hedged = if blocks[0].is_heading() {
        let is_lettered = Numbering::of(opening).is_some_and(|numbering| numbering.has_letter);
        // "3a. Short form" and "3b. Long form" are cases, where "3b. Watch it" is one more thing to do.
        (is_lettered && !opening.split(' ').any(is_order))
            || mentions(opening, CONDITIONS)
            || mentions(opening, "when, unless, only, once per, run for, alternative*, never")
    } else {
        starts_with(opening, "if, when, optionally")
            || names_a_case(opening)
            || mentions(
                opening,
                "optional, conditional*, alternative to, first time, first invocation, first run only, on first run, the first run",
            )
    };
    is_hedged || blocks.iter().any(|block| mentions(&without_code(&block.text), "skip this, skip if"))
}

/// Whether the title says that the commands under it are to be offered or looked up.
fn is_for_reference(blocks: &[Block], title: &str) -> bool {
    let numbered = title.split_once([':', '—']).filter(|(label, _)| label.contains(char::is_numeric));
    let title = numbered.map_or(title, |(_, rest)| rest);
    let says_to_run = title.contains('`') || blocks.iter().any(|it| !it.is_fence() && starts_with(&it.text, "run"));
    (starts_with(title, OFFERS) && !says_to_run)
        || (blocks[0].is_heading() && !is_order(title) && mentions(title, REFERENCES))
}
