//! What a user could supply to see more.

use tflive_queries::{Need as Found, View};

/// Something that would make more values known if it were supplied.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// A root variable with no value and no default.
    #[non_exhaustive]
    Variable {
        /// Its name.
        name: String,
    },
    /// A module that `terraform get` would install.
    #[non_exhaustive]
    Module {
        /// The address of its call, without instance keys.
        address: String,
    },
    /// The result of a data source that Terraform would read while planning.
    #[non_exhaustive]
    Data {
        /// Its type, such as `aws_region`.
        kind: String,
        /// The attribute that is used, or `None` if the whole object is.
        attribute: Option<String>,
        /// The attribute's type in Terraform's notation, if a schema gives it.
        type_name: Option<String>,
    },
}

impl Need {
    /// A `mock_data` block for each type of data source among these, each after an empty line. An attribute is a
    /// comment until it is filled in, so that the text as pasted invents no value.
    pub fn mocks(needs: &[Self]) -> String {
        let mut blocks = Vec::<(&str, String)>::new();
        for need in needs {
            let Self::Data { kind, attribute, type_name } = need else { continue };
            let type_name =
                type_name.as_ref().filter(|name| name.len() <= 40).map(|name| format!(" <{name}>"));
            let line =
                attribute.as_ref().map(|name| format!("    # {name} ={}\n", type_name.unwrap_or_default()));
            match blocks.iter_mut().find(|(known, _)| known == kind) {
                Some((_, lines)) => lines.extend(line),
                None => blocks.push((kind, line.unwrap_or_default())),
            }
        }
        blocks
            .iter()
            .map(|(kind, lines)| format!("\nmock_data \"{kind}\" {{\n  defaults = {{\n{lines}  }}\n}}\n"))
            .collect()
    }

    pub(crate) fn all(view: &View) -> Vec<Self> {
        let need = |found| match found {
            Found::Variable(name) => Self::Variable { name: name.into() },
            Found::Module(address) => Self::Module { address },
            Found::Data { kind, attribute } => Self::Data {
                type_name: attribute
                    .as_ref()
                    .and_then(|name| view.data_attribute_type(&kind, name))
                    .map(|ty| ty.to_string()),
                kind: kind.into(),
                attribute: attribute.map(Into::into),
            },
        };
        view.needs().into_iter().map(need).collect()
    }
}
