//! The parts of the protocol's messages that the server reads.

use lsp_server::ErrorCode;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub type Answer = Result<Json, Failure>;

pub struct Failure {
    pub code: ErrorCode,
    pub message: String,
}

impl Failure {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

impl From<tflive::Error> for Failure {
    fn from(error: tflive::Error) -> Self {
        Self::new(ErrorCode::RequestFailed, error.to_string())
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::new(ErrorCode::InvalidParams, error.to_string())
    }
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

/// Of a document, a folder or a changed file.
#[derive(Deserialize)]
pub struct Identifier {
    pub uri: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Initialize {
    #[serde(default)]
    pub capabilities: Json,
    #[serde(default)]
    pub initialization_options: Json,
    pub root_uri: Option<String>,
    pub workspace_folders: Option<Vec<Identifier>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    pub text_document: Item,
}

#[derive(Deserialize)]
pub struct Item {
    pub uri: String,
    pub version: i32,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Changed {
    pub text_document: Versioned,
    pub content_changes: Vec<Change>,
}

#[derive(Deserialize)]
pub struct Versioned {
    pub uri: String,
    pub version: i32,
}

#[derive(Deserialize)]
pub struct Change {
    /// Absent when the text is the whole document.
    pub range: Option<Range>,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InDocument {
    pub text_document: Identifier,
}

#[derive(Deserialize)]
pub struct Watched {
    pub changes: Vec<Identifier>,
}

#[derive(Deserialize)]
pub struct FoldersChanged {
    pub event: FolderEvent,
}

#[derive(Deserialize)]
pub struct FolderEvent {
    pub added: Vec<Identifier>,
    pub removed: Vec<Identifier>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AtPosition {
    pub text_document: Identifier,
    pub position: Position,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InRange {
    pub text_document: Identifier,
    pub range: Range,
}

#[derive(Deserialize)]
pub struct References {
    #[serde(flatten)]
    pub at: AtPosition,
    pub context: ReferenceContext,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReferenceContext {
    pub include_declaration: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rename {
    #[serde(flatten)]
    pub at: AtPosition,
    pub new_name: String,
}

#[derive(Deserialize)]
pub struct Query {
    pub query: String,
}

#[derive(Deserialize)]
pub struct Command {
    pub command: String,
    #[serde(default)]
    pub arguments: Json,
}
