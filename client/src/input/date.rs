//! Dates as people type them. Relative ones always point into the past, where the steps are.

use jiff::civil::{Date, DateTime, Time};
use jiff::{Span, Timestamp, ToSpan, Zoned};

use crate::error::{Error, Result};

const DAY_FORMATS: [&str; 8] =
    ["%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%B %d, %Y", "%b %d, %Y"];

/// The first instant of what `text` names.
fn since(text: &str, now: &Zoned) -> Result<Timestamp> {
    period(text, now).map(|(first, _)| first).ok_or_else(|| unreadable("--since", text))
}

/// The last instant of what `text` names, so that a bare date includes its day.
fn until(text: &str, now: &Zoned) -> Result<Timestamp> {
    period(text, now).map(|(_, last)| last).ok_or_else(|| unreadable("--until", text))
}

/// `--since` and `--until` together.
pub fn span(first: Option<&str>, last: Option<&str>, now: &Zoned) -> Result<(Option<Timestamp>, Option<Timestamp>)> {
    let first = first.map(|text| since(text, now)).transpose()?;
    let last = last.map(|text| until(text, now)).transpose()?;
    if first.zip(last).is_some_and(|(first, last)| first > last) {
        return Err(Error::usage("--since is later than --until", "swap them"));
    }
    Ok((first, last))
}

fn period(text: &str, now: &Zoned) -> Option<(Timestamp, Timestamp)> {
    let text = text.trim().to_lowercase();
    if let Some(day) = day(&text, now.date()) {
        let day = day.to_zoned(now.time_zone().clone()).ok()?;
        return Some((day.timestamp(), day.end_of_day().ok()?.timestamp()));
    }
    instant(&text, now).map(|instant| (instant, instant))
}

fn day(text: &str, today: Date) -> Option<Date> {
    match text {
        "today" => return Some(today),
        "yesterday" => return today.yesterday().ok(),
        _ => {}
    }
    let (weekday, skipped) = text.strip_prefix("last ").map_or((text, 0), |weekday| (weekday, 1));
    let is_named =
        |day: &Date| ["%A", "%a"].iter().any(|form| day.strftime(form).to_string().to_lowercase() == weekday);
    today.series(-1.day()).skip(skipped).take(7).find(is_named).or_else(|| {
        // A short year is more likely a day or a month in some other order.
        DAY_FORMATS.iter().find_map(|format| Date::strptime(format, text).ok()).filter(|day| day.year() >= 1000)
    })
}

fn instant(text: &str, now: &Zoned) -> Option<Timestamp> {
    if text == "now" {
        return Some(now.timestamp());
    }
    if text.contains(':') {
        let local = || {
            let (date, time) = text.rsplit_once(' ').unwrap_or(("today", text));
            let typed = || Some(day(date, now.date())?.to_datetime(time.parse::<Time>().ok()?));
            let moment = text.parse::<DateTime>().ok().or_else(typed)?;
            Some(moment.to_zoned(now.time_zone().clone()).ok()?.timestamp())
        };
        return text.parse().ok().or_else(local);
    }
    // git's users write `2.weeks.ago`.
    let text = if text.ends_with(".ago") { text.replace('.', " ") } else { text.to_owned() };
    let one = ["last ", "a ", "an "].iter().find_map(|word| text.strip_prefix(word)).map(|unit| format!("1 {unit}"));
    let span: Span = one.unwrap_or(text).parse().ok()?;
    Some(now.checked_sub(span.abs()).ok()?.timestamp())
}

fn unreadable(option: &str, text: &str) -> Error {
    let numbers: Vec<&str> = text.split(['/', '.', '-']).collect();
    let is_numeric = numbers.len() == 3 && numbers.iter().all(|number| number.parse::<u16>().is_ok());
    let why = match (is_numeric, numbers[0].len()) {
        (true, 4) if !text.contains('.') => "there is no such day",
        (true, ..4) => "the order of day and month is ambiguous",
        _ => "it is not a date, a time or an age",
    };
    Error::usage(
        format!("cannot read {option} `{text}`: {why}"),
        "write it as 2027-01-02, `2027-01-02 15:04`, yesterday, monday, `2 hours ago` or 3d",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A Wednesday, two hours ahead of UTC.
    fn now() -> Zoned {
        "2027-01-06T12:00+02:00[+02:00]".parse().unwrap()
    }

    #[test]
    fn dates_are_read_as_typed() {
        for (text, expected) in [
            ("2027-01-02", "2027-01-01T22:00:00Z"),
            ("2027/1/2", "2027-01-01T22:00:00Z"),
            ("2 Jan 2027", "2027-01-01T22:00:00Z"),
            ("January 2, 2027", "2027-01-01T22:00:00Z"),
            ("2027-01-02T03:04:05Z", "2027-01-02T03:04:05Z"),
            ("2027-01-02T03:04:05-01:00", "2027-01-02T04:04:05Z"),
            ("2027-01-02 15:04", "2027-01-02T13:04:00Z"),
            ("09:30", "2027-01-06T07:30:00Z"),
            ("yesterday 09:30", "2027-01-05T07:30:00Z"),
            ("Yesterday", "2027-01-04T22:00:00Z"),
            ("monday", "2027-01-03T22:00:00Z"),
            ("last wed", "2026-12-29T22:00:00Z"),
            ("2 hours ago", "2027-01-06T08:00:00Z"),
            ("an hour ago", "2027-01-06T09:00:00Z"),
            ("3d", "2027-01-03T10:00:00Z"),
            ("90m", "2027-01-06T08:30:00Z"),
            ("2.weeks.ago", "2026-12-23T10:00:00Z"),
            ("last month", "2026-12-06T10:00:00Z"),
        ] {
            assert_eq!(since(text, &now()).unwrap().to_string(), expected, "{text}");
        }
    }

    #[test]
    fn until_includes_a_bare_day() {
        assert_eq!(until("2027-01-02", &now()).unwrap().to_string(), "2027-01-02T21:59:59.999999999Z");
        assert_eq!(until("2027-01-02 00:00", &now()).unwrap().to_string(), "2027-01-01T22:00:00Z");
    }

    #[test]
    fn a_bad_date_names_the_cause() {
        for (text, why) in [
            ("2027-02-30", "no such day"),
            ("01/02/2027", "ambiguous"),
            ("01/02/27", "ambiguous"),
            ("soon", "not a date"),
            ("", "not a date"),
            ("99999 years", "not a date"),
        ] {
            assert!(since(text, &now()).unwrap_err().cause.contains(why), "{text}");
        }
    }
}
