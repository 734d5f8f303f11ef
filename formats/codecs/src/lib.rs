//! Hadoop's compression codecs for hivelet: gzip, deflate, bzip2, zstd, snappy and lz4, and lzo for reading.

mod blocks;
mod deflate;
mod errors;
mod lz;
mod lzop;
mod streams;
#[cfg(test)]
mod tests;

use hivelet_serde::Registry;

/// Adds the codecs under Hadoop's class names and their short names.
pub fn register(registry: &mut Registry) {
    let gzip = ["org.apache.hadoop.io.compress.GzipCodec", "gzip", "gz"];
    let deflate =
        ["org.apache.hadoop.io.compress.DefaultCodec", "deflate", "zlib", "org.apache.hadoop.io.compress.DeflateCodec"];
    registry.add_codec(&gzip, streams::Gzip);
    registry.add_codec(&deflate, deflate::Deflate);
    registry.add_codec(&["org.apache.hadoop.io.compress.BZip2Codec", "bzip2", "bz2"], streams::Bzip2);
    registry.add_codec(&["org.apache.hadoop.io.compress.ZStandardCodec", "zstd", "zst"], streams::Zstd);
    registry.add_codec(&["org.apache.hadoop.io.compress.SnappyCodec", "snappy"], lz::Snappy);
    registry.add_codec(&["org.apache.hadoop.io.compress.Lz4Codec", "lz4"], lz::Lz4);
    registry
        .add_codec(&["com.hadoop.compression.lzo.LzoCodec", "lzo", "org.apache.hadoop.io.compress.LzoCodec"], lz::Lzo);
    registry.add_codec(&["com.hadoop.compression.lzo.LzopCodec", "lzop"], lzop::Lzop);
}

type Input<'a> = Box<dyn std::io::BufRead + Send + 'a>;
type Decoder<'a> = Box<dyn std::io::Read + Send + 'a>;
