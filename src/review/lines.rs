//! What new lines show in any kind of file: secrets, local paths and conflict markers.

use std::collections::HashSet;

use super::{Finding, Parsed, Rule, Severity, paths, secrets};

/// `own` are the user's home and working tree.
pub(super) fn find(files: &[Parsed<'_>], own: &[String], findings: &mut Vec<Finding>) {
    let old: HashSet<_> = files.iter().flat_map(|file| file.old_text.lines()).map(str::trim).collect();
    // A line that was only wrapped anew, or renamed in, still holds what it held.
    let was_there = |text: &str| !text.is_empty() && files.iter().any(|file| file.old_text.contains(text));
    for file in files {
        let lines: Vec<_> = file.new_text.lines().collect();
        let mut report = |rule, is_error, at: usize, message: String| {
            findings.push(Finding::new(
                rule,
                if is_error { Severity::Error } else { Severity::Warning },
                file.path,
                at + 1,
                message,
            ));
        };
        let mut in_fence = false;
        for (at, line) in lines.iter().enumerate() {
            in_fence ^= line.starts_with("```") && paths::is_prose(file.path);
            let next = lines.get(at + 1).copied().unwrap_or_default();
            if old.contains(line.trim()) && (!line.contains("PRIVATE KEY") || old.contains(next.trim())) {
                continue;
            }
            let is_quoted = || in_fence || file.new.in_strings.iter().any(|lines| lines.contains(&(at + 1)));
            if line.starts_with("<<<<<<< ")
                && lines[at..].iter().any(|later| later.starts_with(">>>>>>> "))
                && !is_quoted()
            {
                report(Rule::ConflictMarker, true, at, "a merge conflict is left in the file".to_owned());
            }
            if let Some(secret) = secrets::find(line, next).filter(|secret| !was_there(secret.text)) {
                // Tests need keys of their own, but never a live service's token.
                let is_sample = paths::is_test(file.path) || paths::is_prose(file.path) || paths::is_aside(file.path);
                if secret.is_sure || !is_sample {
                    let shown = if secret.text.is_empty() { String::new() } else { format!(" ({})", secret.masked()) };
                    report(
                        Rule::Secret,
                        secret.is_sure && !(is_sample && secret.text.is_empty()),
                        at,
                        format!("this looks like {}{shown}", secret.kind),
                    );
                }
            }
            let is_remark = || {
                paths::is_prose(file.path)
                    || paths::is_test(file.path)
                    || file.new.comments.iter().any(|(line, _)| *line == at + 1)
            };
            if let Some(path) = own.iter().find(|path| line.contains(&format!("{path}/")) && !was_there(path)) {
                report(Rule::LocalPath, !is_remark(), at, format!("{path} exists only on this machine"));
            } else if let Some(home) = someones_home(line).filter(|home| !was_there(home) && !is_remark()) {
                report(Rule::LocalPath, false, at, format!("{home} is one person's folder"));
            }
        }
    }
}

fn someones_home(line: &str) -> Option<&str> {
    const ANYONE: &[&str] = &[
        "user",
        "username",
        "name",
        "me",
        "you",
        "foo",
        "example",
        "runner",
        "node",
        "app",
        "appuser",
        "linuxbrew",
        "vscode",
        "shared",
        "public",
        "git",
    ];
    ["/home/", "/Users/", ":\\Users\\", ":\\\\Users\\\\"].iter().find_map(|start| {
        let at = line.find(start).filter(|at| {
            start.starts_with(':') || !line[..*at].ends_with(|c: char| c.is_alphanumeric() || c == '.' || c == '}')
        })?;
        let rest = &line[at + start.len()..];
        let name = &rest[..rest.find(['/', '\\'])?];
        let is_name = !name.is_empty()
            && name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
            && !ANYONE.contains(&name.to_lowercase().as_str());
        is_name.then(|| &line[at..at + start.len() + name.len()])
    })
}
