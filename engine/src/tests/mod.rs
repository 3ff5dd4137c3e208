//! What cases recorded from Terraform cannot show.

mod conversion;
mod halts;
mod limits;
mod messages;
mod open;
mod printing;
mod sharing;

use tflive_syntax::{Code, ExprId, Expression, Name, parse_expression};

use crate::{
    Error, Halt, Host, Limit, Marks, Step, StepKind, Style, Type, Value, evaluate, render, traverse,
};

/// A host that notes what it is asked.
#[derive(Default)]
struct Fixture {
    /// Each reference, with its steps.
    reads: Vec<String>,
    deferred: Vec<Name>,
    by_member: bool,
    block_name: Option<Name>,
    observed: Option<ExprId>,
    observations: Vec<String>,
    ticks: usize,
}

fn spell(steps: &[Step]) -> String {
    let step = |step: &Step| match &step.kind {
        StepKind::Attribute(name) => format!(".{name}"),
        StepKind::Index(key) => format!("[{}]", line(key)),
        StepKind::Splat(each) => format!("[*{}]", spell(each)),
    };
    steps.iter().map(step).collect()
}

impl Host for Fixture {
    fn reference(&mut self, root: &Name, at: ExprId, steps: &[Step]) -> Result<Value, Halt> {
        self.reads.push(format!("{root}{}", spell(steps)));
        let value = match root.as_str() {
            "failed" => return Err(Halt::Failed),
            "cycle" => return Err(Halt::Poison),
            "beyond" => return Err(Limit::Weight.error_at(at).into()),
            "unknown" => Value::unknown(Type::Bool),
            "untyped" => Value::dynamic(),
            "secret" => Value::string("hush").with_marks(Marks::SENSITIVE),
            "map" => value("{ a = { b = [1, 2] } }"),
            "open" => Value::open([
                ("name".into(), Value::string("web")),
                ("unset".into(), Value::null()),
                ("block".into(), Value::tuple([Value::open([("size".into(), 8i64.into())])])),
            ]),
            _ => panic!("no symbol is named {root}"),
        };
        Ok(traverse(&value, steps)?)
    }

    fn looks_up_by_member(&mut self, _: &Name) -> bool {
        self.by_member
    }

    fn block_name(&mut self) -> Option<Name> {
        self.block_name.clone()
    }

    fn deferred_call(&mut self, name: &Name) {
        self.deferred.push(name.clone());
    }

    fn spend(&mut self, _: usize) -> bool {
        self.ticks += 1;
        true
    }

    fn observed(&self) -> Option<ExprId> {
        self.observed
    }

    fn observe(&mut self, value: &Value) {
        self.observations.push(line(value));
    }
}

impl Fixture {
    fn run(&mut self, source: &str) -> Result<Value, Halt> {
        let expression = parse(source);
        evaluate(&expression, expression.root(), self)
    }
}

fn parse(source: &str) -> Expression {
    parse_expression(source).expect(source).expression
}

fn run(source: &str) -> Result<Value, Halt> {
    Fixture::default().run(source)
}

fn value(source: &str) -> Value {
    run(source).expect(source)
}

fn line(value: &Value) -> String {
    render(value, Style { max_width: Some(200), ..Style::default() })
}

#[track_caller]
fn assert_shows(cases: &[(&str, &str)]) {
    for (source, shown) in cases {
        assert_eq!(line(&value(source)), *shown, "{source}");
    }
}

#[track_caller]
fn errors(source: &str) -> Vec<Error> {
    match run(source) {
        Err(Halt::Errors(errors)) => errors,
        other => panic!("{source} gave {other:?}"),
    }
}

#[track_caller]
fn codes(source: &str) -> Vec<Code> {
    errors(source).iter().map(|error| error.code).collect()
}
