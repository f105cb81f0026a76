//! Tokens that their issuers' documented prefixes give away.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::spans::Spans;

/// Kind, pattern, example. In an example, `<16 hex>` stands for that many such characters.
///
/// A repetition that something must follow is bounded or takes only letters and digits: that keeps the search linear.
/// No match ends in `=`, which would make it a cue.
#[rustfmt::skip]
pub const FORMATS: [(&str, &str, &str); 38] = [
    ("aws", r"A[KS]IA[A-Z0-9]{16}\b", "AKIA<16 upper>"),
    ("github", r"gh[pousr]_[[:alnum:]]{30,}", "ghp_<36 mixed>"),
    ("github", r"github_pat_\w{40,}", "github_pat_<22 mixed>_<59 mixed>"),
    ("gitlab", r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{20,}(?:\.[\w-]+)*", "glpat-<20 mixed>"),
    ("slack", r"(?:xox[abeprs]|xapp)-\d[[:alnum:]-]{18,}", "xoxb-<12 digits>-<13 digits>-<24 mixed>"),
    ("slack", r"hooks\.slack\.com/(?:services|workflows)/T[\w/]{30,}", "hooks.slack.com/services/T<8 upper>/B<8 upper>/<24 mixed>"),
    ("stripe", r"[sr]k_(?:live|test)_[[:alnum:]]{16,}", "sk_live_<24 mixed>"),
    ("stripe", r"whsec_[[:alnum:]]{24,}", "whsec_<32 mixed>"),
    ("anthropic", r"sk-ant-[\w-]{20,}", "sk-ant-api03-<93 mixed>AA"),
    ("openai", r"sk-(?:proj|svcacct|admin)-[\w-]{20,}", "sk-proj-<60 mixed>_<60 mixed>"),
    ("openrouter", r"sk-or-v1-[[:alnum:]]{20,}", "sk-or-v1-<64 hex>"),
    ("openai", r"sk-[[:alnum:]]{20,}", "sk-<48 mixed>"),
    ("google", r"AIza[\w-]{35,}", "AIza<35 mixed>"),
    ("google", r"ya29\.(?:\w\.)?[\w-]{20,}", "ya29.<90 mixed>"),
    ("google", r"GOCSPX-[\w-]{24,}", "GOCSPX-<28 mixed>"),
    ("npm", r"npm_[[:alnum:]]{36,}", "npm_<36 mixed>"),
    ("pypi", r"pypi-AgE[\w-]{30,}", "pypi-AgE<120 mixed>"),
    ("rubygems", r"rubygems_[0-9a-f]{32,}", "rubygems_<48 hex>"),
    ("hugging-face", r"hf_[[:alnum:]]{30,}", "hf_<34 mixed>"),
    ("sendgrid", r"SG\.[\w-]{22}\.[\w-]{20,}", "SG.<22 mixed>.<43 mixed>"),
    ("twilio", r"SK[0-9a-f]{32}\b", "SK<32 hex>"),
    ("digitalocean", r"do[opr]_v1_[0-9a-f]{32,}", "dop_v1_<64 hex>"),
    ("shopify", r"shp(?:at|ca|pa|ss)_[[:xdigit:]]{32,}", "shpat_<32 hex>"),
    ("docker", r"dckr_[op]at_[\w-]{20,}", "dckr_pat_<27 mixed>"),
    ("vault", r"hv[sb]\.[[:alnum:]]{20}[\w-]{4,}", "hvs.<24 mixed>"),
    ("databricks", r"dapi[0-9a-f]{32,}", "dapi<32 hex>"),
    ("linear", r"lin_api_[[:alnum:]]{32,}", "lin_api_<40 mixed>"),
    ("notion", r"ntn_[[:alnum:]]{32,}", "ntn_<46 mixed>"),
    ("groq", r"gsk_[[:alnum:]]{32,}", "gsk_<52 mixed>"),
    ("xai", r"xai-[[:alnum:]]{32,}", "xai-<80 mixed>"),
    ("supabase", r"sb(?:p_[0-9a-f]{32,}|_secret_[\w-]{20,})", "sbp_<40 hex>"),
    ("sentry", r"sntry[su]_[\w+/]{16,}(?:={1,2}[\w+/]+)?", "sntryu_<64 hex>"),
    ("grafana", r"glsa_\w{32,}", "glsa_<32 mixed>_<8 hex>"),
    ("atlassian", r"ATATT3[\w-]{32,}(?:=\w+)?", "ATATT3<180 mixed>"),
    ("tailscale", r"tskey-[\w-]{24,}", "tskey-auth-<12 mixed>-<32 mixed>"),
    ("age", r"AGE-SECRET-KEY-1[A-Z0-9]{32,}", "AGE-SECRET-KEY-1<58 upper>"),
    ("discord", r"discord\.com/api/webhooks/\d+/[\w-]{20,}", "discord.com/api/webhooks/<18 digits>/<68 mixed>"),
    ("jwt", r"eyJ[[:alnum:]]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]+)?", "eyJ<33 mixed>.eyJ<70 mixed>.<43 mixed>"),
];

pub fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the built-in patterns are valid")
}

/// Masks a match of one of the formats, with the letters and digits that go on from it. Gives their end.
pub fn at_token(text: &[u8], token: Range<usize>, spans: &mut Spans) -> usize {
    let end = token.end + text[token.end..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    if starts_word(&text[..token.start]) {
        spans.add(token.start..end, kind(&text[token]));
    }
    end
}

/// Checked here, since a `\b` in the patterns would miss what follows `\n`, `%20` or a colour code.
fn starts_word(before: &[u8]) -> bool {
    match before {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] | [.., b'[', b'm'] => true,
        [.., b'[' | b';', b'0'..=b'9', b'm'] | [.., b'[' | b';', b'0'..=b'9', b'0'..=b'9', b'm'] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// Tokens are rare, so a format gets a regex of its own only when one that starts like it is met.
fn kind(token: &[u8]) -> &'static str {
    static EACH: [OnceLock<Regex>; FORMATS.len()] = [const { OnceLock::new() }; FORMATS.len()];
    let found = FORMATS.iter().zip(&EACH).find(|((_, pattern, _), regex)| {
        pattern.as_bytes().iter().take(4).any(|byte| token.first() == Some(byte))
            && regex.get_or_init(|| compile(&format!("^{pattern}"))).is_match(token)
    });
    found.map_or("token", |((kind, ..), _)| kind)
}
