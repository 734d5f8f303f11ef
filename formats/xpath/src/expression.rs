//! A compiled expression. XPath without variables has static types.

use hivelet_serde::{Comparison, Error, Result};

use crate::compile;

/// How the prefixes in a document meet the names in a path. Namespace URIs play no part: test `namespace-uri()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefixes {
    /// `a` matches `<a>` in any default namespace, and `x:a` matches `<x:a>`.
    AsWritten,
    /// As that, and `a` matches `<x:a>` too, as in Hive's `xpath` functions.
    Optional,
}

/// A compiled XPath 1.0 expression.
#[derive(Clone, Debug)]
pub struct XPath(pub(crate) Expr);

impl XPath {
    /// Compiles an expression.
    pub fn new(text: &str, prefixes: Prefixes) -> Result<Self> {
        let compiled = compile::compile(text, prefixes);
        compiled.map(Self).map_err(|cause| Error::invalid(format!("the XPath {text:.200} is not valid: {cause}")))
    }

    /// Whether it gives nodes, and not a string, a number or a boolean.
    pub fn selects_nodes(&self) -> bool {
        self.0.kind() == Type::Nodes
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Nodes,
    String,
    Number,
    Boolean,
}

#[derive(Clone, Debug)]
pub(crate) enum Expr {
    Root,
    Context,
    /// A start, and the steps from it.
    Path(Box<Expr>, Vec<Step>),
    /// Nodes, and the predicates that they must pass.
    Filter(Box<Expr>, Vec<Expr>),
    Union(Box<[Expr; 2]>),
    Literal(String),
    Number(f64),
    Arithmetic(fn(f64, f64) -> f64, Box<[Expr; 2]>),
    Compare(Comparison, Box<[Expr; 2]>),
    And(Box<[Expr; 2]>),
    Or(Box<[Expr; 2]>),
    Call(Function, Type, Vec<Expr>),
}

impl Expr {
    pub fn kind(&self) -> Type {
        match self {
            Self::Root | Self::Context | Self::Path(..) | Self::Filter(..) | Self::Union(_) => Type::Nodes,
            Self::Literal(_) => Type::String,
            Self::Number(_) | Self::Arithmetic(..) => Type::Number,
            Self::Compare(..) | Self::And(_) | Self::Or(_) => Type::Boolean,
            Self::Call(_, kind, _) => *kind,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub axis: Axis,
    pub test: Test,
    pub predicates: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axis {
    Ancestor,
    AncestorOrSelf,
    Attribute,
    Child,
    Descendant,
    DescendantOrSelf,
    Following,
    FollowingSibling,
    Itself,
    Namespace,
    Parent,
    Preceding,
    PrecedingSibling,
}

#[derive(Clone, Debug)]
pub(crate) enum Test {
    Node,
    Text,
    Comment,
    Instruction(Option<String>),
    AnyName,
    Name(String),
    LocalName(String),
    Prefix(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Boolean,
    Ceiling,
    Concat,
    Contains,
    Count,
    False,
    Floor,
    Id,
    Lang,
    Last,
    LocalName,
    Name,
    NamespaceUri,
    NormalizeSpace,
    Not,
    Number,
    Position,
    Round,
    StartsWith,
    String,
    StringLength,
    Substring,
    SubstringAfter,
    SubstringBefore,
    Sum,
    Translate,
    True,
}
