//! The values that a mocked provider, and `random`, make up in a test.
//!
//! Their characters mean nothing. Two *worlds* make them up in ways as unlike as possible, and a verdict counts only
//! if it is the same in both.

use std::hash::{DefaultHasher, Hash, Hasher};

use tflive_engine::{Type, Value, convert};
use tflive_syntax::Name;

use crate::{BlockSchema, Field};

/// How a mock's strings start in each world, which tells them from written ones.
const MARKERS: [&str; 2] = ["zqx", "097"];
const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";

/// A repeatable source of strings for one object.
pub struct Inventor {
    is_second_world: bool,
    hasher: DefaultHasher,
    /// It has made up a string.
    pub has_invented: bool,
}

/// Whether a string has a part that a mock has made up.
pub fn is_invented(text: &str) -> bool {
    MARKERS.iter().any(|marker| {
        text.match_indices(marker)
            .any(|(at, _)| text[at..].bytes().take(8).filter(u8::is_ascii_alphanumeric).count() == 8)
    })
}

impl Inventor {
    pub fn new(is_second_world: bool, subject: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        subject.hash(&mut hasher);
        Self { is_second_world, hasher, has_invented: false }
    }

    fn letters(&mut self, alphabet: &str, length: usize) -> String {
        let alphabet = Vec::from_iter(alphabet.chars());
        self.has_invented = true;
        let letter = |_| {
            self.hasher.write_u8(u8::from(self.is_second_world));
            alphabet[self.hasher.finish() as usize % alphabet.len()]
        };
        (0..length).map(letter).collect()
    }

    fn either<T>(&self, first: T, second: T) -> T {
        if self.is_second_world { second } else { first }
    }

    fn word(&mut self) -> Value {
        Value::string(
            self.either(MARKERS[0], MARKERS[1]).to_owned() + &self.letters(self.either(LOWER, DIGITS), 5),
        )
    }

    fn hex(&mut self, length: usize) -> String {
        self.letters(self.either("abcdef", DIGITS), length)
    }

    pub fn uuid(&mut self) -> Value {
        Value::string([8, 4, 4, 4, 12].map(|length| self.hex(length)).join("-"))
    }

    /// An object of the computed attributes that `configured` leaves unset, at every depth. Fails with the name of an
    /// attribute whose given value does not fit.
    pub fn fill(&mut self, schema: &BlockSchema, configured: &Value, given: &Value) -> Result<Value, Name> {
        let mut filled = Vec::new();
        for (name, field) in &schema.fields {
            let (own, given) = (configured.get(name).filter(|it| !it.is_null()), given.get(name));
            let value = match (field, field.nested(), own) {
                (Field::Attribute(attribute), nested, None) if attribute.computed => match (given, nested) {
                    (Some(_), Some(_)) if attribute.ty.element().is_some() => self.of_type(&attribute.ty),
                    (Some(given), _) => convert(&self.completed(given, &attribute.ty), &attribute.ty)
                        .map_err(|_| name.clone())?,
                    (None, _) => self.of_type(&attribute.ty),
                },
                // One object serves every block, so all its computed attributes are filled.
                (_, Some(nested), Some(_)) => self.fill(
                    &nested.block,
                    &nested_shape(own),
                    given.filter(|it| it.entries().is_some()).unwrap_or(&Value::null()),
                )?,
                _ => continue,
            };
            filled.push((name.clone(), value));
        }
        Ok(Value::object(filled))
    }

    fn of_type(&mut self, ty: &Type) -> Value {
        match ty {
            Type::String => self.word(),
            Type::Number => 0_i64.into(),
            Type::Bool => false.into(),
            Type::List(element) => Value::list(Type::clone(element), []),
            Type::Set(element) => Value::set(Type::clone(element), []),
            Type::Map(element) => Value::map(Type::clone(element), []),
            Type::Object(attributes) => Value::object(Vec::from_iter(
                attributes.iter().map(|(name, ty)| (name.clone(), self.of_type(ty))),
            )),
            Type::Tuple(items) => Value::tuple(Vec::from_iter(items.iter().map(|ty| self.of_type(ty)))),
            Type::Dynamic => Value::null(),
        }
    }

    /// With the attributes that its objects lack.
    fn completed(&mut self, given: &Value, ty: &Type) -> Value {
        match (ty, ty.element(), given.items(), given.entries()) {
            (Type::Object(attributes), .., Some(_)) => {
                let member = |(name, ty): &(Name, Type)| match given.get(name) {
                    Some(own) => (name.clone(), self.completed(own, ty)),
                    None => (name.clone(), self.of_type(ty)),
                };
                Value::object(Vec::from_iter(attributes.iter().map(member)))
            }
            (_, Some(element), Some(items), _) => {
                Value::tuple(Vec::from_iter(items.iter().map(|it| self.completed(it, element))))
            }
            (_, Some(element), _, Some(entries)) => Value::object(Vec::from_iter(
                entries.iter().map(|(key, it)| (key.clone(), self.completed(it, element))),
            )),
            _ => given.clone(),
        }
    }

    /// What a provider that needs nothing outside gives an object: its defaults, and once `is_created` its results.
    /// `None` for a type that is not built in.
    pub fn local(&mut self, kind: &str, configured: &Value, is_created: bool) -> Option<Value> {
        let get = |name: &str, ty: Type| {
            configured.get(name).filter(|it| !it.is_null()).and_then(|it| convert(it, &ty).ok())
        };
        let number = |name: &str| get(name, Type::Number).and_then(|it| it.as_i64());
        let text = |name: &str| get(name, Type::String).and_then(|it| it.as_str().map(str::to_owned));
        let is_on = |name: &str| get(name, Type::Bool).and_then(|it| it.as_bool()) != Some(false);
        let length = |name: &str| number(name).filter(|it| (1..=10_000).contains(it)).map(|it| it as usize);
        let is_created = is_created && configured.is_wholly_known();
        let mut values: Vec<(&str, Value)> = Vec::new();
        match kind {
            "random_string" | "random_password" => {
                let has_digits = is_on("numeric") && is_on("number");
                values.extend(["lower", "upper", "special"].map(|name| (name, true.into())));
                values.extend(["numeric", "number"].map(|name| (name, has_digits.into())));
                values.extend(
                    ["min_lower", "min_upper", "min_numeric", "min_special"].map(|name| (name, 0_i64.into())),
                );
                if is_created {
                    let special = text("override_special")
                        .filter(|it| !it.is_empty())
                        .unwrap_or("!@#$%&*()-_=+[]{}<>:?".to_owned());
                    let classes =
                        [("lower", LOWER), ("upper", UPPER), ("numeric", DIGITS), ("special", &special)];
                    let required = classes
                        .map(|(name, class)| self.letters(class, length(&format!("min_{name}")).unwrap_or(0)))
                        .concat();
                    let allowed = Vec::from_iter(
                        classes
                            .iter()
                            .filter(|(name, _)| is_on(name) && (*name != "numeric" || has_digits))
                            .map(|it| it.1),
                    );
                    // The second world starts with the last class, and has every one.
                    let mut result = required;
                    for position in result.chars().count()..length("length")? {
                        result += &self.letters(
                            self.either(allowed.first()?, allowed.iter().rev().cycle().nth(position)?),
                            1,
                        );
                    }
                    values.extend([
                        ("result", Value::string(&result)),
                        ("id", Value::string(if kind == "random_string" { &result } else { "none" })),
                    ]);
                }
            }
            "random_pet" => {
                values.extend([("length", 2_i64.into()), ("separator", Value::string("-"))]);
                let words =
                    (0..length("length").unwrap_or(2)).map(|_| self.letters(LOWER, self.either(4, 9)));
                let name = Vec::from_iter(text("prefix").into_iter().chain(words))
                    .join(&text("separator").unwrap_or("-".to_owned()));
                values.extend(is_created.then(|| ("id", Value::string(name))));
            }
            "random_id" if is_created => {
                let (prefix, bytes) = (text("prefix").unwrap_or_default(), length("byte_length")?);
                let encoded = self.letters(self.either(LOWER, "0123456789ABCDEF-_"), (bytes * 4).div_ceil(3));
                values.extend(
                    [
                        ("hex", prefix.clone() + &self.hex(2 * bytes)),
                        ("b64_url", prefix + &encoded),
                        ("id", encoded),
                    ]
                    .map(|(name, it)| (name, Value::string(it))),
                );
            }
            "random_integer" if is_created => {
                self.has_invented = true;
                let result = number(self.either("min", "max"))?;
                values.extend([("result", result.into()), ("id", Value::string(result.to_string()))]);
            }
            "random_uuid" if is_created => {
                let result = self.uuid();
                values.extend([("result", result.clone()), ("id", result)]);
            }
            "null_resource" if is_created => {
                values.push(("id", Value::string(self.letters("123456789", self.either(19, 17)))))
            }
            "random_id" | "random_integer" | "random_uuid" | "random_shuffle" | "random_bytes"
            | "null_resource" => {}
            _ => return None,
        }
        Some(Value::object(values.into_iter().map(|(name, value)| (name.into(), value))))
    }
}

/// The nested blocks that any of some blocks has.
fn nested_shape(blocks: Option<&Value>) -> Value {
    let objects = blocks.into_iter().flat_map(|it| it.items().unwrap_or(std::slice::from_ref(it)));
    let members = objects.flat_map(|it| it.entries().unwrap_or_default());
    let inner = members
        .filter(|(_, it)| it.items().is_some_and(|items| items.iter().any(|it| it.entries().is_some())));
    let mut merged = std::collections::BTreeMap::<_, Vec<_>>::new();
    inner.for_each(|(name, it)| {
        merged.entry(name.clone()).or_default().extend_from_slice(it.items().unwrap_or_default())
    });
    Value::object(merged.into_iter().map(|(name, items)| (name, Value::tuple(items))))
}
