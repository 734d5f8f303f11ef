//! Functions and macros. A created function is another name for a registered one.

use std::borrow::Cow;

use hivelet_parser::ast::{Expr, Ident, TableName};
use hivelet_serde::function::Functions;
use hivelet_serde::{DataType, Error, Result, did_you_mean};

use super::{List, Run};
use crate::catalog::Catalog;
use crate::session::tables::Reads;

/// The registered name of `target`, which is such a name or the class of one of Hive's own functions.
fn registered(functions: &Functions, target: &str) -> Result<String> {
    let builtin = || {
        let class = target.strip_prefix("org.apache.hadoop.hive.")?.rsplit('.').next()?.trim_start_matches("Generic");
        let stem = ["UDAF", "UDTF", "UDF"].into_iter().find_map(|prefix| class.strip_prefix(prefix))?;
        functions.get(functions.names().into_iter().find(|name| name.replace('_', "").eq_ignore_ascii_case(stem))?)
    };
    functions.get(target).or_else(builtin).map(|function| function.name.to_string()).ok_or_else(|| {
        let hint = did_you_mean(target, functions.names());
        Error::invalid(format!("no function is registered as '{target}', and Java classes cannot be loaded{hint}"))
    })
}

impl Run<'_> {
    /// The registered functions, also under the names that CREATE FUNCTION gave them.
    pub(super) fn functions(&self, catalog: &Catalog) -> Result<Cow<'_, Functions>> {
        let registered = self.session.registry.functions();
        let mut functions = Cow::Borrowed(registered);
        for (name, target) in catalog.functions()?.into_iter().chain(self.session.function_names.clone()) {
            // A function whose plugin is not loaded is simply unknown.
            if let Some(function) = registered.get(&target) {
                let copy = functions.to_mut().add(function.clone());
                let short = name.split_once('.').filter(|(database, _)| *database == self.session.database);
                let short = short.map(|(_, short)| short.to_owned()).filter(|short| registered.get(short).is_none());
                copy.aliases = short.map(Cow::Owned).into_iter().collect();
                copy.named(name);
            }
        }
        Ok(functions)
    }

    fn lasting_name(&self, name: &TableName) -> String {
        format!("{}.{}", self.database_of(name), name.name)
    }

    pub(super) fn create_function(&mut self, name: &TableName, target: &str, temporary: bool) -> Result<()> {
        let target = registered(self.session.registry.functions(), target)?;
        if temporary {
            self.session.function_names.insert(name.to_string(), target);
            return Ok(());
        }
        self.commit(|commit| {
            commit.catalog.database(self.database_of(name))?;
            if commit.catalog.functions()?.iter().any(|(known, _)| *known == self.lasting_name(name)) {
                return Err(Error::invalid(format!("function {name} already exists")));
            }
            commit.catalog.put_function(&self.lasting_name(name), Some(&target))
        })
    }

    pub(super) fn drop_function(&mut self, name: &TableName, temporary: bool, if_exists: bool) -> Result<()> {
        let lasting = self.lasting_name(name);
        let existed = match temporary {
            true => self.session.function_names.remove(&name.to_string()).is_some(),
            false => self.read(Catalog::functions)?.iter().any(|(known, _)| *known == lasting),
        };
        match existed {
            true if !temporary => self.commit(|commit| commit.catalog.put_function(&lasting, None)),
            false if !self.ignores_missing(if_exists) => Err(Error::invalid(format!("function {name} does not exist"))),
            _ => Ok(()),
        }
    }

    pub(super) fn create_macro(&mut self, name: &str, parameters: &[(Ident, DataType)], body: &Expr) -> Result<()> {
        let bound = self.read(|catalog| {
            self.planning(catalog, &Reads::default(), |planner| planner.define_macro(parameters, body))
        })?;
        self.session.macros.insert(name.to_owned(), bound);
        Ok(())
    }

    pub(super) fn drop_macro(&mut self, name: &str, if_exists: bool) -> Result<()> {
        match self.session.macros.remove(name) {
            None if !self.ignores_missing(if_exists) => Err(Error::invalid(format!("macro {name} does not exist"))),
            _ => Ok(()),
        }
    }

    pub(super) fn describe_function(&self, catalog: &Catalog, name: &str, extended: bool) -> Result<List> {
        let functions = self.functions(catalog)?;
        let Some(function) = functions.get(name) else {
            return Ok(List::lines(&["tab_name"], [format!("Function '{name}' does not exist.")]));
        };
        let mut lines = vec![format!("{} - {}", function.usage, function.description)];
        if extended {
            let others: Vec<_> = function.names().filter(|other| !other.eq_ignore_ascii_case(name)).collect();
            lines.extend((!others.is_empty()).then(|| format!("Synonyms: {}", others.join(", "))));
            lines.push(format!("It is {}.", function.kind()));
        }
        Ok(List::lines(&["tab_name"], lines))
    }
}
