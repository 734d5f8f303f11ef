//! A file's schema as Hive types, with the levels that tell its NULLs and lists apart.

use hivelet_serde::{DataType, Field, MAX_NESTING, Result, limits};
use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::Type;

use super::meaning::Meaning;
use crate::damaged;

/// A column, or a value inside one.
pub struct Node {
    pub data_type: DataType,
    pub levels: Levels,
    /// The index among the file's leaves of this leaf, or of the first one inside.
    pub first_leaf: usize,
    pub shape: Shape,
}

pub enum Shape {
    Leaf(Meaning),
    /// The parts of a nested value, in the order of [`DataType::children`].
    Nested(Vec<Node>),
}

/// Which of a leaf's entries speak of a node.
#[derive(Clone, Copy, Default)]
pub struct Levels {
    /// An entry with at most this repetition level starts a new value...
    pub repeated: u8,
    /// ...if it has at least this definition level. Below it, a list around the node is empty or NULL.
    pub present: u8,
    /// From this definition level, the value is not NULL.
    pub defined: u8,
}

impl Levels {
    /// The levels of the items of a list that has these.
    pub fn items(self) -> Self {
        Self { repeated: self.repeated + 1, present: self.defined + 1, defined: self.defined + 1 }
    }
}

/// The columns of a file.
pub fn columns(root: &Type) -> Result<Vec<Node>> {
    let mut walk = Walk { leaves: 0, depth: 0 };
    let column = |field: &Type| walk.field(field, Levels::default()).map_err(|error| error.in_column(field.name()));
    root.get_fields().iter().map(|field| &**field).map(column).collect()
}

struct Walk {
    leaves: usize,
    depth: usize,
}

impl Walk {
    fn field(&mut self, field: &Type, around: Levels) -> Result<Node> {
        match field.get_basic_info().repetition() {
            Repetition::REQUIRED => self.value(field, around),
            Repetition::OPTIONAL => self.value(field, Levels { defined: around.defined + 1, ..around }),
            Repetition::REPEATED => self.list(around, |walk| walk.value(field, around.items())),
        }
    }

    /// One value of `field`, whose own repetition `levels` already counts.
    fn value(&mut self, field: &Type, levels: Levels) -> Result<Node> {
        if field.is_primitive() {
            let meaning = Meaning::of(field)?;
            self.leaves += 1;
            return Ok(Node {
                data_type: meaning.data_type(),
                levels,
                first_leaf: self.leaves - 1,
                shape: Shape::Leaf(meaning),
            });
        }
        let annotation = field.get_basic_info().converted_type();
        let is_map = matches!(annotation, ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE);
        let inner = match field.get_fields() {
            [inner] if is_repeated(inner) && (is_map || annotation == ConvertedType::LIST) => inner,
            _ => return self.group(field, levels),
        };
        // Old writers made the repeated field the item itself, and are known by these names.
        let is_item = inner.name() == "array" || inner.name().strip_suffix("_tuple") == Some(field.name());
        let items = levels.items();
        match if inner.is_group() { inner.get_fields() } else { &[] } {
            [key, value] if is_map && key.is_primitive() && !is_repeated(key) => self.nested(levels, |walk| {
                let entries = vec![walk.field(key, items)?, walk.field(value, items)?];
                Ok((DataType::map(entries[0].data_type.clone(), entries[1].data_type.clone()), entries))
            }),
            [item] if !is_item && !is_repeated(item) => self.list(levels, |walk| walk.field(item, items)),
            _ => self.list(levels, |walk| walk.value(inner, items)),
        }
    }

    fn group(&mut self, group: &Type, levels: Levels) -> Result<Node> {
        if group.get_fields().is_empty() {
            return Err(damaged("a group in its schema has no fields"));
        }
        self.nested(levels, |walk| {
            let fields =
                group.get_fields().iter().map(|field| walk.field(field, levels)).collect::<Result<Vec<_>>>()?;
            let named = group.get_fields().iter().zip(&fields);
            let schema = named.map(|(field, node)| Field::new(field.name(), node.data_type.clone())).collect();
            Ok((DataType::Struct(schema), fields))
        })
    }

    fn list(&mut self, levels: Levels, item: impl FnOnce(&mut Self) -> Result<Node>) -> Result<Node> {
        self.nested(levels, |walk| item(walk).map(|item| (DataType::array(item.data_type.clone()), vec![item])))
    }

    fn nested(
        &mut self,
        levels: Levels,
        parts: impl FnOnce(&mut Self) -> Result<(DataType, Vec<Node>)>,
    ) -> Result<Node> {
        if self.depth == MAX_NESTING {
            return Err(limits::type_too_deep());
        }
        let first_leaf = self.leaves;
        self.depth += 1;
        let (data_type, parts) = parts(self)?;
        self.depth -= 1;
        Ok(Node { data_type, levels, first_leaf, shape: Shape::Nested(parts) })
    }
}

fn is_repeated(field: &Type) -> bool {
    field.get_basic_info().repetition() == Repetition::REPEATED
}
