//! `EXPLAIN`: a plan as text, one operator to a line, each above its inputs.

use hivelet_serde::DataType;

use crate::plan::{Expr, Frame, JoinKind, NullKeys, Op, Plan, Scan, ScanColumn, ScanField, Side, SortKey};

/// The longest that an expression is shown where an operator above uses its result.
const LONGEST_NAME: usize = 80;

/// Describes `plan`, with the columns, filter, partitions and files of each scan.
pub fn explain(plan: &Plan) -> String {
    let mut lines = Vec::new();
    describe(plan, 0, &mut lines);
    lines.into_iter().map(|line| line + "\n").collect()
}

/// Adds the lines of `plan`, and gives a name to each of its columns.
fn describe(plan: &Plan, depth: usize, lines: &mut Vec<String>) -> Vec<String> {
    let line = lines.len();
    lines.push(String::new());
    let below = if let Plan::Shared(source) = plan { vec![&**source] } else { plan.inputs() };
    let inputs: Vec<_> = below.into_iter().map(|input| describe(input, depth + 1, lines)).collect();
    let (text, names) = operator(plan, &inputs);
    let indent = "  ".repeat(depth);
    lines[line] = format!("{indent}{}", text.replace('\n', &format!("\n{indent}  ")));
    let shorten = |name: String| if name.len() > LONGEST_NAME { format!("{name:.LONGEST_NAME$}...") } else { name };
    names.into_iter().map(shorten).collect()
}

fn operator(plan: &Plan, inputs: &[Vec<String>]) -> (String, Vec<String>) {
    let input = inputs.first().cloned().unwrap_or_default();
    let with = |more: &[String]| [&input, more].concat();
    match plan {
        Plan::Scan(scan) => describe_scan(scan),
        Plan::Values(block) => (
            format!("Values: {}", count(block.len(), "row")),
            (1..=block.columns().len()).map(|n| format!("col{n}")).collect(),
        ),
        Plan::Filter(_, condition) => (format!("Filter: {}", show(condition, &input)), input),
        Plan::Project(_, exprs) => {
            let names = show_all(exprs, &input);
            (format!("Project{}", part(": ", &names)), names)
        }
        Plan::Aggregate(_, aggregate) => {
            let keys = show_all(&aggregate.keys, &input);
            let calls =
                aggregate.calls.iter().map(|call| show_call(&call.function.name, call.distinct, &call.args, &input));
            let calls: Vec<_> = calls.collect();
            let set =
                |set: &[usize]| format!("({})", set.iter().map(|&key| &*keys[key]).collect::<Vec<_>>().join(", "));
            let sets: Vec<_> = aggregate.grouping_sets.iter().map(|grouping| set(&grouping.keys)).collect();
            let by = if sets.is_empty() { part(" by ", &keys) } else { part(" by each of ", &sets) };
            let id = Vec::from_iter(sets.first().map(|_| "grouping__id".to_owned()));
            (format!("Aggregate{by}{}", part(": ", &calls)), [keys, id, calls].concat())
        }
        Plan::Join(_, _, join) => {
            let both = with(&inputs[1]);
            let keys = join.keys.iter().map(|key| {
                let equals = match key.nulls {
                    NullKeys::Differ => "=",
                    NullKeys::Equal => "<=>",
                    NullKeys::Unknown => "in",
                };
                format!("{} {equals} {}", show(&key.left, &input), show(&key.right, &inputs[1]))
            });
            let method = if join.keys.is_empty() { "loop" } else { "hash" };
            let build = if join.build == Side::Left { "first" } else { "second" };
            let rest = part(" if ", &show_all(join.condition.as_slice(), &both));
            let text = format!(
                "{:?} {method} join{}{rest} (holds the {build})",
                join.kind,
                part(" on ", &keys.collect::<Vec<_>>())
            );
            match join.kind {
                JoinKind::Semi | JoinKind::Anti => (text, input),
                JoinKind::Mark => (text, with(&["matched".to_owned()])),
                _ => (text, both),
            }
        }
        Plan::Sort(_, sort) => {
            let name = sort.limit.map_or("Sort".to_owned(), |rows| format!("Top {rows}"));
            (name + &part(" by ", &show_order(&sort.keys, &input)), input)
        }
        Plan::Limit(_, limit) if limit.offset == 0 => (format!("Limit {}", limit.count), input),
        Plan::Limit(_, limit) => (format!("Limit {} after {}", limit.count, limit.offset), input),
        Plan::Shared(_) => ("Shared".to_owned(), input),
        Plan::Union(_) => ("Union".to_owned(), input),
        Plan::Window(_, window) => {
            let calls =
                window.calls.iter().map(|call| show_call(&call.function.name, call.distinct, &call.args, &input));
            let calls: Vec<_> = calls.collect();
            let framed: Vec<_> = calls
                .iter()
                .zip(&window.calls)
                .map(|(text, call)| format!("{text}{}", show_frame(call.frame)))
                .collect();
            let partition = part(" per ", &show_all(&window.partition_by, &input));
            let order = part(" by ", &show_order(&window.order_by, &input));
            (format!("Window{partition}{order}{}", part(": ", &framed)), with(&calls))
        }
        Plan::Lateral(_, lateral) => {
            let call = show_call(&lateral.function.name, false, &lateral.args, &input);
            let names: Vec<_> = lateral.function.result.names().map(str::to_owned).collect();
            (format!("Lateral view{}: {call}", if lateral.outer { " outer" } else { "" }), with(&names))
        }
        Plan::Transform(_, transform) => {
            (format!("Transform: {:?}", transform.command), transform.output.names().map(str::to_owned).collect())
        }
    }
}

fn describe_scan(scan: &Scan) -> (String, Vec<String>) {
    let names: Vec<_> = scan.columns.iter().map(|column| column.field.name.clone()).collect();
    let read: Vec<_> = scan.columns.iter().flat_map(read_fields).collect();
    let mut text =
        format!("Scan {}\ncolumns: {}", scan.table, if read.is_empty() { "none".to_owned() } else { read.join(", ") });
    text += &part("\nfilter: ", &show_all(scan.filter.as_slice(), &names));
    if scan.groups.iter().any(|group| !group.partition_values.is_empty()) {
        const MOST_SHOWN: usize = 5;
        let values =
            |values: &[_]| show_all(&values.iter().cloned().map(Expr::constant).collect::<Vec<_>>(), &[]).join("/");
        let mut shown: Vec<_> =
            scan.groups.iter().take(MOST_SHOWN).map(|group| values(&group.partition_values)).collect();
        shown.extend((scan.groups.len() > MOST_SHOWN).then(|| "...".to_owned()));
        text += &format!("\npartitions: {} ({})", scan.groups.len(), shown.join(", "));
    }
    let files = scan.groups.iter().flat_map(|group| &group.files);
    text += &format!("\nfiles: {} ({} bytes)", files.clone().count(), files.map(|file| file.size()).sum::<u64>());
    (text, names)
}

/// The column's name, or a dotted name for each of its fields that is read.
fn read_fields(ScanColumn { field, source }: &ScanColumn) -> Vec<String> {
    let dotted = |path: &Vec<usize>| {
        let (mut name, mut of) = (field.name.clone(), &field.data_type);
        for &index in path {
            name = format!("{name}.{}", field_name(of, index));
            of = of.children()[index];
        }
        name
    };
    match source {
        ScanField::Data { paths, .. } if !paths.is_empty() => paths.iter().map(dotted).collect(),
        _ => vec![field.name.clone()],
    }
}

fn field_name(of: &DataType, index: usize) -> &str {
    if let DataType::Struct(fields) = of { &fields[index].name } else { "" }
}

/// `label` and the `items`, or nothing if there are none.
fn part(label: &str, items: &[String]) -> String {
    if items.is_empty() { String::new() } else { format!("{label}{}", items.join(", ")) }
}

fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn show_all(exprs: &[Expr], names: &[String]) -> Vec<String> {
    exprs.iter().map(|expr| show(expr, names)).collect()
}

fn show_call(name: &str, distinct: bool, args: &[Expr], names: &[String]) -> String {
    format!("{name}({}{})", if distinct { "distinct " } else { "" }, show_all(args, names).join(", "))
}

fn show_order(keys: &[SortKey], names: &[String]) -> Vec<String> {
    let direction = |key: &SortKey| match (key.descending, key.nulls_first) {
        (false, true) => "",
        (false, false) => " nulls last",
        (true, true) => " desc nulls first",
        (true, false) => " desc",
    };
    keys.iter().map(|key| show(&key.expr, names) + direction(key)).collect()
}

fn show_frame(frame: Frame) -> String {
    let [start, end] = [frame.start, frame.end].map(|bound| bound.map(|offset| offset.to_string()).unwrap_or_default());
    format!(" {} [{start}..{end}]", if frame.range { "range" } else { "rows" })
}

/// The operator that stands between the operands of `expr`, if it is written so.
fn infix(expr: &Expr) -> Option<&str> {
    match &expr.op {
        Op::And => Some("and"),
        Op::Or => Some("or"),
        _ => expr.function().filter(|name| expr.args.len() == 2 && !name.starts_with(char::is_alphabetic)),
    }
}

fn show(expr: &Expr, names: &[String]) -> String {
    if let Some(operator) = infix(expr) {
        let operand = |arg: &Expr| {
            let text = show(arg, names);
            let is_compound =
                infix(arg).is_some() || arg.as_column().is_some() && text.contains(' ') && !text.ends_with(')');
            let is_test = matches!(expr.op, Op::And | Op::Or) && arg.function().is_some();
            if is_compound && !is_test { format!("({text})") } else { text }
        };
        return expr.args.iter().map(operand).collect::<Vec<_>>().join(&format!(" {operator} "));
    }
    match &expr.op {
        Op::Column(index) => names[*index].clone(),
        Op::Constant(column) => {
            let mut text = Vec::new();
            column.value(0).write_text(&mut text);
            let text = String::from_utf8_lossy(&text);
            let quoted = expr.data_type.is_text() && !column.is_null(0);
            if quoted { format!("'{}'", text.escape_debug()) } else { text.replace('\n', "\\n") }
        }
        Op::Field(index) => format!("{}.{}", show(&expr.args[0], names), field_name(&expr.args[0].data_type, *index)),
        Op::Call(function) if &*function.name == "cast" => {
            format!("cast({} as {})", show(&expr.args[0], names), expr.data_type)
        }
        Op::Call(function) => show_call(&function.name, false, &expr.args, names),
        other => show_call(&format!("{other:?}").to_lowercase(), false, &expr.args, names),
    }
}
