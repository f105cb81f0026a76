//! The programs that write no file's content.

use super::super::word::listed;
use super::Call;

const READERS: &str = "cat ls grep rg head tail wc diff sleep jq test [ false exit return break continue \
    egrep fgrep zgrep ag ack cut tr nl tac rev paste join comm cmp column fold fmt expand unexpand seq yes expr bc \
    od hexdump strings file stat du df realpath readlink which whereis type hash whoami id groups hostname uname \
    date cal uptime nproc free ps pgrep top lsof ss netstat printenv locale tty tput clear less more man bat eza \
    md5 md5sum sha1sum sha256sum sha512sum shasum b3sum cksum zcat nm objdump readelf ldd cloc tokei ping dig \
    nslookup kill pkill killall jobs export local declare readonly typeset alias unalias shopt umask ulimit dirs \
    history sync getconf mkdir rmdir mkfifo mktemp chown chgrp";

const READING_COMMANDS: [(&str, &str); 9] = [
    ("cargo", "search version locate-project"),
    ("go", "version env doc"),
    ("npm", "ls list view info outdated why root prefix"),
    ("pnpm", "ls list view outdated why root"),
    ("pip", "list show freeze check"),
    ("docker", "ps images logs inspect version info"),
    ("kubectl", "get describe logs version"),
    ("rustup", "show which"),
    ("rgt", "blame why log show transcript cat sessions search status trace audit"),
];

pub fn only_reads(call: Call) -> bool {
    let command = call.arguments.first().map_or("", String::as_str);
    listed(READERS, call.name)
        || asks_for_help(call)
        || READING_COMMANDS.iter().any(|(name, commands)| *name == call.name && listed(commands, command))
}

pub fn asks_for_help(call: Call) -> bool {
    matches!(call.arguments, [only] if only == "--version" || only == "--help")
}
