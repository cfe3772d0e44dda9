//! Reads the types that serde sends, and what its attributes say of their JSON.

use std::collections::BTreeMap;
use std::path::Path;

use heck::{ToKebabCase, ToLowerCamelCase};
use syn::{Attribute, Fields, Item, LitStr, Type};

pub struct Field {
    /// In JSON.
    pub name: String,
    pub rust_type: Type,
    pub has_default: bool,
    pub is_flattened: bool,
}

pub struct Variant {
    pub rust_name: String,
    /// In JSON.
    pub name: String,
    /// A variant with one unnamed field has it under the variant's name.
    pub fields: Vec<Field>,
    pub is_default: bool,
}

pub enum Shape {
    Struct(Vec<Field>),
    /// With a `tag`, that field names the variant.
    Enum {
        tag: Option<String>,
        variants: Vec<Variant>,
    },
}

pub struct Definition {
    /// The Java class that it is nested in.
    pub class: &'static str,
    pub shape: Shape,
    pub is_read_by_engine: bool,
}

/// It panics at one that would change the JSON in a way that it does not know.
fn serde_options(attributes: &[Attribute]) -> BTreeMap<String, String> {
    const KNOWN: [&str; 7] =
        ["default", "deny_unknown_fields", "flatten", "rename_all", "rename_all_fields", "skip_serializing_if", "tag"];
    let mut options = BTreeMap::new();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("serde")) {
        let parsed = attribute.parse_nested_meta(|meta| {
            let name = meta.path.require_ident()?.to_string();
            assert!(KNOWN.contains(&name.as_str()), "teach this generator serde's `{name}`");
            let value = meta.value().and_then(|value| value.parse::<LitStr>());
            options.insert(name, value.map(|text| text.value()).unwrap_or_default());
            Ok(())
        });
        parsed.expect("serde's attributes");
    }
    options
}

fn derives(attributes: &[Attribute], name: &str) -> bool {
    let lists = attributes.iter().filter(|attribute| attribute.path().is_ident("derive"));
    lists.filter_map(|attribute| attribute.meta.require_list().ok()).any(|list| list.tokens.to_string().contains(name))
}

fn cased(name: &str, rule: Option<&String>) -> String {
    match rule.map(String::as_str) {
        None => name.into(),
        Some("camelCase") => name.to_lower_camel_case(),
        Some("kebab-case") => name.to_kebab_case(),
        Some("lowercase") => name.to_lowercase(),
        Some(other) => panic!("teach this generator the case `{other}`"),
    }
}

fn fields_of(fields: &Fields, rule: Option<&String>, unnamed: &str) -> Vec<Field> {
    let field = |field: &syn::Field| {
        let options = serde_options(&field.attrs);
        Field {
            name: field.ident.as_ref().map_or(unnamed.into(), |name| cased(&name.to_string(), rule)),
            rust_type: field.ty.clone(),
            has_default: options.contains_key("default"),
            is_flattened: options.contains_key("flatten"),
        }
    };
    fields.iter().map(field).collect()
}

/// By their names. A struct without named fields is left out.
pub fn definitions(file: &Path, class: &'static str) -> Vec<(String, Definition)> {
    let source = syn::parse_file(&std::fs::read_to_string(file).expect("a source file")).expect("Rust");
    let definition = |item: &Item| {
        let (name, attributes) = match item {
            Item::Struct(item) if matches!(item.fields, Fields::Named(_)) => (&item.ident, &item.attrs),
            Item::Enum(item) => (&item.ident, &item.attrs),
            _ => return None,
        };
        let is_read_by_engine = derives(attributes, "Deserialize");
        let options = (is_read_by_engine || derives(attributes, "Serialize")).then(|| serde_options(attributes))?;
        let variant = |variant: &syn::Variant| {
            assert!(serde_options(&variant.attrs).is_empty(), "teach this generator the attributes of variants");
            let rust_name = variant.ident.to_string();
            let name = cased(&rust_name, options.get("rename_all"));
            let is_default = variant.attrs.iter().any(|attribute| attribute.path().is_ident("default"));
            let fields = fields_of(&variant.fields, options.get("rename_all_fields"), &name);
            Variant { rust_name, name, fields, is_default }
        };
        let shape = match item {
            Item::Struct(item) => Shape::Struct(fields_of(&item.fields, options.get("rename_all"), "")),
            Item::Enum(item) => {
                Shape::Enum { tag: options.get("tag").cloned(), variants: item.variants.iter().map(variant).collect() }
            }
            _ => return None,
        };
        Some((name.to_string(), Definition { class, shape, is_read_by_engine }))
    };
    source.items.iter().filter_map(definition).collect()
}
