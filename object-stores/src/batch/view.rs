//! Listings that show no half-made batch.

use std::collections::{BTreeMap, HashMap, HashSet};

use hivelet_serde::{Error, Result};

use super::{Move, is_marker};
use crate::bucket::{Bucket, Depth, Object, below, is_private, split};

/// How many keys S3 lists at one moment.
const PAGE_KEYS: usize = 1000;
const MAX_LISTINGS: usize = 5;

#[derive(Default)]
pub struct View {
    /// Each object, and the key that an unfinished batch is taking it to.
    pub objects: Vec<(Object, Option<String>)>,
    pub folders: Vec<String>,
    is_paged: bool,
}

impl Bucket {
    /// What lies under `folder`, as it was before any batch that is not over. It has none of hivelet's own objects.
    pub fn view(&self, folder: &str, depth: Depth) -> Result<View> {
        let mut view = self.view_once(folder, depth)?;
        if !view.is_paged {
            return Ok(view);
        }
        // A batch may begin between two pages, and its marker would be on the first.
        for _ in 1..MAX_LISTINGS {
            let earlier = std::mem::replace(&mut view, self.view_once(folder, depth)?);
            let mut later = view.objects.iter();
            if earlier.objects.iter().all(|(object, _)| later.any(|(same, _)| same == object)) {
                return Ok(view);
            }
        }
        Err(Error::invalid("objects here kept being removed or replaced while they were listed; try again"))
    }

    fn view_once(&self, folder: &str, depth: Depth) -> Result<View> {
        let mut over = HashSet::new();
        'listing: loop {
            let mut listed = self.list(folder, depth)?;
            let markers = listed.objects.iter().map(|object| &*object.key).filter(|key| is_marker(key));
            let mut moves = Vec::new();
            for (name, marker) in markers.map(|key| (split(key).1, key)).collect::<HashMap<_, _>>() {
                if !over.contains(name) {
                    // If it has ended only now, the listing may be of any moment in it.
                    let Some((_, record)) = self.unfinished(marker)? else {
                        over.insert(name.to_owned());
                        continue 'listing;
                    };
                    moves.extend(record.has_moved().then_some(record.moves).into_iter().flatten());
                }
            }
            let is_paged = listed.objects.len() + listed.folders.len() > PAGE_KEYS;
            let entry = |object: Object| (object.key.clone(), (object, None));
            let mut objects: BTreeMap<_, _> = listed.objects.into_iter().map(entry).collect();
            moves.iter().for_each(|step| drop(objects.remove(&step.to)));
            objects.extend(moves.into_iter().map(|Move { from, to }| (from.key.clone(), (from, Some(to)))));
            let belongs = |key: &str| {
                below(folder, key).is_some_and(|rest| !is_private(rest) && (depth == Depth::All || !rest.contains('/')))
            };
            listed.folders.retain(|key| belongs(key));
            let objects = objects.into_values().filter(|(object, _)| belongs(&object.key)).collect();
            return Ok(View { objects, folders: listed.folders, is_paged });
        }
    }
}
