//! The values and definitions in Terragrunt's own files.

use std::ops::Range;

use tflive_config::Symbol;
use tflive_config::finding::Place;
use tflive_config::terragrunt::Binding;
use tflive_queries::Purpose;

use super::{Hint, Hover, Input, Row, real_path};
use crate::location::Locator;
use crate::{Error, Location, Project};

impl Input {
    /// The value of the local, input or dependency that is set or read at an offset of a Terragrunt file.
    pub fn hover(&self, offset: usize) -> Option<Hover> {
        let (range, value) = match self.reference_at(offset) {
            Some((place, binding, keys)) => (
                place.range.clone(),
                keys.iter().try_fold(self.snapshot.shown_binding(binding), |value, key| value.get(key))?,
            ),
            None => self
                .bindings()
                .into_iter()
                .find(|it| touches(&it.name, offset))
                .map(|it| (it.name.range.clone(), self.snapshot.shown_binding(it)))?,
        };
        let rows = vec![Row { instance: String::new(), values: vec![value], is_abridged: false }];
        Some(Hover {
            range,
            rows,
            is_abridged: false,
            types: Vec::new(),
            causes: Vec::new(),
            description: None,
        })
    }

    /// The values of the locals and inputs of a Terragrunt file that are not literals.
    pub fn hints(&self, range: Range<usize>) -> Vec<Hint> {
        let computes = |it: &&Binding| {
            !it.reads.is_empty()
                || it.name.text.get(it.name.range.end..it.end).is_some_and(|text| text.contains('('))
        };
        let hinted = self
            .bindings()
            .into_iter()
            .filter(computes)
            .filter(|it| range.start <= it.end && it.end <= range.end);
        hinted
            .map(|it| Hint {
                offset: it.end,
                values: vec![self.snapshot.shown_binding(it)],
                is_abridged: false,
            })
            .collect()
    }

    /// An output of a dependency leads into the module of that unit.
    pub(super) fn binding_definition(&self, offset: usize) -> Result<Option<Location>, Error> {
        let Some((_, binding, keys)) = self.reference_at(offset) else { return Ok(None) };
        if let Some((unit, output)) = binding.unit.clone().zip(keys.first())
            && let Ok(other) =
                Project::at(self.snapshot.setting.seat.of_other(&(unit, None), Purpose::OneShot))
            && let Some((document, at)) = other.snapshot().declaring(&Symbol::Output((*output).into()))?
        {
            return document.definition(at);
        }
        Ok(Some(Locator::new(&self.snapshot).locate(&binding.name)))
    }

    /// Those of this file, in order. One that was evaluated twice counts as it was last.
    fn bindings(&self) -> Vec<&Binding> {
        let real = real_path(&self.path);
        let all = self.snapshot.setting.unit.iter().flat_map(|unit| &unit.bindings).rev();
        let mut own = Vec::from_iter(
            all.filter(|it| it.name.text == self.file.text && real_path(&it.name.path) == real),
        );
        own.sort_by_key(|it| it.end);
        own.dedup_by_key(|it| it.end);
        own
    }

    /// A reference, what it leads to, and the keys after that.
    fn reference_at(&self, offset: usize) -> Option<(&Place, &Binding, Vec<&str>)> {
        let (reference, place) =
            self.bindings().into_iter().flat_map(|it| &it.reads).find(|(_, place)| touches(place, offset))?;
        let binding = self.snapshot.binding_named(reference, &place.path)?;
        let name = binding.address.rsplit('.').next()?;
        Some((place, binding, reference.split('.').skip(1).skip_while(|key| *key != name).skip(1).collect()))
    }
}

fn touches(place: &Place, offset: usize) -> bool {
    place.range.start <= offset && offset <= place.range.end
}
