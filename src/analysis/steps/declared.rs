//! The steps that a skill's front matter requires.

use std::mem;

use serde::Deserialize;

use super::command::{Command, Strictness};
use super::evidence::Evidence;
use super::front_matter::FrontMatter;
use super::mention::without_placeholders;
use super::skill::Step;
use super::title::shortened;
use crate::analysis::shell::runs::runs;
use crate::base::error::{Error, Result};

const KEY: &str = "required_steps";
const MOST_ENTRIES: usize = 30;
/// A key that is this close to the right one is an error, since its steps would silently not be required.
const MOST_TYPOS: usize = 2;
const TOO_LONG_FOR_THE_KEY: usize = 40;

#[derive(Deserialize)]
struct Front {
    required_steps: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    title: Option<String>,
    run: Option<String>,
    read: Option<String>,
    tool: Option<String>,
    check: Option<String>,
    /// One of the steps in the text, counted from 1.
    step: Option<usize>,
}

/// What is wrong with an entry, worded to follow "entry 2".
type Flaw = &'static str;

/// What one entry asks for.
enum Requirement {
    Evidence(Evidence),
    /// One of the steps in the text, counted from 1.
    InferredStep(usize),
}

/// Adds the required steps to the inferred ones, and marks those among them that are required.
pub fn apply(skill: &str, front: &FrontMatter<'_>, steps: &mut Vec<Step>) -> Result<()> {
    let Some(key_line) = front.text.lines().position(has_key) else {
        if front.text.is_empty() && has_key_near_top(skill) {
            return Err(Error::config(format!("{KEY} stands outside the front matter"))
                .hint("start the file with a line of ---, and end the front matter with another"));
        }
        return Ok(());
    };
    let mut added = Vec::new();
    for (index, entry) in read_entries(front, key_line)?.iter().enumerate() {
        let new_steps =
            entry.apply(steps, key_line + 1).map_err(|flaw| unreadable(&format!("entry {} {flaw}", index + 1)))?;
        added.extend(new_steps);
    }
    steps.extend(added);
    Ok(())
}

fn has_key(line: &str) -> bool {
    let Some((key, _)) = line.split_once(':') else { return false };
    key.len() < TOO_LONG_FOR_THE_KEY && strsim::levenshtein(&key.trim().to_lowercase(), KEY) <= MOST_TYPOS
}

/// Further down, a skill may only be explaining the key.
fn has_key_near_top(skill: &str) -> bool {
    skill.lines().take_while(|line| !line.starts_with("```") && !line.starts_with("## ")).any(has_key)
}

fn read_entries(front: &FrontMatter<'_>, key_line: usize) -> Result<Vec<Entry>> {
    let parsed: Front = serde_saphyr::from_str(&front.yaml_of_key(key_line)).map_err(|error| {
        // The parser's further lines quote the YAML.
        let message = error.to_string();
        unreadable(message.lines().next().unwrap_or_default().trim_start_matches("error: "))
    })?;
    if parsed.required_steps.len() > MOST_ENTRIES {
        return Err(unreadable(&format!("it is past the limit of {MOST_ENTRIES}")));
    }
    Ok(parsed.required_steps)
}

fn unreadable(cause: &str) -> Error {
    Error::config(format!("the front matter's {KEY} cannot be read: {cause}"))
        .hint(format!("give the key `{KEY}` a list of `run`, `read`, `tool`, `check` or `step` entries"))
}

impl Entry {
    /// Returns the steps to add for this entry, which are said to stand on `line`.
    fn apply(&self, inferred: &mut [Step], line: usize) -> Result<Vec<Step>, Flaw> {
        let title = self.title.as_deref();
        match self.requirement()? {
            Requirement::Evidence(evidence) => Ok(vec![required_step(title, line, evidence)]),
            Requirement::InferredStep(number) => {
                let step = number.checked_sub(1).and_then(|index| inferred.get_mut(index));
                let step = step.ok_or("names a step that the text does not have")?;
                let rest_of_series = require(step, title)?;
                Ok(rest_of_series.into_iter().map(|evidence| required_step(None, line, evidence)).collect())
            }
        }
    }

    fn requirement(&self) -> Result<Requirement, Flaw> {
        let evidence = match (&self.run, &self.read, &self.tool, &self.check, self.step) {
            (Some(command), None, None, None, None) => Evidence::Command(single_command(command)?),
            (None, Some(path), None, None, None) if !path.is_empty() => {
                Evidence::File(path.trim_start_matches("./").trim_start_matches("~/").to_owned())
            }
            (None, None, Some(tool), None, None) => Evidence::Tool(tool.clone()),
            (None, None, None, Some(check), None) => Evidence::Check(check.clone()),
            (None, None, None, None, Some(number)) => return Ok(Requirement::InferredStep(number)),
            _ => return Err("must have exactly one of those keys"),
        };
        Ok(Requirement::Evidence(evidence))
    }
}

fn single_command(text: &str) -> Result<Command, Flaw> {
    match runs(&without_placeholders(text)).as_slice() {
        [only] => Ok(Command::exact(only, text.trim())),
        _ => Err("must run one command"),
    }
}

/// Makes an inferred step a required one. Of a series it keeps the first part, and the others are returned.
fn require(step: &mut Step, title: Option<&str>) -> Result<Vec<Evidence>, Flaw> {
    if step.evidence.is_empty() {
        return Err("names a step with no command, file or tool to look for");
    }
    if !step.evidence.iter().all(Evidence::is_incidental) {
        step.evidence.retain(|evidence| evidence.program().is_none() || !evidence.is_incidental());
    }
    // A name that may be no tool's does not stand in for a command or a file.
    let is_tool = |evidence: &Evidence| matches!(evidence, Evidence::Tool(_));
    if mem::take(&mut step.may_name_code) && !step.evidence.iter().all(is_tool) {
        step.evidence.retain(|evidence| !is_tool(evidence));
    }
    step.is_declared = true;
    step.is_optional = false;
    step.may_fail = false;
    if let Some(title) = title {
        step.title = shortened(title);
    }
    let mut series = mem::take(&mut step.series);
    if !series.is_empty() {
        step.evidence = vec![series.remove(0)];
    }
    Ok(series)
}

fn required_step(title: Option<&str>, line: usize, evidence: Evidence) -> Step {
    let title = match title {
        Some(title) => shortened(title),
        None => shortened(&evidence.describe(Strictness::Required)),
    };
    Step { title, line, is_declared: true, evidence: vec![evidence], ..Step::default() }
}
