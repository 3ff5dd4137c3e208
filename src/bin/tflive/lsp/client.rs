//! Messages from the editor, and to it.

use std::collections::VecDeque;
use std::io::{self, BufWriter, ErrorKind};
use std::path::Path;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::mpsc::{Receiver, channel};

use gen_lsp_types::Uri;
use lsp_server::{Message, Notification, Request, RequestId, Response};
use serde_json::{Value as Json, json};

use super::failure::Answer;
use super::text::Encoding;

/// Reads ahead of the server, so that a cancellation can overtake its request.
pub struct Inbox {
    receiver: Receiver<Message>,
    waiting: VecDeque<Message>,
}

impl Inbox {
    pub fn of_standard_input() -> Self {
        let (sender, receiver) = channel();
        std::thread::spawn(move || {
            let mut input = io::stdin().lock();
            loop {
                match Message::read(&mut input) {
                    Ok(Some(message)) => _ = sender.send(message),
                    // The error quotes the message, which may hold a secret.
                    Err(error) if error.kind() == ErrorKind::InvalidData => {
                        anstream::eprintln!("tflive: skipped a message that is not JSON-RPC");
                    }
                    Ok(None) | Err(_) => break,
                }
            }
        });
        Self { receiver, waiting: VecDeque::new() }
    }

    pub fn is_empty(&mut self) -> bool {
        self.waiting.extend(self.receiver.try_iter());
        self.waiting.is_empty()
    }

    /// Waits for a message. `None` once the client has gone.
    pub fn next(&mut self) -> Option<Message> {
        self.waiting.pop_front().or_else(|| self.receiver.recv().ok())
    }

    pub fn has_cancelled(&mut self, id: &RequestId) -> bool {
        let cancels = |message: &Message| match message {
            Message::Notification(Notification { method, params }) => {
                method == "$/cancelRequest" && params["id"] == json!(id)
            }
            _ => false,
        };
        !self.is_empty() && self.waiting.iter().any(cancels)
    }
}

#[derive(Default)]
pub struct Client {
    pub encoding: Encoding,
    capabilities: Json,
    requests_sent: AtomicI32,
}

/// Shows as work under way until it is dropped.
pub struct Progress<'a> {
    client: &'a Client,
    token: String,
}

impl Client {
    pub fn learn(&mut self, capabilities: Json) {
        self.capabilities = capabilities;
        if self.lists("/general/positionEncodings", Encoding::Utf8.name()) {
            self.encoding = Encoding::Utf8;
        }
    }

    /// `capability` is a JSON pointer.
    pub fn supports(&self, capability: &str) -> bool {
        self.capabilities.pointer(capability) == Some(&Json::Bool(true))
    }

    pub fn lists(&self, capability: &str, wanted: &str) -> bool {
        let list = self.capabilities.pointer(capability).and_then(Json::as_array);
        list.is_some_and(|list| list.iter().any(|item| item == wanted))
    }

    fn send(&self, message: impl Into<Message>) {
        // A client that has gone has closed the input too, which ends the server.
        _ = message.into().write(&mut BufWriter::new(io::stdout().lock()));
    }

    pub fn respond(&self, id: RequestId, answer: Answer) {
        self.send(match answer {
            Ok(result) => Response { id, response_result: Ok(result) },
            Err(failure) => Response::new_err(id, failure.code as i32, failure.message),
        });
    }

    pub fn notify(&self, method: &str, params: Json) {
        self.send(Notification { method: method.to_owned(), params });
    }

    pub fn request(&self, method: &str, params: Json) -> RequestId {
        let id = RequestId::from(self.requests_sent.fetch_add(1, Ordering::Relaxed));
        self.send(Request { id: id.clone(), method: method.to_owned(), params });
        id
    }

    pub fn show_error(&self, message: &str) {
        self.notify("window/showMessage", json!({ "type": 1, "message": format!("tflive: {message}") }));
    }

    /// Any file may matter, since `file()` can read it.
    pub fn watch_workspace(&self) {
        self.watch("tflive-files", json!("**/*"));
    }

    /// The entries of a folder outside the workspace.
    pub fn watch_folder(&self, folder: &Path) {
        let Ok(uri) = Uri::from_file_path(folder) else { return };
        self.watch(
            uri.as_str(),
            match self.supports("/workspace/didChangeWatchedFiles/relativePatternSupport") {
                true => json!({ "baseUri": uri, "pattern": "*" }),
                false => json!(folder.join("*").to_string_lossy()),
            },
        );
    }

    fn watch(&self, id: &str, pattern: Json) {
        if self.supports("/workspace/didChangeWatchedFiles/dynamicRegistration") {
            let options = json!({ "watchers": [{ "globPattern": pattern }] });
            let registration =
                json!({ "id": id, "method": "workspace/didChangeWatchedFiles", "registerOptions": options });
            self.request("client/registerCapability", json!({ "registrations": [registration] }));
        }
    }

    pub fn ask_for_settings(&self) -> Option<RequestId> {
        let items = json!({ "items": [{ "section": "tflive" }] });
        self.supports("/workspace/configuration").then(|| self.request("workspace/configuration", items))
    }

    /// Has the client ask for hints and lenses again.
    pub fn refresh(&self) {
        for feature in ["inlayHint", "codeLens"] {
            if self.supports(&format!("/workspace/{feature}/refreshSupport")) {
                self.request(&format!("workspace/{feature}/refresh"), Json::Null);
            }
        }
    }

    pub fn progress(&self, title: &str) -> Option<Progress<'_>> {
        self.supports("/window/workDoneProgress").then(|| {
            let token = format!("tflive-{}", self.requests_sent.fetch_add(1, Ordering::Relaxed));
            self.request("window/workDoneProgress/create", json!({ "token": token }));
            let begin = json!({ "token": token, "value": { "kind": "begin", "title": title } });
            self.notify("$/progress", begin);
            Progress { client: self, token }
        })
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.client.notify("$/progress", json!({ "token": self.token, "value": { "kind": "end" } }));
    }
}
