//! What a skill's blocks of code mention: shell commands, and calls of tools.

use super::document::{Block, Kind};
use super::mention::{self, Mention, Programs, as_suggestions};
use super::phrases::{BANS, has_condition, starts_with, without_idioms};
use crate::analysis::shell::is_like;

/// Without a language, a fence counts if it starts like a command with a long option.
pub fn is_shell(block: &Block) -> bool {
    let Kind::Fence(language) = &block.kind else { return false };
    if !language.is_empty() {
        return is_like("{bash,sh,shell,zsh,console,shell-session,shellscript,terminal}", language);
    }
    let joined = block.text.replace("\\\n", "");
    is_like("[a-z]* --[a-z]*", joined.lines().next().unwrap_or_default())
}

pub fn read(fence: &Block, programs: &Programs) -> Vec<Mention> {
    if matches!(&fence.kind, Kind::Fence(language) if is_like("{yaml,yml,toml,ini}", language)) {
        return Vec::new();
    }
    let code = without_output(&fence.text);
    // A script with a first line for its interpreter is mostly one to be written.
    if code.starts_with("#!") {
        return as_suggestions(in_shell_code(&code));
    }
    if is_shell(fence) {
        return in_shell_code(&code);
    }
    let may_be_commands = matches!(&fence.kind, Kind::Fence(language) if is_like("{,text,powershell,pwsh}", language));
    let first_line = code.lines().find(|line| !line.starts_with('#')).unwrap_or_default();
    let starts_like_command = |word: &str| programs.contains(word) || is_like("[A-Z]*=$(*", word);
    let is_diagram = code.contains(['→', '├']);
    if may_be_commands && !is_diagram && first_line.split_whitespace().next().is_some_and(starts_like_command) {
        return in_shell_code(&code);
    }
    // In a programming language, a plain name may well be that of a function, whatever the skill says of MCP.
    if may_be_commands { in_tool_calls(&code, programs) } else { in_tool_calls(&code, &Programs::default()) }
}

/// Where lines start with a prompt, the others are output.
fn without_output(text: &str) -> String {
    let typed: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("$ ")).collect();
    if typed.is_empty() { text.lines().collect::<Vec<_>>().join("\n") } else { typed.join("\n") }
}

fn in_shell_code(code: &str) -> Vec<Mention> {
    let mut found = Vec::new();
    for paragraph in paragraphs(code) {
        let comments = paragraph.lines().take_while(|line| line.starts_with('#')).collect::<Vec<_>>().join(" ");
        if starts_with(&comments, BANS) {
            continue;
        }
        let (hedged, others): (Vec<_>, Vec<_>) = paragraph.lines().partition(|line| is_hedged(line));
        let commands = mention::in_command(&others.join("\n"));
        let is_optional = has_condition(&without_idioms(&comments));
        found.extend(if is_optional { as_suggestions(commands) } else { commands });
        found.extend(as_suggestions(mention::in_command(&hedged.join("\n"))));
    }
    found
}

/// A comment speaks of the commands up to the next blank line or comment, unless that would cut a construct in two.
fn paragraphs(code: &str) -> Vec<String> {
    let has_here_document = code.contains("<<");
    let has_indented_body =
        code.lines().any(|line| line.starts_with([' ', '\t']) && !line.trim_start().starts_with('-'));
    let has_long_string = code.lines().any(|line| !line.starts_with('#') && line.matches('"').count() % 2 == 1);
    if has_here_document || has_indented_body || has_long_string {
        return vec![code.to_owned()];
    }
    let lines: Vec<_> = code.lines().collect();
    let belong_together =
        |line: &&str, next: &&str| !next.is_empty() && (line.starts_with('#') || !next.starts_with('#'));
    lines.chunk_by(belong_together).map(|paragraph| paragraph.join("\n")).collect()
}

/// By a test before its command, or a comment after it. On an indented line that may speak of only a flag, and an
/// "e.g." speaks of the output.
fn is_hedged(line: &str) -> bool {
    let comment = line.split_once(" # ").map_or("", |(_, comment)| comment);
    let has_hedge = !comment.starts_with("e.g.") && (has_condition(comment) || starts_with(comment, BANS));
    let follows_test = (line.starts_with('[') || line.starts_with("test ")) && line.contains("&&");
    follows_test || (has_hedge && !line.starts_with([' ', '\t', '#']))
}

/// Reads lines such as `web_search(query="...")`, `mcp__linear__list_issues` and `terminal(command="...")`.
pub fn in_tool_calls(code: &str, programs: &Programs) -> Vec<Mention> {
    let mut found = Vec::new();
    for line in code.lines() {
        let (before, arguments) = line.split_once('(').unwrap_or((line.trim().split(' ').next().unwrap_or(line), ""));
        let tool = before.rsplit([' ', '=']).next().unwrap_or(before).trim_end_matches(':');
        if is_like("{terminal,Bash,run_command,run_shell_command}", tool) {
            found.extend(mention::in_command(&quoted_command(arguments).unwrap_or_default()));
        } else if mention::is_tool(tool) || (line.contains('(') && tool == before) {
            found.extend(programs.call_of(tool));
        }
    }
    found
}

/// The string that the arguments start with. Escaped quotes in it become single ones.
fn quoted_command(arguments: &str) -> Option<String> {
    let after_quote = arguments.trim_start_matches("command=").strip_prefix('"')?;
    after_quote.replace("\\\"", "'").split('"').next().map(str::to_owned)
}
