//! Changes between snapshots.

use insta::assert_snapshot;
use tflive::{Baseline, Changes, Edit, Options, Value};

use crate::support::project;

fn described(changes: &Changes) -> String {
    let shown = |value: Option<&Value>| value.map_or("-".to_owned(), |value| value.abridged(200));
    let values = changes.values().iter().map(|change| {
        let (before, after) = (shown(change.before()), shown(change.after()));
        format!("{:?} {}: {before} -> {after}\n", change.action(), change.address())
    });
    let came = changes.appeared().iter().map(|diagnostic| format!("came {}\n", diagnostic.code()));
    let went = changes.resolved().iter().map(|diagnostic| format!("went {}\n", diagnostic.code()));
    values.chain(came).chain(went).collect()
}

/// Also checks that an edit and two unrelated projects give the same answer.
fn between(before: &str, after: &str) -> String {
    let mut edited = project(before, Options::new());
    let earlier = edited.snapshot();
    let files = crate::support::files(after).into_iter();
    edited.apply(files.fold(Edit::new(), |edit, (name, text)| edit.write(name, text))).unwrap();
    let changes = described(&edited.snapshot().changes_since(&earlier));
    assert_eq!(changes, described(&project(after, Options::new()).snapshot().changes_since(&earlier)));
    changes
}

#[test]
fn changes_are_the_narrowest_values() {
    let before = r#"locals { a = { "x.y" = 1, gone = 2, list = [1, 2], set = toset(["a"]), same = [1] } }"#;
    let after =
        r#"locals { a = { "x.y" = 3, new = 4, list = [1], set = toset(["a", "b"]), same = tolist([1]) } }"#;
    assert_snapshot!(between(before, after), @r#"
    Delete local.a.gone: 2 -> -
    Delete local.a.list[1]: 2 -> -
    Create local.a.new: - -> 4
    Update local.a.set: toset(["a"]) -> toset(["a", "b"])
    Update local.a["x.y"]: 1 -> 3
    "#);
}

#[test]
fn instances_are_joined_by_key() {
    let text = |map| format!("resource \"a_b\" \"c\" {{\n  for_each = {map}\n  size = each.value\n}}");
    assert_snapshot!(between(&text("{ x = 1, y = 2 }"), &text("{ y = 3, z = 4 }")), @r#"
    Delete a_b.c["x"]: { size = 1, … } -> -
    Update a_b.c["y"].size: 2 -> 3
    Create a_b.c["z"]: - -> { size = 4, … }
    "#);
}

#[test]
fn a_changed_secret_is_a_change_that_shows_neither_keys_nor_values() {
    let before = "locals {\n  a = sensitive({ old = 1 })\n  b = \"plain\"\n  c = sensitive(1)\n}";
    let after = "locals {\n  a = sensitive({ new = 1 })\n  b = sensitive(\"plain\")\n  c = sensitive(1)\n}";
    assert_snapshot!(between(before, after), @r"
    Update local.a: (sensitive value) -> (sensitive value)
    Update local.b: (sensitive value) -> (sensitive value)
    ");
}

const CALLER: &str = r#"
module "m" {
  source = "./m"
  count  = 1
  name   = "one"
}
locals { other = 1 }
# file: m/main.tf
variable "name" {}
resource "a_b" "c" { name = var.name }
output "name" { value = var.name }
"#;

#[test]
fn a_child_modules_variables_and_outputs_are_left_out() {
    let changes = between(CALLER, &CALLER.replace("one", "two"));
    assert_snapshot!(changes, @r#"Update module.m[0].a_b.c.name: "one" -> "two""#);
}

#[test]
fn a_diagnostic_that_moves_neither_comes_nor_goes() {
    let changes = between("variable \"a\" {}", "\n\nvariable \"a\" {}\nvariable \"b\" {}");
    assert_snapshot!(changes, @r"
    Create var.b: - -> (unknown: var.b)
    came unset-variable
    ");
}

#[test]
fn a_baseline_holds_back_only_what_an_error_takes_away() {
    for (good, bad) in
        [("count  = 1", "count = local.typo"), ("\"./m\"", "\"./nowhere\""), ("\"one\"", "-\"x\"")]
    {
        let mut project = project(CALLER, Options::new());
        let mut baseline = Baseline::new(project.snapshot());
        let mut save = |text: String| {
            project.apply(Edit::new().write("main.tf", text.split("# file").next().unwrap())).unwrap();
            let changes = baseline.advance(project.snapshot()).unwrap();
            let lines = described(&changes);
            let values: Vec<_> = lines.lines().take(changes.values().len()).collect();
            (values.join("\n"), changes.is_partial())
        };
        let broken = CALLER.replace(good, bad);
        assert_eq!(save(broken.clone()), (String::new(), true), "{bad}");
        assert_eq!(
            save(broken.replace("other = 1", "other = 2")),
            ("Update local.other: 1 -> 2".into(), true)
        );
        let mended = save(CALLER.replace("one", "two").replace("other = 1", "other = 2"));
        assert_eq!(mended, (r#"Update module.m[0].a_b.c.name: "one" -> "two""#.into(), false), "{bad}");
    }
}
