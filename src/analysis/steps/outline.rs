//! Which parts of a skill are the steps of a procedure. Most numbered things in a skill are not.
//!
//! Headings, numbered paragraphs and list items are all [`Part`]s, which nest. Neighbours of one kind form a sequence,
//! and its wording and the heading above it tell whether that is a procedure.

use std::ops::Range;

use super::document::{Block, Document, Kind};
use super::fences;
use super::mention::demands;
use super::numbering::is_named_step;
use super::parts::{self, BULLET, ITEM, PARAGRAPH, Part};
use super::phrases::{is_description, is_order, last_sentence, mentions, plain, says_only_steps, starts_with};
use super::reader::Reader;

/// A heading with one of these stands over a procedure.
const PROCEDURE_HEADINGS: &str = "procedure*, workflow*, step*, process, flow, pipeline, instructions, playbook, \
    runbook, sequence, loop, cycle, method, methodology, strategy, algorithm, recipe, protocol, execution, actions, \
    how to, what to do, usage, quick start, quickstart, your task, in order";
/// What stands under such a heading is no procedure of the skill's, however it is numbered.
const OTHER_HEADINGS: &str = "pitfall*, gotcha*, caveat*, mistake*, rule*, tip*, notes, principle*, practices, \
    example*, reference*, errors, faq, prerequisite*, requirements, option*, alternative*, limitation*, constraints, \
    anti, warning*, resources, features, concepts, criteria, priority, rationale, capabilities, rollback, \
    roll back, undo*, never, don't*, do not, avoid, fallback*, see also, guardrails, conventions, standards, lessons, \
    reminders, considerations, responsibilities, output format, next steps, error handling, available tools, \
    trigger, triggers, use cases";
/// Such a heading is over a side task, unless the skill has no other procedure and calls these its steps.
const SIDE_HEADINGS: &str = "setup, set up, install*, configuration, authentication, integration*, troubleshoot*, \
    issues, recovery, debug workflow, decision, works, architecture, guideline*, verification checklist";
const CALLS_THEM_STEPS: &str = "step*, procedure, process, workflow, instructions, execution, in order, checklist";
/// Such a heading holds several procedures, which its numbers only tell apart.
const COLLECTION_HEADINGS: &str = "workflows, procedures, recipes, patterns, usage, tasks, operations, commands, \
    models, cases, scenarios, techniques, strategies, methods, modes, approaches, types, categories";
/// A first heading that starts so begins a sequence, which no catalogue does.
const OPENING_VERBS: &str = "init*, install, detect, scaffold, open, start, connect, prepare";
/// The sentence before a list may say by these that it is a procedure.
const INTRODUCES_STEPS: &str = "steps, workflow, procedure, process, in order, this order, sequence";

pub const MOST_STEPS: usize = 100;
/// How many of a part's first blocks are searched for a command that makes it an order.
const OPENING_BLOCKS: usize = 4;

pub struct Procedure {
    pub steps: Vec<OutlinedStep>,
    pub scope: Scope,
    /// Its steps are headings that mostly name a topic, and give no order.
    pub has_topics: bool,
}

impl Procedure {
    pub fn block_count(&self) -> usize {
        count_blocks(&self.steps)
    }
}

fn count_blocks(steps: &[OutlinedStep]) -> usize {
    steps.iter().map(|step| step.blocks.len()).sum()
}

/// How much of the skill's task a procedure is offered for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    SpecialCase,
    General,
    /// It is called just "Steps" or the like, or most of the skill is its "Step 1", "Step 2" and so on.
    Whole,
}

/// Where a step stands in the document.
pub struct OutlinedStep {
    /// The first is its heading, paragraph or item.
    pub blocks: Range<usize>,
    /// A heading above it makes it conditional.
    pub is_optional: bool,
}

/// A heading and the blocks under it.
struct Section<'a> {
    /// It is empty for the whole document, and for a page's own title.
    title: &'a str,
    body: Range<usize>,
    /// How many headings stand above its blocks, without the page's title.
    depth: usize,
    is_optional: bool,
    /// Whether the headings in it that are over side tasks are read.
    admits_side_tasks: bool,
}

/// In the order of the document.
pub fn find_procedures(reader: &Reader<'_>) -> Vec<Procedure> {
    let body = 0..reader.document.blocks.len();
    let whole = Section { title: "", body, depth: 0, is_optional: false, admits_side_tasks: false };
    let mut procedures = procedures_in(reader, &whole);
    if procedures.is_empty() {
        procedures = procedures_in(reader, &Section { admits_side_tasks: true, ..whole });
    }
    procedures.sort_by_key(|procedure| procedure.steps[0].blocks.start);
    // What continues an earlier procedure is none of its own.
    procedures
        .dedup_by(|later, earlier| earlier.steps.iter().any(|step| step.blocks.contains(&later.steps[0].blocks.start)));
    procedures
}

fn procedures_in(reader: &Reader<'_>, section: &Section<'_>) -> Vec<Procedure> {
    let document = reader.document;
    let sequences = parts::sequences(document, section.body.clone());
    let has_numbers = sequences.iter().any(|sequence| sequence[0].numbering.is_some());
    let mut procedures = Vec::new();
    for sequence in &sequences {
        let is_candidate = sequence[0].numbering.is_some() || (!has_numbers && says_only_steps(section.title));
        if is_candidate && is_procedure(reader, section, sequence) {
            procedures.push(procedure_of(document, section, &parts::continued(document, sequence)));
        } else {
            for inner in sequence.iter().filter_map(|part| subsection(document, section, part)) {
                if procedures.len() >= MOST_STEPS {
                    break;
                }
                procedures.extend(procedures_in(reader, &inner));
            }
        }
    }
    // What a "Workflow" with no parts says to run is its one step.
    let body = &document.blocks[section.body.clone()];
    if says_only_steps(section.title) && sequences.is_empty() && body.iter().any(fences::is_shell) {
        let step = OutlinedStep { blocks: section.body.start - 1..section.body.end, is_optional: section.is_optional };
        let scope = if section.depth == 1 { Scope::General } else { Scope::SpecialCase };
        procedures.push(Procedure { steps: vec![step], scope, has_topics: false });
    }
    procedures
}

/// `None` unless the part is a heading under which a procedure may stand.
fn subsection<'a>(document: &Document<'_>, parent: &Section<'_>, part: &Part<'a>) -> Option<Section<'a>> {
    let body = part.blocks.start + 1..part.blocks.end;
    let is_first_heading = !document.blocks[..part.blocks.start].iter().any(Block::is_heading);
    let is_only_title = || document.blocks.iter().filter(|block| block.kind == Kind::Heading(1)).nth(1).is_none();
    if part.level == 1 && (is_first_heading || is_only_title()) && !says_only_steps(part.title) {
        return Some(Section { title: "", body, ..*parent });
    }
    let is_admitted = || {
        let has_steps = document.blocks[body.clone()].iter().any(|it| it.is_heading() && is_named_step(&it.text));
        let is_most_of_skill =
            mentions(part.title, "setup, set up, install*") && body.len() * 2 > document.blocks.len();
        let may_be_the_task = parent.admits_side_tasks || plain(part.title) == "how it works";
        may_be_the_task && (has_steps || is_most_of_skill || mentions(part.title, CALLS_THEM_STEPS))
    };
    let is_left_out = is_about(part.title, OTHER_HEADINGS) || (is_about(part.title, SIDE_HEADINGS) && !is_admitted());
    if part.level >= ITEM || is_left_out {
        return None;
    }
    let is_optional = parent.is_optional || mentions(part.title, "optional") || part.title.contains("(if ");
    Some(Section { title: part.title, body, depth: parent.depth + 1, is_optional, ..*parent })
}

fn is_procedure(reader: &Reader<'_>, section: &Section<'_>, sequence: &[Part<'_>]) -> bool {
    let document = reader.document;
    let first = &sequence[0];
    let count = |test: &dyn Fn(&Part<'_>) -> bool| sequence.iter().filter(|part| test(part)).count();
    let is_under_steps = matches!(plain(section.title).as_str(), "steps" | "procedure");
    if sequence.len() == 1 && !is_under_steps && !(first.is_named() && (2..PARAGRAPH).contains(&first.level)) {
        return false;
    }
    if count(&|part| part.is_named()) * 2 >= sequence.len() {
        return true;
    }
    let is_mostly_cases = count(&|part| starts_with(part.title, "if, when")) * 2 > sequence.len();
    if is_mostly_cases
        || (first.level < ITEM && is_collection(section.title) && !starts_with(first.title, OPENING_VERBS))
    {
        return false;
    }

    let orders = count(&|part| is_order(part.title) || orders_a_command(reader, part));
    // People number headings mostly for their order, and list items for many reasons.
    let is_mostly_orders = match first.numbering {
        Some(_) if first.level < ITEM => orders * 5 >= sequence.len() * 2,
        Some(_) if section.depth == 0 || names_a_task(section.title) => orders * 2 >= sequence.len(),
        _ => orders * 3 >= sequence.len() * 2,
    };
    // Headings with ordered lists under them name procedures, not steps.
    let lists =
        count(&|part| document.blocks[part.blocks.clone()].iter().any(|it| matches!(it.kind, Kind::Item(Some(_)))));
    if section.depth == 0 && lists > 1 && are_topics(sequence) {
        return false;
    }
    if first.numbering.is_none() {
        return lists == 0 && (is_mostly_orders || (first.level == BULLET && is_under_steps));
    }
    let introduction = sentence_before(document, section, first);
    let is_under_procedure_heading = mentions(section.title, PROCEDURE_HEADINGS) || says_only_steps(section.title);
    if mentions(introduction, INTRODUCES_STEPS) {
        return is_under_procedure_heading || orders > 0;
    }
    // "The script will:" tells what a program does.
    if is_description(introduction) && introduction.ends_with(':') && mentions(introduction, "will, script") {
        return false;
    }
    is_under_procedure_heading || is_mostly_orders
}

/// Whether the parts are headings of which most give no order.
fn are_topics(sequence: &[Part<'_>]) -> bool {
    let orders = sequence.iter().filter(|part| part.is_named() || is_order(part.title)).count();
    sequence[0].level < PARAGRAPH && orders * 2 < sequence.len()
}

fn is_collection(heading: &str) -> bool {
    mentions(heading, COLLECTION_HEADINGS) && !mentions(heading, "step*, instructions, in order")
}

/// As "Add a page" and "Adding a page" do.
fn names_a_task(heading: &str) -> bool {
    is_order(heading) || plain(heading).split_once(' ').is_some_and(|(first, _)| first.ends_with("ing"))
}

/// Whether its first blocks demand something, or it is an item that leads to a fence.
fn orders_a_command(reader: &Reader<'_>, part: &Part<'_>) -> bool {
    let blocks = &reader.document.blocks[part.blocks.clone()];
    // Headings with no numbers and with a command each are a catalogue.
    let has_command = part.numbering.is_some()
        && demands(&reader.mentions_in(&blocks[..blocks.len().min(OPENING_BLOCKS)])).next().is_some();
    has_command || (part.level >= ITEM && blocks.get(2).is_some_and(Block::is_fence))
}

fn procedure_of(document: &Document<'_>, section: &Section<'_>, sequence: &[Part<'_>]) -> Procedure {
    let is_named = sequence.iter().any(Part::is_named);
    let is_tutorial = mentions(section.title, "quick start, quickstart");
    let is_offered = mentions(section.title, "default, how it works, workflow")
        || (mentions(section.title, PROCEDURE_HEADINGS) && !is_collection(section.title) && !is_tutorial);
    let mut steps: Vec<_> = sequence.iter().flat_map(|part| steps_of(document, part)).collect();
    for step in &mut steps {
        step.is_optional |= section.is_optional;
    }
    let is_most_of_skill = count_blocks(&steps) * 2 > document.blocks.len();
    let scope = if (section.depth == 1 && says_only_steps(section.title)) || (is_most_of_skill && is_named) {
        Scope::Whole
    } else if is_most_of_skill || section.depth == 0 || (section.depth == 1 && is_offered) {
        Scope::General
    } else {
        Scope::SpecialCase
    };
    Procedure { steps, scope, has_topics: are_topics(sequence) }
}

/// The part itself, or the steps in it if it is a phase: one that holds a "Step 1" or a "2.1".
fn steps_of(document: &Document<'_>, part: &Part<'_>) -> Vec<OutlinedStep> {
    let mut inner = parts::outermost(document, part.blocks.start + 1..part.blocks.end);
    inner.retain(|inner| inner.level < ITEM && inner.numbering.is_some());
    if !inner.iter().any(|inner| inner.is_named() || inner.number().len() > 1) {
        return vec![OutlinedStep { blocks: part.blocks.clone(), is_optional: false }];
    }
    let mut steps: Vec<_> = inner.iter().flat_map(|inner| steps_of(document, inner)).collect();
    for step in &mut steps {
        step.is_optional |= mentions(part.title, "optional, if, failure*, troubleshoot*");
    }
    steps
}

/// It is empty unless a paragraph of this section stands right before the part.
fn sentence_before<'a>(document: &'a Document<'_>, section: &Section<'_>, part: &Part<'_>) -> &'a str {
    match document.blocks[section.body.start..part.blocks.start].last() {
        Some(Block { kind: Kind::Prose | Kind::BoldParagraph, text, depth: 0, .. }) => last_sentence(text.trim()),
        _ => "",
    }
}

/// Whether the heading is over how the skill is used, as "Usage" is and "Usage examples" is not.
pub fn tells_how_to_use(heading: &str) -> bool {
    let is_aside = is_about(heading, OTHER_HEADINGS) || is_about(heading, SIDE_HEADINGS);
    !is_aside && (mentions(heading, PROCEDURE_HEADINGS) || mentions(heading, "use, using, run, invocation, command*"))
}

/// "Setup workflow" is about setting up, and "Workflow (see the notes)" is not about notes.
fn is_about(heading: &str, topics: &str) -> bool {
    let heading = heading.split('(').next().unwrap_or(heading);
    if starts_with(heading, "if, when, why, what") {
        return !mentions(heading, "what to do, invoked, activated, asked, when user, when the user");
    }
    let leads_with_procedure = starts_with(heading, "workflow, procedure, steps") && !mentions(heading, "example*");
    mentions(heading, topics) && !leads_with_procedure
}
