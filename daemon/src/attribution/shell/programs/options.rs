//! Sorts a program's arguments into options and operands.

use super::super::word::listed;

#[derive(Default)]
pub struct Options<'a> {
    options: Vec<(String, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Options<'a> {
    /// `valued` lists the options that take a value. One that ends in `?` takes it only if attached: `-i.bak`.
    pub fn parse(mut words: &'a [String], valued: &str) -> Self {
        let mut all = Self::default();
        loop {
            let (rest, ended) = all.read_options(words, valued);
            match rest {
                [operand, rest @ ..] if !ended => {
                    all.operands.push(operand);
                    words = rest;
                }
                _ => {
                    all.operands.extend(rest.iter().map(String::as_str));
                    return all;
                }
            }
        }
    }

    /// Reads up to the first operand, and also gives the words from there on.
    pub fn leading(words: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut all = Self::default();
        let (rest, _) = all.read_options(words, valued);
        (all, rest)
    }

    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| listed(names, name))
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.options.iter().filter(move |(name, _)| listed(names, name)).filter_map(|(_, value)| *value)
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).last()
    }

    /// Also tells whether `--` ended the options.
    fn read_options(&mut self, words: &'a [String], valued: &str) -> (&'a [String], bool) {
        let mut words = words.iter();
        while let Some(word) = words.as_slice().first().filter(|word| word.len() > 1 && word.starts_with('-')) {
            words.next();
            if word == "--" {
                return (words.as_slice(), true);
            }
            if self.read_option(word, valued)
                && let Some((_, value)) = self.options.last_mut()
            {
                *value = words.next().map(String::as_str);
            }
        }
        (words.as_slice(), false)
    }

    /// Tells whether the next word is the value.
    fn read_option(&mut self, word: &'a str, valued: &str) -> bool {
        const LONGEST_CLUSTER: usize = 12;
        let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        // Go's and clang's long options have one dash, so the word is kept whole as well as read by the letter.
        if word.starts_with("--") || name.len() > 2 {
            self.options.push((name.to_owned(), value));
            if word.starts_with("--") || listed(valued, name) {
                return value.is_none() && listed(valued, name);
            }
        }
        for (at, letter) in word.char_indices().skip(1).take(LONGEST_CLUSTER) {
            let option = format!("-{letter}");
            let attached = Some(&word[at + letter.len_utf8()..]).filter(|rest| !rest.is_empty());
            let required = listed(valued, &option);
            if required || listed(valued, &format!("{option}?")) {
                self.options.push((option, attached));
                return required && attached.is_none();
            }
            if value.is_some() {
                break;
            }
            self.options.push((option, None));
        }
        false
    }
}
