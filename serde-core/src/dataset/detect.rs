//! The format of one file: by its signature, else by what the inferences make of its start.

use std::io::Read;

use encoding_rs::{Encoding, UTF_8};

use super::{Layout, Listing, OpenOptions};
use crate::file::Lookahead;
use crate::infer::{Sample, records};
use crate::java::Charset;
use crate::{DataFile, Description, Error, ErrorKind, Format, OpenFile, Registry, Result, Schema, TableDef};
use crate::{guard, parallel};

const SAMPLE_BYTES: usize = 256 << 10;
/// A sample grows up to this size, until it has some lines.
const MAX_SAMPLE_BYTES: usize = 4 << 20;

/// The index and the layout of each file that is not empty.
pub(super) fn all(
    registry: &Registry,
    listing: &Listing,
    options: &OpenOptions,
    threads: usize,
) -> Result<Vec<(usize, Layout)>> {
    let chosen = options.format.as_deref().map(|name| registry.file_format(name)).transpose()?;
    let lookahead = Lookahead::default();
    let listed = |index: usize| listing.files().get(index).map(|(file, _)| (file, false));
    let detect = |index: usize, first: Option<&TableDef>| {
        let file = &listing.files()[index].0;
        options.control.check()?;
        let found = guard::decoding(|| {
            Detector { registry, options, chosen, file, first }.layout(|| lookahead.open(index, listed))
        });
        Ok(found.map_err(|error| error.in_file(file.name()))?.map(|layout| (index, layout)))
    };
    let mut indexes = (0..listing.files().len()).filter(|&index| listing.files()[index].0.size() > 0);
    let first: Result<_> = indexes.by_ref().find_map(|index| detect(index, None).transpose()).transpose();
    let Some(first) = first? else { return Ok(Vec::new()) };
    let others = parallel::map(threads, indexes.collect(), |index| detect(index, Some(&first.1.description.table)));
    [Ok(first)].into_iter().chain(others.into_iter().filter_map(Result::transpose)).collect()
}

struct Detector<'a> {
    registry: &'a Registry,
    options: &'a OpenOptions,
    chosen: Option<&'a Format>,
    file: &'a DataFile,
    first: Option<&'a TableDef>,
}

impl Detector<'_> {
    fn layout(&self, open: impl FnOnce() -> Result<OpenFile>) -> Result<Option<Layout>> {
        let registry = self.registry;
        if let Some(table) = &self.options.table {
            return Ok(Some(self.finished(Description::by_name(table.clone()))));
        }
        let file = open()?;
        let named = self.chosen.or_else(|| registry.split_extension(file.name()).0);
        let container = registry.recognize(&file);
        // An extension may be wrong about a file that says what it is.
        let claimed = if container.is_some() { self.chosen } else { named };
        if let Some(Format { name, container: Some((input, _)), .. }) = claimed
            && registry.input_format(input)?.1.recognizes(&file) == Some(false)
        {
            return Err(Error::malformed(format!("the file is cut short or damaged, or is not {name}")));
        }
        let Some((input_name, input)) = container else {
            let codec = registry.codec_of(&file).map(|(name, _)| name.to_owned());
            let has_inference = |format: &&Format| registry.inference(&format.serde).is_some();
            let chosen = self.chosen.or(named.filter(|format| !has_inference(format)));
            let format = chosen.map_or_else(|| registry.default_format(), Ok)?;
            let mut table = self.with_options(registry.stored_as(&format.name, Schema::default())?);
            let (text, is_whole) = self.start_of_text(&file, &mut table)?;
            return self.infer(
                Description { table, codec, ..Description::default() },
                chosen,
                named,
                (text, is_whole),
                true,
            );
        };
        let plain = || registry.stored_as(registry.container_name(input_name), Schema::default());
        let mut description = match registry.describe(&file) {
            Ok(Some(description)) => description,
            Err(error) if error.kind() != ErrorKind::Invalid || self.options.schema.is_none() => return Err(error),
            _ => Description { table: plain()?, ..Description::default() },
        };
        if !description.table.schema.is_empty() || description.by_name {
            return Ok(Some(self.finished(description)));
        } else if !input.own_serdes().is_empty() {
            return self.declared(description).map(Some);
        }
        description.table = self.with_options(description.table);
        let start = records::first_lines(registry.resolve(&description.table)?, &file.clone().into(), SAMPLE_BYTES)?;
        let chosen = self.chosen.filter(|format| format.container.is_none());
        chosen.into_iter().for_each(|format| description.table.serde = format.serde.clone());
        self.infer(description, chosen, chosen, start, false)
    }

    /// Asks the inference of the `chosen` format, or else each, the last that was added first.
    fn infer(
        &self,
        known: Description,
        chosen: Option<&Format>,
        named: Option<&Format>,
        (text, is_whole): (Vec<u8>, bool),
        is_text_file: bool,
    ) -> Result<Option<Layout>> {
        let registry = self.registry;
        let expected = named.and_then(|format| registry.entries().inferences.get(&format.serde)).map(|(name, _)| name);
        if chosen.is_some() && expected.is_none() {
            return self.declared(known).map(Some);
        } else if is_whole && text.trim_ascii().is_empty() {
            return Ok(None);
        }
        let serde = chosen.map(|format| format.serde.clone()).unwrap_or_default();
        let table = TableDef { schema: self.options.schema.clone().unwrap_or_default(), serde, ..known.table };
        let name = registry.split_extension(self.file.name()).2.rsplit('/').next().unwrap_or_default().to_owned();
        let first = self.first.cloned();
        let mut sample = Sample { name, text, is_whole, is_text_file, is_expected: false, table, first };
        for (name, inference) in registry.entries().inferences.iter().rev() {
            sample.is_expected = Some(name) == expected;
            if (sample.is_expected || chosen.is_none())
                && let Some(mut description) = inference.detect(&sample)?
            {
                if description.table.serde.is_empty() {
                    description.table.serde = name.to_owned();
                }
                description.codec = known.codec;
                return Ok(Some(Layout { description, inference: Some(name.into()), file: self.file.name().into() }));
            }
        }
        Err(Error::malformed(
            "the file is in no known format, or is damaged. If it is text in UTF-16, say so with --encoding; \
             if a plugin reads it, load that with --plugin",
        ))
    }

    /// The start of a text file in UTF-8, and whether it is all. A byte-order mark gives `table` its encoding.
    fn start_of_text(&self, file: &OpenFile, table: &mut TableDef) -> Result<(Vec<u8>, bool)> {
        let mut stream: Box<dyn Read> = match self.registry.codec_of(file) {
            Some((_, codec)) => codec.decoder(Box::new(file.stream(0)))?,
            None => Box::new(file.stream(0)),
        };
        let (mut bytes, mut is_whole) = (Vec::new(), false);
        while !is_whole && bytes.len() < MAX_SAMPLE_BYTES && memchr::memchr2_iter(b'\n', b'\r', &bytes).count() < 20 {
            is_whole = stream.by_ref().take(SAMPLE_BYTES as u64).read_to_end(&mut bytes)? < SAMPLE_BYTES;
        }
        let marked = Encoding::for_bom(&bytes);
        if let Some((encoding, _)) = marked.filter(|(encoding, _)| *encoding != UTF_8) {
            table.properties.set(Charset::PROPERTY, encoding.name());
        }
        bytes.drain(..marked.map_or(0, |(_, length)| length));
        let text = match Charset::of(&table.properties)? {
            charset if charset == Charset::UTF_8 => bytes,
            charset => charset.decode(&bytes).into_owned().into_bytes(),
        };
        Ok((text, is_whole))
    }

    fn with_options(&self, mut table: TableDef) -> TableDef {
        table.properties.extend(self.options.properties.iter());
        table.settings.extend(self.options.settings.iter());
        table
    }

    fn finished(&self, mut description: Description) -> Layout {
        description.table = self.with_options(description.table);
        Layout { description, inference: None, file: self.file.name().into() }
    }

    /// The layout of a format that can only be told its columns.
    fn declared(&self, mut description: Description) -> Result<Layout> {
        description.table.schema = self.options.schema.clone().ok_or_else(|| {
            let format = self.registry.format_name(&description.table);
            Error::invalid(format!(
                "the columns of {format} files cannot be inferred; give them with --schema or --ddl"
            ))
        })?;
        Ok(self.finished(description))
    }
}
