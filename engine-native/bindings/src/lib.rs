//! Writes the service's Java types from the Rust ones: `Command`, `Reply`, and `Format` for labels and settings.
//!
//! | Rust | Java |
//! | --- | --- |
//! | A struct | A record |
//! | An enum without data | An enum |
//! | `Command` | A sealed interface, with a record for each variant |
//! | Another enum with a tag | One record with the tag and every variant's fields, and a constant for each variant |
//! | An enum without a tag | A record of which at most one field is set |
//!
//! A type implements the interface of its name in the service's `Derived.java`, if there is one.

mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use heck::ToShoutySnakeCase;
use source::{Definition, Field, Shape, Variant};
use syn::{GenericArgument, PathArguments, Type};

const CLASSES: [&str; 3] = ["Command", "Reply", "Format"];
const COLUMNS: usize = 120;
/// The service passes these on unread, or takes them as text so that it can word a refusal itself.
const STAND_INS: [(&str, &str); 6] = [
    ("Fingerprint", "JsonNode"),
    ("Ranges", "JsonNode"),
    ("SyncState", "JsonNode"),
    ("IoType", "String"),
    ("RaidLevel", "String"),
    ("str", "String"),
];
const NEW_NAMES: [(&str, &str); 3] = [("Mode", "CacheMode"), ("new", "replacement"), ("import", "imports")];
const IMPORTS: [&str; 10] = [
    "com.fasterxml.jackson.annotation.JsonCreator",
    "com.fasterxml.jackson.annotation.JsonInclude",
    "com.fasterxml.jackson.annotation.JsonProperty",
    "java.math.BigInteger",
    "java.util.List",
    "java.util.Objects",
    "java.util.UUID",
    "javax.annotation.processing.Generated",
    "org.jspecify.annotations.Nullable",
    "tools.jackson.databind.JsonNode",
];

fn java_name(name: &str) -> &str {
    NEW_NAMES.iter().find(|(old, _)| *old == name).map_or(name, |(_, new)| new)
}

/// The last name of a type's path, and its argument.
fn outer(rust_type: &Type) -> (String, Option<&Type>) {
    match rust_type {
        Type::Reference(reference) => outer(&reference.elem),
        Type::Array(array) => ("Array".into(), Some(&array.elem)),
        Type::Path(path) => {
            let last = path.path.segments.last().expect("a name");
            let argument = match &last.arguments {
                PathArguments::AngleBracketed(list) => list.args.first(),
                _ => None,
            };
            let inner = argument.and_then(|it| if let GenericArgument::Type(it) = it { Some(it) } else { None });
            (last.ident.to_string(), inner)
        }
        _ => panic!("teach this generator that kind of type"),
    }
}

/// Breaks the items over lines.
fn wrapped(head: &str, items: &[String], tail: &str) -> String {
    let mut text = format!("    {head}");
    for (place, item) in items.iter().enumerate() {
        let item = if place + 1 < items.len() { format!("{item},") } else { format!("{item}{tail}") };
        let column = text.len() - text.rfind('\n').map_or(0, |at| at + 1);
        text += if column + item.len() >= COLUMNS { "\n            " } else { [" ", ""][usize::from(place == 0)] };
        text += &item;
    }
    if items.is_empty() { text + tail } else { text }
}

struct Generator<'a> {
    definitions: &'a BTreeMap<String, Definition>,
    derived: String,
    /// The types of `Format` that have been met, and the class that is being written.
    wanted: BTreeSet<String>,
    class: &'static str,
}

impl Generator<'_> {
    fn java_type(&mut self, rust_type: &Type, is_boxed: bool) -> String {
        let (name, inner) = outer(rust_type);
        let primitive = |plain: &str, boxed: &str| if is_boxed { boxed } else { plain }.to_owned();
        match (name.as_str(), inner) {
            ("Option", Some(inner)) => self.java_type(inner, true),
            ("Arc", Some(inner)) => self.java_type(inner, is_boxed),
            // Such words are sets of bits, and may not fit a long.
            ("Array", Some(inner)) if outer(inner).0 == "u64" => "List<BigInteger>".into(),
            ("Vec" | "Array", Some(inner)) => format!("List<{}>", self.java_type(inner, true)),
            ("bool", _) => primitive("boolean", "Boolean"),
            ("u8" | "u16" | "u32" | "usize", _) => primitive("int", "Integer"),
            ("u64", _) => primitive("long", "Long"),
            ("f64", _) => primitive("double", "Double"),
            ("String", _) => name,
            _ if name == "Uuid" || name.ends_with("Id") => "UUID".into(),
            _ => match STAND_INS.iter().find(|(own, _)| *own == name) {
                Some((_, stand_in)) => (*stand_in).into(),
                None => {
                    let class = self.definitions.get(&name).unwrap_or_else(|| panic!("{name} is not known")).class;
                    self.wanted.insert(name.clone());
                    if class == self.class { java_name(&name).into() } else { format!("{class}.{}", java_name(&name)) }
                }
            },
        }
    }

    /// What stands for a field that is absent, if Java has a word for it.
    fn default_of(&mut self, field: &Field) -> Option<String> {
        let name = field.has_default.then(|| outer(&field.rust_type).0)?;
        match (name.as_str(), self.definitions.get(&name).map(|it| &it.shape)) {
            ("bool", _) => Some("false".into()),
            ("Vec", _) => Some("List.of()".into()),
            (_, Some(Shape::Enum { variants, .. })) if STAND_INS.iter().all(|(own, _)| *own != name) => {
                let constant = variants.iter().find(|variant| variant.is_default)?.rust_name.to_shouty_snake_case();
                Some(format!("{}.{constant}", self.java_type(&field.rust_type, true)))
            }
            _ => None,
        }
    }

    fn component(&mut self, field: &Field, may_be_absent: bool) -> String {
        let may_be_null = may_be_absent
            || outer(&field.rust_type).0 == "Option"
            || (field.has_default && self.default_of(field).is_none());
        let (name, java_type) =
            (java_name(&field.name), self.java_type(&field.rust_type, may_be_null || field.has_default));
        let renamed = if name == field.name { String::new() } else { format!("@JsonProperty(\"{}\") ", field.name) };
        let (class, simple) =
            java_type.split_at(if java_type.contains('<') { 0 } else { java_type.find('.').map_or(0, |at| at + 1) });
        format!("{renamed}{class}{}{simple} {name}", if may_be_null { "@Nullable " } else { "" })
    }

    fn record(
        &mut self,
        name: &str,
        fields: &[&Field],
        mut components: Vec<String>,
        mut body: String,
        is_command: bool,
    ) -> String {
        let mut defaults = String::new();
        for field in fields {
            components.push(self.component(field, false));
            if let (Some(value), name) = (self.default_of(field), java_name(&field.name)) {
                defaults += &format!("            {name} = Objects.requireNonNullElse({name}, {value});\n");
            }
        }
        if !defaults.is_empty() {
            body += &format!("        public {name} {{\n{defaults}        }}\n");
        }
        let implements = if is_command { " implements Command".into() } else { self.implements(name) };
        let body = if body.is_empty() { body } else { format!("\n{body}    ") };
        wrapped(&format!("record {name}("), &components, &format!("){implements} {{")) + &body + "}\n"
    }

    fn implements(&self, name: &str) -> String {
        if self.derived.contains(&format!("interface {name} {{")) {
            format!(" implements Derived.{name}")
        } else {
            String::new()
        }
    }

    fn union(&mut self, name: &str, tag: Option<&String>, variants: &[Variant]) -> String {
        let mut components: Vec<_> = tag.iter().map(|tag| format!("String {tag}")).collect();
        for field in variants.iter().flat_map(|variant| &variant.fields) {
            let component = self.component(field, true);
            components.extend((!components.contains(&component)).then_some(component));
        }
        let constant = |it: &Variant| {
            format!("        public static final String {} = \"{}\";\n", it.rust_name.to_shouty_snake_case(), it.name)
        };
        let body = match tag {
            Some(_) => variants.iter().map(constant).collect(),
            None if variants.iter().all(|variant| !variant.fields.is_empty()) => String::new(),
            None => format!(
                "        @JsonCreator(mode = JsonCreator.Mode.PROPERTIES)\n        public {name} {{}}\n\n        \
                 @JsonCreator(mode = JsonCreator.Mode.DELEGATING)\n        static {name} withoutData(String word) {{\n            \
                 return new {name}({});\n        }}\n",
                vec!["null"; components.len()].join(", ")
            ),
        };
        self.record(name, &[], components, body, false)
    }

    fn declaration(&mut self, rust_name: &str) -> String {
        let (all, name) = (self.definitions, java_name(rust_name));
        let definition = &all[rust_name];
        let text = match &definition.shape {
            Shape::Struct(fields) => {
                let mut flat = Vec::new();
                for field in fields {
                    match all.get(&outer(&field.rust_type).0).map(|it| &it.shape) {
                        Some(Shape::Struct(own)) if field.is_flattened => flat.extend(own),
                        _ => flat.push(field),
                    }
                }
                self.record(name, &flat, Vec::new(), String::new(), false)
            }
            Shape::Enum { tag, variants } if name == "Command" => {
                let method = format!(
                    "    @JsonProperty(\"{}\")\n    default String command() {{\n        String name = getClass().getSimpleName();\n        \
                     return Character.toLowerCase(name.charAt(0)) + name.substring(1);\n    }}\n\n",
                    tag.as_ref().expect("a tag")
                );
                let record = |it: &Variant| {
                    self.record(&it.rust_name, &it.fields.iter().collect::<Vec<_>>(), Vec::new(), String::new(), true)
                };
                return method + &variants.iter().map(record).collect::<String>();
            }
            Shape::Enum { variants, .. } if variants.iter().all(|variant| variant.fields.is_empty()) => {
                let constant =
                    |it: &Variant| format!("@JsonProperty(\"{}\") {}", it.name, it.rust_name.to_shouty_snake_case());
                let head = format!("enum {name}{} {{ ", self.implements(name));
                return wrapped(&head, &variants.iter().map(constant).collect::<Vec<_>>(), " }\n");
            }
            Shape::Enum { tag, variants } => self.union(name, tag.as_ref(), variants),
        };
        let omits_nulls = definition.is_read_by_engine && text.contains("@Nullable");
        if omits_nulls { format!("    @JsonInclude(JsonInclude.Include.NON_NULL)\n{text}") } else { text }
    }
}

fn read(workspace: &Path) -> BTreeMap<String, Definition> {
    let mut all = BTreeMap::new();
    for (folder, usual) in [("engine/src/protocol", "Reply"), ("format/src", "Format")] {
        for file in
            std::fs::read_dir(workspace.join(folder)).expect("a folder").map(|entry| entry.expect("a file").path())
        {
            let class = if file.ends_with("command.rs") { "Command" } else { usual };
            for (name, definition) in file.is_file().then(|| source::definitions(&file, class)).into_iter().flatten() {
                assert!(all.insert(name.clone(), definition).is_none(), "two types are named {name}");
            }
        }
    }
    all
}

/// Each class's name and source. `derived` is the text of `Derived.java`.
pub fn generate(workspace: &Path, derived: String) -> Vec<(&'static str, String)> {
    let all = read(workspace);
    let wanted = all.iter().filter(|(_, it)| it.class != "Format").map(|(name, _)| name.clone()).collect();
    let mut generator = Generator { definitions: &all, derived, wanted, class: "" };
    let source = |class: &'static str| {
        generator.class = class;
        let mut declarations = BTreeMap::new();
        while let Some(name) =
            generator.wanted.iter().find(|name| all[*name].class == class && !declarations.contains_key(*name)).cloned()
        {
            let text = generator.declaration(&name);
            declarations.insert(name, text);
        }
        let kind = if class == "Command" { "sealed interface" } else { "interface" };
        let body = declarations.into_values().collect::<Vec<_>>().join("\n");
        let text = format!("@Generated(\"engine-native/bindings\")\npublic {kind} {class} {{\n{body}}}\n");
        let used = IMPORTS.iter().filter(|path| path.rsplit('.').next().is_some_and(|name| text.contains(name)));
        let imports: String = used.map(|path| format!("import {path};\n")).collect();
        (
            class,
            format!(
                "package io.hotblock.engine;\n\n{imports}\n/** Do not edit. The Rust types of the same names explain the fields. */\n{text}"
            ),
        )
    };
    CLASSES.map(source).into()
}
