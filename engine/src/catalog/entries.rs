//! Reading and changing the catalog's entries, inside a transaction.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use hivelet_serde::{Error, Result, Url, did_you_mean};
use rusqlite::Row;
use rusqlite::types::Type;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Catalog, DEFAULT_DATABASE, Database, Location, Partition, Storage, Table};

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("definitions hold only text and numbers")
}

/// The same for a definition, in which no property may be a URL that holds a password.
fn definition(value: &impl Serialize) -> Result<String> {
    let json = to_json(value);
    let values = json.split(r#"":""#).filter_map(|rest| rest.split('"').next()).map(str::trim);
    for value in values.filter(|value| Url::is_url(Path::new(value)) && Url::hide_credentials(value) != *value) {
        Url::parse(Path::new(value))?;
    }
    Ok(json)
}

fn from_json<T: DeserializeOwned>(row: &Row, index: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(index)?.as_str()?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(index, Type::Text, error.into()))
}

fn table_of(row: &Row) -> rusqlite::Result<Table> {
    Ok(Table { id: row.get(0)?, ..from_json(row, 1)? })
}

fn text(location: &Option<Location>) -> Option<&str> {
    location.as_ref().map(|location| location.0.as_str())
}

/// The folders of one table.
pub(crate) struct TableFolders {
    pub id: i64,
    pub name: String,
    pub location: Location,
    pub partitions: Vec<Location>,
}

impl Catalog {
    /// Every database's name, sorted.
    pub fn database_names(&self) -> Result<Vec<String>> {
        let mut names = self.select("SELECT name FROM databases", (), |row| row.get(0))?;
        names.push(DEFAULT_DATABASE.to_owned());
        names.sort();
        names.dedup();
        Ok(names)
    }

    pub fn find_database(&self, name: &str) -> Result<Option<Database>> {
        let mut found =
            self.select("SELECT definition FROM databases WHERE name = ?", [name], |row| from_json(row, 0))?;
        Ok(found.pop().or_else(|| (name == DEFAULT_DATABASE).then(Database::default)))
    }

    pub fn database(&self, name: &str) -> Result<Database> {
        if let Some(database) = self.find_database(name)? {
            return Ok(database);
        }
        let hint = did_you_mean(name, self.database_names()?.iter().map(String::as_str));
        Err(Error::invalid(format!("database {name} does not exist{hint}")))
    }

    pub fn put_database(&self, database: &Database) -> Result<()> {
        self.execute("REPLACE INTO databases VALUES (?, ?)", (&database.name, definition(database)?))
    }

    pub fn delete_database(&self, name: &str) -> Result<()> {
        self.execute("DELETE FROM functions WHERE substr(name, 1, length(?1) + 1) = ?1 || '.'", [name])?;
        self.execute("DELETE FROM databases WHERE name = ?", [name])
    }

    /// The names of the tables and views in `database`, sorted.
    pub fn table_names(&self, database: &str) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT name FROM tables WHERE session IN ('', ?) AND database = ? ORDER BY name";
        self.select(sql, [&self.session, database], |row| row.get(0))
    }

    /// The tables and views in `database`, sorted by name.
    pub fn tables(&self, database: &str) -> Result<Vec<Table>> {
        let sql = "SELECT id, definition FROM tables WHERE session IN ('', ?) AND database = ? ORDER BY name";
        self.select(sql, [&self.session, database], table_of)
    }

    /// The lasting table of this name, then the temporary one that hides it.
    pub fn tables_named(&self, database: &str, name: &str) -> Result<Vec<Table>> {
        let sql = "SELECT id, definition FROM tables
                   WHERE session IN ('', ?) AND database = ? AND name = ? ORDER BY session";
        self.select(sql, [&self.session, database, name], table_of)
    }

    pub fn find_table(&self, database: &str, name: &str) -> Result<Option<Table>> {
        Ok(self.tables_named(database, name)?.pop())
    }

    pub fn table(&self, database: &str, name: &str) -> Result<Table> {
        if let Some(table) = self.find_table(database, name)? {
            return Ok(table);
        }
        self.database(database)?;
        let hint = did_you_mean(name, self.table_names(database)?.iter().map(String::as_str));
        Err(Error::invalid(format!("table {database}.{name} does not exist{hint}")))
    }

    /// Stores a new or changed table. A new one gets its id.
    pub fn put_table(&self, table: &mut Table) -> Result<()> {
        let (id, session) = ((table.id > 0).then_some(table.id), table.session.as_deref().unwrap_or_default());
        self.execute("DELETE FROM tables WHERE id = ?", [id])?;
        let row = (id, &table.database, &table.name, session, text(&table.location), definition(table)?);
        self.execute("INSERT INTO tables VALUES (?, ?, ?, ?, ?, ?)", row)?;
        table.id = self.connect()?.last_insert_rowid();
        Ok(())
    }

    /// Deletes a table and its partitions.
    pub fn delete_table(&self, id: i64) -> Result<()> {
        self.execute("DELETE FROM partitions WHERE table_id = ?", [id])?;
        self.execute("DELETE FROM storages WHERE table_id = ?", [id])?;
        self.execute("DELETE FROM tables WHERE id = ?", [id])
    }

    /// The id and session of every session's temporary tables.
    pub fn temporary_tables(&self) -> Result<Vec<(i64, String)>> {
        self.select("SELECT id, session FROM tables WHERE session > ''", (), |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// A table's partitions, sorted by name.
    pub fn partitions(&self, table: &Table) -> Result<Vec<Partition>> {
        self.partitions_between(table, "", "\u{10FFFF}")
    }

    pub fn find_partition(&self, table: &Table, name: &str) -> Result<Option<Partition>> {
        Ok(self.partitions_between(table, name, name)?.pop())
    }

    fn partitions_between(&self, table: &Table, first: &str, last: &str) -> Result<Vec<Partition>> {
        let sql = "SELECT name, location, created, storage_id, (SELECT definition FROM storages WHERE id = storage_id)
                   FROM partitions WHERE table_id = ? AND name BETWEEN ? AND ? ORDER BY name";
        let mut storages = HashMap::<i64, Arc<Storage>>::new();
        self.select(sql, (table.id, first, last), |row| {
            let storage = match storages.get(&row.get(3)?) {
                Some(known) => known.clone(),
                None => storages.entry(row.get(3)?).or_insert(from_json(row, 4)?).clone(),
            };
            let location = row.get::<_, Option<String>>(1)?.map(Location);
            Ok(Partition { name: row.get(0)?, location, created: row.get(2)?, storage })
        })
    }

    /// Stores new or changed partitions. Those with equal storage share one copy of it.
    pub fn put_partitions(&self, table: &Table, partitions: &[Partition]) -> Result<()> {
        for alike in partitions.chunk_by(|a, b| Arc::ptr_eq(&a.storage, &b.storage) || a.storage == b.storage) {
            let storage = (table.id, definition(&alike[0].storage)?);
            self.execute("INSERT OR IGNORE INTO storages VALUES (NULL, ?, ?)", storage.clone())?;
            let sql = "SELECT id FROM storages WHERE table_id = ? AND definition = ?";
            let storage_id = self.select(sql, storage, |row| row.get::<_, i64>(0))?.pop();
            for Partition { name, location, created, .. } in alike {
                let row = (table.id, name, text(location), storage_id, created);
                self.execute("REPLACE INTO partitions VALUES (?, ?, ?, ?, ?)", row)?;
            }
        }
        Ok(())
    }

    pub fn delete_partition(&self, table: &Table, name: &str) -> Result<()> {
        self.execute("DELETE FROM partitions WHERE table_id = ? AND name = ?", (table.id, name))
    }

    /// Where every table's files lie.
    pub fn folders(&self) -> Result<Vec<TableFolders>> {
        let sql = "SELECT id, database || '.' || name, location FROM tables WHERE location IS NOT NULL";
        let tables = self.select(sql, (), |row| Ok((row.get(0)?, row.get(1)?, Location(row.get(2)?))))?;
        let with_partitions = |(id, name, location)| {
            let sql = "SELECT location FROM partitions WHERE table_id = ?";
            Ok(TableFolders { id, name, location, partitions: self.select(sql, [id], |row| row.get(0).map(Location))? })
        };
        tables.into_iter().map(with_partitions).collect()
    }

    /// Each `database.name` that CREATE FUNCTION gave, with the function that it names.
    pub fn functions(&self) -> Result<Vec<(String, String)>> {
        self.select("SELECT name, target FROM functions", (), |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Names a function, or with no target forgets the name.
    pub fn put_function(&self, name: &str, target: Option<&str>) -> Result<()> {
        match target {
            Some(target) => self.execute("REPLACE INTO functions VALUES (?, ?)", [name, target]),
            None => self.execute("DELETE FROM functions WHERE name = ?", [name]),
        }
    }

    /// The id, time, statement and contents of everything in the trash, oldest first.
    pub fn trash<T: DeserializeOwned>(&self) -> Result<Vec<(i64, i64, String, T)>> {
        self.select("SELECT * FROM trash", (), |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?, from_json(row, 3)?)))
    }

    pub fn put_trash(&self, time: i64, statement: &str, contents: &impl Serialize) -> Result<()> {
        self.execute("INSERT INTO trash VALUES (NULL, ?, ?, ?)", (time, statement, to_json(contents)))
    }

    /// Takes an entry out of the trash.
    pub fn take_trash<T: DeserializeOwned>(&self, id: i64) -> Result<T> {
        let mut found =
            self.select("DELETE FROM trash WHERE id = ? RETURNING contents", [id], |row| from_json(row, 0))?;
        found.pop().ok_or_else(|| Error::invalid(format!("the trash has no entry {id}")))
    }
}
