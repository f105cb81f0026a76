//! `find` and `xargs`, which hand files to other programs. A search is followed as the pattern that it matches.

use super::super::state::{SMALL_STEP, Shell};
use super::super::target::Reach;
use super::super::word::{self, ANYTHING, DEEP, STAR};
use super::Call;
use super::options::Options;

const MOST_PATTERNS: usize = 64;

/// The tests of a `find` so far.
#[derive(Default)]
struct Search<'a> {
    roots: Vec<&'a str>,
    names: Vec<&'a str>,
    shallow: bool,
    folders_only: bool,
    /// A test that no pattern expresses leaves some files alone, so the pattern would name too much.
    narrowed: bool,
}

impl Search<'_> {
    fn patterns(&self) -> Vec<String> {
        let too_many = self.roots.len() * self.names.len().max(1) > MOST_PATTERNS;
        if self.narrowed || too_many || (self.folders_only && self.names.is_empty()) {
            return vec![ANYTHING.to_owned()];
        }
        let between = if self.shallow { String::new() } else { format!("{DEEP}/") };
        let mut names: Vec<String> = self.names.iter().map(|name| word::pattern(name)).collect();
        if names.is_empty() {
            names.push(STAR.into());
        }
        let between = &between;
        self.roots.iter().flat_map(|root| names.iter().map(move |name| format!("{root}/{between}{name}"))).collect()
    }
}

pub fn find(shell: &mut Shell, call: Call) -> String {
    let mut words = call.arguments.iter().map(String::as_str).skip_while(|w| word::listed("-H -L -P", w)).peekable();
    let roots = std::iter::from_fn(|| words.next_if(|word| !word.starts_with(['-', '(', '!'])));
    let mut search = Search { roots: roots.collect(), ..Search::default() };
    if search.roots.is_empty() {
        search.roots.push(".");
    }
    let size = call.arguments.iter().map(String::len).sum::<usize>() * MOST_PATTERNS / 8;
    let (mut alternatives, mut prints_names) = (0, true);
    while let Some(test) = words.next() {
        match test {
            "-name" | "-iname" => {
                search.narrowed |= search.names.len() != alternatives;
                search.names.extend(words.next().filter(|name| !name.starts_with(word::UNKNOWN)));
                search.narrowed |= search.names.len() != alternatives + 1;
            }
            "-o" | "-or" => alternatives += 1,
            "-type" => search.folders_only = words.next() == Some("d"),
            "-maxdepth" if words.next_if_eq(&"1").is_some() => search.shallow = true,
            "(" | ")" | "-a" | "-and" | "-depth" | "-print" | "-print0" => {}
            "-delete" if shell.spend(size) => search.patterns().iter().for_each(|path| shell.writes(path, Reach::File)),
            "-exec" | "-ok" | "-execdir" | "-okdir" if shell.spend(size) => {
                let command: Vec<String> =
                    words.by_ref().take_while(|word| !matches!(*word, ";" | "+")).map(str::to_owned).collect();
                shell.subshell(|shell| {
                    shell.scope.folder.lost |= test.ends_with("dir");
                    for_each(shell, &command, "{}", &search.patterns());
                    String::new()
                });
                // Its exit status is a test for the actions after it.
                (search.narrowed, prints_names) = (true, false);
            }
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => shell.writes(words.next().unwrap_or(""), Reach::File),
            _ => search.narrowed = true,
        }
    }
    if prints_names { search.patterns().join("\n") + "\n" } else { ANYTHING.to_owned() }
}

pub fn xargs(shell: &mut Shell, call: Call) {
    let valued = "-I -J -n -P -L -d -s -a -E -i? --max-args --max-procs --delimiter --arg-file";
    let (options, command) = Options::leading(call.arguments, valued);
    if command.is_empty() || !shell.spend(call.input.len() * SMALL_STEP / 8) {
        return;
    }
    let is_plain = !options.has("-a -d --arg-file --delimiter") && !call.input.contains(['"', '\'', '\\']);
    let input = if is_plain { call.input } else { ANYTHING };
    let placeholder = options.value("-I -J -i --replace").or(options.has("-i --replace").then_some("{}"));
    shell.subshell(|shell| match placeholder {
        Some(placeholder) => {
            for_each(shell, command, placeholder, &input.lines().map(str::to_owned).collect::<Vec<_>>());
            String::new()
        }
        None => {
            let items = input.split_ascii_whitespace().map(str::to_owned);
            shell.run(&command.iter().cloned().chain(items).collect::<Vec<_>>(), ANYTHING)
        }
    });
}

fn for_each(shell: &mut Shell, command: &[String], placeholder: &str, items: &[String]) {
    let uses: usize = command.iter().map(|word| word.matches(placeholder).count()).sum();
    for item in items {
        if !shell.spend(uses.saturating_mul(item.len())) {
            return;
        }
        shell.run(&command.iter().map(|word| word.replace(placeholder, item)).collect::<Vec<_>>(), ANYTHING);
    }
}
