//! Columns from folders named `key=value`.

use super::Listing;
use crate::infer::{Shape, Spelling};
use crate::{Column, ColumnBuilder, DataType, Description, Error, Field, Result, Schema, partition_name};

pub(super) struct Partitions {
    pub columns: Schema,
}

fn pairs(listing: &Listing, file: usize) -> impl Iterator<Item = (String, Option<String>)> {
    let names = listing.folder(file).iter().filter_map(|name| name.to_str());
    names.filter_map(partition_name::split).filter(|(key, _)| !key.is_empty())
}

impl Partitions {
    /// The keys in the folders of `files`, apart from those that the files hold as `columns` too.
    pub fn new(listing: &Listing, files: &[usize], columns: &Schema, declared: &Schema) -> Result<Self> {
        let (mut row, mut found) = (Shape::default(), Description::default());
        for (key, value) in files.iter().flat_map(|&file| pairs(listing, file)) {
            row.field(key.as_bytes()).value(value.unwrap_or_default().as_bytes(), Spelling::Hive);
        }
        row.merge_cases();
        row.describe(&mut found)?;
        let typed = |Field { name, data_type }: &Field| {
            // Only these types have one spelling for each value, and so one folder.
            let inferred = Some(data_type).filter(|found| matches!(found, DataType::BigInt | DataType::Date));
            let given = declared.index_of(name).map(|index| &declared[index].data_type);
            Field::new(name, given.or(inferred).cloned().unwrap_or(DataType::String))
        };
        let keys = found.table.schema.iter().filter(|key| columns.index_of(&key.name).is_none());
        Ok(Self { columns: keys.map(typed).collect() })
    }

    /// A column of one row for each key.
    pub fn values(&self, listing: &Listing, file: usize) -> Result<Vec<Column>> {
        let mut texts = vec![None; self.columns.len()];
        for (key, value) in pairs(listing, file) {
            self.columns.index_of(&key).into_iter().for_each(|index| texts[index] = value.clone());
        }
        let value = |(Field { name, data_type }, text): (&Field, Option<String>)| {
            let mut builder = ColumnBuilder::new(data_type);
            let slot = builder.push();
            if let Some(text) = &text {
                slot.text(text.as_bytes());
            }
            if builder.rejects().is_some() {
                let cause = format!("the folder's value is not a {data_type}");
                return Err(Error::invalid(cause).in_column(name).in_file(listing.files()[file].0.name()));
            }
            Ok(builder.finish())
        };
        self.columns.iter().zip(texts).map(value).collect()
    }
}
