//! Which root, caller and instances a module's files show, and the commands that change that.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use lsp_server::{ErrorCode, RequestId, Response};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tflive::editor::{Document, is_configuration};

use super::protocol::{Answer, Command, Failure};
use super::text::Text;
use super::workspace::ROOTS_PER_FILE;
use super::{Server, uri};

pub const PICK: &str = "tflive.pick";
pub const CHOICES: &str = "tflive.choices";

/// The most choices of one root module that are listed.
pub const MAX_CHOICES: usize = 10_000;

/// The most that are offered in a message, where a client may make a button of each.
const MAX_ACTIONS: usize = 100;

#[derive(Default)]
pub struct Picks {
    by_folder: HashMap<PathBuf, Pick>,
    /// The latest question that the user has not answered.
    asked: Option<(RequestId, Subject)>,
}

#[derive(Default)]
struct Pick {
    caller: Option<(PathBuf, String)>,
    by_block: HashMap<String, String>,
}

/// The argument of both commands.
#[derive(Deserialize)]
struct Subject {
    uri: String,
    /// Absent when the choice is among callers.
    block: Option<String>,
    choice: Option<String>,
}

pub struct Choice {
    pub label: String,
    root: PathBuf,
    address: String,
}

/// The file that a request is about.
pub struct Target {
    pub path: PathBuf,
    pub text: Rc<Text>,
    /// By root module, the one that is shown first. Never empty.
    pub documents: Vec<(PathBuf, Document)>,
}

impl Target {
    pub fn shown(&self) -> &Document {
        &self.documents[0].1
    }
}

impl Server {
    /// `None` unless it is a configuration file.
    pub(super) fn target(&mut self, uri: &str) -> Result<Option<Target>, Failure> {
        let Some(path) = uri::to_path(uri).filter(|path| is_configuration(path)) else { return Ok(None) };
        let on_disk = || {
            let contents = path.is_file().then(|| std::fs::read_to_string(&path).ok())??;
            Some(Rc::new(Text::new(contents, self.client.encoding)))
        };
        let Some(text) = self.workspace.buffer(&path).map(|buffer| buffer.text.clone()).or_else(on_disk)
        else {
            return Ok(None);
        };
        let mut documents = self.workspace.documents(&path);
        if documents.is_empty() {
            self.workspace.load_for(&path, ROOTS_PER_FILE, &self.client)?;
            documents = self.workspace.documents(&path);
        }
        if let Some(pick) = path.parent().and_then(|folder| self.picks.by_folder.get(folder)) {
            documents.sort_by_key(|(root, _)| pick.caller.as_ref().is_none_or(|(picked, _)| picked != root));
            for (root, document) in &mut documents {
                let caller =
                    pick.caller.iter().filter(|(picked, _)| picked == root).map(|(_, address)| address);
                let in_caller = caller.fold(document.clone(), Document::with_caller);
                *document = pick.by_block.values().fold(in_caller, Document::with_instance);
            }
        }
        Ok((!documents.is_empty()).then_some(Target { path, text, documents }))
    }

    /// An address, with its root module in front where there are several.
    pub(super) fn label(&self, target: &Target, root: &Path, address: &str) -> String {
        match target.documents.len() {
            1 => address.to_owned(),
            _ => format!("{}: {address}", self.workspace.name_of(root)),
        }
    }

    /// The instances of a block, or else the callers, the one that is shown first.
    pub(super) fn choices(&self, target: &Target, block: Option<&str>) -> Result<Vec<Choice>, Failure> {
        let mut choices = Vec::new();
        for (root, document) in target.documents.iter().take(if block.is_some() { 1 } else { usize::MAX }) {
            let addresses = match block {
                Some(block) => document.instances(block, MAX_CHOICES)?,
                None => document.callers(MAX_CHOICES)?,
            };
            choices.extend(addresses.into_iter().map(|address| Choice {
                label: if block.is_some() { address.clone() } else { self.label(target, root, &address) },
                root: root.clone(),
                address,
            }));
        }
        Ok(choices)
    }

    pub(super) fn execute(&mut self, Command { command, arguments }: Command) -> Answer {
        if command != PICK && command != CHOICES {
            return Err(Failure::new(ErrorCode::InvalidParams, format!("there is no command `{command}`")));
        }
        let (subject,): (Subject,) = serde_json::from_value(arguments)?;
        if command == PICK && subject.choice.is_some() {
            return self.pick(subject).map(|()| Json::Null);
        }
        let Some(target) = self.target(&subject.uri)? else { return Ok(Json::Null) };
        let labels = self.choices(&target, subject.block.as_deref())?.into_iter().map(|choice| choice.label);
        if command == CHOICES {
            return Ok(labels.collect());
        }
        let actions: Vec<_> = labels.take(MAX_ACTIONS).map(|title| json!({ "title": title })).collect();
        let question = json!({ "type": 3, "message": "Show the values of", "actions": actions });
        self.picks.asked = Some((self.client.request("window/showMessageRequest", question), subject));
        Ok(Json::Null)
    }

    pub(super) fn take_pick(&mut self, response: Response) -> Result<(), Failure> {
        let Some((_, subject)) = self.picks.asked.take_if(|(id, _)| *id == response.id) else {
            return Ok(());
        };
        let action = response.response_result.unwrap_or_default();
        let Some(title) = action["title"].as_str() else { return Ok(()) };
        self.workspace.settle(&self.client)?;
        self.pick(Subject { choice: Some(title.to_owned()), ..subject })
    }

    fn pick(&mut self, Subject { uri, block, choice }: Subject) -> Result<(), Failure> {
        let missing = || Failure::new(ErrorCode::RequestFailed, "there is no such instance");
        let target = self.target(&uri)?.ok_or_else(missing)?;
        let mut choices = self.choices(&target, block.as_deref())?.into_iter();
        let Choice { root, address, .. } =
            choices.find(|known| Some(&known.label) == choice.as_ref()).ok_or_else(missing)?;
        let pick =
            self.picks.by_folder.entry(target.path.parent().ok_or_else(missing)?.to_owned()).or_default();
        match block {
            Some(block) => _ = pick.by_block.insert(block, address),
            None => pick.caller = Some((root, address)),
        }
        self.client.refresh();
        Ok(())
    }
}
