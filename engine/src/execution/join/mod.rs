//! Hash joins. One side is held and indexed, and the other streams past it.
//!
//! Rows come in the order of the streaming side, each with its partners in their order. What the held side yields
//! alone comes last.

mod filter;
mod index;
mod spilled;
mod table;

use std::sync::Arc;

use filter::KeyFilter;
use hivelet_serde::{Block, Column, DataType, Result};
use spilled::Splitter;
use table::{Partner, Table};

use super::buffer::Buffer;
use super::demand::{Hint, used_columns};
use super::projection::Projection;
use super::stream::{Emit, Sink};
use super::{Context, Demand};
use crate::plan::{Expr, ExprSet, Join, JoinKey, JoinKind, NullKeys, Plan, Side};

/// A larger build side gives no hints, since testing them would miss the cache as the join itself does.
const MAX_HINT_ROWS: usize = 4 << 20;

/// How one join is done.
#[derive(Clone)]
struct Joiner<'a> {
    context: &'a Context,
    kind: JoinKind,
    build_is_left: bool,
    build: &'a Input<'a>,
    probe: &'a Input<'a>,
    /// What NULL means in each key.
    nulls: Vec<NullKeys>,
    /// Whether the last key is an IN comparison whose NULLs matter.
    null_aware: bool,
    /// The rest of ON, and the columns that it reads.
    condition: Option<(&'a Expr, Vec<bool>)>,
    /// The output columns that are demanded.
    used: &'a [bool],
    /// Whether the blocks of both sides end with their rows' numbers.
    numbered: bool,
}

/// One side of a join.
struct Input<'a> {
    plan: &'a Plan,
    demand: Demand,
    /// Gives the `width` columns of the plan, with stand-ins for the unused, and then the keys that are not among them.
    projection: Projection,
    width: usize,
    keys: Vec<usize>,
    /// The types of the projected columns.
    types: Vec<DataType>,
}

pub fn execute(context: &Context, [left, right]: [&Plan; 2], join: &Join, demand: &Demand, sink: Sink) -> Result<()> {
    let mut keys: Vec<_> = join.keys.iter().collect();
    keys.sort_by_key(|key| key.nulls == NullKeys::Unknown);
    let null_aware = matches!(join.kind, JoinKind::Anti | JoinKind::Mark)
        && keys.last().is_some_and(|key| key.nulls == NullKeys::Unknown);
    let build_is_left = join.build == Side::Left && !null_aware;
    let (width, yields_pairs) = (left.types().len(), yields_pairs(join.kind));

    let mut read = vec![false; width + right.types().len()];
    join.condition.iter().for_each(|condition| condition.mark_columns(&mut read));
    let condition = join.condition.as_ref().map(|condition| (condition, read.clone()));
    let demanded = demand.columns.iter().take(if yields_pairs { read.len() } else { width });
    read.iter_mut().zip(demanded).for_each(|(read, demanded)| *read |= demanded);
    let [left_hints, right_hints] = pass_hints(join, width, demand);
    let left = Input::new(left, &read[..width], keys.iter().map(|key| &key.left), demand.ordered, left_hints);
    let right = Input::new(
        right,
        &read[width..],
        keys.iter().map(|key| &key.right),
        demand.ordered && yields_pairs,
        right_hints,
    );
    let (build, probe) = if build_is_left { (&left, &right) } else { (&right, &left) };
    let nulls = keys.iter().map(|key| key.nulls).collect();
    let (kind, used) = (join.kind, demand.columns.as_slice());
    Joiner { context, kind, build_is_left, build, probe, nulls, null_aware, condition, used, numbered: false }
        .run(demand.ordered, sink)
}

fn yields_pairs(kind: JoinKind) -> bool {
    !matches!(kind, JoinKind::Semi | JoinKind::Anti | JoinKind::Mark)
}

/// The hints for the left and the right input. A hint on a key also holds for the key that it is compared with.
fn pass_hints(join: &Join, width: usize, demand: &Demand) -> [Vec<Hint>; 2] {
    let left = demand.hints_through(|column| {
        (column < width && !matches!(join.kind, JoinKind::Right | JoinKind::Full)).then_some(column)
    });
    let right = demand.hints_through(|column| {
        column.checked_sub(width).filter(|_| matches!(join.kind, JoinKind::Inner | JoinKind::Right))
    });
    let across = |hints: &[Hint], sides: fn(&JoinKey) -> [&Expr; 2]| -> Vec<Hint> {
        let equal_to = |hint: &Hint| {
            let mut keys = join.keys.iter().filter(|key| key.nulls == NullKeys::Differ).map(sides);
            let [_, other] = keys.find(|[own, _]| own.as_column() == Some(hint.column))?;
            Some(Hint { column: other.as_column()?, ..hint.clone() })
        };
        hints.iter().filter_map(equal_to).collect()
    };
    let (to_right, to_left) =
        (across(&left, |key| [&key.left, &key.right]), across(&right, |key| [&key.right, &key.left]));
    [[left, to_left].concat(), [right, to_right].concat()]
}

impl<'a> Input<'a> {
    fn new<'k>(
        plan: &'a Plan,
        used: &[bool],
        keys: impl Iterator<Item = &'k Expr> + Clone,
        ordered: bool,
        hints: Vec<Hint>,
    ) -> Self {
        let mut used = used.to_vec();
        keys.clone().filter_map(Expr::as_column).for_each(|column| used[column] = true);
        let mut exprs = ExprSet::from(used_columns(plan, &used));
        let keys = keys.map(|key| exprs.insert(key)).collect();
        let types = exprs.iter().map(|expr| expr.data_type.clone()).collect();
        let demand = Demand { hints, ..Demand::of(plan, exprs.iter(), ordered) };
        Self { plan, demand, projection: Projection::new(exprs.into_vec(), used.len()), width: used.len(), keys, types }
    }

    /// A projected block with no rows.
    fn empty(&self, numbered: bool) -> Block {
        let types = self.types.iter().cloned().chain(numbered.then_some(DataType::BigInt));
        Block::new(types.map(|data_type| Column::all_null(data_type, 0)).collect(), 0)
    }

    /// Consumes the projected blocks in order.
    fn read(&self, context: &Context, mut consume: impl FnMut(Block) -> Result<()> + Send) -> Result<()> {
        let prepare = |block| Ok(self.projection.apply(block)?.compact());
        context.execute(self.plan, &self.demand, &mut |stream| stream.ordered(prepare, &mut consume))
    }
}

impl Joiner<'_> {
    fn yields_pairs(&self) -> bool {
        yields_pairs(self.kind)
    }

    /// Whether rows of the left or the right input can come out though they have no partner.
    fn keeps(&self, left: bool) -> bool {
        match self.kind {
            JoinKind::Inner | JoinKind::Semi => false,
            JoinKind::Left | JoinKind::Single | JoinKind::Anti | JoinKind::Mark => left,
            JoinKind::Right => !left,
            JoinKind::Full => true,
        }
    }

    fn keeps_probe(&self) -> bool {
        self.keeps(!self.build_is_left)
    }

    /// Whether it matters which rows of the build side have had a partner.
    fn tracks_build(&self) -> bool {
        self.keeps(self.build_is_left) || self.build_is_left && self.kind == JoinKind::Semi
    }

    fn run(&self, ordered: bool, sink: Sink) -> Result<()> {
        let mut buffer = Buffer::new(self.context);
        let mut splitter: Option<Splitter> = None;
        self.build.read(self.context, |block| {
            buffer.push(block);
            if splitter.is_some() || buffer.is_full() {
                let splitter = splitter.get_or_insert_with(|| Splitter::new(self, self.build, ordered));
                buffer.take_blocks().into_iter().try_for_each(|block| splitter.push(block))?;
            }
            Ok(())
        })?;
        if let Some(splitter) = splitter {
            return spilled::join(self, splitter, ordered, sink);
        }
        if buffer.rows() == 0 && !self.keeps_probe() {
            return Ok(());
        }
        buffer.push(self.build.empty(false));
        let (rows, _held) = buffer.take_whole()?;
        let demand = Demand {
            hints: [self.hints(&rows)?, self.probe.demand.hints.clone()].concat(),
            ..self.probe.demand.clone()
        };
        let table = Table::new(self, rows)?;
        let probe = |block: Block, emit: Emit| {
            let mut partners = vec![Partner::None; block.len()];
            table.probe(&self.probe.projection.apply(block)?, &mut partners, true, emit)
        };
        self.context.pipe(self.probe.plan, &demand, &probe, sink)?;
        table.finish(sink)
    }

    /// What the keys of the build side say about the probing rows that are worth reading.
    fn hints(&self, rows: &Block) -> Result<Vec<Hint>> {
        let mut hints = Vec::new();
        let worthwhile = rows.len() <= if drops_rows(self.build.plan) { MAX_HINT_ROWS } else { MAX_HINT_ROWS / 64 };
        for ((&build, &probe), &nulls) in self.build.keys.iter().zip(&self.probe.keys).zip(&self.nulls) {
            if worthwhile && !self.keeps_probe() && nulls != NullKeys::Equal && probe < self.probe.width {
                hints.push(Hint { column: probe, filter: Arc::new(KeyFilter::new(&rows.columns()[build])?) });
            }
        }
        Ok(hints)
    }
}

/// Whether `plan` is likely to yield only some of the keys in its tables.
fn drops_rows(plan: &Plan) -> bool {
    match plan {
        Plan::Scan(scan) => scan.filter.is_some(),
        Plan::Filter(..) | Plan::Limit(..) => true,
        _ => plan.inputs().into_iter().any(drops_rows),
    }
}
