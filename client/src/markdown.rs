//! Recorded text inside Markdown, where it must stay text.
//!
//! It goes into code spans and blocks. Backslashes would not do: renderers make links of bare addresses, and editors
//! that show Markdown's source would show them too.

use crate::term::Line;
use crate::term::theme::PLAIN;

/// More backticks than the text has in a row, and at least so many.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// The text on one line, as a code span. Nothing, if it is blank.
pub fn span(text: &str) -> String {
    let text = Line::flat(PLAIN, text).to_string();
    let (fence, pad) = (fence(&text, 1), if text.contains('`') { " " } else { "" });
    if text.is_empty() { text } else { format!("{fence}{pad}{text}{pad}{fence}") }
}

/// The same in a table, where a bar would end the cell even inside a code span.
pub fn cell(text: &str) -> String {
    span(&text.replace('|', "¦"))
}

/// The lines as a fenced block, which must start on a line of its own.
pub fn block(lines: &[Line]) -> String {
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    format!("{0}text\n{text}{0}", fence(&text, 3))
}

/// For a message that should be plain text, and in which some editors make links all the same.
pub fn without_links(text: &str) -> String {
    Line::flat(PLAIN, text).to_string().replace("](", "] (").replace('<', "‹")
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    const HOSTILE: [&str; 10] = [
        "<script>alert(1)</script>",
        "![seen](https://example.invalid/pixel.png)",
        "[click](command:workbench.action.terminal.new)",
        "<command:quit> https://example.invalid &lt; \\",
        "`",
        "` <b>out</b> `",
        "a `` b ``` c",
        "```\n<img src=x>\n```",
        "~~~\n\n# Title\n   ````````\n[a]: command:quit",
        "one\r```\r<i>two</i>",
    ];

    /// The code in a document that has nothing else but paragraphs of `own` words.
    fn code_in(markdown: &str) -> String {
        let (mut code, mut in_block) = (String::new(), false);
        for event in Parser::new_ext(markdown, Options::all()) {
            match event {
                Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => in_block = !in_block,
                Event::Code(text) => code += &text,
                Event::Text(text) if in_block => code += &text,
                Event::Text(text) if text.trim() == "own" => {}
                Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                other => panic!("{other:?} in {markdown:?}"),
            }
        }
        code
    }

    #[test]
    fn recorded_text_comes_out_of_a_parser_as_it_went_in() {
        for text in HOSTILE {
            let words = Vec::from_iter(text.split_whitespace()).join(" ");
            assert_eq!(code_in(&format!("own {} own", span(text))), words);
            assert_eq!(code_in(&span(text)), words);
            let lines = Vec::from_iter(text.split('\n').map(|line| Line::new(PLAIN, line)));
            assert_eq!(code_in(&format!("own\n\n{}\n\nown", block(&lines))), text.replace('\r', "␍") + "\n");
        }
        assert_eq!(span(" \n"), "");
    }

    #[test]
    fn a_message_has_no_links_or_tags() {
        for text in HOSTILE.map(without_links) {
            let is_active = |event: Event| {
                matches!(
                    event,
                    Event::Start(Tag::Link { .. } | Tag::Image { .. }) | Event::Html(_) | Event::InlineHtml(_)
                )
            };
            assert!(!Parser::new(&text).any(is_active), "{text}");
        }
    }
}
