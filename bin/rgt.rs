//! regent's command line.

fn main() -> std::process::ExitCode {
    regent_client::cli::main()
}
