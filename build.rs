//! Compiles the objects that the library embeds, generates the C header, and names the shared library.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for input in ["src/inject", "src/cache/config", "src/ffi", "cbindgen.toml"] {
        println!("cargo:rerun-if-changed={input}");
    }
    println!("cargo:rustc-cdylib-link-arg=-Wl,-soname,libproftune.so.{}", env::var("CARGO_PKG_VERSION_MAJOR")?);
    // The timers leave handlers for the end of a thread and for fork, which must outlive a dlclose.
    println!("cargo:rustc-cdylib-link-arg=-Wl,-z,nodelete");
    let shared_object = ["--crate-type=cdylib", "-Clink-arg=-Wl,-z,nodelete"];
    compile_embedded("recorder/lib.rs", &shared_object, &out.join("recorder.so"))?;
    compile_embedded("flow_runtime/lib.rs", &shared_object, &out.join("flow_runtime.so"))?;
    compile_embedded("digester/main.rs", &[], &out.join("digester"))?;
    generate_header(&out)
}

fn compile_embedded(source: &str, flags: &[&str], object: &Path) -> Result<(), Box<dyn Error>> {
    let (mut rustc, name) = (Command::new(env::var("RUSTC")?), source.split('/').next().unwrap_or_default());
    rustc.args([format!("src/inject/{source}"), format!("--crate-name=proftune_{name}")]).args(flags);
    rustc.args(["--edition=2024", "-Copt-level=3", "-Clto", "-Ccodegen-units=1", "-Cstrip=symbols"]);
    // Unwind tables let a cancelled thread pass through the hooks, and let the recorder find its caller.
    rustc.args(["-Cpanic=abort", "-Cforce-unwind-tables"]);
    rustc.arg("--target").arg(env::var("TARGET")?).arg("-o").arg(object);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if rustc.status()?.success() { Ok(()) } else { Err(format!("{name} did not compile").into()) }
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
    let bindings = builder.with_src("src/cache/config/layout.rs").with_src("src/ffi/mod.rs").generate()?;
    bindings.write_to_file(out.join("proftune.h"));
    Ok(())
}
