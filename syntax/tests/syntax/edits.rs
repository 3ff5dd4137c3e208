//! Edits within large objects, which are parsed without the rest of their file.

use std::fmt::Write;

use tflive_syntax::{Body, Expr, Expression, File, Item, parse_native};

use crate::print::node;

fn rows(count: usize) -> String {
    let row = |number: usize| match number % 50 {
        7 => format!("    # Row {number}.\n    k{number} = <<-END\n      é ${{var.a}}\n    END\n"),
        9 => format!("    (var.k{number}) : [1, 2], \"k{number}\" = -1\r\n"),
        _ => format!("    k{number} = {{ a = {number}, b = \"text\" }}\n"),
    };
    (0..count).map(row).collect()
}

fn text() -> String {
    let (many, some) = (rows(300), rows(70));
    format!(
        "a {{}}\nlocals {{\n  first = 1\n  m = f(var.x.y, {{\n{many}    inner = {{\n{some}}}\n  }}).z\n  n = {{\n{some}  last = 1 }}\n  t = \"${{{{\n{some}}}}}\"\n}}\nb \"c\" {{ d = 1 }}\n"
    )
}

/// Every name, node, key order and place.
fn described(file: &File) -> String {
    fn body(file: &File, items: &Body, out: &mut String) {
        for item in &items.items {
            write!(out, "\n{} {:?}", item.name().text, file.range(item.name().span)).unwrap();
            match item {
                Item::Block(block) => {
                    write!(out, "{:?}", [block.span, block.header()].map(|span| file.range(span))).unwrap();
                    body(file, &block.body, out);
                }
                Item::Attribute(attribute) => {
                    out.push_str(&node(&attribute.expression, attribute.expression.root()));
                    for (id, node) in attribute.expression.nodes() {
                        write!(out, "{:?}", file.range(attribute.map.span(id))).unwrap();
                        if let Expr::Object(object) = node {
                            write!(out, "{:?}{:?}", object.constant, object.computed).unwrap();
                        }
                    }
                }
            }
        }
    }
    let mut out = String::new();
    for placed in &file.chunks {
        write!(out, "\n{:?}", placed.range).unwrap();
        body(file, &placed.chunk.body, &mut out);
    }
    file.errors().for_each(|error| write!(out, "\n{} {:?}", error.summary, file.range(error.place)).unwrap());
    out
}

#[test]
fn any_edit_gives_what_a_fresh_parse_gives() {
    const INSERTED: &[&str] = &[
        "",
        "",
        "x",
        "1",
        "é",
        " ",
        "\n",
        ",",
        "#",
        "/*",
        "\"",
        "}",
        "{",
        "for ",
        "for = 1\n",
        "k8 = 2\n",
        "new = [1, f(2)]\n",
        " + 1",
        "<<A\n",
        "${",
    ];
    let (mut random, mut file, mut kept) =
        (fastrand::Rng::with_seed(1), parse_native(text().into(), None), 0);
    for _ in 0..600 {
        let mut text = file.text.to_string();
        let mut start = text.floor_char_boundary(random.usize(..text.len()));
        if random.bool() {
            start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        }
        let end = match random.usize(..6) {
            0 => text[start..].find('\n').map_or(start, |newline| start + newline + 1),
            1 => text.ceil_char_boundary(start + 1),
            _ => start,
        };
        text.replace_range(start..end, random.choice(INSERTED).unwrap());
        let edited = parse_native(text.as_str().into(), Some(&file));
        assert!(described(&edited) == described(&parse_native(text.as_str().into(), None)), "{text}");
        if edited.errors().next().is_none() {
            (file, kept) = (edited, kept + 1);
        }
    }
    assert!(kept > 100, "only {kept} edits were valid");
}

#[test]
fn an_edit_of_one_member_keeps_the_nodes_of_the_others() {
    let rows: String = (0..2000).map(|number| format!("  k{number} = {{ a = {number} }}\n")).collect();
    let text = format!("m = {{\n{rows}}}\n");
    let expression =
        |file: &File| -> Expression { file.chunks[0].chunk.body.attribute("m").unwrap().expression.clone() };
    let file = parse_native(text.as_str().into(), None);
    for (old, new) in [
        ("= 0 ", "= 1 "),
        ("= 900 ", "= [1, 2, 3] "),
        ("  k1999 ", "  new = 1\n  k1999 "),
        ("  k5 = { a = 5 }\n", ""),
    ] {
        let edited = expression(&parse_native(text.replace(old, new).into(), Some(&file)));
        let Expr::Object(object) = &edited[edited.root()] else { panic!("it is an object") };
        let unchanged =
            edited.unchanged_data(&expression(&file), object).into_iter().filter(|it| *it).count();
        assert!((1800..2000).contains(&unchanged), "{new}: {unchanged}");
    }
}
