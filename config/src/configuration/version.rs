//! Version constraints, as in `required_version`.

use std::cmp::Ordering;

struct Version<'a> {
    numbers: Vec<u64>,
    prerelease: Option<&'a str>,
}

impl<'a> Version<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let text = text.split_once('+').map_or(text, |(version, _build)| version);
        let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        let (numbers, suffix) = text.split_at(end);
        let numbers = numbers.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let is_word = suffix.chars().all(|c| c.is_ascii_alphanumeric() || "-.~".contains(c));
        is_word.then(|| Self { numbers, prerelease: Some(suffix).filter(|suffix| !suffix.is_empty()) })
    }

    fn number(&self, index: usize) -> u64 {
        self.numbers.get(index).copied().unwrap_or(0)
    }

    fn compare(&self, other: &Self) -> Ordering {
        let places = 0..self.numbers.len().max(other.numbers.len());
        let by_number = places.clone().map(|i| self.number(i)).cmp(places.map(|i| other.number(i)));
        let stage = |version: &Self| (version.prerelease.is_none(), version.prerelease);
        by_number.then_with(|| stage(self).cmp(&stage(other)))
    }
}

/// Whether a version meets every constraint of a list, or `None` when either cannot be read.
pub(crate) fn allows(constraints: &str, version: &str) -> Option<bool> {
    let version = Version::parse(version)?;
    constraints.split(',').try_fold(true, |allowed, constraint| {
        let constraint = constraint.trim();
        let bound = constraint.trim_start_matches(['<', '>', '=', '!', '~']);
        let operator = &constraint[..constraint.len() - bound.len()];
        let bound = Version::parse(bound.trim_start())?;
        let order = version.compare(&bound);
        let holds = match operator {
            "" | "=" => order.is_eq(),
            "!=" => order.is_ne(),
            "<" => order.is_lt(),
            "<=" => order.is_le(),
            ">" => order.is_gt(),
            ">=" => order.is_ge(),
            "~>" => {
                order.is_ge() && (0..bound.numbers.len() - 1).all(|i| version.number(i) == bound.number(i))
            }
            _ => return None,
        };
        Some(allowed && holds)
    })
}

/// Whether some release of a series, such as `6` or `1.15`, meets the constraints. Those that cannot be read
/// rule nothing out.
pub(super) fn allows_series(constraints: &str, series: &str) -> bool {
    let Some(wanted) = Version::parse(series) else { return true };
    let bounds =
        constraints.split(',').map(|constraint| constraint.trim_matches(|c: char| !c.is_ascii_digit()));
    let near_bounds = bounds.flat_map(|bound| [bound.to_owned(), format!("{bound}.0.0.1")]);
    let mut candidates = near_bounds.chain([series.to_owned(), format!("{series}.9999")]);
    candidates.any(|candidate| {
        Version::parse(&candidate).is_some_and(|version| version.numbers.starts_with(&wanted.numbers))
            && allows(constraints, &candidate) != Some(false)
    })
}

pub(super) fn is_valid(constraints: &str) -> bool {
    allows(constraints, "0").is_some()
}

#[cfg(test)]
mod tests {
    use super::{allows, allows_series};

    #[test]
    fn major_versions() {
        for allowed in [">= 4.0", "~> 6.2", "~> 6.2.1", "6.1.0", ">= 5.9, < 6.1", "> 6.1, < 6.3", "latest"] {
            assert!(allows_series(allowed, "6"), "{allowed}");
        }
        for refused in ["~> 5.0", "5.31.0", ">= 4, < 6.0.0", ">= 7", "< 6"] {
            assert!(!allows_series(refused, "6"), "{refused}");
        }
    }

    #[test]
    fn constraints() {
        for allowed in
            ["1.15.5", ">= 1.3, < 99", "~> 1.0", "~>1.15.1", "~> 1", "!= 1.15", "> 1.15.5-rc1", ">= v1"]
        {
            assert_eq!(allows(allowed, "1.15.5"), Some(true), "{allowed}");
        }
        for refused in ["1.15", "< 0.12", "~> 1.14.0", "~> 0.12", ">= 1.0, < 1.15.5", "~> 1.15.6"] {
            assert_eq!(allows(refused, "1.15.5"), Some(false), "{refused}");
        }
        for invalid in ["", "latest", "=> 1", ">= 1,", "1.0 2.0", "^1.0", "1..2"] {
            assert_eq!(allows(invalid, "1.15.5"), None, "{invalid}");
        }
    }
}
