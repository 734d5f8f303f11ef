//! CREATE, ALTER and DROP DATABASE.

use hivelet_parser::ast::{AlterDatabase, CreateDatabase};
use hivelet_serde::{Error, Result};

use super::{Run, check_name};
use crate::catalog::{DEFAULT_DATABASE, Database, Location};

impl Run<'_> {
    pub(super) fn create_database(&mut self, create: &CreateDatabase) -> Result<()> {
        let CreateDatabase { name, if_not_exists, comment, location, properties } = create.clone();
        check_name("database", &name)?;
        if if_not_exists && self.read(|catalog| catalog.find_database(&name))?.is_some() {
            return Ok(());
        }
        let location = location.map(|text| self.session.warehouse.locate(&text)).transpose()?;
        let database = Database {
            location: location.unwrap_or_else(|| Location::root().join(&format!("{name}.db"))),
            name,
            comment,
            owner: self.session.user(),
            owner_type: "USER".into(),
            properties: properties.into_iter().collect(),
        };
        self.commit(|commit| match commit.catalog.find_database(&database.name)? {
            Some(_) if if_not_exists => Ok(()),
            Some(_) => Err(Error::invalid(format!("database {} already exists", database.name))),
            None => commit.make_folder(&database.location).and_then(|()| commit.catalog.put_database(&database)),
        })
    }

    pub(super) fn alter_database(&mut self, name: &str, change: &AlterDatabase) -> Result<()> {
        self.commit(|commit| {
            let mut database = commit.catalog.database(name)?;
            match change {
                AlterDatabase::Properties(properties) => database.properties.extend(properties.iter().cloned()),
                AlterDatabase::Owner(owner) => {
                    (database.owner, database.owner_type) = (owner.name.clone(), owner.kind.into())
                }
                AlterDatabase::Location(text) => database.location = self.session.warehouse.locate(text)?,
            }
            commit.catalog.put_database(&database)
        })
    }

    /// Only the files of its managed tables go. Its folder goes if that leaves it empty.
    pub(super) fn drop_database(&mut self, name: &str, if_exists: bool, cascade: bool) -> Result<()> {
        if name == DEFAULT_DATABASE {
            return Err(Error::invalid("the default database cannot be dropped"));
        }
        if if_exists && self.read(|catalog| catalog.find_database(name))?.is_none() {
            return Ok(());
        }
        self.commit(|commit| {
            let (database, tables) = (commit.catalog.database(name)?, commit.catalog.tables(name)?);
            if let Some(table) = tables.first().filter(|_| !cascade) {
                let cause = format!("database {name} still holds {}; add CASCADE to drop its tables too", table.name);
                return Err(Error::invalid(cause));
            }
            tables.iter().try_for_each(|table| self.remove_table(commit, table, false))?;
            commit.remember_database(&database);
            commit.prune(&database.location)?;
            commit.catalog.delete_database(name)
        })
    }
}
