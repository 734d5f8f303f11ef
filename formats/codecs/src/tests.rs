use std::io::Write;

use hivelet_serde::{Registry, Result};

const WRITABLE: [&str; 6] = ["gzip", "deflate", "bzip2", "zstd", "snappy", "lz4"];

fn registry() -> Registry {
    let mut registry = Registry::new();
    crate::register(&mut registry);
    registry
}

fn compress(codec: &str, parts: &[&[u8]]) -> Vec<u8> {
    let mut output = Vec::new();
    parts.iter().for_each(|part| registry().codec(codec).unwrap().1.compress(part, &mut output).unwrap());
    output
}

fn decompress(codec: &str, input: &[u8]) -> Result<Vec<u8>> {
    let mut output = Vec::new();
    registry().codec(codec)?.1.decompress(input, &mut output).map(|()| output)
}

/// What `seq 1 COUNT` prints.
fn numbers(count: u32) -> Vec<u8> {
    (1..=count).flat_map(|number| format!("{number}\n").into_bytes()).collect()
}

#[test]
fn streams_end_to_end_read_back() {
    let long = numbers(30_000);
    for codec in WRITABLE {
        let parts: [&[u8]; 4] = [b"first", b"", &long, b"last"];
        assert!(decompress(codec, &compress(codec, &parts)).unwrap() == parts.concat(), "{codec}");
    }
}

#[test]
fn reads_the_lz4_tools_frames() {
    let mut encoder = lz4_flex::frame::FrameEncoder::new(Vec::new());
    encoder.write_all(&numbers(60)).unwrap();
    let frame = encoder.finish().unwrap();
    assert_eq!(decompress("lz4", &frame.repeat(2)).unwrap(), numbers(60).repeat(2));
}

#[test]
fn reads_the_lzop_tools_files() {
    let file = include_bytes!("../tests/numbers.lzo");
    assert_eq!(decompress("lzop", &file.repeat(2)).unwrap(), numbers(30).repeat(2 * 9));
}

#[test]
fn reads_lzo_in_hadoops_framing() {
    let (text, mut file) = (numbers(500), Vec::new());
    file.extend((text.len() as u32).to_be_bytes());
    for chunk in text.chunks(1000).map(|chunk| lzokay::compress::compress(chunk).unwrap()) {
        file.extend((chunk.len() as u32).to_be_bytes());
        file.extend(chunk);
    }
    assert_eq!(decompress("lzo", &file).unwrap(), text);
}
