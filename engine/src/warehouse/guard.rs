//! The folders that no statement may empty.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hivelet_serde::{Error, PRIVATE_PREFIX, Result};

use super::work::STAGING;
use super::{PRIVATE, Warehouse, files};
use crate::catalog::Location;

/// A folder that a commit empties or removes.
pub(super) struct Vacated {
    real: PathBuf,
    owner: Owner,
}

/// Which tables may still be declared over the folder itself. None may lie deeper inside it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    None,
    Table(i64),
    Any,
}

fn refusal(folder: &Path, held: impl std::fmt::Display) -> Error {
    Error::invalid(format!("this folder holds {held}, so nothing was removed")).in_file(folder.display())
}

impl Vacated {
    /// Fails if `folder` holds the warehouse, the home folder or the working folder, or is a whole bucket.
    pub fn new(warehouse: &Warehouse, folder: &Path, owner: Owner) -> Result<Self> {
        let real = warehouse.stores.real(folder);
        if let Some(bucket) = warehouse.stores.bucket(folder) {
            if real.iter().any(|name| name.to_string_lossy().starts_with(PRIVATE_PREFIX)) {
                return Err(refusal(folder, "the trash, or a write in progress"));
            } else if real == bucket && !matches!(owner, Owner::Table(_)) {
                return Err(refusal(folder, "the whole bucket"));
            }
        }
        let private = warehouse.root.join(PRIVATE);
        let temporary = real.starts_with(warehouse.work.0.join(format!("{STAGING}{}", warehouse.session.id)));
        if private.starts_with(&real) || real.starts_with(&private) && !temporary {
            return Err(refusal(folder, "the warehouse"));
        }
        let kept = [("the home folder", std::env::home_dir()), ("the working folder", std::env::current_dir().ok())];
        match kept.iter().find(|(_, kept)| kept.as_ref().is_some_and(|kept| files::real(kept).starts_with(&real))) {
            Some((held, _)) => Err(refusal(folder, held)),
            None => Ok(Self { real, owner }),
        }
    }
}

/// Fails if a table or partition that the catalog still has lies in one of these folders, other than as its owner.
pub(super) fn spare_other_tables(warehouse: &Warehouse, vacated: &[Vacated]) -> Result<()> {
    if vacated.is_empty() {
        return Ok(());
    }
    let owners: HashMap<&Path, _> = vacated.iter().map(|folder| (folder.real.as_path(), folder.owner)).collect();
    let real = |location: &Location| warehouse.path(location).ok().map(|path| warehouse.stores.real(&path));
    for table in warehouse.catalog.folders()? {
        let folder = real(&table.location);
        let of_partition = |location: &Location| match location.below(&table.location) {
            Some(inner) => folder.as_ref().map(|folder| folder.join(inner)),
            None => real(location),
        };
        for place in folder.iter().cloned().chain(table.partitions.iter().filter_map(of_partition)) {
            let harms = |above: &&Path| {
                owners
                    .get(above)
                    .is_some_and(|owner| *above != place || ![Owner::Table(table.id), Owner::Any].contains(owner))
            };
            if let Some(above) = place.ancestors().find(harms) {
                return Err(refusal(
                    above,
                    format_args!("the files of table {} until that is dropped or moved", table.name),
                ));
            }
        }
    }
    Ok(())
}
