//! Whether a program that the agent ran is a skill's command.

use std::path::Path;

use super::command::{Command, Strictness, TAKE_SEVERAL_TARGETS, is_plain_word};
use super::normal::{details_of, dry_run_flags, file_of, is_same_word, is_usual_subcommand, operands_of, piped_into};
use crate::analysis::shell::grammar::Invocation;
use crate::analysis::shell::runs::Run;
use crate::analysis::shell::{UNKNOWN, is_like};

const TEST_RUNNERS: &str = "{pytest,jest,vitest,unittest,rspec,tox,mocha,phpunit,ctest}";
/// These run the tests when they are given `test`.
const BUILD_TOOLS: &str = "{npm,pnpm,yarn,bun,deno,cargo,go,make,just,mvn,mvnw,gradle,gradlew,dotnet}";
/// They change only how much is printed, so they do not tell one step from another.
const COSMETIC_FLAGS: &str = "{-v,-q,--verbose,--quiet,--silent,--no-pager}";
/// In a match, one subcommand counts as much as this many details.
const WEIGHT_OF_A_SUBCOMMAND: usize = 100;

impl Command {
    /// `None` if the run is not this command. Otherwise, the higher the number, the closer the match.
    pub fn closeness(&self, run: &Run, strictness: Strictness) -> Option<usize> {
        let call = &run.call;
        // A flag such as `-scheme` is read as letters, of which one is `-h`.
        let is_in_word = |flag: &str| flag == "-h" && call.flags.len() > 2 && strictness == Strictness::Inferred;
        if dry_run_flags(call).any(|flag| !self.details.contains(flag) && !is_in_word(flag)) {
            return None;
        }
        let own_file = file_of(&self.folder, &self.program);
        let file = file_of(run.path.parent().unwrap_or(&run.path), &call.program);
        let is_program = self.program.is_empty() || own_file.file_name() == file.file_name();
        let is_in_folder =
            if self.program.is_empty() { file.parent()?.ends_with(&self.folder) } else { file.ends_with(&own_file) };
        let is_same = is_program && has_subcommands(call, &self.subcommands);

        let subcommand_count = if is_same { self.subcommands.len() } else { 0 };
        let mut given = details_of(call, subcommand_count);
        given.extend(piped_into(run));
        let counts = match strictness {
            Strictness::Inferred => {
                let lacks_dry_run = self.details.iter().any(|it| it == "--dry-run") && !call.has("--dry-run");
                (is_same || self.is_near(call)) && !lacks_dry_run
            }
            Strictness::Required => {
                let is_in_doubt = run.is_conditional || run.is_unfinished || !is_in_folder;
                let lacks_coverage = self.needs_coverage && !run.is_under_coverage;
                is_same && !is_in_doubt && !lacks_coverage && self.has_needed_details(&given)
            }
        };
        if !counts {
            return None;
        }
        let telling = self.details.iter().filter(|detail| !is_like(COSMETIC_FLAGS, detail));
        let shared_details = telling.filter(|detail| has_word(&given, detail)).count();
        Some(
            WEIGHT_OF_A_SUBCOMMAND * subcommand_count
                + shared_details
                + usize::from(is_same)
                + usize::from(is_in_folder),
        )
    }

    /// Whether it stands for all that could do its job: it is a script, or runs tests as any runner does.
    pub(super) fn has_no_substitute(&self) -> bool {
        is_like("?*.{py,sh,js,mjs,cjs,ts,rb}", &self.program) || runs_tests(&self.words(), "test")
    }

    fn words(&self) -> Vec<&str> {
        [&self.program].into_iter().chain(&self.subcommands).map(String::as_str).collect()
    }

    /// Whether the call has the other command's word where that first differs from this one. A word that the skill
    /// itself uses there is a subcommand, and no sample value.
    pub(super) fn is_rather(&self, other: &[String], call: &Invocation) -> bool {
        match self.first_words().iter().zip(other).position(|(own, its)| own != its) {
            None | Some(0) => false,
            Some(at) => has_subcommands(call, &other[1..=at]),
        }
    }

    /// Whether the call likely does what this command does, though it is another.
    fn is_near(&self, call: &Invocation) -> bool {
        let own = self.words();
        let mut given = operands_of(call);
        given.insert(0, &call.program);
        // A skill's test runner is a sample.
        if runs_tests(&own, "test") && runs_tests(&given, "{test*,nextest}") {
            return true;
        }
        if is_like("{curl,wget}", own[0]) && is_like("{curl,wget,http,gh api}", &call.name()) {
            return true;
        }
        // Where the agent names its program by a variable, the subcommand is all that there is to go by.
        if call.program.contains(UNKNOWN) {
            return !self.subcommands.is_empty() && has_subcommands(call, &self.subcommands);
        }
        // After a flag that the grammar does not know, as in `go -C app test`, the first operand may be its value.
        let may_lead_with_value = !call.leads_with_operand && call.program != "git" && given.len() > 2;
        if may_lead_with_value && own[0] == given[0] && given[2..].starts_with(&own[1..]) {
            return true;
        }
        // A Gradle task may be that of one project, as in `:app:test`.
        if let ["gradle" | "gradlew", task] = own[..]
            && is_like("{gradle,gradlew}", given[0])
        {
            return given.iter().any(|word| word.ends_with(&format!(":{task}")));
        }
        let is_unknown = !Invocation::read(own[0], &[]).is_known;
        // A skill may leave out the program, as in "Run `search <title>`".
        if is_unknown && !call.is_known && is_plain_word(own[0]) && given[1..].starts_with(&own) {
            return true;
        }
        let (own, given) = (without_package_manager(&own), without_package_manager(&given));
        if loose_name(own[0]) != loose_name(given[0]) || Invocation::read(own[0], &[]).is_known {
            return false;
        }
        // The word after an unknown program may be a sample value, as in `mypy src`.
        let has_only_values =
            own.len() <= 2 && !own.get(1).into_iter().chain(given.get(1)).any(|word| is_usual_subcommand(word));
        given[1..].starts_with(&own[1..]) || has_only_values
    }

    fn has_needed_details(&self, given: &[String]) -> bool {
        if self.exact.is_none() {
            return self.paths().all(|path| has_word(given, path));
        }
        // Flags may come in any order, and other words may not.
        let (flags, words): (Vec<_>, Vec<_>) = self.details.iter().partition(|detail| detail.starts_with('-'));
        let mut rest = given.iter();
        flags.iter().all(|flag| given.contains(flag)) && words.iter().all(|word| rest.any(|it| is_same_word(it, word)))
    }
}

fn has_word(given: &[String], wanted: &str) -> bool {
    given.iter().any(|word| is_same_word(word, wanted))
}

fn has_subcommands(call: &Invocation, subcommands: &[String]) -> bool {
    let mut operands = operands_of(call);
    operands.retain(|operand| !operand.contains('='));
    let is_word =
        |operand: &str, word: &str| is_same_word(operand.trim_start_matches("./").trim_end_matches('/'), word);
    if operands.len() >= subcommands.len() && operands.iter().zip(subcommands).all(|(it, word)| is_word(it, word)) {
        return true;
    }
    // Build tools take several targets, and an unknown program's flags may have values that look like operands.
    let may_stand_anywhere =
        is_like(TAKE_SEVERAL_TARGETS, &call.program) || (call.verbs == 0 && !call.leads_with_operand);
    may_stand_anywhere && subcommands.iter().all(|word| operands.iter().any(|it| is_word(it, word)))
}

/// `words` are a program and its operands, and `target` is a pattern for those that make a build tool run tests.
fn runs_tests(words: &[&str], target: &str) -> bool {
    is_like(TEST_RUNNERS, words[0])
        || (is_like(BUILD_TOOLS, words[0]) && words.get(1).is_some_and(|word| is_like(target, word)))
}

/// `pnpm eslint` runs a script or a program of that name.
fn without_package_manager<'a>(words: &'a [&'a str]) -> &'a [&'a str] {
    if words.len() > 1 && is_like("{npm,pnpm,yarn,bun}", words[0]) { &words[1..] } else { words }
}

/// The same for a program, its module and its file.
fn loose_name(program: &str) -> String {
    let file = file_of(Path::new(""), program);
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(".py").trim_end_matches(".js").replace('_', "-")
}
