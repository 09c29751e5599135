//! ctest and RSpec.

use super::super::rule::{Action::*, Cue::*, Line, Runner, after, always, during};
use super::super::runs::{Runs, State};
use super::ANY_LINE;

pub static CTEST: Runner = Runner {
    name: "ctest",
    has_parts: false,
    rules: &[
        always(Starts("Test project "), r"^Test project (?:/|[A-Z]:)", &[Start]),
        during(
            Number("% tests passed"),
            r"^\d+% tests passed(?:, (?<failed>\d+) tests? failed)? out of (?<total>\d+)$",
            &[Count, End, CloseSection],
        ),
        // The summary counts a skipped test as passed, and leaves out a disabled one.
        after(Ends("(Skipped)"), r"^\t *\d+ - .* \((?<skipped>Skipped)\)$", &[Count]),
        after(Ends("(Disabled)"), r"^\t *\d+ - .* \((?<total>(?<skipped>Disabled))\)$", &[Count]),
        during(Any, r"^(?:No tests were found!!!|Total Tests: \d+)$", &[Count, End]),
        during(Ends(" sec"), r"^[ \d/]+ Test +#\d+: (?<test>.+?) \.*\*\*\*(?:Failed|Exception|Timeout)", &[Failure]),
        during(Any, r"^(?: +Start +\d+: |[ \d/]+ Test +#\d+: )", &[CloseSection]),
    ],
    message: ANY_LINE,
};

pub static RSPEC: Runner = Runner {
    name: "RSpec",
    has_parts: false,
    rules: &[
        always(Starts("Finished in "), r"^Finished in .* \(files took .* to load\)$", &[Join, CloseSection]),
        always(Starts("Failures:"), r"^Failures:$", &[Code(list_failures)]),
        during(
            Number(" example"),
            r"^(?<total>\d+) examples?, (?<counts>\d+ failures?(?:, \d+ pending)?(?:, \d+ errors? occurred outside of examples)?)$",
            &[Count, End],
        ),
        during(Number(") "), r"^  \d+\) (?<test>.+)$", &[Failure]),
    ],
    message: r"^ {5,}([^\s#].*)",
};

/// Pending examples are listed in the same way, before this heading.
fn list_failures(runs: &mut Runs, _: &Line<'_>) {
    runs.withdraw(&RSPEC);
    runs.start(&RSPEC, State::Unsure);
}
