//! How a file's values become the table's: decided once for each file, then followed for each value.

use std::mem::discriminant;
use std::sync::Arc;

use hivelet_serde::interop::{self, Clock, Matching, match_names};
use hivelet_serde::scalar::MAX_PRECISION;
use hivelet_serde::{DataType, Decimal, Error, Result, Slot};

use crate::binary::Cursor;
use crate::schema::{Field, Kind, Logical, Schema};

/// What to do with the bytes of one value.
pub enum Plan {
    Null,
    Boolean,
    Integer,
    Float,
    Double,
    Date(Clock),
    Timestamp {
        unit: i64,
        clock: Clock,
    },
    TimeOfDay(i64),
    /// Bytes of a fixed size, or after their length.
    Bytes(Option<usize>),
    Decimal {
        size: Option<usize>,
        scale: usize,
    },
    Uuid,
    Enum(Vec<String>),
    /// A union in the file, with a plan for each branch.
    Branches(Vec<Plan>),
    /// One alternative of a UNIONTYPE in the table.
    Alternative(usize, Box<Plan>),
    Array(Box<Plan>),
    Map(Box<Plan>),
    Record {
        stored: Vec<Member>,
        defaults: Vec<(usize, Constant)>,
    },
    /// A branch that the table's type cannot hold. Only a value in it is an error.
    Mismatch(Error),
}

/// A field of a record in the file.
pub struct Member {
    schema: Arc<Schema>,
    target: Option<(usize, Plan)>,
}

/// The value of a field that the file lacks.
pub struct Constant {
    bytes: Vec<u8>,
    plan: Plan,
}

/// What a value is read as: its Hive type and, if the table declares a schema, its part of that.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub data_type: &'a DataType,
    pub schema: Option<&'a Schema>,
}

impl<'a> Target<'a> {
    fn alternative(self, tag: usize) -> Option<&'a Schema> {
        self.schema?.alternatives().get(tag).copied()
    }

    /// The declared fields, if this is a struct with a schema.
    pub fn fields(self) -> &'a [Field] {
        self.alternative(0).map_or(&[], Schema::fields)
    }
}

impl Constant {
    pub fn of(field: Option<&Field>, data_type: &DataType) -> Result<Option<Self>> {
        let Some((field, bytes)) = field.and_then(|field| Some((field, field.encoded_default()?))) else {
            return Ok(None);
        };
        let plan = Plan::new(&field.schema, Target { data_type, schema: Some(&field.schema) }, Clock::default())?;
        Ok(Some(Self { bytes, plan }))
    }

    pub fn write(&self, slot: Slot<'_>) -> Result<()> {
        self.plan.decode(&mut Cursor(&self.bytes), slot)
    }
}

impl Plan {
    pub fn new(stored: &Schema, target: Target<'_>, clock: Clock) -> Result<Self> {
        let (to, declared) = (target.data_type, target.alternative(0));
        let inside = |stored, data_type| {
            Self::new(stored, Target { data_type, schema: declared.and_then(Schema::inner) }, clock).map(Box::new)
        };
        match (&stored.kind, to) {
            (Kind::Null, _) => Ok(Self::Null),
            (Kind::Union(branches), _) => {
                let mut tags = 0..;
                let mut branch = |branch: &Schema| match (to, &branch.kind) {
                    (_, Kind::Null) => Ok(Self::Null),
                    (DataType::Union(_), _) => Self::alternative(branch, tags.next(), target, clock),
                    _ => Self::new(branch, target, clock),
                };
                let is_optional = stored.alternatives().len() == 1;
                let lazily = |error| if is_optional { Err(error) } else { Ok(Self::Mismatch(error)) };
                branches.iter().map(|stored| branch(stored).or_else(lazily)).collect::<Result<_>>().map(Self::Branches)
            }
            (_, DataType::Union(_)) => Self::alternative(stored, None, target, clock),
            (Kind::Array(stored), DataType::Array(item)) => inside(stored, item).map(Self::Array),
            (Kind::Map(stored), DataType::Map(_, value)) => inside(stored, value).map(Self::Map),
            (Kind::Record(stored), DataType::Struct(fields)) => Self::record(stored, fields, target.fields(), clock),
            _ => Matching::check_shape(&stored.data_type, to).map(|()| Self::primitive(stored, to, declared, clock)),
        }
    }

    fn primitive(stored: &Schema, to: &DataType, declared: Option<&Schema>, clock: Clock) -> Self {
        // What the file does not annotate means what the table says, as in Hive.
        let logical = match (stored.logical, declared.map_or(Logical::None, |declared| declared.logical), to) {
            (Logical::None, Logical::None, DataType::Date) => Logical::Date,
            (Logical::None, Logical::None, DataType::Timestamp) => {
                Logical::Timestamp { unit: 1_000_000, is_instant: true }
            }
            (Logical::None, Logical::None, &DataType::Decimal { scale, .. }) => {
                Logical::Decimal { scale: scale.into() }
            }
            (Logical::None, declared, _) | (declared, ..) => declared,
        };
        let size = if let Kind::Fixed(size) = stored.kind { Some(size) } else { None };
        match (&stored.kind, logical) {
            (Kind::Boolean, _) => Self::Boolean,
            (Kind::Float, _) => Self::Float,
            (Kind::Double, _) => Self::Double,
            (Kind::Int | Kind::Long, _) if to.is_numeric() => Self::Integer,
            (Kind::Int, Logical::Date) => Self::Date(clock),
            (Kind::Long, Logical::Timestamp { unit, is_instant }) => Self::Timestamp {
                unit,
                clock: if is_instant { clock } else { Clock { hybrid: clock.hybrid, ..Clock::default() } },
            },
            (Kind::Int | Kind::Long, Logical::TimeOfDay(unit)) => Self::TimeOfDay(unit),
            (Kind::Int | Kind::Long, _) => Self::Integer,
            (Kind::Enum { symbols, .. }, _) => {
                Self::Enum(symbols.iter().map(|symbol| known_as(symbol, declared).into()).collect())
            }
            _ if *to == DataType::Binary => Self::Bytes(size),
            (Kind::Bytes | Kind::Fixed(_), Logical::Decimal { scale }) => Self::Decimal { size, scale },
            (Kind::Fixed(16), Logical::Uuid) => Self::Uuid,
            _ => Self::Bytes(size),
        }
    }

    /// Reads `stored`, which may be at `position` in a union, as the alternative that is most like it.
    fn alternative(stored: &Schema, position: Option<usize>, target: Target<'_>, clock: Clock) -> Result<Self> {
        let (from, alternatives) = (&stored.data_type, target.data_type.children());
        let likeness = |tag: usize| {
            let to = alternatives[tag];
            let is_kin = discriminant(from) == discriminant(to)
                || (from.is_text() && to.is_text())
                || (*from == DataType::Int && matches!(to, DataType::TinyInt | DataType::SmallInt));
            let is_promoted = (from.is_numeric() && to.is_numeric())
                || [from, to].iter().all(|side| side.is_text() || **side == DataType::Binary);
            let has_name = target.alternative(tag).is_some_and(|declared| declared.name == stored.name);
            let is_placed = is_kin && position == Some(tag);
            (is_kin || is_promoted).then_some((
                is_kin && has_name,
                from == to,
                is_placed,
                is_kin,
                std::cmp::Reverse(tag),
            ))
        };
        let Some(tag) = (0..alternatives.len()).filter(|&tag| likeness(tag).is_some()).max_by_key(|&tag| likeness(tag))
        else {
            return Err(Error::invalid(format!("the file holds {from} where the table declares {}", target.data_type)));
        };
        let plan = Self::new(stored, Target { data_type: alternatives[tag], schema: target.alternative(tag) }, clock)?;
        Ok(Self::Alternative(tag, Box::new(plan)))
    }

    fn record(stored: &[Field], fields: &hivelet_serde::Schema, declared: &[Field], clock: Clock) -> Result<Self> {
        let names: Vec<_> = stored.iter().map(|field| field.name.as_str()).collect();
        let aliases: Vec<_> = declared.iter().map(|field| field.aliases.clone()).collect();
        let mut members: Vec<_> =
            stored.iter().map(|field| Member { schema: field.schema.clone(), target: None }).collect();
        let mut defaults = Vec::new();
        for (index, source) in match_names(fields, &aliases, &names).into_iter().enumerate() {
            let (data_type, declared) = (&fields[index].data_type, declared.get(index));
            if let Some(source) = source {
                let target = Target { data_type, schema: declared.map(|field| &*field.schema) };
                members[source].target = Some((index, Self::new(&stored[source].schema, target, clock)?));
            } else {
                defaults.extend(Constant::of(declared, data_type)?.map(|default| (index, default)));
            }
        }
        Ok(Self::Record { stored: members, defaults })
    }

    /// Reads one value into `slot`.
    #[inline(always)]
    pub fn decode(&self, input: &mut Cursor<'_>, slot: Slot<'_>) -> Result<()> {
        let plan = if let Self::Branches(branches) = self { input.choose(branches)? } else { self };
        match *plan {
            Self::Null => {}
            Self::Boolean => slot.boolean(input.array()? != [0]),
            Self::Integer => slot.integer(input.long()?),
            Self::Float => slot.float(f32::from_le_bytes(input.array()?)),
            Self::Double => slot.double(f64::from_le_bytes(input.array()?)),
            Self::Date(clock) => slot.date(clock.date(input.long()?.try_into().unwrap_or(i32::MAX))),
            Self::Timestamp { unit, clock } => {
                slot.timestamp(clock.timestamp(i128::from(input.long()?) * i128::from(unit)))
            }
            Self::Bytes(size) => slot.text(input.sized(size)?),
            Self::Decimal { size, scale } => {
                let short = if scale <= MAX_PRECISION.into() { input.short_decimal(size) } else { None };
                match short {
                    Some(unscaled) => slot.decimal(Decimal { unscaled: unscaled.into(), scale: scale as u8 }),
                    None => interop::write_big_endian_decimal(input.sized(size)?, scale, slot),
                }
            }
            _ => *input = plan.decode_other(*input, slot)?,
        }
        Ok(())
    }

    /// Takes the cursor by value, so that callers can keep theirs in registers.
    fn decode_other<'a>(&self, mut input: Cursor<'a>, slot: Slot<'_>) -> Result<Cursor<'a>> {
        match self {
            Self::TimeOfDay(unit) => interop::write_time_of_day(input.long()?, *unit, slot),
            Self::Uuid => interop::write_uuid(input.take(16)?, slot),
            Self::Enum(symbols) => slot.text(input.choose(symbols)?.as_bytes()),
            Self::Alternative(tag, plan) => plan.decode(&mut input, slot.alternative(*tag))?,
            Self::Array(plan) => {
                let mut items = slot.array();
                input.items(|input| plan.decode(input, items.push()))?;
            }
            Self::Map(plan) => {
                let mut entries = slot.map();
                input.items(|input| {
                    let (key, value) = entries.push();
                    key.text(input.bytes()?);
                    plan.decode(input, value)
                })?;
            }
            Self::Record { stored, defaults } => {
                let mut fields = slot.fields();
                for Member { schema, target } in stored {
                    match target.as_ref().and_then(|(index, plan)| Some((plan, fields.field(*index)?))) {
                        Some((plan, slot)) => plan.decode(&mut input, slot)?,
                        None => input.skip(schema)?,
                    }
                }
                for (index, default) in defaults {
                    fields.field(*index).map_or(Ok(()), |slot| default.write(slot))?;
                }
            }
            Self::Mismatch(error) => return Err(error.clone()),
            _ => unreachable!("`decode` handles the rest"),
        }
        Ok(input)
    }
}

/// A symbol that the table's enum lacks reads as that enum's default or, with none, as it is.
fn known_as<'a>(symbol: &'a String, declared: Option<&'a Schema>) -> &'a str {
    match declared.map(|declared| &declared.kind) {
        Some(Kind::Enum { symbols, default: Some(default) }) if !symbols.contains(symbol) => default,
        _ => symbol,
    }
}
