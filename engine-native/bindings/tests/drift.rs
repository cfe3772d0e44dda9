//! The committed Java types are the generated ones. `UPDATE_BINDINGS=1 cargo test -p hotblock-bindings` rewrites them.

use std::fs;
use std::path::Path;

#[test]
fn the_java_types_match_the_rust_ones() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let java =
        |root: &str, class: &str| workspace.join(format!("../backend/src/{root}/java/io/hotblock/engine/{class}.java"));
    let derived = fs::read_to_string(java("main", "Derived")).unwrap();
    for (class, source) in hotblock_bindings::generate(&workspace, derived) {
        if std::env::var_os("UPDATE_BINDINGS").is_some() {
            fs::write(java("generated", class), &source).unwrap();
        }
        let committed = fs::read_to_string(java("generated", class)).unwrap();
        assert!(
            committed == source,
            "{class}.java is out of date: run UPDATE_BINDINGS=1 cargo test -p hotblock-bindings"
        );
    }
}
