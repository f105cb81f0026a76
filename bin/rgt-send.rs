//! The program that agents run as their hook.

fn main() {
    regent_client::send::main();
}
