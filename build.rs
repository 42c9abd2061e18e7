//! Generates the C header, and names the shared library.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for input in ["crates/settings/src/layout.rs", "src/ffi", "cbindgen.toml"] {
        println!("cargo:rerun-if-changed={input}");
    }
    // Cargo would pass a cdylib's own argument on to every shared object that depends on this crate.
    println!("cargo:rustc-link-arg=-Wl,-soname,libproftune.so.{}", env::var("CARGO_PKG_VERSION_MAJOR")?);
    // The timers leave handlers for the end of a thread and for fork, which must outlive a dlclose.
    println!("cargo:rustc-cdylib-link-arg=-Wl,-z,nodelete");
    generate_header(&out)
}

/// The header in `include/` is a copy of this one; a test keeps the two equal.
fn generate_header(out: &Path) -> Result<(), Box<dyn Error>> {
    let mut config = cbindgen::Config::from_file("cbindgen.toml")?;
    let mut versions = String::from("\n");
    for part in ["MAJOR", "MINOR", "PATCH"] {
        versions += &format!("#define PROFTUNE_VERSION_{part} {}\n", env::var(format!("CARGO_PKG_VERSION_{part}"))?);
    }
    config.after_includes = Some(versions.trim_end().to_owned());
    let builder = cbindgen::Builder::new().with_config(config);
    let bindings = builder.with_src("crates/settings/src/layout.rs").with_src("src/ffi/mod.rs").generate()?;
    bindings.write_to_file(out.join("proftune.h"));
    Ok(())
}
