//! Which JSON values each primitive type takes.

use hivelet_serde::{DataType, Date, Decimal, Slot, Timestamp, scalar};

use crate::{
    decode::Decoder,
    options::Options,
    token::{Kind, Token},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Text,
    Binary,
    Boolean,
    Integer,
    /// FLOAT, DOUBLE, DECIMAL, and what only has a text form.
    Number,
    Date,
    Timestamp,
}

impl Scalar {
    pub fn of(data_type: &DataType) -> Self {
        match data_type {
            DataType::Binary => Self::Binary,
            DataType::Boolean => Self::Boolean,
            DataType::Date => Self::Date,
            DataType::Timestamp => Self::Timestamp,
            _ if data_type.is_text() => Self::Text,
            _ if data_type.is_integer() => Self::Integer,
            _ => Self::Number,
        }
    }

    /// A bit for each kind of token whose bytes, if a text file could hold them as this type, mean the same here.
    pub fn plain_kinds(self, options: &Options) -> u8 {
        Kind::set(match self {
            Self::Text | Self::Integer | Self::Number => &[Kind::String, Kind::Integer, Kind::Number],
            Self::Boolean => &[Kind::Boolean, Kind::String],
            Self::Date if options.date_formats.is_none() => &[Kind::String],
            Self::Timestamp if options.timestamp_formats.is_none() => &[Kind::String],
            Self::Date | Self::Timestamp | Self::Binary => &[],
        })
    }

    /// Whether a union should pick this type for a scalar.
    pub fn suits(self, kind: Kind, text: &[u8]) -> bool {
        match self {
            Self::Text | Self::Binary => matches!(kind, Kind::String | Kind::Escaped),
            Self::Boolean => scalar::parse_boolean(text).is_some(),
            Self::Integer => !text.contains(&b'.') && scalar::parse_integer(text).is_some(),
            Self::Number => scalar::parse_double(text).is_some(),
            Self::Date => Date::parse(text).is_some(),
            Self::Timestamp => Timestamp::parse_iso(text).is_some(),
        }
    }
}

impl Decoder<'_> {
    #[inline(always)]
    pub fn scalar(&mut self, scalar: Scalar, token: Token, slot: Slot<'_>) {
        match (scalar, token.kind()) {
            (_, Kind::Null) => {}
            (Scalar::Text, Kind::String) | (Scalar::Number, Kind::Integer | Kind::Number) => {
                slot.text(self.parsed.raw(token))
            }
            (Scalar::Integer, Kind::Integer) if !self.options.is_openx() => slot.text(self.parsed.raw(token)),
            _ => self.coerce(scalar, token, slot),
        }
    }

    fn coerce(&mut self, scalar: Scalar, token: Token, slot: Slot<'_>) {
        if scalar == Scalar::Text || scalar == Scalar::Binary && self.options.raw_binary {
            return slot.text_with(|out| self.write_text(token, out));
        } else if token.is_nested() {
            return self.reject(token, slot);
        }
        let (openx, kind) = (self.options.is_openx(), token.kind());
        let text = scalar::trim(self.parsed.text(token, self.scratch));
        match scalar {
            Scalar::Binary if scalar.suits(kind, text) && scalar::is_base64(text) => {
                slot.text_with(|out| scalar::decode_base64(text, out));
            }
            Scalar::Binary => slot.reject(text),
            Scalar::Boolean if kind == Kind::Integer => slot.boolean(!openx && text.iter().any(|digit| *digit > b'0')),
            Scalar::Integer => match in_other_radix(text).filter(|_| openx).or_else(|| whole_part(text)) {
                Some(value) => slot.integer(value),
                None => slot.text(text),
            },
            Scalar::Date => {
                let days = || scalar::parse_integer(text).filter(|_| openx).and_then(Date::from_days);
                let declared = self.options.date_formats.as_ref().and_then(|formats| formats.parse(text));
                let day = text.split(|byte| matches!(byte, b'T' | b' ')).next().unwrap_or(text);
                match declared.map(Timestamp::date).or_else(|| Date::parse(day)).or_else(days) {
                    Some(date) => slot.date(date),
                    None => slot.text(text),
                }
            }
            Scalar::Timestamp => {
                let declared = self.options.timestamp_formats.as_ref().and_then(|formats| formats.parse(text));
                let time =
                    declared.or_else(|| Timestamp::parse_iso(text)).or_else(|| since_1970(text).filter(|_| openx));
                match time.filter(|time| time.is_in_range()) {
                    Some(time) => slot.timestamp(time),
                    None if text.is_empty() => {}
                    None => slot.reject(text),
                }
            }
            _ => slot.text(text),
        }
    }
}

/// OpenX's `0x1F` and `017`.
fn in_other_radix(text: &[u8]) -> Option<i64> {
    let (digits, radix) = match text {
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'0', digits @ ..] => (digits, 8),
        _ => return None,
    };
    digits.first().filter(|first| first.is_ascii_hexdigit())?;
    i64::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}

/// A number without its fraction.
fn whole_part(text: &[u8]) -> Option<i64> {
    scalar::parse_integer(text).or_else(|| {
        let exact = Decimal::parse_with_own_scale(text)?;
        (exact.unscaled / scalar::pow10(exact.scale)).try_into().ok()
    })
}

/// OpenX's numbers: seconds, which may have a fraction, or milliseconds if there are 13 characters or more.
fn since_1970(text: &[u8]) -> Option<Timestamp> {
    let number = Decimal::parse_with_own_scale(text)?;
    let is_millis = text.len() >= 13 && !text.contains(&b'.');
    let millis = number.unscaled.checked_mul(if is_millis { 1 } else { 1000 })? / scalar::pow10(number.scale);
    millis.checked_mul(1_000_000).map(Timestamp)
}
