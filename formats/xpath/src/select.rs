//! Evaluates an expression as nodes: steps along axes, and predicates.

use crate::{
    Evaluator, Node, NodeKind,
    evaluate::Context,
    expression::{Axis, Expr, Step, Test, Type},
};

impl Evaluator {
    /// Pushes the nodes of `expr`, each once and in document order.
    pub(crate) fn push_nodes(&mut self, expr: &Expr, context: Context) {
        let start = self.nodes.len();
        match expr {
            Expr::Root => self.nodes.push(0),
            Expr::Context => self.nodes.push(context.node.id),
            Expr::Path(first, steps) => {
                self.push_nodes(first, context);
                steps.iter().for_each(|step| self.take_step(step, start, context));
            }
            Expr::Filter(nodes, predicates) => {
                self.push_nodes(nodes, context);
                predicates.iter().for_each(|predicate| self.filter(predicate, start, context));
            }
            Expr::Union(sides) => {
                sides.iter().for_each(|side| self.push_nodes(side, context));
                self.put_in_order(start);
            }
            // Only a DTD's attribute types, which are not read, would give `id()` something to find.
            _ => {}
        }
    }

    /// Replaces the nodes from `start` on by those that a step leads to.
    fn take_step(&mut self, step: &Step, start: usize, context: Context) {
        let (document, results) = (context.node.document, self.nodes.len());
        for at in start..results {
            let found = self.nodes.len();
            self.push_axis(step, document.node(self.nodes[at]));
            step.predicates.iter().for_each(|predicate| self.filter(predicate, found, context));
            // Axes overlap, and the repeats must not pile up.
            if self.nodes.len() - results > 2 * document.entries.len() {
                self.put_in_order(results);
            }
        }
        self.nodes.drain(start..results);
        self.put_in_order(start);
    }

    /// Pushes the nodes that pass the step's test, nearest first.
    fn push_axis(&mut self, step: &Step, node: Node) {
        let named = match step.axis {
            Axis::Attribute => NodeKind::Attribute,
            Axis::Namespace => NodeKind::Namespace,
            _ => NodeKind::Element,
        };
        let (entry, start) = (node.entry(), self.nodes.len());
        let parent = node.document.node(entry.parent).entry();
        let keep = |node: Node| {
            if passes(&step.test, node, named) {
                self.nodes.push(node.id);
            }
        };
        match step.axis {
            Axis::Child => node.children().for_each(keep),
            Axis::Attribute => node.attributes().filter(|node| node.kind() == named).for_each(keep),
            Axis::Namespace => node.declarations().for_each(keep),
            Axis::Itself => [node].into_iter().for_each(keep),
            Axis::Parent => node.lineage().skip(1).take(1).for_each(keep),
            Axis::Ancestor => node.lineage().skip(1).for_each(keep),
            Axis::AncestorOrSelf => node.lineage().for_each(keep),
            Axis::Descendant => node.descendants().for_each(keep),
            Axis::DescendantOrSelf => [node].into_iter().chain(node.descendants()).for_each(keep),
            Axis::Following => node.content_in(entry.end..node.document.entries.len() as u32).for_each(keep),
            Axis::Preceding => node.content_in(0..node.id).rev().filter(|it| it.entry().end <= node.id).for_each(keep),
            Axis::FollowingSibling | Axis::PrecedingSibling if !node.is_content() => {}
            Axis::FollowingSibling => node.siblings_from(entry.end, parent.end).for_each(keep),
            Axis::PrecedingSibling => {
                node.siblings_from(parent.content, node.id).for_each(keep);
                self.nodes[start..].reverse();
            }
        }
    }

    /// Keeps the nodes from `start` on that pass a predicate.
    fn filter(&mut self, predicate: &Expr, start: usize, context: Context) {
        let (size, mut kept) = (self.nodes.len() - start, start);
        for position in 1..=size {
            let node = context.node.document.node(self.nodes[start + position - 1]);
            let context = Context { node, position, size };
            let passes = match predicate.kind() {
                Type::Number => self.as_number(predicate, context) == position as f64,
                _ => self.as_boolean(predicate, context),
            };
            self.nodes[kept] = node.id;
            kept += usize::from(passes);
        }
        self.nodes.truncate(kept);
    }

    fn put_in_order(&mut self, start: usize) {
        if self.nodes[start..].is_sorted_by(|a, b| a < b) {
            return;
        }
        self.nodes[start..].sort_unstable();
        let mut last = start;
        for at in start..self.nodes.len() {
            last += usize::from(self.nodes[at] != self.nodes[last]);
            self.nodes[last] = self.nodes[at];
        }
        self.nodes.truncate(last + 1);
    }
}

/// `named` is the kind of node that a name stands for on this axis.
#[inline]
fn passes(test: &Test, node: Node, named: NodeKind) -> bool {
    let kind = node.kind();
    match test {
        Test::Node => true,
        Test::Text => kind == NodeKind::Text,
        Test::Comment => kind == NodeKind::Comment,
        Test::Instruction(target) => {
            kind == NodeKind::Instruction && target.as_ref().is_none_or(|it| it == node.name())
        }
        _ if kind != named => false,
        Test::AnyName => true,
        Test::Name(name) if kind != NodeKind::Namespace => node.name() == name,
        Test::Name(name) | Test::LocalName(name) => node.local_name() == name,
        Test::Prefix(prefix) => node.prefix() == Some(prefix),
    }
}
