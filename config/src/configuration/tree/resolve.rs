//! Follows module calls from the root, a level at a time, loading the folders that they name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tflive_syntax::{Attribute, Code, Expr, Name};

use super::manifest::{Manifest, SourceKind};
use super::source_values::{Constants, Memo};
use super::{Call, MAX_DECLARATIONS, MAX_MODULE_DEPTH, MAX_MODULES, Notes, Tree, providers};
use crate::configuration::copies::Copies;
use crate::configuration::decode::invalid_constraint;
use crate::configuration::folder::Folder;
use crate::configuration::problem::Problem;
use crate::configuration::update::Deltas;
use crate::configuration::{
    Configuration, Context, Declaration, FolderId, Folders, Module, ModuleId, ModuleSource, Package, Symbol,
    version,
};
use crate::files::{FileSystem, normalized, relative};
use crate::finding::Level;

/// A call on its way to becoming a module.
struct Pending {
    caller: ModuleId,
    caller_folder: FolderId,
    call: Arc<Declaration>,
    source: ModuleSource,
    package: Package,
}

struct Resolver<'a> {
    tree: &'a mut Tree,
    folders: &'a mut Folders,
    deltas: &'a mut Deltas,
    context: &'a Context<'a>,
    notes: Notes,
    memo: Memo,
    copies: Copies,
    used: FxHashSet<FolderId>,
    declarations: usize,
    /// What `follow_links` has found, since many calls share a source.
    followed: FxHashMap<PathBuf, (PathBuf, PathBuf)>,
    /// The root folder with its links followed, once a call needs it.
    real_root: Option<PathBuf>,
    /// A limit on the whole tree was reached, so no further call is followed.
    is_full: bool,
}

impl Tree {
    /// Builds the tree anew, drops the folders that it no longer uses, and gives the modules that changed.
    pub fn resolve(
        &mut self,
        folders: &mut Folders,
        deltas: &mut Deltas,
        context: &Context,
    ) -> Vec<ModuleId> {
        let order = std::mem::take(&mut self.order);
        let before: Vec<_> =
            order.into_iter().map(|id| (id, self.calls[id.0 as usize].module.take())).collect();
        let manifest_path = Manifest::path_in(context.data_folder);
        self.manifest.take_if(|manifest| *manifest.path != manifest_path);

        let (notes, memo, used) = Default::default();
        let mut resolver = Resolver {
            tree: self,
            folders,
            deltas,
            context,
            notes,
            memo,
            copies: Copies::default(),
            used,
            declarations: 0,
            followed: FxHashMap::default(),
            real_root: None,
            is_full: false,
        };
        resolver.follow_calls();
        let Resolver { mut notes, used, .. } = resolver;
        providers::check(self, folders, context.is_tested, &mut notes);
        self.manifest.take_if(|_| !notes.paths.contains(&manifest_path));
        self.notes = notes;

        for (id, folder) in folders.loaded.extract_if(|id, _| !used.contains(id)) {
            let symbols = folder.names.declarations().map(|(_, declaration)| declaration.symbol.clone());
            deltas.entry(id).or_default().symbols.extend(symbols);
        }
        let known: FxHashSet<_> = before.iter().map(|(id, _)| *id).collect();
        let altered = before.iter().filter(|(id, old)| self.module(*id) != old.as_ref()).map(|(id, _)| *id);
        altered.chain(self.order.iter().copied().filter(|id| !known.contains(id))).collect()
    }

    fn add(&mut self, caller: Option<(ModuleId, Name)>, source: ModuleSource, package: Package) {
        let id = caller.clone().map_or(Configuration::ROOT, |caller| {
            *self.ids.entry(caller.clone()).or_insert_with(|| {
                self.calls.push(Call { caller: Some(caller), module: None });
                ModuleId(self.calls.len() as u32 - 1)
            })
        });
        self.calls[id.0 as usize].module = Some(Module { caller, source, package });
        self.order.push(id);
    }
}

impl Resolver<'_> {
    fn follow_calls(&mut self) {
        let folder = Configuration::ROOT_FOLDER;
        self.load([(folder, false)].into_iter());
        self.tree.add(
            None,
            ModuleSource::Folder {
                folder,
                path: self
                    .context
                    .subject
                    .map_or(".".into(), |it| crate::files::relative(self.context.root, &it.folder).into()),
                downloaded: false,
            },
            Package::default(),
        );
        let mut done = 0;
        while done < self.tree.order.len() {
            let level = done..self.tree.order.len();
            done = level.end;
            let mut pending = Vec::new();
            for index in level {
                self.gather_calls(self.tree.order[index], &mut pending);
            }
            self.load(pending.iter().filter_map(|pending| match pending.source {
                ModuleSource::Folder { folder, downloaded, .. } => Some((folder, downloaded)),
                ModuleSource::NotInstalled | ModuleSource::Invalid => None,
            }));
            for pending in pending {
                self.admit(pending);
            }
        }
    }

    fn constants(&mut self) -> Constants<'_> {
        let Self { tree, folders, context, notes, memo, .. } = self;
        Constants { tree, folders, context, notes, memo }
    }

    /// Each folder comes with whether it was downloaded. Only those share chunks, which `lower` never edits.
    fn load(&mut self, wanted: impl Iterator<Item = (FolderId, bool)>) {
        let missing: Vec<_> =
            wanted.filter(|(id, _)| self.used.insert(*id) && !self.folders.loaded.contains_key(id)).collect();
        let (paths, context, copies) = (&self.folders.paths, self.context, &self.copies);
        let load = |&(id, downloaded): &(FolderId, bool)| {
            let context = Context { copies: downloaded.then_some(copies), ..*context };
            (id, Folder::load(paths[id.0 as usize].clone(), &context))
        };
        for (id, (folder, delta)) in missing.par_iter().map(load).collect::<Vec<_>>() {
            self.folders.loaded.insert(id, folder);
            self.deltas.insert(id, delta);
        }
    }

    fn gather_calls(&mut self, caller: ModuleId, pending: &mut Vec<Pending>) {
        let Some(caller_folder) = self.tree.folder(caller) else { return };
        self.constants().check_arguments(caller);
        let names = &self.folders[caller_folder].names;
        let calls: Vec<_> = names.listed(&names.listing().calls).map(|(_, call)| call.clone()).collect();
        for call in calls {
            let mut package = Package::default();
            let source = self.locate(caller, &call, &mut package).unwrap_or_else(|problem| {
                let Some(problem) = problem.filter(|_| !call.outline.broken) else {
                    return ModuleSource::Invalid;
                };
                let is_notice = problem.level == Level::Notice;
                self.notes.report(caller_folder, &call.symbol, *problem);
                if is_notice { ModuleSource::NotInstalled } else { ModuleSource::Invalid }
            });
            pending.push(Pending { caller, caller_folder, call, source, package });
        }
    }

    /// Adds a module, unless its folder is missing or the tree has grown too large.
    fn admit(&mut self, Pending { caller, caller_folder, call, mut source, package }: Pending) {
        if let ModuleSource::Folder { folder, path, downloaded } = &source {
            let folder = &self.folders[*folder];
            self.declarations += folder.names.count();
            let limit = |summary| Some(Problem::new(Code::Limit, call.header, summary));
            let problem = match &folder.failure {
                Some(_) if *downloaded => Some(not_installed(&call, "is not installed")),
                Some(cause) => {
                    let summary = format!("cannot read the module folder `{}`: {cause}", path.escape_debug());
                    Some(Problem::new(Code::MissingModule, call.header, summary))
                }
                None if self.is_full => None,
                None if self.declarations > MAX_DECLARATIONS => {
                    limit(format!("the called modules are past the limit of {MAX_DECLARATIONS} declarations"))
                }
                None if self.tree.order.len() > MAX_MODULES => {
                    limit(format!("the module tree is past the limit of {MAX_MODULES} calls"))
                }
                None => None,
            };
            self.is_full |= problem.as_ref().is_some_and(|problem| problem.code == Code::Limit);
            if problem.as_ref().is_some_and(|problem| problem.level == Level::Notice) {
                source = ModuleSource::NotInstalled;
            } else if problem.is_some() || self.is_full {
                source = ModuleSource::Invalid;
            }
            if let Some(problem) =
                problem.filter(|problem| !call.outline.broken || problem.code == Code::Limit)
            {
                self.notes.report(caller_folder, &call.symbol, problem);
            }
        }
        if let Symbol::Module(name) = &call.symbol {
            self.tree.add(Some((caller, name.clone())), source, package);
        }
    }

    /// Where a call leads. With no problem, the mistake is reported elsewhere.
    fn locate(
        &mut self,
        caller: ModuleId,
        call: &Declaration,
        package: &mut Package,
    ) -> Result<ModuleSource, Option<Box<Problem>>> {
        let fail = |problem| Err(Some(Box::new(problem)));
        let meta = call.meta.as_deref().filter(|_| !self.is_full).ok_or(None)?;
        let (Symbol::Module(name), Some(written)) = (&call.symbol, &meta.source) else { return Err(None) };
        let Some(source) = self.text(caller, written)? else {
            return fail(Problem::new(Code::InvalidSource, written.map.whole(), "`source` cannot be null"));
        };
        let Some(kind) = SourceKind::of(&source) else {
            let problem =
                Problem::new(Code::InvalidSource, written.map.whole(), "this is not a module source");
            return fail(problem.detail("A local path begins with `./` or `../`."));
        };
        let mut constraints = None;
        if let Some(written) = &meta.version {
            constraints = self.text(caller, written)?.filter(|text| !text.is_empty());
            if constraints.as_ref().is_some_and(|constraints| !version::is_valid(constraints)) {
                return fail(invalid_constraint(written.map.whole()));
            } else if constraints.is_some() && kind != SourceKind::Registry {
                let summary = "only a registry module has a `version`";
                return fail(Problem::new(Code::InvalidSource, written.name.span, summary));
            }
        }
        if kind != SourceKind::Local {
            *package = Package { source: Some(source.clone()), version: constraints.clone() };
        }
        let (path, downloaded) = match (kind, &self.tree.module(caller).ok_or(None)?.source) {
            (SourceKind::Local, ModuleSource::Folder { path, downloaded, .. }) => {
                (Path::new(path).join(source.replace('\\', "/")), *downloaded)
            }
            _ => match self.installed(caller, name, &source, constraints.as_deref()) {
                Ok(path) => (path, true),
                Err(state) => return fail(not_installed(call, state)),
            },
        };
        let (root, files) = (self.context.root, self.context.files);
        let real_root =
            self.real_root.get_or_insert_with(|| files.resolve(root).unwrap_or(root.to_path_buf()));
        let followed = (self.followed.entry(normalized(&path)))
            .or_insert_with_key(|path| follow_links(files, root, real_root, path, &mut self.notes.paths));
        let (path, folder) = (followed.0.clone(), self.folders.id(&followed.1));
        if self.tree.callers(caller).count() >= MAX_MODULE_DEPTH || self.recurs(caller, written, folder) {
            let summary = format!("module calls nest past the depth limit of {MAX_MODULE_DEPTH}");
            let detail = "A module must not call itself, directly or through others.";
            return fail(Problem::new(Code::Limit, written.map.whole(), summary).detail(detail));
        }
        let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let path = Name::new(if path.is_empty() { "." } else { &path });
        Ok(ModuleSource::Folder { folder, path, downloaded })
    }

    fn text(&mut self, caller: ModuleId, written: &Attribute) -> Result<Option<Name>, Option<Box<Problem>>> {
        match &written.expression[written.expression.root()] {
            Expr::String(text) => Ok(Some(text.clone())),
            _ => self.constants().text(caller, written),
        }
    }

    /// Whether a call closes a loop of literal sources, which would go on for ever.
    fn recurs(&self, caller: ModuleId, source: &Attribute, folder: FolderId) -> bool {
        let is_literal =
            |source: &Attribute| matches!(source.expression[source.expression.root()], Expr::String(_));
        let is_literal_call = |(module, name): &(ModuleId, &Name)| {
            let call = self.tree.call(self.folders, *module, name);
            call.and_then(|(_, call)| call.meta.as_ref()?.source.as_ref()).is_some_and(is_literal)
        };
        let above = self.tree.callers(caller).take_while(is_literal_call).map(|(module, _)| module);
        is_literal(source)
            && [caller].into_iter().chain(above).any(|module| self.tree.folder(module) == Some(folder))
    }

    /// The folder that `terraform get` has put a module in, or what is wrong with it.
    fn installed(
        &mut self,
        caller: ModuleId,
        name: &str,
        source: &str,
        constraints: Option<&str>,
    ) -> Result<PathBuf, &'static str> {
        let start = Vec::from_iter(self.context.subject.map(|subject| subject.key.as_str()));
        let key = [start, self.tree.path(caller), vec![name]].concat().join(".");
        let manifest = self.tree.manifest.get_or_insert_with(|| Manifest::read(self.context));
        if !self.notes.paths.iter().any(|path| **path == *manifest.path) {
            self.notes.paths.push(manifest.path.to_path_buf());
        }
        manifest.find(&key, source, constraints)
    }
}

fn not_installed(call: &Declaration, state: &str) -> Problem {
    Problem::new(Code::ModuleNotInstalled, call.header, format!("`{}` {state}", call.symbol))
        .level(Level::Notice)
        .detail("Its outputs are unknown. Run `tflive init` to download it.")
}

/// A module's `path.module` and its folder. Terraform follows symbolic links in a source, so `..` in a
/// linked module leaves the real folder. A link is added to `consulted`, since it may be pointed elsewhere.
fn follow_links(
    files: &dyn FileSystem,
    root: &Path,
    real_root: &Path,
    path: &Path,
    consulted: &mut Vec<PathBuf>,
) -> (PathBuf, PathBuf) {
    let written = normalized(&real_root.join(path));
    let real = files.resolve(&written).unwrap_or_else(|| written.clone());
    let path = if real == written { path.to_owned() } else { relative(real_root, &real).into() };
    // Inside the root, files keep the names that the user opened them by.
    let named = |full: &Path| {
        full.strip_prefix(real_root).map_or_else(|_| full.to_owned(), |inside| normalized(&root.join(inside)))
    };
    consulted.extend((real != written).then(|| named(&written)));
    (path, named(&real))
}
