//! Decodes nested values a level at a time, so that their parts make columns too.

use hivelet_serde::{ColumnBuilder, Result};

use crate::{
    decode::{Decoder, Plan},
    fields::Fields,
    token::{Kind, Token},
};

impl Decoder<'_> {
    /// Appends the values of `cells`. Appends nothing and gives false if one of them needs a look of its own.
    pub fn by_level(
        &mut self,
        plan: &mut Plan,
        cells: impl Iterator<Item = Token> + Clone,
        out: &mut ColumnBuilder,
    ) -> Result<bool> {
        let expected = if let Plan::Array(_) = plan { Kind::Array } else { Kind::Object };
        if !cells.clone().all(|cell| cell.is_in(Kind::set(&[Kind::Null, expected]))) {
            return Ok(false);
        }
        match plan {
            Plan::Array(plan) => {
                let (sizes, items) = self.parts(cells, 1);
                self.all(plan, &items, &mut out.extend_nested(&sizes)[0])?;
            }
            Plan::Map(plans) if matches!(plans[0], Plan::Scalar(_)) => {
                let (sizes, parts) = self.parts(cells, 2);
                let (keys, values): (Vec<_>, Vec<_>) = parts.as_chunks().0.iter().map(|&[k, v]| (k, v)).unzip();
                let may_fold = |byte: &u8| matches!(byte, b'A'..=b'Z' | b'\\' | 0x80..);
                if self.options.folds_keys() && keys.iter().any(|&key| self.parsed.raw(key).iter().any(may_fold)) {
                    return Ok(false);
                }
                let mut written = Ok(());
                let out = out.extend_maps(&sizes, |out| written = self.all(&mut plans[0], &keys, out));
                let Some(out) = written.map(|()| out)? else { return Ok(false) };
                self.all(&mut plans[1], &values, out)?;
            }
            Plan::Struct(fields, plans) => self.structs(fields, plans, cells, out)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn all(&mut self, plan: &mut Plan, cells: &[Token], out: &mut ColumnBuilder) -> Result<()> {
        self.column(plan, cells, &Vec::from_iter(0..cells.len() as u32), out)
    }

    /// How many items of `width` tokens each cell has, and those tokens.
    #[inline(always)]
    fn parts(&self, cells: impl Iterator<Item = Token>, width: usize) -> (Vec<Option<u32>>, Vec<Token>) {
        let mut parts = Vec::with_capacity(4 * cells.size_hint().0);
        let size = |cell: Token| {
            let before = parts.len();
            cell.is_nested().then(|| {
                self.parsed.children(cell).for_each(|part| parts.push(part));
                ((parts.len() - before) / width) as u32
            })
        };
        (cells.map(size).collect(), parts)
    }

    fn structs(
        &mut self,
        fields: &mut Fields,
        plans: &mut [Plan],
        cells: impl Iterator<Item = Token> + Clone,
        out: &mut ColumnBuilder,
    ) -> Result<()> {
        let sizes: Vec<_> = cells.clone().map(|cell| cell.is_nested().then_some(1)).collect();
        let (outs, mut columns) = (out.extend_nested(&sizes), vec![Vec::new(); plans.len()]);
        for (_, &leader) in outs.iter().zip(&fields.leaders).filter(|(out, _)| out.is_wanted()) {
            columns[leader].resize(sizes.len(), Token::default());
        }
        for (row, object) in cells.enumerate().filter(|(_, cell)| cell.is_nested()) {
            let mut guess = 0;
            for (key, value) in self.parsed.members(object) {
                if let Some(cell) = self.leader(fields, key, &mut guess)?.and_then(|at| columns[at].get_mut(row)) {
                    *cell = value;
                }
            }
        }
        let mut wanted = outs.iter_mut().zip(plans).zip(&fields.leaders).filter(|((out, _), _)| out.is_wanted());
        wanted.try_for_each(|((out, plan), &leader)| self.all(plan, &columns[leader], out))
    }
}
