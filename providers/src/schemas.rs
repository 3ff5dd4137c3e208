//! Chooses what describes each type: a supplied or cached schema, or else the built-in one.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use tflive_syntax::Name;

use crate::built_in::{self, PROVIDER_KEY};
use crate::real::RealType;
use crate::{
    BlockSchema, Fit, Mode, Offer, ProviderSource, ResourceType, SchemaFiles, implied_provider, terraform,
};

/// All that is known of providers in one project. Each type is decoded once, when it is first asked for.
#[derive(Default)]
pub struct Schemas {
    files: SchemaFiles,
    /// The major versions in the lock file.
    locked: BTreeMap<ProviderSource, u64>,
    is_mocked: bool,
    types: RwLock<HashMap<Question, LazyType>>,
}

/// A provider, whether its built-in facts apply, and a type of it. No mode stands for the `provider` block.
type Question = (ProviderSource, bool, Option<Mode>, Name);

/// A type that is decoded on first use. A module declares many that have no instance.
#[derive(Clone)]
pub struct LazyType {
    /// Its schema was supplied or is Terraform's own, so mistakes may be judged by it.
    is_exact: bool,
    /// That of its schema, as a state records it.
    pub version: u64,
    decoded: Arc<LazyLock<Decoded, Box<dyn FnOnce() -> Decoded + Send>>>,
}

type Decoded = Option<Arc<dyn ResourceType>>;

impl LazyType {
    /// `None` if nothing describes the type.
    pub fn get(&self) -> Option<&Arc<dyn ResourceType>> {
        self.decoded.as_ref().as_ref()
    }

    /// The same, but built-in data is neither decoded nor given.
    pub fn exact(&self) -> Option<&Arc<dyn ResourceType>> {
        self.is_exact.then(|| self.get())?.filter(|decoded| decoded.schema().is_exact())
    }
}

/// Each type has one cell, so the cell's address identifies it.
impl PartialEq for LazyType {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.decoded, &other.decoded)
    }
}

impl std::fmt::Debug for LazyType {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("LazyType").finish_non_exhaustive()
    }
}

impl Schemas {
    /// With `is_mocked`, schemas apply but nothing else that a provider would do.
    pub fn new(files: SchemaFiles, locked: BTreeMap<ProviderSource, u64>, is_mocked: bool) -> Self {
        Self { files, locked, is_mocked, types: RwLock::default() }
    }

    /// `is_allowed` says whether the configuration's constraints allow the measured major version. The lock
    /// file counts for more. Without it, `terraform_data` is that of the next release.
    pub fn resource_type(
        &self,
        source: &ProviderSource,
        is_allowed: bool,
        mode: Mode,
        kind: &str,
    ) -> LazyType {
        self.answer(source, is_allowed, Some(mode), kind)
    }

    /// The schema that mistakes may be judged by. With no `kind`, that of the `provider` block.
    pub fn exact(
        &self,
        source: &ProviderSource,
        is_allowed: bool,
        kind: Option<(Mode, &str)>,
    ) -> Option<Arc<BlockSchema>> {
        let (mode, kind) = kind.map_or((None, PROVIDER_KEY), |(mode, kind)| (Some(mode), kind));
        Some(self.answer(source, is_allowed, mode, kind).exact()?.schema().clone())
    }

    /// The schema of a type whose provider is only guessed from its name.
    pub fn resource(&self, mode: Mode, kind: &str) -> Option<Arc<BlockSchema>> {
        let implied = ProviderSource::parse(implied_provider(kind));
        let mut sources = std::iter::once(&implied).chain(self.files.sources());
        sources.find_map(|source| Some(self.answer(source, true, Some(mode), kind).get()?.schema().clone()))
    }

    /// The schema of a `provider` block whose source is only guessed from its name.
    pub fn provider(&self, local_name: &str) -> Option<Arc<BlockSchema>> {
        Some(
            self.answer(&ProviderSource::parse(local_name), true, None, PROVIDER_KEY).get()?.schema().clone(),
        )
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

    /// Whether any schema was supplied or cached.
    pub fn has_files(&self) -> bool {
        self.files.sources().next().is_some()
    }

    pub fn action(&self, source: &ProviderSource, kind: &str) -> Offer<BlockSchema> {
        self.files.offer(source, "action", kind, crate::schema::decode)
    }

    /// How many arguments a provider's function takes.
    pub fn argument_counts(&self, source: &ProviderSource, name: &str) -> Offer<RangeInclusive<usize>> {
        self.files.offer(source, "function", name, crate::schema::argument_counts)
    }

    fn answer(&self, source: &ProviderSource, is_allowed: bool, mode: Option<Mode>, kind: &str) -> LazyType {
        let is_locked_to = |major: &u64| Some(*major) == built_in::measured_major(source);
        let question =
            (source.clone(), self.locked.get(source).map_or(is_allowed, is_locked_to), mode, kind.into());
        if let Some(known) = self.types.read().unwrap_or_else(PoisonError::into_inner).get(&question) {
            return known.clone();
        }
        let (supplied, asked, is_mocked) =
            (self.files.find(source, mode, kind), question.clone(), self.is_mocked);
        let version = match &supplied {
            Some(json) => crate::schema::version(json),
            None => built_in::name_of(source)
                .filter(|_| mode == Some(Mode::Managed))
                .and_then(|name| built_in::archive(name)?.schema_version(kind)),
        };
        let lazy = LazyType {
            version: version.unwrap_or_default(),
            is_exact: supplied.is_some() || built_in::name_of(source).is_none(),
            decoded: Arc::new(LazyLock::new(Box::new(move || {
                decode(&asked, supplied.as_deref(), is_mocked)
            }))),
        };
        self.types.write().unwrap_or_else(PoisonError::into_inner).entry(question).or_insert(lazy).clone()
    }
}

/// A supplied schema that is malformed counts as absent.
fn decode((source, is_measured, mode, kind): &Question, supplied: Option<&[u8]>, is_mocked: bool) -> Decoded {
    let supplied = supplied.and_then(crate::schema::decode);
    if let Some((own, schema)) = mode.and_then(terraform::resource).filter(|(own, _)| own == kind) {
        let is_data = own == "terraform_data";
        let schema = if is_data && !is_measured {
            terraform::data_with_store()
        } else {
            supplied.map_or_else(|| schema.clone(), Arc::new)
        };
        return Some(if is_data { Arc::new(terraform::TerraformData(schema)) } else { Arc::new(schema) });
    }
    let provider = built_in::name_of(source);
    let fit = if *is_measured { Fit::SameMajor } else { Fit::OtherMajor };
    let key = format!("{}{kind}", mode.map_or("", Mode::prefix));
    let is_needed = supplied.is_none() || !is_mocked;
    let measured = provider.filter(|_| is_needed).and_then(|name| built_in::archive(name)?.schema(&key, fit));
    let schema = Arc::new(match (supplied, measured) {
        (Some(mut supplied), Some(measured)) => {
            supplied.adopt_facts(&measured);
            supplied
        }
        (supplied, measured) => supplied.or(measured)?,
    });
    Some(match mode.filter(|_| !is_mocked) {
        Some(mode) => Arc::new(RealType::new(provider, mode, kind, schema)),
        None => Arc::new(schema),
    })
}
