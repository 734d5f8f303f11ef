//! `format_number`, with the patterns of Java's `DecimalFormat`.

use hivelet_serde::function::{Functions, Memo};
use hivelet_serde::{Error, Result, Value};

use crate::coerce::as_number;
use crate::digits::{Digits, Rounding};

/// Java writes no more places than this.
const MAX_PLACES: i32 = 340;

pub(super) fn register(functions: &mut Functions) {
    let description = "The number with commas and some decimal places, or in a pattern such as `#,##0.0#`. \
        A tie goes to the even digit.";
    functions.scalar("format_number(x, places or pattern)", description, |call| {
        let [number, style] = call.exactly()?;
        let signature = call.taking([as_number(number).ok_or_else(|| call.wrong(0, "a number"))?, style.clone()]);
        let (mut grouped, mut patterns) = (Pattern::new("#,##0")?, Memo::default());
        signature.text(move |number: Value, style: Value, out: &mut Vec<u8>| {
            let pattern = match (style.as_bytes(), style.as_i64()) {
                (Some(pattern), _) => patterns.get(pattern, Pattern::new)?,
                (_, Some(places @ 0..)) => {
                    let places = places.min(MAX_PLACES.into()) as i32;
                    (grouped.least_places, grouped.most_places) = (places, places);
                    &grouped
                }
                _ => return Err(Error::invalid(format!("format_number cannot write {style} places"))),
            };
            pattern.write(number, out);
            Ok(())
        })
    });
}

#[derive(Clone, Default)]
struct Pattern {
    /// What stands before and after a positive number, and a negative one.
    affixes: [(String, String); 2],
    /// The power of ten for a `%` or `‰`.
    shift: i32,
    least_whole: i32,
    most_whole: i32,
    group: Option<i32>,
    least_places: i32,
    most_places: i32,
    exponent_digits: usize,
}

impl Pattern {
    fn new(text: &str) -> Result<Self> {
        let (mut pattern, mut rest) = (Self::default(), text);
        let prefix = pattern.take_affix(&mut rest);
        let number = take_number(&mut rest);
        let positive = (prefix, pattern.take_affix(&mut rest));
        let negative = match rest.strip_prefix(';').filter(|rest| !rest.is_empty()) {
            Some(mut rest) => {
                let prefix = pattern.take_affix(&mut rest);
                take_number(&mut rest);
                (prefix, pattern.take_affix(&mut rest))
            }
            None => (format!("-{}", positive.0), positive.1.clone()),
        };
        let (mantissa, exponent) = number.split_once('E').unwrap_or((number, ""));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        if fraction.contains(['.', ',']) || fraction.contains("#0") || whole.ends_with(',') || text.len() > 1000 {
            return Err(Error::invalid(format!("format_number: '{text}' is not a pattern")));
        }
        let zeros = |part: &str| part.matches('0').count() as i32;
        // Java reads `#.##` as `0.##`.
        let lacks_zero = mantissa.contains('.') && !whole.is_empty() && zeros(mantissa) == 0;
        Ok(Self {
            affixes: [positive, negative],
            least_whole: zeros(whole) + i32::from(lacks_zero),
            most_whole: whole.matches(['#', '0']).count() as i32,
            group: whole.rsplit_once(',').map(|(_, last)| last.len() as i32),
            least_places: zeros(fraction),
            most_places: fraction.len() as i32,
            exponent_digits: exponent.len(),
            ..pattern
        })
    }

    fn take_affix(&mut self, rest: &mut &str) -> String {
        let (mut affix, mut quoted) = (String::new(), false);
        while let Some(next) = rest.chars().next().filter(|&next| quoted || !"#0,.;".contains(next)) {
            *rest = &rest[next.len_utf8()..];
            match next {
                '\'' if rest.starts_with('\'') => *rest = &rest[1..],
                '\'' => {
                    quoted = !quoted;
                    continue;
                }
                '%' if !quoted => self.shift = 2,
                '‰' if !quoted => self.shift = 3,
                _ => {}
            }
            affix.push(next);
        }
        affix
    }

    fn write(&self, number: Value, out: &mut Vec<u8>) {
        let float = match number {
            Value::Float(float) => Some(f64::from(float)),
            Value::Double(float) => Some(float),
            _ => None,
        };
        let float = float.map(|float| float * 10f64.powi(self.shift));
        if float.is_some_and(f64::is_nan) {
            return out.extend_from_slice(b"NaN");
        }
        let digits = match float {
            Some(float) => Digits::of_double(float),
            None => Digits::of(number).map(|digits| digits.shifted(self.shift)),
        };
        let negative = digits.map_or(float < Some(0.0), |digits| digits.negative);
        let (prefix, suffix) = &self.affixes[usize::from(negative)];
        out.extend_from_slice(prefix.as_bytes());
        match digits {
            Some(digits) => self.write_digits(digits, float, out),
            None => out.extend_from_slice("∞".as_bytes()),
        }
        out.extend_from_slice(suffix.as_bytes());
    }

    fn write_digits(&self, digits: Digits, float: Option<f64>, out: &mut Vec<u8>) {
        let round = |places: i32| {
            // What prints as a tie is seldom one in binary, and Java rounds the binary value.
            let is_tie = digits.exponent == -places - 1 && digits.digit(digits.exponent) == b'5';
            float.filter(|_| is_tie).and_then(Digits::of_binary).unwrap_or(digits).round(places, Rounding::HalfEven)
        };
        let (digits, exponent) = if self.exponent_digits == 0 {
            (round(self.most_places), 0)
        } else {
            let digits = round(self.most_whole + self.most_places - 1 - digits.magnitude());
            let exponent = match digits.magnitude() {
                _ if digits.is_zero() => 0,
                magnitude if self.most_whole > self.least_whole.max(1) => {
                    magnitude - magnitude.rem_euclid(self.most_whole)
                }
                magnitude => magnitude + 1 - self.least_whole,
            };
            (digits.shifted(-exponent), exponent)
        };
        let most = if self.exponent_digits == 0 { self.most_places } else { self.most_places + self.most_whole };
        let places = (self.least_places..most)
            .rfind(|place| digits.digit(-place - 1) != b'0')
            .map_or(self.least_places, |last| last + 1);
        digits.write_whole(self.least_whole.max((places == 0).into()), self.group, out);
        digits.write_fraction(places, out);
        if self.exponent_digits > 0 {
            out.extend_from_slice(if exponent < 0 { b"E-" } else { b"E" });
            Digits::of_integer(exponent.into()).write_whole(self.exponent_digits as i32, None, out);
        }
    }
}

fn take_number<'a>(rest: &mut &'a str) -> &'a str {
    let after = rest.trim_start_matches(['#', '0', ',', '.']);
    let after = after.strip_prefix("E0").map_or(after, |exponent| exponent.trim_start_matches('0'));
    let number = &rest[..rest.len() - after.len()];
    *rest = after;
    number
}
