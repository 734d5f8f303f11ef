//! All that has been seen at one place in the data.

use std::mem::take;

use hashbrown::HashMap;

use super::dates::{DATE_ORDER, Dates, Patterns};
use super::{Evidence, Spelling};
use crate::{DataType, Description, Error, Field, Result, Span};

/// The most columns that are inferred. A nested value with more fields is a map.
pub const MAX_FIELDS: usize = 10_000;
/// How deep an inference should follow nested values. What lies deeper is a [`string`](Shape::string).
pub const MAX_DEPTH: usize = 64;

/// What has been seen of a row, a column, or a part of a nested value. A mix of kinds is a STRING.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub(crate) evidence: Evidence,
    /// None, or that of an array's items.
    pub(crate) items: Vec<Shape>,
    /// None, or those of a map's keys and values.
    pub(crate) entries: Vec<Shape>,
    pub(crate) is_struct: bool,
    /// In the order that they were first seen.
    pub(crate) fields: Vec<(String, Shape)>,
    pub(crate) positions: HashMap<Vec<u8>, usize>,
}

impl Shape {
    /// Notes a primitive value. Empty text says nothing, unless it is a [`Spelling::String`].
    #[inline]
    pub fn value(&mut self, text: &[u8], spelling: Spelling) {
        self.evidence.observe(text, spelling);
    }

    /// Notes `count` values in one buffer, which is faster. A span that ends before it starts is NULL.
    #[inline]
    pub fn values(&mut self, bytes: &[u8], count: usize, spelling: Spelling, locate: impl Fn(u32) -> Span + Copy) {
        self.evidence.observe_all(bytes, count, spelling, locate);
    }

    /// Notes a value that only a STRING can hold.
    pub fn string(&mut self) {
        self.evidence.note_text();
    }

    /// Notes an array, and gives the shape of its items.
    pub fn items(&mut self) -> &mut Self {
        self.items.resize_with(1, Self::default);
        &mut self.items[0]
    }

    /// Notes a map, and gives the shapes of its keys and values.
    pub fn entries(&mut self) -> &mut [Self; 2] {
        self.entries.resize_with(2, Self::default);
        self.entries.first_chunk_mut().expect("there are two")
    }

    /// Notes a struct, which may have no fields.
    pub fn structure(&mut self) {
        self.is_struct |= self.entries.is_empty();
    }

    /// Notes a struct or a row with this field, and gives the field's shape.
    pub fn field(&mut self, name: &[u8]) -> &mut Self {
        if let Some(&position) = self.positions.get(name) {
            return &mut self.fields[position].1;
        }
        if self.fields.len() == MAX_FIELDS || !self.entries.is_empty() {
            return self.make_map();
        }
        self.is_struct = true;
        self.positions.insert(name.to_vec(), self.fields.len());
        &mut self.fields.push_mut((String::from_utf8_lossy(name).into_owned(), Self::default())).1
    }

    /// The fields so far, in the order that they were first seen.
    pub fn fields(&self) -> &[(String, Self)] {
        &self.fields
    }

    /// Takes the fields out, and leaves no sign of a struct.
    pub fn take_fields(&mut self) -> Vec<(String, Self)> {
        self.positions.clear();
        self.is_struct = false;
        take(&mut self.fields)
    }

    /// Takes the primitive values out.
    pub fn take_values(&mut self) -> Self {
        Self { evidence: take(&mut self.evidence), ..Self::default() }
    }

    /// Whether a primitive value has been seen.
    pub fn has_values(&self) -> bool {
        !self.evidence.is_empty()
    }

    /// Whether a struct has been seen.
    pub fn is_struct(&self) -> bool {
        self.is_struct
    }

    /// Whether an array has been seen.
    pub fn is_array(&self) -> bool {
        !self.items.is_empty()
    }

    /// Whether a map has been seen.
    pub fn is_map(&self) -> bool {
        !self.entries.is_empty()
    }

    /// The shapes directly inside this one.
    pub fn children(&mut self) -> impl Iterator<Item = &mut Self> {
        self.items.iter_mut().chain(&mut self.entries).chain(self.fields.iter_mut().map(|(_, field)| field))
    }

    /// Turns the fields into the entries of a map from strings, and gives the shape of its values.
    pub fn make_map(&mut self) -> &mut Self {
        let fields = self.take_fields();
        let [keys, values] = self.entries();
        keys.string();
        fields.into_iter().for_each(|(_, field)| values.merge(field));
        values
    }

    /// Counts what was seen outside arrays as items too, for a format in which one item looks like none.
    pub fn wrap_single_items(&mut self) {
        if let Some(mut items) = self.items.pop() {
            items.merge(take(self));
            self.items.push(items);
        }
    }

    /// Makes one field of those whose names differ only in letter case, at every depth.
    pub fn merge_cases(&mut self) {
        let (was_struct, mut first_names) = (self.is_struct, HashMap::new());
        for (name, field) in self.take_fields() {
            self.field(first_names.entry(name.to_lowercase()).or_insert(name).as_bytes()).merge(field);
        }
        self.is_struct = was_struct;
        self.children().for_each(Self::merge_cases);
    }

    /// Adds all that `later` has seen.
    pub fn merge(&mut self, later: Self) {
        self.evidence.merge(later.evidence);
        later.items.into_iter().for_each(|items| self.items().merge(items));
        if !later.entries.is_empty() && self.is_struct {
            self.make_map();
        }
        later.entries.into_iter().enumerate().for_each(|(part, shape)| self.entries()[part].merge(shape));
        if later.is_struct {
            self.structure();
        }
        later.fields.into_iter().for_each(|(name, field)| self.field(name.as_bytes()).merge(field));
    }

    /// Gives a table a column for each field of this row, with the properties that its dates need.
    pub fn describe(mut self, description: &mut Description) -> Result<()> {
        if self.is_map() {
            return Err(Error::limit(format!("there are more than {MAX_FIELDS} columns; name some with --schema")));
        }
        let mut dates = Vec::new();
        self.collect_dates(&mut dates);
        let mut patterns = Patterns::new(&dates, description.table.properties.remove(DATE_ORDER).as_deref())?;
        let column = |(name, shape): &(String, Self)| {
            let data_type = shape.data_type(&mut patterns);
            patterns.report(name, &mut description.notes);
            Field::new(name, data_type)
        };
        description.table.schema = self.fields.iter().map(column).collect();
        patterns.declare(description);
        Ok(())
    }

    fn collect_dates(&mut self, dates: &mut Vec<Dates>) {
        dates.extend(self.evidence.is_time().then_some(self.evidence.dates));
        self.children().for_each(|child| child.collect_dates(dates));
    }

    fn data_type(&self, patterns: &mut Patterns) -> DataType {
        match (self.has_values(), &self.items[..], &self.entries[..], self.is_struct) {
            (true, [], [], false) => self.evidence.data_type(patterns),
            (false, [items], [], false) => DataType::array(items.data_type(patterns)),
            (false, [], [keys, values], false) => DataType::map(keys.data_type(patterns), values.data_type(patterns)),
            (false, [], [], true) if !self.fields.is_empty() => DataType::Struct(
                self.fields.iter().map(|(name, field)| Field::new(name, field.data_type(patterns))).collect(),
            ),
            _ => DataType::String,
        }
    }
}
