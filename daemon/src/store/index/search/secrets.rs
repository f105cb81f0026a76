//! Notices that the index has the words of something that has become a secret since. It keeps nothing of any secret.

use serde_json::json;

use super::{Searcher, State, Text, TextFilter, TextKind};
use crate::mask::{MASK_START, Masker};
use crate::store::Result;
use crate::store::index::{Index, text_key};
use crate::words::Pattern;

/// How many texts are read at a time.
const WINDOW: usize = 16;

impl State {
    /// Whether the index must be made again before it takes in texts with this masker. Each secret is checked once.
    pub(super) fn gives_away(&mut self, index: &Index, masker: &Masker) -> Result<bool> {
        if self.checked.as_ref().is_none_or(|(patterns, _)| *patterns != masker.patterns)
            && index.runtime.block_on(self.lacks_a_pattern(masker))?
        {
            return Ok(true);
        }
        let checked = self.checked.take().unwrap_or_default().1;
        let filter = TextFilter { kinds: TextKind::ALL.into(), ..TextFilter::default() };
        let mut searcher = Searcher { db: &mut self.db, index, masker, filter: &filter, labels: Vec::new() };
        for value in masker.values.iter().filter(|value| checked != masker.values && !checked.contains(value)) {
            if searcher.has_words_of(value)? {
                return Ok(true);
            }
        }
        self.checked = Some((masker.patterns.clone(), masker.values.clone()));
        Ok(false)
    }

    /// What a pattern matches cannot be looked up, so the index knows the patterns that all its texts have met.
    async fn lacks_a_pattern(&mut self, masker: &Masker) -> Result<bool> {
        let keys =
            json!(Vec::from_iter(masker.patterns.iter().map(|pattern| text_key(&[pattern.as_bytes()])))).to_string();
        for change in [
            "DELETE FROM patterns WHERE key NOT IN (SELECT value FROM json_each(?))",
            "INSERT OR IGNORE INTO patterns SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM texts)",
        ] {
            sqlx::query(change).bind(&keys).execute(&mut self.db).await?;
        }
        let sql = "SELECT EXISTS (SELECT 1 FROM json_each(?) WHERE value NOT IN patterns)";
        Ok(sqlx::query_scalar(sql).bind(keys).fetch_one(&mut self.db).await?)
    }
}

impl Searcher<'_> {
    /// Whether a search for the value proposes a text that it would not, had that been masked as it is now.
    fn has_words_of(&mut self, value: &str) -> Result<bool> {
        let tiers = Pattern::new(value).map(|pattern| pattern.tiers()).unwrap_or_default();
        let Some(probe) = tiers.into_iter().rfind(|tier| tier.is_phrase).map(|tier| tier.probe) else {
            return Ok(false);
        };
        let mut before = Some(i64::MAX);
        while before.is_some() {
            let window = self.window(&probe, &mut before, WINDOW)?;
            for (_, Text { text, .. }) in self.read(window.into_iter().map(|(id, _)| id))? {
                if text.contains(MASK_START) && !probe.is_met_by(&text) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
