//! A scratch home and workspace, an emptied environment, and a daemon that is stopped at the end.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::Rpc;

const GITCONFIG: &str = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n\
    [gc]\nauto = 0\n[maintenance]\nauto = false\n[protocol \"file\"]\nallow = always\n";

pub struct Sandbox {
    _folder: tempfile::TempDir,
    /// Holds the others.
    pub root: PathBuf,
    pub home: PathBuf,
    pub work: PathBuf,
    pub regent_home: PathBuf,
}

impl Sandbox {
    /// An empty folder, with no git and not enrolled.
    pub fn bare() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let [home, work, regent_home] = ["home", "work", "regent"].map(|name| root.join(name));
        [&home, &work, &regent_home].iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
        std::fs::write(home.join(".gitconfig"), GITCONFIG).unwrap();
        Self { _folder: folder, root, home, work, regent_home }
    }

    /// An enrolled repository with these files committed.
    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::configured("", files)
    }

    /// Runs the test once with the watcher as the barrier, and once with the sweep.
    pub fn with_each_barrier(files: &[(&str, &str)], test: impl Fn(&Self)) {
        for barrier in ["auto", "sweep"] {
            println!("barrier = {barrier}");
            test(&Self::configured(&format!("barrier = \"{barrier}\"\n"), files));
        }
    }

    pub fn configured(config: &str, files: &[(&str, &str)]) -> Self {
        let sandbox = Self::bare();
        std::fs::write(sandbox.regent_home.join("config.toml"), config).unwrap();
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox.sh("git init -q && git add -A && git commit -q --allow-empty -m start");
        sandbox.ok(&["init", "--agent", "claude"]);
        sandbox
    }

    /// A program in the workspace. The three under test come first on its PATH, then any stand-ins in `bin`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let built = Path::new(env!("CARGO_BIN_EXE_rgt")).parent().unwrap().to_owned();
        let inherited = std::env::var_os("PATH").unwrap();
        let path =
            std::env::join_paths([built, self.root.join("bin")].into_iter().chain(std::env::split_paths(&inherited)))
                .unwrap();
        let mut command = Command::new(program);
        command.current_dir(&self.work).env_clear().stdin(Stdio::null());
        command.env("PATH", path).env("HOME", &self.home).env("REGENT_HOME", &self.regent_home);
        command.env("CLAUDE_CODE_MANAGED_SETTINGS_PATH", self.root.join("managed"));
        command.env("GEMINI_CLI_SYSTEM_SETTINGS_PATH", self.root.join("managed/gemini.json"));
        command.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_EDITOR", "true"), ("LANG", "C.UTF-8"), ("TZ", "UTC")]);
        command
    }

    /// Runs a script as a person would, and returns what it printed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        succeeded(self.command("sh").args(["-ec", script]).output().unwrap(), script)
    }

    pub fn rgt(&self, arguments: &[impl AsRef<OsStr>]) -> Output {
        self.command(env!("CARGO_BIN_EXE_rgt")).args(arguments).output().unwrap()
    }

    /// What a successful `rgt` prints.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        succeeded(self.rgt(arguments), &arguments.join(" "))
    }

    /// What a failing `rgt` says.
    #[track_caller]
    pub fn fails(&self, arguments: &[&str]) -> String {
        let output = self.rgt(arguments);
        assert_eq!(output.status.code(), Some(1), "{arguments:?}: {output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// What a command says that needs `--yes`, and has no terminal to ask on.
    #[track_caller]
    pub fn asks(&self, arguments: &[&str]) -> String {
        let output = self.rgt(arguments);
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && said.contains("add --yes"), "{arguments:?}: {said}");
        said
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[arguments, &["--json"]].concat())).unwrap()
    }

    #[track_caller]
    pub fn blame(&self, path: &str) -> Vec<Value> {
        self.json(&["blame", path])["lines"].as_array().unwrap().clone()
    }

    /// For each line: its prompt if an agent wrote it, and else its origin.
    #[track_caller]
    pub fn authors(&self, path: &str) -> Vec<String> {
        let author =
            |line: &Value| line[if line["origin"] == "agent" { "prompt" } else { "origin" }].as_str().map(String::from);
        self.blame(path).iter().map(|line| author(line).unwrap_or_else(|| "no prompt".into())).collect()
    }

    /// Every step, oldest first.
    #[track_caller]
    pub fn steps(&self) -> Vec<Value> {
        self.json(&["log", "-n", "0"])["steps"].as_array().unwrap().iter().rev().cloned().collect()
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.work.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.work.join(name)).unwrap()
    }

    /// Runs the hook, which must be silent and succeed whatever it is given.
    #[track_caller]
    pub fn send(&self, payload: &[u8]) {
        self.fire(&serde_json::json!({"command": env!("CARGO_BIN_EXE_rgt-send"), "args": ["claude"]}), payload);
    }

    /// Runs an entry of an agent's settings, which must succeed in silence.
    pub fn fire(&self, entry: &Value, payload: &[u8]) {
        let (command, arguments) = (entry["command"].as_str().unwrap(), entry["args"].as_array());
        let mut hook = self.command(if arguments.is_some() { command } else { "sh" });
        match arguments {
            Some(arguments) => hook.args(arguments.iter().filter_map(Value::as_str)),
            None => hook.args(["-c", command]),
        };
        hook.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = hook.spawn().unwrap();
        child.stdin.take().unwrap().write_all(payload).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty(), "{output:?}");
    }

    pub fn connect(&self) -> Rpc {
        Rpc::connect(self.json(&["daemon", "start"])["socket"].as_str().unwrap())
    }

    pub fn daemon(&self) -> Pid {
        Pid::from_raw(self.json(&["daemon", "status"])["pid"].as_i64().unwrap() as i32).unwrap()
    }

    /// `kill -9`, returning once its lock is free.
    pub fn kill_daemon(&self) {
        kill_process(self.daemon(), Signal::KILL).unwrap();
        std::fs::File::open(self.regent_home.join("regentd.lock")).unwrap().lock().unwrap();
    }

    /// Runs `work` while no daemon can start, so that hooks spool their events.
    pub fn without_daemon(&self, work: impl FnOnce()) {
        self.ok(&["daemon", "stop"]);
        let config = self.regent_home.join("config.toml");
        let settings = std::fs::read(&config).unwrap_or_default();
        std::fs::write(&config, "not TOML").unwrap();
        work();
        std::fs::write(&config, settings).unwrap();
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.rgt(&["daemon", "stop"]);
        let logs = std::fs::read_dir(self.regent_home.join("logs")).into_iter().flatten().flatten();
        let log: String = logs.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect();
        match std::thread::panicking() {
            true => println!("the daemon's log:\n{log}"),
            false => assert!(!log.contains("panicked"), "{log}"),
        }
    }
}

#[track_caller]
fn succeeded(output: Output, what: &str) -> String {
    assert!(output.status.success(), "{what}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Waits for something that no query can be a barrier for.
#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !condition() {
        assert!(Instant::now() < deadline, "the condition never held");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// One field of each row, as text. A missing one is empty.
pub fn column<'a>(rows: impl IntoIterator<Item = &'a Value>, field: &str) -> Vec<&'a str> {
    rows.into_iter().map(|row| row[field].as_str().unwrap_or_default()).collect()
}

/// A number from the environment, which makes a random test longer or different.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}
