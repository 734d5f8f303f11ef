//! The interactive prompt.

mod completion;

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;

use completion::Assistant;
use hivelet_engine::Session;
use hivelet_serde::{Error, Result};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use crate::console::{Console, report, say};

const HISTORY_ENTRIES: usize = 10_000;

const HELP: &str = "\
SELECT * FROM 'orders.csv' LIMIT 10;       query files with no DDL
CREATE EXTERNAL TABLE t (id INT, ...) STORED AS PARQUET LOCATION 'folder';
SHOW TABLES; SHOW FORMATS; SHOW FUNCTIONS; see what there is
DESCRIBE t; DESCRIBE FUNCTION substr;      see more of one
SET -v;                                    list the settings
SOURCE script.hql;                         run a script
!ls                                        run a program
Tab completes, Up and Ctrl-R recall, Ctrl-C cancels, and Ctrl-D or quit leaves.";

pub fn run(session: &mut Session, console: &mut Console) -> Result<()> {
    let config = Config::builder().completion_type(CompletionType::List).history_ignore_space(true);
    let config = config.max_history_size(HISTORY_ENTRIES).map_err(Error::invalid)?.build();
    let mut editor: Editor<Assistant, FileHistory> = Editor::with_config(config).map_err(Error::invalid)?;
    // The prompt works without a history file, so failing to keep one is no error.
    let folder =
        crate::sql::data_folder().filter(|folder| DirBuilder::new().recursive(true).mode(0o700).create(folder).is_ok());
    let history = folder.map(|folder| folder.join("history"));
    history.iter().for_each(|file| drop(editor.load_history(file)));

    let version = env!("CARGO_PKG_VERSION");
    say(format_args!("hivelet {version}. End a statement with ';'. Type help for more, or quit to leave."));
    while !session.has_quit() {
        editor.set_helper(Some(Assistant::new(session.names().unwrap_or_default().into_iter().collect())));
        let shows_database =
            session.get("hive.cli.print.current.db").is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
        let prompt =
            if shows_database { format!("hivelet ({})> ", session.database()) } else { "hivelet> ".to_owned() };
        let statements = match editor.readline(&prompt) {
            Ok(statements) => statements,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(Error::invalid(error)),
        };
        if editor.add_history_entry(hivelet_serde::Url::hide_credentials(&statements)).is_ok_and(|added| added) {
            history.iter().for_each(|file| drop(editor.append_history(file)));
        }
        if statements.trim().trim_end_matches(';').eq_ignore_ascii_case("help") {
            say(format_args!("{HELP}"));
        } else if let Err(error) = console.watch(|console| session.run(&statements, console)) {
            report(&error);
        }
    }
    Ok(())
}
