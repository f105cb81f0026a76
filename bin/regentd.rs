//! The daemon.

fn main() -> std::process::ExitCode {
    regent_daemon::main()
}
