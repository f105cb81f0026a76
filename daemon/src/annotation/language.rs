//! The languages whose comments are known, and which of them a file is in.

use bstr::ByteSlice;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cpp,
    CSharp,
    Go,
    Java,
    /// With JSX, which any `.js` file may hold.
    JavaScript,
    Kotlin,
    Python,
    Rust,
    Shell,
    Toml,
    TypeScript,
}

/// Each language's extensions, and the programs that a shebang may name for it.
const TABLE: [(Language, &str, &str); 12] = [
    (Language::C, "c h", ""),
    (Language::Cpp, "cc cpp cxx hh hpp hxx", ""),
    (Language::CSharp, "cs", ""),
    (Language::Go, "go", ""),
    (Language::Java, "java", ""),
    (Language::JavaScript, "js mjs cjs jsx tsx", "node"),
    (Language::Kotlin, "kt kts", ""),
    (Language::Python, "py pyi", "python"),
    (Language::Rust, "rs", ""),
    (Language::Shell, "sh bash", "sh bash dash"),
    (Language::Toml, "toml", ""),
    (Language::TypeScript, "ts mts cts", ""),
];

impl Language {
    /// By the file's name or, if that has no extension, by its shebang.
    pub fn of(name: &[u8], content: &[u8]) -> Option<Self> {
        let lists = |list: &str, word: &[u8]| list.split_whitespace().any(|known| known.as_bytes() == word);
        let shebang = content.strip_prefix(b"#!").and_then(|rest| rest.lines().next());
        let by_shebang = shebang.map(|line| {
            let words = line.fields_with(char::is_whitespace).filter_map(|word| word.rsplit_str("/").next());
            let program = words.into_iter().find(|word| *word != b"env" && !word.starts_with(b"-"))?;
            let program = program.trim_end_with(|c| c.is_ascii_digit() || c == '.');
            TABLE.iter().find(|(.., programs)| lists(programs, program)).map(|(language, ..)| *language)
        });
        let Some((_, extension)) = name.rsplit_once_str(".") else { return by_shebang.flatten() };
        let (language, ..) = TABLE.iter().find(|(_, extensions, _)| lists(extensions, extension))?;
        // Other shells quote in other ways.
        (*language != Self::Shell || by_shebang.is_none_or(|named| named == Some(Self::Shell))).then_some(*language)
    }

    /// What stands before a comment's text, and after it. C89 has no `//`.
    pub fn comment(self) -> (&'static str, &'static str) {
        match self {
            Self::C => ("/*", " */"),
            Self::Python | Self::Shell | Self::Toml => ("#", ""),
            Self::Cpp
            | Self::CSharp
            | Self::Go
            | Self::Java
            | Self::JavaScript
            | Self::Kotlin
            | Self::Rust
            | Self::TypeScript => ("//", ""),
        }
    }

    /// How the lines start that are code, and govern what follows them.
    pub fn attributes(self) -> &'static [&'static str] {
        match self {
            Self::C | Self::Cpp => &["#pragma omp", "#pragma GCC", "#pragma clang", "#pragma unroll", "_Pragma", "[["],
            Self::CSharp => &["["],
            Self::Java | Self::JavaScript | Self::Kotlin | Self::Python | Self::TypeScript => &["@"],
            Self::Rust => &["#["],
            Self::Go | Self::Shell | Self::Toml => &[],
        }
    }
}
