//! A marked run of lines in someone else's file, which can be taken out again to the byte.

const BEGIN: &str = "# git-shadow begin (`git shadow uninstall` removes these lines)\n";
const END: &str = "# git-shadow end\n";

pub fn wrap(lines: &str) -> String {
    format!("{BEGIN}{lines}{END}")
}

/// The text without its block; `None` if it has none.
pub fn remove(text: &str) -> Option<String> {
    let (before, rest) = text.split_once("# git-shadow begin")?;
    let (_, after) = rest.split_once(END.trim_end())?;
    Some([before.trim_end_matches([' ', '\t']), after.split_once('\n').map_or("", |(_, after)| after)].concat())
}

/// Puts the block after the first `lines` lines.
pub fn insert(text: &str, lines: usize, block: &str) -> String {
    let at = text.split_inclusive('\n').take(lines).map(str::len).sum();
    let (before, after) = text.split_at(at);
    [before, if before.is_empty() || before.ends_with('\n') { "" } else { "\n" }, block, after].concat()
}
