//! Lists of expressions in which an equal one is found at once.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::{Expr, Op};

impl Expr {
    /// A hash that equal expressions share.
    pub(crate) fn fingerprint(&self) -> u64 {
        let (mut hasher, mut text) = (FixedState::default().build_hasher(), Vec::new());
        self.walk(&mut |expr| {
            (std::mem::discriminant(&expr.op), &expr.data_type).hash(&mut hasher);
            match &expr.op {
                Op::Column(index) | Op::Field(index) | Op::Outer(_, index) => index.hash(&mut hasher),
                Op::Call(function) => function.name.hash(&mut hasher),
                Op::Constant(value) => {
                    text.clear();
                    value.value(0).write_text(&mut text);
                    text.hash(&mut hasher);
                }
                _ => {}
            }
        });
        hasher.finish()
    }
}

/// Expressions in the order that they were added.
#[derive(Clone, Default)]
pub(crate) struct ExprSet {
    exprs: Vec<Expr>,
    /// The position of the first with each fingerprint.
    first: HashMap<u64, usize>,
}

impl ExprSet {
    /// The position of the first that equals `expr`.
    pub fn position(&self, expr: &Expr) -> Option<usize> {
        let first = *self.first.get(&expr.fingerprint())?;
        self.exprs[first..].iter().position(|other| other == expr).map(|distance| first + distance)
    }

    /// Adds `expr` even if it is there already, and gives its position.
    pub fn push(&mut self, expr: Expr) -> usize {
        self.first.entry(expr.fingerprint()).or_insert(self.exprs.len());
        self.exprs.push(expr);
        self.exprs.len() - 1
    }

    /// The position of `expr`, which is added if it is new.
    pub fn insert(&mut self, expr: &Expr) -> usize {
        self.position(expr).unwrap_or_else(|| self.push(expr.clone()))
    }

    pub fn into_vec(self) -> Vec<Expr> {
        self.exprs
    }
}

impl From<Vec<Expr>> for ExprSet {
    fn from(exprs: Vec<Expr>) -> Self {
        let first = exprs.iter().enumerate().rev().map(|(position, expr)| (expr.fingerprint(), position)).collect();
        Self { exprs, first }
    }
}

impl Deref for ExprSet {
    type Target = [Expr];

    fn deref(&self) -> &[Expr] {
        &self.exprs
    }
}
