//! Tells a library's file from the project's by the folders in its path.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

const FOLDERS: [&str; 7] = [
    // Python
    r"site-packages|dist-packages|\.?venv|\.tox|\.nox|[^/]+\.egg|lib(?:64)?/(?:python|pypy)[0-9][0-9.t]*",
    r"(?i:python|[a-z]*conda)[0-9.]*/(?:[0-9.]+/)?(?:x64/|x86/)?Lib|\.pyenv|envs/[^/]+/Lib",
    // JavaScript
    r"node_modules|bower_components|\.yarn|\.pnpm|\.bun|\.deno",
    // Rust
    r"\.cargo|\.rustup|registry/src|git/checkouts|rustlib|rustc/[0-9a-f]{40}|rust/deps",
    // Go
    r"pkg/mod|[^/]+@v[0-9][^/]*|local/go|(?i:goroot)|go-?[0-9][0-9.]*/src|libexec/src",
    // Others, and copies inside a project
    r"\.m2|\.gradle|\.nuget|gems|\.conan2?|vcpkg(?:_installed)?|_deps|vendor|third[_-]party|Pods",
    // Toolchains
    r"hostedtoolcache|_actions|Cellar|Program Files(?: \(x86\))?|[^/]+\.sdk|[^/]+\.framework",
];

static LIBRARY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"^/(?:usr/(?:local/)?(?:lib|lib64|include|share)|nix/store)/|(?:^|[/ ])(?:{})/",
        FOLDERS.join("|")
    ))
});

/// If the path is a library's, how long its tail is from the folder that shows it.
///
/// A workspace file that is no shorter has that folder in its own path: the project keeps a copy of the library.
pub fn tail(path: &str) -> Option<usize> {
    LIBRARY.find(path).map(|found| path[found.start()..].trim_start_matches(['/', ' ']).len())
}
