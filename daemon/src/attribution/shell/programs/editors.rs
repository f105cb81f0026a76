//! Stream editors, which write files only in place or when their own program says so.

use std::str::Chars;

use super::super::state::Shell;
use super::super::target::Reach;
use super::super::word::{self, ANYTHING};
use super::options::Options;
use super::{Call, opaque};

pub fn sed(shell: &mut Shell, call: Call) {
    let options = Options::parse(call.arguments, "-e -f -l -i? --expression --file");
    // The empty word is the suffix in BSD's `-i ''`.
    let mut operands = options.operands.iter().copied().filter(|word| !word.is_empty());
    let mut scripts: Vec<&str> = options.values("-e --expression").collect();
    if options.has("-f --file") {
        scripts.push(ANYTHING);
    } else if scripts.is_empty() {
        scripts.extend(operands.next());
    }
    if options.has("-i --in-place") {
        in_place(shell, operands, options.value("-i --in-place"));
    } else if scripts.contains(&ANYTHING) {
        shell.opaque();
    }
    if sed_writes(&scripts.join("\n")) {
        shell.opaque();
    }
}

/// Whether a script has the command or flag `w`, which writes a file, or `e`, which runs a program.
fn sed_writes(script: &str) -> bool {
    let mut chars = script.chars();
    while let Some(command) = chars.next() {
        match command {
            'w' | 'W' | 'e' => return true,
            '/' => skip_past(&mut chars, Some('/')),
            '\\' => {
                let delimiter = chars.next();
                skip_past(&mut chars, delimiter);
            }
            's' | 'y' => {
                let delimiter = chars.next();
                skip_past(&mut chars, delimiter);
                skip_past(&mut chars, delimiter);
                let flags = chars.as_str().trim_start_matches(|c: char| c.is_ascii_digit() || "gpiImM".contains(c));
                chars = flags.chars();
            }
            'a' | 'i' | 'c' | 'r' | 'R' | '#' => skip_past(&mut chars, Some('\n')),
            ':' | 'b' | 't' | 'T' => drop(chars.find(|c| ";\n".contains(*c))),
            _ => {}
        }
    }
    false
}

fn skip_past(chars: &mut Chars, delimiter: Option<char>) {
    while let Some(c) = chars.next().filter(|c| Some(*c) != delimiter) {
        if c == '\\' {
            chars.next();
        }
    }
}

pub fn awk(shell: &mut Shell, call: Call) {
    let options = Options::parse(call.arguments, "-F -v -f -i --file --include");
    let Some((program, files)) = options.operands.split_first().filter(|_| !options.has("-f --file")) else {
        return opaque::run(shell, call);
    };
    if options.values("-i --include").any(|library| library == "inplace") {
        in_place(shell, files.iter().copied().filter(|word| !word.contains('=')), None);
    }
    if *program == ANYTHING || awk_writes(program) {
        shell.opaque();
    }
}

/// Whether a program redirects what it prints, or runs a command.
fn awk_writes(program: &str) -> bool {
    let mut code = String::new();
    let mut chars = program.chars();
    while let Some(c) = chars.next() {
        match c {
            '"' => skip_past(&mut chars, Some('"')),
            _ => code.push(c),
        }
    }
    code.replace("||", "").replace(">=", "").split([';', '}', '\n']).any(|statement| {
        statement.contains("system")
            || (statement.contains("getline") && statement.contains('|'))
            || statement.split_once("print").is_some_and(|(_, printed)| printed.contains(['>', '|']))
    })
}

/// Tells whether the call was to `perl -i` or `ruby -i`.
pub fn one_liner(shell: &mut Shell, call: Call) -> bool {
    if !word::listed("perl ruby", call.name) {
        return false;
    }
    let (options, files) = Options::leading(call.arguments, "-e -E -I -r -i? -M? -m? -F? -C?");
    let edits = options.has("-i") && options.has("-e -E");
    if edits {
        in_place(shell, files.iter().map(String::as_str), options.value("-i"));
    }
    edits
}

fn in_place<'a>(shell: &mut Shell, files: impl Iterator<Item = &'a str>, backup_suffix: Option<&str>) {
    for file in files {
        shell.writes(file, Reach::File);
        if let Some(suffix) = backup_suffix.filter(|suffix| shell.spend(suffix.len())) {
            shell.writes(&format!("{file}{suffix}"), Reach::File);
        }
    }
}
