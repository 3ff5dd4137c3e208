use tflive_syntax::{JsonKind, parse_json};

use crate::print::{file, table};

fn configuration(text: &str) -> String {
    file(&parse_json(text.into(), JsonKind::Configuration))
}

fn resource(body: &str) -> String {
    configuration(&format!(r#"{{"resource":{{"t":{{"n":{body}}}}}}}"#)).replacen("resource:t:n ", "", 1)
}

#[test]
fn keys_become_labels_and_arrays_become_blocks() {
    table(
        configuration,
        &[
            (r#"{"data":{"t":{"a":{},"b":{"x":1}}}}"#, "data:t:a <> data:t:b <x=1>"),
            (r#"{"provider":[{"p":[{},{"alias":"${a}"}]}]}"#, "provider:p <> provider:p <alias='${a}'>"),
            (r#"[{"locals":{"a":1},"locals":null},{"locals":{"b":2}}]"#, "locals <a=1> locals <b=2>"),
            (r#"{"//":1,"locals":{"//":2,"//":3,"a":{"//":4}}}"#, "locals <a={'//' 4}>"),
            (r#"{"check":{"c":{"data":{"t":{"n":{}}},"assert":{}}}}"#, "check:c <data:t:n <> assert <>>"),
            ("\u{feff}{\r\n\"locals\": {}\r\n}", "locals <>"),
        ],
    );
}

#[test]
fn strings_are_templates_literals_or_expressions() {
    table(
        configuration,
        &[
            (
                r#"{"locals":{"a":{"${k}":"x${y}","b":"$${z}"}}}"#,
                "locals <a={${k} (template 'x' y) 'b' '${z}'}>",
            ),
            (
                r#"{"variable":{"v":{"type":"list(any)","default":["${a}"],"validation":{"condition":"${b}"}}}}"#,
                "variable:v <type=list(any) default=['${a}'] validation <condition=${b}>>",
            ),
            (
                r#"{"output":{"o":{"value":"${a}","description":"${b}"}}}"#,
                "output:o <value=${a} description='${b}'>",
            ),
            (
                r#"{"module":{"m":{"source":"./${a}","providers":{"p":"p.a","p.b":"p"},"type":"x"}}}"#,
                "module:m <source=(template './' a) providers={'p' p.a p.b p} type='x'>",
            ),
            (r#"{"import":{"to":"t.n[each.key]","id":"${a}"}}"#, "import <to=t.n[each.key] id=${a}>"),
            (
                r#"{"terraform":{"required_providers":{"p":{"source":"a/p","configuration_aliases":["p.a"]}}}}"#,
                "terraform <required_providers <p={'source' 'a/p' 'configuration_aliases' [p.a]}>>",
            ),
        ],
    );
}

#[test]
fn blocks_in_a_resource() {
    table(
        resource,
        &[
            (r#"{"provider":"p.a","depends_on":["t.m"]}"#, "<provider=p.a depends_on=[t.m]>"),
            (r#"{"lifecycle":{"ignore_changes":"all"}}"#, "<lifecycle <ignore_changes=all>>"),
            (
                r#"{"provisioner":[{"file":{"when":"destroy","connection":{}}}]}"#,
                "<provisioner:file <when=destroy connection <>>>",
            ),
            (r#"{"connection":"${c}","locals":{"a":1}}"#, "<connection=${c} locals <a=1>>"),
            (r#"{"rule":{"a":1},"b":2,"rule":[{"a":3}]}"#, "<rule=[{'a' 1} {'a' 3}] b=2>"),
            (
                r#"{"outer":{"dynamic":{"d":{"for_each":[],"iterator":"i","content":{"a":1}}}}}"#,
                "<outer <dynamic:d <for_each=[] iterator=i content <a=1>>>>",
            ),
            (r#"{"tags":{"dynamic":"yes"}}"#, "<tags={'dynamic' 'yes'}>"),
        ],
    );
}

#[test]
fn variables_are_literal() {
    table(
        |text| file(&parse_json(text.into(), JsonKind::Variables)),
        &[
            (
                r#"{"//":1,"locals":{"${a}":"${b}"},"providers":"${c}"}"#,
                "locals={'${a}' '${b}'} providers='${c}'",
            ),
            (r#"{"a":[-1.5e1,18446744073709551617,null]}"#, "a=[(Negate #1.5e1) #18446744073709551617 null]"),
            (r#"{"a":"\ud83d\ude00\ud83d\/e\u0301\n"}"#, "a='😀\u{fffd}/\u{e9}⏎'"),
            (r#"{"a":1,"a":2}"#, "a=1 | duplicate-argument 1:8"),
            (r#"{"a":{"k":1,"k":2}}"#, "a=<invalid> | duplicate-argument 1:13"),
            (r#"[{"a":1}]"#, "| syntax 1:1"),
        ],
    );
}

#[test]
fn mistakes_leave_the_rest() {
    table(
        configuration,
        &[
            ("", "| syntax 1:1"),
            ("{} {}", "| syntax 1:4"),
            (r#"{"locals":{"a":"\n${b.}","c":1}}"#, "locals! <a=<invalid> c=1> | syntax 1:23"),
            (r#"{"locals":{"a":1,"b":01}}"#, "locals! <a=1 b=<invalid>> | syntax 1:22"),
            (
                r#"{"locals":{"a":1},"output":{"o":{"value":[1,]}}}"#,
                "locals <a=1> output:o! <value=<invalid>> | syntax 1:44",
            ),
            (r#"{"variable":{},"locals":[1,{}]}"#, "locals <> | syntax 1:13 | syntax 1:26"),
        ],
    );
}

#[test]
fn spans_see_through_escapes() {
    let text = r#"{"output":{"o":{"value":"\u00e9\n${f(\"a\", b)}"}}}"#;
    let parsed = parse_json(text.into(), JsonKind::Configuration);
    let block = parsed.chunks[0].chunk.body.blocks().next().unwrap();
    let value = block.body.attribute("value").unwrap();
    let at = |span| &text[parsed.range(span).unwrap()];
    let places: Vec<_> = value.expression.nodes().map(|(id, _)| at(value.map.span(id))).collect();
    assert_eq!(places, [r#"\"a\""#, "b", r#"f(\"a\", b)"#, r"\u00e9\n", r#""\u00e9\n${f(\"a\", b)}""#]);
    assert_eq!(at(block.header()), r#""o""#);
    assert!(value.from_json);
}
