use super::*;

fn print(pattern: &str, time: Timestamp) -> String {
    let mut out = Vec::new();
    assert!(DatePattern::new(pattern).unwrap().format(time, &mut out));
    String::from_utf8(out).unwrap()
}

fn plain(time: Option<Timestamp>) -> String {
    time.map_or("NULL".to_owned(), |time| print("yyyy-MM-dd HH:mm:ss.SSS", time))
}

#[test]
fn every_letter_prints() {
    let time = Timestamp(1_659_708_309_078_000_000);
    assert_eq!(print("EEE EEEE d MMM MMMM yy D w h:mm a", time), "Fri Friday 5 Aug August 22 217 32 2:05 PM");
    assert_eq!(
        print("G u F W k K z Z X S SSSS y 'o''clock' ''", time),
        "AD 5 1 1 14 2 UTC +0000 Z 78 0078 2022 o'clock '"
    );
    assert_eq!(print("YYYY w yyyy", Timestamp(1_735_516_800_000_000_000)), "2025 1 2024");
    assert!(DatePattern::new("yyyy-MM-ddTHH").is_err());
}

#[test]
fn java_reads_leniently() {
    for (pattern, text, expected) in [
        ("yyyy-MM-dd HH:mm:ss", "2022-13-45 25:61:61xyz", "2023-02-15 02:02:01.000"),
        ("yyyy-MM-dd", " 2022- 8- 5", "2022-08-05 00:00:00.000"),
        ("yyMMdd", "220805", "2022-08-05 00:00:00.000"),
        ("yyyyMMdd", "2022-08-05", "2021-12-08 00:00:00.000"),
        ("YYYY-MM-dd", "2022-08-05", "2021-12-26 00:00:00.000"),
        ("yyyy w", "2022 32", "2022-07-31 00:00:00.000"),
        ("MMM d, yyyy h:mm a", "august 5, 2022 12:05 pm", "2022-08-05 12:05:00.000"),
        ("ss.SSS", "03.123456", "1970-01-01 00:02:06.456"),
        ("HH Z", "16 +0200", "1970-01-01 14:00:00.000"),
        ("HH z", "16 PDT", "1970-01-01 23:00:00.000"),
        ("HH z", "16 GMT+08:00", "1970-01-01 08:00:00.000"),
        ("HHXXX", "09-05:00", "1970-01-01 14:00:00.000"),
        ("HH Z", "16 +02:00", "NULL"),
        ("dd/MM/yyyy", "2022-08-05", "NULL"),
    ] {
        assert_eq!(plain(DatePattern::new(pattern).unwrap().parse(text.as_bytes())), expected, "{pattern} {text}");
    }
}

#[test]
fn joda_reads_strictly() {
    let formats = TimestampFormats::new(r"yyyy-MM-dd'T'HH:mm:ss.SSSSSSZ,MMM d\, yyyy,yyyyMMdd ZZZ,millis").unwrap();
    for (text, expected) in [
        ("2017-05-06T07:08:09.25Z", "2017-05-06 07:08:09.250"),
        ("2017-05-06t07:08:09.123456+02:00", "2017-05-06 05:08:09.123"),
        ("May 6, 2017", "2017-05-06 00:00:00.000"),
        ("20170506 Europe/Oslo", "2017-05-05 22:00:00.000"),
        ("-1.9", "1969-12-31 23:59:59.999"),
        ("Feb 29, 2017", "NULL"),
        ("May 6, 2017 ", "NULL"),
        ("999999999999999999", "NULL"),
    ] {
        assert_eq!(plain(formats.parse(text.as_bytes())), expected, "{text}");
    }
}
