//! `printf`, with the conversions of Java's `Formatter`.

use hivelet_serde::function::{Functions, Memo};
use hivelet_serde::java::DatePattern;
use hivelet_serde::limits::BUILT_VALUE;
use hivelet_serde::scalar::{truncate_chars, write_integer};
use hivelet_serde::{DataType, Error, Result, Timestamp, Value};

use crate::digits::{Digits, Rounding};
use crate::math::bases::write_in_base;
use crate::strings::{case::write_upper, char_count, push_char};

/// The greatest width or precision.
const MAX_WIDTH: usize = 1 << 20;

pub(super) fn register(functions: &mut Functions) {
    functions.scalar("printf(format, x, ...)", "The arguments in a format of Java's, such as `%-8s %,.2f`.", |call| {
        call.arity(1..)?;
        let mut formats = Memo::default();
        call.taking([DataType::String].into_iter().chain(call.types().skip(1).cloned())).variadic(move |values, out| {
            let Some(format) = values[0].as_bytes() else { return Ok(()) };
            let pieces = formats.get(format, compile)?;
            out.text_with(|out| {
                let start = out.len();
                pieces.iter().try_for_each(|piece| {
                    piece.write(&values[1..], out)?;
                    BUILT_VALUE.check(out.len() - start)
                })
            })
        })
    });
}

/// Plain text, and then one conversion.
#[derive(Clone, Default)]
struct Piece {
    text: String,
    argument: usize,
    flags: String,
    width: usize,
    precision: Option<usize>,
    /// The conversion's letter in lower case, or 0 for none.
    letter: u8,
    capitals: bool,
    time: Option<DatePattern>,
}

fn compile(format: &str) -> Result<Vec<Piece>> {
    fn take_number(rest: &mut &str) -> Option<usize> {
        let (number, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        *rest = after;
        (!number.is_empty()).then(|| number.parse().unwrap_or(usize::MAX))
    }
    let bad = || Error::invalid(format!("printf: '{format}' is not a format"));
    let (mut pieces, mut rest, mut next, mut last) = (Vec::new(), format, 0.., 0);
    while let Some((text, mut spec)) = rest.split_once('%') {
        let mut numbered = spec;
        let position =
            take_number(&mut numbered).filter(|_| numbered.starts_with('$')).inspect(|_| spec = &numbered[1..]);
        let flags = &spec[..spec.len() - spec.trim_start_matches(['-', '#', '+', ' ', '0', ',', '(', '<']).len()];
        spec = &spec[flags.len()..];
        let width = take_number(&mut spec).unwrap_or(0);
        let precision = spec.strip_prefix('.').and_then(|after| {
            spec = after;
            take_number(&mut spec)
        });
        let (written, letter) =
            spec.bytes().next().map(|letter| (letter, letter.to_ascii_lowercase())).ok_or_else(bad)?;
        if !b"sbcdoxfegtn%".contains(&letter) {
            return Err(bad());
        } else if width.max(precision.unwrap_or(0)) > MAX_WIDTH {
            return Err(Error::limit(format!("printf: a width or precision may be at most {MAX_WIDTH}")));
        }
        let time = (letter == b't')
            .then(|| DatePattern::new(spec.as_bytes().get(1).copied().and_then(time_pattern).ok_or_else(bad)?))
            .transpose()?;
        if !b"n%".contains(&letter) && !flags.contains('<') {
            last = position.map_or_else(|| next.next(), |position| position.checked_sub(1)).ok_or_else(bad)?;
        }
        rest = &spec[1 + usize::from(time.is_some())..];
        let (text, flags) = (text.into(), flags.into());
        pieces.push(Piece { text, argument: last, flags, width, precision, letter, capitals: written != letter, time });
    }
    pieces.push(Piece { text: rest.into(), ..Piece::default() });
    Ok(pieces)
}

fn time_pattern(letter: u8) -> Option<&'static str> {
    const PATTERNS: &str = "Yyyyy|yyy|mMM|ddd|ed|jDDD|HHH|Ihh|kH|lh|Mmm|Sss|LSSS|BMMMM|bMMM|hMMM|AEEEE|aEEE|zZ|Zz\
        |RHH:mm|THH:mm:ss|rhh:mm:ss a|DMM/dd/yy|Fyyyy-MM-dd|cEEE MMM dd HH:mm:ss z yyyy";
    PATTERNS.split('|').find_map(|entry| entry.strip_prefix(char::from(letter)))
}

impl Piece {
    fn write(&self, arguments: &[Value], out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(self.text.as_bytes());
        let start = out.len();
        match self.letter {
            0 => {}
            b'n' => out.push(b'\n'),
            b'%' => out.push(b'%'),
            letter => {
                let fails = |why: String| Error::invalid(format!("printf: %{} {why}", char::from(letter)));
                let value = *arguments.get(self.argument).ok_or_else(|| fails("has no argument".into()))?;
                self.convert(value, out).ok_or_else(|| fails(format!("cannot take {value}")))?;
            }
        }
        if self.capitals {
            write_upper(&out.split_off(start), out);
        }
        let at = if self.flags.contains('-') { out.len() } else { start };
        self.pad(start, at, b' ', out);
        Ok(())
    }

    /// Fills what was written from `start` to the width, at `at`.
    fn pad(&self, start: usize, at: usize, fill: u8, out: &mut Vec<u8>) {
        let missing = self.width.saturating_sub(char_count(&out[start..]));
        out.splice(at..at, std::iter::repeat_n(fill, missing));
    }

    fn convert(&self, value: Value, out: &mut Vec<u8>) -> Option<()> {
        // Hive hands decimals to Java as doubles.
        let value = if let Value::Decimal(number) = value { Value::Double(number.to_f64()) } else { value };
        let start = out.len();
        match (self.letter, value) {
            (b'b', _) => Value::Boolean(!matches!(value, Value::Null | Value::Boolean(false))).write_text(out),
            (_, Value::Null) => out.extend_from_slice(b"null"),
            (b's', _) => {
                value.write_text(out);
                out.extend_from_slice(if matches!(value, Value::Timestamp(time) if time.nanos() == 0) {
                    b".0"
                } else {
                    b""
                });
            }
            (b'c', _) => push_char(char::from_u32(value.as_i64()?.try_into().ok()?)?, out),
            (b't', Value::Date(day)) => return self.convert(Timestamp::from_date(day).into(), out),
            (b't', Value::BigInt(millis)) => {
                return self.convert(Timestamp(i128::from(millis) * 1_000_000).into(), out);
            }
            (b't', Value::Timestamp(time)) => self.time.as_ref()?.format(time, out).then_some(())?,
            (b'f' | b'e' | b'g', Value::Float(number)) => return self.convert(f64::from(number).into(), out),
            (b'f' | b'e' | b'g', Value::Double(number)) if !number.is_finite() => {
                value.write_text(out);
                return Some(());
            }
            (b'f' | b'e' | b'g', Value::Double(_)) => return self.write_number(value, out),
            (b'd' | b'o' | b'x', _) => return value.as_i64().and_then(|_| self.write_number(value, out)),
            _ => return None,
        }
        out.truncate(start + truncate_chars(&out[start..], self.precision.unwrap_or(usize::MAX)).len());
        Some(())
    }

    fn write_number(&self, value: Value, out: &mut Vec<u8>) -> Option<()> {
        let (digits, has) = (Digits::of(value)?, |flag| self.flags.contains(flag));
        let (prefix, suffix) = match self.letter {
            b'o' => (if has('#') { "0" } else { "" }, ""),
            b'x' => (if has('#') { "0x" } else { "" }, ""),
            _ if digits.negative => {
                if has('(') {
                    ("(", ")")
                } else {
                    ("-", "")
                }
            }
            _ => (["+", " "].into_iter().find(|&sign| self.flags.contains(sign)).unwrap_or(""), ""),
        };
        let (start, places) = (out.len(), self.precision.unwrap_or(6) as i32);
        out.extend_from_slice(prefix.as_bytes());
        match self.letter {
            b'o' | b'x' => {
                let bits = match value {
                    Value::TinyInt(number) => (number as u8).into(),
                    Value::SmallInt(number) => (number as u16).into(),
                    Value::Int(number) => (number as u32).into(),
                    _ => value.as_i64()? as u64,
                };
                write_in_base(bits, if self.letter == b'o' { 8 } else { 16 }, out);
                out[start..].make_ascii_lowercase();
            }
            b'd' => self.write_plain(digits, 0, out),
            b'f' => self.write_plain(digits, places, out),
            letter => {
                let places = if letter == b'g' { places.max(1) - 1 } else { places };
                let digits = digits.round(places - digits.magnitude(), Rounding::HalfUp);
                match digits.magnitude() {
                    exponent if letter == b'g' && (-4..=places).contains(&exponent) => {
                        self.write_plain(digits, places - exponent, out)
                    }
                    exponent => {
                        self.write_plain(digits.shifted(-exponent), places, out);
                        out.extend_from_slice(if exponent < 0 { b"e-" } else { b"e+" });
                        out.extend((exponent.abs() < 10).then_some(b'0'));
                        write_integer(exponent.abs().into(), out);
                    }
                }
            }
        }
        out.extend_from_slice(suffix.as_bytes());
        if has('0') {
            self.pad(start, start + prefix.len(), b'0', out);
        }
        Some(())
    }

    fn write_plain(&self, digits: Digits, places: i32, out: &mut Vec<u8>) {
        let digits = digits.round(places, Rounding::HalfUp);
        digits.write_whole(1, self.flags.contains(',').then_some(3), out);
        digits.write_fraction(places, out);
    }
}
