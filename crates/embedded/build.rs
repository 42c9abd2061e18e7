//! Builds the objects that the library carries, with a second Cargo: stable Cargo cannot depend on a crate's artifact.

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

const PACKAGES: [&str; 3] = ["preload", "flow-runtime", "worker"];
/// Every crate that the packages depend on.
const SHARED: [&str; 3] = ["accelerator", "settings", "wire"];
/// Unwind tables let a cancelled thread pass through the hooks, and let the preload find its caller. The objects leave
/// handlers behind, so they are never unloaded. The outer build's flags are left out: a sanitizer or
/// `target-cpu=native` would not run in the user's program, or on another node.
const FLAGS: [&str; 2] = ["-Cforce-unwind-tables", "-Clink-arg=-Wl,-z,nodelete"];

fn main() -> Result<(), Box<dyn Error>> {
    for name in PACKAGES.iter().chain(&SHARED) {
        println!("cargo:rerun-if-changed=../{name}");
    }
    println!("cargo:rerun-if-changed=../../Cargo.toml\ncargo:rerun-if-changed=../../Cargo.lock");
    let (out, target) = (PathBuf::from(env::var("OUT_DIR")?), env::var("TARGET")?);
    // Each profile, and each of Clippy's runs, would build the same objects again. The tests name one folder for all.
    let build = env::var_os("PROFTUNE_EMBEDDED_BUILD_DIR").map_or_else(|| out.clone(), PathBuf::from);
    let mut flags = Vec::from(FLAGS.map(String::from));
    flags.extend(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--locked", "--profile=embedded", "--target", &target, "--target-dir"]).arg(&out);
    cargo.args(PACKAGES.map(|name| format!("--package=proftune-{name}"))).args(["--lib", "--examples"]);
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).env_remove("RUSTC_WORKSPACE_WRAPPER").env_remove("CFLAGS");
    // A build folder that the user set is locked by the outer Cargo.
    cargo.env("CARGO_BUILD_BUILD_DIR", build);
    if !cargo.status()?.success() {
        return Err("the embedded objects did not compile".into());
    }
    println!("cargo:rustc-env=EMBEDDED_FOLDER={}", out.join(target).join("embedded").display());
    Ok(())
}
