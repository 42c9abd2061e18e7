//! Compiles the recorder and the flow runtime that the library embeds, generates the C header, and names the shared library.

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
    compile_injected("recorder", &out)?;
    compile_injected("flow_runtime", &out)?;
    generate_header(&out)
}

fn compile_injected(name: &str, out: &Path) -> Result<(), Box<dyn Error>> {
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.args([format!("src/inject/{name}/lib.rs"), format!("--crate-name=proftune_{name}")]);
    rustc.args(["--crate-type=cdylib", "-Clink-arg=-Wl,-z,nodelete"]);
    rustc.args(["--edition=2024", "-Copt-level=3", "-Clto", "-Ccodegen-units=1", "-Cstrip=symbols"]);
    // Unwind tables let a cancelled thread pass through the hooks, and let the recorder find its caller.
    rustc.args(["-Cpanic=abort", "-Cforce-unwind-tables"]);
    rustc.arg("--target").arg(env::var("TARGET")?).arg("-o").arg(out.join(format!("{name}.so")));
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
