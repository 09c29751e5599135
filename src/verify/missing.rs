//! A program that this machine lacks says nothing of the tree. A script may even pass for want of its linter.

use std::path::Path;

use super::scripts;

/// Of a failed command's output, the lines that can be its cause.
const LAST_LINES: usize = 15;

/// The programs that the output says were not found, and that the check cannot do without. The last comes first.
pub fn programs<'a>(output: &'a [String], exit_code: i32, script_lines: &[String]) -> Vec<&'a str> {
    let searched = if matches!(exit_code, 0 | 127) { output.len() } else { LAST_LINES };
    let mut names: Vec<_> =
        output.iter().rev().take(searched).filter_map(|line| not_found(line, script_lines)).take(20).collect();
    if exit_code != 127 {
        names.retain(|name| {
            let calls = |line: &&String| scripts::paths(line).iter().any(|word| word == Path::new(name));
            let calls: Vec<_> = script_lines.iter().filter(calls).collect();
            let is_optional = !calls.is_empty() && calls.iter().all(|line| has_fallback(line, name));
            // After exit 0, only the check's own text shows that it meant to run the program.
            !is_optional && (exit_code != 0 || !calls.is_empty())
        });
    }
    names
}

fn has_fallback(line: &str, name: &str) -> bool {
    let Some((before, after)) = line.split_once(name) else { return false };
    let goes_on = |rest: &str| !["exit", "false", "{", "("].iter().any(|end| rest.trim_start().starts_with(end));
    ["if ", "if ! ", "$(shell "].iter().any(|start| before.ends_with(start))
        || after.split(';').next().and_then(|command| command.split_once("||")).is_some_and(|(_, rest)| goes_on(rest))
}

/// As a shell or another starter of programs says it. A program named by a relative path is the tree's own to provide.
fn not_found<'a>(line: &'a str, script_lines: &[String]) -> Option<&'a str> {
    const QUOTES: [char; 5] = ['\'', '‘', '’', '`', '"'];
    let is_started_by_find =
        |name: &str| script_lines.iter().any(|line| line.contains(&format!("-exec {} ", name.trim_matches(QUOTES))));
    let parts: Vec<_> = line.split(": ").filter(|part| *part != "exec").collect();
    let is_line_number = |part: &str| part.trim_start_matches("line ").parse::<u32>().is_ok();
    let is_starter = |part: &str| {
        let program = part.rsplit('/').next().and_then(|name| name.split('[').next());
        matches!(program, Some("env" | "xargs" | "make" | "gmake"))
    };
    let name = match parts[..] {
        ["error", "no such command", name] | [.., _, name, "command not found"] => name,
        [.., number, name, "not found"] if is_line_number(number) => name,
        [.., number, name, "No such file or directory"] if is_line_number(number) && name.contains("/bin/") => name,
        [starter, name, "No such file or directory"] if is_starter(starter) => name,
        ["timeout", start, "No such file or directory"] => start.strip_prefix("failed to run command ")?,
        ["error", "Failed to spawn", name] => name,
        // find says the same of a folder that it was to search.
        ["find", name, "No such file or directory"] if is_started_by_find(name) => name,
        _ if line.contains("ERR_PNPM") => line.split_once(" Command ")?.1.strip_suffix(" not found")?,
        _ => return None,
    };
    let name = name.trim_matches(QUOTES);
    let is_program =
        !name.is_empty() && !name.contains(char::is_whitespace) && (name.starts_with('/') || !name.contains('/'));
    is_program.then_some(name)
}
