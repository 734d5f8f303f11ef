//! The `hivelet` command, with the built-in formats.

fn main() -> std::process::ExitCode {
    hivelet::run(hivelet_formats::registry())
}
