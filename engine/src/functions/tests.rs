//! What the recorded cases cannot show: limits, secrecy, open objects and the use of the host.

use std::path::Path;
use std::sync::Arc;

use tflive_syntax::{Code, ExprId, Name, parse_expression};

use crate::{Dialect, Error, FileError, FileKind, Halt, Host, Step, Value, evaluate};

/// In `/base/loop`, every folder holds two links to itself.
#[derive(Default)]
struct Fixture {
    dialect: Dialect,
    /// The value of every reference but `open`.
    input: String,
    deferred: Vec<Name>,
}

impl Host for Fixture {
    fn reference(&mut self, root: &Name, _: ExprId, _: &[Step]) -> Result<Value, Halt> {
        Ok(if root == "open" { Value::open([("a".into(), true.into())]) } else { Value::string(&self.input) })
    }

    fn dialect(&self) -> Dialect {
        self.dialect
    }

    fn working_folder(&self) -> &Path {
        Path::new("/base")
    }

    fn home_folder(&self) -> Option<&Path> {
        Some(Path::new("/home/ada"))
    }

    fn read_file(&mut self, path: &Path) -> Result<Arc<Vec<u8>>, FileError> {
        let text = match path.to_str() {
            Some("/base/self.tftpl") => {
                r#"${try(templatefile("self.tftpl", {}), templatefile("self.tftpl", {}))}"#
            }
            Some("/base/second-line.tftpl") => "a\n${v + 1}",
            Some("/home/ada/key") => "at home",
            _ => return Err(FileError::NotFound),
        };
        Ok(Arc::new(text.into()))
    }

    fn file_kind(&mut self, path: &Path) -> Option<FileKind> {
        path.starts_with("/base/loop").then_some(FileKind::Folder)
    }

    fn list_folder(&mut self, path: &Path) -> Result<Arc<[(String, FileKind)]>, FileError> {
        self.file_kind(path).ok_or(FileError::NotFound)?;
        Ok(["a", "b"].map(|name| (name.into(), FileKind::Folder)).into())
    }

    fn deferred_call(&mut self, name: &Name) {
        self.deferred.push(name.clone());
    }
}

impl Fixture {
    fn evaluate(&mut self, source: &str) -> Result<Value, Error> {
        let expression = parse_expression(source).expect(source).expression;
        evaluate(&expression, expression.root(), self).map_err(|halt| match halt {
            Halt::Errors(mut errors) => errors.remove(0),
            other => panic!("{source}: {other:?}"),
        })
    }
}

fn with_input(source: &str, input: &str) -> Result<Value, Error> {
    Fixture { input: input.into(), ..Fixture::default() }.evaluate(source)
}

fn text(source: &str) -> String {
    with_input(source, "").expect(source).as_str().expect(source).into()
}

#[track_caller]
fn assert_limit(source: &str, input: &str, named: &str) {
    let Err(error) = with_input(source, input) else { panic!("{source} succeeded") };
    assert_eq!(error.code, Code::Limit, "{source}: {error:?}");
    assert!(error.summary.contains(named), "{source}: {error:?}");
}

#[test]
fn strings_that_would_be_huge_are_refused() {
    for source in [
        r#"format("%99999999999s", "a")"#,
        r#"format("%999999999999999999999999d", 1)"#,
        r#"format("%.99999999999d", 1)"#,
        r#"format("%.99999999999f", 1)"#,
        r#"formatlist("%99999999999v", [1])"#,
        r#"indent(99999999999, "a\nb")"#,
        "indent(100000, input)",
        r#"replace(input, "\n", input)"#,
        r#"replace(input, "/\n/", input)"#,
        r#"join(input, split("", input))"#,
    ] {
        assert_limit(source, &"\n".repeat(100_000), "length limit");
    }
}

#[test]
fn yaml_aliases_cannot_multiply_without_bound() {
    let levels =
        (1..30).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9)));
    assert_limit("yamldecode(input)", &format!("a0: &a0 x\n{}", levels.collect::<String>()), "size limit");
}

#[test]
fn deep_nesting_is_refused() {
    let brackets = "[".repeat(10_000) + &"]".repeat(10_000);
    assert_limit("jsondecode(input)", &brackets, "nesting limit");
    assert_limit("yamldecode(input)", &brackets, "nesting limit");
    assert_limit("yamldecode(input)", &"- ".repeat(10_000), "nesting limit");
    let chain: String = (1..1000).map(|level| format!("- &a{level} [*a{}]\n", level - 1)).collect();
    assert_limit("yamldecode(input)", &format!("- &a0 x\n{chain}"), "nesting limit");
    assert_limit("templatestring(input, {})", &format!("${{{brackets}}}"), "parser's limit");
    assert_limit("provider::terraform::decode_tfvars(input)", &format!("a = {brackets}"), "parser's limit");
}

#[test]
fn huge_patterns_are_refused() {
    assert_limit(r#"regex(input, "")"#, &"(".repeat(10_000), "pattern");
    assert_limit(r#"regex(input, "")"#, &format!("a{}", "*(?i)".repeat(10_000)), "pattern");
    assert_limit(r#"regex(input, "")"#, &"[ab]{1000}".repeat(1000), "pattern");
    assert_limit(r#"fileset(".", input)"#, &"{a,b}".repeat(40), "pattern");
}

#[test]
fn a_loop_of_links_is_refused() {
    assert_limit(r#"fileset("loop", "**/*.txt")"#, "", "a link may form a loop");
}

#[test]
fn a_template_cannot_include_itself() {
    let source = r#"templatefile("self.tftpl", {})"#;
    let error = Fixture { dialect: Dialect::OpenTofu, ..Fixture::default() }.evaluate(source).unwrap_err();
    assert_eq!(error.code, Code::Limit);
    assert!(with_input(source, "").unwrap_err().summary.contains("cannot render another"));
}

#[test]
fn an_error_in_a_template_names_its_line() {
    let error = with_input(r#"templatefile("second-line.tftpl", { v = "x" })"#, "").unwrap_err();
    assert!(error.summary.contains(r#"on line 2 of "second-line.tftpl""#), "{error:?}");
}

#[test]
fn a_comma_after_a_yaml_tag_is_an_error() {
    for yaml in ["[!!str, a]", "[é, !<a,b>, c]", "[!', a]"] {
        assert_eq!(with_input("yamldecode(input)", yaml).unwrap_err().code, Code::InvalidArgument, "{yaml}");
    }
    assert_eq!(text(r#"yamldecode("[!<tag:yaml.org,2002:str> 1]")[0]"#), "1");
    assert_eq!(text(r#"yamldecode("['a !b', c]")[0]"#), "a !b");
}

#[test]
fn errors_show_no_sensitive_argument() {
    for source in [
        r#"file(sensitive("zzzz"))"#,
        r#"formatdate(sensitive("zzzz"), "2030-01-31T09:00:00Z")"#,
        r#"templatefile("second-line.tftpl", { (sensitive("zzzz zzzz")) = 1 })"#,
        r#"[for t in [sensitive("$${zzzz}")] : templatestring(t, {})]"#,
        r#"[for t in ["$${file(v)}"] : templatestring(t, { v = sensitive("zzzz") })]"#,
        r#"provider::terraform::encode_tfvars(sensitive({ "zzzz zzzz" = 1 }))"#,
    ] {
        for dialect in [Dialect::Terraform, Dialect::OpenTofu] {
            let error = Fixture { dialect, ..Fixture::default() }.evaluate(source).unwrap_err();
            assert!(!format!("{error:?}").contains("zzzz"), "{error:?}");
        }
    }
}

#[test]
fn encoding_an_open_object_gives_unknown() {
    for function in ["jsonencode(", "yamlencode(", r#"format("%v", "#, "provider::terraform::encode_tfvars("]
    {
        for value in ["open", "{ a = [open] }"] {
            let source = format!("{function}{value})");
            assert!(!with_input(&source, "").unwrap().is_known(), "{source}");
        }
    }
}

#[test]
fn results_that_only_terraform_can_give_are_deferred() {
    let mut host = Fixture::default();
    let source = r#"[uuid(), timestamp(), plantimestamp(), bcrypt("a"), textencodebase64("a", "IBM037")]"#;
    assert!(!host.evaluate(source).unwrap().items().unwrap().iter().any(Value::is_known));
    assert_eq!(host.deferred, ["uuid", "timestamp", "plantimestamp", "bcrypt", "textencodebase64"]);
}

#[test]
fn paths_resolve_against_the_hosts_folders() {
    assert_eq!(text(r#"abspath("a/../../b")"#), "/b");
    assert_eq!(text(r#"pathexpand("~/a/")"#), "/home/ada/a");
    assert_eq!(text(r#"file("~/x/../key")"#), "at home");
}

/// The expected text is Terraform's.
#[test]
fn variables_files_are_laid_out_as_terraform_does() {
    let value =
        r#"{ a = 1, bbb = "$${x}", c = { d = 1, "e e" = [] }, ff = [[{ a = 1 }], { b = 2 }], g = null }"#;
    let encoded = text(&format!("provider::terraform::encode_tfvars({value})"));
    let expected = r#"a   = 1
bbb = "$${x}"
c = {
  d     = 1
  "e e" = []
}
ff = [[{
  a = 1
  }], {
  b = 2
}]
g = null
"#;
    assert_eq!(encoded, expected);
    assert_eq!(with_input("provider::terraform::decode_tfvars(input)", &encoded), with_input(value, ""));
    assert_eq!(text("provider::terraform::encode_expr([1, { a = true }])"), "[1, {\n  a = true\n}]");
}
