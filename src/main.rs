use std::process::ExitCode;

fn main() -> ExitCode {
    git_shadow::cli::main()
}
