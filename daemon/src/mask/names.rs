//! What a variable's, field's, flag's or header's name says of its value.

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Any literal is a secret.
    Password,
    /// Any literal of some length, without spaces, is one.
    Key,
    /// The name has other uses (`token`, `pass`), so the value must look random.
    Doubtful,
    Authorization,
    Cookie,
}

const KEY_OWNERS: &str = "api secret access private signing encryption master license account subscription auth app";
const TOKEN_OWNERS: &str = "api secret access private auth refresh bearer bot session github gh gitlab npm slack";
const PASS_OWNERS: &str = "db database mysql pg redis smtp mail ftp ssh admin root user auth";
const OPEN_KEYS: &str = "public pub publishable site cache idempotency gpg host";
/// Last words that tell one secret from its siblings, as in `API_KEY_PROD`.
const VARIANTS: &str = "PROD PRODUCTION DEV STAGE STAGING TEST QA LIVE LOCAL OLD NEW BACKUP PRIMARY SECONDARY";
const LONGEST_NAME: usize = 64;

pub fn role(name: &[u8]) -> Option<Role> {
    let is_variant = |last: &[u8]| {
        last.iter().all(u8::is_ascii_digit) || VARIANTS.as_bytes().split(|byte| *byte == b' ').any(|word| word == last)
    };
    let cut = name.iter().rposition(|byte| *byte == b'_').filter(|at| is_variant(&name[at + 1..]));
    let name = &name[..cut.unwrap_or(name.len())];
    let mut letters = [0; LONGEST_NAME];
    let mut start = LONGEST_NAME;
    for byte in name.iter().rev().take(LONGEST_NAME).filter(|byte| byte.is_ascii_alphanumeric()) {
        start -= 1;
        letters[start] = byte.to_ascii_lowercase();
    }
    let letters = &letters[start..];
    let ends = |words: &str| ends_with_any(letters, words);
    let owned = |word: &str, owners: &str| letters.strip_suffix(word.as_bytes()).map(|o| ends_with_any(o, owners));
    let is_constant = name.ends_with(b"_KEY") && owned("key", OPEN_KEYS) == Some(false);
    // Every field of a transcript comes by here, and most end otherwise.
    Some(match letters.last()? {
        b'd' | b'e' | b's' if ends("password passwd passphrase") => Role::Password,
        b'd' | b's' | b'w' => match ["pwd", "pass", "pw"].iter().find_map(|word| owned(word, PASS_OWNERS)) {
            Some(true) => Role::Password,
            Some(false) => Role::Doubtful,
            None => ends("secrets tokens credentials apikeys").then_some(Role::Doubtful)?,
        },
        b'e' | b't' if ends("secret secretkeybase") => Role::Key,
        b'e' if ends("cookie") => Role::Cookie,
        b'n' if ends("authorization") => Role::Authorization,
        b'n' if owned("token", TOKEN_OWNERS)? => Role::Key,
        b'y' if owned("key", KEY_OWNERS)? => Role::Key,
        b'n' => Role::Doubtful,
        b'y' if is_constant => Role::Doubtful,
        b'h' | b'l' if ends("auth credential") => Role::Doubtful,
        _ => return None,
    })
}

/// The name that `text` ends with.
pub fn last(text: &[u8]) -> &[u8] {
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    &text[text.len() - text.iter().rev().take(LONGEST_NAME).take_while(is_part).count()..]
}

pub fn ends_with_any(text: &[u8], words: &str) -> bool {
    words.as_bytes().split(|byte| *byte == b' ').any(|word| text.ends_with(word))
}
