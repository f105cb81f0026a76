//! Which state to try next, given the verdicts so far. Pure.

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Good,
    Bad,
    Skip,
}

impl Verdict {
    /// As `git bisect run` reads an exit code. None aborts the search.
    pub fn of(code: i32) -> Option<Self> {
        match code {
            0 => Some(Self::Good),
            125 => Some(Self::Skip),
            1..128 => Some(Self::Bad),
            _ => None,
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum Next {
    Try(usize),
    /// The first bad one is among these. All but the last were skipped.
    Done(std::ops::RangeInclusive<usize>),
}

/// There is a verdict for the state after each step, and the state before the first is good. None if none is bad.
pub fn next(verdicts: &[Option<Verdict>]) -> Option<Next> {
    let bad = verdicts.iter().position(|verdict| *verdict == Some(Verdict::Bad))?;
    let first = verdicts[..bad].iter().rposition(|verdict| *verdict == Some(Verdict::Good)).map_or(0, |good| good + 1);
    // States that cannot be tested come in stretches, so the middle of the longest untried one tells most.
    let untried = verdicts[first..bad].split(Option::is_some).scan(first, |start, stretch| {
        let own = std::mem::replace(start, *start + stretch.len() + 1);
        Some((stretch.len(), own + stretch.len() / 2))
    });
    Some(untried.max().filter(|(length, _)| *length > 0).map_or(Next::Done(first..=bad), |(_, at)| Next::Try(at)))
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    fn search(length: usize, truth: impl Fn(usize) -> Verdict) -> (Next, usize) {
        let mut verdicts = vec![None; length];
        verdicts[length - 1] = Some(Bad);
        while let Some(Next::Try(at)) = next(&verdicts) {
            assert!(verdicts[at].replace(truth(at)).is_none());
        }
        (next(&verdicts).unwrap(), verdicts.iter().flatten().count() - 1)
    }

    #[test]
    fn any_step_is_found_in_logarithmic_time() {
        for culprit in 0..100 {
            let (found, runs) = search(100, |at| if at < culprit { Good } else { Bad });
            assert!(found == Next::Done(culprit..=culprit) && runs <= 7, "{culprit}: {found:?} in {runs}");
        }
    }

    #[test]
    fn skipped_steps_matter_only_next_to_the_culprit() {
        let truth = |culprit| {
            move |at| {
                if (40..60).contains(&at) {
                    Skip
                } else if at < culprit {
                    Good
                } else {
                    Bad
                }
            }
        };
        assert_eq!(search(100, truth(10)).0, Next::Done(10..=10));
        assert_eq!(search(100, truth(50)).0, Next::Done(40..=60));
    }
}
