//! Arguments and nested blocks against a provider's schema, or those of connections and provisioners.

use tflive_providers::{
    BlockSchema, Field, Nesting, Offer, ProviderSource, Schemas, connection_schema, provisioner_schema,
};
use tflive_syntax::{Code, Dialect, Expr, Name, Span};

use super::Checker;
use crate::configuration::decode::{unknown_field, wrong_form};
use crate::configuration::problem::Problem;
use crate::configuration::providers::{next_release_part, provider_name};
use crate::configuration::{
    Connection, Definition, Formula, Nested, NestedBlock, Part, PartName, Provisioner, Symbol,
};

const PROVISIONERS: [&str; 3] = ["file", "local-exec", "remote-exec"];

impl Checker<'_> {
    pub(super) fn against_schemas(&mut self, schemas: &Schemas) {
        let declaration = self.declaration;
        let kind = match &declaration.symbol {
            Symbol::Resource { mode, kind, .. } => Some((*mode, kind.as_str())),
            _ => None,
        };
        let source = provider_name(declaration).map(|name| self.folders[self.folder].statements.source(name));
        let newer = next_release_part(declaration).filter(|_| self.dialect == Dialect::Terraform);
        self.problems
            .extend(newer.map(|part| Problem::next_release(part.sites[0].name, "`store`", self.dialect)));
        if let Some(source) = source.as_ref().filter(|_| declaration.symbol.is_action()) {
            return self.action(source, schemas);
        }
        match (
            &declaration.symbol,
            source.and_then(|source| schemas.exact(&source, newer.is_none(), kind)).as_deref(),
        ) {
            (Symbol::Resource { kind, .. }, Some(schema)) => {
                self.arguments(kind, schema);
                let is_set = |name: &Name| declaration.part(&PartName::Argument(name.clone())).is_some();
                self.required(kind, schema, declaration.header, is_set);
                for (name, span) in declaration.meta.iter().flat_map(|meta| &meta.ignored) {
                    self.field_of(kind, schema, name, *span, false);
                }
            }
            // What a provider requires may also come from the environment.
            (Symbol::Provider(provider), Some(schema)) => self.arguments(&provider.name, schema),
            _ => {}
        }
        self.provisioning();
    }

    fn action(&mut self, source: &ProviderSource, schemas: &Schemas) {
        let declaration = self.declaration;
        let kind = declaration.symbol.name().split('.').next().unwrap_or_default();
        match schemas.action(source, kind) {
            Offer::Unknown => {}
            Offer::Absent => {
                let summary = format!("the provider `{source}` has no action `{kind}`");
                self.report(Problem::new(Code::UnknownBlock, declaration.header, summary));
            }
            Offer::Present(schema) => {
                self.arguments(kind, &schema);
                let is_set = |name: &Name| declaration.part(&PartName::Argument(name.clone())).is_some();
                self.required(kind, &schema, declaration.header, is_set);
            }
        }
    }

    /// The names of the providers' functions, and how many arguments they take.
    pub(super) fn provider_functions(&mut self, schemas: &Schemas) {
        let parts = self.declaration.parts.iter().filter(|_| schemas.has_files());
        for Nested { part, formula, .. } in parts.flat_map(Part::formulas) {
            for (id, node) in formula.expression.computed_nodes() {
                let Expr::Call(call) = node else { continue };
                let Some((provider, name)) =
                    call.name.strip_prefix("provider::").and_then(|it| it.split_once("::"))
                else {
                    continue;
                };
                let source = self.folders[self.folder].statements.source(provider);
                let (code, summary) = match schemas.argument_counts(&source, name) {
                    Offer::Absent => (
                        Code::UndeclaredFunction,
                        format!("the provider `{source}` has no function `{name}`"),
                    ),
                    Offer::Present(counts) if !call.expands && !counts.contains(&call.arguments.len()) => {
                        let least = if counts.start() == counts.end() { "" } else { "at least " };
                        (
                            Code::ArgumentCount,
                            format!("the number of arguments of `{name}` is {least}{}", counts.start()),
                        )
                    }
                    _ => continue,
                };
                self.report(Problem::new(code, part.span(formula.site, id), summary));
            }
        }
    }

    fn arguments(&mut self, owner: &str, schema: &BlockSchema) {
        for (name, part) in self.declaration.arguments() {
            self.field(owner, schema, name, &part.definition, part);
        }
    }

    fn field_of<'s>(
        &mut self,
        owner: &str,
        schema: &'s BlockSchema,
        name: &str,
        span: Span,
        is_block: bool,
    ) -> Option<&'s Field> {
        let field = schema.field(name);
        if field.is_none() {
            let problem = unknown_field(&format!("`{owner}`"), name, span, is_block);
            self.report(problem.suggest(name, schema.fields.iter().map(|(name, _)| name.as_str())));
        }
        field
    }

    fn field(&mut self, owner: &str, schema: &BlockSchema, name: &str, definition: &Definition, part: &Part) {
        match definition {
            Definition::Formula(formula) => self.argument(owner, schema, name, formula, part),
            Definition::Blocks(blocks) => self.blocks(owner, schema, name, blocks, part),
            _ => {}
        }
    }

    fn argument(&mut self, owner: &str, schema: &BlockSchema, name: &str, formula: &Formula, part: &Part) {
        let span = part.site(formula.site).name;
        // Null may be given to any argument, and modules do pass it on to computed ones.
        let is_never_null = matches!(
            formula.expression[formula.expression.root()],
            Expr::Bool(_)
                | Expr::Int(_)
                | Expr::Number(_)
                | Expr::String(_)
                | Expr::Template(_)
                | Expr::Tuple(_)
                | Expr::Object(_)
        );
        match self.field_of(owner, schema, name, span, false) {
            Some(Field::Blocks(_)) if !formula.from_json => self.report(wrong_form(name, span, false)),
            Some(Field::Attribute(attribute))
                if !attribute.required && !attribute.optional && is_never_null =>
            {
                let summary = format!("`{name}` is computed by the provider, so it cannot be set");
                self.report(Problem::new(Code::ComputedArgument, span, summary));
            }
            _ => {}
        }
    }

    fn blocks(&mut self, owner: &str, schema: &BlockSchema, name: &str, blocks: &[NestedBlock], part: &Part) {
        let span = |block: &NestedBlock| part.site(block.site).name;
        let Some(field) = self.field_of(owner, schema, name, span(&blocks[0]), true) else { return };
        let Some(inner) = field.block_schema() else {
            return self.report(wrong_form(name, span(&blocks[0]), true));
        };
        let nested = match field {
            Field::Blocks(nested) => Some(nested),
            Field::Attribute(_) => None,
        };
        let labels = usize::from(nested.is_some_and(|nested| nested.nesting == Nesting::Map));
        for block in blocks {
            if block.dynamic.is_none() && block.labels.len() != labels {
                let summary = format!(
                    "every `{name}` block takes {}",
                    if labels == 0 { "no labels" } else { "one label" }
                );
                self.report(Problem::new(Code::WrongLabels, span(block), summary));
            }
            for (field, definition) in &block.fields {
                self.field(name, &inner, field, definition, part);
            }
            let is_set = |field: &Name| block.fields.binary_search_by(|(name, _)| name.cmp(field)).is_ok();
            self.required(name, &inner, span(block), is_set);
        }
        let Some(nested) = nested else { return };
        let most =
            if matches!(nested.nesting, Nesting::Single | Nesting::Group) { 1 } else { nested.max_items };
        let mut written = blocks.iter().filter(|block| block.dynamic.is_none());
        // Equal members of a set count once, which only evaluation can tell.
        if let Some(extra) = written.clone().nth(most).filter(|_| most > 0 && nested.nesting != Nesting::Set)
        {
            self.report(Problem::new(
                Code::BlockCount,
                span(extra),
                format!("`{owner}` takes at most {most} of the block `{name}`"),
            ));
        } else if blocks.len() < nested.min_items && written.nth(blocks.len() - 1).is_some() {
            let summary = format!("`{owner}` needs at least {} `{name}` blocks", nested.min_items);
            self.report(Problem::new(Code::BlockCount, span(&blocks[0]), summary));
        }
    }

    fn required(&mut self, owner: &str, schema: &BlockSchema, span: Span, is_set: impl Fn(&Name) -> bool) {
        for (name, field) in &schema.fields {
            match field {
                Field::Attribute(attribute) if attribute.required && !is_set(name) => {
                    self.report(Problem::new(
                        Code::MissingArgument,
                        span,
                        format!("`{owner}` needs the argument `{name}`"),
                    ));
                }
                Field::Blocks(nested) if nested.min_items > 0 && !is_set(name) => {
                    self.report(Problem::new(
                        Code::MissingBlock,
                        span,
                        format!("`{owner}` needs the block `{name}`"),
                    ));
                }
                _ => {}
            }
        }
    }

    fn provisioning(&mut self) {
        let shared = self.declaration.part(&PartName::Connection);
        let provisioners = self.declaration.part(&PartName::Provisioners);
        if let Some((part, Definition::Connection(connection))) = shared.map(|part| (part, &*part.definition))
        {
            let reported = self.problems.len();
            self.connection(connection, part, provisioners.is_some());
            self.excuse_unused_connection(reported);
        }
        let Some((part, Definition::Provisioners(all))) = provisioners.map(|part| (part, &*part.definition))
        else {
            return;
        };
        for provisioner in all {
            let Provisioner::Block { site, kind, arguments, connection, .. } = provisioner else { continue };
            let span = part.site(*site).name;
            match provisioner_schema(kind) {
                Some(schema) => {
                    arguments
                        .iter()
                        .for_each(|(name, formula)| self.argument(kind, schema, name, formula, part));
                    self.required(kind, schema, span, |wanted| {
                        arguments.iter().any(|(name, _)| name == wanted)
                    });
                }
                None => {
                    let summary = format!("there is no provisioner `{}`", kind.escape_debug());
                    self.report(
                        Problem::new(Code::UnknownProvisioner, span, summary).suggest(kind, PROVISIONERS),
                    );
                }
            }
            connection.iter().for_each(|connection| self.connection(connection, part, shared.is_none()));
        }
    }

    fn connection(&mut self, connection: &Connection, part: &Part, needs_host: bool) {
        let Connection::Block { site, inherit, arguments } = connection else { return };
        for (name, formula) in arguments {
            self.argument("connection", connection_schema(), name, formula, part);
        }
        if needs_host && inherit.is_none() && !arguments.iter().any(|(name, _)| name == "host") {
            let summary = "`connection` needs the argument `host`";
            self.report(Problem::new(Code::MissingArgument, part.site(*site).name, summary));
        }
    }
}
