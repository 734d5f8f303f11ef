//! The end of a file, which says what the rest holds.

use std::sync::Arc;

use hivelet_serde::limits::{self, Limit};
use hivelet_serde::{Error, Location, OpenFile, Result};
use prost::Message;

use super::input::Source;
use super::plan::Node;
use crate::compression::Codec;
use crate::proto::{CalendarKind, Footer, MAGIC, Metadata, PostScript};

/// The number of ORC's Java writer, which is also that of a file that names none.
pub const JAVA: u32 = 0;
const CHUNK: Limit = Limit::of_bytes("an ORC chunk, once decompressed,", 64 << 20);

pub struct Tail {
    pub source: Arc<Source>,
    pub postscript: PostScript,
    pub footer: Footer,
    pub root: Node,
    footer_start: u64,
}

/// The postscript of a file that starts and ends as ORC does, and its offset.
pub fn postscript(file: &OpenFile) -> Result<Option<(PostScript, u64)>> {
    if !file.head().starts_with(MAGIC) {
        return Ok(None);
    }
    let end = file.read(file.size().saturating_sub(256), file.size().min(256))?;
    let Some((&len, rest)) = end.split_last() else { return Ok(None) };
    let decoded = rest.len().checked_sub(len.into()).and_then(|start| PostScript::decode(&rest[start..]).ok());
    let is_whole = |found: &PostScript| match &found.magic {
        Some(magic) => magic == MAGIC,
        // Only Hive 0.11 leaves the signature out.
        None => found.footer_length.is_some() && found.compression.is_some() && found.writer_version.is_none(),
    };
    Ok(decoded.filter(is_whole).map(|postscript| (postscript, file.size() - 1 - u64::from(len))))
}

impl Tail {
    pub fn read(file: OpenFile) -> Result<Self> {
        let cut = || Error::malformed("the file does not end as an ORC file does: it is cut short or damaged");
        let (postscript, footer_end) = postscript(&file)?.ok_or_else(cut)?;
        let footer_start = footer_end.checked_sub(postscript.footer_length()).ok_or_else(cut)?;
        let codec = Codec::from_number(postscript.compression())?;
        let chunk_size = postscript.compression_block_size.unwrap_or(256 << 10) as usize;
        if codec != Codec::None {
            CHUNK.check_claim(chunk_size).map_err(|error| error.at(Location::Byte(footer_end)))?;
        }
        let source = Arc::new(Source { file, codec, chunk_size });
        let footer: Footer = source.message("the footer", footer_start, postscript.footer_length())?;
        let (mut end, mut rows) = (MAGIC.len() as u64, 0_u64);
        let in_order = footer.stripes.iter().all(|stripe| {
            let follows = stripe.offset() >= end;
            let lengths = [stripe.index_length(), stripe.data_length(), stripe.footer_length()];
            end = lengths.into_iter().fold(stripe.offset(), u64::saturating_add);
            rows = rows.saturating_add(stripe.number_of_rows());
            follows && end <= footer_start
        });
        if !in_order || rows >> 62 != 0 || footer.number_of_rows.is_some_and(|total| total != rows) {
            return Err(Error::malformed("the footer's list of stripes is damaged").at(Location::Byte(footer_start)));
        }
        limits::COLUMNS.check(footer.types.len().saturating_sub(1))?;
        let root = Node::root(&footer.types).map_err(|error| error.at(Location::Byte(footer_start)))?;
        Ok(Self { source, postscript, footer, root, footer_start })
    }

    /// The statistics of each stripe.
    pub fn metadata(&self) -> Result<Metadata> {
        let len = self.postscript.metadata_length();
        self.source.message("the stripes' statistics", self.footer_start.saturating_sub(len), len)
    }

    /// Whether days before 1582 are counted in the Julian calendar. Where no mark says, only Java does that.
    pub fn is_hybrid(&self) -> bool {
        match self.footer.calendar() {
            CalendarKind::Unknown => self.footer.writer() == JAVA,
            marked => marked == CalendarKind::Hybrid,
        }
    }

    /// Whether decimals of up to 18 digits are plain integers, as in the draft of ORC 2.
    pub fn has_integer_decimals(&self) -> bool {
        self.postscript.version == [1, 9999]
    }

    pub fn is_encrypted(&self, id: usize) -> bool {
        let mut variants = self.footer.encryption.iter().flat_map(|encryption| &encryption.variants);
        variants.any(|variant| variant.root() as usize == id)
    }
}
