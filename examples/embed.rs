//! Embeds tflive as an editor would: unsaved edits, changed values, and a reader on another thread.
//!
//! Run it with `cargo run --example embed`.

use tflive::{Edit, Error, ErrorKind, Options, Project, Value};

const MAIN: &str = r#"
variable "environment" {}

resource "aws_instance" "web" {
  count = 1
  tags  = { Name = "${var.environment}-web-${count.index}" }
}
"#;

fn main() -> Result<(), Error> {
    // `Project::open` reads a folder instead. Edits lie over its files, and never write to them.
    let mut project = Project::in_memory([("main.tf", MAIN)], Options::new())?;
    let first = project.snapshot();

    let explanation = first.why("aws_instance.web[0].tags.Name")?;
    for cause in explanation.causes() {
        println!("{}", explanation.steps()[cause].advice().unwrap_or_default());
    }

    // Both changes make one revision.
    let edit = Edit::new()
        .write("main.tf", MAIN.replace("count = 1", "count = 2"))
        .options(Options::new().var("environment", "prod"));
    println!("{} queries executed", project.apply(edit)?.evaluated());

    let second = project.snapshot();
    let changes = second.changes_since(&first);
    let shown = |value: Option<&Value>| value.map_or("nothing".to_owned(), |value| value.abridged(60));
    for change in changes.values() {
        println!("{}: {} -> {}", change.address(), shown(change.before()), shown(change.after()));
    }
    for diagnostic in changes.resolved() {
        println!("resolved: {}", diagnostic.summary());
    }

    // Any thread may read a snapshot, until an edit cancels it.
    let reader = std::thread::spawn(move || second.evaluate("aws_instance.web[1]", "upper(self.tags.Name)"));
    println!("{}", reader.join().expect("the reader does not panic")?);
    assert_eq!(first.value_at("var.environment").map_err(|error| error.kind()), Err(ErrorKind::Cancelled));
    Ok(())
}
