//! Which files an audit reports.

use std::path::{Path, PathBuf};

use regent_protocol::config::{Config, Patterns};
use regent_protocol::{AuditQuery, FailureKind};

use super::super::Answer;
use super::sites::{Site, WILDCARDS};

const SENSITIVE: &str = ".env .env.* *.env .envrc .dev.vars *.pem *.key *.p12 *.pfx *.p8 *.jks *.keystore *.ppk *.kdbx \
    id_rsa* id_dsa* id_ecdsa* id_ed25519* .ssh .gnupg .aws .azure .kube .config/gcloud .config/gh/hosts.yml \
    .docker/config.json .password-store Library/Keychains .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials \
    .htpasswd .vault-token .cargo/credentials* .gem/credentials .m2/settings.xml credentials.{json,yml,yaml,toml,ini} \
    .credentials.json auth.json oauth_creds.json secrets.{json,yml,yaml,toml} .secrets client_secret*.json \
    service[-_]account*.json kubeconfig *.tfstate *.tfstate.backup *.tfvars .*_history /etc/shadow /etc/sudoers \
    /proc/*/environ /run/secrets /var/run/secrets";
/// What fits the built-in patterns and holds no secret: samples, translations, and a Python environment called `.env`.
const HARMLESS: &str = "*.{example,sample,template,dist,pub} {example,sample}.env .env.{example,sample}.* process.env \
    cacert.pem *.d.ts {locales,locale,i18n,translations,lang}/**/auth.json .env/{bin,lib,lib64,Scripts,pyvenv.cfg}";

pub struct Rules {
    built_in: Patterns,
    harmless: Patterns,
    own: Patterns,
    ignored: Patterns,
    /// More programs and tools that use the network.
    pub network: Vec<String>,
}

/// The workspace's files are matched from its root, so a whole path into it needs this form too.
fn from_root(pattern: &str, root: &Path) -> Option<String> {
    let whole = match pattern.strip_prefix("~/") {
        Some(inner) => std::env::home_dir()?.join(inner),
        None => PathBuf::from(pattern),
    };
    let real = whole.is_absolute().then(|| crate::workspace::roots::plain(&whole))?;
    let inner = real.strip_prefix(root).ok()?.to_str()?;
    Some(format!("./{}", if inner.is_empty() { "*" } else { inner }))
}

impl Rules {
    pub fn new(config: &Config, query: &AuditQuery, root: &Path) -> Answer<Self> {
        let compile = |patterns: Vec<String>| {
            let cure = "a pattern is a name or a path with *, ?, ** and {a,b}";
            Patterns::new(patterns).map_err(|cause| FailureKind::Refused.because(cause, cure))
        };
        let words = |list: &str| compile(list.split_ascii_whitespace().map(String::from).collect());
        let given = |patterns: Vec<String>| {
            let inner = Vec::from_iter(patterns.iter().filter_map(|pattern| from_root(pattern, root)));
            compile([patterns, inner].concat())
        };
        Ok(Self {
            built_in: words(SENSITIVE)?,
            harmless: words(HARMLESS)?,
            own: given([&config.audit_sensitive[..], &query.sensitive].concat())?,
            ignored: given([&config.audit_ignore[..], &query.ignore].concat())?,
            network: config.audit_network.clone(),
        })
    }

    pub fn ignores(&self, path: &str) -> bool {
        self.ignored.first(path).is_some()
    }

    /// The pattern that makes a file sensitive. A wildcard in its path may stand for nothing, as in `.env*`.
    pub fn sensitive(&self, path: &str) -> Option<&str> {
        let built_in = |path: &str| self.built_in.first(path).filter(|_| self.harmless.first(path).is_none());
        let bare = Some(path.trim_end_matches('*')).filter(|bare| bare.len() < path.len());
        [path].into_iter().chain(bare).find_map(|path| self.own.first(path).or_else(|| built_in(path)))
    }

    /// The same for a file that a wildcard in `command` stands for: one on disk today or, for the likes of `.e*`, one
    /// that the built-in patterns name.
    pub fn sensitive_match(&self, site: &Site, command: &str) -> Option<&str> {
        let (folder, name) = site.shown.split_at(site.shown.rfind('/').map_or(0, |at| at + 1));
        // A variable whose value is not known is shown as a star too.
        let mut words = command.split(|c: char| c.is_whitespace() || "/'\"=<>;|&()".contains(c));
        let first = name.find(WILDCARDS).filter(|_| words.any(|word| word == name))?;
        let glob = globset::Glob::new(name).ok()?.compile_matcher();
        let known = SENSITIVE.split_ascii_whitespace().filter(|known| first > 1 && known.starts_with('.'));
        let names = site.neighbours.iter().map(String::as_str).chain(known.filter(|known| !known.contains('/')));
        let fitting = names.filter(|it| glob.is_match(it) && (name.starts_with('.') || !it.starts_with('.')));
        let paths = fitting.map(|it| format!("{folder}{it}")).filter(|path| !self.ignores(path));
        paths.filter_map(|path| self.sensitive(&path)).min()
    }
}
