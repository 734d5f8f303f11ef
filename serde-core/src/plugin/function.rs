//! A function across the boundary.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::abi::Func;
use super::wire::{Wire, wire_struct};
use crate::function::{
    Accumulator, AggregateKernel, Argument, Bound, Call, Context, Function, FunctionKind, Functions,
};
use crate::function::{Position, ScalarKernel, TableKernel, WindowKernel};
use crate::{Block, Column, DataType, Result, Schema, guard};

/// The argument types, whether the function is deterministic and whether it is order-sensitive; its result; its kernel.
type Bind<R, K> = Option<Func<(Vec<Argument>, Context), ((Vec<DataType>, bool, bool), R, K)>>;
type ScalarPort = Func<(Vec<Column>, usize), Column>;
type WindowPort = Func<(Vec<Column>, Vec<Position>), Column>;
type TablePort = Func<(Vec<Column>, usize), (Block, Vec<u32>)>;

wire_struct! {
    /// Has the one way to bind that fits its kind.
    pub struct FunctionPort {
        names: Vec<String>,
        usage: String,
        description: String,
        scalar: Bind<DataType, ScalarPort>,
        aggregate: Bind<DataType, AggregatePort>,
        window: Bind<DataType, WindowPort>,
        table: Bind<Schema, TablePort>,
    }

    struct AggregatePort {
        window: WindowPort,
        accumulator: Func<(), AccumulatorPort>,
    }

    /// Each function first sets the number of groups. Those that change the states give their size in memory.
    struct AccumulatorPort {
        update: Func<(usize, (Vec<u32>, Vec<Column>)), usize>,
        update_group: Func<(usize, (u32, Vec<Column>, usize)), usize>,
        merge_states: Func<(usize, (Vec<u32>, Column)), usize>,
        resize: Func<(usize, ()), usize>,
        states: Func<(usize, Vec<u32>), Column>,
        results: Func<(usize, Range<usize>), Column>,
    }
}

impl FunctionPort {
    pub fn export(function: &Function) -> Self {
        let window = |kernel: Arc<dyn WindowKernel>| {
            Func::new(move |(columns, at): (Vec<_>, Vec<_>), _| kernel.evaluate(&columns, &at))
        };
        Self {
            names: function.names().map(String::from).collect(),
            usage: function.usage.to_string(),
            description: function.description.to_string(),
            scalar: export_bind(function, FunctionKind::Scalar, Function::bind_scalar, |kernel| {
                Func::new(move |(columns, rows): (Vec<_>, _), _| kernel.evaluate(&columns, rows))
            }),
            aggregate: export_bind(function, FunctionKind::Aggregate, Function::bind_aggregate, move |kernel| {
                AggregatePort {
                    window: window(kernel.clone()),
                    accumulator: Func::new(move |(), _| Ok(AccumulatorPort::export(kernel.clone().accumulator()))),
                }
            }),
            window: export_bind(function, FunctionKind::Window, Function::bind_window, window),
            table: export_bind(function, FunctionKind::Table, Function::bind_table, |kernel| {
                Func::new(move |(columns, rows): (Vec<_>, _), _| kernel.evaluate(&columns, rows))
            }),
        }
    }

    pub fn add_to(self, functions: &mut Functions) {
        let Self { names, usage, description, .. } = self;
        let function = if let Some(bind) = import_bind(self.scalar, |port| Arc::new(port) as _) {
            functions.scalar(usage, description, bind)
        } else if let Some(bind) = import_bind(self.aggregate, |port| Arc::new(port) as _) {
            functions.aggregate(usage, description, bind)
        } else if let Some(bind) = import_bind(self.window, |port| Arc::new(port) as _) {
            functions.window(usage, description, bind)
        } else if let Some(bind) = import_bind(self.table, |port| Arc::new(port) as _) {
            functions.table(usage, description, bind)
        } else {
            return;
        };
        let mut names = names.into_iter().map(Into::into);
        (function.name, function.aliases) = (names.next().unwrap_or_default(), names.collect());
    }
}

fn export_bind<K: ?Sized + 'static, R: Wire + 'static, P: Wire>(
    function: &Function,
    kind: FunctionKind,
    bind: fn(&Function, &Call<'_>) -> Result<Bound<K, R>>,
    export: impl Fn(Arc<K>) -> P + Send + Sync + 'static,
) -> Bind<R, P> {
    let function = (function.kind() == kind).then(|| function.clone())?;
    Some(Func::new(move |(arguments, context): (Vec<_>, _), _| {
        // The other side puts the usage before the message again.
        let without_usage = |error: crate::Error| {
            let message = error.message().strip_prefix(&format!("{}: ", function.usage));
            message.map_or_else(|| error.clone(), |message| crate::Error::new(error.kind(), message))
        };
        let bound = bind(&function, &Call { arguments: &arguments, context: &context }).map_err(without_usage)?;
        Ok(((bound.arguments, bound.deterministic, bound.order_sensitive), bound.result, export(bound.kernel)))
    }))
}

fn import_bind<K: ?Sized, R: Wire, P: Wire>(
    bind: Bind<R, P>,
    import: fn(P) -> Arc<K>,
) -> Option<impl Fn(&Call<'_>) -> Result<Bound<K, R>>> {
    let bind = bind?;
    Some(move |call: &Call<'_>| {
        let ((arguments, deterministic, order_sensitive), result, port) =
            bind.call((call.arguments.to_vec(), call.context.clone()))?;
        Ok(Bound { arguments, result, deterministic, order_sensitive, kernel: import(port) })
    })
}

impl ScalarKernel for ScalarPort {
    fn evaluate(&self, arguments: &[Column], rows: usize) -> Result<Column> {
        self.call((arguments.to_vec(), rows))
    }
}

impl WindowKernel for WindowPort {
    fn evaluate(&self, arguments: &[Column], positions: &[Position]) -> Result<Column> {
        self.call((arguments.to_vec(), positions.to_vec()))
    }
}

impl TableKernel for TablePort {
    fn evaluate(&self, arguments: &[Column], rows: usize) -> Result<(Block, Vec<u32>)> {
        self.call((arguments.to_vec(), rows))
    }
}

impl WindowKernel for AggregatePort {
    fn evaluate(&self, arguments: &[Column], positions: &[Position]) -> Result<Column> {
        self.window.evaluate(arguments, positions)
    }
}

impl AggregateKernel for AggregatePort {
    fn accumulator(self: Arc<Self>) -> Box<dyn Accumulator> {
        Box::new(AccumulatorProxy { port: self.accumulator.call(()), groups: 0, memory_size: 0 })
    }
}

impl AccumulatorPort {
    fn export(accumulator: Box<dyn Accumulator>) -> Self {
        fn method<A: Wire + 'static, R: Wire + 'static>(
            shared: &Arc<Mutex<Box<dyn Accumulator>>>,
            work: fn(&mut dyn Accumulator, A) -> Result<R>,
        ) -> Func<(usize, A), R> {
            let shared = shared.clone();
            Func::new(move |(groups, arguments), _| {
                let mut accumulator = guard::lock(&shared);
                accumulator.resize(groups);
                work(&mut **accumulator, arguments)
            })
        }
        let shared = Arc::new(Mutex::new(accumulator));
        Self {
            update: method(&shared, |a, (groups, columns): (Vec<_>, Vec<_>)| {
                a.update(&groups, &columns).map(|()| a.memory_size())
            }),
            update_group: method(&shared, |a, (group, columns, rows): (_, Vec<_>, _)| {
                a.update_group(group, &columns, rows).map(|()| a.memory_size())
            }),
            merge_states: method(&shared, |a, (into, states): (Vec<_>, _)| {
                a.merge_states(&into, &states).map(|()| a.memory_size())
            }),
            resize: method(&shared, |a, ()| Ok(a.memory_size())),
            states: method(&shared, |a, groups: Vec<_>| a.states(&groups)),
            results: method(&shared, |a, groups| a.results(groups)),
        }
    }
}

/// Keeps the failure of a method that cannot report one for the next that can.
struct AccumulatorProxy {
    port: Result<AccumulatorPort>,
    groups: usize,
    memory_size: usize,
}

impl AccumulatorProxy {
    fn port(&self) -> Result<&AccumulatorPort> {
        self.port.as_ref().map_err(Clone::clone)
    }
}

impl Accumulator for AccumulatorProxy {
    fn resize(&mut self, groups: usize) {
        // Growing can wait for the next call, but dropped groups must not come back with it.
        if groups < std::mem::replace(&mut self.groups, groups) {
            match self.port().and_then(|port| port.resize.call((groups, ()))) {
                Ok(size) => self.memory_size = size,
                Err(error) => self.port = Err(error),
            }
        }
    }

    fn update(&mut self, groups: &[u32], arguments: &[Column]) -> Result<()> {
        self.memory_size = self.port()?.update.call((self.groups, (groups.to_vec(), arguments.to_vec())))?;
        Ok(())
    }

    fn update_group(&mut self, group: u32, arguments: &[Column], rows: usize) -> Result<()> {
        self.memory_size = self.port()?.update_group.call((self.groups, (group, arguments.to_vec(), rows)))?;
        Ok(())
    }

    fn states(&self, groups: &[u32]) -> Result<Column> {
        self.port()?.states.call((self.groups, groups.to_vec()))
    }

    fn merge_states(&mut self, into: &[u32], states: &Column) -> Result<()> {
        self.memory_size = self.port()?.merge_states.call((self.groups, (into.to_vec(), states.clone())))?;
        Ok(())
    }

    fn results(&self, groups: Range<usize>) -> Result<Column> {
        self.port()?.results.call((self.groups, groups))
    }

    fn memory_size(&self) -> usize {
        self.memory_size
    }
}
