//! Reading an agent's settings file, and replacing it in one step with its encoding, links and permissions kept.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use rustix::fs::Access;

use crate::error::{Error, Result};
use crate::machine;

pub struct SettingsFile {
    pub path: PathBuf,
    /// Empty if there is no file yet.
    pub text: String,
    /// The encoding that its byte order mark names, if it has one.
    marked: Option<&'static Encoding>,
}

impl SettingsFile {
    pub fn read(path: PathBuf) -> Result<Self> {
        let name = path.display();
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(Error::new(format!("cannot read {name}: {error}"), "make it a readable file")),
            Ok(bytes) => bytes,
        };
        let (text, encoding, is_damaged) = UTF_8.decode(&bytes);
        let resave = "save it as UTF-8 and run `rgt init` again";
        if encoding == UTF_16BE {
            return Err(Error::new(format!("{name}: line 1, column 1: the agent ignores big-endian UTF-16"), resave));
        }
        // Writing such a file back would destroy the bytes that could not be read.
        if is_damaged {
            let (line, column) = position(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
            return Err(Error::new(format!("{name}: line {line}, column {column}: not {}", encoding.name()), resave));
        }
        Ok(Self { text: text.into_owned(), marked: Encoding::for_bom(&bytes).map(|_| encoding), path })
    }

    pub fn check_writable(&self) -> Result<()> {
        check_writable(&self.path)
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let bytes = match self.marked {
            None => text.as_bytes().to_vec(),
            Some(encoding) if encoding == UTF_16LE => {
                format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            Some(_) => format!("\u{feff}{text}").into_bytes(),
        };
        machine::replace_file(&self.path, &bytes).map_err(|error| {
            Error::new(
                format!("cannot write {}: {error}", self.path.display()),
                "the file is as it was; remove the cause and run the command again",
            )
        })
    }
}

/// Renaming over a read-only file would succeed, against its owner's wish.
pub fn check_writable(file: &Path) -> Result<()> {
    let target = machine::behind_links(file);
    let is_locked = |path: &Path| {
        path.metadata()
            .is_ok_and(|found| found.permissions().readonly() || rustix::fs::access(path, Access::WRITE_OK).is_err())
    };
    let folder = target.ancestors().skip(1).find(|folder| folder.exists());
    match [Some(target.as_path()), folder].into_iter().flatten().find(|path| is_locked(path)) {
        Some(path) => Err(Error::new(
            format!("cannot change {}: {} is read-only", file.display(), path.display()),
            "make it writable and run the command again",
        )),
        None => Ok(()),
    }
}

/// The line and column of a byte offset, both from 1.
pub fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..offset];
    (before.split('\n').count(), before.chars().rev().take_while(|&c| c != '\n').count() + 1)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

    use super::*;

    fn rewrite(bytes: &[u8]) -> Result<Vec<u8>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        let settings = SettingsFile::read(file.path().into())?;
        settings.write(&settings.text.replace('1', "2"))?;
        Ok(fs::read(&file).unwrap())
    }

    #[test]
    fn the_encoding_is_kept() {
        assert_eq!(rewrite(b"[1]").unwrap(), b"[2]");
        assert_eq!(rewrite(b"\xef\xbb\xbf[1]").unwrap(), b"\xef\xbb\xbf[2]");
        assert_eq!(rewrite(b"\xff\xfe[\x001\0]\0").unwrap(), b"\xff\xfe[\x002\0]\0");
    }

    #[test]
    fn other_encodings_are_refused() {
        assert!(rewrite(b"\xfe\xff\0[\0]").unwrap_err().cause.contains("big-endian"));
        assert!(rewrite(b"[\n\"caf\xe9\"]").unwrap_err().cause.ends_with("line 2, column 5: not UTF-8"));
    }

    #[test]
    fn links_and_permissions_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let (link, real) = (folder.path().join("link"), folder.path().join("dotfiles/real"));
        symlink("dotfiles/real", &link).unwrap();
        let settings = SettingsFile::read(link.clone()).unwrap();
        settings.write("first").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        settings.write("second").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&real).unwrap(), b"second");
        assert_eq!(real.metadata().unwrap().mode() & 0o777, 0o640);

        let twin = folder.path().join("twin");
        fs::hard_link(&real, &twin).unwrap();
        settings.write("3rd").unwrap();
        assert_eq!([fs::read(&real).unwrap(), fs::read(&twin).unwrap()], [b"3rd"; 2]);

        fs::set_permissions(&real, fs::Permissions::from_mode(0o444)).unwrap();
        assert!(settings.check_writable().unwrap_err().cause.ends_with("real is read-only"));
    }
}
