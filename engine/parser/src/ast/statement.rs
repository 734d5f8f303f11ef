//! Statements, and the commands of Hive's command line.

use hivelet_serde::DataType;

use super::{AlterTable, CreateTable, CreateView, Cte, Expr, Format, FromClause, Ident, Query, TableName};

/// Keys and values, in the order written.
pub type Properties = Vec<(String, String)>;

/// One statement.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// A query.
    Query(Box<Query>),
    /// `INSERT`, with one target or several.
    Insert(Box<Insert>),
    /// `LOAD DATA`.
    Load(Load),
    /// `EXPLAIN`.
    Explain(Box<Statement>),
    /// `USE`.
    Use(String),
    /// `CREATE DATABASE`.
    CreateDatabase(CreateDatabase),
    /// `ALTER DATABASE`.
    AlterDatabase(String, AlterDatabase),
    /// `DROP DATABASE`.
    DropDatabase {
        /// Its name.
        name: String,
        /// `IF EXISTS`.
        if_exists: bool,
        /// Whether its tables go too.
        cascade: bool,
    },
    /// `CREATE TABLE`.
    CreateTable(Box<CreateTable>),
    /// `CREATE VIEW`, or `ALTER VIEW ... AS`.
    CreateView(Box<CreateView>),
    /// `ALTER TABLE` or `ALTER VIEW`.
    AlterTable {
        /// The table, view or partition.
        target: Target,
        /// What changes.
        change: AlterTable,
        /// Whether `VIEW` is written.
        view: bool,
    },
    /// `DROP TABLE` or `DROP VIEW`.
    DropTable {
        /// Its name.
        name: TableName,
        /// Whether `VIEW` is written.
        view: bool,
        /// `IF EXISTS`.
        if_exists: bool,
        /// Whether the files skip the trash.
        purge: bool,
    },
    /// `TRUNCATE TABLE`.
    Truncate(Target),
    /// `MSCK`, or `ALTER TABLE ... RECOVER PARTITIONS`.
    Repair {
        /// The table.
        name: TableName,
        /// Whether folders that the catalog lacks become partitions.
        add: bool,
        /// Whether partitions with no folder are dropped.
        drop: bool,
    },
    /// `ANALYZE TABLE`, and the forms of `ALTER TABLE` that change neither rows nor definitions.
    Maintain(Target),
    /// `CREATE TEMPORARY MACRO`.
    CreateMacro {
        /// Its name.
        name: String,
        /// The names and types of its arguments.
        parameters: Vec<(Ident, DataType)>,
        /// Its value.
        body: Expr,
    },
    /// `DROP TEMPORARY MACRO`.
    DropMacro {
        /// Its name.
        name: String,
        /// `IF EXISTS`.
        if_exists: bool,
    },
    /// `CREATE FUNCTION`.
    CreateFunction {
        /// The new name.
        name: TableName,
        /// The function or class that it stands for.
        target: String,
        /// Whether it ends with the session.
        temporary: bool,
    },
    /// `DROP FUNCTION`.
    DropFunction {
        /// Its name.
        name: TableName,
        /// `TEMPORARY`.
        temporary: bool,
        /// `IF EXISTS`.
        if_exists: bool,
    },
    /// `SHOW`.
    Show(Show),
    /// `DESCRIBE`.
    Describe(Describe, Detail),
    /// Something that is not SQL.
    Command(Command),
}

/// A table, or some of its partitions.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// The table.
    pub table: TableName,
    /// `PARTITION (...)`, or empty.
    pub partition: PartitionSpec,
}

/// The entries of `PARTITION (...)`.
pub type PartitionSpec = Vec<PartitionKey>;

/// `column`, `column = value`, or in `DROP PARTITION` another comparison.
#[derive(Clone, Debug, PartialEq)]
pub struct PartitionKey {
    /// The partition column.
    pub column: Ident,
    /// The operator, such as `=` or `<=`.
    pub operator: &'static str,
    /// The value. With none, each row gives its own.
    pub value: Option<Expr>,
}

/// `[WITH ...] [FROM ...] INSERT ...`.
#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    /// `WITH`.
    pub with: Vec<Cte>,
    /// The `FROM` that all branches share.
    pub from: Option<FromClause>,
    /// Where each query's rows go.
    pub branches: Vec<(Destination, Query)>,
}

/// Where `INSERT` puts rows.
#[derive(Clone, Debug, PartialEq)]
pub enum Destination {
    /// A table.
    Table {
        /// The table and partition.
        target: Target,
        /// The columns that the query gives, or empty for all.
        columns: Vec<Ident>,
        /// Whether the old rows go.
        overwrite: bool,
        /// Whether a partition that exists is left alone.
        if_not_exists: bool,
    },
    /// `DIRECTORY 'path'`.
    Directory(String, Format),
}

/// `LOAD DATA`.
#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    /// Whether the files are copied rather than moved.
    pub local: bool,
    /// A file, a folder or a pattern.
    pub path: String,
    /// Whether the old files go.
    pub overwrite: bool,
    /// The table and partition.
    pub target: Target,
}

/// `CREATE DATABASE`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CreateDatabase {
    /// Its name.
    pub name: String,
    /// `IF NOT EXISTS`.
    pub if_not_exists: bool,
    /// `COMMENT`.
    pub comment: Option<String>,
    /// `LOCATION`.
    pub location: Option<String>,
    /// `WITH DBPROPERTIES`.
    pub properties: Properties,
}

/// What `ALTER DATABASE` sets.
#[derive(Clone, Debug, PartialEq)]
pub enum AlterDatabase {
    /// `DBPROPERTIES`.
    Properties(Properties),
    /// `OWNER`.
    Owner(Owner),
    /// `LOCATION`, for tables made from now on.
    Location(String),
}

/// `USER name`, `ROLE name` or `GROUP name`.
#[derive(Clone, Debug, PartialEq)]
pub struct Owner {
    /// The keyword.
    pub kind: &'static str,
    /// The name.
    pub name: String,
}

/// Which names a `SHOW` lists.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing {
    /// `IN database`.
    pub database: Option<String>,
    /// `LIKE 'pattern'`.
    pub pattern: Option<String>,
}

/// What `SHOW` shows.
#[derive(Clone, Debug, PartialEq)]
pub enum Show {
    /// `DATABASES`, with a pattern.
    Databases(Option<String>),
    /// `TABLES`.
    Tables(Listing),
    /// `VIEWS`.
    Views(Listing),
    /// `TABLE EXTENDED`.
    TableExtended(Listing, PartitionSpec),
    /// `COLUMNS`, with a pattern.
    Columns(TableName, Option<String>),
    /// `PARTITIONS`, with a query of no columns that holds its `WHERE`, `ORDER BY` and `LIMIT`.
    Partitions(Target, Box<Query>),
    /// `TBLPROPERTIES`, all or one.
    Properties(TableName, Option<String>),
    /// `CREATE TABLE`.
    CreateTable(TableName),
    /// `CREATE DATABASE`.
    CreateDatabase(String),
    /// `FUNCTIONS`, with a pattern.
    Functions(Option<String>),
    /// `FORMATS`.
    Formats,
}

/// What `DESCRIBE` describes.
#[derive(Clone, Debug, PartialEq)]
pub enum Describe {
    /// A database.
    Database(String),
    /// A function.
    Function(String),
    /// A table, view or partition.
    Table(Target),
    /// A column, or a path into one.
    Column(TableName, Vec<String>),
}

/// How much `DESCRIBE` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// The least.
    Plain,
    /// `EXTENDED`.
    Extended,
    /// `FORMATTED`.
    Formatted,
}

/// A command of Hive's command line.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// `SET name=value`.
    Set(String, String),
    /// `SET name`.
    Get(String),
    /// `SET` alone, or `SET -v`, which lists the defaults too.
    ListSettings(bool),
    /// `RESET`, of these settings or all.
    Reset(Vec<String>),
    /// `SOURCE path`.
    Source(String),
    /// `!command`.
    Shell(String),
    /// `dfs` and its words.
    Dfs(Vec<String>),
    /// `ADD JAR`, `FILE` or `ARCHIVE`.
    Add(Resource, Vec<String>),
    /// `DELETE JAR`, `FILE` or `ARCHIVE`, of these or all.
    Delete(Resource, Vec<String>),
    /// `LIST JARS`, `FILES` or `ARCHIVES`.
    List(Resource),
    /// `ADD PLUGIN 'path'`.
    AddPlugin(String),
    /// `RELOAD`.
    Reload,
    /// `QUIT` or `EXIT`.
    Quit,
}

/// What `ADD` adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// Java classes.
    Jar,
    /// A file for `TRANSFORM`.
    File,
    /// An archive for `TRANSFORM`.
    Archive,
}
