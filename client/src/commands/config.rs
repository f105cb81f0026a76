//! `rgt config`: reading and changing `config.toml`, with its comments and layout kept.

use std::io::ErrorKind;
use std::path::Path;

use regent_protocol::config::Config;
use serde::Serialize;
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::{Context, home};
use crate::error::{Error, Result};
use crate::term::theme::{FAINT, PLAIN, STRONG};
use crate::term::{Line, Page};
use crate::view::table;
use crate::{daemon, machine};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rgt config\n  rgt config set max_file_mb 20")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show every setting; this is what `rgt config` alone does
    List,
    /// Print one setting's value
    Get {
        /// A setting, as `rgt config` lists them
        key: String,
    },
    /// Change a setting; it takes effect at once
    Set {
        /// A setting, as `rgt config` lists them
        key: String,
        /// As in TOML; text needs no quotes, and a list can be given as several values
        #[arg(required = true, allow_negative_numbers = true)]
        value: Vec<String>,
    },
    /// Give a setting its default again
    Unset {
        /// A setting, or any other key that is in the file
        key: String,
    },
    /// Print where the file is
    Path,
}

#[derive(Serialize)]
struct Setting {
    key: String,
    value: Value,
    default: Value,
    /// Whether the file names it.
    set: bool,
}

#[derive(Serialize)]
struct Listing {
    path: String,
    settings: Vec<Setting>,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let home = home()?;
    let path = home.config();
    let name = path.to_string_lossy().into_owned();
    let broken = |why: String| Error::new(format!("{name}: {why}"), "correct the file, or `rgt config unset` the key");
    let (key, words) = match args.action.unwrap_or(Action::List) {
        Action::Path => {
            return context.conclude(&json!({ "path": name }), |page, _| page.line(Line::new(PLAIN, &name)));
        }
        Action::List => {
            let listing = Listing { settings: settings(&read(&path)?).map_err(broken)?, path: name };
            return context.conclude(&listing, |page, listing| render(page, &listing.settings));
        }
        Action::Get { key } => {
            let setting = pick(settings(&read(&path)?).map_err(broken)?, &key)?;
            let text = setting.value.as_str().map_or_else(|| shown(&setting.value), String::from);
            return context.conclude(&setting, |page, _| page.line(Line::new(PLAIN, text)));
        }
        Action::Set { key, value } => (key, Some(value)),
        Action::Unset { key } => (key, None),
    };

    let before = read(&path)?;
    let mut document = before.clone();
    let known = pick(settings(&DocumentMut::new()).map_err(broken)?, &key);
    match words {
        Some(words) => set(document.as_table_mut(), &key, parse(&words, &known?.default)).map_err(broken)?,
        // A key that is no setting can be taken out of the file too.
        None if unset(&mut document, &key) => {}
        None => drop(known?),
    }
    let after = settings(&document).map_err(|why| match settings(&before) {
        Ok(_) => Error::new(
            format!("`{key}` cannot have that value: {}", gist(&why, &key)),
            format!("give another; nothing was changed, and `rgt config get {key}` shows what it has now"),
        ),
        Err(_) => broken(why),
    })?;
    if document.to_string() != before.to_string() {
        home.create()
            .and_then(|()| machine::replace_file(&path, document.to_string().as_bytes()))
            .map_err(|error| Error::new(format!("cannot write {name}: {error}"), "make it and its folder writable"))?;
        // A daemon looks at the file when it is greeted.
        if let Err(error) = daemon::find(&home) {
            context.terminal.warn(&format!("the daemon will take this up at its next event: {}", error.cause));
        }
    }
    let changed = pick(after, &key).unwrap_or(Setting { key, value: Value::Null, default: Value::Null, set: false });
    context.conclude(&changed, |page, changed| render(page, std::slice::from_ref(changed)))
}

fn read(path: &Path) -> Result<DocumentMut> {
    let located = |why: String, cure| Error::new(format!("{}: {why}", path.display()), cure);
    let text = match std::fs::read(path) {
        Ok(bytes) => encoding_rs::UTF_8.decode(&bytes).0.into_owned(),
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        Err(error) => return Err(located(error.to_string(), "make it a readable file")),
    };
    text.parse().map_err(|error: toml_edit::TomlError| located(error.to_string(), "correct that file, or remove it"))
}

/// A parser's message without its picture of a line that was never written, or the key that has been named already.
fn gist(message: &str, key: &str) -> String {
    let gist = message.trim_end().rsplit_once("^\n").filter(|_| message.starts_with("TOML"));
    let gist = gist.map_or(message, |(_, gist)| gist);
    let gist =
        gist.strip_prefix(&format!("`{key}`: ")).map_or(gist.replacen(&format!("`{key}` "), "it ", 1), String::from);
    gist.replace("expected u8", "expected a whole number from 0 to 255")
}

/// Every setting, by its dotted key, if the daemon would accept the document.
fn settings(document: &DocumentMut) -> std::result::Result<Vec<Setting>, String> {
    fn collect(key: String, value: &Value, default: &Value, item: Option<&Item>, all: &mut Vec<Setting>) {
        let Some(fields) = value.as_object() else {
            return all.push(Setting { key, value: whole(value), default: whole(default), set: item.is_some() });
        };
        for (name, value) in fields {
            let key = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
            collect(key, value, &default[name], item.and_then(|item| item.get(name)), all);
        }
    }
    let (config, mut all) = (Config::parse(&document.to_string())?, Vec::new());
    collect(String::new(), &json!(config), &json!(Config::default()), Some(document.as_item()), &mut all);
    Ok(all)
}

/// `30`, not `30.0`.
fn whole(value: &Value) -> Value {
    value.as_f64().filter(|number| value.is_f64() && number.fract() == 0.0).map_or(value.clone(), |n| json!(n as i64))
}

fn pick(settings: Vec<Setting>, key: &str) -> Result<Setting> {
    let keys = settings.iter().map(|setting| setting.key.as_str()).collect::<Vec<_>>().join(", ");
    let unknown = || Error::new(format!("there is no setting `{key}`"), format!("the settings are: {keys}"));
    settings.into_iter().find(|setting| setting.key == key).ok_or_else(unknown)
}

/// The default tells which type is meant: `[0-9]` is a pattern, and not a list with a mistake in it.
fn parse(words: &[String], default: &Value) -> toml_edit::Value {
    let typed = words.join(" ").parse::<toml_edit::Value>().ok();
    let is_texts =
        |value: &toml_edit::Value| value.as_array().is_some_and(|list| list.iter().all(|item| item.is_str()));
    match default {
        Value::Array(_) => typed.filter(is_texts).unwrap_or_else(|| words.iter().collect()),
        Value::String(_) => typed.filter(toml_edit::Value::is_str).unwrap_or_else(|| words.join(" ").into()),
        _ => typed.unwrap_or_else(|| words.join(" ").into()),
    }
}

fn set(table: &mut dyn TableLike, key: &str, mut value: toml_edit::Value) -> std::result::Result<(), String> {
    if let Some((name, rest)) = key.split_once('.') {
        let inner = table.entry(name).or_insert(Item::Table(Table::new())).as_table_like_mut();
        return set(inner.ok_or_else(|| format!("`{name}` must be a table"))?, rest, value);
    }
    let item = table.entry(key).or_insert(Item::None);
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(value);
    Ok(())
}

/// Returns whether the key was there. Comments on the lines above it may be about more than this key, and stay.
fn unset(document: &mut DocumentMut, key: &str) -> bool {
    let text = document.to_string();
    let Ok(parsed) = toml_edit::Document::parse(text.as_str()) else { return false };
    let Some(item) = key.split('.').try_fold(parsed.as_item(), |item, name| item.get(name)) else { return false };
    let (path, name) = key.rsplit_once('.').unwrap_or(("", key));
    let mut names = path.split('.').filter(|name| !name.is_empty());
    let is_inline = names.clone().try_fold(parsed.as_item(), |item, name| item.get(name)).is_some_and(Item::is_value);
    let without_lines = item.span().filter(|_| item.is_value() && !is_inline).and_then(|span| {
        let start = text[..span.start].rfind('\n').map_or(0, |end| end + 1);
        let end = text[span.end..].find('\n').map_or(text.len(), |end| span.end + end + 1);
        [&text[..start], &text[end..]].concat().parse().ok()
    });
    match without_lines {
        Some(without) => *document = without,
        None => {
            let table = names.try_fold(document.as_item_mut(), |item, name| item.get_mut(name));
            table.and_then(Item::as_table_like_mut).map(|table| table.remove(name));
        }
    }
    true
}

fn shown(value: &Value) -> String {
    if value.is_null() { "not set".into() } else { value.to_string() }
}

fn render(page: &mut Page, settings: &[Setting]) {
    let row = |setting: &Setting| {
        let note = match (setting.set, &setting.default) {
            (_, Value::Null) => String::new(),
            (true, default) => format!("default: {}", shown(default)),
            (false, _) => "default".into(),
        };
        let style = if setting.set { STRONG } else { PLAIN };
        [Line::new(PLAIN, &setting.key), Line::new(style, shown(&setting.value)), Line::new(FAINT, note)]
    };
    table(settings.iter().map(row).collect()).into_iter().for_each(|row| page.line(row));
}
