//! Past a limit, an error names it and its place, and the rest is evaluated.

use insta::assert_snapshot;
use tflive::{Edit, Options, Project, Snapshot};

use crate::support::{Folder, locals, project};

const HEALTHY: &str = "# file: healthy.tf\noutput \"healthy\" { value = upper(\"fine\") }\n";

/// Locals in which `local.million` has a million parts, though they take no time to make.
const LARGE: &str =
    "# file: large.tf\nlocals {\n  k = range(1000)\n  million = [for i in local.k : local.k]\n}\n";

fn local(expression: &str) -> String {
    locals([format!("a = {expression}")])
}

/// Sixty locals, in each of which `@` is the one before.
fn doubling(first: &str, next: &str) -> String {
    let step = |n: usize| format!("a{} = {}", n + 1, next.replace('@', &format!("local.a{n}")));
    locals([format!("a0 = {first}")].into_iter().chain((0..60).map(step)))
}

fn errors(snapshot: &Snapshot) -> String {
    assert_eq!(snapshot.value_at("output.healthy").unwrap().as_str(), Some("FINE"));
    let line = |error: &tflive::Diagnostic| {
        format!("  {}: [{}] {}\n", error.location().unwrap(), error.code(), error.summary())
    };
    snapshot.diagnostics().iter().map(line).collect()
}

#[test]
fn each_limit_is_named_with_its_place() {
    let aliases: String = (0..60).map(|n| format!("a{}: &a{} [*a{n}, *a{n}]\n", n + 1, n + 1)).collect();
    let cases = [
        ("count", "resource \"terraform_data\" \"a\" { count = 1e12 }\n".to_owned()),
        ("a module that calls itself", "module \"m\" { source = \"./\" }\n".to_owned()),
        (
            "a template that includes itself",
            local("templatefile(\"t\", {})") + "# file: t\n${templatefile(\"t\", {})}\n",
        ),
        ("a string that doubles", doubling("\"x\"", "\"${@}${@}\"")),
        ("a list that doubles", doubling("1", "[@, @]")),
        ("a number that squares", doubling("3", "@ * @")),
        ("nested loops", local("[for a in local.k : [for b in local.k : local.k]]")),
        ("setproduct", local("setproduct(local.k, local.k, local.k, local.k)")),
        ("an exponent", local("1e999999999")),
        ("a width", local("format(\"%999999s\", \"\") == format(\"%999999999s\", \"\")")),
        ("YAML aliases", local("yamldecode(file(\"y\"))") + "# file: y\na0: &a0 x\n" + &aliases),
        ("invalid nesting", local(&format!("{}1 & 2{}", "1+1+(".repeat(40), ")".repeat(40)))),
        ("deep nesting", local(&format!("{}{}", "[".repeat(1000), "]".repeat(1000)))),
        (
            "loops in a default",
            format!(
                "variable \"a\" {{ default = {}0{} }}\n",
                "[for i in [1, 2, 3, 4, 5, 6, 7, 8] : ".repeat(8),
                "]".repeat(8)
            ),
        ),
        (
            "counting characters",
            local("[for i in local.k : substr(local.text, 0, 1)]")
                .replace("}", "  text = format(\"é%999999s\", \"\")\n}"),
        ),
        ("a wide pattern", local("regex(\"(?:a?){1000}b\", format(\"%900000s\", \"\"))")),
        ("a quadratic pattern", local("regexall(\" *(?:b{1000})| \", format(\"%20000s\", \"\"))")),
    ];
    let report = |(name, text): &(&str, String)| {
        format!("{name}\n{}", errors(&project(&format!("{text}{LARGE}{HEALTHY}"), Options::new()).snapshot()))
    };
    assert_snapshot!(cases.iter().map(report).collect::<String>());
}

#[cfg(unix)]
#[test]
fn devices_pipes_huge_files_and_link_loops_are_refused() {
    let folder = Folder::new(&format!(
        "{}module \"m\" {{ source = \"./self\" }}\n{HEALTHY}",
        locals(["a = file(\"/dev/zero\")".into(), "b = fileset(\"tree\", \"**\")".into()])
    ));
    folder.write("tree/leaf", "");
    for (link, target) in [("tree/again", "."), ("self", "self"), ("loop.tf", "loop.tf")] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    assert!(
        std::process::Command::new("mkfifo").arg(folder.path().join("pipe.tf")).status().unwrap().success()
    );
    for (name, bytes) in [("huge.tf", 1 << 32), ("large.tf", 100 << 20)] {
        std::fs::File::create(folder.path().join(name)).unwrap().set_len(bytes).unwrap();
    }
    let snapshot = Project::open(folder.path(), Options::new()).unwrap().snapshot();
    // The system's own words for a loop of links differ.
    let without_cause = |line: &str| match line.contains("os error") {
        true => format!("{}\n", line.rsplit_once(": ").unwrap().0),
        false => format!("{line}\n"),
    };
    assert_snapshot!(errors(&snapshot).lines().map(without_cause).collect::<String>());
}

#[test]
fn an_oversized_input_is_past_a_limit_like_any_file() {
    let folder = Folder::new(HEALTHY);
    for name in ["terraform.tfvars", "state.json"] {
        std::fs::File::create(folder.path().join(name)).unwrap().set_len(1 << 32).unwrap();
    }
    assert_snapshot!(folder.run(&["eval", "--state", "state.json"]));
}

#[test]
fn a_state_nested_too_deeply_is_past_a_limit() {
    let instance = format!(r#"{{"attributes": {{"a": {}{}}}}}"#, "[".repeat(300), "]".repeat(300));
    let resource = format!(r#"{{"mode": "managed", "type": "t", "name": "n", "instances": [{instance}]}}"#);
    let fixture = format!("{HEALTHY}# file: state.json\n{{\"version\": 4, \"resources\": [{resource}]}}");
    assert_snapshot!(errors(&project(&fixture, Options::new().state("state.json")).snapshot()));
}

#[test]
fn one_expression_reports_at_most_a_thousand_mistakes() {
    let snapshot = project(&local(&format!("[{}]", "1 + \"a\", ".repeat(1500))), Options::new()).snapshot();
    assert_eq!(snapshot.diagnostics().len(), 1000);
}

/// Each instance is far within the limits, and each block too.
fn heavy_blocks(count: usize) -> String {
    let block = |name| {
        format!(
            "resource \"terraform_data\" \"{name}\" {{\n  count = {count}\n  input = [count.index, local.million]\n}}\n"
        )
    };
    ["a", "b", "c"].map(block).concat()
}

#[test]
fn the_total_limit_gives_one_result_whatever_the_threads_and_edits() {
    let open = |count, threads| {
        project(&format!("{}{LARGE}{HEALTHY}", heavy_blocks(count)), Options::new().threads(threads))
    };
    let past = errors(&open(400, 1).snapshot());
    assert_snapshot!(past);
    assert_eq!(errors(&open(400, 4).snapshot()), past);

    let mut edited = open(250, 2);
    for (count, expected) in [(400, &*past), (401, &past), (250, ""), (400, &past), (1, "")] {
        edited.apply(Edit::new().write("main.tf", heavy_blocks(count))).unwrap();
        assert_eq!(errors(&edited.snapshot()), expected, "with {count} instances");
    }
}

#[test]
fn work_done_again_does_not_count_towards_the_total() {
    let text = |turn: usize| heavy_blocks(250).replace("count.index", &format!("count.index + {turn}"));
    let mut project = project(&format!("{}{LARGE}{HEALTHY}", text(0)), Options::new());
    project.trace();
    for turn in 1..4 {
        let revision = project.apply(Edit::new().write("main.tf", text(turn))).unwrap();
        assert!(revision.evaluated() >= 750 && revision.executed().all(|node| node != "output.healthy"));
    }
}

#[test]
fn many_diagnostics_on_one_line_keep_their_columns_and_print_no_excerpt() {
    let folder = Folder::new(&format!("\u{feff}locals {{ a = [{}] }}", "\"é\", var.x, ".repeat(500)));
    let diagnostics = Project::open(folder.path(), Options::new()).unwrap().snapshot().diagnostics();
    let columns = diagnostics.iter().map(|error| error.location().unwrap().start().column);
    assert_eq!(columns.collect::<Vec<_>>(), (0..500).map(|n| 20 + 12 * n).collect::<Vec<_>>());
    let printed = folder.run(&["check"]);
    assert!(printed.contains("main.tf:1:6008") && !printed.contains('é'));
}

#[test]
fn past_a_limit_eval_prints_a_line_for_each_value() {
    let printed = Folder::new(&format!("{}{HEALTHY}", doubling("1", "[@, @]"))).run(&["eval"]);
    assert!(printed.contains("local.a1 = [1, 1]\n") && printed.contains("output.healthy = \"FINE\"\n"));
    assert!(printed.len() < 20_000 && printed.ends_with("exit status 1"));
}
