//! Rewrites the mentions of a folder in a text, for a copy of that folder somewhere else.

/// None if the text does not mention `from`. A longer name or path that merely contains it is no mention.
pub fn relocate(text: &[u8], from: &[u8], to: &[u8]) -> Option<Vec<u8>> {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_-".contains(byte);
    let starts = |before: &[u8]| match before {
        // An escape such as `\n`, or an option such as `-I`.
        [.., b'\\', _] | [.., b' ' | b'"', b'-', _] | [b'-', _] => true,
        [.., last] => !is_name(last) && !b".~".contains(last),
        [] => true,
    };
    let ends = |after: &[u8]| !after.strip_prefix(b".").unwrap_or(after).first().is_some_and(is_name);
    let (mut moved, mut copied) = (Vec::new(), 0);
    for at in memchr::memmem::find_iter(text, from).filter(|_| !from.is_empty()) {
        if starts(&text[..at]) && ends(&text[at + from.len()..]) {
            moved.extend([&text[copied..at], to].concat());
            copied = at + from.len();
        }
    }
    (copied > 0).then(|| [&moved[..], &text[copied..]].concat())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_folder_itself_is_moved() {
        let text = br"/app /app/a file:///app\n/app. -I/app/x /apple /app-2 /app.bak /src/app ./app ~/app";
        let moved = br"/new /new/a file:///new\n/new. -I/new/x /apple /app-2 /app.bak /src/app ./app ~/app";
        assert_eq!(super::relocate(text, b"/app", b"/new").as_deref(), Some(&moved[..]));
        assert_eq!(super::relocate(b"/apple", b"/app", b"/new"), None);
    }
}
