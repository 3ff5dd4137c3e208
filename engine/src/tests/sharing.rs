//! A map that shares the members of a large one is the same value as one that is built whole.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use tflive_syntax::{ExprId, Name, parse_expression};

use super::value;
use crate::{Constraint, Halt, Host, Marks, Memo, Step, Value, evaluate, traverse};

struct Maps(Option<Memo>, Value);

impl Host for Maps {
    fn reference(&mut self, root: &Name, _: ExprId, steps: &[Step]) -> Result<Value, Halt> {
        Ok(traverse(self.1.get(root).unwrap(), steps)?)
    }

    fn memo(&self) -> Option<&Memo> {
        self.0.as_ref()
    }
}

const PARTS: &[&str] = &[
    "large",
    "other",
    "tomap(large)",
    "mixed",
    "{}",
    "null",
    "{ a = \"new\", z = 1 }",
    "{ k1 = \"replaced\" }",
    "{ k2 = \"2\", K3 = \"twin\" }",
    "tomap({ k35 = \"typed\" })",
    "{ deep = 1, hidden = \"\", later = \"\" }",
    "{ k4 = [[unknown]], more = secret }",
];

const USES: &[&str] = &[
    "MAP",
    "merge(MAP, { k1 = \"1\", y = \"again\" })",
    "merge({ k1 = \"first\", b = \"\" }, MAP, other)",
    "[keys(MAP), length(MAP), lookup(MAP, \"k1\", \"\"), MAP == large, jsonencode(MAP)]",
    "{ for key, member in MAP : \"<${key}>\" => member }",
    "{ for key, member in MAP : lower(key) => member }",
    "{ for key, member in MAP : member => key if key != \"k7\" }",
    "{ for key, member in MAP : \"k\" => member... }",
    "[for n in [1, 2] : { for key, member in MAP : key => n }]",
];

#[test]
fn sharing_changes_no_result() {
    let numbered =
        |range: std::ops::Range<usize>| range.map(|n| (format!("k{n}").into(), Value::string(n.to_string())));
    let secret = Value::string("hush").with_marks(Marks::SENSITIVE);
    let odd = [("deep", value("[[1]]")), ("hidden", secret.clone()), ("later", Value::dynamic())];
    let names = Value::object([
        ("large".into(), Value::object(numbered(0..40))),
        ("other".into(), Value::object(numbered(30..70))),
        ("mixed".into(), Value::object(numbered(0..40).chain(odd.map(|(key, it)| (key.into(), it))))),
        ("secret".into(), secret),
        ("unknown".into(), Value::dynamic()),
    ]);
    let (mut sharing, mut plain) = (Maps(Some(Memo::default()), names.clone()), Maps(None, names));
    let constraints = ["map(string)", "map(number)", "map(any)"]
        .map(|ty| Constraint::parse(&parse_expression(ty).unwrap().expression).unwrap());
    let mut with_base = 0;
    for (first, second) in PARTS.iter().flat_map(|first| PARTS.iter().map(move |second| (first, second))) {
        for text in USES.iter().map(|usage| usage.replace("MAP", &format!("merge({first}, {second})"))) {
            let expression = parse_expression(&text).unwrap().expression;
            let [shared, whole] =
                [&mut sharing, &mut plain].map(|host| evaluate(&expression, expression.root(), host));
            assert_eq!(shared, whole, "{text}");
            let (Ok(shared), Ok(whole)) = (shared, whole) else { continue };
            assert_eq!(FxBuildHasher.hash_one(&shared), FxBuildHasher.hash_one(&whole), "{text}");
            with_base += usize::from(shared.layers().is_some());
            for constraint in &constraints {
                let converted = constraint.apply_sharing(&shared, sharing.0.as_ref().unwrap(), &mut 0);
                assert_eq!(converted, constraint.apply(&whole), "{text}");
            }
        }
    }
    assert!(with_base > 100, "only {with_base} results share a base");
}
