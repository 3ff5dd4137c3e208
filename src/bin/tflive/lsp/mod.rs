//! The language server.
//!
//! One thread reads messages into a queue, and one takes them in order. Edits pile up until a request needs
//! values or the queue is empty, so a burst of keystrokes is evaluated once. A request is then answered from
//! snapshots on a thread of its own, and the next edit cancels it.
//!
//! Invariant: nothing here reveals a sensitive value, whatever the settings or the command line say.

mod client;
mod diagnostics;
mod edits;
mod failure;
mod files;
mod markdown;
mod names;
mod picks;
mod requests;
mod roots;
mod settings;
mod sight;
mod suites;
mod text;
mod values;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use gen_lsp_types as lsp;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde_json::{Value as Json, from_value as read, json};
use tflive::Edit;
use tflive::editor::{is_configuration, is_input, real_path};

use self::client::{Client, Inbox};
use self::diagnostics::Published;
use self::failure::{Answer, Failure, guarded};
use self::files::{Files, path_of};
use self::picks::Picks;
use self::requests::Running;
use self::roots::Roots;
use self::settings::Settings;
use self::suites::Suites;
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
    client: Arc<Client>,
    /// Those of the command line, which the client's settings lie over.
    base_settings: Settings,
    settings_request: Option<RequestId>,
    files: Files,
    roots: Roots,
    suites: Suites,
    picks: Picks,
    running: Running,
    published: Published,
    /// What the roots have not been told yet.
    unsettled: Unsettled,
    /// What the client has not been told yet.
    news: Option<News>,
}

#[derive(Default)]
struct Unsettled {
    paths: BTreeSet<PathBuf>,
    has_options: bool,
}

#[derive(Default)]
struct News {
    edited: BTreeSet<PathBuf>,
    /// Something other than the text of a buffer has changed.
    goes_beyond_edited: bool,
}

pub fn run(common: &Common, _: &Arguments) -> Outcome {
    let (base_settings, mut inbox) = (
        Settings { options: common.options()?, environment: common.env.clone() },
        Inbox::of_standard_input(),
    );
    // The process ends with it, which frees memory faster than dropping it would.
    let server = Box::leak(Box::<Server>::default());
    server.roots.configure(base_settings.clone());
    server.base_settings = base_settings;
    loop {
        if server.stage == Stage::Serving && inbox.is_empty() {
            server.attempt("evaluation", Server::catch_up);
        }
        match inbox.next() {
            None => break,
            Some(Message::Notification(notification)) if notification.method == "exit" => break,
            Some(Message::Request(request)) if inbox.has_cancelled(&request.id) => {
                server.client.respond(request.id, Err(cancellation()))
            }
            Some(Message::Request(Request { id, method, params })) => {
                if let Some(answer) = server.guarded(|server| server.answer(&id, &method, params)).transpose()
                {
                    server.client.respond(id, answer);
                }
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

fn cancellation() -> Failure {
    Failure::new(ErrorCode::RequestCanceled, "the request was cancelled")
}

impl Server {
    /// A panic may have left a project half updated, so all are loaded again.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Failure>) -> Result<T, Failure> {
        guarded(|| work(self)).inspect_err(|failure| {
            if matches!(failure.code, ErrorCode::InternalError) {
                self.roots.unload();
                self.suites = Suites::default();
            }
        })
    }

    /// Does work that has no reply to carry a failure.
    fn attempt(&mut self, what: &str, work: impl FnOnce(&mut Self) -> Result<(), Failure>) {
        if let Err(failure) = self.guarded(work) {
            self.client.show_error(&format!("{what} failed: {}", failure.message));
        }
    }

    /// `None` if another thread will answer.
    fn answer(&mut self, id: &RequestId, method: &str, params: Json) -> Result<Option<Json>, Failure> {
        match (self.stage, method) {
            (Stage::Starting, "initialize") => self.initialize(params).map(Some),
            (Stage::Starting, _) => {
                Err(Failure::new(ErrorCode::ServerNotInitialized, "the server is not initialized"))
            }
            (Stage::ShutDown, _) | (_, "initialize") => {
                Err(Failure::new(ErrorCode::InvalidRequest, format!("it is too late for `{method}`")))
            }
            (_, "shutdown") => {
                self.stage = Stage::ShutDown;
                Ok(Some(Json::Null))
            }
            (_, "workspace/executeCommand") => self.execute(read(params)?).map(Some),
            _ => {
                let job = self.job(method, params)?;
                self.running.start(id.clone(), job, &self.client);
                Ok(None)
            }
        }
    }

    fn notice(&mut self, method: &str, mut params: Json) -> Result<(), Failure> {
        match method {
            "initialized" => {
                self.client.watch_workspace();
                self.settings_request = self.client.ask_for_settings();
            }
            "$/cancelRequest" => {
                self.running.finish(read(params["id"].clone())?, Err(cancellation()), &self.client)
            }
            "textDocument/didOpen" => {
                let item = read::<lsp::DidOpenTextDocumentParams>(params)?.text_document;
                self.files.open(item).into_iter().for_each(|real| self.note_edit(real));
                self.roots.reconsider();
            }
            "textDocument/didChange" => {
                self.running.outdate_searches(&self.client);
                self.files.change(read(params)?).into_iter().for_each(|real| self.note_edit(real));
            }
            "textDocument/didClose" => {
                let uri = read::<lsp::DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.files.close(&uri).into_iter().for_each(|real| self.note_change(real));
                path_of(&uri)
                    .filter(|path| path.is_file())
                    .into_iter()
                    .for_each(|named| self.roots.remember(named));
                self.roots.reconsider();
            }
            "workspace/didChangeWatchedFiles" => {
                let changes = read::<lsp::DidChangeWatchedFilesParams>(params)?.changes;
                for path in changes
                    .iter()
                    .filter_map(|it| path_of(&it.uri))
                    .filter(|it| !it.iter().any(|part| part == ".git"))
                {
                    if self.files.buffer(&real_path(&path)).is_none() || path.is_symlink() {
                        if is_configuration(&path) || is_input(&path) {
                            self.running.outdate_searches(&self.client);
                        }
                        // A link may have been pointed elsewhere, so its own name counts.
                        self.note_change(
                            real_path(path.parent().unwrap_or(&path))
                                .join(path.file_name().unwrap_or_default()),
                        );
                    }
                }
            }
            "workspace/didChangeWorkspaceFolders" => {
                let event = read::<lsp::DidChangeWorkspaceFoldersParams>(params)?.event;
                self.files.change_folders(
                    event.added.iter().map(|it| &it.uri),
                    event.removed.iter().map(|it| &it.uri),
                );
                self.roots.reconsider();
                self.news.get_or_insert_default().goes_beyond_edited = true;
            }
            "workspace/didChangeConfiguration" => match params.get_mut("settings").map(Json::take) {
                None | Some(Json::Null) => self.settings_request = self.client.ask_for_settings(),
                Some(settings) => self.configure(settings),
            },
            _ => {}
        }
        Ok(())
    }

    fn note_edit(&mut self, real: PathBuf) {
        self.news.get_or_insert_default().edited.insert(real.clone());
        self.unsettled.paths.insert(real);
    }

    /// Takes note of a change on disk.
    fn note_change(&mut self, path: PathBuf) {
        self.news.get_or_insert_default().goes_beyond_edited = true;
        self.unsettled.paths.insert(path);
    }

    fn take_reply(&mut self, response: Response) -> Result<(), Failure> {
        if self.settings_request.as_ref() != Some(&response.id) {
            return self.take_pick(response);
        }
        let mut sections = response.response_result.unwrap_or_default();
        self.configure(sections.get_mut(0).map(Json::take).unwrap_or_default());
        Ok(())
    }

    fn initialize(&mut self, mut params: Json) -> Answer {
        let mut take = |name: &str| params.get_mut(name).map(Json::take).unwrap_or_default();
        let mut client = Client::default();
        client.learn(take("capabilities"));
        let folders = match read::<Option<Vec<lsp::WorkspaceFolder>>>(take("workspaceFolders"))? {
            Some(folders) => folders.into_iter().map(|folder| folder.uri).collect(),
            None => Vec::from_iter(read::<Option<lsp::Uri>>(take("rootUri"))?),
        };
        (self.files.encoding, self.client, self.stage) = (client.encoding, Arc::new(client), Stage::Serving);
        self.files.change_folders(&folders, []);
        self.configure(take("initializationOptions"));
        self.news = None;
        Ok(json!({
            "serverInfo": { "name": "tflive", "version": env!("CARGO_PKG_VERSION") },
            "capabilities": {
                "positionEncoding": self.client.encoding.name(),
                "textDocumentSync": { "openClose": true, "change": 2 },
                "hoverProvider": true,
                "inlayHintProvider": true,
                "codeLensProvider": {},
                "codeActionProvider": { "resolveProvider": true },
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
                "executeCommandProvider": { "commands": [picks::PICK, picks::CHOICES, picks::ENVIRONMENT] },
                "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
            },
        }))
    }

    /// Settings that are empty or cannot be read leave the earlier ones in force.
    fn configure(&mut self, settings: Json) {
        match settings::read(settings, &self.base_settings) {
            Ok(Some(settings)) if settings != self.roots.settings => {
                self.unsettled.has_options |= settings.options != self.roots.settings.options;
                self.roots.configure(settings);
                self.news.get_or_insert_default().goes_beyond_edited = true;
            }
            Ok(_) => {}
            Err(mistake) => self.client.show_error(&mistake),
        }
    }

    /// Evaluates what has changed, and sees that every open file has its roots.
    fn settle(&mut self) -> Result<(), Failure> {
        let Unsettled { paths, has_options } = std::mem::take(&mut self.unsettled);
        if has_options || !paths.is_empty() {
            let edit = paths.into_iter().fold(Edit::new(), |edit, path| {
                match self.files.buffer(&real_path(&path)) {
                    Some(buffer) => edit.write(path, buffer.text.as_str()),
                    None => edit.revert(path),
                }
            });
            let edit = if has_options { edit.options(self.roots.settings.options.clone()) } else { edit };
            self.roots.apply(&edit)?;
            self.suites.apply(&edit)?;
        }
        if self.roots.settle(&self.files, &self.client)? {
            self.news.get_or_insert_default();
        }
        Ok(self.suites.settle(&self.files, &self.roots)?)
    }

    /// Tells the client what the edits so far have changed.
    fn catch_up(&mut self) -> Result<(), Failure> {
        self.settle()?;
        if let Some(news) = self.news.take() {
            self.publish(&news.edited);
            self.roots.watch(&self.files, &self.client);
            // A client asks again by itself about the document that it has just changed.
            if news.goes_beyond_edited || self.files.buffers().len() > 1 {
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
        let later = server.guarded(|server| server.answer(&1.into(), "shutdown", Json::Null));
        assert_eq!(later.ok(), Some(Some(Json::Null)));
    }
}
