//! The flags and subcommands.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueHint};

/// Hive's SerDes, file formats and HiveQL, with no JVM.
///
/// With no -e or -f, runs the script on standard input, or opens a prompt on a terminal.
#[derive(Parser)]
#[command(name = "hivelet", version)]
pub struct Arguments {
    /// Run these statements
    #[arg(short = 'e', value_name = "SQL", conflicts_with = "file", allow_hyphen_values = true)]
    pub sql: Option<String>,

    /// Run the statements in this file
    #[arg(short = 'f', value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub file: Option<PathBuf>,

    /// Run this file first
    #[arg(short = 'i', value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub init: Vec<PathBuf>,

    /// Print no timings and no progress
    #[arg(short = 'S', long, global = true)]
    pub silent: bool,

    /// Start in this database
    #[arg(long, value_name = "NAME")]
    pub database: Option<String>,

    /// Set a variable, for ${hivevar:KEY}
    #[arg(long, short = 'd', alias = "define", value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub hivevar: Vec<(String, String)>,

    /// Set a setting, as SET does
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value, global = true)]
    pub hiveconf: Vec<(String, String)>,

    /// Where the catalog and managed tables lie [default: hive.metastore.warehouse.dir, else $HIVELET_WAREHOUSE, else
    /// the user's data folder]
    #[arg(long, value_name = "DIR", global = true, value_hint = ValueHint::DirPath)]
    pub warehouse: Option<PathBuf>,

    /// Load formats and functions from this shared library, after those in ~/.config/hivelet/plugins
    #[arg(long, value_name = "PATH", global = true, value_hint = ValueHint::FilePath)]
    pub plugin: Vec<PathBuf>,

    /// Print rows as table, tsv, csv or jsonl [default: table on a terminal, else tsv, as Hive prints them]
    #[arg(long, value_name = "STYLE")]
    pub to: Option<String>,

    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the rows of files, whatever their format
    Cat(Cat),
    /// List, restore or delete what DROP, TRUNCATE and OVERWRITE have removed
    Trash {
        #[command(subcommand)]
        action: Option<TrashAction>,
    },
    /// Print a script that makes a shell complete hivelet's flags
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct Cat {
    /// The file
    pub path: PathBuf,

    /// Print rows as table, tsv, csv or jsonl [default: table on a terminal, else tsv]
    #[arg(long, value_name = "STYLE")]
    pub to: Option<String>,
}

#[derive(Subcommand)]
pub enum TrashAction {
    /// Show what the trash holds (the default)
    List,
    /// Put an entry back
    Restore {
        /// Its number in the list
        id: u64,
    },
    /// Delete all entries for good
    Empty,
}

impl Arguments {
    /// Exits with a message if they are wrong.
    pub fn from_process() -> Self {
        // Hive takes its long flags after one dash too, and many scripts give them so.
        let with_two_dashes = |word: OsString| match word.to_str() {
            Some(flag @ ("-hiveconf" | "-hivevar" | "-database" | "-define" | "-silent")) => format!("-{flag}").into(),
            _ => word,
        };
        Self::parse_from(std::env::args_os().map(with_two_dashes))
    }
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("there is no = in it")
}
