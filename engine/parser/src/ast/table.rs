//! Defining and altering tables and views.

use hivelet_serde::DataType;

use super::{Ident, Owner, PartitionSpec, Properties, Query, RowFormat, TableName};

/// `CREATE TABLE`.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateTable {
    /// Its name.
    pub name: TableName,
    /// `TEMPORARY`.
    pub temporary: bool,
    /// `EXTERNAL`.
    pub external: bool,
    /// `IF NOT EXISTS`.
    pub if_not_exists: bool,
    /// Where its columns come from.
    pub columns: Columns,
    /// All that follows the columns.
    pub clauses: TableClauses,
}

/// Where a new table's columns come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Columns {
    /// They are written out, or there are none and the SerDe gives them.
    Listed(Vec<ColumnDef>),
    /// `LIKE table`.
    LikeTable(TableName),
    /// `LIKE FILE 'path'`.
    LikeFile(String),
    /// `AS query`.
    Query(Box<Query>),
}

/// The optional parts of `CREATE TABLE`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableClauses {
    /// The constraints, on columns or apart.
    pub constraints: Vec<Constraint>,
    /// `COMMENT`.
    pub comment: Option<String>,
    /// `PARTITIONED BY`, with types.
    pub partition_columns: Vec<ColumnDef>,
    /// `PARTITIONED BY`, naming columns of the query.
    pub partition_names: Vec<Ident>,
    /// `CLUSTERED BY`.
    pub buckets: Option<Buckets>,
    /// `SKEWED BY`.
    pub skew: Option<Skew>,
    /// `ROW FORMAT` and `STORED AS`.
    pub format: Format,
    /// `LOCATION`.
    pub location: Option<String>,
    /// `TBLPROPERTIES`.
    pub properties: Properties,
}

/// `name type [COMMENT 'text']`.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnDef {
    /// Its name.
    pub name: Ident,
    /// Its type.
    pub data_type: DataType,
    /// Its comment.
    pub comment: Option<String>,
    /// The text of its `DEFAULT` value.
    pub default: Option<String>,
}

/// A key, a check or `NOT NULL`.
#[derive(Clone, Debug, PartialEq)]
pub struct Constraint {
    /// `CONSTRAINT name`.
    pub name: Option<String>,
    /// The column that it follows, unless it stands apart.
    pub column: Option<String>,
    /// The rest, as written.
    pub text: String,
}

/// `CLUSTERED BY ... INTO n BUCKETS`.
#[derive(Clone, Debug, PartialEq)]
pub struct Buckets {
    /// What is hashed.
    pub columns: Vec<Ident>,
    /// `SORTED BY`: each column, and whether it descends.
    pub sorted_by: Vec<(Ident, bool)>,
    /// How many buckets there are.
    pub count: u64,
}

/// `SKEWED BY ... ON ...`.
#[derive(Clone, Debug, PartialEq)]
pub struct Skew {
    /// The columns.
    pub columns: Vec<Ident>,
    /// Their frequent values.
    pub values: Vec<Vec<String>>,
    /// `STORED AS DIRECTORIES`.
    pub as_directories: bool,
}

/// `ROW FORMAT` and `STORED AS`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Format {
    /// `ROW FORMAT`.
    pub row: Option<RowFormat>,
    /// `STORED AS`.
    pub file: Option<FileFormat>,
    /// `WITH SERDEPROPERTIES`, after `ROW FORMAT DELIMITED`.
    pub serde_properties: Properties,
}

/// What follows `STORED AS` or `SET FILEFORMAT`.
#[derive(Clone, Debug, PartialEq)]
pub enum FileFormat {
    /// A name for the registry to look up.
    Named(String),
    /// `INPUTFORMAT 'input' OUTPUTFORMAT 'output' [SERDE 'serde']`.
    Classes {
        /// What reads the files.
        input: String,
        /// What writes them.
        output: String,
        /// What decodes their records.
        serde: Option<String>,
    },
}

/// `CREATE VIEW`, or `ALTER VIEW ... AS`.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateView {
    /// Its name.
    pub name: TableName,
    /// What happens if it exists.
    pub existing: ExistingView,
    /// Whether it lasts only as long as the session.
    pub temporary: bool,
    /// New names for the query's columns, with comments.
    pub columns: Vec<(Ident, Option<String>)>,
    /// `COMMENT`.
    pub comment: Option<String>,
    /// `PARTITIONED ON`.
    pub partition_names: Vec<Ident>,
    /// `TBLPROPERTIES`.
    pub properties: Properties,
    /// The query.
    pub query: Query,
}

/// What defining a view does to one of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExistingView {
    /// It is an error.
    Refuse,
    /// `IF NOT EXISTS`.
    Keep,
    /// `OR REPLACE`.
    Replace,
    /// `ALTER VIEW`: there must be one.
    Alter,
}

/// What `ALTER TABLE` does.
#[derive(Clone, Debug, PartialEq)]
pub enum AlterTable {
    /// `RENAME TO name`.
    Rename(TableName),
    /// A change to the table's own entry.
    Define(Definition),
    /// A change to how rows lie in the files of the table, or of the named partitions.
    Store {
        /// The change.
        change: StorageChange,
        /// Whether every partition changes too.
        cascade: bool,
    },
    /// `SET LOCATION`.
    Location(String),
    /// `ADD PARTITION`.
    AddPartitions {
        /// Each partition, with its `LOCATION`.
        partitions: Vec<(PartitionSpec, Option<String>)>,
        /// `IF NOT EXISTS`.
        if_not_exists: bool,
    },
    /// `DROP PARTITION`.
    DropPartitions {
        /// A partition goes if it matches any.
        partitions: Vec<PartitionSpec>,
        /// `IF EXISTS`.
        if_exists: bool,
        /// Whether the files skip the trash.
        purge: bool,
    },
    /// `RENAME TO PARTITION (...)`.
    RenamePartition(PartitionSpec),
    /// `EXCHANGE PARTITION (...) WITH TABLE source`.
    ExchangePartitions(PartitionSpec, TableName),
}

/// A change that concerns no file.
#[derive(Clone, Debug, PartialEq)]
pub enum Definition {
    /// `SET TBLPROPERTIES`. `TOUCH` sets none.
    SetProperties(Properties),
    /// `UNSET TBLPROPERTIES`, and whether `IF EXISTS` is written.
    UnsetProperties(Vec<String>, bool),
    /// `SET OWNER`.
    Owner(Owner),
    /// `SKEWED BY`, or `NOT SKEWED`.
    Skew(Option<Skew>),
    /// `NOT STORED AS DIRECTORIES`.
    NoSkewDirectories,
    /// `ADD CONSTRAINT`.
    AddConstraint(Constraint),
    /// `DROP CONSTRAINT`.
    DropConstraint(String),
    /// `PARTITION COLUMN (name type)`.
    PartitionColumn(ColumnDef),
}

/// A change to how rows lie in files.
#[derive(Clone, Debug, PartialEq)]
pub enum StorageChange {
    /// `ADD COLUMNS`.
    AddColumns(Vec<ColumnDef>),
    /// `REPLACE COLUMNS`.
    ReplaceColumns(Vec<ColumnDef>),
    /// `CHANGE old new type [FIRST | AFTER other]`.
    ChangeColumn(Ident, ColumnDef, Option<Position>),
    /// `SET SERDE`, `SET SERDEPROPERTIES`, or both.
    Serde(Option<String>, Properties),
    /// `UNSET SERDEPROPERTIES`.
    UnsetSerdeProperties(Vec<String>),
    /// `SET FILEFORMAT`.
    FileFormat(FileFormat),
    /// `CLUSTERED BY`, or `NOT CLUSTERED`.
    Buckets(Option<Buckets>),
    /// `INTO n BUCKETS`.
    BucketCount(u64),
    /// `NOT SORTED`.
    NotSorted,
}

/// Where a changed column goes.
#[derive(Clone, Debug, PartialEq)]
pub enum Position {
    /// Before all others.
    First,
    /// After this one.
    After(Ident),
}
