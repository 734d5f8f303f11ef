//! The commands of Hive's command line.

use std::io::Read;
use std::process::Stdio;

use hivelet_parser::ast::{Command, Resource};
use hivelet_serde::{Error, Result};

use super::{List, Run};
use crate::session::WAREHOUSE_DIR;
use crate::warehouse::{absolute, files};

impl Run<'_> {
    pub(super) fn command(&mut self, command: &Command) -> Result<()> {
        self.summary.command = true;
        match command {
            Command::Set(name, value) => {
                let elsewhere =
                    || absolute(value).is_ok_and(|path| files::real(&path) != self.session.warehouse.root());
                if name == WAREHOUSE_DIR && elsewhere() {
                    self.output
                        .notice(&format!("{name} stays as it is: a session has one warehouse, chosen as it starts"));
                    return Ok(());
                }
                self.session.set(name, value)
            }
            Command::Get(name) => self.show_setting(name),
            Command::ListSettings(with_defaults) => {
                let all = self.session.settings.all(*with_defaults);
                self.print_lines(List::lines(&["set"], all.iter().map(|(name, value)| format!("{name}={value}"))))
            }
            Command::Reset(names) => {
                self.session.settings.reset(names);
                Ok(())
            }
            Command::Source(path) => self.session.source(&absolute(path)?, self.output),
            Command::Shell(line) => self.shell(line),
            Command::Dfs(words) => self.dfs(words),
            Command::Add(kind, paths) => paths.iter().try_for_each(|path| self.add_resource(*kind, path)),
            Command::Delete(kind, paths) => {
                let named = |path: &str| {
                    paths.iter().any(|given| given == path || absolute(given).is_ok_and(|given| given == *path))
                };
                self.session.resources.retain(|(known, path)| known != kind || !(paths.is_empty() || named(path)));
                Ok(())
            }
            Command::List(kind) => {
                let paths = self.session.resources.iter().filter(|(known, _)| known == kind).map(|(_, path)| path);
                self.print(List::lines(&["resource"], paths))
            }
            Command::AddPlugin(path) => self.session.registry.load_plugin(absolute(path)?),
            Command::Reload => Ok(()),
            Command::Quit => {
                self.session.quit = true;
                Ok(())
            }
        }
    }

    fn show_setting(&mut self, name: &str) -> Result<()> {
        let text = match self.session.get(name).or_else(|| self.session.get(&format!("hivevar:{name}"))) {
            Some(value) => format!("{name}={value}"),
            None if name.contains(':') => return Err(Error::invalid(format!("{name} is undefined"))),
            None => format!("{name} is undefined"),
        };
        self.print_lines(List::lines(&["set"], [text]))
    }

    /// Only a file is ever used, so a jar or an archive need not exist.
    fn add_resource(&mut self, kind: Resource, text: &str) -> Result<()> {
        let mut path = text.to_owned();
        if kind == Resource::File {
            let local = absolute(text)?;
            files::open(&local)?;
            path = local.display().to_string();
        }
        self.session.resources.retain(|known| *known != (kind, path.clone()));
        self.session.resources.push((kind, path));
        Ok(())
    }

    /// As in Hive, the words go to the program as they are, with no shell between.
    fn shell(&mut self, line: &str) -> Result<()> {
        let mut words = line.split_whitespace();
        let program = words.next().ok_or_else(|| Error::invalid("! needs a command"))?;
        let failed = |error| Error::from(error).context(format!("cannot run {program}"));
        let mut command = std::process::Command::new(program);
        let mut child = command.args(words).stdin(Stdio::null()).stdout(Stdio::piped()).spawn().map_err(failed)?;
        let copied = child.stdout.take().map_or(Ok(()), |output| self.copy_out(output));
        if copied.is_err() {
            let _ = child.kill();
        }
        let status = child.wait().map_err(failed)?;
        copied.and_then(|()| self.session.control.check())?;
        if status.success() { Ok(()) } else { Err(Error::invalid(format!("{program} failed with {status}"))) }
    }

    /// Sends all of `input` to the output.
    pub(super) fn copy_out(&mut self, mut input: impl Read) -> Result<()> {
        let mut buffer = vec![0; 64 << 10];
        loop {
            self.session.control.check()?;
            match input.read(&mut buffer)? {
                0 => return Ok(()),
                len => self.output.text(&buffer[..len])?,
            }
        }
    }
}
