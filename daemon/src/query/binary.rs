//! Git's patch for a binary file: both versions whole, deflated, in base 85.

use sha1::Digest;

const DIGITS: &[u8; 85] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// A line starts with the letter for its number of bytes, from 1.
const LENGTHS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const COMPRESSION: u8 = 1;

/// How the repository names its objects. Git checks both versions against such names.
#[derive(Clone, Copy)]
pub enum ObjectFormat {
    Sha1,
    Sha256,
}

impl ObjectFormat {
    pub fn of(commit: Option<&str>) -> Self {
        if commit.is_some_and(|commit| commit.len() == 64) { Self::Sha256 } else { Self::Sha1 }
    }

    fn name(self, content: Option<&[u8]>) -> String {
        let bytes = content.unwrap_or_default();
        let object = [format!("blob {}\0", bytes.len()).as_bytes(), bytes].concat();
        let name: String = match self {
            Self::Sha1 => sha1::Sha1::digest(&object).iter().map(|byte| format!("{byte:02x}")).collect(),
            Self::Sha256 => regent_protocol::sha256(&object),
        };
        if content.is_some() { name } else { "0".repeat(name.len()) }
    }
}

pub fn patch(old: Option<&[u8]>, new: Option<&[u8]>, format: ObjectFormat) -> Vec<u8> {
    let mut out = format!("index {}..{}\nGIT binary patch\n", format.name(old), format.name(new)).into_bytes();
    for content in [new, old].map(Option::unwrap_or_default) {
        out.extend(format!("literal {}\n", content.len()).bytes());
        for line in miniz_oxide::deflate::compress_to_vec_zlib(content, COMPRESSION).chunks(LENGTHS.len()) {
            out.push(LENGTHS[line.len() - 1]);
            for group in line.chunks(4) {
                let word = u32::from_be_bytes(std::array::from_fn(|at| group.get(at).copied().unwrap_or(0)));
                out.extend((0..5).rev().map(|place| DIGITS[(word / 85u32.pow(place) % 85) as usize]));
            }
            out.push(b'\n');
        }
        out.push(b'\n');
    }
    out
}
