//! The files that an installation needs for the target `proftune::accelerator`.

use crate::{Failure, Output};
use proftune_base::files;
use proftune_embedded::{LINK_STUB, PRELOAD};
use proftune_wire::session::ACCELERATOR_NAME;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder for libraries
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

/// The stub has a folder of its own, where `ldconfig` cannot take it for the library.
pub fn write(Arguments { out }: Arguments) -> Result<Output, Failure> {
    let own_folder = out.join("proftune-link");
    std::fs::create_dir_all(&own_folder)?;
    for (path, bytes) in
        [(out.join(ACCELERATOR_NAME), PRELOAD.bytes), (own_folder.join(LINK_STUB.name), LINK_STUB.bytes)]
    {
        files::write_whole(&path, bytes).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(Output::default())
}
