//! The second pass: turns tokens into values of a column's type.

use hivelet_serde::{ColumnBuilder, DataType, Result, Slot, Span, StructWriter, scalar};

use crate::{
    fields::{Fields, write_lowercase},
    options::Options,
    parser::unknown_key,
    scalars::Scalar,
    token::{Kind, Parsed, Token, unescape},
};

/// How to read one type.
#[derive(Clone, Debug)]
pub enum Plan {
    Scalar(Scalar),
    Array(Box<Plan>),
    Map(Box<[Plan; 2]>),
    Struct(Box<Fields>, Vec<Plan>),
    Union(Vec<Plan>),
}

impl Plan {
    pub fn new(data_type: &DataType, options: &Options) -> Self {
        let children = || data_type.children().into_iter().map(|child| Self::new(child, options)).collect();
        match data_type {
            DataType::Array(item) => Self::Array(Box::new(Self::new(item, options))),
            DataType::Map(..) => Self::Map(Vec::try_into(children()).expect("a key and a value")),
            DataType::Struct(schema) => Self::Struct(Box::new(Fields::new(schema, options)), children()),
            DataType::Union(_) => Self::Union(children()),
            _ => Self::Scalar(Scalar::of(data_type)),
        }
    }
}

pub struct Decoder<'a> {
    pub parsed: Parsed<'a>,
    pub options: &'a Options,
    pub scratch: &'a mut Vec<u8>,
}

impl Decoder<'_> {
    /// Appends the values of `cells` at `rows`.
    pub fn column(&mut self, plan: &mut Plan, cells: &[Token], rows: &[u32], out: &mut ColumnBuilder) -> Result<()> {
        let &mut Plan::Scalar(scalar) = plan else {
            if self.by_level(plan, rows.iter().map(|&row| cells[row as usize]), out)? {
                return Ok(());
            }
            out.reserve(rows.len());
            return rows.iter().try_for_each(|&row| self.nested(plan, cells[row as usize], out.push()));
        };
        let (bytes, plain) = (self.parsed.bytes, scalar.plain_kinds(self.options));
        let may_be_octal = scalar == Scalar::Integer && self.options.is_openx();
        let locate = move |row: u32| match cells[row as usize] {
            token if may_be_octal && matches!(bytes.get(token.range()), Some([b'0', _, ..])) => None,
            token if token.is_in(plain) => Some(Span::new(token.range())),
            token => token.is_in(Kind::set(&[Kind::Null])).then_some(Span::NULL),
        };
        out.take_iso_times();
        out.extend_fields(bytes, None, rows, locate, &mut |row, slot| self.scalar(scalar, cells[row as usize], slot));
        Ok(())
    }

    #[inline(always)]
    pub fn value(&mut self, plan: &mut Plan, token: Token, slot: Slot<'_>) -> Result<()> {
        match plan {
            Plan::Scalar(scalar) => self.scalar(*scalar, token, slot),
            _ => self.nested(plan, token, slot)?,
        }
        Ok(())
    }

    fn nested(&mut self, plan: &mut Plan, token: Token, slot: Slot<'_>) -> Result<()> {
        let (parsed, openx) = (self.parsed, self.options.is_openx());
        match (plan, token.kind()) {
            (_, Kind::Null) => {}
            (Plan::Array(plan), Kind::Array) => {
                let mut items = slot.array();
                parsed.children(token).try_for_each(|item| self.value(plan, item, items.push()))?;
            }
            (Plan::Map(plans), Kind::Object) => {
                let mut entries = slot.map();
                for (key, value) in parsed.members(token) {
                    if let Some(slot) = entries.insert(|slot| self.map_key(&plans[0], key, slot)) {
                        self.value(&mut plans[1], value, slot)?;
                    }
                }
            }
            (Plan::Struct(fields, plans), Kind::Object) => self.fields(fields, plans, token, slot.fields())?,
            (Plan::Struct(_, plans), Kind::Array) if openx => {
                let mut out = slot.fields();
                for (index, (plan, item)) in plans.iter_mut().zip(parsed.children(token)).enumerate() {
                    out.field(index).map_or(Ok(()), |slot| self.value(plan, item, slot))?;
                }
            }
            (Plan::Union(plans), _) => match self.alternative(plans, token) {
                Some((tag, value)) => self.value(&mut plans[tag], value, slot.alternative(tag))?,
                None => self.reject(token, slot),
            },
            (_, Kind::String) if openx && scalar::trim(parsed.raw(token)).is_empty() => {}
            (Plan::Array(plan), _) if openx => self.value(plan, token, slot.array().push())?,
            _ => self.reject(token, slot),
        }
        Ok(())
    }

    fn fields(&mut self, fields: &mut Fields, plans: &mut [Plan], object: Token, mut out: StructWriter) -> Result<()> {
        let mut guess = 0;
        for (key, value) in self.parsed.members(object) {
            let Some(leader) = self.leader(fields, key, &mut guess)? else { continue };
            if let Some(slot) = out.field(leader) {
                self.value(&mut plans[leader], value, slot)?;
            }
            for &field in fields.followers.iter().filter(|&&field| fields.leaders[field] == leader) {
                out.field(field).map_or(Ok(()), |slot| self.value(&mut plans[field], value, slot))?;
            }
        }
        Ok(())
    }

    /// The first field that `key` fills, which is most likely `guess`. Moves that on to the next.
    #[inline(always)]
    pub fn leader(&mut self, fields: &mut Fields, key: Token, guess: &mut usize) -> Result<Option<usize>> {
        let leader = fields.find(self.parsed.text(key, self.scratch), *guess);
        match leader {
            Some(leader) => *guess = leader + 1,
            None if self.options.refuse_unknown_keys => return Err(unknown_key(self.parsed.raw(key))),
            None => {}
        }
        Ok(leader)
    }

    fn map_key(&mut self, plan: &Plan, key: Token, slot: Slot<'_>) {
        match plan {
            Plan::Scalar(Scalar::Text) if self.options.folds_keys() => {
                let text = self.parsed.text(key, self.scratch);
                slot.text_with(|out| write_lowercase(text, out));
            }
            Plan::Scalar(scalar) => self.scalar(*scalar, key, slot),
            _ => self.reject(key, slot),
        }
    }

    /// The tag and value of a union: from `{"1": value}`, or else the first alternative that suits the value.
    fn alternative(&mut self, plans: &[Plan], token: Token) -> Option<(usize, Token)> {
        if token.kind() == Kind::Object
            && let mut members = self.parsed.members(token)
            && let (Some((key, value)), None) = (members.next(), members.next())
            && let Some(tag) = str::from_utf8(self.parsed.raw(key)).ok().and_then(|tag| tag.parse().ok())
            && tag < plans.len()
        {
            return Some((tag, value));
        }
        let suits = |plan: &Plan| match (plan, token.kind()) {
            (Plan::Scalar(Scalar::Text), _) => !token.is_nested(),
            (Plan::Scalar(scalar), _) => !token.is_nested() && scalar.suits(token.kind(), self.parsed.raw(token)),
            (Plan::Array(_), kind) => kind == Kind::Array,
            (Plan::Map(_) | Plan::Struct(..), kind) => kind == Kind::Object,
            (Plan::Union(_), _) => true,
        };
        plans.iter().position(suits).map(|tag| (tag, token))
    }

    #[cold]
    pub fn reject(&mut self, token: Token, slot: Slot<'_>) {
        let mut sample = Vec::new();
        self.write_text(token, &mut sample);
        slot.reject(&sample);
    }

    /// Appends what a STRING column makes of a value: a scalar's text, or compact JSON.
    pub fn write_text(&mut self, token: Token, out: &mut Vec<u8>) {
        match token.kind() {
            Kind::Escaped => unescape(self.parsed.raw(token), out),
            Kind::String => out.extend_from_slice(self.parsed.raw(token)),
            _ => self.write_json(token, out),
        }
    }

    fn write_json(&mut self, token: Token, out: &mut Vec<u8>) {
        match token.kind() {
            Kind::Null => out.extend_from_slice(b"null"),
            Kind::Boolean => write_lowercase(self.parsed.raw(token), out),
            Kind::Integer | Kind::Number => out.extend_from_slice(self.parsed.raw(token)),
            Kind::String | Kind::Escaped => scalar::write_quoted(self.parsed.text(token, self.scratch), out),
            kind => {
                let (object, folds) = (kind == Kind::Object, self.options.folds_keys());
                out.push(if object { b'{' } else { b'[' });
                for (index, child) in self.parsed.children(token).enumerate() {
                    let is_key = object && index % 2 == 0;
                    out.extend((index > 0).then_some(if is_key || !object { b',' } else { b':' }));
                    if !is_key {
                        self.write_json(child, out);
                        continue;
                    }
                    let start = out.len();
                    scalar::write_quoted(self.parsed.text(child, self.scratch), out);
                    if folds {
                        self.scratch.clear();
                        self.scratch.extend(out.drain(start..));
                        write_lowercase(self.scratch, out);
                    }
                }
                out.push(if object { b'}' } else { b']' });
            }
        }
    }
}
