//! A command's output as it is put together: lines, and labelled blocks of them.

use anstyle::Style;
use jiff::Zoned;

use super::Line;
use super::theme::FAINT;

/// The column of labels beside blocks.
const LABEL_WIDTH: usize = 10;

/// Prose is hard to read in longer lines, however wide the terminal is.
const PROSE_WIDTH: usize = 100;

pub struct Page {
    now: Zoned,
    /// `None` unless the output is a terminal. Nothing is then wrapped or cut to fit.
    width: Option<usize>,
    color: bool,
    text: String,
}

impl Page {
    pub fn new(now: Zoned, width: Option<usize>, color: bool) -> Self {
        Self { now, width, color, text: String::new() }
    }

    pub fn now(&self) -> &Zoned {
        &self.now
    }

    pub fn width(&self) -> Option<usize> {
        self.width
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Adds the whole line, however long.
    pub fn line(&mut self, line: Line) {
        line.write(&mut self.text, self.color);
        self.text.push('\n');
    }

    /// Adds as much of the line as fits the terminal.
    pub fn row(&mut self, line: Line) {
        self.line(match self.width {
            Some(width) => line.clip(width),
            None => line,
        });
    }

    /// One empty line between what came before and what follows.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Rows with a label beside the first. No rows, no label.
    pub fn block(&mut self, label: &str, rows: impl IntoIterator<Item = Line>) {
        self.block_with(Line::new(FAINT, label), rows, Self::row);
    }

    /// A block whose lines are never cut.
    pub fn whole_block(&mut self, label: &str, lines: impl IntoIterator<Item = Line>) {
        self.block_with(Line::new(FAINT, label), lines, Self::line);
    }

    fn block_with(&mut self, mut label: Line, lines: impl IntoIterator<Item = Line>, add: fn(&mut Self, Line)) {
        for line in lines {
            let label = std::mem::take(&mut label);
            add(self, if line.is_empty() { label } else { label.pad(LABEL_WIDTH).then(line) });
        }
    }

    /// A block of wrapped text. With a `limit`, it takes that many lines at most, and says what it left out.
    pub fn prose(&mut self, label: &str, style: Style, text: &str, limit: Option<usize>) {
        let room = self.width.map_or(PROSE_WIDTH, |width| width.saturating_sub(LABEL_WIDTH).clamp(10, PROSE_WIDTH));
        let paragraphs: Vec<_> = text.trim_matches(['\n', '\r']).trim_end().lines().collect();
        let wrapped: Vec<_> = paragraphs.iter().map(|paragraph| Line::wrapped(style, paragraph, room)).collect();
        let total: usize = wrapped.iter().map(Vec::len).sum();
        // The note takes a line itself, so it never stands for only one.
        let shown = limit.filter(|limit| total > limit + 1).unwrap_or(total);

        let (mut lines, mut left) = (Vec::new(), shown);
        for (paragraph, rows) in paragraphs.iter().zip(wrapped) {
            let taken = rows.len().min(left);
            left -= taken;
            if self.width.is_none() && taken == rows.len() {
                lines.push(Line::new(style, paragraph));
            } else {
                lines.extend(rows.into_iter().take(taken));
            }
        }
        if shown < total {
            lines.push(Line::new(FAINT, format!("… {} more lines (--full shows them)", total - shown)));
        }
        self.whole_block(label, lines);
    }
}
