//! Credentials, by the formats that their issuers publish.

use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};

/// What it is, text of which it must hold one, and its pattern. A pattern is compiled only once such text is seen.
const FORMATS: &[(&str, &[&str], &str)] = &[
    ("an AWS access key", &["AKIA", "ASIA"], r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b"),
    (
        "a GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{50,})",
    ),
    ("a GitLab token", &["glpat-"], r"\bglpat-[\w-]{20,}"),
    (
        "a Slack token",
        &["xox", "hooks.slack.com"],
        r"\bxox[abprs]-[0-9]{6,}-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
    ),
    ("a Stripe key", &["k_live_"], r"\b[sr]k_live_[A-Za-z0-9]{20,}"),
    (
        "a model provider's key",
        &["sk-", "hf_"],
        r"\b(?:sk-(?:ant|proj|or)-[\w-]{32,}|sk-[A-Za-z0-9]{32,}|hf_[A-Za-z]{34})\b",
    ),
    ("a Google API key", &["AIza"], r"\bAIza[\w-]{35}"),
    ("a registry token", &["npm_", "pypi-"], r"\b(?:npm_[A-Za-z0-9]{36}\b|pypi-AgE[\w-]{50,})"),
    ("a SendGrid key", &["SG."], r"\bSG\.[\w-]{22}\.[\w-]{43}"),
];
const ASSIGNED: &str = r#"(?i)(?:password|passwd|secret|token|api_?key)\w*["']?\s*(?::=|[:=])\s*["']([A-Za-z0-9+/_=!@#%^&*-]{16,})["']|://[^\s:/@]+:([^\s:/@$%{<]{8,})@"#;

pub struct Secret<'a> {
    pub kind: &'static str,
    pub text: &'a str,
    /// It has an issuer's format, and does not look like a placeholder.
    pub is_sure: bool,
}

impl Secret<'_> {
    pub fn masked(&self) -> String {
        format!("{}...", self.text.chars().take(4.min(self.text.len() / 4)).collect::<String>())
    }
}

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(true).build().expect("the patterns are constants, and tests run each")
}

/// `next` is the line after it.
pub fn find<'a>(line: &'a str, next: &str) -> Option<Secret<'a>> {
    static COMPILED: [OnceLock<Regex>; FORMATS.len() + 1] = [const { OnceLock::new() }; FORMATS.len() + 1];
    let is_varied = |text: &str| text.chars().collect::<std::collections::BTreeSet<_>>().len() >= 8;
    if let Some((_, after)) = line.split_once("PRIVATE KEY-----").filter(|(before, _)| before.contains("-----BEGIN")) {
        let has_body = [after, next].iter().any(|text| {
            text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c)).any(|run| run.len() >= 32)
                || text.starts_with("Proc-Type")
        });
        return has_body.then_some(Secret { kind: "a private key", text: "", is_sure: true });
    }
    // Every format has a run of this length.
    if !line.split([' ', '(', ',']).any(|word| word.len() >= 16) {
        return None;
    }
    for (n, (kind, _, pattern)) in
        FORMATS.iter().enumerate().filter(|(_, (_, signs, _))| signs.iter().any(|sign| line.contains(sign)))
    {
        if let Some(text) = COMPILED[n].get_or_init(|| compile(pattern)).find(line).map(|found| found.as_str()) {
            return Some(Secret { kind, text, is_sure: is_varied(text) && !text.to_lowercase().contains("example") });
        }
    }
    let lower = line.to_lowercase();
    let may_assign = line.contains(['"', '\''])
        && ["passw", "secret", "token", "api_key", "apikey"].iter().any(|word| lower.contains(word));
    let found = (may_assign || (line.contains("://") && line.contains('@')))
        .then(|| COMPILED[FORMATS.len()].get_or_init(|| compile(ASSIGNED)).captures(line))??;
    let text = found.get(1).or(found.get(2))?.as_str();
    let is_random =
        is_varied(text) && text.contains(|c: char| c.is_ascii_digit()) && text.contains(char::is_alphabetic);
    let is_placeholder = ["example", "test", "dummy", "fake", "your", "change", "pass", "secret"]
        .iter()
        .any(|word| text.to_lowercase().contains(word));
    (is_random && !is_placeholder).then_some(Secret { kind: "a password or token", text, is_sure: false })
}

/// The text, with the secret that it holds cut short.
pub fn mask(text: &str) -> String {
    let secret = find(text, "").filter(|secret| !secret.text.is_empty());
    secret.map_or_else(|| text.to_owned(), |secret| text.replace(secret.text, &secret.masked()))
}
