//! Evaluates an expression as a string, a number or a boolean.

use std::fmt::Write;

use hivelet_serde::{Comparison, Error, Result};

use crate::{
    Document, Node, XPath,
    expression::{Expr, Type},
};

/// The memory in which expressions are evaluated. Results that are not of the asked type are converted to it.
#[derive(Clone, Debug, Default)]
pub struct Evaluator {
    /// Both are stacks: an expression leaves its result on top, and its caller takes it off.
    pub(crate) nodes: Vec<u32>,
    pub(crate) text: String,
    /// The strings that the innermost function was given.
    pub(crate) arguments: String,
}

#[derive(Clone, Copy)]
pub(crate) struct Context<'d> {
    pub node: Node<'d>,
    pub position: usize,
    pub size: usize,
}

impl Evaluator {
    fn start<'d>(&mut self, document: &'d Document) -> Context<'d> {
        self.nodes.clear();
        self.text.clear();
        Context { node: document.root(), position: 1, size: 1 }
    }

    /// The nodes that `path` selects, in document order. Fails if it gives a value and not nodes.
    pub fn nodes<'a>(
        &'a mut self,
        path: &XPath,
        document: &'a Document,
    ) -> Result<impl ExactSizeIterator<Item = Node<'a>> + Clone + use<'a>> {
        if !path.selects_nodes() {
            return Err(Error::invalid("the XPath gives a value, where nodes are needed"));
        }
        let context = self.start(document);
        self.push_nodes(&path.0, context);
        Ok(self.nodes.iter().map(|&id| document.node(id)))
    }

    /// The result as by `string()`.
    pub fn string(&mut self, path: &XPath, document: &Document) -> &str {
        let context = self.start(document);
        self.push_string(&path.0, context);
        &self.text
    }

    /// The result as by `number()`.
    pub fn number(&mut self, path: &XPath, document: &Document) -> f64 {
        let context = self.start(document);
        self.as_number(&path.0, context)
    }

    /// The result as by `boolean()`.
    pub fn boolean(&mut self, path: &XPath, document: &Document) -> bool {
        let context = self.start(document);
        self.as_boolean(&path.0, context)
    }

    /// Gives `then` the string that `push` leaves on the stack, and takes it off.
    pub(crate) fn with_text<R>(&mut self, push: impl FnOnce(&mut Self), then: impl FnOnce(&str) -> R) -> R {
        let start = self.text.len();
        push(self);
        let result = then(&self.text[start..]);
        self.text.truncate(start);
        result
    }

    /// Gives `then` the places on the stack of the nodes of `expr`, and takes them off.
    pub(crate) fn with_nodes<R>(
        &mut self,
        expr: &Expr,
        context: Context,
        then: impl FnOnce(&mut Self, std::ops::Range<usize>) -> R,
    ) -> R {
        let start = self.nodes.len();
        self.push_nodes(expr, context);
        let result = then(self, start..self.nodes.len());
        self.nodes.truncate(start);
        result
    }

    pub(crate) fn first_node<'d>(&mut self, expr: &Expr, context: Context<'d>) -> Option<Node<'d>> {
        self.with_nodes(expr, context, |this, found| {
            this.nodes[found].first().map(|&id| context.node.document.node(id))
        })
    }

    pub(crate) fn node_number(&mut self, node: Node) -> f64 {
        self.with_text(|this| node.write_string(&mut this.text), parse_number)
    }

    pub(crate) fn push_string(&mut self, expr: &Expr, context: Context) {
        match (expr, expr.kind()) {
            (Expr::Literal(text), _) => self.text.push_str(text),
            (Expr::Call(function, Type::String, arguments), _) => self.string_function(*function, arguments, context),
            (_, Type::Number) => match self.as_number(expr, context) {
                f64::INFINITY => self.text.push_str("Infinity"),
                f64::NEG_INFINITY => self.text.push_str("-Infinity"),
                // Adding zero takes the sign off -0.
                number => write!(self.text, "{}", number + 0.0).expect("a string takes any text"),
            },
            (_, Type::Boolean) => {
                let truth = self.as_boolean(expr, context);
                self.text.push_str(if truth { "true" } else { "false" });
            }
            _ => self.first_node(expr, context).into_iter().for_each(|node| node.write_string(&mut self.text)),
        }
    }

    pub(crate) fn as_number(&mut self, expr: &Expr, context: Context) -> f64 {
        match expr {
            Expr::Number(number) => *number,
            Expr::Arithmetic(apply, sides) => {
                apply(self.as_number(&sides[0], context), self.as_number(&sides[1], context))
            }
            Expr::Call(function, Type::Number, arguments) => self.number_function(*function, &arguments[0], context),
            _ if expr.kind() == Type::Boolean => self.as_boolean(expr, context).into(),
            _ => self.with_text(|this| this.push_string(expr, context), parse_number),
        }
    }

    pub(crate) fn as_boolean(&mut self, expr: &Expr, context: Context) -> bool {
        match (expr, expr.kind()) {
            (Expr::And(sides), _) => sides.iter().all(|side| self.as_boolean(side, context)),
            (Expr::Or(sides), _) => sides.iter().any(|side| self.as_boolean(side, context)),
            (Expr::Compare(comparison, sides), _) => self.compare(*comparison, sides, context),
            (Expr::Call(function, Type::Boolean, arguments), _) => self.boolean_function(*function, arguments, context),
            (_, Type::Number) => self.as_number(expr, context).abs() > 0.0,
            (_, Type::String) => !self.with_text(|this| this.push_string(expr, context), str::is_empty),
            _ => self.first_node(expr, context).is_some(),
        }
    }

    /// A comparison with nodes holds if it does for any one of them.
    fn compare(&mut self, comparison: Comparison, [left, right]: &[Expr; 2], context: Context) -> bool {
        let either = |kind| left.kind() == kind || right.kind() == kind;
        let equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        if either(Type::Boolean) && (equality || either(Type::Nodes)) {
            return holds(comparison, self.as_boolean(left, context), self.as_boolean(right, context));
        }
        if either(Type::Number) || !equality {
            return self
                .any_number(left, context, |this, a| this.any_number(right, context, |_, b| holds(comparison, a, b)));
        }
        self.any_string(left, context, |this, a| {
            this.any_string(right, context, |this, b| holds(comparison, &this.text[a..b], &this.text[b..]))
        })
    }

    fn any_number(&mut self, expr: &Expr, context: Context, mut test: impl FnMut(&mut Self, f64) -> bool) -> bool {
        if expr.kind() != Type::Nodes {
            let number = self.as_number(expr, context);
            return test(self, number);
        }
        self.any_string(expr, context, |this, start| test(this, parse_number(&this.text[start..])))
    }

    /// Puts each string of `expr` on the stack in turn, and tells `test` where it starts.
    fn any_string(&mut self, expr: &Expr, context: Context, mut test: impl FnMut(&mut Self, usize) -> bool) -> bool {
        let start = self.text.len();
        let mut test = |this: &mut Self| (test(this, start), this.text.truncate(start)).0;
        if expr.kind() != Type::Nodes {
            self.push_string(expr, context);
            return test(self);
        }
        self.with_nodes(expr, context, |this, mut found| {
            found.any(|at| {
                context.node.document.node(this.nodes[at]).write_string(&mut this.text);
                test(this)
            })
        })
    }
}

fn holds<T: PartialOrd>(comparison: Comparison, a: T, b: T) -> bool {
    match comparison {
        Comparison::Equal => a == b,
        Comparison::NotEqual => a != b,
        Comparison::Less => a < b,
        Comparison::LessOrEqual => a <= b,
        Comparison::Greater => a > b,
        Comparison::GreaterOrEqual => a >= b,
    }
}

/// XPath's numbers have no plus sign and no exponent.
fn parse_number(text: &str) -> f64 {
    let text = text.trim_ascii();
    let plain = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'));
    text.parse().ok().filter(|_| plain).unwrap_or(f64::NAN)
}
