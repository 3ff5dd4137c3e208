//! A client of the real binary. In the text that finds a position, `‸` stands for the cursor.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use lsp_server::{Message, Notification, Request, RequestId, Response, ResponseError};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde_json::{Value as Json, json};

use crate::support::Folder;

/// Only so that a server that hangs fails its test.
const PATIENCE: Duration = Duration::from_secs(30);

const UNUSED: &str = "unused-declaration";

pub struct Editor {
    pub folder: Folder,
    pub input: ChildStdin,
    /// The server's requests and notifications that no test has waited for yet.
    pub heard: Vec<(String, Json)>,
    server: Child,
    output: Receiver<Message>,
    buffers: BTreeMap<String, (i32, String)>,
    published: BTreeMap<String, Json>,
    question: Option<RequestId>,
    requests_sent: i32,
    counts_bytes: bool,
}

pub fn capabilities() -> Json {
    json!({
        "window": { "workDoneProgress": true },
        "workspace": {
            "didChangeWatchedFiles": { "dynamicRegistration": true },
            "inlayHint": { "refreshSupport": true },
            "codeLens": { "refreshSupport": true },
        },
        "textDocument": {
            "hover": { "contentFormat": ["plaintext"] },
            "rename": { "prepareSupport": true },
            "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
        },
    })
}

impl Editor {
    /// With `main.tf` open.
    pub fn new(fixture: &str) -> Self {
        let mut editor = Self::with(fixture, capabilities(), Json::Null);
        editor.open("main.tf");
        editor
    }

    pub fn with(fixture: &str, capabilities: Json, settings: Json) -> Self {
        let mut editor = Self::launch(fixture, &[]);
        editor.initialize(capabilities, settings);
        editor
    }

    pub fn launch(fixture: &str, flags: &[&str]) -> Self {
        let folder = Folder::new(fixture);
        let mut command = folder.command(&["lsp"]);
        let mut server = command.args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, mut stdout) =
            (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let (sender, output) = channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| Message::read(&mut stdout).unwrap()).try_for_each(|m| sender.send(m))
        });
        let (heard, buffers, published) = Default::default();
        Self {
            folder,
            input,
            heard,
            server,
            output,
            buffers,
            published,
            question: None,
            requests_sent: 0,
            counts_bytes: false,
        }
    }

    pub fn initialize(&mut self, capabilities: Json, settings: Json) -> Json {
        let folders = [json!({ "uri": self.uri(""), "name": "test" })];
        let params = json!({ "capabilities": capabilities, "workspaceFolders": folders, "initializationOptions": settings });
        let result = self.request("initialize", params).unwrap();
        self.counts_bytes = result["capabilities"]["positionEncoding"] == "utf-8";
        self.notify("initialized", json!({}));
        result
    }

    pub fn exit_status(&mut self) -> Option<i32> {
        self.server.wait().unwrap().code()
    }

    pub fn uri(&self, name: &str) -> String {
        const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'%');
        format!("file://{}", utf8_percent_encode(self.folder.path().join(name).to_str().unwrap(), ESCAPED))
    }

    pub fn name(&self, uri: &str) -> String {
        let path = percent_decode_str(uri.strip_prefix("file://").unwrap()).decode_utf8().unwrap();
        path[self.folder.path().as_os_str().len() + 1..].to_owned()
    }

    pub fn notify(&mut self, method: &str, params: Json) {
        Message::from(Notification::new(method.to_owned(), params)).write(&mut self.input).unwrap();
    }

    /// Answers the latest question about a choice or the settings.
    pub fn answer(&mut self, result: Json) {
        Message::from(Response::new_ok(self.question.take().unwrap(), result))
            .write(&mut self.input)
            .unwrap();
    }

    pub fn request(&mut self, method: &str, params: Json) -> Result<Json, ResponseError> {
        self.requests_sent += 1;
        let request = Request::new(self.requests_sent.into(), method.to_owned(), params);
        Message::from(request).write(&mut self.input).unwrap();
        self.response()
    }

    pub fn response(&mut self) -> Result<Json, ResponseError> {
        loop {
            if let Message::Response(response) = self.receive() {
                return response.response_result;
            }
        }
    }

    pub fn receive(&mut self) -> Message {
        let message = self.output.recv_timeout(PATIENCE).expect("the server says something");
        if let Message::Request(request) = &message
            && ["window/showMessageRequest", "workspace/configuration"].contains(&request.method.as_str())
        {
            self.question = Some(request.id.clone());
        }
        match message.clone() {
            Message::Notification(Notification { method, params })
                if method.ends_with("/publishDiagnostics") =>
            {
                self.published.insert(self.name(params["uri"].as_str().unwrap()), params);
            }
            Message::Notification(Notification { method, params })
            | Message::Request(Request { method, params, .. }) => {
                self.heard.push((method, params));
            }
            Message::Response(_) => {}
        }
        message
    }

    /// The parameters of the next request or notification of this method.
    pub fn hear(&mut self, method: &str) -> Json {
        loop {
            match self.heard.iter().position(|(known, _)| known == method) {
                Some(position) => return self.heard.remove(position).1,
                None => drop(self.receive()),
            }
        }
    }

    /// Waits until the file's diagnostics, for its current version, have exactly these codes. Hints count only if
    /// they are among them.
    pub fn diagnostics(&mut self, name: &str, codes: &[&str]) -> Vec<Json> {
        let version = json!(self.buffers.get(name).map(|(version, _)| version));
        loop {
            if let Some(params) = self.published.get(name).filter(|params| params["version"] == version) {
                let mut diagnostics = params["diagnostics"].as_array().unwrap().clone();
                diagnostics.retain(|it| it["code"] != UNUSED || codes.contains(&UNUSED));
                if diagnostics.iter().map(|diagnostic| &diagnostic["code"]).eq(codes) {
                    return diagnostics;
                }
                eprintln!("still waiting for {codes:?} after {params}");
            }
            self.receive();
        }
    }

    /// As an editor holds it, with no byte order mark.
    pub fn text(&self, name: &str) -> String {
        let on_disk =
            || std::fs::read_to_string(self.folder.path().join(name)).unwrap().replace('\u{feff}', "");
        self.buffers.get(name).map_or_else(on_disk, |(_, text)| text.clone())
    }

    pub fn open(&mut self, name: &str) {
        self.open_with(name, &self.text(name));
    }

    pub fn open_with(&mut self, name: &str, text: &str) {
        self.buffers.insert(name.to_owned(), (1, text.to_owned()));
        let document =
            json!({ "uri": self.uri(name), "languageId": "terraform", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn close(&mut self, name: &str) {
        self.buffers.remove(name);
        self.notify("textDocument/didClose", self.document(name));
    }

    /// Replaces the first `old` in an open buffer.
    pub fn replace(&mut self, name: &str, old: &str, new: &str) {
        let (text, uri) = (self.text(name), self.uri(name));
        let start = text.find(old).unwrap_or_else(|| panic!("{name} has no {old:?}"));
        let range =
            json!({ "start": self.position(&text, start), "end": self.position(&text, start + old.len()) });
        let (version, buffer) = self.buffers.get_mut(name).unwrap();
        (*version, *buffer) = (*version + 1, text.replacen(old, new, 1));
        let document = json!({ "uri": uri, "version": version });
        let changes = [json!({ "range": range, "text": new })];
        self.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
    }

    /// Makes a workspace edit in open buffers.
    pub fn apply(&mut self, edit: &Json) {
        let steps = edit["documentChanges"].as_array().into_iter().flatten();
        let (created, edited): (Vec<_>, Vec<_>) = steps.partition(|step| step["kind"] == "create");
        created.iter().for_each(|step| self.open_with(&self.name(step["uri"].as_str().unwrap()), ""));
        let changes =
            edit["changes"].as_object().into_iter().flatten().map(|(uri, edits)| (uri.as_str(), edits));
        for (uri, edits) in changes
            .chain(edited.iter().map(|step| (step["textDocument"]["uri"].as_str().unwrap(), &step["edits"])))
        {
            let (name, mut text) = (self.name(uri), self.text(&self.name(uri)));
            for edit in edits.as_array().unwrap().iter().rev() {
                text.replace_range(self.span(&text, &edit["range"]), edit["newText"].as_str().unwrap());
            }
            self.open_with(&name, &text);
        }
    }

    pub fn save_elsewhere(&mut self, name: &str, text: &str) {
        self.folder.write(name, text);
        self.notify(
            "workspace/didChangeWatchedFiles",
            json!({ "changes": [{ "uri": self.uri(name), "type": 2 }] }),
        );
    }

    fn position(&self, text: &str, offset: usize) -> Json {
        let line = text[..offset].rsplit('\n').next().unwrap();
        let character = if self.counts_bytes { line.len() } else { line.encode_utf16().count() };
        json!({ "line": text[..offset].matches('\n').count(), "character": character })
    }

    pub fn offset(&self, text: &str, position: &Json) -> usize {
        let mut offsets = text.char_indices().map(|(at, _)| at).chain([text.len()]);
        offsets.find(|at| self.position(text, *at) == *position).expect("the position is in the text")
    }

    pub fn span(&self, text: &str, range: &Json) -> std::ops::Range<usize> {
        self.offset(text, &range["start"])..self.offset(text, &range["end"])
    }

    /// The line of a location, with its range in `«»`.
    pub fn quoted(&self, location: &Json) -> String {
        let name = self.name(location["uri"].as_str().unwrap());
        let (text, line) = (self.text(&name), location["range"]["start"]["line"].as_u64().unwrap());
        let range = self.span(&text, &location["range"]);
        let marked = format!("{}«{}»{}", &text[..range.start], &text[range.clone()], &text[range.end..]);
        format!("{name}: {}", marked.lines().nth(line as usize).unwrap().trim())
    }

    pub fn document(&self, name: &str) -> Json {
        json!({ "textDocument": { "uri": self.uri(name) } })
    }

    pub fn at(&self, name: &str, around: &str) -> Json {
        let (text, mut params) = (self.text(name), self.document(name));
        let start = text.find(&around.replace('‸', "")).unwrap_or_else(|| panic!("{name} has no {around:?}"));
        params["position"] = self.position(&text, start + around.find('‸').unwrap());
        params
    }

    pub fn ask(&mut self, method: &str, name: &str, around: &str) -> Json {
        self.request(&format!("textDocument/{method}"), self.at(name, around)).unwrap()
    }

    pub fn hover(&mut self, name: &str, around: &str) -> String {
        self.ask("hover", name, around)["contents"]["value"].as_str().unwrap_or("(no hover)").to_owned()
    }

    /// The first paragraph of a hover.
    pub fn value(&mut self, name: &str, around: &str) -> String {
        self.hover(name, around).split("\n\n").next().unwrap().to_owned()
    }

    /// Each hover after the text that it is for.
    pub fn hovers(&mut self, name: &str, places: &[&str]) -> String {
        let shown = |around: &&str| {
            let (hover, text) = (self.ask("hover", name, around), self.text(name));
            let contents =
                hover["contents"]["value"].as_str().unwrap_or_else(|| panic!("no hover at {around}"));
            format!(
                "«{}»\n  {}\n",
                &text[self.span(&text, &hover["range"])],
                contents.replace("\n\n", "\n").replace('\n', "\n  ")
            )
        };
        places.iter().map(shown).collect()
    }

    /// The lines that have hints, with those in `«»`.
    pub fn hints(&mut self, name: &str) -> String {
        let (text, mut params) = (self.text(name), self.document(name));
        params["range"] =
            json!({ "start": self.position(&text, 0), "end": self.position(&text, text.len()) });
        let mut marked = text.clone();
        for hint in self.request("textDocument/inlayHint", params).unwrap().as_array().unwrap().iter().rev() {
            marked.insert_str(
                self.offset(&text, &hint["position"]),
                &format!(" «{}»", hint["label"].as_str().unwrap()),
            );
        }
        marked.lines().filter(|line| line.contains('«')).map(str::trim).collect::<Vec<_>>().join("\n")
    }

    pub fn lenses(&mut self, name: &str) -> Vec<Json> {
        let lenses = self.request("textDocument/codeLens", self.document(name)).unwrap();
        lenses.as_array().unwrap().iter().map(|lens| lens["command"].clone()).collect()
    }

    pub fn lens_titles(&mut self, name: &str) -> Vec<String> {
        self.lenses(name).iter().map(|command| command["title"].as_str().unwrap().to_owned()).collect()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
