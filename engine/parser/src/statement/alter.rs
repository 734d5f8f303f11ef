//! `ALTER`.

use hivelet_serde::Result;

use crate::Parser;
use crate::ast::{AlterDatabase, AlterTable, Definition, ExistingView, Owner, Position, Statement, StorageChange};

const COMPARISONS: [(&str, &str); 8] =
    [("=", "="), ("==", "="), ("!=", "!="), ("<>", "!="), ("<", "<"), ("<=", "<="), (">", ">"), (">=", ">=")];

impl Parser<'_> {
    pub(super) fn alter(&mut self) -> Result<Statement> {
        if self.eat_database() {
            return self.alter_database();
        }
        let Some(view) = self.eat_one_of(&[("TABLE", false), ("VIEW", true)]) else {
            return Err(self.expected("TABLE, VIEW or DATABASE"));
        };
        let target = self.target()?;
        if view && ["AS", "SELECT", "WITH"].iter().any(|word| self.at(word)) {
            return self.view(target.table, ExistingView::Alter, false);
        }
        if self.eat("RECOVER PARTITIONS") {
            return Ok(Statement::Repair { name: target.table, add: true, drop: false });
        }
        if self.eat_any(&["CONCATENATE", "UPDATE COLUMNS"]) {
            self.cascade();
            return Ok(Statement::Maintain(target));
        }
        if self.eat("UPDATE STATISTICS") {
            self.after("FOR COLUMN", Self::identifier)?;
            self.expect("SET")?;
            return self.properties().map(|_| Statement::Maintain(target));
        }
        self.refuse(&["COMPACT", "ARCHIVE", "UNARCHIVE"], "INSERT OVERWRITE from the table merges its files")?;
        self.refuse(&["SET SKEWED LOCATION", "ENABLE", "DISABLE"], "nothing here would use it")?;
        self.refuse(&["DROP COLUMN", "DROP COLUMNS"], "REPLACE COLUMNS lists the columns that stay")?;
        self.refuse(&["RENAME COLUMN", "ALTER COLUMN", "MODIFY"], "write CHANGE old_name new_name type")?;
        self.refuse(&["ADD COLUMN"], "write ADD COLUMNS (name type, ...)")?;
        let start = self.span();
        let change = self.alter_table()?;
        let takes_partition =
            matches!(&change, AlterTable::Store { .. } | AlterTable::Location(_) | AlterTable::RenamePartition(_));
        if !takes_partition && !target.partition.is_empty() {
            return Err(self.source.error(self.span_from(start), "this applies to a whole table, not to a partition"));
        }
        Ok(Statement::AlterTable { target, change, view })
    }

    fn alter_database(&mut self) -> Result<Statement> {
        let name = self.identifier()?.name;
        self.expect("SET")?;
        let change = if self.eat("DBPROPERTIES") {
            AlterDatabase::Properties(self.properties()?)
        } else if self.eat("OWNER") {
            AlterDatabase::Owner(self.owner()?)
        } else if self.eat_any(&["LOCATION", "MANAGEDLOCATION"]) {
            AlterDatabase::Location(self.string()?)
        } else {
            return Err(self.expected("DBPROPERTIES, OWNER or LOCATION"));
        };
        Ok(Statement::AlterDatabase(name, change))
    }

    fn owner(&mut self) -> Result<Owner> {
        let kind = self.eat_one_of(&[("USER", "USER"), ("ROLE", "ROLE"), ("GROUP", "GROUP")]);
        Ok(Owner { kind: kind.ok_or_else(|| self.expected("USER, ROLE or GROUP"))?, name: self.any_name()?.name })
    }

    fn alter_table(&mut self) -> Result<AlterTable> {
        if let Some(change) = self.storage_change()? {
            return Ok(AlterTable::Store { change, cascade: self.cascade() });
        }
        if let Some(definition) = self.definition()? {
            return Ok(AlterTable::Define(definition));
        }
        Ok(if self.eat("RENAME TO") {
            match self.at("PARTITION (") {
                true => AlterTable::RenamePartition(self.partition_spec()?),
                false => AlterTable::Rename(self.table_name()?),
            }
        } else if self.eat("SET LOCATION") {
            AlterTable::Location(self.string()?)
        } else if self.eat("ADD") {
            let (if_not_exists, mut partitions) = (self.eat("IF NOT EXISTS"), Vec::new());
            while partitions.is_empty() || self.eat(",") || self.at("PARTITION") {
                partitions.push((self.partition_spec()?, self.after("LOCATION", Self::string)?));
            }
            AlterTable::AddPartitions { partitions, if_not_exists }
        } else if self.eat("DROP") {
            let if_exists = self.eat("IF EXISTS");
            let partitions = self.list(|parser| parser.partition_filter(&COMPARISONS))?;
            self.eat("IGNORE PROTECTION");
            AlterTable::DropPartitions { partitions, if_exists, purge: self.eat("PURGE") }
        } else if self.eat("EXCHANGE") {
            let partitions = self.partition_spec()?;
            self.expect("WITH TABLE")?;
            AlterTable::ExchangePartitions(partitions, self.table_name()?)
        } else {
            return Err(self.expected("a change, such as ADD COLUMNS, RENAME TO or SET TBLPROPERTIES"));
        })
    }

    fn definition(&mut self) -> Result<Option<Definition>> {
        Ok(Some(if self.eat("SET TBLPROPERTIES") {
            Definition::SetProperties(self.properties()?)
        } else if self.eat("UNSET TBLPROPERTIES") {
            let if_exists = self.eat("IF EXISTS");
            Definition::UnsetProperties(self.parenthesized_list(Self::string)?, if_exists)
        } else if self.eat("TOUCH") {
            if !self.at_end() {
                self.partition_spec()?;
            }
            Definition::SetProperties(Vec::new())
        } else if self.eat("SET OWNER") {
            Definition::Owner(self.owner()?)
        } else if self.eat("SKEWED BY") {
            Definition::Skew(Some(self.skew()?))
        } else if self.eat("NOT SKEWED") {
            Definition::Skew(None)
        } else if self.eat("NOT STORED AS DIRECTORIES") {
            Definition::NoSkewDirectories
        } else if self.at("ADD CONSTRAINT") && self.eat("ADD") {
            return Ok(self.constraint(None)?.map(Definition::AddConstraint));
        } else if self.eat("DROP CONSTRAINT") {
            Definition::DropConstraint(self.identifier()?.name)
        } else if self.eat("PARTITION COLUMN") {
            Definition::PartitionColumn(self.parenthesized(Self::column)?)
        } else {
            return Ok(None);
        }))
    }

    fn storage_change(&mut self) -> Result<Option<StorageChange>> {
        Ok(Some(if self.eat("ADD COLUMNS") {
            StorageChange::AddColumns(self.parenthesized_list(Self::column)?)
        } else if self.eat("REPLACE COLUMNS") {
            StorageChange::ReplaceColumns(self.parenthesized_list(Self::column)?)
        } else if self.eat("CHANGE") {
            self.eat("COLUMN");
            let (old, new) = (self.identifier()?, self.column()?);
            let first = self.eat("FIRST").then_some(Position::First);
            StorageChange::ChangeColumn(old, new, first.or(self.after("AFTER", Self::identifier)?.map(Position::After)))
        } else if self.eat("SET SERDE") {
            let serde = Some(self.string()?);
            StorageChange::Serde(serde, self.after("WITH SERDEPROPERTIES", Self::properties)?.unwrap_or_default())
        } else if self.eat("SET SERDEPROPERTIES") {
            StorageChange::Serde(None, self.properties()?)
        } else if self.eat("UNSET SERDEPROPERTIES") {
            StorageChange::UnsetSerdeProperties(self.parenthesized_list(Self::string)?)
        } else if self.eat("SET FILEFORMAT") {
            StorageChange::FileFormat(self.file_format()?)
        } else if self.eat("CLUSTERED BY") {
            StorageChange::Buckets(Some(self.buckets()?))
        } else if self.eat("NOT CLUSTERED") {
            StorageChange::Buckets(None)
        } else if self.at("INTO") {
            StorageChange::BucketCount(self.bucket_count()?)
        } else if self.eat("NOT SORTED") {
            StorageChange::NotSorted
        } else {
            return Ok(None);
        }))
    }
}
