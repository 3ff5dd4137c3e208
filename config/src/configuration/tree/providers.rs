//! Checks that the provider configurations which a module names reach it.

use tflive_syntax::{Code, Level, Span};

use super::{Notes, Tree};
use crate::configuration::folder::Folder;
use crate::configuration::problem::{Anchor, HiddenNames, Problem};
use crate::configuration::{Declaration, FolderId, Folders, ModuleId, PartName, ProviderName, Symbol};

pub(super) fn check(tree: &Tree, folders: &Folders, is_tested: bool, notes: &mut Notes) {
    for (module, id) in tree.modules().filter_map(|(id, module)| Some((id, module.folder()?))) {
        let call = tree.caller(module).and_then(|(caller, name)| tree.call(folders, caller, name));
        check_uses(id, &folders[id], call.map(|(_, call)| call), is_tested, notes);
        if let Some((caller, call)) = call.filter(|(_, call)| !call.outline.broken) {
            check_passed(&folders[caller], &folders[id], call, |problem| {
                notes.report(caller, &call.symbol, problem)
            });
        }
        let names = &folders[id].names;
        if names.listed(&names.listing().providers).any(|(_, provider)| is_configured(provider)) {
            check_not_repeated(tree, folders, module, notes);
        }
    }
}

/// An empty block only stands for a configuration that a caller passes.
fn is_configured(provider: &Declaration) -> bool {
    provider.arguments().next().is_some()
}

fn may_pass(call: &Declaration, name: &ProviderName) -> bool {
    let is_listed = call.outline.providers.iter().flatten().any(|(child, _)| child == name);
    is_listed || call.outline.broken || call.part(&PartName::Providers).is_some()
}

fn check_uses(id: FolderId, folder: &Folder, call: Option<&Declaration>, is_tested: bool, notes: &mut Notes) {
    let (names, listing) = (&folder.names, folder.names.listing());
    let mut has_said = false;
    let mut check = |user: &Declaration, name: &ProviderName, span: Span| {
        let is_available = name.alias.is_none()
            || names.find(&Symbol::Provider(name.clone())).is_some()
            || folder.statements.aliases.contains(name)
            || call.is_some_and(|call| may_pass(call, name));
        let is_only_required = call.is_none()
            && !is_tested
            && folder.statements.aliases.contains(name)
            && names.find(&Symbol::Provider(name.clone())).is_none();
        if is_only_required && !std::mem::replace(&mut has_said, true) {
            let problem = Problem::new(Code::MissingProvider, span, format!("nothing configures `{name}`"));
            let detail = "A caller has to pass it, so Terraform cannot plan this module as the root.";
            notes.report(id, &user.symbol, problem.detail(detail).level(Level::Strict));
        }
        if is_available || user.outline.broken {
            return;
        }
        let declared = names.listed(&listing.providers).filter_map(|(_, provider)| match &provider.symbol {
            Symbol::Provider(name) => Some(name),
            _ => None,
        });
        let known: Vec<_> = declared.chain(&folder.statements.aliases).map(ProviderName::to_string).collect();
        let summary = format!("there is no provider configuration `{name}`");
        let place = Anchor::lacking(span, id, HiddenNames::Anything);
        let problem = Problem::new(Code::UndeclaredProvider, place, summary);
        notes.report(id, &user.symbol, problem.suggest(&name.to_string(), known.iter().map(String::as_str)));
    };
    let mut users: Vec<_> = names.listed(&listing.aliased).chain(names.listed(&listing.calls)).collect();
    users.sort_unstable_by_key(|(_, user)| &user.symbol);
    for (_, user) in users {
        let Some(meta) = &user.meta else { continue };
        if let (Some(name), Some(span)) = (&user.outline.provider, meta.provider) {
            check(user, name, span);
        }
        for ((_, name), (_, span)) in user.outline.providers.iter().flatten().zip(&meta.providers) {
            check(user, name, *span);
        }
    }
}

fn check_passed(caller: &Folder, child: &Folder, call: &Declaration, mut report: impl FnMut(Problem)) {
    let own =
        |name: &ProviderName| child.names.find(&Symbol::Provider(name.clone())).map(|(_, provider)| provider);
    let is_missing =
        |name: &&ProviderName| name.alias.is_some() && !may_pass(call, name) && own(name).is_none();
    let missing: Vec<_> =
        child.statements.aliases.iter().filter(is_missing).map(ProviderName::to_string).collect();
    if !missing.is_empty() {
        let summary = format!("`{}` must be given `{}` in `providers`", call.symbol, missing.join("`, `"));
        report(Problem::new(Code::MissingProvider, call.header, summary));
    }
    let spans = call.meta.iter().flat_map(|meta| &meta.providers);
    for ((name, given), (span, _)) in call.outline.providers.iter().flatten().zip(spans) {
        let (wanted, passed) = (child.statements.source(&name.name), caller.statements.source(&given.name));
        if wanted != passed {
            let summary =
                format!("`{}` takes `{wanted}` as `{name}`, but `{given}` is `{passed}`", call.symbol);
            let problem = Problem::new(Code::InvalidProviders, *span, summary);
            report(problem.detail("Both modules must give the same `source` in `required_providers`."));
        }
        if own(name).is_some_and(|provider| is_configured(provider)) {
            let summary = format!("`{}` configures `{name}` itself, so it cannot be given one", call.symbol);
            report(Problem::new(Code::ProviderInModule, *span, summary));
        }
    }
}

fn check_not_repeated(tree: &Tree, folders: &Folders, module: ModuleId, notes: &mut Notes) {
    for (folder, call) in tree.callers(module).filter_map(|(caller, name)| tree.call(folders, caller, name)) {
        let kinds =
            [(PartName::Count, "count"), (PartName::ForEach, "for_each"), (PartName::Enabled, "enabled")];
        let repetition = kinds.iter().find_map(|(name, word)| Some((*word, call.part(name)?.sites[0].name)));
        let ordering = call.mentions().first().map(|mention| ("depends_on", mention.span));
        if let Some((word, span)) = repetition.or(ordering).filter(|_| !call.outline.broken) {
            let summary = format!("`{}` configures a provider, so it cannot have `{word}`", call.symbol);
            let detail = "Configure the provider in the caller, and pass it down.";
            let problem = Problem::new(Code::ProviderInModule, span, summary).detail(detail);
            notes.report(folder, &call.symbol, problem);
        }
    }
}
