//! The language server.
//!
//! One thread reads messages into a queue, and one answers them in order. Edits pile up until a request
//! needs values or the queue is empty, so a burst of keystrokes is evaluated once.
//!
//! Invariant: nothing here reveals a sensitive value, whatever the settings or the command line say.

mod callers;
mod client;
mod diagnostics;
mod markdown;
mod names;
mod picks;
mod protocol;
mod settings;
mod text;
mod uri;
mod values;
mod workspace;

use std::panic::{AssertUnwindSafe, catch_unwind};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde_json::{Value as Json, json};
use tflive::Options;

use self::client::{Client, Inbox};
use self::diagnostics::Published;
use self::picks::Picks;
use self::protocol::{Answer, Changed, Failure, FoldersChanged, InDocument, Initialize, Opened, Watched};
pub use self::uri::ESCAPED_IN_URI;
use self::workspace::Workspace;
use crate::arguments::Common;
use crate::{Outcome, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// Use standard input and output, as it does anyway. Some clients always pass this
    #[arg(long, hide = true)]
    stdio: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Starting,
    Serving,
    ShutDown,
}

#[derive(Default)]
struct Server {
    stage: Stage,
    client: Client,
    /// Those of the command line, which the client's settings lie over.
    base_options: Options,
    settings_request: Option<RequestId>,
    workspace: Workspace,
    picks: Picks,
    published: Published,
}

pub fn run(common: &Common, _: &Arguments) -> Outcome {
    let (base_options, mut inbox) = (common.options()?, Inbox::of_standard_input());
    let workspace = Workspace::new(base_options.clone());
    // The process ends with it, which frees memory faster than dropping it would.
    let server = Box::leak(Box::new(Server { base_options, workspace, ..Server::default() }));
    loop {
        if server.stage == Stage::Serving && inbox.is_empty() {
            server.attempt("evaluation", Server::catch_up);
        }
        match inbox.next() {
            None => break,
            Some(Message::Notification(notification)) if notification.method == "exit" => break,
            Some(Message::Request(Request { id, method, params })) => {
                let answer = match inbox.has_cancelled(&id) {
                    true => Err(Failure::new(ErrorCode::RequestCanceled, "the request was cancelled")),
                    false => server.guarded(|server| server.answer(&method, params)),
                };
                server.client.respond(id, answer);
            }
            Some(Message::Notification(Notification { method, params }))
                if server.stage == Stage::Serving =>
            {
                server.attempt(&method, |server| server.notice(&method, params));
            }
            Some(Message::Notification(_)) => {}
            Some(Message::Response(response)) => {
                server.attempt("a reply", |server| server.take_reply(response))
            }
        }
    }
    Ok(Verdict::fail_if(server.stage != Stage::ShutDown))
}

impl Server {
    /// Turns a panic into a failure. It may have left a project half updated, so all are loaded again.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Failure>) -> Result<T, Failure> {
        catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|_| {
            self.workspace.unload();
            let message = "tflive met a bug of its own; its log has the details";
            Err(Failure::new(ErrorCode::InternalError, message))
        })
    }

    /// Does work that has no reply to carry a failure.
    fn attempt(&mut self, what: &str, work: impl FnOnce(&mut Self) -> Result<(), Failure>) {
        if let Err(failure) = self.guarded(work) {
            self.client.show_error(&format!("{what} failed: {}", failure.message));
        }
    }

    fn answer(&mut self, method: &str, params: Json) -> Answer {
        use serde_json::from_value as read;
        match (self.stage, method) {
            (Stage::Starting, "initialize") => return self.initialize(read(params)?),
            (Stage::Starting, _) => {
                return Err(Failure::new(ErrorCode::ServerNotInitialized, "the server is not initialized"));
            }
            (Stage::ShutDown, _) | (_, "initialize") => {
                let message = format!("it is too late for `{method}`");
                return Err(Failure::new(ErrorCode::InvalidRequest, message));
            }
            (_, "shutdown") => {
                self.stage = Stage::ShutDown;
                return Ok(Json::Null);
            }
            _ => self.workspace.settle(&self.client)?,
        }
        match method {
            "textDocument/hover" => self.hover(read(params)?),
            "textDocument/inlayHint" => self.hints(read(params)?),
            "textDocument/codeLens" => self.lenses(read(params)?),
            "textDocument/definition" => self.definition(read(params)?),
            "textDocument/references" => self.references(read(params)?),
            "textDocument/prepareRename" => self.prepare_rename(read(params)?),
            "textDocument/rename" => self.rename(read(params)?),
            "textDocument/documentSymbol" => self.document_symbols(read(params)?),
            "textDocument/signatureHelp" => self.signature(read(params)?),
            "textDocument/completion" => self.completions(read(params)?),
            "workspace/symbol" => self.workspace_symbols(read(params)?),
            "workspace/executeCommand" => self.execute(read(params)?),
            _ => Err(Failure::new(ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
        }
    }

    fn notice(&mut self, method: &str, mut params: Json) -> Result<(), Failure> {
        use serde_json::from_value as read;
        match method {
            "initialized" => {
                self.client.watch_files();
                self.settings_request = self.client.ask_for_settings();
            }
            "textDocument/didOpen" => {
                self.workspace.open(read::<Opened>(params)?.text_document, self.client.encoding)
            }
            "textDocument/didChange" => self.workspace.change(read::<Changed>(params)?),
            "textDocument/didClose" => self.workspace.close(&read::<InDocument>(params)?.text_document.uri),
            "workspace/didChangeWatchedFiles" => {
                for path in read::<Watched>(params)?.changes.iter().filter_map(|it| uri::to_path(&it.uri)) {
                    self.workspace.touch(path);
                }
            }
            "workspace/didChangeWorkspaceFolders" => {
                let event = read::<FoldersChanged>(params)?.event;
                self.workspace.change_folders(&event.added, &event.removed);
            }
            "workspace/didChangeConfiguration" => match params.get_mut("settings").map(Json::take) {
                None | Some(Json::Null) => self.settings_request = self.client.ask_for_settings(),
                Some(settings) => self.configure(settings),
            },
            _ => {}
        }
        Ok(())
    }

    fn take_reply(&mut self, response: Response) -> Result<(), Failure> {
        if self.settings_request.as_ref() != Some(&response.id) {
            return self.take_pick(response);
        }
        let mut sections = response.response_result.unwrap_or_default();
        self.configure(sections.get_mut(0).map(Json::take).unwrap_or_default());
        Ok(())
    }

    fn initialize(&mut self, params: Initialize) -> Answer {
        self.client.learn(params.capabilities);
        let root = params.root_uri.map(|uri| protocol::Identifier { uri });
        self.workspace.change_folders(&params.workspace_folders.unwrap_or_else(|| Vec::from_iter(root)), &[]);
        self.configure(params.initialization_options);
        self.stage = Stage::Serving;
        Ok(json!({
            "serverInfo": { "name": "tflive", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": self.client.encoding.name(),
                "textDocumentSync": { "openClose": true, "change": 2 },
                "hoverProvider": true,
                "inlayHintProvider": true,
                "codeLensProvider": {},
                "definitionProvider": true,
                "referencesProvider": true,
                "renameProvider": match self.client.supports("/textDocument/rename/prepareSupport") {
                    true => json!({ "prepareProvider": true }),
                    false => json!(true),
                },
                "documentSymbolProvider": true,
                "workspaceSymbolProvider": true,
                "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
                "completionProvider": { "triggerCharacters": [".", "[", "\""] },
                "executeCommandProvider": { "commands": [picks::PICK, picks::CHOICES] },
                "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
            },
        }))
    }

    /// Settings that cannot be read leave the earlier ones in force.
    fn configure(&mut self, settings: Json) {
        match settings::read(settings, &self.base_options) {
            Ok(options) => options.into_iter().for_each(|options| self.workspace.set_options(options)),
            Err(mistake) => self.client.show_error(&mistake),
        }
    }

    /// Tells the client what the edits so far have changed.
    fn catch_up(&mut self) -> Result<(), Failure> {
        self.workspace.settle(&self.client)?;
        if let Some(news) = self.workspace.take_news() {
            self.published.update(&self.workspace, &news, &self.client);
            // A client asks again by itself about the document that it has just changed.
            if news.goes_beyond_edited || self.workspace.buffers().count() > 1 {
                self.client.refresh();
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_fails_one_request_only() {
        let mut server = Server { stage: Stage::Serving, ..Server::default() };

        let failed: Answer = server.guarded(|_| panic!("a bug"));
        assert_eq!(failed.err().map(|failure| failure.code as i32), Some(ErrorCode::InternalError as i32));
        let later = server.guarded(|server| server.answer("workspace/symbol", json!({ "query": "" })));
        assert_eq!(later.ok(), Some(json!([])));
    }
}
