//! GROUP BY, grouping sets and DISTINCT.
//!
//! The arguments of a DISTINCT aggregate are first grouped with the keys. What is left of them then joins the other
//! aggregates, so the input is read once, and all of it runs in parallel and spills.

mod codes;
mod grouping;
mod index;

use std::collections::HashMap;

use grouping::{Feed, Grouping, Layout};
use hivelet_serde::{Block, Column, DataType, Result, Value};
pub use index::GroupIndex;

use super::columns::{has_floats, select};
use super::projection::Projection;
use super::sort::{Order, sort_streams};
use super::stream::{Sink, Stream};
use super::{Context, Demand};
use crate::plan::{Aggregate, AggregateCall, Expr, ExprSet, GroupingSet, Plan};

/// Feeds of every [`Layout`], after its states.
const KEYS_ONLY: usize = 1;
const PLAIN: usize = 2;

pub fn execute(context: &Context, input: &Plan, aggregate: &Aggregate, demand: &Demand, sink: Sink) -> Result<()> {
    let keys = aggregate.key_width();
    if demand.ordered && keys > 0 {
        let order: Vec<_> = (0..keys).map(Order::ascending).collect();
        let unordered = Demand { ordered: false, ..demand.clone() };
        return sort_streams(context, &order, None, |sink| execute(context, input, aggregate, &unordered, sink), sink);
    }

    // The first branch takes all plain calls, and each other the DISTINCT calls that share their arguments.
    let mut exprs = ExprSet::from(aggregate.keys.clone());
    let mut branches = vec![Branch::default()];
    let (mut arguments, mut branch_of) = (ExprSet::default(), HashMap::from([(None, 0)]));
    for (position, call) in aggregate.calls.iter().enumerate() {
        let distinct_args =
            call.distinct.then(|| call.args.iter().map(|arg| arguments.insert(arg)).collect::<Vec<_>>());
        let branch = *branch_of.entry(distinct_args).or_insert_with(|| {
            branches.push(Branch::default());
            branches.len() - 1
        });
        branches[branch].add(position, call, keys, &mut exprs);
    }

    // Which of -0.0 and 0.0 stands for both depends on the order too.
    let float_keys = aggregate.keys.iter().any(|key| has_floats(&key.data_type));
    let needs_order = |branch: &Branch| {
        float_keys || branch.calls.iter().any(|(call, _)| aggregate.calls[*call].function.order_sensitive)
    };
    let in_order = branches.iter().any(needs_order);
    let feeds = || [Feed::States, Feed::Rows(Vec::new())].into_iter();
    let functions = aggregate.calls.iter().map(|call| &call.function.bound).collect();
    let all_feeds = feeds().chain(branches.iter().map(|branch| Feed::Rows(branch.calls.clone())));
    let layout = Layout { keys, functions, feeds: all_feeds.collect(), in_order };
    let distinct_layout = |branch: &Branch| Layout {
        keys: keys + branch.columns.len(),
        functions: Vec::new(),
        feeds: feeds().collect(),
        in_order,
    };
    let distinct_layouts: Vec<_> = branches[1..].iter().map(distinct_layout).collect();
    let grouping = Grouping::new(context, &layout, 0);
    let distincts: Vec<_> = distinct_layouts.iter().map(|layout| Grouping::new(context, layout, 0)).collect();

    let mut needs = Demand::of(input, exprs.iter(), in_order);
    if aggregate.grouping_sets.is_empty() {
        needs.hints = demand.hints_through(|column| aggregate.keys.get(column)?.as_column());
    }
    let projection = Projection::new(exprs.into_vec(), needs.columns.len());
    // DISTINCT calls bring every group along, so with no other call there is nothing to fold first.
    let folds_plain = distincts.is_empty() || !branches[0].calls.is_empty();
    let push = |block: Block| {
        for keys in key_sets(aggregate, &block)? {
            if folds_plain {
                grouping.push(PLAIN, &branches[0].input(&keys, &block))?;
            }
            for (distinct, branch) in distincts.iter().zip(&branches[1..]) {
                distinct.push(KEYS_ONLY, &branch.input(&keys, &block))?;
            }
        }
        Ok(())
    };
    context.execute(input, &needs, &mut |stream| feed(stream, in_order, |block| projection.apply(block), push))?;

    for totals in total_groups(aggregate) {
        grouping.push(KEYS_ONLY, &totals)?;
    }
    for ((branch, distinct), layout) in (1..).zip(distincts).zip(&distinct_layouts) {
        let sink: Sink = &mut |stream| feed(stream, in_order, Ok, |block| grouping.push(PLAIN + branch, &block));
        if needs_order(&branches[branch]) {
            let order: Vec<_> = (0..layout.keys).map(Order::ascending).collect();
            sort_streams(context, &order, None, |sink| distinct.finish(sink), sink)?;
        } else {
            distinct.finish(sink)?;
        }
    }
    grouping.finish(sink)
}

/// Prepares each block on a worker, and pushes it either there or in order.
fn feed(
    stream: Stream,
    in_order: bool,
    prepare: impl Fn(Block) -> Result<Block> + Sync,
    push: impl Fn(Block) -> Result<()> + Sync,
) -> Result<()> {
    if in_order { stream.ordered(prepare, &push) } else { stream.for_each(|block| push(prepare(block)?)) }
}

/// Calls that see the same rows.
#[derive(Default)]
struct Branch {
    /// The projected columns that follow the keys in its blocks.
    columns: ExprSet,
    /// Each call's position, and its arguments within those blocks.
    calls: Vec<(usize, Vec<Expr>)>,
}

impl Branch {
    fn add(&mut self, position: usize, call: &AggregateCall, keys: usize, projected: &mut ExprSet) {
        let mut place = |arg: &Expr| match arg.as_constant() {
            Some(_) => arg.clone(),
            None => {
                let column = Expr::column(projected.insert(arg), arg.data_type.clone());
                Expr::column(keys + self.columns.insert(&column), arg.data_type.clone())
            }
        };
        let args = call.args.iter().map(&mut place).collect();
        self.calls.push((position, args));
    }

    fn input(&self, keys: &[Column], projected: &Block) -> Block {
        let args = select(projected, self.columns.iter().filter_map(Expr::as_column));
        Block::new([keys, args.columns()].concat(), projected.len())
    }
}

/// The key columns of `block` for each grouping set.
fn key_sets(aggregate: &Aggregate, block: &Block) -> Result<Vec<Vec<Column>>> {
    let keys = &block.columns()[..aggregate.keys.len()];
    if aggregate.grouping_sets.is_empty() {
        return Ok(vec![keys.to_vec()]);
    }
    let nulls: Vec<_> = keys.iter().map(|key| Column::all_null(key.data_type().clone(), block.len())).collect();
    let keys_of = |set: &GroupingSet| {
        let mut columns = nulls.clone();
        set.keys.iter().for_each(|&key| columns[key] = keys[key].clone());
        columns.push(grouping_id(set).repeat(0, block.len())?);
        Ok(columns)
    };
    aggregate.grouping_sets.iter().map(keys_of).collect()
}

fn grouping_id(set: &GroupingSet) -> Column {
    Column::constant(Value::Int(set.id), &DataType::Int)
}

/// The keys of the groups that exist even if there are no rows.
fn total_groups(aggregate: &Aggregate) -> Vec<Block> {
    if aggregate.keys.is_empty() && aggregate.grouping_sets.is_empty() {
        return vec![Block::new(Vec::new(), 1)];
    }
    let nulls = || aggregate.keys.iter().map(|key| Column::all_null(key.data_type.clone(), 1));
    let totals = aggregate.grouping_sets.iter().filter(|set| set.keys.is_empty());
    totals.map(|set| Block::new(nulls().chain([grouping_id(set)]).collect(), 1)).collect()
}
