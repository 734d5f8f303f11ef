use hivelet_serde::testing::{Kit, expect_same};
use hivelet_serde::{DataFile, DataType, Timestamp};

use super::*;

#[test]
fn every_codec_with_tiny_chunks_and_row_groups() {
    for (seed, codec) in (0..).zip(["NONE", "ZLIB", "SNAPPY", "LZO", "LZ4", "ZSTD"]) {
        let columns = if seed < 2 { ALL_TYPES } else { "j STRING, e BIGINT" };
        let properties = [("orc.compress", codec), ("orc.compress.size", "200"), ("orc.row.index.stride", "13")];
        let threshold = if seed % 2 == 0 { "0" } else { "1" };
        let kit = Kit::for_table(&registry(), definition(columns, &properties)).seed(seed);
        assert!(kit.property("orc.dictionary.key.threshold", threshold).check().refusals.is_empty());
    }
}

#[test]
fn integers_in_every_kind_of_run() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut values = Vec::new();
    for _ in 0..1500 {
        let [base, spread, outlier] = [(); 3].map(|()| random.i64(..) >> random.u32(..64));
        let (shape, rarity, mut last) = (random.u8(..6), random.u32(2..400), base);
        for _ in 0..if random.bool() { random.usize(1..20) } else { random.usize(400..700) } {
            let near = spread.signum() * random.i64(0..=spread.saturating_abs());
            last = match shape {
                0 => last,
                1 => last.wrapping_add(spread),
                2 => last.wrapping_add(near * i64::from(random.bool())),
                3 => base.wrapping_add(near),
                4 => base.wrapping_add(if random.u32(..rarity) == 0 { outlier.saturating_abs() } else { near & 0x3F }),
                _ => [i64::MIN, i64::MAX, 0, -1][random.usize(..4)],
            };
            values.push(last);
        }
    }
    let rows = block([Column::collect(&DataType::BigInt, values)]);
    for codec in ["NONE", "ZSTD"] {
        let table = table("n BIGINT", &[("orc.compress", codec), ("orc.row.index.stride", "700")]);
        assert!(Block::concat(&read(&write(&table, std::slice::from_ref(&rows)), &table)).unwrap() == rows, "{codec}");
    }
}

#[test]
fn regular_values_take_little_room() {
    let table = table("id BIGINT, day INT, word STRING", &[("orc.compress", "NONE")]);
    let words = ["north by north-west", "south", "east"];
    let rows = block([
        Column::collect(&DataType::BigInt, 0..40_000_i64),
        Column::collect(&DataType::Int, (0..40_000).map(|row| 20_000 + row * 7 % 16)),
        Column::collect(&DataType::String, (0..40_000).map(|row| words[row % 3])),
    ]);
    // Four bits for a day and two for a word make 30,000 bytes.
    assert!(write(&table, &[rows]).len() < 33_000);
}

#[test]
fn the_last_second_of_1969_moves_its_stripe_to_another_zone() {
    let table = table("at TIMESTAMP", &[("orc.compress", "NONE")]);
    let times = |hours: std::ops::Range<i64>| {
        let around = |hour: i64| (-2..2).map(move |second| Timestamp::from_seconds(second - 3600 * hour, 500_000_000));
        [block([Column::collect(&DataType::Timestamp, hours.flat_map(around))])]
    };
    for (rows, zone) in [(times(1..30), "UTC"), (times(0..1), "Etc/GMT+1"), (times(0..30), "Etc/GMT+")] {
        let file = write(&table, &rows);
        assert!(contains(&file, zone));
        expect_same(&rows, &read(&file, &table)).unwrap();
    }
}

#[test]
fn a_file_describes_itself_even_with_no_rows() {
    let table = table(ALL_TYPES, &[("orc.compress", "snappy")]);
    let file = write(&table, &[]);
    assert!(read(&file, &table).is_empty());
    let described = registry().describe(&DataFile::memory("empty", file).open().unwrap()).unwrap().unwrap();
    assert_eq!(described.table.schema, *table.schema());
    assert_eq!((described.codec.as_deref(), described.rows), (Some("snappy"), Some(0)));
}

#[test]
fn a_wrong_property_is_named() {
    for (key, value, named) in [
        ("orc.compress", "rar", "no codec 'rar'"),
        ("orc.stripe.size", "large", "orc.stripe.size"),
        ("orc.compress.size", "0", "orc.compress.size"),
        ("hive.exec.orc.default.row.index.stride", "-1", "default.row.index.stride"),
    ] {
        let error = write_file(&table("n INT", &[(key, value)]), &WriteOptions::default(), &[]).unwrap_err();
        assert!(error.to_string().contains(named), "{error}");
    }
}
