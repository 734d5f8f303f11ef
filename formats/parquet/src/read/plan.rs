//! Which leaves a wanted column needs, and how their entries are put together in the table's shape.

use arrow_buffer::OffsetBuffer;
use hivelet_serde::interop::{Clock, Matching};
use hivelet_serde::{Column, DataType, Field, Result, Values, Wanted};

use super::footer::Clocks;
use super::leaf::Entries;
use super::meaning::Meaning;
use super::schema::{Levels, Node, Shape};
use crate::damaged;

/// A leaf that is read.
#[derive(Clone, Copy)]
pub struct Leaf {
    /// Its index among the file's leaves.
    pub index: usize,
    pub levels: Levels,
    pub meaning: Meaning,
    pub clock: Clock,
}

/// How one of the table's columns is read from one file.
pub struct ColumnPlan {
    pub leaves: Vec<Leaf>,
    root: Part,
}

struct Part {
    /// The table's nesting, with the file's primitive types.
    data_type: DataType,
    /// The node's levels, and the position in `leaves` of one inside it. `None` makes a part of NULLs.
    source: Option<(Levels, usize)>,
    children: Vec<Part>,
}

struct Planner {
    leaves: Vec<Leaf>,
    matching: Matching,
    clocks: Clocks,
}

impl ColumnPlan {
    pub fn new(
        node: Option<&Node>,
        declared: &DataType,
        wanted: &Wanted,
        matching: Matching,
        clocks: Clocks,
    ) -> Result<Self> {
        let mut planner = Planner { leaves: Vec::new(), matching, clocks };
        let root = planner.part(node, declared, wanted.fields.as_deref())?;
        Ok(Self { leaves: planner.leaves, root })
    }

    /// The leaf that is the whole column, if it is primitive.
    pub fn primitive(&self) -> Option<&Leaf> {
        self.leaves.first().filter(|_| self.root.children.is_empty())
    }

    /// The column of `len` rows, given the entries of each leaf.
    pub fn assemble(&self, entries: &[Entries], len: usize) -> Result<Column> {
        self.root.assemble(entries, len)
    }
}

impl Planner {
    fn part(&mut self, node: Option<&Node>, declared: &DataType, wanted: Option<&[Wanted]>) -> Result<Part> {
        let Some(node) = node.filter(|node| node.data_type != DataType::Void) else {
            return Ok(Part { data_type: declared.clone(), source: None, children: Vec::new() });
        };
        Matching::check_shape(&node.data_type, declared)?;
        let first = self.leaves.len();
        let (data_type, children) = match (&node.shape, &node.data_type, declared) {
            (Shape::Nested(nodes), DataType::Struct(stored), DataType::Struct(fields)) => {
                let sources = self.matching.sources(fields, &stored.names().collect::<Vec<_>>());
                let child = |(index, source): (usize, Option<usize>)| {
                    let asked = wanted.map(|wanted| wanted.iter().find(|field| field.index == index));
                    let node = source.filter(|_| asked != Some(None)).map(|source| &nodes[source]);
                    self.part(node, &fields[index].data_type, asked.flatten().and_then(|field| field.fields.as_deref()))
                };
                let children = sources.into_iter().enumerate().map(child).collect::<Result<Vec<_>>>()?;
                let named =
                    fields.names().zip(&children).map(|(name, child)| Field::new(name, child.data_type.clone()));
                (DataType::Struct(named.collect()), children)
            }
            (Shape::Nested(nodes), _, DataType::Map(key, value)) => {
                let entries = vec![self.part(Some(&nodes[0]), key, None)?, self.part(Some(&nodes[1]), value, wanted)?];
                (DataType::map(entries[0].data_type.clone(), entries[1].data_type.clone()), entries)
            }
            (Shape::Nested(nodes), _, DataType::Array(item)) => {
                let item = self.part(Some(&nodes[0]), item, wanted)?;
                (DataType::array(item.data_type.clone()), vec![item])
            }
            _ => (node.data_type.clone(), Vec::new()),
        };
        // Even if nothing inside is wanted, some leaf must tell where the NULLs are and how long the lists are.
        if self.leaves.len() == first {
            self.add_first_leaf(node);
        }
        Ok(Part { data_type, source: Some((node.levels, first)), children })
    }

    fn add_first_leaf(&mut self, node: &Node) {
        match node.shape {
            Shape::Nested(ref nodes) => self.add_first_leaf(&nodes[0]),
            Shape::Leaf(meaning) => {
                self.leaves.push(Leaf {
                    index: node.first_leaf,
                    levels: node.levels,
                    meaning,
                    clock: meaning.clock(self.clocks),
                });
            }
        }
    }
}

impl Part {
    fn assemble(&self, leaves: &[Entries], len: usize) -> Result<Column> {
        let Some((levels, leaf)) = self.source else { return Ok(Column::all_null(self.data_type.clone(), len)) };
        let entries = &leaves[leaf];
        let check = |found: usize| if found == len { Ok(()) } else { Err(damaged("the parts of a column disagree")) };
        if !self.data_type.is_nested() {
            return check(entries.column.len()).map(|()| entries.column.clone());
        }
        let nulls = Entries::nulls(&entries.definitions, &entries.repetitions, levels);
        check(nulls.as_ref().map_or(len, |nulls| nulls.len()))?;
        let children = |len| self.children.iter().map(|child| child.assemble(leaves, len)).collect::<Result<Vec<_>>>();
        let values = if let DataType::Struct(_) = self.data_type {
            Values::Struct(children(len)?)
        } else {
            let offsets = offsets(entries, levels);
            check(offsets.len() - 1)?;
            let mut parts = children(offsets[len] as usize)?.into_iter();
            let first = parts.next().expect("a list has items");
            match parts.next() {
                Some(values) => Values::Map { offsets, entries: [first, values] },
                None => Values::Array { offsets, items: first },
            }
        };
        Ok(Column::from_values(self.data_type.clone(), len, values, nulls))
    }
}

/// Where the items of each list at `levels` start.
fn offsets(entries: &Entries, levels: Levels) -> OffsetBuffer<i32> {
    let (mut offsets, mut lists, mut items, inner) = (vec![0; entries.len + 1], 0, 0, levels.items());
    for (entry, &repetition) in entries.repetitions.iter().enumerate() {
        let definition = entries.definitions.get(entry).copied().unwrap_or(u8::MAX);
        offsets[lists] = items;
        lists += usize::from((repetition <= levels.repeated) & (definition >= levels.present));
        items += i32::from((repetition <= inner.repeated) & (definition >= inner.present));
    }
    offsets[lists] = items;
    offsets.truncate(lists + 1);
    offsets.shrink_to_fit();
    OffsetBuffer::new(offsets.into())
}
