//! XPath's core function library.

use std::ops::RangeInclusive;

use crate::{
    Evaluator, Node,
    evaluate::Context,
    expression::{Expr, Function, Type},
};

/// A function, its result, and how many arguments it takes. One that is given none gets the context node.
pub fn signature(name: &str) -> Option<(Function, Type, RangeInclusive<usize>)> {
    Some(match name {
        "boolean" => (Function::Boolean, Type::Boolean, 1..=1),
        "ceiling" => (Function::Ceiling, Type::Number, 1..=1),
        "concat" => (Function::Concat, Type::String, 2..=usize::MAX),
        "contains" => (Function::Contains, Type::Boolean, 2..=2),
        "count" => (Function::Count, Type::Number, 1..=1),
        "false" => (Function::False, Type::Boolean, 0..=0),
        "floor" => (Function::Floor, Type::Number, 1..=1),
        "id" => (Function::Id, Type::Nodes, 1..=1),
        "lang" => (Function::Lang, Type::Boolean, 1..=1),
        "last" => (Function::Last, Type::Number, 0..=0),
        "local-name" => (Function::LocalName, Type::String, 0..=1),
        "name" => (Function::Name, Type::String, 0..=1),
        "namespace-uri" => (Function::NamespaceUri, Type::String, 0..=1),
        "normalize-space" => (Function::NormalizeSpace, Type::String, 0..=1),
        "not" => (Function::Not, Type::Boolean, 1..=1),
        "number" => (Function::Number, Type::Number, 0..=1),
        "position" => (Function::Position, Type::Number, 0..=0),
        "round" => (Function::Round, Type::Number, 1..=1),
        "starts-with" => (Function::StartsWith, Type::Boolean, 2..=2),
        "string" => (Function::String, Type::String, 0..=1),
        "string-length" => (Function::StringLength, Type::Number, 0..=1),
        "substring" => (Function::Substring, Type::String, 2..=3),
        "substring-after" => (Function::SubstringAfter, Type::String, 2..=2),
        "substring-before" => (Function::SubstringBefore, Type::String, 2..=2),
        "sum" => (Function::Sum, Type::Number, 1..=1),
        "translate" => (Function::Translate, Type::String, 3..=3),
        "true" => (Function::True, Type::Boolean, 0..=0),
        _ => return None,
    })
}

/// Halves go up.
fn round(number: f64) -> f64 {
    let floor = number.floor();
    (if number - floor >= 0.5 { floor + 1.0 } else { floor }).copysign(number)
}

impl Evaluator {
    pub(crate) fn number_function(&mut self, function: Function, argument: &Expr, context: Context) -> f64 {
        match function {
            Function::Last => context.size as f64,
            Function::Position => context.position as f64,
            Function::Count => self.with_nodes(argument, context, |_, found| found.len() as f64),
            Function::Sum => self.with_nodes(argument, context, |this, found| {
                found.fold(0.0, |sum, at| sum + this.node_number(context.node.document.node(this.nodes[at])))
            }),
            Function::StringLength => {
                self.with_text(|this| this.push_string(argument, context), |text| text.chars().count() as f64)
            }
            Function::Floor => self.as_number(argument, context).floor(),
            Function::Ceiling => self.as_number(argument, context).ceil(),
            Function::Round => round(self.as_number(argument, context)),
            _ => self.as_number(argument, context),
        }
    }

    pub(crate) fn boolean_function(&mut self, function: Function, arguments: &[Expr], context: Context) -> bool {
        match function {
            Function::True => true,
            Function::False => false,
            Function::Boolean => self.as_boolean(&arguments[0], context),
            Function::Not => !self.as_boolean(&arguments[0], context),
            Function::Contains => self.with_strings(arguments, context, |[text, part, _], _| text.contains(part)),
            Function::StartsWith => self.with_strings(arguments, context, |[text, part, _], _| text.starts_with(part)),
            _ => self.with_strings(arguments, context, |[asked, ..], _| {
                let stated = context.node.lineage().flat_map(Node::attributes).find(|node| node.name() == "xml:lang");
                let parts = stated.and_then(Node::value).and_then(|language| language.split_at_checked(asked.len()));
                parts.is_some_and(|(head, tail)| {
                    head.eq_ignore_ascii_case(asked) && matches!(tail.get(..1), None | Some("-"))
                })
            }),
        }
    }

    pub(crate) fn string_function(&mut self, function: Function, arguments: &[Expr], context: Context) {
        match function {
            Function::String | Function::Concat => arguments.iter().for_each(|part| self.push_string(part, context)),
            Function::Name | Function::LocalName | Function::NamespaceUri => {
                let node = self.first_node(&arguments[0], context);
                self.text.extend(node.map(|node| match function {
                    Function::Name => node.name(),
                    Function::LocalName => node.local_name(),
                    _ => node.namespace_uri(),
                }));
            }
            Function::Substring => {
                let first = round(self.as_number(&arguments[1], context));
                let end =
                    arguments.get(2).map_or(f64::INFINITY, |length| first + round(self.as_number(length, context)));
                self.with_strings(&arguments[..1], context, |[text, ..], out| {
                    out.extend(
                        text.chars().zip(1..).filter(|(_, at)| (first..end).contains(&f64::from(*at))).map(|it| it.0),
                    );
                });
            }
            _ => self.with_strings(arguments, context, |[text, second, third], out| match function {
                Function::SubstringBefore => out.extend(text.split_once(second).map(|(before, _)| before)),
                Function::SubstringAfter => out.extend(text.split_once(second).map(|(_, after)| after)),
                Function::Translate => out.extend(text.chars().filter_map(|c| {
                    second.chars().position(|from| from == c).map_or(Some(c), |index| third.chars().nth(index))
                })),
                _ => out.extend(text.split_ascii_whitespace().flat_map(|word| [" ", word]).skip(1)),
            }),
        }
    }

    /// Gives `apply` up to three arguments as strings, and the stack to leave a string on.
    fn with_strings<R>(
        &mut self,
        arguments: &[Expr],
        context: Context,
        apply: impl FnOnce([&str; 3], &mut String) -> R,
    ) -> R {
        let start = self.text.len();
        let [first, second, _] = [0, 1, 2].map(|index| {
            arguments.get(index).into_iter().for_each(|argument| self.push_string(argument, context));
            self.text.len() - start
        });
        self.arguments.clear();
        self.arguments.push_str(&self.text[start..]);
        self.text.truncate(start);
        let all = &self.arguments;
        apply([&all[..first], &all[first..second], &all[second..]], &mut self.text)
    }
}
