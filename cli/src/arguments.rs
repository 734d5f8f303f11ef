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
    /// Print the format of files, and the DDL of a table that reads them
    Schema {
        /// A file, a folder or a glob, or - for standard input
        path: PathBuf,

        #[command(flatten)]
        reading: Reading,
    },
    /// Write the rows of files in another format
    Convert(Box<Convert>),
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
    /// Files, folders or globs, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,

    /// Print rows as table, tsv, csv, jsonl or any other format [default: table on a terminal, else tsv]
    #[arg(long, value_name = "STYLE")]
    pub to: Option<String>,

    #[command(flatten)]
    pub selection: Selection,

    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Convert {
    /// Files, folders or globs, or - for standard input
    #[arg(value_name = "IN", required = true)]
    pub inputs: Vec<PathBuf>,

    /// A file such as rows.parquet or rows.csv.gz, a folder, or - for standard output
    #[arg(value_name = "OUT")]
    pub output: PathBuf,

    /// The format to write [default: that of OUT's extension]
    #[arg(long, value_name = "FORMAT")]
    pub to: Option<String>,

    /// The codec to write with, or none
    #[arg(long, value_name = "CODEC")]
    pub compression: Option<String>,

    /// Write a folder, with a key=value folder in it for each value of these columns
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    pub partition_by: Vec<String>,

    /// Write a folder of files of about this size, such as 128MB
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub file_size: Option<u64>,

    /// Set a property of the table that is written
    #[arg(long, short = 'o', value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub out_property: Vec<(String, String)>,

    /// Replace OUT if it exists
    #[arg(long)]
    pub overwrite: bool,

    #[command(flatten)]
    pub selection: Selection,

    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Selection {
    /// Read only these columns, in this order
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub columns: Vec<String>,

    /// Read only this many rows
    #[arg(long, short = 'n', value_name = "N")]
    pub limit: Option<u64>,
}

#[derive(Args)]
#[command(next_help_heading = "Reading (what is not given is found from the data)")]
pub struct Reading {
    /// The format
    #[arg(long, value_name = "FORMAT")]
    pub from: Option<String>,

    /// The columns, such as "id INT, tags ARRAY<STRING>"
    #[arg(long, value_name = "COLUMNS")]
    pub schema: Option<String>,

    /// A file whose CREATE TABLE gives the columns, the SerDe and its properties
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "schema"], value_hint = ValueHint::FilePath)]
    pub ddl: Option<PathBuf>,

    /// What parts the fields: a character, \t or \001
    #[arg(long, value_name = "CHAR", value_parser = character)]
    pub delimiter: Option<char>,

    /// The first line names the columns
    #[arg(long, group = "names")]
    pub header: bool,

    /// No line names the columns
    #[arg(long, group = "names")]
    pub no_header: bool,

    /// This line names the columns, and those above it are skipped
    #[arg(long, value_name = "N", group = "names")]
    pub header_line: Option<u32>,

    /// The character set, such as windows-1252 [default: UTF-8, or that of a byte-order mark]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,

    /// Whether 01/02/2024 starts with the day or the month
    #[arg(long, value_name = "ORDER", value_parser = ["dmy", "mdy"])]
    pub date_order: Option<String>,

    /// What comes before a fraction in CSV. The other mark may part thousands
    #[arg(long, value_name = "MARK", value_parser = [".", ","])]
    pub decimal_separator: Option<String>,

    /// The XML element that is a row
    #[arg(long, value_name = "NAME")]
    pub record: Option<String>,

    /// Set any other property of the table that is read
    #[arg(long, short = 'p', value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub property: Vec<(String, String)>,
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

fn character(text: &str) -> Result<char, &'static str> {
    let octal = || text.strip_prefix('\\').and_then(|digits| u8::from_str_radix(digits, 8).ok()).map(char::from);
    let named = matches!(text, "\\t" | "tab").then_some('\t');
    text.parse().ok().or(named).or_else(octal).ok_or("it is not one character")
}

fn size(text: &str) -> Result<u64, &'static str> {
    hivelet_serde::parse_size(text)
        .filter(|&bytes| bytes > 0)
        .map(|bytes| bytes as u64)
        .ok_or("it is not a size, such as 500KB or 128MB")
}
