//! Which columns, and which fields inside them, a scan decodes.

/// A column of a table, or a field of a struct, that is to be decoded.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Wanted {
    /// Its position in the schema.
    pub index: usize,
    /// The wanted fields of the struct that it is, or that its arrays and map values lead to. `None` wants all.
    /// The other fields keep their place in the type, and may read as NULL.
    pub fields: Option<Vec<Wanted>>,
}

impl Wanted {
    /// All of the column at `index`.
    pub fn whole(index: usize) -> Self {
        Self { index, fields: None }
    }

    /// All that any of `parts` wants, with each index once and in rising order.
    pub fn union(parts: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut parts: Vec<_> = parts.into_iter().collect();
        parts.sort_by_key(|part| part.index);
        let merge = |same: &mut [Self]| {
            let fields: Option<Vec<_>> = same.iter_mut().map(|part| part.fields.take()).collect();
            Self { index: same[0].index, fields: fields.map(|fields| Self::union(fields.into_iter().flatten())) }
        };
        parts.chunk_by_mut(|a, b| a.index == b.index).map(merge).collect()
    }
}
