//! An input or output format across the boundary.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::abi::{Func, garbled};
use super::reading::{Read, RequestPort, TablePort, relay};
use super::wire::{Blob, wire_struct};
use crate::guard::lock;
use crate::{
    Block, DataFile, Description, Encoder, FileEncoder, InputFormat, Location, OpenFile, OutputFormat, ReadAt,
};
use crate::{ReadRequest, Registry, Result, Sink, Split, Splits, Table, TableDef, WriteOptions};

/// Gives a file's next split, with its size.
type NextSplit = Func<(), Option<(u64, Read<()>)>>;

wire_struct! {
    struct FilePort {
        name: String,
        size: u64,
        read: Func<(u64, u64), Blob>,
    }

    pub struct InputPort {
        own_serdes: Vec<&'static str>,
        names_columns: bool,
        prepare: Func<TableDef, TableDef>,
        recognizes: Func<FilePort, Option<bool>>,
        describe: Func<FilePort, Option<Description>>,
        locate: Func<(FilePort, TablePort, Location), Location>,
        splits: Func<(FilePort, RequestPort), NextSplit>,
    }

    pub struct OutputPort {
        separates_by_lines: bool,
        encoder: Func<(TablePort, WriteOptions), EncoderPort>,
    }

    /// Chunks stay on the encoder's side, and are known by number.
    struct EncoderPort {
        chunk_size: usize,
        suffix: String,
        encode: Func<Vec<Block>, u64>,
        /// Takes a function that writes its payload, or flushes.
        start: Func<Func<bool, ()>, StartedPort>,
    }

    /// A file that is being written.
    struct StartedPort {
        append: Func<u64, ()>,
        held_bytes: Func<(), usize>,
        release: Func<(), ()>,
        finish: Func<(), ()>,
    }
}

impl FilePort {
    fn export(file: &OpenFile) -> Self {
        let (name, size, file) = (file.name().to_owned(), file.size(), file.clone());
        Self { name, size, read: Func::new(move |(offset, len), _| file.read(offset, len).map(Blob)) }
    }

    fn open(self) -> Result<OpenFile> {
        let port = Arc::new(self);
        DataFile::new(port.name.clone(), port.size, move || Ok(port.clone())).open()
    }
}

impl ReadAt for FilePort {
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        io::Read::read_exact(&mut self.read.call((offset, buffer.len() as u64))?.0.as_slice(), buffer)
    }
}

impl InputPort {
    pub fn export(input: &Arc<dyn InputFormat>, registry: &Registry) -> Self {
        let [for_prepare, for_recognizes, for_describe, for_locate, for_splits] = [(); 5].map(|()| input.clone());
        let (registry, for_files) = (registry.clone(), registry.clone());
        let splits = Func::new(move |(file, request): (FilePort, RequestPort), _| {
            let reading = Arc::new(request.import(None));
            let splits = Mutex::new(for_splits.splits(file.open()?, &reading.request)?);
            Ok(Func::new(move |(), _| {
                let Some(Split { bytes, read, .. }) = lock(&splits).next().transpose()? else { return Ok(None) };
                let (reading, read) = (reading.clone(), Mutex::new(Some(read)));
                Ok(Some((
                    bytes,
                    Func::new(move |((), emit), _| Ok(reading.run(&emit, lock(&read).take().ok_or_else(garbled)?))),
                )))
            }))
        });
        Self {
            own_serdes: input.own_serdes().iter().map(|&name| &*name.to_owned().leak()).collect(),
            names_columns: input.names_columns(),
            prepare: Func::new(move |mut table, _| for_prepare.prepare_with(&mut table, &for_files).map(|()| table)),
            recognizes: Func::new(move |file: FilePort, _| Ok(for_recognizes.recognizes(&file.open()?))),
            describe: Func::new(move |file: FilePort, _| for_describe.describe(&file.open()?, &registry)),
            locate: Func::new(move |(file, table, at): (FilePort, TablePort, _), _| {
                for_locate.locate(&file.open()?, &table.import(), at)
            }),
            splits,
        }
    }
}

impl InputFormat for InputPort {
    fn splits(&self, file: OpenFile, request: &Arc<ReadRequest>) -> Result<Splits> {
        let next = self.splits.call((FilePort::export(&file), RequestPort::export(request)))?;
        let split = |(bytes, read)| {
            Split::new(bytes, move |output| {
                relay(&read, (), &[], output).and_then(|outcome| output.absorb(outcome, |place| place))
            })
        };
        Ok(Box::new(std::iter::from_fn(move || next.call(()).map(|next| next.map(split)).transpose())))
    }

    fn own_serdes(&self) -> &[&str] {
        &self.own_serdes
    }

    fn names_columns(&self) -> bool {
        self.names_columns
    }

    fn prepare(&self, table: &mut TableDef) -> Result<()> {
        self.prepare.call(table.clone()).map(|prepared| *table = prepared)
    }

    fn recognizes(&self, file: &OpenFile) -> Option<bool> {
        self.recognizes.call(FilePort::export(file)).ok()?
    }

    fn describe(&self, file: &OpenFile, _: &Registry) -> Result<Option<Description>> {
        self.describe.call(FilePort::export(file))
    }

    fn locate(&self, file: &OpenFile, table: &Table, location: Location) -> Result<Location> {
        self.locate.call((FilePort::export(file), TablePort::export(table), location))
    }
}

impl OutputPort {
    pub fn export(output: &Arc<dyn OutputFormat>) -> Self {
        let (separates_by_lines, output) = (output.separates_by_lines(), output.clone());
        let encoder = move |(table, options): (TablePort, _), _: &[u8]| {
            output.encoder(&table.import(), &options).map(EncoderPort::export)
        };
        Self { separates_by_lines, encoder: Func::new(encoder) }
    }
}

impl OutputFormat for OutputPort {
    fn encoder(&self, table: &Table, options: &WriteOptions) -> Result<FileEncoder> {
        self.encoder.call((TablePort::export(table), options.clone())).map(FileEncoder::new)
    }

    fn separates_by_lines(&self) -> bool {
        self.separates_by_lines
    }
}

impl EncoderPort {
    fn export(FileEncoder(encoder): FileEncoder) -> Self {
        let (chunk_size, suffix) = (encoder.chunk_size(), encoder.suffix().to_owned());
        let shared = Arc::new((encoder, Mutex::new(BTreeMap::new()), AtomicU64::new(0)));
        let for_encode = shared.clone();
        let encode = Func::new(move |blocks: Vec<Block>, _| {
            let (encoder, chunks, count) = &*for_encode;
            let (chunk, number) = (encoder.encode(&blocks)?, count.fetch_add(1, Ordering::Relaxed));
            lock(chunks).insert(number, chunk);
            Ok(number)
        });
        let start = Func::new(move |sink, _| {
            let file = Arc::new(Mutex::new(Some(shared.0.start(Box::new(SinkProxy(sink)))?)));
            let [append, held, release, finish] = [(); 4].map(|()| (shared.0.clone(), file.clone()));
            let shared = shared.clone();
            Ok(StartedPort {
                append: Func::new(move |number, _| {
                    let chunk = lock(&shared.1).remove(&number).ok_or_else(garbled)?;
                    append.0.append(lock(&append.1).as_mut().ok_or_else(garbled)?, chunk)
                }),
                held_bytes: Func::new(move |(), _| Ok(held.0.held_bytes(lock(&held.1).as_ref().ok_or_else(garbled)?))),
                release: Func::new(move |(), _| release.0.release(lock(&release.1).as_mut().ok_or_else(garbled)?)),
                finish: Func::new(move |(), _| finish.0.finish(lock(&finish.1).take().ok_or_else(garbled)?)),
            })
        });
        Self { chunk_size, suffix, encode, start }
    }
}

impl Encoder for EncoderPort {
    type Chunk = u64;
    type File = StartedPort;

    fn start(&self, sink: Sink) -> Result<Self::File> {
        let sink = Mutex::new(sink);
        self.start.call(Func::new(move |flush, bytes| {
            Ok(if flush { lock(&sink).flush() } else { lock(&sink).write_all(bytes) }?)
        }))
    }

    fn encode(&self, blocks: &[Block]) -> Result<u64> {
        self.encode.call(blocks.to_vec())
    }

    fn append(&self, file: &mut Self::File, chunk: u64) -> Result<()> {
        file.append.call(chunk)
    }

    fn held_bytes(&self, file: &Self::File) -> usize {
        file.held_bytes.call(()).unwrap_or(0)
    }

    fn release(&self, file: &mut Self::File) -> Result<()> {
        file.release.call(())
    }

    fn finish(&self, file: Self::File) -> Result<()> {
        file.finish.call(())
    }

    fn chunk_size(&self) -> usize {
        self.chunk_size
    }

    fn suffix(&self) -> &str {
        &self.suffix
    }
}

struct SinkProxy(Func<bool, ()>);

impl Write for SinkProxy {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.call_with(false, bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(self.0.call(true)?)
    }
}
