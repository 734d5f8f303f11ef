//! Typed expressions from typed operands: calls and the casts that they imply.

use hivelet_serde::function::{Argument, Bound, Call, Function};
use hivelet_serde::{DataType, Error, MAX_NESTING, Result};

use super::Binder;
use crate::plan::{Expr, Named, Op, Scalar};
use crate::planner::fold::fold;

const MAX_TYPE_PARTS: usize = 100_000;

type WithArguments<B> = (Named<B>, Vec<Expr>);

impl Binder<'_, '_> {
    /// Binds the function `name` by `bind`, and casts `args` to the types that it asks for.
    pub(super) fn bind_function<K: ?Sized, R>(
        &self,
        name: &str,
        args: Vec<Expr>,
        bind: impl Fn(&Function, &Call) -> Result<Bound<K, R>>,
    ) -> Result<WithArguments<Bound<K, R>>> {
        let function = self.planner.functions.find(name)?;
        let argument = |arg: &Expr| Argument { data_type: arg.data_type.clone(), constant: arg.as_constant().cloned() };
        let arguments: Vec<_> = args.iter().map(argument).collect();
        let bound = bind(function, &Call { arguments: &arguments, context: self.planner.context })?;
        let args = args.into_iter().zip(&bound.arguments).map(|(arg, to)| cast(arg, to)).collect::<Result<_>>()?;
        Ok((Named::new(&function.name, bound), args))
    }

    /// A call of a scalar function or operator.
    pub(super) fn call(&self, name: &str, args: Vec<Expr>) -> Result<Expr> {
        let (function, args) = self.bind_function(name, args, Function::bind_scalar)?;
        if !is_within(&function.result, MAX_NESTING, &mut { MAX_TYPE_PARTS }) {
            return Err(Error::limit(format!("a type may nest {MAX_NESTING} deep, and have {MAX_TYPE_PARTS} parts")));
        }
        Ok(apply(function, args))
    }
}

/// Whether a type is no deeper and has no more parts than this. Each query of a chain could double it.
fn is_within(data_type: &DataType, depth: usize, parts: &mut usize) -> bool {
    *parts = parts.saturating_sub(1);
    *parts > 0 && data_type.children().into_iter().all(|child| depth > 0 && is_within(child, depth - 1, parts))
}

pub(super) fn folded(op: Op, args: Vec<Expr>, data_type: DataType) -> Expr {
    let mut expr = Expr { op, args, data_type };
    fold(&mut expr);
    expr
}

pub(super) fn apply(function: Scalar, args: Vec<Expr>) -> Expr {
    let data_type = function.result.clone();
    folded(Op::Call(function), args, data_type)
}

pub(in crate::planner) fn cast(expr: Expr, to: &DataType) -> Result<Expr> {
    if expr.data_type == *to {
        return Ok(expr);
    }
    Ok(apply(Named::new("cast", hivelet_functions::cast(&expr.data_type, to)?), vec![expr]))
}

/// `expr` as a BOOLEAN, which it must be unless it is a bare NULL.
pub(super) fn condition(expr: Expr) -> Result<Expr> {
    match &expr.data_type {
        DataType::Boolean | DataType::Void => cast(expr, &DataType::Boolean),
        other => Err(Error::invalid(format!("a condition must be boolean, but this is {other}"))),
    }
}

/// The type that all of `types` convert to, by one of Hive's rules for a pair.
pub(super) fn common<'t>(
    types: impl IntoIterator<Item = &'t DataType>,
    rule: impl Fn(&DataType, &DataType) -> Option<DataType>,
) -> Result<DataType> {
    types.into_iter().try_fold(DataType::Void, |so_far, next| match so_far {
        DataType::Void => Ok(next.clone()),
        _ if so_far == *next => Ok(so_far),
        _ => rule(&so_far, next)
            .ok_or_else(|| Error::invalid(format!("{so_far} and {next} have no common type; cast one"))),
    })
}

/// The type in which values of these two types are hashed, so that they meet only if `=` finds them equal.
pub(in crate::planner) fn key_type(left: &DataType, right: &DataType) -> Result<DataType> {
    let compared = common([left, right], hivelet_functions::comparison_type)?;
    // Where 38 digits cannot hold both, one would be rounded. The text of a decimal is the same at any scale.
    let is_rounded = |given: &DataType| match (given, &compared) {
        (DataType::Decimal { scale, .. }, DataType::Decimal { scale: kept, .. }) => scale > kept,
        _ => false,
    };
    Ok(if is_rounded(left) || is_rounded(right) { DataType::String } else { compared })
}

/// CASE, from pairs of a condition and its result, and last the result for all other rows.
pub(super) fn case(args: Vec<Expr>) -> Result<Expr> {
    let count = args.len();
    let is_result = |index: usize| index % 2 == 1 || index + 1 == count;
    let results = args.iter().enumerate().filter(|&(index, _)| is_result(index));
    let data_type = common(results.map(|(_, result)| &result.data_type), hivelet_functions::common_type)?;
    let typed = |(index, arg)| if is_result(index) { cast(arg, &data_type) } else { condition(arg) };
    Ok(folded(Op::Case, args.into_iter().enumerate().map(typed).collect::<Result<_>>()?, data_type))
}

pub(super) fn coalesce(args: Vec<Expr>) -> Result<Expr> {
    let data_type = common(args.iter().map(|arg| &arg.data_type), hivelet_functions::common_type)?;
    Ok(folded(Op::Coalesce, args.into_iter().map(|arg| cast(arg, &data_type)).collect::<Result<_>>()?, data_type))
}

/// The field `name` of a struct, or of each struct in an array.
pub(super) fn field(of: Expr, name: &str) -> Result<Expr> {
    if let DataType::Struct(fields) = &of.data_type
        && let Some(index) = fields.index_of(name)
    {
        let data_type = fields[index].data_type.clone();
        return Ok(folded(Op::Field(index), vec![of], data_type));
    }
    Ok(apply(Named::new(&format!(".{name}"), hivelet_functions::field(&of.data_type, name)?), vec![of]))
}
