//! The commands, files and tools that a skill's text names, and whether it demands them or only suggests them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::call::files_read;
use super::command::Command;
use super::evidence::Evidence;
use crate::analysis::shell::grammar::Invocation;
use crate::analysis::shell::is_like;
use crate::analysis::shell::runs::{Run, runs};

/// Hermes's tools, but for those whose work a shell command can do as well.
const TOOLS: &str = "{delegate_task,web_search,web_extract,image_generate,text_to_speech,vision_analyze,cronjob,\
    session_search,send_message,skill_manage,WebSearch,WebFetch,google_web_search,web_fetch,browser_*,kanban_*,mcp_*}";
/// Each agent has a name of its own for these.
const BASIC_TOOLS: &str = "{{read,write,edit,view}_file,file_{read,write},list_dir*,apply_patch,run_*command}";
/// Programs that skills often name, and of which the shell's grammar knows nothing.
const COMMON_PROGRAMS: &str = "{pytest,ruff,mypy,eslint,prettier,tsc,jest,vitest,ffmpeg,terraform,helm,mvn,gradle,\
    dotnet,brew,black,flake8,pylint,pyright,coverage,pre-commit,biome,playwright,shellcheck,semgrep,mvnw,gradlew,\
    rspec,rubocop,composer,swift,xcodebuild,flutter,cmake,ctest,bazel,az,gcloud,docker-compose,golangci-lint,\
    apt,apt-get,dnf,systemctl,journalctl,nx,turbo,vite,prisma,supabase,vercel,firebase,wrangler,rails,mix,dart,jj,\
    powershell,pwsh}";
pub const SCRIPTS: &str = "?*.{py,sh,js,mjs,cjs,ts,rb,ps1}";
const DOCUMENTS: &str = "*.{md,mdx,txt,json,yaml,yml,toml,rst,csv,xml,html,ini,cfg,log,template,tpl,tmpl,rs,go,java,kt,swift,cs,tsx,jsx,sql,css}";
const TOO_LONG_FOR_A_PATH: usize = 120;

pub struct Mention {
    pub evidence: Evidence,
    pub force: Force,
}

/// How firmly the wording asks for something.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Force {
    /// It is an example, or stands under a condition.
    Suggested,
    /// It installs what may be there already.
    Installing,
    /// It mostly serves another command, as inline code, a pipe's later stage or a `cat` does.
    Auxiliary,
    /// It is demanded if it is a tool, but it may be a function in the project's code.
    Guessed,
    Demanded,
}

impl Mention {
    pub fn demanded(evidence: Evidence) -> Self {
        Self { evidence, force: Force::Demanded }
    }

    pub fn is_demanded(&self) -> bool {
        matches!(self.force, Force::Demanded | Force::Guessed)
    }
}

/// The same mentions with none demanded, for text that stands under a condition. A guess is not worth keeping there.
pub fn as_suggestions(mut mentions: Vec<Mention>) -> Vec<Mention> {
    mentions.retain(|mention| mention.force != Force::Guessed);
    mentions.into_iter().map(|mention| Mention { force: Force::Suggested, ..mention }).collect()
}

pub fn demands(mentioned: &[Mention]) -> impl Iterator<Item = &Evidence> {
    mentioned.iter().filter(|mention| mention.is_demanded()).map(|mention| &mention.evidence)
}

pub fn is_tool(name: &str) -> bool {
    is_like(TOOLS, name) && !name.contains([' ', '*', '.'])
}

/// The names that count as programs and tools in one skill.
#[derive(Default)]
pub struct Programs {
    /// Those that the skill's shell fences run, or that start several of its code spans.
    pub own: BTreeSet<String>,
    /// It speaks of MCP, so it may name a server's tools without their prefix.
    pub has_mcp_tools: bool,
}

impl Programs {
    pub fn contains(&self, word: &str) -> bool {
        let call = Invocation::read(word, &[]);
        let is_common =
            is_like(COMMON_PROGRAMS, &call.program) || is_like(SCRIPTS, word) || is_like("{./*,bin/*,*/bin/*}", word);
        call.is_known || is_common || self.own.contains(&call.program)
    }

    /// A call of this word, if it may be the name of a tool, as `list_issues` and `Linear:list-issues` may.
    pub fn call_of(&self, word: &str) -> Option<Mention> {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("^([a-z]+(_[a-z]+)+|[A-Z][A-Za-z]+:[a-z]+([-_][a-z]+)+)$").unwrap());
        let force = if is_tool(word) || self.has_mcp_tools { Force::Demanded } else { Force::Guessed };
        (is_tool(word) || (NAME.is_match(word) && !is_like(BASIC_TOOLS, word)))
            .then(|| Mention { evidence: Evidence::Tool(word.to_owned()), force })
    }
}

/// What a shell command in a skill runs and reads.
pub fn in_command(text: &str) -> Vec<Mention> {
    let mut found = Vec::new();
    for run in runs(&without_placeholders(&without_templates(&text.replace("\\\n", " ")))) {
        // A document's path on a line of its own is no command.
        let path = run.path.to_string_lossy();
        let is_document = is_like(DOCUMENTS, &run.call.program);
        let files = if is_document { vec![path.as_ref()] } else { files_read(&run) };
        let force = if run.is_conditional || is_document { Force::Suggested } else { Force::Auxiliary };
        found.extend(files.into_iter().filter_map(file_to_read).map(|evidence| Mention { evidence, force }));
        let is_own_function = text.contains(&format!("{}()", run.call.program));
        if !is_own_function
            && !is_document
            && let Some(command) = Command::sample(&run)
        {
            found.push(Mention { evidence: Evidence::Command(command), force: force_of(&run) });
        }
    }
    found
}

fn force_of(run: &Run) -> Force {
    // What is installed already need not be installed, but a new dependency of the project must be added.
    let operands = &run.call.operands;
    let adds_dependency =
        is_like("{npm,pnpm,yarn,bun}", &run.call.program) && operands.len() > 1 && !run.call.has("-g --global");
    let installs = operands.iter().take(2).any(|word| is_like("{install,add}", &word.text))
        && is_like("{pip,pipx,uv,apt,apt-get,brew,cargo,gem,go,npm,pnpm,yarn,bun,playwright}", &run.call.program)
        && !adds_dependency;
    if run.is_conditional {
        Force::Suggested
    } else if installs {
        Force::Installing
    } else if run.call.grammar.language.is_some() || run.is_piped {
        Force::Auxiliary
    } else {
        Force::Demanded
    }
}

/// The end of the path, after any variable in it. `None` unless it names one certain document.
pub fn file_to_read(path: &str) -> Option<Evidence> {
    let after_variable = path.rsplit(['\0', '}', '>']).next().unwrap_or(path);
    let after_variable =
        after_variable.strip_prefix('$').and_then(|rest| rest.split_once('/')).map_or(after_variable, |(_, end)| end);
    // Some write a variable with no `$`, as in `SKILL_DIR/rules.md`.
    let after_variable = match after_variable.split_once('/') {
        Some((first, end)) if is_like("[A-Z]*_{DIR,ROOT,HOME,PATH}", first) => end,
        _ => after_variable,
    };
    let end = after_variable.trim_start_matches(['~', '/']).trim_start_matches("../").trim_start_matches("./");
    let is_document =
        [DOCUMENTS, SCRIPTS, "?*/?*.[a-z]*"].iter().any(|kind| is_like(kind, end)) && end.len() < TOO_LONG_FOR_A_PATH;
    let is_pattern = end.contains(['*', '{', '<', '$', ' ', '[', ':']) || end.contains("path/to") || path.contains(' ');
    let may_be_part_of_name =
        !end.contains('/') && (end.starts_with(['.', '-']) || (end.starts_with('_') && end != path));
    if !is_document || is_pattern || may_be_part_of_name || end == "SKILL.md" {
        return None;
    }
    Some(Evidence::File(end.to_owned()))
}

/// Puts a variable in the place of each `<name>`, which a shell would read as two redirections.
pub fn without_placeholders(text: &str) -> String {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"<[A-Za-z]([^<>\n]*[^<>\n ])?>").unwrap());
    PLACEHOLDER.replace_all(text, "$${_}").into_owned()
}

/// The same for `{name}`, `{{name}}` and `${input:name}`. What stands in `[brackets]` may be left out.
fn without_templates(text: &str) -> String {
    static TEMPLATE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$?\{\{[^{}\n]+\}\}|\$?\{[A-Za-z][A-Za-z0-9_:. -]*\}").unwrap());
    static OPTIONAL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r" \[[-<A-Za-z][^\[\]\n]*\]").unwrap());
    OPTIONAL.replace_all(&TEMPLATE.replace_all(text, "$${_}"), "").into_owned()
}
