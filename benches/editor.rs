//! From a keystroke to the reply to a hover, through `tflive lsp`.

use std::io::{BufReader, Read};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};
use std::time::Instant;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::process::{median, tflive};
use crate::scaling::timed_check;
use crate::workload::{SIZES, Shape, Workload};

const KEYSTROKES: usize = 201;
const COLD_RUNS: usize = 5;

struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
    requests: i32,
}

impl Client {
    fn start(folder: &Path) -> Self {
        let mut server =
            tflive(folder, &["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, replies, requests: 0 };
        client.request("initialize", json!({ "capabilities": {}, "rootUri": uri(folder) }));
        client.notify("initialized", json!({}));
        client
    }

    fn send(&mut self, message: Message) {
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn notify(&mut self, method: &str, parameters: Value) {
        self.send(Notification::new(method.to_owned(), parameters).into());
    }

    fn request(&mut self, method: &str, parameters: Value) -> Value {
        self.requests += 1;
        self.send(Request::new(self.requests.into(), method.to_owned(), parameters).into());
        loop {
            if let Message::Response(response) =
                Message::read(&mut self.replies).unwrap().expect("it replies")
            {
                return json!(response);
            }
        }
    }

    fn stop(mut self) {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        self.replies.read_to_end(&mut Vec::new()).unwrap();
        assert!(self.server.wait().unwrap().success());
    }
}

fn uri(path: &Path) -> String {
    format!("file://{}", path.display())
}

/// The seconds from each keystroke, which changes the digit of `leaf-0`, to a hover that shows it.
fn keystrokes(workload: Workload, folder: &Path) -> Vec<f64> {
    let file = workload.leaf_file();
    let uri = uri(&folder.join(&file.name));
    let leaf = file
        .text
        .lines()
        .enumerate()
        .find_map(|(line, text)| Some((line, text.find("leaf-0")? + "leaf-".len())));
    let (line, digit) = leaf.unwrap();
    let at = |character| json!({ "line": line, "character": character });
    let hover = json!({ "textDocument": { "uri": uri }, "position": at("  n".len()) });

    let mut client = Client::start(folder);
    let document = json!({ "uri": uri, "languageId": "terraform", "version": 0, "text": file.text });
    client.notify("textDocument/didOpen", json!({ "textDocument": document }));
    assert!(client.request("textDocument/hover", hover.clone()).to_string().contains("leaf-0"));
    let type_digit = |version: usize| {
        let text = (version % 10).to_string();
        let change = json!({ "range": { "start": at(digit), "end": at(digit + 1) }, "text": text });
        let edit = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [change] });
        let start = Instant::now();
        client.notify("textDocument/didChange", edit);
        let reply = client.request("textDocument/hover", hover.clone());
        let seconds = start.elapsed().as_secs_f64();
        assert!(reply.to_string().contains(&format!("leaf-{text}")), "{reply}");
        seconds
    };
    let times = (1..=KEYSTROKES).map(type_digit).collect();
    client.stop();
    times
}

pub fn report() {
    println!("| Workload | Keystroke to hover | Slowest | Cold `check` | Ratio |");
    println!("| --- | ---: | ---: | ---: | ---: |");
    for size in SIZES {
        let workload = Workload { shape: Shape::Estate, size };
        let folder = workload.on_disk();
        let cold = median((0..COLD_RUNS).map(|_| timed_check(workload, folder.path(), 0).0 * 1e3));
        let times = keystrokes(workload, folder.path());
        let (slowest, usual) = (times.iter().copied().fold(0.0, f64::max) * 1e3, median(times) * 1e3);
        println!("| {workload} | {usual:.2} ms | {slowest:.2} ms | {cold:.0} ms | 1/{:.0} |", cold / usual);
    }
    println!();
}
