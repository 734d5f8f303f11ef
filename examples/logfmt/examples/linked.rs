//! The whole `hivelet` command, with logfmt linked in.

fn main() -> std::process::ExitCode {
    let mut registry = hivelet_formats::registry();
    hivelet_logfmt::register(&mut registry);
    hivelet::run(registry)
}
