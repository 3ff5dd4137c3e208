//! Chooses what describes each type: a supplied or cached schema, or else the built-in one.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, PoisonError, RwLock};

use tflive_syntax::Name;

use crate::built_in::{self, PROVIDER_KEY};
use crate::real::RealType;
use crate::{BlockSchema, Fit, Mode, ProviderSource, ResourceType, SchemaFiles, implied_provider, terraform};

/// All that is known of providers in one project. Each type is decoded once, when it is first asked for.
#[derive(Default)]
pub struct Schemas {
    files: SchemaFiles,
    /// The major versions in the lock file.
    locked: BTreeMap<ProviderSource, u64>,
    is_mocked: bool,
    types: RwLock<HashMap<Question, Option<Arc<dyn ResourceType>>>>,
}

/// A provider, whether its built-in facts apply, and a type of it. No mode stands for the `provider` block.
type Question = (ProviderSource, bool, Option<Mode>, Name);

impl Schemas {
    /// With `is_mocked`, schemas apply but nothing else that a provider would do.
    pub fn new(files: SchemaFiles, locked: BTreeMap<ProviderSource, u64>, is_mocked: bool) -> Self {
        Self { files, locked, is_mocked, types: RwLock::default() }
    }

    /// `is_allowed` says whether the configuration's constraints allow the measured major version. The lock
    /// file counts for more.
    pub fn resource_type(
        &self,
        source: &ProviderSource,
        is_allowed: bool,
        mode: Mode,
        kind: &str,
    ) -> Option<Arc<dyn ResourceType>> {
        self.answer(source, is_allowed, Some(mode), kind)
    }

    /// The schema that mistakes may be judged by. With no `kind`, that of the `provider` block.
    pub fn exact(&self, source: &ProviderSource, kind: Option<(Mode, &str)>) -> Option<Arc<BlockSchema>> {
        let (mode, kind) = kind.map_or((None, PROVIDER_KEY), |(mode, kind)| (Some(mode), kind));
        // Built-in data is not decoded only to be passed over.
        if self.files.find(source, mode, kind).is_none() && built_in::name_of(source).is_some() {
            return None;
        }
        Some(self.answer(source, true, mode, kind)?.schema().clone())
    }

    /// The schema of a type whose provider is only guessed from its name.
    pub fn resource(&self, mode: Mode, kind: &str) -> Option<Arc<BlockSchema>> {
        let implied = ProviderSource::parse(implied_provider(kind));
        let mut sources = std::iter::once(&implied).chain(self.files.sources());
        Some(sources.find_map(|source| self.answer(source, true, Some(mode), kind))?.schema().clone())
    }

    /// The schema of a `provider` block whose source is only guessed from its name.
    pub fn provider(&self, local_name: &str) -> Option<Arc<BlockSchema>> {
        Some(self.answer(&ProviderSource::parse(local_name), true, None, PROVIDER_KEY)?.schema().clone())
    }

    /// The supplied types, Terraform's own, and the built-in ones of the providers `in_use`, sorted.
    pub fn kinds(&self, mode: Mode, in_use: impl IntoIterator<Item = ProviderSource>) -> Vec<&str> {
        let archives = in_use.into_iter().filter_map(|source| built_in::archive(built_in::name_of(&source)?));
        let mut kinds: Vec<_> = self.files.kinds(mode).collect();
        kinds.extend(terraform::resource(mode).map(|(name, _)| name));
        archives.for_each(|archive| kinds.extend(archive.kinds(mode)));
        kinds.sort_unstable();
        kinds.dedup();
        kinds
    }

    fn answer(
        &self,
        source: &ProviderSource,
        is_allowed: bool,
        mode: Option<Mode>,
        kind: &str,
    ) -> Option<Arc<dyn ResourceType>> {
        let is_locked_to = |major: &u64| Some(*major) == built_in::measured_major(source);
        let question =
            (source.clone(), self.locked.get(source).map_or(is_allowed, is_locked_to), mode, kind.into());
        if let Some(known) = self.types.read().unwrap_or_else(PoisonError::into_inner).get(&question) {
            return known.clone();
        }
        let decoded = self.decode(&question);
        self.types.write().unwrap_or_else(PoisonError::into_inner).entry(question).or_insert(decoded).clone()
    }

    /// A supplied schema that is malformed counts as absent.
    fn decode(&self, (source, is_measured, mode, kind): &Question) -> Option<Arc<dyn ResourceType>> {
        let supplied = self.files.find(source, *mode, kind).and_then(crate::schema::decode);
        if let Some((own, schema)) = mode.and_then(terraform::resource).filter(|(own, _)| own == kind) {
            let schema = supplied.map_or_else(|| schema.clone(), Arc::new);
            let is_data = own == "terraform_data";
            return Some(if is_data { Arc::new(terraform::TerraformData(schema)) } else { Arc::new(schema) });
        }
        let provider = built_in::name_of(source);
        let fit = if *is_measured { Fit::SameMajor } else { Fit::OtherMajor };
        let key = format!("{}{kind}", mode.map_or("", Mode::prefix));
        let is_needed = supplied.is_none() || !self.is_mocked;
        let measured =
            provider.filter(|_| is_needed).and_then(|name| built_in::archive(name)?.schema(&key, fit));
        let schema = Arc::new(match (supplied, measured) {
            (Some(mut supplied), Some(measured)) => {
                supplied.adopt_facts(&measured);
                supplied
            }
            (supplied, measured) => supplied.or(measured)?,
        });
        Some(match mode.filter(|_| !self.is_mocked) {
            Some(mode) => Arc::new(RealType::new(provider, mode, kind, schema)),
            None => Arc::new(schema),
        })
    }
}
