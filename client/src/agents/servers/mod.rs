//! regent's entry in an agent's list of MCP servers. No other byte of the file is touched.

mod json;
mod lock;
mod toml;

use std::path::{Path, PathBuf};

use regent_protocol::MCP_SERVER;
use serde_json::{Value, json};

use super::hook_table::Dialect;
use super::{Changes, SettingsFile};
use crate::error::{Error, Result};

/// Where and how one agent lists its servers.
#[derive(Debug)]
pub struct Servers {
    /// The files that it reads. A new entry goes into the first that exists, or else the first.
    pub files: fn(user_home: &Path) -> Vec<PathBuf>,
    /// The key of the table of servers.
    pub table: &'static str,
    /// None for TOML.
    pub dialect: Option<Dialect>,
    /// What a new entry has besides its command, as JSON values.
    pub fixed: &'static [(&'static str, &'static str)],
    /// Whether `command` is a list of all the words, and there are no `args`.
    pub joins_words: bool,
    /// The agent's variable for the open folder, if it starts its servers somewhere else.
    pub project: Option<&'static str>,
    /// Whether the running agent rewrites the file, under a lock that is a folder beside it.
    pub locks: bool,
    /// Why `rgt init` adds no entry, if it must not.
    pub obstacle: Option<&'static str>,
}

/// The form that most agents share.
pub const USUAL: Servers = Servers {
    files: |_| Vec::new(),
    table: "mcpServers",
    dialect: Some(Dialect::Strict),
    fixed: &[],
    joins_words: false,
    project: None,
    locks: false,
    obstacle: None,
};

type Fields = Vec<(&'static str, Value)>;

/// An entry of regent's.
pub struct Registered {
    pub file: PathBuf,
    pub program: PathBuf,
}

/// What an entry runs.
fn words(entry: &Value) -> Vec<&str> {
    fn items(value: &Value) -> &[Value] {
        value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
    }
    // Cline moves the command there when it saves the file.
    let entry = entry.get("transport").filter(|inner| inner.is_object()).unwrap_or(entry);
    items(&entry["command"]).iter().chain(items(&entry["args"])).filter_map(Value::as_str).collect()
}

/// Whether the entry runs any `rgt mcp` for this home. One that names no home finds it as `rgt` just did.
fn is_ours(entry: &Value, home: &str) -> bool {
    let words = words(entry);
    let named = words.windows(2).find(|pair| pair[0] == "--home").map(|pair| Path::new(pair[1]));
    matches!(words[..], [program, "mcp", ..] if Path::new(program).ends_with("rgt"))
        && named.is_none_or(|named| named == Path::new(home))
}

impl Servers {
    /// The file that has an entry under regent's name, or that is to get one.
    pub fn file(&self, user_home: &Path) -> PathBuf {
        let files = (self.files)(user_home);
        let has_entry = |path: &&PathBuf| {
            SettingsFile::read((*path).clone()).is_ok_and(|file| matches!(self.entry(&file), Ok(Some(_))))
        };
        files.iter().find(has_entry).or(files.iter().find(|path| path.exists())).unwrap_or(&files[0]).clone()
    }

    /// Fails as `register` would, and changes nothing.
    pub fn check(&self, user_home: &Path, program: &str, home: &str) -> Result<()> {
        let file = SettingsFile::read(self.file(user_home))?;
        if self.registered(&file, program, home)?.1.any() { file.check_writable() } else { Ok(()) }
    }

    pub fn register(&self, user_home: &Path, program: &str, home: &str) -> Result<Changes> {
        self.rewrite(user_home, |file| self.registered(file, program, home))
    }

    /// Tells whether there was an entry.
    pub fn remove(&self, user_home: &Path, home: &str) -> Result<bool> {
        if self.find(user_home, home)?.is_none() {
            return Ok(false);
        }
        self.rewrite(user_home, |file| {
            let text = match self.dialect {
                Some(dialect) => json::without(&file.text, dialect, self.table),
                None => toml::without(&file.text, self.table),
            };
            Ok((text.map_err(|why| refusal(file, &why))?, true))
        })
    }

    /// A file that cannot be read is an error only if it may hold the entry.
    pub fn find(&self, user_home: &Path, home: &str) -> Result<Option<Registered>> {
        let file = SettingsFile::read(self.file(user_home)).ok();
        let Some(file) = file
            .filter(|file| file.text.contains(MCP_SERVER) && file.text.contains("rgt\"") || file.text.contains("rgt'"))
        else {
            return Ok(None);
        };
        let entry = self.entry(&file)?.filter(|entry| is_ours(entry, home));
        Ok(entry.map(|entry| Registered { program: words(&entry)[0].into(), file: file.path }))
    }

    /// The file is read again under the agent's lock, so that nothing which the agent has just saved is lost.
    fn rewrite<T>(&self, user_home: &Path, change: impl Fn(&SettingsFile) -> Result<(String, T)>) -> Result<T> {
        let path = self.file(user_home);
        let _lock = self.locks.then(|| lock::take(&path)).transpose()?;
        let file = SettingsFile::read(path)?;
        let (text, outcome) = change(&file)?;
        if text != file.text {
            file.check_writable()?;
            self.entry_in(&text).map_err(|why| {
                Error::new(
                    format!("{} would not be valid after the change: {why}", file.path.display()),
                    "edit it by hand",
                )
            })?;
            file.write(&text)?;
        }
        Ok(outcome)
    }

    fn entry(&self, file: &SettingsFile) -> Result<Option<Value>> {
        self.entry_in(&file.text).map_err(|why| refusal(file, &why))
    }

    fn entry_in(&self, text: &str) -> std::result::Result<Option<Value>, String> {
        match self.dialect {
            Some(dialect) => json::entry(text, dialect, self.table),
            None => toml::entry(text, self.table),
        }
    }

    /// The text with an entry that runs this program. Whatever else the user has set in the entry stays.
    fn registered(&self, file: &SettingsFile, program: &str, home: &str) -> Result<(String, Changes)> {
        let project = self.project.into_iter().flat_map(|variable| ["--project", variable]);
        let wanted = Vec::from_iter([program, "mcp", "--home", home].into_iter().chain(project));
        let command: Fields = match self.joins_words {
            true => vec![("command", json!(wanted))],
            false => vec![("command", json!(program)), ("args", json!(wanted[1..]))],
        };
        let (fields, changes) = match self.entry(file)? {
            Some(entry) if !is_ours(&entry, home) => {
                let cause = format!(
                    "{} has a server called {MCP_SERVER} that is not this home's `rgt mcp`",
                    file.path.display()
                );
                return Err(Error::new(cause, "remove or rename it, and run `rgt init --mcp` again"));
            }
            Some(entry) if words(&entry) == wanted => {
                return Ok((file.text.clone(), Changes { unchanged: 1, ..Changes::default() }));
            }
            Some(_) => (command, Changes { updated: 1, ..Changes::default() }),
            None => {
                let fixed =
                    self.fixed.iter().map(|(key, value)| (*key, serde_json::from_str(value).expect("it is JSON")));
                (fixed.chain(command).collect(), Changes { added: 1, ..Changes::default() })
            }
        };
        let text = match self.dialect {
            Some(dialect) => json::with(&file.text, dialect, self.table, fields),
            None => toml::with(&file.text, self.table, fields),
        };
        Ok((text.map_err(|why| refusal(file, &why))?, changes))
    }
}

fn refusal(file: &SettingsFile, why: &str) -> Error {
    Error::new(format!("{}: {why}", file.path.display()), "correct the file, and run the command again")
}
