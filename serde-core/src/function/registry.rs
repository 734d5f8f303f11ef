//! Functions by name.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::{Aggregate, Bound, Call, Scalar, Table, Window};
use crate::{Error, Result, did_you_mean};

type Text = Cow<'static, str>;
type Binder<T> = Arc<dyn Fn(&Call) -> Result<T> + Send + Sync>;

/// Where a function may be called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// In any expression.
    Scalar,
    /// Over a group, or with `OVER`.
    Aggregate,
    /// Only with `OVER`.
    Window,
    /// In `LATERAL VIEW`, or alone in a select list.
    Table,
}

impl fmt::Display for FunctionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scalar => "a scalar function",
            Self::Aggregate => "an aggregate function",
            Self::Window => "a window function",
            Self::Table => "a table function",
        })
    }
}

#[derive(Clone)]
enum Bind {
    Scalar(Binder<Scalar>),
    Aggregate(Binder<Aggregate>),
    Window(Binder<Window>),
    Table(Binder<Table>),
}

/// A function's names, its help, and how to bind it.
#[derive(Clone)]
pub struct Function {
    /// The name, in lower case.
    pub name: Text,
    /// Other names, in lower case.
    pub aliases: Vec<Text>,
    /// How a call is written, such as `substr(text, start[, length])`.
    pub usage: Text,
    /// What it gives, in a sentence or two.
    pub description: Text,
    bind: Bind,
}

impl Function {
    /// Adds a name.
    pub fn alias(&mut self, alias: impl Into<Text>) -> &mut Self {
        self.aliases.push(alias.into());
        self
    }

    /// Gives the name of an operator, whose usage does not start with it.
    pub fn named(&mut self, name: impl Into<Text>) -> &mut Self {
        self.name = name.into();
        self
    }

    /// The name, then the aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name).chain(&self.aliases).map(|name| &**name)
    }

    /// Where it may be called.
    pub fn kind(&self) -> FunctionKind {
        match self.bind {
            Bind::Scalar(_) => FunctionKind::Scalar,
            Bind::Aggregate(_) => FunctionKind::Aggregate,
            Bind::Window(_) => FunctionKind::Window,
            Bind::Table(_) => FunctionKind::Table,
        }
    }

    /// Binds a call of a scalar function.
    pub fn bind_scalar(&self, call: &Call) -> Result<Scalar> {
        let Bind::Scalar(bind) = &self.bind else { return Err(self.misused(FunctionKind::Scalar)) };
        self.checked(call, bind)
    }

    /// Binds a call of an aggregate function.
    pub fn bind_aggregate(&self, call: &Call) -> Result<Aggregate> {
        let Bind::Aggregate(bind) = &self.bind else { return Err(self.misused(FunctionKind::Aggregate)) };
        self.checked(call, bind)
    }

    /// Binds a call with `OVER`, of a window or aggregate function.
    pub fn bind_window(&self, call: &Call) -> Result<Window> {
        match &self.bind {
            Bind::Window(bind) => self.checked(call, bind),
            Bind::Aggregate(bind) => {
                let aggregate = self.checked(call, bind)?;
                Ok(Window::new(aggregate.arguments, aggregate.result, aggregate.kernel))
            }
            _ => Err(self.misused(FunctionKind::Window)),
        }
    }

    /// Binds a call of a table function.
    pub fn bind_table(&self, call: &Call) -> Result<Table> {
        let Bind::Table(bind) = &self.bind else { return Err(self.misused(FunctionKind::Table)) };
        self.checked(call, bind)
    }

    fn checked<K: ?Sized, R>(&self, call: &Call, bind: &Binder<Bound<K, R>>) -> Result<Bound<K, R>> {
        let bound = bind(call).and_then(|bound| {
            call.arity(bound.arguments.len()..=bound.arguments.len())?;
            let misfit = call.types().zip(&bound.arguments).position(|(from, to)| from.is_nested() && !to.is_nested());
            misfit.map_or(Ok(()), |index| Err(call.wrong(index, &bound.arguments[index].to_string())))?;
            Ok(bound)
        });
        bound.map_err(|error| error.context(&self.usage))
    }

    fn misused(&self, wanted: FunctionKind) -> Error {
        Error::invalid(format!("{} is {}, but {wanted} is needed here", self.name, self.kind()))
    }
}

/// A set of functions. A later one hides an earlier one of the same name.
#[derive(Clone, Default)]
pub struct Functions(Vec<Function>);

macro_rules! definers {
    ($($(#[$doc:meta])* $method:ident => $kind:ident),*) => {$(
        $(#[$doc])*
        pub fn $method(
            &mut self,
            usage: impl Into<Text>,
            description: impl Into<Text>,
            bind: impl Fn(&Call) -> Result<$kind> + Send + Sync + 'static,
        ) -> &mut Function {
            self.define(usage.into(), description.into(), Bind::$kind(Arc::new(bind)))
        }
    )*};
}

impl Functions {
    definers!(
        /// Adds a scalar function. Its name is what stands before the parenthesis in `usage`.
        scalar => Scalar,
        /// Adds an aggregate function, named as in [`scalar`](Self::scalar).
        aggregate => Aggregate,
        /// Adds a window function, named as in [`scalar`](Self::scalar).
        window => Window,
        /// Adds a table function, named as in [`scalar`](Self::scalar).
        table => Table
    );

    fn define(&mut self, usage: Text, description: Text, bind: Bind) -> &mut Function {
        let name = usage.split('(').next().unwrap_or_default().trim().to_ascii_lowercase().into();
        self.add(Function { name, aliases: Vec::new(), usage, description, bind })
    }

    /// Adds a function that is already defined, such as a copy to rename.
    pub fn add(&mut self, function: Function) -> &mut Function {
        self.0.push_mut(function)
    }

    /// The function with this name or alias, in any letter case.
    pub fn get(&self, name: &str) -> Option<&Function> {
        self.0.iter().rfind(|function| function.names().any(|known| known.eq_ignore_ascii_case(name)))
    }

    /// Like [`get`](Self::get), but an unknown name is an error that suggests the nearest ones.
    pub fn find(&self, name: &str) -> Result<&Function> {
        self.get(name)
            .ok_or_else(|| Error::invalid(format!("unknown function {name}{}", did_you_mean(name, self.names()))))
    }

    /// Every name and alias, sorted.
    pub fn names(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.0.iter().flat_map(Function::names).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The functions, in the order they were added.
    pub fn iter(&self) -> impl Iterator<Item = &Function> {
        self.0.iter()
    }
}
