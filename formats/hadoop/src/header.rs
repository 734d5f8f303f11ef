//! The header that SequenceFile and RCFile share.

use std::sync::Arc;

use hivelet_serde::{
    Codec, DataType, Error, Location, OpenFile, Properties, Registry, Result, Table, TableDef, limits,
};

use crate::wire::{Cursor, int_length, write_text};

/// A record length of -1, which says that the file's sync mark follows.
pub const SYNC_ESCAPE: [u8; 4] = [0xff; 4];
pub const SYNC_BYTES: usize = 20;

const RCFILE_MAGIC: &[u8] = b"RCF\x01";
const SEQUENCE_MAGIC: &[u8] = b"SEQ\x06";
/// The first RCFiles were SequenceFiles with this class of key.
const RCFILE_KEY: &[u8] = b"org.apache.hadoop.hive.ql.io.RCFile$KeyBuffer";

const COLUMNS_KEY: &str = "hivelet.columns";
const SERDE_KEY: &str = "hivelet.serde";
const PROPERTY_PREFIX: &str = "hivelet.property.";

#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    SequenceFile,
    RcFile,
}

#[derive(Default)]
pub struct Header {
    /// The classes of keys and values. An RCFile has none.
    pub classes: Option<[String; 2]>,
    pub codec: Option<String>,
    pub block_compressed: bool,
    pub metadata: Properties,
    /// The escape and the mark.
    pub sync: [u8; SYNC_BYTES],
    /// The header's own size.
    pub size: u64,
}

impl Container {
    pub fn of(file: &OpenFile) -> Option<Self> {
        let head = file.head();
        if head.starts_with(RCFILE_MAGIC) {
            return Some(Self::RcFile);
        }
        let key_class = Cursor(head.strip_prefix(SEQUENCE_MAGIC)?).text();
        Some(if key_class.is_ok_and(|class| class == RCFILE_KEY) { Self::RcFile } else { Self::SequenceFile })
    }
}

impl Header {
    /// A header to write, with a new sync mark.
    pub fn new(classes: Option<[String; 2]>, codec: Option<&str>) -> Self {
        let mut sync = [0xff; SYNC_BYTES];
        fastrand::fill(&mut sync[SYNC_ESCAPE.len()..]);
        Self { classes, codec: codec.map(str::to_owned), sync, ..Self::default() }
    }

    pub fn read(file: &OpenFile) -> Result<Self> {
        let mut len = file.head().len() as u64;
        loop {
            match Self::parse(&file.read(0, len)?) {
                Err(_) if len < file.size() => limits::METADATA.check_claim(len as usize + 1)?,
                parsed => return parsed.map_err(|error| error.context("in the header").at(Location::Byte(0))),
            }
            len = (len * 4).min(file.size());
        }
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let string = |input: &mut Cursor<'_>| Ok::<_, Error>(String::from_utf8_lossy(input.text()?).into_owned());
        let (mut input, mut header) = (Cursor(bytes), Self::default());
        if input.take(4)? == SEQUENCE_MAGIC {
            header.classes = Some([string(&mut input)?, string(&mut input)?]);
        }
        let compressed = input.byte()? != 0;
        header.block_compressed = header.classes.is_some() && input.byte()? != 0;
        header.codec = compressed.then(|| string(&mut input)).transpose()?;
        for _ in 0..input.u32()? {
            header.metadata.set(string(&mut input)?, string(&mut input)?);
        }
        header.sync = [0xff; SYNC_BYTES];
        header.sync[SYNC_ESCAPE.len()..].copy_from_slice(input.take(16)?);
        header.size = (bytes.len() - input.0.len()) as u64;
        Ok(header)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = if self.classes.is_some() { SEQUENCE_MAGIC } else { RCFILE_MAGIC }.to_vec();
        self.classes.iter().flatten().for_each(|class| write_text(class.as_bytes(), &mut bytes));
        bytes.push(self.codec.is_some().into());
        bytes.extend(self.classes.as_ref().map(|_| u8::from(self.block_compressed)));
        self.codec.iter().for_each(|codec| write_text(codec.as_bytes(), &mut bytes));
        bytes.extend(int_length(self.metadata.iter().count())?);
        self.metadata.iter().flat_map(<[_; 2]>::from).for_each(|text| write_text(text.as_bytes(), &mut bytes));
        bytes.extend(&self.sync[SYNC_ESCAPE.len()..]);
        Ok(bytes)
    }

    pub fn find_codec(&self, registry: &Registry) -> Result<Option<Arc<dyn Codec>>> {
        self.codec.as_deref().map(|name| Ok(registry.codec(name)?.1.clone())).transpose()
    }

    pub fn check_sync(&self, found: &[u8]) -> Result<()> {
        if found == self.sync { Ok(()) } else { Err(Error::malformed("the file is damaged: a sync mark is wrong")) }
    }

    /// Notes how to read the file, since neither format has a place for a schema.
    pub fn describe_as(&mut self, table: &Table) {
        self.metadata.set(COLUMNS_KEY, format!("{:#}", DataType::Struct(table.schema().clone())));
        self.metadata.set(SERDE_KEY, &table.definition().serde);
        self.metadata.extend(table.properties().iter().map(|(key, value)| (format!("{PROPERTY_PREFIX}{key}"), value)));
    }

    /// The table that [`describe_as`](Self::describe_as) noted, stored as `format`.
    pub fn described_table(&self, registry: &Registry, format: &str) -> Result<Option<TableDef>> {
        let Some(DataType::Struct(schema)) = self.metadata.parse(COLUMNS_KEY)? else { return Ok(None) };
        let properties =
            self.metadata.iter().filter_map(|(key, value)| Some((key.strip_prefix(PROPERTY_PREFIX)?, value)));
        let (serde, properties) = (self.metadata.require(SERDE_KEY)?.to_owned(), properties.collect());
        Ok(Some(TableDef { serde, properties, ..registry.stored_as(format, schema)? }))
    }
}
