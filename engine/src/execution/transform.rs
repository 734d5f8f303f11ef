//! TRANSFORM: one thread writes rows to a child process while another reads what it prints.

use std::fs;
use std::io::{ErrorKind as Io, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};

use hivelet_serde::{
    Block, DataFile, Error, ErrorKind, Field, ReadRequest, Result, Scan, Schema, Table, Value, parallel,
};
use tempfile::TempDir;

use super::stream::{Batcher, Sink};
use super::{Context, Options};
use crate::plan::{Plan, RowFormat, Transform};

/// How much of the command's output is decoded at a time.
const CHUNK_BYTES: u64 = 1 << 20;

pub fn execute(context: &Context, input: &Plan, transform: &Transform, sink: Sink) -> Result<()> {
    let name = format!("the TRANSFORM command {:?}", transform.command);
    let words = split_words(&transform.command);
    let (program, arguments) = words.split_first().ok_or_else(|| Error::invalid(format!("{name} is empty")))?;
    let columns =
        input.types().into_iter().enumerate().map(|(index, data_type)| Field::new(format!("_c{index}"), data_type));
    // With no ROW FORMAT, Hive writes nested values as JSON and lets a string hold tabs, so no SerDe serves.
    let format = &transform.input_format;
    let is_default = format.serde.is_none() && format.properties.len() == 1 && format.properties.values().eq(["\t"]);
    let written = (!is_default).then(|| table(context, format, columns.collect())).transpose()?;
    let read = table(context, &transform.output_format, transform.output.clone())?;
    let (mut command, _folder) = command(&context.options, program)?;
    let child = command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = child.map_err(|error| Error::from(error).context(format!("cannot start {name}")))?;
    let (stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");

    let (fed, yielded) = std::thread::scope(|scope| {
        let feeder = std::thread::Builder::new().stack_size(parallel::STACK_BYTES);
        let feeder = feeder.spawn_scoped(scope, || feed(context, input, written.as_ref(), stdin));
        let yielded = yield_output(context, stdout, &read, &name, sink);
        if yielded.is_err() {
            // This also frees the feeder. It fails only if the child has already gone.
            let _ = child.kill();
        }
        let join = |feeder: std::thread::ScopedJoinHandle<_>| {
            feeder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        (feeder.map_err(Error::from).and_then(join), yielded)
    });
    let status = child.wait()?;
    let mut rest = yielded?;
    // A command such as `head` may stop reading once it has enough.
    fed.or_else(|error| if error.kind() == ErrorKind::Io(Io::BrokenPipe) { Ok(()) } else { Err(error) })?;
    if !status.success() {
        return Err(Error::invalid(format!("{name} failed: {status}")));
    }
    rest.flush()
}

/// As on a cluster, the program sees `a.b` as `$a_b`, and runs among executable copies of any added files.
fn command(options: &Options, program: &str) -> Result<(Command, Option<TempDir>)> {
    let (mut command, mut folder) = (Command::new(program), None);
    if !options.added_files.is_empty() {
        let folder = folder.insert(TempDir::new_in(&options.spill_dir)?).path();
        for file in &options.added_files {
            let copy = folder.join(file.file_name().unwrap_or_default());
            let copied = match file.is_dir() {
                true => std::os::unix::fs::symlink(file, &copy),
                false => {
                    fs::copy(file, &copy).and_then(|_| fs::set_permissions(&copy, fs::Permissions::from_mode(0o700)))
                }
            };
            copied.map_err(|error| Error::from(error).in_file(file.display()))?;
        }
        if program.contains('/') || folder.join(program).is_file() {
            let beside = Some(folder.join(program)).filter(|path| path.is_file());
            command = Command::new(beside.map_or_else(|| std::path::absolute(program), Ok)?);
        }
        command.current_dir(folder);
    }
    let variable = |(name, value)| (str::replace(name, |c: char| !c.is_ascii_alphanumeric(), "_"), value);
    command.envs(options.settings.iter().map(variable));
    Ok((command, folder))
}

/// Splits at spaces outside quotes, as Hive does. No shell is involved.
fn split_words(command: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for character in command.chars() {
        match (character, quote) {
            ('\'' | '"', None) => (quote, _) = (Some(character), word.get_or_insert_default()),
            _ if quote == Some(character) => quote = None,
            (' ', None) => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    words
}

fn table(context: &Context, format: &RowFormat, schema: Schema) -> Result<Table> {
    let registry = &context.registry;
    let mut definition = registry.stored_as(&registry.default_format()?.name, schema)?;
    definition.serde = format.serde.clone().unwrap_or(definition.serde);
    registry.resolve(&format.properties.iter().fold(definition, |definition, (key, value)| definition.with(key, value)))
}

/// Writes a line for each row, with the SerDe of `table` if there is one.
fn feed(context: &Context, input: &Plan, table: Option<&Table>, mut stdin: ChildStdin) -> Result<()> {
    let encode = |block: Block| {
        let (mut text, mut serde) = (Vec::new(), table.map(Table::serde).transpose()?);
        for row in block.rows() {
            match &mut serde {
                Some(serde) => serde.serialize(row, &mut text)?,
                None => row.values().enumerate().for_each(|(index, value)| {
                    text.extend((index > 0).then_some(b'\t'));
                    match value {
                        Value::Null => text.extend(b"\\N"),
                        Value::String(bytes) => text.extend(bytes),
                        _ => value.write_text(&mut text),
                    }
                }),
            }
            text.push(b'\n');
        }
        Ok(text)
    };
    context.run(input, encode, |text| Ok(stdin.write_all(&text)?))
}

/// Yields the command's output, but for a last batch that waits until the command is known to have succeeded.
fn yield_output<'a, 's>(
    context: &'a Context,
    mut stdout: ChildStdout,
    table: &Table,
    name: &str,
    sink: Sink<'s>,
) -> Result<Batcher<'a, 's>> {
    let (mut batcher, mut text) = (Batcher::new(context, sink), Vec::new());
    loop {
        context.check_cancelled()?;
        let count = stdout.by_ref().take(CHUNK_BYTES).read_to_end(&mut text)?;
        let old = text.len() - count;
        let line_end = text[old..].iter().rposition(|&byte| byte == b'\n').map(|at| old + at + 1);
        if let Some(end) = if count == 0 { Some(old) } else { line_end } {
            let rest = text.split_off(end);
            let lines = DataFile::memory(format!("the output of {name}"), std::mem::replace(&mut text, rest));
            parallel::for_each(&Scan::new([lines], ReadRequest::new(table.clone())), 1, |block| batcher.push(&block))?;
        } else if text.len() > hivelet_serde::MAX_RECORD_BYTES {
            return Err(Error::limit(format!("{name} printed a line that is longer than a record may be")));
        }
        if count == 0 {
            return Ok(batcher);
        }
    }
}
