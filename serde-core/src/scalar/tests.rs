//! Each table pairs a text with what Hive prints after reading it.

use chrono::Datelike;

use super::*;
use crate::Value;

#[track_caller]
fn check<T: Into<Value<'static>>>(parse: impl Fn(&[u8]) -> Option<T>, cases: &[(&str, &str)], rejected: &[&str]) {
    for (text, printed) in cases.iter().copied().chain(rejected.iter().map(|&text| (text, "NULL"))) {
        assert_eq!(Value::from(parse(text.as_bytes())).to_string(), printed, "{text:?}");
    }
}

#[test]
fn integers() {
    let least = "-9223372036854775808";
    let cases = [("+1", "1"), ("-0", "0"), ("4.9", "4"), ("4.", "4"), ("-.5", "0"), (least, least)];
    check(parse_integer, &cases, &["", "-", ".", "4.x", "1e2", " 4", "4 ", "9223372036854775808"]);
}

#[test]
fn numbers_print_all_their_digits() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let (unscaled, scale) = (random.i128(..) >> random.u32(..128), random.u8(..=38));
        let mut digits = format!("{:01$}", unscaled.unsigned_abs(), usize::from(scale) + 1);
        digits.insert(digits.len() - usize::from(scale), '.');
        let expected = format!("{}{}", if unscaled < 0 { "-" } else { "" }, digits.trim_end_matches('.'));
        assert_eq!(Decimal { unscaled, scale }.to_string(), expected);
        assert_eq!(Value::BigInt(unscaled as i64).to_string(), (unscaled as i64).to_string());
    }
}

#[test]
fn floats() {
    let cases = [
        (" 4.\t", "4.0"),
        ("-0", "-0.0"),
        ("1.5f", "1.5"),
        ("0x1.8p3d", "12.0"),
        ("-NaN", "NaN"),
        ("-1e400", "-Infinity"),
        ("9999999", "9999999.0"),
        ("1e7", "1.0E7"),
        ("12345678.9", "1.23456789E7"),
        ("0.001", "0.001"),
        ("0.00012", "1.2E-4"),
        ("1e100", "1.0E100"),
        ("4.9e-324", "4.9E-324"),
        ("4611686018427387904", "4.6116860184273879E18"),
    ];
    check(parse_double, &cases, &["", ".", "1e", "0x10", "0x", "nan", "inf", "infinity", "NaNf", "1.5ff"]);
    check(parse_float, &[("99999.995", "99999.99"), ("123456789", "1.23456792E8"), ("1e10", "1.0E10")], &[]);
}

#[test]
fn printed_floats_read_back() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let (double, float) = (f64::from_bits(random.u64(..)), f32::from_bits(random.u32(..)));
        let whole = (random.i64(..) >> random.u32(..64)) as f64;
        for value in [double, whole, float.into()].into_iter().filter(|value| !value.is_nan()) {
            assert_eq!(parse_double(Value::Double(value).to_string().as_bytes()), Some(value));
            assert_eq!(parse_float(Value::Float(value as f32).to_string().as_bytes()), Some(value as f32));
        }
    }
}

#[test]
fn decimals() {
    let cases = [("1.005", "1.01"), ("-.005", "-0.01"), ("4.9e1", "49.00"), ("5e-4", "0.00"), ("00000012", "12.00")];
    check(|text| Decimal::parse(text, 7, 2), &cases, &["", ".", " 4", "1e", "99999.995", "0e100", "1.5f"]);
    let nines = "9".repeat(38);
    let cases = [("1.50", "1.50"), ("1e3", "1000"), (&format!("{nines}.4"), &nines)];
    check(Decimal::parse_with_own_scale, &cases, &[&format!("{nines}.5")]);
    check(|text| Decimal::parse(text, 9, 4)?.rescale(3, 1), &[("-1.25", "-1.3"), ("1.2499", "1.2")], &["99.95"]);
    check(|text| Decimal::from_f64(parse_double(text)?, 5, 2), &[("1.005", "1.01"), ("1e-300", "0.00")], &["NaN"]);
    check(|text| Some(Decimal::parse(text, 38, 30)?.to_f64()), &[("-0.1", "-0.1")], &[]);
    check(|text| Some(Decimal::parse(text, 38, 30)?.normalize()), &[("-100.10", "-100.1"), ("0", "0")], &[]);
}

#[test]
fn dates_and_timestamps() {
    let cases = [("2020-1-2", "2020-01-02"), ("0001-01-01", "0001-01-01")];
    check(Date::parse, &cases, &["2020-02-30", "2020-13-01", "0000-01-01", "999-01-01", " 2020-01-02", "2020-01-02 "]);
    let last = "9999-12-31 23:59:59.999999999";
    let cases = [(" 1969-1-2 3:4:5.120 ", "1969-01-02 03:04:05.12"), (last, last)];
    let rejected = ["2020-01-02", "2020-01-02T03:04:05", "2020-01-02 03:04:05.", "2020-01-02 03:04:05.1234567891"];
    check(Timestamp::parse, &cases, &rejected);
    assert_eq!(Timestamp::MAX.to_string(), last);
    assert_eq!(IntervalYearMonth(-14).to_string(), "-1-2");
    assert_eq!(IntervalDayTime(-93_784_500_000_000).to_string(), "-1 02:03:04.500000000");
}

#[test]
fn calendars() {
    for date in (Date::MIN.0..=Date::MAX.0).step_by(13).map(Date) {
        let expected = chrono::NaiveDate::from_num_days_from_ce_opt(date.0 - Date::MIN.0 + 1).unwrap();
        assert_eq!(date.ymd(), (expected.year(), expected.month(), expected.day()));
        assert_eq!(Date::from_ymd(expected.year(), expected.month(), expected.day()), Some(date));
        assert_eq!(date.weekday(), expected.weekday().num_days_from_monday());
        if !(1..=10).contains(&(Date::GREGORIAN_START.0 - date.0)) {
            assert_eq!(Date::from_hybrid(date.to_hybrid()), date);
        }
    }
    assert_eq!(Date::MIN.to_hybrid(), -719_164);
    assert_eq!(Timestamp::from_hybrid(Timestamp::from_date(Date::GREGORIAN_START).0 - 1).date().ymd(), (1582, 10, 4));
}

#[test]
fn strings() {
    assert_eq!(truncate_chars("né🐝x".as_bytes(), 3), "né🐝".as_bytes());
    for (text, bytes, clean) in [("YWI", "ab", true), ("YQ==YQ==", "a", true), ("a b", "i", true), ("a!b", "i", false)]
    {
        let mut out = Vec::new();
        assert_eq!((decode_base64(text.as_bytes(), &mut out), &out[..]), (clean, bytes.as_bytes()));
    }
    let mut out = Vec::new();
    write_quoted(b"a\"\\\t\x1f\xff", &mut out);
    assert_eq!(out, "\"a\\\"\\\\\\t\\u001f\u{fffd}\"".as_bytes());
}
