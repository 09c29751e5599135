//! A skill's steps against what an agent did. It asks no model, and keeps no call's arguments or output.
//!
//! [`Skill::parse`] reads a skill in stages:
//!
//! 1. `front_matter` and `document` cut the text into blocks, after some `repairs`.
//! 2. `outline` finds the `parts` that are steps: headings, numbered paragraphs and list items.
//! 3. `inferred` makes a step of each, with the `evidence` that the `reader` finds in its `fences` and `prose`.
//! 4. `choice` drops the lists that add nothing, and picks the main procedure.
//! 5. `declared` adds the steps that the front matter requires.
//! 6. `tentative` adds the other numbered lists, which count only once an agent follows them.
//! 7. `script` adds the use of the skill's script, if there is no main procedure.
//!
//! Then each tool `call` is credited to the steps in a `progress`, which gives the `checklist` of the procedures that
//! are `followed`. `matching` compares a `command` in its `normal` form, and `tasks` looks into package scripts and
//! make targets.

mod call;
mod checklist;
mod choice;
mod command;
mod declared;
mod document;
mod evidence;
mod fences;
mod followed;
mod front_matter;
mod inferred;
mod matching;
mod mention;
mod normal;
mod numbering;
mod outline;
mod parts;
mod phrases;
pub mod progress;
mod prose;
mod reader;
mod repairs;
mod script;
mod skill;
mod tasks;
mod tentative;
#[cfg(test)]
mod tests;
mod title;

use crate::base::error::{Error, Result};
pub use call::{Action, Call};
pub use checklist::{CheckResults, Checklist, Line, State};
use document::Document;
pub use evidence::Evidence;
use front_matter::FrontMatter;
pub use progress::{Progress, Stage};
use reader::Reader;
pub use skill::Skill;
pub use tasks::Tasks;
pub use title::{shortened, shortened_to};

/// The most bytes that a skill may have.
pub const MAX_SIZE: usize = 1 << 20;

impl Skill {
    /// `name` serves where the front matter has none.
    pub fn parse(text: &str, name: &str) -> Result<Self> {
        if text.len() > MAX_SIZE {
            return Err(Error::limit("the skill is past the limit of 1 MiB"));
        }
        let text = normalized(text);
        let front = FrontMatter::of(&text);
        let repaired = repairs::with_fences_as_meant(&text);
        let document = Document::parse(&repaired, front.body_start);
        let reader = Reader::new(&document);
        let procedures = outline::find_procedures(&reader);
        let mut steps = inferred::steps(&reader, &procedures);
        choice::drop_asides(&document, &procedures, &mut steps);
        declared::apply(&text, &front, &mut steps)?;
        let main_procedure = choice::main_procedure(&reader, &procedures, &steps);
        let subcommands = reader.subcommands(&steps);
        tentative::add(&reader, &procedures, &mut steps);
        let script_procedure = if main_procedure.is_none() { script::add(&reader, &mut steps) } else { None };
        let name = shortened(front.name().unwrap_or(name));
        Ok(Self { name, steps, main_procedure, script_procedure, subcommands })
    }
}

/// Without a byte order mark, and with plain line ends and spaces.
fn normalized(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ")
}
