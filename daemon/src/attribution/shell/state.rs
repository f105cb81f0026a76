//! The state of the imagined shell: its folder and variables, what it has found, and the work it may still do.

use std::rc::Rc;

use brush_parser::ast::FunctionBody;
use foldhash::HashMap;

use super::proof::{self, Proof};
use super::syntax::Groups;
use super::target::{Effect, Reach};
use super::word::{self, ANYTHING, UNKNOWN};
use super::{Edit, GitCall, Opaque, Script, Target};

/// Loops, functions and variables can multiply work without limit, so all of it is paid for. A unit is about
/// the cost of copying a byte.
const FUEL: usize = 16 << 20;
/// The price of a word, a token or a variable.
pub const SMALL_STEP: usize = 200;
/// The price of a command or a target.
pub const STEP: usize = 2000;
const DEEPEST: usize = 48;

pub struct Shell {
    pub scope: Scope,
    pub script: Script,
    pub groups: Groups,
    pub functions: HashMap<String, Rc<FunctionBody>>,
    /// A bound on the size of any syntax tree.
    pub tokens_parsed: usize,
    /// The `git show` that the current command ran: it brings content back only if that goes to a file.
    pub shown: Option<GitCall>,
    pub proof: Proof,
    fuel: usize,
    depth: usize,
}

/// What a subshell inherits and cannot change for its parent.
#[derive(Clone, Default, PartialEq)]
pub struct Scope {
    pub folder: Folder,
    pub previous: Option<Folder>,
    pub pushed: Vec<Folder>,
    /// A variable that is not here is unknown. `@` holds the positional parameters.
    pub variables: HashMap<Rc<str>, Rc<str>>,
    /// Background jobs that nothing has waited for.
    pub jobs: usize,
    /// An `exit` or the like has gone before.
    pub may_have_left: bool,
}

/// The working folder.
#[derive(Clone, Default, PartialEq)]
pub struct Folder {
    pub path: Rc<str>,
    /// The shell has gone somewhere unknown, and `path` is only where it was last seen.
    pub lost: bool,
}

impl Shell {
    pub fn new(cwd: &str, home: Option<&str>) -> Self {
        let folder = Folder { path: word::normalise("/", cwd).into(), lost: false };
        let variables = home.map(|home| ("HOME".into(), home.into())).into_iter().collect();
        Self {
            scope: Scope { folder, variables, ..Scope::default() },
            script: Script::default(),
            groups: Groups::new(),
            functions: HashMap::default(),
            tokens_parsed: 0,
            shown: None,
            proof: Proof::Succeeded,
            fuel: FUEL,
            depth: 0,
        }
    }

    /// What was found, unless the analysis gave up.
    pub fn finish(self) -> Option<Script> {
        (self.fuel > 0).then_some(self.script)
    }

    /// Pays for work, and tells whether to go on.
    pub fn spend(&mut self, cost: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(cost);
        self.fuel > 0
    }

    pub fn give_up(&mut self) {
        self.fuel = 0;
    }

    /// Every recursion of the analysis passes through here. Like all that runs code, it gives the output.
    pub fn nested(&mut self, run: impl FnOnce(&mut Self) -> String) -> String {
        if self.depth == DEEPEST {
            self.give_up();
        }
        if !self.spend(STEP / 2) {
            return String::new();
        }
        self.depth += 1;
        let output = run(self);
        self.depth -= 1;
        if self.spend(output.len()) { output } else { String::new() }
    }

    pub fn subshell(&mut self, run: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.saved_scope();
        self.scope.jobs = 0;
        let output = run(self);
        self.script.detaches |= self.scope.jobs > 0;
        self.scope = outer;
        output
    }

    /// A subshell whose failure is not that of the command around it.
    pub fn aside(&mut self, run: impl FnOnce(&mut Self) -> String) -> String {
        self.proving(Proof::Ran, |shell| shell.subshell(run))
    }

    /// Runs code that may or may not run, and then forgets all that it changed. Tells whether there was any.
    pub fn perhaps(&mut self, run: impl FnOnce(&mut Self) -> String) -> bool {
        self.forgetting(|shell| shell.proving(Proof::Nothing, run))
    }

    /// The same for code that does run.
    pub fn forgetting(&mut self, run: impl FnOnce(&mut Self) -> String) -> bool {
        let before = self.saved_scope();
        run(self);
        let scope = &mut self.scope;
        scope.variables.retain(|name, value| before.variables.get(name) == Some(value));
        if scope.folder != before.folder {
            scope.folder = Folder { lost: true, ..before.folder.clone() };
        }
        if scope.previous != before.previous {
            scope.previous = None;
        }
        if scope.pushed != before.pushed {
            scope.pushed.clear();
        }
        scope.variables.len() != before.variables.len() || scope.folder != before.folder
    }

    fn saved_scope(&mut self) -> Scope {
        let bytes: usize = self.scope.variables.values().map(|value| value.len() / 16).sum();
        self.spend((self.scope.variables.len() + self.scope.pushed.len()) * SMALL_STEP / 4 + bytes);
        self.scope.clone()
    }

    pub fn set(&mut self, name: &str, value: &str) {
        if value == ANYTHING {
            self.scope.variables.remove(name);
        } else {
            self.scope.variables.insert(name.into(), value.into());
        }
    }

    /// The absolute form of `path`, unless nothing is known of where it starts.
    pub fn resolve(&mut self, path: &str) -> Option<String> {
        let Folder { path: cwd, lost } = self.scope.folder.clone();
        if path.starts_with(UNKNOWN) || (lost && !path.starts_with('/')) || !self.spend(cwd.len() + path.len()) {
            return None;
        }
        let whole = word::normalise(&cwd, path);
        let below = whole.strip_prefix(&*cwd).unwrap_or(&whole);
        (!below.trim_start_matches('/').starts_with(UNKNOWN)).then_some(whole)
    }

    pub fn enter(&mut self, path: &str) {
        match self.resolve(path).filter(|path| word::is_literal(path)) {
            Some(path) => self.scope.folder = Folder { path: path.into(), lost: false },
            None => self.scope.folder.lost = true,
        }
    }

    /// Whether `path` is the working folder or one above it.
    pub fn encloses_cwd(&mut self, path: &str) -> bool {
        self.resolve(path).is_some_and(|path| std::path::Path::new(&*self.scope.folder.path).starts_with(path))
    }

    /// Notes a write to `path`. An unknown path makes the command opaque.
    pub fn writes(&mut self, path: &str, reach: Reach) {
        let target = self.target(path, reach);
        self.script.targets.extend(target);
    }

    pub fn affects(&mut self, path: &str, reach: Reach, effect: Effect) {
        if let Some(mut target) = self.target(path, reach) {
            target.effect = effect;
            self.script.targets.push(target);
        }
    }

    pub fn target(&mut self, path: &str, reach: Reach) -> Option<Target> {
        if path.is_empty() || !self.spend(STEP) {
            return None;
        }
        let Some(path) = self.resolve(path) else {
            self.opaque();
            return None;
        };
        let is_device = path.starts_with("/dev/") && !path.starts_with("/dev/shm/");
        (!is_device).then(|| Target::new(path, reach))
    }

    /// Notes that `text` flows into a target that is held open.
    pub fn streams(&mut self, target: Option<Target>, text: &str) {
        if let Some(mut target) = target.filter(|_| self.spend(text.len())) {
            target.redirect = true;
            target.text = word::is_literal(text).then(|| text.to_owned());
            if let Some(content) = proof::content(text).filter(|_| target.is_exactly(target.anchor())) {
                self.spells(Proof::Ran, Edit::new(target.anchor().into(), content));
            }
            self.script.targets.push(target);
        }
    }

    /// Notes writes of which nothing is known.
    pub fn opaque(&mut self) {
        self.note_opaque(Opaque::default());
    }

    pub fn note_opaque(&mut self, opaque: Opaque) {
        if self.spend(self.scope.folder.path.len()) {
            self.script.opaque.push(Opaque { cwd: (*self.scope.folder.path).into(), ..opaque });
        }
    }
}
