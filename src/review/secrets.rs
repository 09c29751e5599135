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

/// For text that is stored or sent: all that may be a secret is left out. Only literal values go, so no code is hidden.
pub fn mask_all(text: &str) -> String {
    const MASK: &str = "[masked]";
    const NAMED: &str = r#"(?i-u)((?:passw(?:or)?d|passphrase|secret|token|api[_-]?key|access_key|private_key|_pass|_pwd|&handoff)[\w-]{0,12}["']?\s{0,3}(?::=|[:=])\s{0,3}["']?|--(?:password|token|secret|api-key)[ =]["']?|(?:bearer|basic|: token) |://[^\s:/@]{1,80}:|(?:-u|--user) ["']?[\w.@-]{1,80}:|(?:mysql[a-z]{0,5}|sshpass) [^|;&\n]{0,80}-p ?|redis-cli [^|;&\n]{0,80}?-a )([\w+/=.!#%^*~-]{4,}(?:@[\w!#%^*-]+@?)?)([(\[]?)"#;
    static COMPILED: [OnceLock<Regex>; FORMATS.len()] = [const { OnceLock::new() }; FORMATS.len()];
    static BY_NAME: OnceLock<regex::bytes::Regex> = OnceLock::new();
    static KEY_BODY: OnceLock<Regex> = OnceLock::new();
    let mut text = text.to_owned();
    for (n, (_, signs, pattern)) in FORMATS.iter().enumerate() {
        if signs.iter().any(|sign| text.contains(sign)) {
            text = COMPILED[n].get_or_init(|| compile(pattern)).replace_all(&text, MASK).into_owned();
        }
    }
    if let Some(start) = text.find("PRIVATE KEY-----") {
        let rest = KEY_BODY.get_or_init(|| compile("[A-Za-z0-9+/=]{40,}")).replace_all(&text[start..], MASK);
        text = format!("{}{rest}", &text[..start]);
    }
    let lower = text.to_lowercase();
    if ![
        "pass", "pwd", "secret", "token", "key", "bearer", "basic", "://", "-u ", "--user", "mysql", "redis", "handoff",
    ]
    .iter()
    .any(|sign| lower.contains(sign))
    {
        return text;
    }
    let pattern = BY_NAME.get_or_init(|| regex::bytes::Regex::new(NAMED).expect("a constant pattern"));
    let masked = pattern.replace_all(text.as_bytes(), |found: &regex::bytes::Captures<'_>| {
        // `token = os.getenv(...)` is code, and so is what follows `PASSWORD=` as a path.
        let is_code = !found[3].is_empty() || found[2].starts_with(b"~/") || found[2].starts_with(b"./");
        let host = found[2].iter().rposition(|byte| *byte == b'@').filter(|_| found[1].starts_with(b"://"));
        if is_code {
            found[0].to_vec()
        } else {
            [&found[1], MASK.as_bytes(), host.map_or(&[], |at| &found[2][at..])].concat()
        }
    });
    String::from_utf8_lossy(&masked).into_owned()
}
