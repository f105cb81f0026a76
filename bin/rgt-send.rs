//! The program that agents run as their hook. Starting it is most of what a hook costs.

#![cfg_attr(all(target_os = "linux", target_env = "gnu"), no_main)]

/// Rust's own start-up reads /proc/self/maps to report stack overflows, and ignores SIGPIPE. With glibc the arguments
/// are found without it, and Linux sockets are written without that signal.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "with `no_main`, nothing else has this name")]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    regent_client::send::main();
    0
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn main() {
    regent_client::send::main();
}
