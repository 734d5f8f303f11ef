//! Macros: expressions with names, which stand in for their calls.

use hivelet_parser::ast;
use hivelet_serde::{DataType, Error, Result};

use super::expr::Clause;
use super::scope::{Entry, Scope};
use super::stage::Stage;
use super::typing::cast;
use super::{Binder, Rows};
use crate::plan::Expr;
use crate::planner::Planner;
use crate::planner::fold::fold;

/// The most operations in a macro, counting those of the macros that it calls.
const MAX_SIZE: usize = 10_000;

/// A bound `CREATE TEMPORARY MACRO`.
#[derive(Clone, Debug)]
pub struct Macro {
    parameters: Vec<DataType>,
    /// Its columns are the arguments.
    body: Expr,
}

impl Planner<'_> {
    /// Binds a macro. As in Hive, it keeps the macros that it calls as they are now.
    pub fn define_macro(&self, parameters: &[(ast::Ident, DataType)], body: &ast::Expr) -> Result<Macro> {
        let entries = parameters.iter().map(|(name, data_type)| Entry::new(&name.name, data_type.clone()));
        let binder = Binder::new(self);
        let mut stage = Stage::new(binder, Rows { scope: entries.collect::<Scope>(), ..Rows::one() });
        let bound = stage.bind(body, Clause::Row("a macro"))?;
        let bound = binder.at(body.span, stage.inlined(bound, "a macro"))?;
        if bound.size() > MAX_SIZE {
            return Err(binder.limit(body.span, format!("a macro may expand to at most {MAX_SIZE} operations")));
        }
        Ok(Macro { parameters: parameters.iter().map(|(_, data_type)| data_type.clone()).collect(), body: bound })
    }
}

impl Stage<'_, '_> {
    pub(super) fn macro_call(&mut self, name: &str, called: &Macro, args: Vec<Expr>) -> Result<Expr> {
        if args.len() != called.parameters.len() {
            let types: Vec<_> = called.parameters.iter().map(DataType::to_string).collect();
            return Err(Error::invalid(format!("the macro is called as {name}({})", types.join(", "))));
        }
        let typed = args.into_iter().zip(&called.parameters).map(|(arg, to)| Ok(self.reusable(cast(arg, to)?)));
        let mut body = called.body.clone();
        body.substitute(&typed.collect::<Result<Vec<_>>>()?);
        self.binder.count_parts(body.size())?;
        body.rewrite(&mut fold);
        Ok(body)
    }
}
