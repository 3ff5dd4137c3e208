use tflive_syntax::parse_template;

use crate::print::{native, standalone, table, value};

#[test]
fn quoted_strings() {
    table(
        value,
        &[
            (r#""""#, "''"),
            (r#""\"\\\n\r\u00e9\U0001F600""#, "'\"\\⏎␍é😀'"),
            (r#""$${a} %%{b} $ % $$ $$${c}""#, "'${a} %{b} $ % $$ $${c}'"),
            (r#""e\u0301""#, "'\u{e9}'"),
            (r#""${a}""#, "${a}"),
            (r#"" ${~a}""#, "(template '' a)"),
            (r#""a${"b${c}"}""#, "(template 'a' (template 'b' c))"),
            ("\"${a\n+ 1}\"", "${(Add a 1)}"),
            (r#""a \n ${~b~} \n c""#, "(template 'a' b 'c')"),
        ],
    );
}

#[test]
fn directives() {
    table(
        value,
        &[
            (r#""%{if true}a\nb%{endif}""#, "(template (if true 'a⏎b' ''))"),
            (r#""%{ if c }${a}%{ else }b%{ endif }""#, "(template (if c (template a) 'b'))"),
            (
                r#""%{for k, v in m ~} ${v} %{~ endfor}.""#,
                "(template (join (for k,v m (template '' v ''))) '.')",
            ),
            (r#""%{iftrue}a%{endif}""#, "expected `if`, `else`, `endif`, `for` or `endfor`"),
            (r#""%{if c}a"b%{endif}""#, "this `if` is not closed by `%{ endif }`"),
            (r#""%{for a in b}%{else}%{endfor}""#, "this `for` is not closed by `%{ endfor }`"),
            (r#""%{endif}""#, "this directive has no `if` or `for` to belong to"),
        ],
    );
}

#[test]
fn heredocs() {
    table(
        value,
        &[
            ("<<E\nE", "''"),
            ("<<E\n  a\\n \"\n  E  ", "'  a\\n \"⏎'"),
            ("<<E\n${a}\nE", "(template a '⏎')"),
            ("<<E\nx\nE is here\n${a}E\nE", "(template 'x⏎E is here⏎' a 'E⏎')"),
            ("<<E\n%{if a\n&& b}c%{endif}\nE", "(template (if (And a b) 'c' '') '⏎')"),
            ("<<E\na\n\n  ${~\"b\"~}  \n\n  c\nE", "(template 'a⏎⏎' 'b' '⏎  c⏎')"),
            ("<<E\n5% \n${~a}\nE", "(template '5% ' a '⏎')"),
            ("f(<<E\nx\nE\n)", "f('x⏎')"),
            ("{a = <<E\nx\nE\nb = 1}", "{'a' 'x⏎' 'b' 1}"),
        ],
    );
    assert_eq!(native("a = <<E\nE\nb = <<E\nx\nE"), "a='' b='x⏎'");
}

#[test]
fn indented_heredocs() {
    table(
        value,
        &[
            ("<<-E\n    a\n  b\n      E", "'  a⏎b⏎'"),
            ("<<-E\n  %{if true}\n  a\n  %{endif}\n  E", "(template '' (if true '⏎a⏎' '') '⏎')"),
            ("<<-E\n    a\n  \n    b\nE", "'a⏎  ⏎b⏎'"),
            ("<<-E\r\n  a\r\n  b\r\n  E\r", "'a␍⏎b␍⏎'"),
            ("<<-E\n  a\n${b}\nE", "(template '  a⏎' b '⏎')"),
            ("<<-E\n  ${a~}\n  b\n  c\nE", "(template '' a '  b⏎c⏎')"),
        ],
    );
}

#[test]
fn mistakes_are_named() {
    table(
        value,
        &[
            ("\"a\nb\"", "this string is not closed on its line"),
            (r#""\d""#, r"this is not a valid escape; write `\\` for a backslash"),
            (r#""\ud800""#, "this escape needs 4 hexadecimal digits that name a character"),
            (r#""${}""#, "expected an expression, found `}`"),
            ("f(<<E\nx\nE)", "this heredoc is never closed by a line that holds only its marker"),
            ("<<E x\nE", "a heredoc starts with `<<`, a name and then a new line"),
        ],
    );
}

#[test]
fn template_files() {
    table(
        |text| standalone(text, parse_template(text)),
        &[
            ("", "''"),
            ("  \"a\\n\"\r\n", "'  \"a\\n\"␍⏎'"),
            ("${a}", "${a}"),
            ("%{for a in b~}\n${a}\n%{endfor~}\n", "(template (join (for a b (template '' a '⏎'))) '')"),
            ("a ${b c}", "syntax at `c`"),
        ],
    );
}
