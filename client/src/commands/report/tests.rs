//! The Markdown of reports that are too hostile or too large to record in a test.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regent_protocol::*;

use super::comment::{MOST_BYTES, render};

/// Prompt number n wrote n lines in each of its files. `text` is every recorded text.
fn report(text: &str, prompts: u32, files: usize) -> Report {
    let some = || Some(text.to_owned());
    let prompt = |n: u32| {
        let ranges = Vec::from_iter((1..=n).map(|line| [2 * line; 2]));
        let file = ContributedLines { path: text.into(), model: some(), lines: n.into(), ranges };
        let cause = Cause { origin: Origin::Agent, agent: some(), session: some(), prompt: some(), ..Cause::default() };
        let cause = Cause { shared_by: some(), ..cause };
        Contribution { cause, answers: some(), lines: u64::from(n) * files as u64, files: vec![file; files] }
    };
    let prompts = Vec::from_iter((1..=prompts).map(prompt));
    let lines = prompts.iter().map(|prompt| prompt.lines).sum();
    Report {
        commits: 1,
        head: "0".repeat(40),
        lines: ReportedLines { added: lines, agent: lines, ..ReportedLines::default() },
        agents: vec![ReportedAgent { agent: text.into(), model: some(), lines }; files],
        prompts,
        ..Report::default()
    }
}

#[test]
fn recorded_text_is_only_ever_code() {
    for text in ["@evil #1 <img src=evil>", "a|![evil](https://evil.invalid)|`", "```\n# evil\n```\n\n<b>", "\\|@evil`"]
    {
        let (markdown, mut in_block) = (render(&report(text, 2, 2)), false);
        assert!(markdown.contains("evil"));
        for event in Parser::new_ext(&markdown, Options::all()) {
            match event {
                Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => in_block = !in_block,
                Event::Text(text) => assert!(in_block || !text.contains(['@', '#', '<']) && !text.contains("evil")),
                Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                    panic!("{event:?} in {markdown}")
                }
                _ => {}
            }
        }
    }
}

#[test]
fn a_large_report_fits_in_a_comment_and_counts_what_it_left_out() {
    for text in ["word ".repeat(300), "語".repeat(900), "\u{301}\u{202e}`".repeat(900)] {
        let markdown = render(&report(&text, 150, 30));
        assert!(markdown.len() <= MOST_BYTES, "{}", markdown.len());
        let left_out = 150 - markdown.lines().filter(|line| line.contains(" · session ")).count();
        let lines = indicatif::HumanCount((1..=left_out as u64).sum::<u64>() * 30);
        assert!(markdown.contains(&format!("{left_out} prompts that wrote least, {lines} lines in all")));
        assert!(markdown.contains("**150. 4,500 lines**") && markdown.contains("in 27 more files"));
    }
}
