//! The programs that write just the files that their arguments name.

use super::super::state::Shell;
use super::super::target::{Effect, Reach};
use super::super::word::{self, listed};
use super::Call;
use super::options::Options;

struct Writer {
    names: &'static str,
    /// Options that take a value, besides `outputs`.
    valued: &'static str,
    /// Options whose value is written.
    outputs: &'static str,
    operands: Operands,
    /// Options with which it enters folders.
    recursive: &'static str,
    /// Options with which its writes cannot be told.
    obscure: &'static str,
}

/// Which operands are written.
enum Operands {
    None,
    All,
    AfterFirst,
    /// All, given one of these options, and after the first, which is a program.
    InPlace(&'static str),
}

const PLAIN: Writer =
    Writer { names: "", valued: "", outputs: "", operands: Operands::None, recursive: "", obscure: "" };

const WRITERS: [Writer; 16] = [
    Writer { names: "rm unlink", operands: Operands::All, recursive: "-r -R --recursive", ..PLAIN },
    Writer { names: "touch", valued: "-d -r -t --date --reference", operands: Operands::All, ..PLAIN },
    Writer { names: "truncate", valued: "-s -r --size --reference", operands: Operands::All, ..PLAIN },
    Writer { names: "sponge", operands: Operands::All, ..PLAIN },
    Writer { names: "dos2unix unix2dos", valued: "-c", operands: Operands::All, obscure: "-n --newfile", ..PLAIN },
    Writer { names: "sort", valued: "-k -t -S -T", outputs: "-o --output", ..PLAIN },
    Writer { names: "shuf", valued: "-n -i", outputs: "-o --output", ..PLAIN },
    Writer { names: "iconv", valued: "-f -t", outputs: "-o --output", ..PLAIN },
    Writer { names: "base64 tree", outputs: "-o --output", ..PLAIN },
    Writer { names: "uniq", valued: "-f -s -w", operands: Operands::AfterFirst, ..PLAIN },
    Writer { names: "xxd", valued: "-c -g -l -s -n -o", operands: Operands::AfterFirst, ..PLAIN },
    Writer { names: "fd fdfind", valued: "-e -t -d -E", obscure: "-x -X --exec --exec-batch", ..PLAIN },
    Writer { names: "yq", valued: "-o -p -I", operands: Operands::InPlace("-i --inplace --in-place"), ..PLAIN },
    Writer {
        names: "curl",
        valued: "-X -H -d -F -u -A -b -e -m -w -x -T -r -C -E -K --header --data --data-raw --request",
        outputs: "-o -D -c --output --dump-header --cookie-jar",
        obscure: "-O -K --remote-name --remote-name-all --output-dir --config",
        ..PLAIN
    },
    Writer { names: "wget", valued: "-P -T -t -U", outputs: "-O -o -a --output-document --output-file", ..PLAIN },
    Writer { names: "chmod", operands: Operands::AfterFirst, recursive: "-R --recursive", ..PLAIN },
];

/// Tells whether the call was to one of these programs.
pub fn run(shell: &mut Shell, call: Call) -> bool {
    if call.name == "dd" {
        let outputs = call.arguments.iter().filter_map(|word| word.strip_prefix("of="));
        outputs.for_each(|path| shell.writes(path, Reach::File));
        return true;
    }
    let Some(writer) = WRITERS.iter().find(|writer| listed(writer.names, call.name)) else { return false };
    let options = Options::parse(call.arguments, &[writer.valued, writer.outputs].join(" "));
    // Left to itself, wget names the file after what the server says.
    if options.has(writer.obscure) || (call.name == "wget" && !options.has("-O --output-document --spider")) {
        shell.opaque();
        return true;
    }
    let skipped = match writer.operands {
        Operands::All => 0,
        // The mode of `chmod -x` passes for an option.
        Operands::AfterFirst if call.name == "chmod" && options.has("-r -w -x --reference") => 0,
        Operands::AfterFirst => 1,
        Operands::InPlace(flags) if options.has(flags) => {
            1 + usize::from(options.operands.first().is_some_and(|word| word::listed("e eval", word)))
        }
        Operands::InPlace(_) | Operands::None => usize::MAX,
    };
    let reach = if options.has(writer.recursive) { Reach::Tree } else { Reach::File };
    for path in options.operands.iter().copied().skip(skipped).chain(options.values(writer.outputs)) {
        match call.name {
            _ if path == "-" => {}
            "chmod" => shell.affects(path, reach, Effect::Mode),
            "touch" => shell.affects(path, reach, Effect::Creation),
            _ => shell.writes(path, reach),
        }
    }
    true
}

pub fn tee(shell: &mut Shell, call: Call) -> String {
    for path in Options::parse(call.arguments, "").operands {
        let target = shell.target(path, Reach::File);
        shell.streams(target, call.input);
    }
    call.input.to_owned()
}
