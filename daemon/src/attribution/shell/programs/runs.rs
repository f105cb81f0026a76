//! What one run of a program reads, and whether it uses the network. Only an audit asks, so this is worked out late.

use std::path::PathBuf;
use std::sync::LazyLock;

use regent_protocol::Access;
use regex::Regex;

use super::super::state::Shell;
use super::super::word::{self, UNKNOWN, listed};
use super::options::Options;
use super::{Call, wrappers};

/// Programs that open no file which their arguments name, or only write it.
const BLIND: &str = "echo printf cd pushd popd pwd ls eza tree find fd fdfind du df stat test [ true false : basename \
    dirname realpath readlink which type whereis export local declare readonly typeset set unset shift read let trap \
    eval exit return break continue wait disown alias sleep date seq tr expr kill pkill killall pgrep ps printenv \
    mkdir rmdir mktemp rm unlink touch truncate chmod chown chgrp tee sponge xargs apply_patch applypatch rgt";
/// Programs that read each operand.
const READERS: &str = "< cat head tail wc diff cmp comm cut nl tac rev paste join column fold fmt od hexdump xxd strings \
    file less more bat sort uniq shuf iconv base64 zcat md5 md5sum sha1sum sha256sum sha512sum shasum b3sum cksum source .";
/// Programs that read each operand after their pattern or program.
const FILTERS: &str = "grep egrep fgrep zgrep rg ag ack sed gsed awk gawk mawk jq yq";
const FILTER_VALUED: &str = "-e -f -m -A -B -C -g --regexp --expression --file --from-file --glob --include --exclude \
    --exclude-dir --type --max-count";
const INTERPRETERS: &str = "python node ruby perl deno bun php";
const GIT_READERS: &str = "show diff blame annotate add grep cat-file hash-object apply";

/// Programs that are there to use the network, and others with the commands that do.
const NETWORK: &str = "curl wget http https xh aria2c ssh scp sftp mosh ftp lftp telnet nc ncat netcat socat ping dig \
    nslookup host whois traceroute nmap gh glab aws gcloud gsutil az kubectl helm rclone psql mysql mongosh \
    redis-cli grpcurl ngrok sendmail twine vercel netlify flyctl wrangler heroku uvx pnpx npx bunx";
const NETWORK_COMMANDS: [(&str, &str); 12] = [
    ("git", "push pull fetch clone ls-remote send-email update"),
    ("npm pnpm yarn bun", "install i ci add update upgrade publish view info audit login dlx"),
    ("pip pipx uv poetry pdm pipenv conda mamba micromamba", "install download add sync lock update publish create"),
    ("npm bun", "exec x"),
    ("pipx", "run"),
    ("cargo rustup", "install add fetch update publish search login"),
    ("go", "get install download tidy"),
    ("gem bundle composer", "install update push require"),
    ("docker podman", "pull push login"),
    ("apt apt-get apk dnf yum brew", "install add update upgrade"),
    ("openssl", "s_client"),
    ("terraform tofu", "init plan apply destroy import refresh state output login"),
];

/// A file that inline code opens by name.
static OPENED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?:open|Path|expanduser|dotenv\w*|[rR]ead\w*|[wW]rite[fF]ile\w*|get_contents)\(\s*["']([^"'\n]+)["']"#,
    )
    .expect("the pattern is valid")
});

/// An address that inline code asks for.
static REQUESTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"\b(?:(?:requests|httpx|axios)\.\w+|urlopen|urlretrieve|Request|fetch)\(\s*f?["'`](https?://[^"'`\s]+)"#,
    )
    .expect("the pattern is valid")
});

/// A simple command, with its words expanded as far as they can be. An input redirection is the program `<`.
#[derive(Clone, Debug)]
pub struct Run {
    name: String,
    arguments: Vec<String>,
    /// Its input, if that is code.
    code: String,
    /// None if the shell has gone somewhere unknown.
    folder: Option<String>,
}

impl Shell {
    pub fn note_run(&mut self, name: &str, arguments: &[String], input: &str) {
        let folder = Some(&self.scope.folder).filter(|folder| !folder.lost).map(|folder| folder.path.to_string());
        let is_code = listed(INTERPRETERS, name) && self.spend(input.len());
        let code = if is_code { input.into() } else { String::new() };
        if self.spend(self.scope.folder.path.len()) {
            self.script.runs.push(Run { name: name.into(), arguments: arguments.into(), code, folder });
        }
    }
}

impl Run {
    pub fn program(&self) -> Option<String> {
        (self.name != "<").then(|| word::shown(&self.name))
    }

    /// The files that it reads or is given, with `*` for what is not known. What it writes is among the targets.
    pub fn files(&self) -> Vec<(PathBuf, Access)> {
        let (name, arguments) = (self.name.as_str(), &self.arguments[..]);
        let mut folder = self.folder.clone();
        let (read, named) = match name {
            _ if listed(BLIND, name) || wrappers::wraps(Call { name, arguments, input: "" }) => Default::default(),
            _ if listed(READERS, name) => (reader(name, arguments), Vec::new()),
            _ if listed(FILTERS, name) => match filter(name, arguments) {
                // These search their folder, unless something is piped in.
                files if files.is_empty() && listed("rg ag ack", name) => (files, vec!["."]),
                files => (files, Vec::new()),
            },
            "cp" | "mv" | "install" | "rsync" | "scp" => (sources(name, arguments), given(arguments, "-i -F")),
            "dd" => (arguments.iter().filter_map(|word| word.strip_prefix("if=")).collect(), Vec::new()),
            "curl" | "wget" => (uploads(arguments), Vec::new()),
            // The other operands are a command for the far machine.
            "ssh" | "sftp" => (Vec::new(), given(arguments, "-i -F")),
            "git" => {
                let (options, rest) = Options::leading(arguments, "-C -c");
                folder = folder.map(|folder| options.values("-C").fold(folder, |at, to| word::normalise(&at, to)));
                let (read, named) = git(rest);
                (read, [named, vec!["."]].concat())
            }
            _ => (Vec::new(), self.words().collect()),
        };
        let absolute = |path: &str| {
            let is_known = !path.is_empty() && path != "-" && !path.contains("://") && path != word::ANYTHING;
            // The name may tell enough where the folder is unknown.
            let whole = match &folder {
                _ if path.starts_with(UNKNOWN) => path.into(),
                None if !path.starts_with('/') => format!("{UNKNOWN}/{path}"),
                folder => word::normalise(folder.as_deref().unwrap_or_default(), path),
            };
            is_known.then(|| PathBuf::from(word::shown(&whole)))
        };
        let read = read.into_iter().map(|path| (path, Access::Read));
        let all = read.chain(named.into_iter().map(|path| (path, Access::Named)));
        all.filter_map(|(path, access)| Some((absolute(path)?, access))).collect()
    }

    /// Each argument that could be a file, and each file that inline code opens.
    fn words(&self) -> impl Iterator<Item = &str> {
        let is_left_out = move |word: &str| {
            let is_query = listed("--jq --query --template --format", word) || self.name == "gh" && word == "-q";
            is_query || word.contains("exclude") || word.contains("ignore")
        };
        let kept = self.arguments.iter().enumerate().filter(move |(at, _)| {
            !self.arguments[at.saturating_sub(1)..=*at].iter().any(|word| word.starts_with('-') && is_left_out(word))
        });
        let values = kept.map(|(_, word)| word.rsplit_once('=').map_or(word.as_str(), |(_, value)| value));
        // A volume is `HOST:CONTAINER`.
        let values = values
            .filter(|word| !word.contains("://"))
            .filter_map(|word| word.trim_start_matches('@').split(':').next());
        let plain = values
            .filter(|word| !word.starts_with('-') && (word.starts_with('/') || !word.contains(char::is_whitespace)));
        plain.chain(self.in_code(&OPENED))
    }

    /// What the pattern's group finds in inline code.
    fn in_code(&self, pattern: &'static Regex) -> impl Iterator<Item = &str> {
        let code = self.arguments.iter().chain([&self.code]).filter(|_| listed(INTERPRETERS, &self.name));
        code.flat_map(move |code| pattern.captures_iter(code)).filter_map(|found| Some(found.get(1)?.as_str()))
    }

    /// How it uses the network, if it is known to: `curl`, or `git push`.
    pub fn network(&self) -> Option<String> {
        let name = self.name.as_str();
        let is_remote = |word: &String| word.split('/').next().is_some_and(|host| host.contains(':'));
        if super::readers::asks_for_help(Call { name, arguments: &self.arguments, input: "" }) {
            return None;
        }
        // A runner of packages downloads the one that it lacks, unless it is told not to.
        let mut own_options = self.arguments.iter().take_while(|word| word.starts_with('-'));
        if listed("npx bunx", name) && own_options.any(|word| listed("--no --no-install --offline", word)) {
            return None;
        }
        let is_request = self.in_code(&REQUESTED).next().is_some();
        if listed(NETWORK, name) || is_request || name == "rsync" && self.arguments.iter().any(is_remote) {
            return Some(name.into());
        }
        let options = Options::parse(&self.arguments, "-C -c --prefix --filter -chdir");
        let (first, second) = (*options.operands.first()?, options.operands.get(1).copied());
        let command = if listed("mod pip tool compose remote submodule", first) { second? } else { first };
        let group = if command == first { String::new() } else { format!("{first} ") };
        let fits = |(names, commands): &(&str, &str)| listed(names, name) && listed(commands, command);
        NETWORK_COMMANDS.iter().any(fits).then(|| format!("{name} {group}{command}"))
    }

    /// Each argument that may be an address, and each address that inline code asks for.
    pub fn addresses(&self) -> impl Iterator<Item = String> {
        // A sentence, such as the body of a pull request, only speaks of its links.
        let words = self.arguments.iter().map(String::as_str).filter(|word| !word.contains(char::is_whitespace));
        words.filter(|_| !listed(INTERPRETERS, &self.name)).chain(self.in_code(&REQUESTED)).map(word::shown)
    }

    /// The machines that it names without a URL, as `ssh` and its kin do.
    pub fn hosts(&self) -> Vec<String> {
        let operands = Options::parse(&self.arguments, "-i -F -o -p -P -l -L -R -D -J -e -c -w").operands;
        let before_colon = |word: &&'_ str| word.split('/').next().is_some_and(|host| host.contains(':'));
        let named = match self.name.as_str() {
            "ssh" | "sftp" | "mosh" | "telnet" | "nc" | "ncat" | "ping" | "dig" | "nslookup" => {
                Vec::from_iter(operands.first().copied())
            }
            "scp" | "rsync" | "git" => operands
                .into_iter()
                .filter(before_colon)
                .filter(|word| self.name != "git" || word.contains('@'))
                .collect(),
            _ => Vec::new(),
        };
        let host = |word: &str| word.split(':').next()?.rsplit('@').next().map(word::shown);
        named.into_iter().filter(|word| !word.contains("://")).filter_map(host).collect()
    }
}

fn reader<'a>(name: &str, arguments: &'a [String]) -> Vec<&'a str> {
    let valued = match name {
        "head" | "tail" => "-n -c",
        "cut" | "paste" => "-d -f -c",
        "sort" | "join" | "iconv" | "base64" => "-t -k -o",
        "diff" => "-x --exclude",
        _ => "",
    };
    let most = if listed("source . xxd uniq", name) { 1 } else { usize::MAX };
    Options::parse(arguments, valued).operands.into_iter().take(most).collect()
}

fn filter<'a>(name: &str, arguments: &'a [String]) -> Vec<&'a str> {
    let valued = match name {
        "sed" | "gsed" => "-e -f -i? --expression --file",
        "awk" | "gawk" | "mawk" => "-F -v -f",
        "jq" | "yq" => "-f --from-file",
        _ => FILTER_VALUED,
    };
    let options = Options::parse(arguments, valued);
    let has_pattern =
        listed(valued, "-e") && options.has("-e --regexp --expression") || options.has("-f --file --from-file");
    // Each of jq's `--arg` has a name and a value, and BSD's `sed -i` an empty suffix.
    let skipped =
        usize::from(!has_pattern) + 2 * arguments.iter().filter(|word| listed("--arg --argjson", word)).count();
    let is_suffix = |word: &&str| word.is_empty() && name.ends_with("sed");
    let files = options.operands.iter().copied().filter(|word| !is_suffix(word)).skip(skipped);
    let chosen = options.values("-f --file --from-file --include -g --glob").filter(|glob| !glob.starts_with('!'));
    files.chain(chosen).collect()
}

/// The local files that a copy is made of.
fn sources<'a>(name: &str, arguments: &'a [String]) -> Vec<&'a str> {
    let target = if name == "rsync" { "" } else { "-t --target-directory" };
    let mut options = Options::parse(arguments, &format!("-m -o -e -F --exclude {target}"));
    if !options.has(target) {
        options.operands.pop();
    }
    options.operands.into_iter().filter(|word| !word.split('/').next().is_some_and(|host| host.contains(':'))).collect()
}

fn given<'a>(arguments: &'a [String], names: &str) -> Vec<&'a str> {
    arguments.windows(2).filter(|pair| listed(names, &pair[0])).map(|pair| pair[1].as_str()).collect()
}

fn uploads(arguments: &[String]) -> Vec<&str> {
    const FILES: &str = "-T -K -E --upload-file --config --key --cert --netrc-file --post-file --body-file";
    const DATA: &str = "-d -F -H --data --data-binary --data-urlencode --json --form --header";
    let options = Options::parse(arguments, &[FILES, DATA].join(" "));
    let attached =
        options.values(DATA).filter_map(|data| data.strip_prefix('@').or_else(|| Some(data.split_once("=@")?.1)));
    let attached = attached.filter_map(|file| file.split(';').next());
    options.values(FILES).chain(attached).collect()
}

/// What it reads, and the operands that may be files or revisions.
fn git(command: &[String]) -> (Vec<&str>, Vec<&str>) {
    let Some((name, arguments)) = command.split_first().filter(|(name, _)| listed(GIT_READERS, name)) else {
        return Default::default();
    };
    let operands = Options::parse(arguments, "-L -S -G -e").operands.into_iter().skip(usize::from(name == "grep"));
    let operands = operands.filter(|word| !word.starts_with(":!") && !word.starts_with(":("));
    let (read, named): (Vec<_>, _) =
        operands.partition(|word| word.contains(':') || listed("add hash-object apply", name));
    (read.into_iter().filter_map(|word| word.rsplit(':').next()).collect(), named)
}
