//! Where a root variable is set, in any environment.

use std::collections::BTreeSet;
use std::path::Path;

use tflive_config::files::FileSystem;
use tflive_config::finding::Place;
use tflive_config::supplied::{AssignedBy, SettingsFile, environments, is_variables_file};
use tflive_queries::View;
use tflive_syntax::{JsonKind, parse_json, parse_native};

/// Each is the name alone. The variables files beside the root's own count even if nothing uses them.
pub(super) fn assignments(view: &View, name: &str) -> Vec<Place> {
    let (root, settings) = (&*view.root, view.supplied.settings());
    let listing = view.files.list(root).unwrap_or_default();
    let mut paths =
        BTreeSet::from_iter(listing.keys().map(|entry| root.join(entry)).chain(view.supplied.watched()));
    let mut places = Vec::from_iter(
        settings.unit.iter().flat_map(|unit| &unit.inputs).filter(|it| it.0 == name).map(|it| it.2.clone()),
    );
    let names = environments(root, settings.top.as_deref(), &view.files);
    for environment in names.iter().map(|name| Some(name.as_str())).chain([None]) {
        let stored = SettingsFile::read(root, settings.top.as_deref(), environment, &view.files);
        paths.extend(stored.var_files().cloned());
        places.extend(stored.assignments(name).cloned());
    }
    places.extend(
        paths.iter().filter(|path| is_variables_file(path)).filter_map(|path| in_file(view, path, name)),
    );
    if let Some(AssignedBy::File(place)) = view.supplied.variables.origin(name) {
        places.push(place);
    }
    places.into_iter().filter_map(|place| unquoted(place, name)).collect()
}

fn in_file(view: &View, path: &Path, name: &str) -> Option<Place> {
    let text = str::from_utf8(&view.files.read(path).ok()?).ok()?.into();
    let file = if path.extension()? == "json" {
        parse_json(text, JsonKind::Variables)
    } else {
        parse_native(text, None)
    };
    let attribute = file.chunks.iter().find_map(|placed| placed.chunk.body.attribute(name))?;
    Some(Place { path: path.into(), text: file.text.clone(), range: file.range(attribute.name.span)? })
}

/// `None` unless the place spells the name.
pub(super) fn unquoted(place: Place, name: &str) -> Option<Place> {
    let written = &place.text[place.range.clone()];
    let start = place.range.start + usize::from(written.starts_with('"'));
    (written.trim_matches('"') == name).then(|| Place { range: start..start + name.len(), ..place.clone() })
}
