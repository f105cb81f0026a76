//! Times as a reader wants them.

use jiff::tz::TimeZone;
use jiff::{Timestamp, Zoned};

use super::Page;

const DAY: i64 = 86_400;

/// Each unit, with the least count at which it takes over from the next.
const UNITS: [(&str, i64, i64); 6] =
    [("y", 365 * DAY, 1), ("mo", 30 * DAY, 2), ("w", 7 * DAY, 2), ("d", DAY, 1), ("h", 3600, 1), ("m", 60, 1)];

/// `Zoned::now()` lists the whole time zone database to find the local zone's name, which takes a millisecond.
pub fn now() -> Zoned {
    let rules = std::fs::read("/etc/localtime").ok().filter(|_| std::env::var_os("TZ").is_none());
    let zone = rules.and_then(|rules| TimeZone::tzif("Local", &rules).ok());
    Timestamp::now().to_zoned(zone.unwrap_or_else(TimeZone::system))
}

impl Page {
    /// `now`, `5m`, `3d`, `11mo`: four columns at most.
    pub fn age(&self, time: Timestamp) -> String {
        let seconds = self.now().timestamp().as_second() - time.as_second();
        let unit = UNITS.iter().find(|(_, length, least)| seconds >= length * least);
        unit.map_or("now".into(), |(name, length, _)| format!("{}{name}", seconds / length))
    }

    pub fn ago(&self, time: Timestamp) -> String {
        match self.age(time).as_str() {
            "now" => "just now".into(),
            age => format!("{age} ago"),
        }
    }

    /// Both the age and the local date.
    pub fn when(&self, time: Timestamp) -> String {
        let local = time.to_zoned(self.now().time_zone().clone());
        format!("{} ({})", self.ago(time), local.strftime("%Y-%m-%d %H:%M"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_use_one_unit() {
        let page = Page::new("2027-01-06T12:00Z[UTC]".parse().unwrap(), None, false);
        let age = |seconds| page.age(page.now().timestamp() - jiff::SignedDuration::from_secs(seconds));
        let ages = [-500, 59, 60, 7199, 13 * DAY, 14 * DAY, 364 * DAY, 800 * DAY].map(age);
        assert_eq!(ages, ["now", "now", "1m", "1h", "13d", "2w", "12mo", "2y"]);
    }
}
