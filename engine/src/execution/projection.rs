//! Several expressions over one input, of which a call that they share is computed only once.

use foldhash::HashMap;
use hivelet_serde::{Block, Result};

use super::columns::extend;
use super::expression::evaluate;
use super::remembered::remember;
use crate::plan::{Expr, Op};

/// Makes a block of some expressions' values.
pub struct Projection {
    /// Each adds a column to the input.
    shared: Vec<Expr>,
    outputs: Vec<Expr>,
}

impl Projection {
    /// `width` is the number of input columns.
    pub fn new(outputs: Vec<Expr>, width: usize) -> Self {
        if outputs.iter().all(|output| output.args.is_empty()) {
            return Self { shared: Vec::new(), outputs };
        }
        let mut graph = Graph { width, ..Graph::default() };
        let roots: Vec<_> = outputs.iter().map(|output| graph.add(output)).collect();
        roots.iter().for_each(|&root| graph.count_use(root));
        let mut outputs: Vec<_> = roots.iter().map(|&root| graph.rebuild(root)).collect();
        graph.shared.iter_mut().chain(&mut outputs).for_each(remember);
        Self { shared: graph.shared, outputs }
    }

    /// A column for each expression.
    pub fn apply(&self, mut block: Block) -> Result<Block> {
        for call in &self.shared {
            let column = evaluate(call, &block)?;
            block = extend(block, [column]);
        }
        let columns = self.outputs.iter().map(|output| evaluate(output, &block));
        Ok(Block::new(columns.collect::<Result<_>>()?, block.len()))
    }
}

/// Expressions in which equal parts are one node.
#[derive(Default)]
struct Graph<'a> {
    nodes: Vec<Node<'a>>,
    /// The nodes that have the same label and operands.
    alike: HashMap<(String, Vec<usize>), Vec<usize>>,
    width: usize,
    shared: Vec<Expr>,
}

struct Node<'a> {
    expr: &'a Expr,
    args: Vec<usize>,
    /// In how many places it is computed for every row.
    uses: usize,
    /// The column that holds it, once it is shared.
    column: Option<usize>,
}

impl<'a> Graph<'a> {
    fn add(&mut self, expr: &'a Expr) -> usize {
        let args: Vec<_> = expr.args.iter().map(|arg| self.add(arg)).collect();
        if !expr.op.is_volatile() {
            let label = match &expr.op {
                Op::Column(index) | Op::Field(index) => index.to_string(),
                Op::Constant(value) => value.value(0).to_string(),
                Op::Call(function) => function.name.to_string(),
                _ => String::new(),
            };
            let alike = self.alike.entry((label, args.clone())).or_default();
            let is_equal = |other: &Expr| other.op == expr.op && other.data_type == expr.data_type;
            if let Some(&node) = alike.iter().find(|&&node| is_equal(self.nodes[node].expr)) {
                return node;
            }
            alike.push(self.nodes.len());
        }
        self.nodes.push(Node { expr, args, uses: 0, column: None });
        self.nodes.len() - 1
    }

    /// The operands of AND, OR, CASE and COALESCE do not count, as they may fail in the rows that skip them.
    fn count_use(&mut self, node: usize) {
        let node = &mut self.nodes[node];
        node.uses += 1;
        if node.uses == 1 && matches!(node.expr.op, Op::Call(_) | Op::Field(_)) {
            node.args.clone().into_iter().for_each(|arg| self.count_use(arg));
        }
    }

    fn rebuild(&mut self, node: usize) -> Expr {
        let Node { expr, uses, column, .. } = self.nodes[node];
        if let Some(column) = column {
            return Expr::column(column, expr.data_type.clone());
        }
        let args = self.nodes[node].args.clone().into_iter().map(|arg| self.rebuild(arg)).collect();
        let rebuilt = Expr { op: expr.op.clone(), args, data_type: expr.data_type.clone() };
        if uses < 2 || expr.args.is_empty() {
            return rebuilt;
        }
        self.nodes[node].column = Some(self.width + self.shared.len());
        self.shared.push(rebuilt);
        self.rebuild(node)
    }
}
