//! `get_json_object` and `json_tuple`. Bad JSON gives NULL, and the last of two equal names wins.

use hivelet_serde::DataType;
use hivelet_serde::function::{Functions, Memo};

use super::json_scan::Scanner;
use crate::collections::numbered;

pub(super) fn register(functions: &mut Functions) {
    let description = "The value at a path such as `$.plots[0].id` or `$.plots[*].id`, as text.";
    functions.scalar("get_json_object(json, path)", description, |call| {
        let (mut paths, mut selection) = (Memo::default(), Selection::default());
        call.text(move |json: &[u8], path: &[u8], out: &mut Vec<u8>| {
            let path = paths.get(path, |path| Ok(compile(path))).ok()?;
            selection.follow(json, path.as_ref()?)?;
            selection.write(json, out)
        })
    });
    functions.table("json_tuple(json, name, ...)", "One row with the named members of an object, as text.", |call| {
        let count = call.arity(2..)?;
        let (mut places, mut text) = (Vec::new(), Vec::new());
        let columns = numbered("c", 0, vec![DataType::String; count - 1]);
        call.taking(vec![DataType::String; count]).generate(columns, move |values, out| {
            let json = values[0].as_bytes().unwrap_or_default();
            places.clear();
            places.resize(count - 1, None);
            let is_good = Scanner::new(json, 0).members(|name, value| {
                let start = value.value()?.start;
                let wanted = places.iter_mut().zip(&values[1..]);
                wanted
                    .filter(|(_, wanted)| wanted.as_bytes().is_some_and(|wanted| name.is(wanted)))
                    .for_each(|(place, _)| *place = Some(start));
                Some(())
            });
            out.push_with(|column, slot| {
                text.clear();
                if is_good.and(places[column]).and_then(|at| Scanner::new(json, at).write_text(&mut text)).is_some() {
                    slot.text(&text);
                }
            });
        })
    });
}

/// One part of a path between dots: a name, except at the root, and any subscripts. `None` is `[*]`.
#[derive(Clone)]
struct Step {
    name: Option<String>,
    subscripts: Vec<Option<usize>>,
}

/// As in Hive, a name ends at the first character that is not ASCII's letters, digits, `_`, `-`, `:` or a space.
fn compile(path: &str) -> Option<Vec<Step>> {
    let step = |(index, part): (usize, &str)| {
        let in_name = |next: char| next.is_ascii_alphanumeric() || next.is_ascii_whitespace() || "_-:".contains(next);
        let name = &part[..part.len() - part.trim_start_matches(in_name).len()];
        let subscript = |text: &str| match text.split_once(']')?.0 {
            "*" => Some(None),
            number => number.parse().ok().map(Some),
        };
        let subscripts = part.split('[').skip(1).filter_map(subscript).collect();
        let is_root = index <= 1 && part.starts_with('[');
        (is_root || index > 0 && !name.is_empty())
            .then(|| Step { name: (!is_root).then(|| name.to_owned()), subscripts })
    };
    let parts = path.strip_prefix('$')?.split('.').enumerate();
    parts.filter(|&(index, part)| index > 0 || !part.is_empty()).map(step).collect()
}

/// Where the selected values start.
#[derive(Clone, Default)]
struct Selection {
    places: Vec<usize>,
    /// Whether they stand for an array of them, rather than for one value.
    is_list: bool,
    previous: Vec<usize>,
}

impl Selection {
    fn follow(&mut self, json: &[u8], path: &[Step]) -> Option<()> {
        let mut root = Scanner::new(json, 0);
        let is_object = root.peek().filter(|first| b"{[".contains(first))? == b'{';
        match path.first() {
            Some(Step { name, .. }) if name.is_some() != is_object => return None,
            // The search for a name checks the whole document anyway.
            Some(Step { name: Some(_), .. }) => {}
            _ => _ = root.value()?,
        }
        self.places.clear();
        self.places.push(0);
        self.is_list = false;
        for step in path {
            if let Some(name) = &step.name {
                self.descend(json, name.as_bytes())?;
            }
            for &subscript in &step.subscripts {
                self.pick(json, subscript)?;
            }
            self.is_list = if step.subscripts.is_empty() { self.is_list } else { self.places.len() > 1 };
        }
        Some(())
    }

    /// Replaces each selected value by those that `expand` adds. `None` if that leaves nothing.
    fn replace(&mut self, json: &[u8], mut expand: impl FnMut(Scanner, &mut Vec<usize>) -> Option<()>) -> Option<()> {
        std::mem::swap(&mut self.places, &mut self.previous);
        self.places.clear();
        self.previous.iter().try_for_each(|&at| expand(Scanner::new(json, at), &mut self.places))?;
        self.places.first().map(drop)
    }

    /// Selects a member of an object, or of each object in an array, whose own arrays are then run together.
    fn descend(&mut self, json: &[u8], name: &[u8]) -> Option<()> {
        if !self.is_list && Scanner::new(json, self.places[0]).peek()? == b'[' {
            self.pick(json, None)?;
            self.is_list = true;
        }
        let is_list = self.is_list;
        self.replace(json, |mut object, places| {
            let mut found = None;
            if object.peek()? == b'{' {
                object.members(|known, value| {
                    let start = value.value()?.start;
                    found = if known.is(name) { Some(start) } else { found };
                    Some(())
                })?;
            }
            match found.map(|at| (at, json[at])) {
                None | Some((_, b'n')) => {}
                Some((at, b'[')) if is_list => add_items(Scanner::new(json, at), None, places)?,
                Some((at, _)) => places.push(at),
            }
            Some(())
        })
    }

    fn pick(&mut self, json: &[u8], subscript: Option<usize>) -> Option<()> {
        if !std::mem::take(&mut self.is_list) {
            return self.replace(json, |array, places| add_items(array, subscript, places));
        }
        if let Some(index) = subscript {
            self.places[0] = *self.places.get(index)?;
            self.places.truncate(1);
        }
        Some(())
    }

    fn write(&self, json: &[u8], out: &mut Vec<u8>) -> Option<()> {
        if !self.is_list {
            return Scanner::new(json, self.places[0]).write_text(out);
        }
        for (index, &at) in self.places.iter().enumerate() {
            out.push(if index == 0 { b'[' } else { b',' });
            Scanner::new(json, at).write_json(out)?;
        }
        out.push(b']');
        Some(())
    }
}

/// Adds one item, or all, if the value is an array.
fn add_items(mut array: Scanner, wanted: Option<usize>, places: &mut Vec<usize>) -> Option<()> {
    if array.peek()? != b'[' {
        return Some(());
    }
    let mut index = 0;
    array.items(|item| {
        let start = item.value()?.start;
        places.extend(wanted.is_none_or(|wanted| wanted == index).then_some(start));
        index += 1;
        Some(())
    })
}
