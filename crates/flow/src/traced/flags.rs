//! The flags of a traced build, which are the same for gcc and clang.

use crate::Error;
use proftune_base::mention;
use proftune_embedded::{Embedded, FLOW_RUNTIME};

/// Has gcc drop the flags that are for clang, and take its own. clang ignores a spec file.
const SPECS: Embedded = Embedded {
    name: "flow.specs",
    bytes: b"*self_spec:\n+ %<Xclang %<fsanitize-coverage-no-prune %<fsanitize-coverage-type=* \
        %<fsanitize-coverage-trace-pc %<Wno-unused-command-line-argument -fsanitize-coverage=trace-pc\n\n",
};

/// Optimisation would rotate, merge and unroll the loops. A jump table would hide edges, and a tail call the hook.
const FOR_BOTH: &str =
    "-O0 -g -grecord-gcc-switches -fno-omit-frame-pointer -fno-jump-tables -fno-optimize-sibling-calls";
/// A hook in every block, and none added on edges. Given to the driver, these would link clang's own runtime.
const FOR_CLANG: &str = "-Xclang -fsanitize-coverage-no-prune -Xclang -fsanitize-coverage-type=2 \
    -Xclang -fsanitize-coverage-trace-pc -Wno-unused-command-line-argument";

fn install(file: &Embedded) -> Result<String, Error> {
    if !cfg!(target_arch = "x86_64") {
        return Err(Error::Argument("traced builds need x86-64; use a --coverage build".into()));
    }
    let remedy = "set PROFTUNE_CACHE_DIR to a folder that you can write to, with a plain name";
    let path = proftune_embedded::install(file).map_err(|error| Error::Io {
        path: file.name.into(),
        source: std::io::Error::new(error.kind(), format!("cannot install it: {error}; {remedy}")),
    })?;
    // The flags pass through shells and makefiles unquoted, and the linker's are split at commas.
    let is_plain = |text: &&str| text.chars().all(|c| c.is_alphanumeric() || "/._-+@".contains(c));
    let unusable = || Error::Argument(format!("{} cannot stand in a compiler's flags; {remedy}", path.display()));
    path.to_str().filter(is_plain).map(Into::into).ok_or_else(unusable)
}

pub fn how_to_build() -> String {
    let [compile, link] = ["flow_cflags", "flow_ldflags"].map(mention::call);
    format!("compile it with the output of {compile}, and link with that of {link}")
}

/// The flags to compile with, after any others, separated by spaces. They name a file in the user's cache folder.
pub fn compile_flags() -> Result<String, Error> {
    Ok(format!("{FOR_BOTH} -specs={} {FOR_CLANG}", install(&SPECS)?))
}

/// The flags to link with, at any place among the others. The program then needs the runtime in the cache folder.
pub fn link_flags() -> Result<String, Error> {
    Ok(format!(
        "-Wl,--push-state,--no-as-needed,{},--pop-state,--wrap=__cxa_finalize,--wrap=swapcontext",
        install(&FLOW_RUNTIME)?
    ))
}
