//! Gives the module a name of its own.

fn main() {
    // Cargo passes the library's SONAME on to it, and the loader would then take the module for `libproftune.so`.
    println!("cargo:rustc-cdylib-link-arg=-Wl,-soname,_native.abi3.so");
}
