//! Which environment, root, caller and instances a module's files show, and the commands that change that.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use gen_lsp_types::{ExecuteCommandParams, Uri};
use lsp_server::{ErrorCode, RequestId, Response};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tflive::editor::Document;

use super::Server;
use super::failure::{Answer, Failure};
use super::sight::{NO_ENVIRONMENT, Sight};
use super::suites::Suites;

pub const PICK: &str = "tflive.pick";
pub const CHOICES: &str = "tflive.choices";
/// Gives the environment that a file shows, for a status bar.
pub const ENVIRONMENT: &str = "tflive.environment";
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

/// The argument of each command. With no `block` and no `environment`, the choice is among callers.
#[derive(Deserialize)]
struct Subject {
    uri: Uri,
    block: Option<String>,
    #[serde(default)]
    environment: bool,
    choice: Option<String>,
}

pub enum Choice {
    Instance(String),
    /// A root, and the address of a module instance if that root is loaded.
    Caller(PathBuf, String),
    Environment(PathBuf, Option<String>),
    Run(String),
}

impl Picks {
    pub fn show(&self, folder: &Path, documents: &mut [(PathBuf, Document)]) {
        let Some(pick) = self.by_folder.get(folder) else { return };
        for (root, document) in documents {
            let caller = pick.caller.iter().filter(|(picked, _)| picked == root).map(|(_, address)| address);
            let in_caller = caller.fold(document.clone(), Document::with_caller);
            *document = pick.by_block.values().fold(in_caller, Document::with_instance);
        }
    }
}

impl Sight {
    /// Those in the loaded roots, each with its label. The one that is shown comes first.
    pub fn callers(&self) -> Result<Vec<(String, Choice)>, Failure> {
        let mut callers = Vec::new();
        for (root, document) in &self.documents {
            let mut addresses = document.callers(MAX_CHOICES)?;
            // Roots that link the file have it without a call.
            addresses.extend((addresses.is_empty() && self.documents.len() > 1).then(String::new));
            callers.extend(
                addresses
                    .into_iter()
                    .map(|address| (self.label(root, &address), Choice::Caller(root.clone(), address))),
            );
        }
        Ok(callers)
    }
}

impl Server {
    fn choices(&self, sight: &Sight, subject: &Subject) -> Result<Vec<(String, Choice)>, Failure> {
        let Some((root, document)) = sight.documents.first() else { return Ok(Vec::new()) };
        Ok(if let Some(block) = &subject.block {
            document
                .instances(block, MAX_CHOICES)?
                .into_iter()
                .map(|it| (it.clone(), Choice::Instance(it)))
                .collect()
        } else if subject.environment {
            let names = self.environments_of(root).into_iter().map(Some).chain([None]);
            let names = names.map(|name| {
                (name.clone().unwrap_or(NO_ENVIRONMENT.to_owned()), Choice::Environment(root.clone(), name))
            });
            names
                .chain(
                    Suites::choices(&self.roots, &sight.folder)?
                        .into_iter()
                        .map(|it| (it.clone(), Choice::Run(it))),
                )
                .collect()
        } else {
            let others = sight
                .other_roots
                .iter()
                .map(|root| (sight.label(root, ""), Choice::Caller(root.clone(), String::new())));
            sight.callers()?.into_iter().chain(others).collect()
        })
    }

    pub(super) fn execute(
        &mut self,
        ExecuteCommandParams { command, arguments, .. }: ExecuteCommandParams,
    ) -> Answer {
        if ![PICK, CHOICES, ENVIRONMENT].contains(&command.as_str()) {
            return Err(Failure::new(ErrorCode::InvalidParams, format!("there is no command `{command}`")));
        }
        let (subject,): (Subject,) = serde_json::from_value(json!(arguments))?;
        if command == PICK && subject.choice.is_some() {
            return self.pick(subject).map(|()| Json::Null);
        }
        let Some(sight) = self.sight(&subject.uri)? else { return Ok(Json::Null) };
        if command == ENVIRONMENT {
            return Ok(sight.environment.into());
        }
        let labels = self.choices(&sight, &subject)?.into_iter().map(|(label, _)| label);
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
        self.pick(Subject { choice: Some(title.to_owned()), ..subject })
    }

    fn pick(&mut self, subject: Subject) -> Result<(), Failure> {
        let missing = || Failure::new(ErrorCode::RequestFailed, "there is no such choice");
        let sight = self.sight(&subject.uri)?.ok_or_else(missing)?;
        let mut choices = self.choices(&sight, &subject)?.into_iter();
        let (_, choice) =
            choices.find(|(label, _)| Some(label) == subject.choice.as_ref()).ok_or_else(missing)?;
        let pick = self.picks.by_folder.entry(sight.folder.clone()).or_default();
        match choice {
            Choice::Instance(address) => pick.by_block.extend(subject.block.map(|block| (block, address))),
            Choice::Caller(root, address) => {
                pick.caller = Some((root.clone(), address));
                self.roots.pick_caller(sight.folder, root);
            }
            Choice::Environment(root, name) => {
                self.suites.pick(&sight.folder, None);
                self.roots.pick_environment(root, name);
            }
            Choice::Run(label) => self.suites.pick(&sight.folder, Some(label)),
        }
        self.client.refresh();
        Ok(())
    }
}
