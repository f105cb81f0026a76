//! Says which of the workspace's files a printed path is. Where that takes a guess, it says that it cannot.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::{Mention, Scope, file_name, libraries};

/// Folders that CI systems and containers check a project out in, or below.
const CHECKOUTS: &str = "runner runners actions-runner _work __w build builds workspace workspaces jenkins circleci \
    buildkite buildkite-agent buildagent travis ci checkout repo project projects codebuild app src code work";
/// Folders in a checkout whose files are made from others.
const OUTPUTS: &str = "dist out lib target generated gen .next coverage";

/// The workspace, as far as mapping needs it. Its paths are from its root.
pub trait Files {
    fn root(&self) -> &str;
    /// Where the question was asked.
    fn cwd(&self) -> &str;
    fn named(&self, name: &str) -> &[String];
    fn text(&self, file: &str) -> Option<String>;
    /// Whether this machine has a file at the absolute path, with other content than the workspace's `file`.
    fn differs(&self, path: &str, file: &str) -> bool;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Placement {
    File(String),
    Library,
    Unknown,
    Ambiguous(Vec<String>),
}

struct Mapper<'a, F> {
    files: &'a F,
    /// Each Go module's name and folder, the longest name first.
    modules: Vec<(String, String)>,
    /// For each folder that may have been the root on another machine, the files that speak for it.
    roots: HashMap<String, HashSet<&'a str>>,
    /// The same for each folder that the relative paths of one stack may start from.
    bases: HashMap<(usize, &'a str), HashSet<&'a str>>,
    /// Each folder that quoted code shows a tool to have run in, with the number of such quotes in each stack.
    shown: HashMap<&'a str, HashMap<usize, usize>>,
}

/// One for each mention. They are judged together, since they tell of one checkout.
pub fn place(mentions: &[Mention], files: &impl Files) -> Vec<Placement> {
    let module = |file: &String| {
        let text = files.text(file)?;
        let name = text.lines().find_map(|line| line.trim().strip_prefix("module"))?.split_whitespace().next()?;
        Some((name.trim_matches('"').to_owned(), file.strip_suffix("go.mod")?.to_owned()))
    };
    let mut modules = Vec::from_iter(files.named("go.mod").iter().filter_map(module));
    modules.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
    let mut mapper =
        Mapper { files, modules, roots: HashMap::default(), bases: HashMap::default(), shown: HashMap::default() };
    mentions.iter().for_each(|mention| mapper.survey(mention));
    // A log repeats its frames. Only a relative path depends on the stack that it is in.
    let mut known = HashMap::default();
    let place = |mention: &Mention| {
        let stands_alone = mention.path.starts_with('/') || matches!(mention.scope, Scope::JvmPackage(_));
        let key = Mention { stack: if stands_alone { 0 } else { mention.stack }, ..mention.clone() };
        known.entry(key).or_insert_with(|| mapper.place(mention)).clone()
    };
    mentions.iter().map(place).collect()
}

fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|item| item.eq_ignore_ascii_case(word))
}

/// What comes before `tail` in `path`, with its last `/`, if the tail is whole parts.
fn head<'a>(path: &'a str, tail: &str) -> Option<&'a str> {
    path.strip_suffix(tail).filter(|head| head.is_empty() || head.ends_with('/'))
}

/// Without `.`, `..` and doubled slashes. What leads above its start is dropped.
fn tidy(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." { parts.truncate(parts.len().saturating_sub(1)) } else { parts.push(part) }
    }
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

/// GitHub Actions checks out in `work/NAME/NAME`.
fn known_root(path: &str) -> Option<&str> {
    let parts = Vec::from_iter(path.split('/'));
    let is_work = |at: usize| {
        matches!(parts[at], "_work" | "__w")
            || matches!((parts[at - 1], parts[at]), ("runner", "work") | ("D:" | "d:" | "C:", "a"))
    };
    let at = (1..parts.len().saturating_sub(3)).find(|at| is_work(*at) && parts[at + 1] == parts[at + 2])?;
    Some(&path[..parts[..at + 3].iter().map(|part| part.len() + 1).sum()])
}

impl<'a, F: Files> Mapper<'a, F> {
    fn survey(&mut self, mention: &Mention) {
        let path = tidy(&mention.path);
        if self.is_foreign_function(mention) || libraries::tail(&path).is_some() {
            return;
        }
        for file in self.files.named(file_name(&path)) {
            if let Some(root) = head(&path, file).filter(|root| root.starts_with('/')) {
                self.roots.entry(root.into()).or_default().insert(file);
            } else if let Some(base) = head(file, &path) {
                self.bases.entry((mention.stack, base)).or_default().insert(file);
            }
        }
        for base in self.quoted_bases(mention) {
            *self.shown.entry(base).or_default().entry(mention.stack).or_default() += 1;
        }
    }

    /// Of several folders that a relative path may start from, those whose file has the quoted code.
    fn quoted_bases(&self, mention: &Mention) -> Vec<&'a str> {
        let mut bases = Vec::from_iter(self.bases_of(mention));
        let (path, has_rivals) = (tidy(&mention.path), mention.quote.is_some() && bases.len() > 1);
        bases.retain(|base| has_rivals && self.has_quote(mention, &format!("{base}{path}")));
        if bases.iter().any(|base| self.is_here(base)) {
            bases.retain(|base| self.is_here(base));
        }
        bases
    }

    fn is_here(&self, base: &str) -> bool {
        base.is_empty() || base.trim_end_matches('/') == self.files.cwd()
    }

    fn has_quote(&self, mention: &Mention, file: &str) -> bool {
        let text = mention.quote.as_ref().and_then(|_| self.files.text(file)).unwrap_or_default();
        text.lines().nth(mention.line as usize - 1).is_some_and(|code| mention.fits(code))
    }

    fn place(&self, mention: &Mention) -> Placement {
        let path = tidy(&mention.path);
        let placement = match &mention.scope {
            Scope::JvmPackage(package) => return self.in_jvm_package(mention, package),
            Scope::GoPackage(package) if let Some(folder) = self.in_module(package) => {
                return self.exactly(&format!("{folder}/{path}"));
            }
            _ if self.is_foreign_function(mention) && !path.contains("vendor/") => return Placement::Library,
            _ if path.starts_with('/') => self.absolute(mention, &path),
            // As `go build -trimpath` has it.
            Scope::GoFunction(_) if let Some(file) = self.in_module(&path) => self.exactly(&file),
            _ => self.relative(mention),
        };
        match placement {
            Placement::Unknown if libraries::tail(&format!("{}{path}", mention.lead)).is_some() => Placement::Library,
            placement => placement,
        }
    }

    fn exactly(&self, path: &str) -> Placement {
        let path = tidy(path.trim_start_matches('/'));
        if self.files.named(file_name(&path)).contains(&path) { Placement::File(path) } else { Placement::Unknown }
    }

    /// The only candidate, or the only one that has the quoted code at that line.
    fn one_of(&self, mention: &Mention, candidates: &[&str]) -> Placement {
        match candidates {
            [] => Placement::Unknown,
            [only] => Placement::File((*only).into()),
            several => self.proven(mention, several),
        }
    }

    fn proven(&self, mention: &Mention, candidates: &[&str]) -> Placement {
        match Vec::from_iter(candidates.iter().filter(|file| self.has_quote(mention, file)))[..] {
            [only] => Placement::File((*only).into()),
            _ => Placement::Ambiguous(BTreeSet::from_iter(candidates).into_iter().map(|file| (*file).into()).collect()),
        }
    }

    /// Kotlin's and Scala's folders need not follow their packages, so the declaration decides.
    fn in_jvm_package(&self, mention: &Mention, package: &str) -> Placement {
        let declares = |file: &&str| {
            let text = self.files.text(file).unwrap_or_default();
            let clauses = text
                .lines()
                .filter_map(|line| line.trim_start_matches([' ', '\t', '\u{feff}']).strip_prefix("package "));
            let names = clauses.filter_map(|clause| clause.trim_start().split([';', ' ', '{', ':', '/']).next());
            Vec::from_iter(names.filter(|name| *name != "object")).join(".").replace('`', "") == package
        };
        let files = self.files.named(&mention.path).iter().map(String::as_str);
        match self.one_of(mention, &Vec::from_iter(files.filter(declares))) {
            Placement::Unknown => Placement::Library,
            placement => placement,
        }
    }

    /// Where an import path, or a file's path that starts with one, is in the workspace.
    fn in_module(&self, path: &str) -> Option<String> {
        self.modules.iter().find_map(|(name, folder)| {
            let rest = path.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some(format!("{folder}{}", rest.trim_start_matches('/')))
        })
    }

    /// Go's own library can be installed anywhere, and `-trimpath` leaves nothing of where.
    fn is_foreign_function(&self, mention: &Mention) -> bool {
        let Scope::GoFunction(function) = &mention.scope else { return false };
        let last = function.split(['[', '(']).next().unwrap_or_default().rfind('/').map_or(0, |at| at + 1);
        let package =
            function[..last + function[last..].find('.').unwrap_or(function.len() - last)].replace("%2e", ".");
        let package = package.strip_suffix("_test").unwrap_or(&package);
        let is_own = match self.modules.is_empty() {
            true => package.split('/').next().is_some_and(|host| host.contains('.')),
            false => self.in_module(package).is_some(),
        };
        !is_own && !matches!(package, "main" | "command-line-arguments")
    }

    fn inside<'p>(&self, path: &'p str) -> Option<&'p str> {
        path.strip_prefix(self.files.root())?.strip_prefix('/')
    }

    fn absolute(&self, mention: &Mention, path: &str) -> Placement {
        if let Some(inner) = self.inside(path) {
            return self.exactly(inner);
        }
        let shortest = libraries::tail(path).unwrap_or(0);
        let namesakes = self.files.named(file_name(path)).iter().map(String::as_str);
        let namesakes =
            Vec::from_iter(namesakes.filter(|file| file.len() >= shortest && !self.files.differs(path, file)));
        let mut readings = Vec::from_iter(namesakes.iter().filter_map(|file| Some((head(path, file)?, *file))));
        readings.sort_by_key(|(root, _)| root.len());

        if let Some(root) = known_root(path).or_else(|| self.settled_root(path, &readings)) {
            return self.one_of(mention, &Vec::from_iter(readings.iter().filter(|it| it.0 == root).map(|it| it.1)));
        }

        let Some(&(root, longest)) = readings.first() else { return self.in_subproject(mention, path, &namesakes) };
        // `/app/main.py` is `app/main.py`, or `main.py` in a checkout at `/app`.
        let rivals = readings[1..].iter().filter(|(root, _)| self.is_checkout(root)).map(|(_, file)| *file);
        let candidates = Vec::from_iter([longest].into_iter().chain(rivals));
        match candidates[..] {
            [only] if !self.may_be_checkout(root, only) => self.proven(mention, &candidates),
            _ => self.one_of(mention, &candidates),
        }
    }

    /// Where the other paths say that the checkout was. A file that it lacks is not looked for further down.
    fn settled_root<'p>(&self, path: &'p str, readings: &[(&str, &str)]) -> Option<&'p str> {
        let votes = |root: &str| self.roots.get(root).map_or(0, HashSet::len);
        let above = || path.match_indices('/').map(|(at, _)| &path[..=at]);
        let most = above().map(votes).max().filter(|most| *most > 0)?;
        let leaders = Vec::from_iter(above().filter(|root| votes(root) == most));
        let is_others = readings.first().is_some_and(|(own, _)| leaders[0].len() < own.len());
        (is_others || leaders.len() == 1 && most > 1).then_some(leaders[0])
    }

    fn project_name(&self) -> &str {
        file_name(self.files.root())
    }

    /// Whether the folder has the project's name, or is one that containers work in.
    fn is_checkout(&self, root: &str) -> bool {
        let folder = root.trim_end_matches('/');
        file_name(folder) == self.project_name()
            || folder == "/usr/src/app"
            || folder.strip_prefix('/').is_some_and(|name| listed(CHECKOUTS, name))
    }

    /// A name alone is no evidence, since every project has a `main.py`: the folder must look like a checkout too.
    fn may_be_checkout(&self, root: &str, file: &str) -> bool {
        let parts = Vec::from_iter(root.split('/').filter(|part| !part.is_empty()));
        let (last, above) = parts.split_last().map_or(("", &[][..]), |(last, above)| (*last, above));
        let is_output = listed(OUTPUTS, last) || last == "build" && above.last() == Some(&self.project_name());
        self.is_checkout(root) || !is_output && (file.contains('/') || parts.iter().any(|part| listed(CHECKOUTS, part)))
    }

    /// A container may hold one folder of the workspace: `/app/src/a.py` for `backend/src/a.py`.
    fn in_subproject(&self, mention: &Mention, path: &str, namesakes: &[&str]) -> Placement {
        let mut roots = path.match_indices('/').map(|(at, _)| path.split_at(at + 1));
        let Some((_, tail)) = roots.find(|(root, _)| self.is_checkout(root) && libraries::tail(path).is_none()) else {
            return Placement::Unknown;
        };
        match Vec::from_iter(namesakes.iter().copied().filter(|file| head(file, tail).is_some())) {
            candidates if candidates.is_empty() || tail.contains('/') => self.one_of(mention, &candidates),
            candidates => self.proven(mention, &candidates),
        }
    }

    fn relative(&self, mention: &Mention) -> Placement {
        let shortest = libraries::tail(&format!("{}{}", mention.lead, mention.path)).unwrap_or(0);
        for written in mention.readings().filter(|written| written.len() >= shortest) {
            let path = tidy(&written);
            let files = self.files.named(file_name(&path)).iter();
            let mut readings = Vec::from_iter(files.filter_map(|file| Some((head(file, &path)?, file.as_str()))));
            if written.starts_with("../") {
                let from_here = tidy(&format!("{}/{}/{written}", self.files.root(), self.files.cwd()));
                if let Some(found @ Placement::File(_)) = self.inside(&from_here).map(|inner| self.exactly(inner)) {
                    return found;
                }
            } else if readings.len() > 1 {
                self.narrow(mention, &mut readings);
            }
            // A library's copy in the workspace is meant only by a path that says so.
            readings.retain(|(base, _)| libraries::tail(base).is_none());
            if !readings.is_empty() {
                return self.one_of(mention, &Vec::from_iter(readings.iter().map(|(_, file)| *file)));
            }
        }
        Placement::Unknown
    }

    /// Keeps the folders that the tool can have run in.
    fn narrow(&self, mention: &Mention, readings: &mut Vec<(&'a str, &'a str)>) {
        let mut keep = |test: &dyn Fn(&str) -> bool| {
            let has_any = readings.iter().any(|(base, _)| test(base));
            readings.retain(|(base, _)| !has_any || test(base));
            has_any
        };
        let votes = |base: &str| self.bases.get(&(mention.stack, base)).map_or(0, HashSet::len);
        match &mention.scope {
            // A test runs in its crate's folder, wherever cargo was started.
            Scope::Crate(name) => _ = keep(&|base| self.has_crate(base, name)),
            // Go prints a name alone for a file in any folder.
            _ if mention.path.ends_with(".go") && !mention.path.contains('/') => {}
            _ => {
                let is_here = |base: &str| self.is_here(base);
                let quotes = |base: &str| self.shown.get(base).and_then(|stacks| stacks.get(&mention.stack)).copied();
                let best = self.bases_of(mention).filter_map(quotes).max();
                if best.is_some() && keep(&|base| quotes(base) == best) {
                    return;
                }
                // Another stack of the same log ran elsewhere, so this one may have too.
                if self.bases_of(mention).any(|base| !is_here(base) && self.shown.contains_key(base)) {
                    keep(&|base| is_here(base) || self.shown.contains_key(base));
                    return;
                }
                let most = self.bases_of(mention).map(votes).max().unwrap_or(0);
                let is_outvoted = !keep(&|base| is_here(base) && votes(base) == most);
                if is_outvoted && !self.bases_of(mention).any(is_here) {
                    keep(&|base| votes(base) == most);
                }
            }
        }
    }

    fn bases_of(&self, mention: &Mention) -> impl Iterator<Item = &'a str> {
        let path = tidy(&mention.path);
        self.files.named(file_name(&path)).iter().filter_map(move |file| head(file, &path))
    }

    fn has_crate(&self, folder: &str, name: &str) -> bool {
        let manifest = self.files.text(&format!("{folder}Cargo.toml")).unwrap_or_default().replace('-', "_");
        manifest.lines().any(|line| line.replace([' ', '"', '\''], "").strip_prefix("name=") == Some(name))
    }
}
