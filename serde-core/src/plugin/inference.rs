//! An inference across the boundary.

use std::sync::Arc;

use super::abi::{Func, Incoming, Outgoing};
use super::wire::{Blob, Wire, wire_fields, wire_struct};
use crate::infer::{Dates, Evidence, Inference, Sample, Shape, Survey};
use crate::{Description, Location, Origin, Records, Result, Span, TableDef};

wire_struct! {
    pub struct InferencePort {
        detect: Func<Sample, Option<Description>>,
        /// The payload holds the records. Places are rows, counted among those records.
        survey: Func<(TableDef, Vec<Span>), Survey>,
        conclude: Func<(Description, Survey), Description>,
    }
}

wire_fields! {
    Dates { ruled_out, clocks }
    Evidence { kinds, whole, scales, dates }
    Sample { name, text, is_whole, is_text_file, is_expected, table, first }
    Survey { shape, rows, notes }
}

impl Wire for Shape {
    fn put(&self, message: &mut Outgoing) {
        (self.evidence, self.is_struct).put(message);
        self.items.put(message);
        self.entries.put(message);
        self.fields.put(message);
    }

    fn take(message: &mut Incoming<'_>) -> Result<Self> {
        let ((evidence, is_struct), items, entries, fields): (_, _, _, Vec<(Blob, Self)>) = Wire::take(message)?;
        let mut shape = Self { evidence, is_struct, items, entries, ..Self::default() };
        fields.into_iter().for_each(|(Blob(name), field)| *shape.field(&name) = field);
        Ok(shape)
    }
}

impl InferencePort {
    pub fn export(inference: &Arc<dyn Inference>) -> Self {
        let [for_detect, for_survey, for_conclude] = [(); 3].map(|()| inference.clone());
        Self {
            detect: Func::new(move |sample, _| for_detect.detect(&sample)),
            survey: Func::new(move |(table, spans): (TableDef, Vec<Span>), bytes| {
                let (records, mut survey) =
                    (Records { bytes, spans: &spans, origin: Origin::AfterRows(0) }, Survey::default());
                for_survey.survey(&table, records, &mut survey).map(|()| survey)
            }),
            conclude: Func::new(move |(mut description, survey), _| {
                for_conclude.conclude(&mut description, survey).map(|()| description)
            }),
        }
    }
}

impl Inference for InferencePort {
    fn detect(&self, sample: &Sample) -> Result<Option<Description>> {
        self.detect.call(sample.clone())
    }

    fn survey(&self, table: &TableDef, records: Records<'_>, survey: &mut Survey) -> Result<()> {
        let found = self.survey.call_with((table.clone(), records.spans.to_vec()), records.bytes);
        survey.merge(found.map_err(|error| error.relocate(|location| place_among(records, location)))?);
        Ok(())
    }

    fn conclude(&self, description: &mut Description, survey: Survey) -> Result<()> {
        self.conclude.call((description.clone(), survey)).map(|concluded| *description = concluded)
    }
}

/// Restates a row, counted among `records`, as its place in their file.
pub fn place_among(records: Records<'_>, location: Location) -> Location {
    match location {
        Location::Row(row) if (1..=records.len() as u64).contains(&row) => records.origin.locate(row as usize - 1),
        other => other,
    }
}
