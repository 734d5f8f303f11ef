//! CREATE VIEW.

use hivelet_parser::ast::{CreateView, ExistingView};
use hivelet_serde::{Error, Result};

use super::Run;
use super::create::{DDL_TIME, check_columns};
use crate::catalog::{Catalog, Table, View, columns_of};
use crate::planner::Expansion;
use crate::session::tables::Reads;
use crate::warehouse::now;

impl Run<'_> {
    pub(super) fn create_view(&mut self, create: &CreateView) -> Result<()> {
        let CreateView { name, existing, temporary, .. } = create;
        self.commit(|commit| {
            let catalog = commit.catalog;
            let old = match existing {
                ExistingView::Alter => Some(self.table(catalog, name)?),
                _ => (catalog.tables_named(self.database_of(name), &name.name)?.into_iter())
                    .find(|old| old.session.is_some() == *temporary),
            };
            let mut view = match (old, existing) {
                (Some(_), ExistingView::Keep) => return Ok(()),
                (Some(_), ExistingView::Refuse) => return Err(self.taken(name)),
                (Some(old), _) if old.view.is_none() => {
                    return Err(self.source.error(name.span, format!("{name} is a table")));
                }
                (Some(old), _) => old,
                (None, _) => {
                    let session = temporary.then(|| self.session.warehouse.temporary()).transpose()?;
                    Table { location: None, session: session.map(|(id, _)| id), ..self.blank_table(catalog, name)? }
                }
            };
            let old_keys = view.partition_keys.clone();
            self.define_view(catalog, &mut view, create)?;
            if view.partition_keys != old_keys && !catalog.partitions(&view)?.is_empty() {
                return Err(Error::invalid(format!(
                    "drop the partitions of {name} before its partition columns change"
                )));
            }
            catalog.put_table(&mut view)
        })
    }

    fn define_view(&self, catalog: &Catalog, view: &mut Table, create: &CreateView) -> Result<()> {
        let reads = Reads::default();
        let Expansion { columns: schema, text, names } =
            self.planning(catalog, &reads, |planner| planner.expand(&create.query))?;
        if let Some(table) = reads.temporary.get().filter(|_| view.session.is_none()) {
            let cause = format!("{table} is temporary, so only a TEMPORARY VIEW can read it");
            return Err(self.source.error(create.name.span, cause));
        }
        if reads.has_table(view) {
            return Err(self.source.error(create.name.span, format!("the view {} would read itself", create.name)));
        }
        let mut columns = columns_of(&schema);
        if !create.columns.is_empty() && create.columns.len() != columns.len() {
            let cause = format!("the view names {} columns, but its query has {}", create.columns.len(), columns.len());
            return Err(self.source.error(create.name.span, cause));
        }
        for (column, (name, comment)) in columns.iter_mut().zip(&create.columns) {
            (column.name, column.comment) = (name.name.clone(), comment.clone());
        }
        view.partition_keys = columns.split_off(columns.len().saturating_sub(create.partition_names.len()));
        if !view.partition_keys.iter().map(|key| &key.name).eq(create.partition_names.iter().map(|name| &name.name)) {
            return Err(Error::invalid("PARTITIONED ON must name the view's last columns, in order"));
        }
        view.storage.columns = columns;
        view.view = Some(View {
            text: self.source.slice(create.query.span).to_owned(),
            expanded: text,
            database: self.session.database.clone(),
            query_columns: names,
        });
        view.properties.insert(DDL_TIME.into(), now().to_string());
        view.properties.extend(create.properties.iter().cloned());
        view.properties.extend(create.comment.clone().map(|comment| ("comment".into(), comment)));
        check_columns(view)
    }
}
