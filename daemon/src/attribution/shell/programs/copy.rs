//! Where `cp`, `mv` and their kin put things.
//!
//! Without the disk, `cp a b` may write `b` or `b/a`. Both are named, but all of `b` only if `a` can be a folder.

use super::super::state::Shell;
use super::super::target::Reach;
use super::super::word::{self, UNKNOWN};
use super::Call;
use super::options::Options;

const VALUED: &str = "-t -S --target-directory --suffix";
const RSYNC_VALUED: &str = "-e -f --rsh --filter --exclude --include --exclude-from --include-from --files-from";

/// Tells whether the call was to one of these programs.
pub fn run(shell: &mut Shell, call: Call) -> bool {
    match call.name {
        "cp" => {
            let options = Options::parse(call.arguments, VALUED);
            let reach = if options.has("-r -R -a --recursive --archive") { Reach::Tree } else { Reach::File };
            place(shell, &options, reach);
        }
        "mv" => rename(shell, call.arguments),
        "ln" => {
            let mut options = Options::parse(call.arguments, VALUED);
            if options.operands.len() == 1 && !options.has("-t --target-directory") {
                options.operands.push(".");
            }
            place(shell, &options, Reach::File);
        }
        "install" => {
            let options = Options::parse(call.arguments, &format!("{VALUED} -m -o -g --mode --owner --group"));
            if !options.has("-d --directory") {
                place(shell, &options, Reach::File);
            }
        }
        "rsync" => synchronise(shell, &Options::parse(call.arguments, RSYNC_VALUED)),
        _ => return false,
    }
    true
}

pub fn rename(shell: &mut Shell, arguments: &[String]) {
    let options = Options::parse(arguments, VALUED);
    for source in place(shell, &options, Reach::Tree) {
        shell.writes(source, Reach::Tree);
    }
}

/// Notes the destinations, and gives the sources.
fn place<'a>(shell: &mut Shell, options: &'a Options, reach: Reach) -> &'a [&'a str] {
    let folder = options.value("-t --target-directory");
    let (destination, sources) = match (folder, options.operands.as_slice()) {
        (Some(folder), sources) => (folder, sources),
        (None, [sources @ .., destination]) if !sources.is_empty() => (*destination, sources),
        (None, operands) => {
            // One unknown word can hold both ends.
            if operands.iter().any(|word| !word::is_literal(word)) {
                shell.opaque();
            }
            return &[];
        }
    };
    if options.has("-T --no-target-directory") {
        shell.writes(destination, reach);
        return sources;
    }
    let is_folder = folder.is_some() || sources.len() > 1 || shell.encloses_cwd(destination);
    for source in sources.iter().filter(|_| !destination.is_empty()) {
        let is_file = reach == Reach::File || (word::has_extension(source) && !word::has_extension(destination));
        if !(is_folder || (is_file && destination.ends_with('/'))) {
            shell.writes(destination, if is_file { Reach::File } else { reach });
        }
        if is_folder || destination.ends_with('/') || !word::has_extension(destination) {
            let name = if options.has("--parents") { source } else { word::file_name(source) };
            into(shell, destination, name, reach);
        }
    }
    sources
}

fn into(shell: &mut Shell, folder: &str, name: &str, reach: Reach) {
    if name.starts_with(UNKNOWN) && !folder.starts_with("/dev/") {
        shell.opaque();
    } else {
        shell.writes(&format!("{folder}/{}", if name == ".." { "." } else { name }), reach);
    }
}

fn synchronise(shell: &mut Shell, options: &Options) {
    let [sources @ .., destination] = options.operands.as_slice() else { return };
    if options.has("-n --dry-run") {
        return;
    }
    if options.has("-R --relative --files-from --remove-source-files") {
        return shell.opaque();
    }
    let is_remote = destination.split('/').next().is_some_and(|host| host.contains(':'));
    for source in sources.iter().filter(|_| !is_remote) {
        let source = source.rsplit(':').next().unwrap_or(source);
        if source.ends_with('/') || word::has_extension(destination) {
            shell.writes(destination, Reach::Tree);
        } else {
            into(shell, destination, word::file_name(source), Reach::Tree);
        }
    }
}
