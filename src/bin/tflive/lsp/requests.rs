//! Answers each request on a thread of its own, unless it is cancelled first.

use std::collections::HashMap;
use std::sync::Arc;

use gen_lsp_types as lsp;
use lsp_server::{ErrorCode, RequestId};
use parking_lot::Mutex;
use serde_json::{Value as Json, from_value as read};
use tflive::editor::WorkspaceSnapshot;

use super::client::Client;
use super::edits::Offer;
use super::failure::{Answer, Failure, guarded};
use super::sight::Sight;
use super::{Server, names};

/// What is left to do for a request once the server's state has been read.
pub struct Job {
    work: Box<dyn FnOnce() -> Answer + Send>,
    search: Option<WorkspaceSnapshot>,
}

/// The requests that have no answer yet, each with the search that it makes.
#[derive(Clone, Default)]
pub struct Running(Arc<Mutex<HashMap<RequestId, Option<WorkspaceSnapshot>>>>);

impl Running {
    pub fn start(&self, id: RequestId, Job { work, search }: Job, client: &Arc<Client>) {
        self.0.lock().insert(id.clone(), search);
        let (running, client) = (self.clone(), client.clone());
        std::thread::spawn(move || running.finish(id, guarded(work), &client));
    }

    /// A request gets one answer. A search that is still at work stops.
    pub fn finish(&self, id: RequestId, answer: Answer, client: &Client) {
        let Some(search) = self.0.lock().remove(&id) else { return };
        search.iter().for_each(WorkspaceSnapshot::cancel);
        client.respond(id, answer);
    }

    /// Their edits and places would be those of an earlier text.
    pub fn outdate_searches(&self, client: &Client) {
        let ids = Vec::from_iter(
            self.0.lock().iter().filter(|(_, search)| search.is_some()).map(|(id, _)| id.clone()),
        );
        for id in ids {
            self.finish(
                id,
                Err(Failure::new(ErrorCode::ContentModified, "a file has been edited since")),
                client,
            );
        }
    }
}

impl Server {
    pub(super) fn job(&mut self, method: &str, params: Json) -> Result<Job, Failure> {
        let at = |answer: fn(&Sight, lsp::Position) -> Answer, server: &mut Self| {
            let at: lsp::TextDocumentPositionParams = read(params.clone())?;
            server.reading(&at.text_document.uri, move |sight| answer(sight, at.position))
        };
        match method {
            "textDocument/hover" => at(Sight::hover, self),
            "textDocument/definition" => at(Sight::definition, self),
            "textDocument/prepareRename" => at(Sight::prepare_rename, self),
            "textDocument/signatureHelp" => at(Sight::signature, self),
            "textDocument/completion" => at(Sight::completions, self),
            "textDocument/codeLens" => {
                self.reading(&read::<lsp::CodeLensParams>(params)?.text_document.uri, Sight::lenses)
            }
            "textDocument/documentSymbol" => {
                self.reading(&read::<lsp::DocumentSymbolParams>(params)?.text_document.uri, Sight::symbols)
            }
            "textDocument/inlayHint" => {
                let lsp::InlayHintParams { text_document, range, .. } = read(params)?;
                self.reading(&text_document.uri, move |sight| sight.hints(range))
            }
            "textDocument/references" => {
                let lsp::ReferenceParams { text_document_position_params: at, context, .. } = read(params)?;
                self.searching(&at.text_document.uri, move |sight, search| {
                    sight.references(search, at.position, context.include_declaration)
                })
            }
            "textDocument/rename" => {
                let lsp::RenameParams { text_document_position_params: at, new_name, .. } = read(params)?;
                self.searching(&at.text_document.uri, move |sight, search| {
                    sight.rename(search, at.position, &new_name)
                })
            }
            "textDocument/codeAction" => {
                let lsp::CodeActionParams { text_document, range, context, .. } = read(params)?;
                let only = Vec::from_iter(context.only.into_iter().flatten().map(|kind| kind.to_string()));
                self.searching(&text_document.uri, move |sight, search| sight.actions(search, range, &only))
            }
            "codeAction/resolve" => match read::<Option<Offer>>(params["data"].clone())? {
                Some(offer) => self.searching(&offer.uri.clone(), move |sight, search| {
                    sight.resolve(search, &offer, params)
                }),
                None => Ok(Job { work: Box::new(|| Ok(params)), search: None }),
            },
            "workspace/symbol" => {
                let query = read::<lsp::WorkspaceSymbolParams>(params)?.query;
                self.settle()?;
                let (snapshots, files) = (Vec::from_iter(self.roots.snapshots()), self.files.clone());
                Ok(Job {
                    work: Box::new(move || names::workspace_symbols(&snapshots, &query, &files)),
                    search: None,
                })
            }
            _ => Err(Failure::new(ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
        }
    }

    fn reading(
        &mut self,
        uri: &lsp::Uri,
        answer: impl FnOnce(&Sight) -> Answer + Send + 'static,
    ) -> Result<Job, Failure> {
        let sight = self.sight(uri)?;
        Ok(Job { work: Box::new(move || sight.as_ref().map_or(Ok(Json::Null), answer)), search: None })
    }

    fn searching(
        &mut self,
        uri: &lsp::Uri,
        answer: impl FnOnce(&Sight, &WorkspaceSnapshot) -> Answer + Send + 'static,
    ) -> Result<Job, Failure> {
        let (sight, search) = (self.sight(uri)?, self.roots.search());
        let own = search.clone();
        Ok(Job {
            work: Box::new(move || sight.map_or(Ok(Json::Null), |sight| answer(&sight, &own))),
            search: Some(search),
        })
    }
}
