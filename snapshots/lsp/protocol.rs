//! The life cycle, positions, URIs, cancellation and bad messages.

use std::io::Write;

use lsp_server::{ErrorCode, Message, Notification, Request};
use serde_json::{Value as Json, json};

use super::editor::{Editor, capabilities};
use super::names::rename;

const SUM: &str = "locals {\n  sum = 1 + 2\n}\n";

fn fails_with(editor: &mut Editor, method: &str, params: Json, code: ErrorCode) {
    assert_eq!(editor.request(method, params).unwrap_err().code, code as i32, "{method}");
}

#[test]
fn life_cycle() {
    let mut editor = Editor::launch(SUM, &[]);
    let hover = editor.at("main.tf", "‸sum");
    fails_with(&mut editor, "textDocument/hover", hover.clone(), ErrorCode::ServerNotInitialized);
    let result = editor.initialize(json!({}), Json::Null);
    assert_eq!(result["capabilities"]["textDocumentSync"]["change"], 2);
    fails_with(&mut editor, "initialize", json!({}), ErrorCode::InvalidRequest);

    editor.open("main.tf");
    editor.diagnostics("main.tf", &[]);
    assert_eq!(editor.request("shutdown", Json::Null).unwrap(), Json::Null);
    assert_eq!(editor.heard, [], "a client with no capabilities is asked nothing");
    fails_with(&mut editor, "textDocument/hover", hover, ErrorCode::InvalidRequest);
    editor.notify("exit", Json::Null);
    assert_eq!(editor.exit_status(), Some(0));
}

#[test]
fn ending_without_a_shutdown_is_a_failure() {
    let mut editor = Editor::new(SUM);
    editor.notify("exit", Json::Null);
    assert_eq!(editor.exit_status(), Some(1));
    assert_eq!(editor.folder.run(&["lsp"]), "--- exit status 1");
}

#[test]
fn bad_messages_do_not_end_the_server() {
    let mut editor = Editor::new(SUM);
    fails_with(&mut editor, "textDocument/nothing", Json::Null, ErrorCode::MethodNotFound);
    fails_with(&mut editor, "textDocument/hover", json!({ "position": "here" }), ErrorCode::InvalidParams);
    fails_with(
        &mut editor,
        "workspace/executeCommand",
        json!({ "command": "other" }),
        ErrorCode::InvalidParams,
    );
    editor.notify("textDocument/didChange", json!(7));
    editor.notify("workspace/didChangeConfiguration", json!([]));
    editor.input.write_all(b"Content-Length: 3\r\n\r\n{{{").unwrap();
    for uri in ["untitled:1".to_owned(), editor.uri("absent.tf"), editor.uri("")] {
        let params = json!({ "textDocument": { "uri": uri }, "position": { "line": 0, "character": 0 } });
        assert_eq!(editor.request("textDocument/hover", params).unwrap(), Json::Null);
    }
    assert_eq!(editor.value("main.tf", "‸sum"), "3");
}

#[test]
fn a_waiting_request_can_be_cancelled() {
    let mut editor = Editor::new(SUM);
    editor.diagnostics("main.tf", &[]);
    // A slow edit goes first, so that the request and its cancellation queue up behind it. A server that
    // answers before it has read the cancellation is right too, hence the further rounds.
    let cancelled = (0..10).any(|round| {
        editor.open_with(
            "slow.tf",
            &format!("resource \"a_b\" \"c{round}\" {{\n  count = 5000\n  n = md5(count.index)\n}}\n"),
        );
        let (hover, mut bytes) = (editor.at("main.tf", "‸sum"), Vec::new());
        let request =
            |id: i32| Message::from(Request::new(id.into(), "textDocument/hover".to_owned(), &hover));
        let cancel = Notification::new("$/cancelRequest".to_owned(), json!({ "id": 101 }));
        [request(100), request(101), cancel.into()]
            .iter()
            .for_each(|message| message.write(&mut bytes).unwrap());
        editor.input.write_all(&bytes).unwrap();
        let errors = Vec::from_iter(
            [editor.response(), editor.response()]
                .into_iter()
                .filter_map(Result::err)
                .map(|error| error.code),
        );
        errors == [ErrorCode::RequestCanceled as i32]
    });
    assert!(cancelled);
    assert_eq!(editor.value("main.tf", "‸sum"), "3");
}

#[test]
fn positions_count_in_the_agreed_encoding_with_either_line_ending() {
    for (offered, agreed, column) in [(json!(null), "utf-16", 16), (json!(["utf-16", "utf-8"]), "utf-8", 20)]
    {
        for ending in ["\n", "\r\n"] {
            let mut editor =
                Editor::launch(&"locals {\n  é = [\"😀é\", 1 + 2]\n  n = 1\n}".replace('\n', ending), &[]);
            let result =
                editor.initialize(json!({ "general": { "positionEncodings": offered } }), Json::Null);
            assert_eq!(result["capabilities"]["positionEncoding"], agreed);
            editor.open("main.tf");
            assert_eq!(editor.at("main.tf", "1 ‸+")["position"], json!({ "line": 1, "character": column }));
            assert_eq!(editor.hovers("main.tf", &["1 ‸+"]), "«1 + 2»\n  3\n  Type: `number`\n");

            editor.replace("main.tf", "2]", "local.none]");
            let mut diagnostic = editor.diagnostics("main.tf", &["undeclared-local"]).remove(0);
            diagnostic["uri"] = editor.uri("main.tf").into();
            assert_eq!(editor.quoted(&diagnostic), "main.tf: é = [\"😀é\", 1 + «local.none»]");
            editor.replace("main.tf", "none", "n");
            assert_eq!(editor.hints("main.tf"), "é = [\"😀é\", 1 + local.n] «= [\"😀é\", 2]»");
        }
    }
}

#[test]
fn changes_apply_in_order_and_clamp_to_their_line() {
    let mut editor = Editor::new("");
    let range = |from: u32, to: u32| json!({ "start": { "line": 1, "character": from }, "end": { "line": 1, "character": to } });
    let changes = json!([
        { "text": "locals {\r\n  sum = 1 + 2\r\n}\r\n" },
        { "range": range(8, 9), "text": "100" },
        { "range": range(500, 600), "text": "0" },
    ]);
    let document = json!({ "uri": editor.uri("main.tf"), "version": 2 });
    editor.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
    let hover = editor
        .request("textDocument/hover", json!({ "textDocument": document, "position": range(2, 2)["start"] }));
    assert_eq!(hover.unwrap()["contents"]["value"], "120\n\nType: `number`");
}

#[test]
fn escaped_uris_and_a_byte_order_mark() {
    let fixture = "# file: a b#é%/main.tf\nlocals {\n  twice = var.n * 2\n}\n# file: a b#é%/v s.tf\n\u{feff}variable \"n\" { default = 4 }";
    let mut editor = Editor::with(fixture, capabilities(), Json::Null);
    editor.open("a b#é%/main.tf");
    assert_eq!(editor.value("a b#é%/main.tf", "‸twice"), "8");
    assert_eq!(editor.ask("definition", "a b#é%/main.tf", "var.‸n")["uri"], editor.uri("a b#é%/v s.tf"));
    rename(&mut editor, "a b#é%/main.tf", "var.‸n", "size").unwrap();
    assert_eq!(editor.text("a b#é%/v s.tf"), "variable \"size\" { default = 4 }");
}
