//! `UNION`, `INTERSECT` and `EXCEPT`.

use hivelet_parser::ast::{Query, SetOperation, SetOperator};
use hivelet_serde::function::Function;
use hivelet_serde::{DataType, Result};

use super::scope::Scope;
use super::typing::{cast, common};
use super::{Binder, Rows};
use crate::plan::{Expr, Frame, JoinKey, JoinKind, NullKeys, Plan, SortKey, Window, WindowCall};

impl Binder<'_, '_> {
    pub(super) fn compound(self, Rows { plan, mut scope }: Rows, operations: &[SetOperation]) -> Result<Rows> {
        let mut rights = Vec::new();
        for SetOperation { query, .. } in operations {
            let right = self.query(query)?;
            if right.scope.len() != scope.len() {
                let (this, first) = (right.scope.len(), scope.len());
                return Err(self.error(query.span, format!("this query has {this} columns, but the first has {first}")));
            }
            for (entry, other) in scope.iter_mut().zip(right.scope.iter()) {
                let data_type =
                    common([&entry.field.data_type, &other.field.data_type], hivelet_functions::common_type);
                entry.field.data_type =
                    self.at(query.span, data_type.map_err(|error| error.in_column(&entry.field.name)))?;
            }
            rights.push(right.plan);
        }
        let types: Vec<_> = scope.iter().map(|entry| entry.field.data_type.clone()).collect();

        // A run of unions is one operator, and only the last DISTINCT in it matters.
        let mut run = vec![converted(plan, &types)?];
        let mut distinct_inputs = 0;
        for (operation, right) in operations.iter().zip(rights) {
            let right = converted(right, &types)?;
            if operation.operator == SetOperator::Union {
                run.push(right);
                distinct_inputs = if operation.all { distinct_inputs } else { run.len() };
            } else {
                run = vec![self.intersect_or_except(union(run, distinct_inputs), operation, right)?];
                distinct_inputs = 0;
                self.check_height(&run[0], operation.query.span)?;
            }
        }
        Ok(Rows { plan: union(run, distinct_inputs), scope })
    }

    /// Hive heads the columns with `_u1`, `_u2`, ...: a name for each subquery that it wraps around set operations.
    pub(super) fn name_union(&self, scope: &mut Scope, operations: &[SetOperation], query: &Query) {
        let Some((_, earlier)) = operations.split_last() else { return };
        let is_ordered = !query.order_by.is_empty() || !query.distribute_by.is_empty() || query.limit.is_some();
        let wrappers = earlier.iter().filter(|operation| !operation.all).count() + 1 + usize::from(is_ordered);
        let unions = &self.planner.unions;
        unions.update(|count| count + if self.is_in_statement() { wrappers } else { 0 });
        scope.qualify(Some(&format!("_u{}", unions.get())));
    }

    /// With `ALL`, each copy of a row gets a number, and then pairs only with the copy of the same number.
    fn intersect_or_except(self, mut left: Plan, operation: &SetOperation, mut right: Plan) -> Result<Plan> {
        let columns = left.outputs();
        if operation.all {
            left = self.numbered(left, columns.clone(), Vec::new())?;
            right = self.numbered(right, columns.clone(), Vec::new())?;
        } else {
            left = left.distinct(columns.clone());
        }
        let key = |column: Expr| JoinKey { left: column.clone(), right: column, nulls: NullKeys::Equal };
        let keys = left.outputs().into_iter().map(key).collect();
        let kind = if operation.operator == SetOperator::Intersect { JoinKind::Semi } else { JoinKind::Anti };
        Ok(left.join(kind, right, keys, Vec::new()).project(columns))
    }

    /// Adds a column with each row's number in its partition.
    pub(super) fn numbered(&self, plan: Plan, partition_by: Vec<Expr>, order_by: Vec<SortKey>) -> Result<Plan> {
        let (function, args) = self.bind_function("row_number", Vec::new(), Function::bind_window)?;
        let (frame, data_type) = (Frame { range: false, start: None, end: None }, function.result.clone());
        let calls = vec![WindowCall { function, args, distinct: false, frame, data_type }];
        Ok(Plan::Window(Box::new(plan), Window { partition_by, order_by, calls }))
    }
}

fn converted(plan: Plan, types: &[DataType]) -> Result<Plan> {
    let exprs = plan.outputs().into_iter().zip(types).map(|(column, to)| cast(column, to)).collect::<Result<_>>()?;
    Ok(plan.project(exprs))
}

/// The distinct rows of the first `distinct_inputs` inputs, and then all rows of the others.
fn union(mut inputs: Vec<Plan>, distinct_inputs: usize) -> Plan {
    if distinct_inputs > 0 {
        let all = Plan::Union(inputs.drain(..distinct_inputs).collect());
        let columns = all.outputs();
        inputs.insert(0, all.distinct(columns));
    }
    if inputs.len() == 1 { inputs.remove(0) } else { Plan::Union(inputs) }
}
