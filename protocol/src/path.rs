//! Paths in JSON, which cannot hold every file name as a string.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An absolute path: a string, or an array of bytes when it is not UTF-8.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OsPath(pub PathBuf);

impl Serialize for OsPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.to_str() {
            Some(text) => text.serialize(serializer),
            None => self.0.as_os_str().as_bytes().serialize(serializer),
        }
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for OsPath {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Path".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({
            "description": "An absolute path: a string, or an array of bytes when it is not UTF-8.",
            "anyOf": [generator.subschema_for::<String>(), generator.subschema_for::<Vec<u8>>()],
        })
    }
}

impl<'de> Deserialize<'de> for OsPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "a path must be a string or an array of bytes")]
        enum Form {
            Text(String),
            Bytes(Vec<u8>),
        }
        let path = match Form::deserialize(deserializer)? {
            Form::Text(text) => PathBuf::from(text),
            Form::Bytes(bytes) => OsString::from_vec(bytes).into(),
        };
        if !path.is_absolute() {
            return Err(serde::de::Error::custom(format!("the path {path:?} is not absolute")));
        }
        Ok(Self(path))
    }
}
