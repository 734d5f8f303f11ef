//! `hivelet cat`, `schema` and `convert`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use hivelet_engine::Session;
use hivelet_formats::{Input, Output, Reader};
use hivelet_serde::{Control, Error, Registry, Result};

use crate::arguments::{Arguments, Cat, Convert, Reading, Selection};
use crate::console::{cancel_on_interrupt, outcome, say};
use crate::print::{Printer, Style, stdout, visible_text};
use crate::progress::Progress;
use crate::sql::set_variables;

/// The path that stands for standard input or output.
const STANDARD: &str = "-";

/// What the three commands share.
pub struct Files<'a> {
    arguments: &'a Arguments,
    registry: Registry,
    control: Control,
    progress: Progress,
}

impl<'a> Files<'a> {
    pub fn new(arguments: &'a Arguments, registry: Registry) -> Self {
        let control = Control::default();
        Self { arguments, registry, progress: Progress::new(!arguments.silent, control.clone()), control }
    }

    pub fn cat(&self, Cat { paths, to, selection, reading }: &Cat) -> Result<()> {
        let style = Style::choose(to.as_deref().or(self.arguments.to.as_deref()), &self.registry)?;
        let reader = self.open(selection.apply(self.input(paths, reading)?))?;
        if !reader.schema().is_empty() {
            let header =
                self.arguments.hiveconf.iter().any(|(key, value)| key == "hive.cli.print.header" && value == "true");
            let mut printer = Printer::new(&style, reader.schema(), header)?;
            reader.for_each(|block| printer.print(block))?;
            printer.finish()?;
        }
        say_notes(&reader);
        Ok(())
    }

    pub fn schema(&self, path: &PathBuf, reading: &Reading) -> Result<()> {
        let reader = self.open(self.input(std::slice::from_ref(path), reading)?)?;
        let ddl = reader.ddl()?;
        io::stdout().write_all(if io::stdout().is_terminal() { visible_text(&ddl) } else { ddl }.as_bytes())?;
        say_notes(&reader);
        Ok(())
    }

    pub fn convert(&self, convert: &Convert) -> Result<()> {
        let output = self.output(convert)?;
        output.check()?;
        let started = std::time::Instant::now();
        let reader = self.open(convert.selection.apply(self.input(&convert.inputs, &convert.reading)?))?;
        // Until here there was nothing to clean up.
        cancel_on_interrupt(self.control.clone());
        if convert.output != Path::new(STANDARD) {
            self.progress.show();
        }
        let written = reader.write_to(output);
        self.progress.hide();
        let rows = written?.rows;
        say_notes(&reader);
        if !self.arguments.silent {
            say(format_args!("{}", outcome(None, Some(rows), started.elapsed())));
        }
        Ok(())
    }

    fn open(&self, input: Input) -> Result<Reader> {
        self.progress.show();
        let reader = input.open();
        self.progress.hide();
        reader
    }

    fn input(&self, paths: &[PathBuf], reading: &Reading) -> Result<Input> {
        let mut input = match paths {
            [only] if only == Path::new(STANDARD) => Input::stream("standard input", io::stdin()),
            _ => Input::paths(paths.iter().map(|path| if path == STANDARD { Path::new("/dev/stdin") } else { path })),
        };
        input = input.registry(self.registry.clone()).control(self.control.clone());
        input = self.arguments.hiveconf.iter().fold(input, |input, (key, value)| input.setting(key, value));
        input = reading.properties().iter().fold(input, |input, (key, value)| input.property(key, value));
        input = reading.from.iter().fold(input, |input, format| input.format(format));
        if let Some(columns) = &reading.schema {
            input = input.schema(columns.parse().map_err(|error: Error| error.context("in --schema"))?);
        }
        if let Some(path) = &reading.ddl {
            let declared = || {
                // Nothing is run, so the warehouse is never touched.
                let mut session = Session::new(self.registry.clone(), std::env::temp_dir())?;
                set_variables(&mut session, self.arguments)?;
                session.declared_table(&std::fs::read_to_string(path)?)
            };
            let (table, partition_columns) = declared().map_err(|error| error.in_file(path.display()))?;
            input = input.table(table, partition_columns);
        }
        Ok(input)
    }

    fn output(&self, convert: &Convert) -> Result<Output> {
        let mut output = match convert.to.as_ref().or(self.arguments.to.as_ref()) {
            Some(format) if convert.output == Path::new(STANDARD) => Output::stream(stdout()?, format),
            None if convert.output == Path::new(STANDARD) => {
                return Err(Error::invalid("say which format to print with --to"));
            }
            Some(format) => Output::path(&convert.output).format(format),
            None => Output::path(&convert.output),
        };
        output =
            output.registry(self.registry.clone()).partition_by(&convert.partition_by).overwrite(convert.overwrite);
        output = convert.compression.iter().fold(output, |output, codec| output.compression(codec));
        output = convert.file_size.into_iter().fold(output, Output::file_size);
        Ok(convert.out_property.iter().fold(output, |output, (key, value)| output.property(key, value)))
    }
}

fn say_notes(reader: &Reader) {
    reader.notes().iter().for_each(|note| say(format_args!("note: {note}")));
}

impl Selection {
    fn apply(&self, input: Input) -> Input {
        let input = if self.columns.is_empty() { input } else { input.columns(&self.columns) };
        self.limit.into_iter().fold(input, Input::limit)
    }
}

impl Reading {
    /// The properties that the flags stand for.
    fn properties(&self) -> Vec<(String, String)> {
        let header = self.header_line.or(self.header.then_some(1)).or(self.no_header.then_some(0));
        let named = [
            ("field.delim", self.delimiter.map(String::from)),
            ("skip.header.line.count", header.map(|line| line.to_string())),
            ("serialization.encoding", self.encoding.clone()),
            (hivelet_serde::infer::DATE_ORDER, self.date_order.clone()),
            ("csv.decimal.separator", self.decimal_separator.clone()),
            ("xmlinput.start", self.record.as_ref().map(|name| format!("<{name}"))),
            ("xmlinput.end", self.record.as_ref().map(|name| format!("</{name}>"))),
        ];
        let named = named.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
        named.chain(self.property.iter().cloned()).collect()
    }
}
