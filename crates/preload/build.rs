//! Names the preload, so that a program can link it, and then gets no second copy under the launcher.

fn main() {
    println!("cargo:rustc-link-arg=-Wl,-soname,{}", proftune_wire::session::ACCELERATOR_NAME);
}
