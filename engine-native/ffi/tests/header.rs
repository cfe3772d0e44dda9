//! The committed header is the generated one. `UPDATE_HEADER=1 cargo test` rewrites it.

use std::path::Path;

#[test]
fn the_header_matches_the_source() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let builder = cbindgen::Builder::new()
        .with_src(folder.join("src/lib.rs"))
        .with_language(cbindgen::Language::C)
        .with_cpp_compat(true)
        .with_no_includes()
        .with_sys_include("stdint.h")
        .with_include_guard("HOTBLOCK_H")
        .with_header("/* Generated from ffi/src/lib.rs. Do not edit. */");
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);
    let path = folder.join("include/hotblock.h");
    if std::env::var_os("UPDATE_HEADER").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    assert!(std::fs::read(path).unwrap() == generated, "the header is out of date: run UPDATE_HEADER=1 cargo test");
}
