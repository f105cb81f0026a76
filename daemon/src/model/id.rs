//! Names of objects: BLAKE3 hashes, typed by what they name.

use std::fmt;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};

/// What a record in a pack holds. The discriminant is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Blob = 1,
    Tree = 2,
    Blame = 3,
    Cause = 4,
    Step = 5,
    Transcript = 6,
    Tombstone = 7,
    Update = 8,
}

impl Kind {
    pub fn from_byte(byte: u8) -> Option<Self> {
        use Kind::*;
        [Blob, Tree, Blame, Cause, Step, Transcript, Tombstone, Update].into_iter().find(|kind| *kind as u8 == byte)
    }

    /// A Blob's name is the plain hash of its bytes. Other kinds are keyed, so that no file can pose as one.
    pub fn hash(self, bytes: &[u8]) -> Hash {
        let hash = match self {
            Self::Blob => blake3::hash(bytes),
            kind => blake3::keyed_hash(&[kind as u8; 32], bytes),
        };
        Hash(hash.into())
    }

    /// Whether these bytes may be stored under this id.
    pub fn names(self, id: Hash, bytes: &[u8]) -> bool {
        if self == Self::Blob { id.is_alias_of(self.hash(bytes)) } else { id == self.hash(bytes) }
    }
}

/// A Blob whose id a Tombstone has taken is stored under an alias, which differs in its first byte.
impl Hash {
    pub fn next_alias(mut self) -> Self {
        self.0[0] = self.0[0].wrapping_add(1);
        self
    }

    /// An id is an alias of itself.
    pub fn is_alias_of(self, other: Self) -> bool {
        self.0[1..] == other.0[1..]
    }
}

/// Anything stored in its postcard encoding.
pub trait Object: Serialize + DeserializeOwned {
    const KIND: Kind;
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub struct Hash(pub [u8; 32]);

impl Hash {
    /// The first eight bytes, as the index keys things.
    pub fn short(&self) -> u64 {
        u64::from_be_bytes(std::array::from_fn(|i| self.0[i]))
    }
}

/// A stable 64-bit key for a list of byte strings.
pub fn short_hash(parts: &[&[u8]]) -> u64 {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    Hash(hasher.finalize().into()).short()
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&blake3::Hash::from(self.0).to_hex())
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.short())
    }
}

impl Serialize for Hash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { serializer.collect_str(self) } else { self.0.serialize(serializer) }
    }
}

/// The hashes that start with some hex digits.
#[derive(Clone, Copy, Debug)]
pub struct Prefix {
    pub lowest: Hash,
    pub highest: Hash,
}

impl Prefix {
    pub fn parse(digits: &str) -> Option<Self> {
        let pad = |filler: &str| {
            let padded = format!("{digits}{}", filler.repeat(64usize.checked_sub(digits.len())?));
            Some(Hash(blake3::Hash::from_hex(padded).ok()?.into()))
        };
        (!digits.is_empty()).then_some(Self { lowest: pad("0")?, highest: pad("f")? })
    }

    pub fn matches(&self, hash: Hash) -> bool {
        (self.lowest..=self.highest).contains(&hash)
    }
}

/// The name of an object of type `T`.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct Id<T> {
    pub hash: Hash,
    #[serde(skip)]
    kind: PhantomData<fn() -> T>,
}

impl<T> Id<T> {
    pub fn new(hash: Hash) -> Self {
        Self { hash, kind: PhantomData }
    }
}

// Written out because deriving would demand the same traits of `T`.
impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl<T> Eq for Id<T> {}

impl<T> std::hash::Hash for Id<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash.short());
    }
}

impl<T> fmt::Display for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.hash, f)
    }
}

impl<T> fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.hash, f)
    }
}
