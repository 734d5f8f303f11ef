//! Reads the text of an expression.

use hivelet_serde::Comparison;

use crate::{
    expression::{Axis, Expr, Function, Prefixes, Step, Test, Type},
    functions,
};

type Parsed<T> = Result<T, String>;
type Join = fn(Box<[Expr; 2]>) -> Expr;

/// Bounds the depth of the tree, and so of every recursion over it.
const MAX_DEPTH: usize = 200;

/// The binary operators, with how tightly each binds.
const OPERATORS: [(&str, u8, Join); 14] = [
    ("or", 1, Expr::Or),
    ("and", 2, Expr::And),
    ("=", 3, |sides| Expr::Compare(Comparison::Equal, sides)),
    ("!=", 3, |sides| Expr::Compare(Comparison::NotEqual, sides)),
    ("<=", 4, |sides| Expr::Compare(Comparison::LessOrEqual, sides)),
    ("<", 4, |sides| Expr::Compare(Comparison::Less, sides)),
    (">=", 4, |sides| Expr::Compare(Comparison::GreaterOrEqual, sides)),
    (">", 4, |sides| Expr::Compare(Comparison::Greater, sides)),
    ("+", 5, |sides| Expr::Arithmetic(|a, b| a + b, sides)),
    ("-", 5, |sides| Expr::Arithmetic(|a, b| a - b, sides)),
    ("*", 6, |sides| Expr::Arithmetic(|a, b| a * b, sides)),
    ("div", 6, |sides| Expr::Arithmetic(|a, b| a / b, sides)),
    ("mod", 6, |sides| Expr::Arithmetic(|a, b| a % b, sides)),
    ("|", UNION, Expr::Union),
];
const UNION: u8 = 7;

const AXES: [(&str, Axis); 13] = [
    ("ancestor", Axis::Ancestor),
    ("ancestor-or-self", Axis::AncestorOrSelf),
    ("attribute", Axis::Attribute),
    ("child", Axis::Child),
    ("descendant", Axis::Descendant),
    ("descendant-or-self", Axis::DescendantOrSelf),
    ("following", Axis::Following),
    ("following-sibling", Axis::FollowingSibling),
    ("namespace", Axis::Namespace),
    ("parent", Axis::Parent),
    ("preceding", Axis::Preceding),
    ("preceding-sibling", Axis::PrecedingSibling),
    ("self", Axis::Itself),
];

pub fn compile(text: &str, prefixes: Prefixes) -> Parsed<Expr> {
    let mut parser = Parser { rest: text.trim_ascii(), prefixes, depth: 0 };
    let expr = parser.expression(0)?;
    if parser.rest.is_empty() { Ok(expr) } else { Err(parser.expected("an operator")) }
}

struct Parser<'a> {
    /// Never starts with white space.
    rest: &'a str,
    prefixes: Prefixes,
    depth: usize,
}

/// Splits off the name, with no prefix, that `text` starts with.
fn split_name(text: &str) -> (&str, &str) {
    let starts = |c: char| c.is_alphabetic() || c == '_';
    let continues = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.') || !c.is_ascii();
    text.split_at(if text.starts_with(starts) { text.find(|c| !continues(c)).unwrap_or(text.len()) } else { 0 })
}

fn nodes(expr: Expr) -> Parsed<Box<Expr>> {
    if expr.kind() == Type::Nodes { Ok(Box::new(expr)) } else { Err("a value stands where nodes must".to_owned()) }
}

fn any_node(axis: Axis) -> Step {
    Step { axis, test: Test::Node, predicates: Vec::new() }
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_ascii_start()).is_some()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(token)) }
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("{what} is missing at the end"),
            rest => format!("{what} is missing before {rest:.20}"),
        }
    }

    /// The next name, if `token` follows it.
    fn name_before(&self, token: &str) -> Option<&'a str> {
        let (name, rest) = split_name(self.rest);
        (!name.is_empty() && rest.trim_ascii_start().starts_with(token)).then_some(name)
    }

    fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(format!("it nests more than {MAX_DEPTH} deep")) } else { Ok(()) }
    }

    fn expression(&mut self, weakest: u8) -> Parsed<Expr> {
        let outer = self.depth;
        self.descend()?;
        let mut left = if self.eat("-") {
            Expr::Arithmetic(|a, b| a * b, Box::new([Expr::Number(-1.0), self.expression(UNION)?]))
        } else {
            self.path()?
        };
        while let Some(&(token, strength, join)) = OPERATORS.iter().find(|(token, ..)| self.rest.starts_with(token))
            && strength >= weakest
        {
            self.eat(token);
            self.descend()?;
            let right = self.expression(strength + 1)?;
            left = join(Box::new(if strength == UNION { [*nodes(left)?, *nodes(right)?] } else { [left, right] }));
        }
        self.depth = outer;
        Ok(left)
    }

    fn path(&mut self) -> Parsed<Expr> {
        let mut steps = Vec::new();
        let start = if let Some(primary) = self.primary()? {
            let predicates = self.predicates()?;
            if predicates.is_empty() { primary } else { Expr::Filter(nodes(primary)?, predicates) }
        } else if let Some(rest) = self.rest.strip_prefix('/').map(str::trim_ascii_start) {
            if !rest.starts_with(['/', '.', '@', '*']) && split_name(rest).0.is_empty() {
                self.rest = rest;
            }
            Expr::Root
        } else {
            steps.push(self.step()?);
            Expr::Context
        };
        loop {
            let deep = self.eat("//");
            if !deep && !self.eat("/") {
                return Ok(if steps.is_empty() { start } else { Expr::Path(nodes(start)?, steps) });
            }
            let mut step = self.step()?;
            if deep && step.axis == Axis::Child && step.predicates.is_empty() {
                step.axis = Axis::Descendant;
            } else if deep {
                steps.push(any_node(Axis::DescendantOrSelf));
            }
            steps.push(step);
        }
    }

    fn primary(&mut self) -> Parsed<Option<Expr>> {
        let digits = self.rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(self.rest.len());
        Ok(if let Ok(number) = self.rest[..digits].parse() {
            self.rest = self.rest[digits..].trim_ascii_start();
            Some(Expr::Number(number))
        } else if self.eat("(") {
            let inner = self.expression(0)?;
            self.expect(")").map(|()| Some(inner))?
        } else if let Some(name) = self.name_before("(")
            && !matches!(name, "node" | "text" | "comment" | "processing-instruction")
        {
            Some(self.call(name)?)
        } else {
            self.literal()?.map(Expr::Literal)
        })
    }

    fn literal(&mut self) -> Parsed<Option<String>> {
        let Some((quote @ ("'" | "\""), rest)) = self.rest.split_at_checked(1) else { return Ok(None) };
        let (text, rest) = rest.split_once(quote).ok_or("a string is not closed")?;
        self.rest = rest.trim_ascii_start();
        Ok(Some(text.to_owned()))
    }

    fn call(&mut self, name: &str) -> Parsed<Expr> {
        let (function, kind, counts) = functions::signature(name).ok_or(format!("there is no function {name}"))?;
        self.expect(name).and_then(|()| self.expect("("))?;
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return Err(self.expected(")"));
            }
            let argument = self.expression(0)?;
            use Function::{Count, LocalName, Name, NamespaceUri, Sum};
            let takes_nodes = matches!(function, Count | Sum | LocalName | Name | NamespaceUri);
            arguments.push(if takes_nodes { *nodes(argument)? } else { argument });
        }
        if !counts.contains(&arguments.len()) {
            return Err(format!("{name} cannot take {} arguments", arguments.len()));
        }
        if arguments.is_empty() {
            arguments.push(Expr::Context);
        }
        Ok(Expr::Call(function, kind, arguments))
    }

    fn step(&mut self) -> Parsed<Step> {
        if self.eat("..") {
            return Ok(any_node(Axis::Parent));
        } else if self.eat(".") {
            return Ok(any_node(Axis::Itself));
        }
        let axis = if let Some(name) = self.name_before("::") {
            self.expect(name).and_then(|()| self.expect("::"))?;
            AXES.iter().find(|(known, _)| *known == name).ok_or(format!("there is no axis {name}"))?.1
        } else if self.eat("@") {
            Axis::Attribute
        } else {
            Axis::Child
        };
        Ok(Step { axis, test: self.test()?, predicates: self.predicates()? })
    }

    fn test(&mut self) -> Parsed<Test> {
        if let Some(name) = self.name_before("(") {
            self.expect(name).and_then(|()| self.expect("("))?;
            let test = match name {
                "node" => Test::Node,
                "text" => Test::Text,
                "comment" => Test::Comment,
                "processing-instruction" => Test::Instruction(self.literal()?),
                _ => return Err(format!("{name}() cannot be a step")),
            };
            return self.expect(")").map(|()| test);
        }
        if self.eat("*") {
            return Ok(if self.eat(":") { Test::LocalName(self.name()?) } else { Test::AnyName });
        }
        let name = self.name()?;
        Ok(match (self.eat(":"), self.prefixes) {
            (true, _) if self.eat("*") => Test::Prefix(name),
            (true, _) => Test::Name(format!("{name}:{}", self.name()?)),
            (false, Prefixes::AsWritten) => Test::Name(name),
            (false, Prefixes::Optional) => Test::LocalName(name),
        })
    }

    fn name(&mut self) -> Parsed<String> {
        match split_name(self.rest).0 {
            "" => Err(self.expected("a name")),
            name => self.expect(name).map(|()| name.to_owned()),
        }
    }

    fn predicates(&mut self) -> Parsed<Vec<Expr>> {
        let mut predicates = Vec::new();
        while self.eat("[") {
            predicates.push(self.expression(0)?);
            self.expect("]")?;
        }
        Ok(predicates)
    }
}
