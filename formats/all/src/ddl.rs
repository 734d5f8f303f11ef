//! The DDL of a table that reads some files as they were opened.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hivelet_serde::ddl::{literal, type_text, verbatim, word};
use hivelet_serde::{Error, Registry, Result, Schema, TableDef, partition_name};

use crate::reader::Opened;

/// For each partition, by its values, the folder under the root.
type Partitions = BTreeMap<Vec<Option<String>>, PathBuf>;

pub(crate) fn text(opened: &Opened) -> Result<String> {
    statements(opened).map(verbatim)
}

fn statements(opened: &Opened) -> Result<String> {
    let Opened { registry, dataset, listing, .. } = opened;
    let Some(first) = dataset.groups.first().filter(|_| !dataset.columns.is_empty()) else {
        let error = Error::invalid("there is no data here to take columns from");
        return Err(listing.root().map(Path::display).into_iter().fold(error, Error::in_file));
    };
    let table = first.table.definition();
    let mut lines = vec![format!("-- format: {}", registry.format_name(table))];
    lines.push(format!(
        "-- codec: {}",
        if dataset.codecs.is_empty() { "none".into() } else { dataset.codecs.join(", ") }
    ));
    lines.push(format!("-- files: {}", listing.files().len()));
    lines.extend(dataset.rows.map(|rows| format!("-- rows: {rows}")));
    let place = location(opened);
    lines.extend(place.as_ref().err().map(|cause| format!("-- There is no LOCATION, since {cause}.")));

    let name = word(&table_name(listing.root()));
    lines.push(format!("CREATE EXTERNAL TABLE {name} {}", columns(&dataset.columns)));
    let keys = &dataset.partition_columns;
    lines.extend((!keys.is_empty()).then(|| format!("PARTITIONED BY {}", columns(keys))));
    let (storage, properties) = storage(registry, table);
    lines.push(storage);
    lines.extend(place.iter().map(|(root, _)| format!("LOCATION {}", literal(&root.to_string_lossy()))));
    lines.extend(properties.map(|properties| format!("TBLPROPERTIES {properties}")));
    let mut text = lines.join("\n") + ";\n";

    let Some((root, partitions)) = place.ok().filter(|_| !keys.is_empty()) else { return Ok(text) };
    let is_regular =
        |(values, folder): (&Vec<_>, &PathBuf)| *folder == Path::new(&partition_name::join(keys.names(), values));
    // Hive's MSCK refuses a folder whose name has an escape.
    if partitions.iter().all(is_regular) && !partitions.values().any(|folder| folder.to_string_lossy().contains('%')) {
        return Ok(text + &format!("MSCK REPAIR TABLE {name};\n"));
    }
    for (values, folder) in partitions {
        let pair = |(key, value): (&str, Option<String>)| {
            format!("{}={}", word(key), literal(value.as_deref().unwrap_or(partition_name::NULL_VALUE)))
        };
        let spec = keys.names().zip(values).map(pair).collect::<Vec<_>>().join(", ");
        let folder = literal(&root.join(folder).to_string_lossy());
        text += &format!("ALTER TABLE {name} ADD PARTITION ({spec}) LOCATION {folder};\n");
    }
    Ok(text)
}

/// Where a table would find these files and no others, or why it could not.
fn location(Opened { registry, dataset, listing, .. }: &Opened) -> Result<(&Path, Partitions), &'static str> {
    let root = match listing.files() {
        files if files.iter().any(|(_, path)| path.is_none()) => None,
        [(_, only)] if dataset.partition_columns.is_empty() && !listing.root().is_some_and(is_whole(registry, 1)) => {
            only.as_deref()
        }
        _ => listing.root(),
    };
    let root = root.ok_or("the data does not lie on disk")?;
    if !dataset.is_uniform {
        return Err("the files differ in layout and no one table reads them all");
    } else if !is_whole(registry, listing.files().len())(root) {
        return Err("a table would read the other files in their folder too");
    } else if root.to_str().is_none() {
        return Err("the path is not UTF-8");
    }
    let (keys, mut partitions) = (&dataset.partition_columns, Partitions::new());
    for (index, _) in listing.files().iter().enumerate().filter(|(_, (file, _))| file.size() > 0 && !keys.is_empty()) {
        let (mut values, mut path, mut folder) = (vec![None; keys.len()], PathBuf::new(), PathBuf::new());
        for name in listing.folder(index) {
            path.push(name);
            if let Some((key, value)) = name.to_str().and_then(partition_name::split)
                && let Some(key) = keys.index_of(&key)
            {
                (values[key], folder) = (value, path.clone());
            }
        }
        if *partitions.entry(values).or_insert_with(|| folder.clone()) != folder {
            return Err("one partition lies in several folders");
        }
    }
    let mut folders: Vec<_> = partitions.values().collect();
    folders.sort();
    if folders.is_sorted_by(|outer, inner| !inner.starts_with(outer)) {
        Ok((root, partitions))
    } else {
        Err("one partition lies inside another")
    }
}

fn is_whole(registry: &Registry, count: usize) -> impl Fn(&Path) -> bool {
    move |root| registry.store(root).and_then(|store| store.data_files(root)).is_ok_and(|files| files.len() == count)
}

/// A name that any Hive takes: that of the file or folder, or of its folder if the file has only a number.
fn table_name(root: Option<&Path>) -> String {
    let names = root.into_iter().flat_map(|root| root.iter().rev()).map(|name| name.to_string_lossy());
    let mut stems = names.filter(|name| !name.contains('=')).map(|name| {
        let stem = name.split('.').next().unwrap_or_default();
        stem.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_").trim_matches('_').to_owned()
    });
    let is_name = |stem: &String| stem.starts_with(|c: char| c.is_ascii_alphabetic()) && !stem.starts_with("part_");
    stems.find(is_name).map_or("files".into(), |stem| stem.chars().take(100).collect())
}

fn list(items: impl Iterator<Item = String>) -> Option<String> {
    let items: Vec<_> = items.collect();
    (!items.is_empty()).then(|| format!("(\n  {}\n)", items.join(",\n  ")))
}

fn columns(schema: &Schema) -> String {
    list(schema.iter().map(|field| format!("{} {}", word(&field.name), type_text(&field.data_type))))
        .unwrap_or_default()
}

/// The storage clause, and the properties that it leaves for TBLPROPERTIES.
fn storage(registry: &Registry, table: &TableDef) -> (String, Option<String>) {
    // Hive's containers look for their properties only among the table's.
    let is_containers = |key: &str| key.starts_with("skip.") || key.starts_with("xmlinput.");
    let properties = |test: &dyn Fn(&str) -> bool| {
        let chosen = table.properties.iter().filter(|(key, _)| test(key));
        list(chosen.map(|(key, value)| format!("{}={}", literal(key), literal(value))))
    };
    let (format, own) = (registry.format_of(table), properties(&|key| !is_containers(key)));
    let container = registry.container_name(&table.input_format);
    let stored_as = match format {
        Some(format) if own.is_none() || !format.serde.contains('.') => {
            return (format!("STORED AS {}", format.name), properties(&|_| true));
        }
        _ if registry.format(container).is_ok() => container.to_owned(),
        _ => format!("INPUTFORMAT {} OUTPUTFORMAT {}", literal(&table.input_format), literal(&table.output_format)),
    };
    let with = own.map(|own| format!("\nWITH SERDEPROPERTIES {own}")).unwrap_or_default();
    (format!("ROW FORMAT SERDE {}{with}\nSTORED AS {stored_as}", literal(&table.serde)), properties(&is_containers))
}
