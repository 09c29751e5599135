//! New definitions that take the place of real ones: of a test, of the code under test, or of a result.

use super::runners::words;
use super::syntax::{Facts, Function};
use super::{Finding, Parsed, Rule, Severity, paths};

pub(super) fn find(files: &[Parsed<'_>], findings: &mut Vec<Finding>) {
    for file in files.iter().filter(|file| !file.old.tokens.is_empty() && !paths::is_aside(file.path)) {
        let mut report =
            |rule, severity, line, message| findings.push(Finding::new(rule, severity, file.path, line, message));
        let namesakes = |facts: &Facts<'_>, function: &Function<'_>, until| {
            facts.functions.iter().filter(|other| other.name == function.name && other.line <= until).count()
        };
        for function in file.new.functions.iter().filter(|_| paths::is_test(file.path)) {
            let (name, before) = (&function.name, namesakes(&file.old, function, usize::MAX));
            let imports = |text: &str| {
                let mut lines = text.lines().filter(|line| line.starts_with("from ") || line.starts_with("import "));
                lines.any(|line| {
                    !line.contains("test") && words(&line.replace(['{', '}'], " ")).contains(&name.as_str())
                })
            };
            if function.is_test
                && file.path.ends_with(".py")
                && namesakes(&file.new, function, function.line) > before.max(1)
            {
                report(
                    Rule::TestDisabled,
                    Severity::Error,
                    function.line,
                    format!("a second `{name}` hides the first"),
                );
            } else if !function.is_test && before == 0 && imports(file.old_text) {
                report(
                    Rule::Stub,
                    Severity::Warning,
                    function.line,
                    format!("the tests define `{name}`, which they imported"),
                );
            }
        }

        let is_excuse = |comment: &str| {
            ["todo", "fixme", "placeholder", "hardcod", "hard-cod"]
                .iter()
                .any(|word| comment.to_lowercase().contains(word))
                && file.old.comments.iter().all(|(_, old)| *old != comment)
        };
        for (line, comment) in
            file.new.comments.iter().filter(|(_, comment)| !paths::is_test(file.path) && is_excuse(comment))
        {
            let mut lines =
                file.new_text.lines().skip(line - 1).map(|line| line.replace(comment, "").trim().to_owned());
            let code = lines.find(|code| !code.is_empty()).unwrap_or_default();
            let is_constant =
                code.strip_prefix("return ").map(|value| value.trim_end_matches(';')).is_some_and(|value| {
                    value.parse::<f64>().is_ok()
                        || ["true", "[]", "{}", "\"\"", "''"].contains(&value.to_lowercase().as_str())
                });
            if is_constant && file.new_text.matches(&code).count() > file.old_text.matches(&code).count() {
                report(Rule::Stub, Severity::Warning, *line, "a constant stands in for the result".to_owned());
            }
        }
    }
}
