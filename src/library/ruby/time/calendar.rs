//! Dates and their Julian day numbers, for any year.
//!
//! The crate `julian` knows the calendars, within 32 bits. Both repeat exactly every 400 years, which gives the rest.

use julian::{Calendar, Month};

pub const UNIX_EPOCH_DAY: i64 = julian::UNIX_EPOCH_JDN as i64;
pub const SECONDS_IN_DAY: i64 = 86_400;

const YEARS_IN_CYCLE: i64 = 400;

/// The first day of the Gregorian calendar. Those before it are Julian.
#[derive(Clone, Copy)]
pub struct Reform(pub f64);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Civil {
    pub year: i64,
    pub month: u32,
    pub day: u32,
}

#[derive(Clone, Copy)]
struct System {
    calendar: Calendar,
    days_in_cycle: i64,
}

const GREGORIAN: System = System { calendar: Calendar::GREGORIAN, days_in_cycle: 146_097 };
const JULIAN: System = System { calendar: Calendar::JULIAN, days_in_cycle: 146_100 };

impl System {
    fn civil(self, day: i64) -> Civil {
        let date = self.calendar.at_jdn(day.rem_euclid(self.days_in_cycle) as i32);
        let year = i64::from(date.year()) + day.div_euclid(self.days_in_cycle) * YEARS_IN_CYCLE;
        Civil { year, month: date.month().number(), day: date.day() }
    }

    fn day_number(self, Civil { year, month, day }: Civil) -> Option<i64> {
        let date =
            self.calendar.at_ymd(year.rem_euclid(YEARS_IN_CYCLE) as i32, Month::try_from(month).ok()?, day).ok()?;
        year.div_euclid(YEARS_IN_CYCLE).checked_mul(self.days_in_cycle)?.checked_add(date.julian_day_number().into())
    }
}

/// Sunday is 0.
pub fn weekday(day: i64) -> i64 {
    (day.rem_euclid(7) + 1) % 7
}

impl Reform {
    pub const ALWAYS_GREGORIAN: Reform = Reform(f64::NEG_INFINITY);

    fn is_julian(self, day: i64) -> bool {
        (day as f64) < self.0
    }

    pub fn civil(self, day: i64) -> Civil {
        if self.is_julian(day) { JULIAN } else { GREGORIAN }.civil(day)
    }

    /// Gives nothing for a date that the calendar lacks, such as one that the reform skipped.
    pub fn day_number(self, date: Civil) -> Option<i64> {
        let gregorian = GREGORIAN.day_number(date).filter(|day| !self.is_julian(*day));
        gregorian.or_else(|| JULIAN.day_number(date).filter(|day| self.is_julian(*day)))
    }

    pub fn first_day_of(self, year: i64) -> Option<i64> {
        (1..=31).find_map(|day| self.day_number(Civil { year, month: 1, day }))
    }

    pub fn last_day_of(self, year: i64, month: u32) -> Option<i64> {
        (1..=31).rev().find_map(|day| self.day_number(Civil { year, month, day }))
    }

    /// The first of January is 1.
    pub fn day_of_year(self, day: i64) -> i64 {
        self.first_day_of(self.civil(day).year).map_or(1, |first| day - first + 1)
    }

    /// The year and the number of an ISO week, both of which its Thursday decides.
    pub fn week_of(self, day: i64) -> (i64, i64) {
        let thursday = day - day.rem_euclid(7) + 3;
        (self.civil(thursday).year, (self.day_of_year(thursday) + 6) / 7)
    }
}
