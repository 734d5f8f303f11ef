//! `VALUES`, and other expressions that read no table.

use hivelet_parser::ast::{self, ExprKind, Literal};
use hivelet_serde::{Block, Column, ColumnBuilder, DataType, Error, Result};

use super::expr::Clause;
use super::scope::{Entry, Scope};
use super::stage::Stage;
use super::typing::{cast, common};
use super::{Binder, Rows};
use crate::execution::evaluate;
use crate::plan::{Expr, Plan};

impl Binder<'_, '_> {
    /// Binds an expression that reads no table.
    pub(in crate::planner) fn constant(self, expr: &ast::Expr) -> Result<Expr> {
        let mut stage = Stage::new(Binder { outer: None, ..self }, Rows::one());
        let bound = stage.bind(expr, Clause::Row("a constant"))?;
        self.at(expr.span, stage.inlined(bound, "a constant"))
    }

    /// The rows as one block: in the types of `defaults` if each column has one, or else in those that the cells share.
    pub(super) fn values(self, rows: &[Vec<ast::Expr>], defaults: Option<&[Column]>) -> Result<Rows> {
        let width = rows[0].len();
        if let Some(row) = rows.iter().find(|row| row.len() != width) {
            let span = row[0].span.to(row[row.len() - 1].span);
            return Err(self.error(span, format!("this row has {} values, but the first has {width}", row.len())));
        }
        let defaults = defaults.filter(|defaults| defaults.len() == width);
        let column =
            |index: usize| self.values_column(rows.iter().map(|row| &row[index]), defaults.map(|all| &all[index]));
        let columns = (0..width).map(column).collect::<Result<Vec<_>>>()?;
        let entry = |(column, number): (&Column, usize)| Entry::new(format!("col{number}"), column.data_type().clone());
        let scope = columns.iter().zip(1..).map(entry).collect::<Scope>();
        Ok(Rows { plan: Plan::Values(Block::new(columns, rows.len())), scope })
    }

    fn values_column<'e>(
        self,
        cells: impl Iterator<Item = &'e ast::Expr> + Clone,
        default: Option<&Column>,
    ) -> Result<Column> {
        let wanted = default.map(Column::data_type);
        let data_type = match wanted {
            Some(wanted) => wanted.clone(),
            None => cells.clone().try_fold(DataType::Void, |so_far, cell| {
                self.at(cell.span, common([&so_far, &self.constant(cell)?.data_type], hivelet_functions::common_type))
            })?,
        };
        let mut column = ColumnBuilder::new(&data_type);
        for cell in cells {
            if let Some(default) = default.filter(|_| self.source.slice(cell.span).eq_ignore_ascii_case("default")) {
                column.append(default);
                continue;
            }
            let value = match wanted.and_then(|wanted| self.digits(cell, wanted)) {
                Some(digits) => Expr::literal(digits.as_str(), DataType::String),
                None => self.constant(cell)?,
            };
            let value: Result<_, Error> =
                cast(value, &data_type).and_then(|value| evaluate(&value, &Block::new(Vec::new(), 1)));
            column.append(&self.at(cell.span, value)?);
        }
        Ok(column.finish())
    }

    /// Hive inserts a number as it is written: `1.50` stays so in a string, and `300` is NULL in a TINYINT.
    fn digits(&self, cell: &ast::Expr, wanted: &DataType) -> Option<String> {
        let (sign, number) = match (&cell.kind, &cell.args[..]) {
            (ExprKind::Operator("-"), [number]) => ("-", number),
            _ => ("", cell),
        };
        let as_written = match number.kind {
            ExprKind::Literal(Literal::Int(_) | Literal::BigInt(_) | Literal::Decimal(_)) => {
                wanted.is_text() || wanted.is_numeric()
            }
            ExprKind::Literal(Literal::Double(_)) => wanted.is_text(),
            _ => false,
        };
        let text = self.source.slice(number.span);
        (as_written && !text.ends_with(char::is_alphabetic)).then(|| format!("{sign}{text}"))
    }
}
