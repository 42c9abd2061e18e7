//! What was measured of the recorded run as a whole.

use super::Error;
use proftune_base::files;
use serde::{Deserialize, Serialize};
use std::path::Path;

pub const FILE_NAME: &str = "run.json";
const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunSummary {
    pub exit_status: i32,
    /// With the cost of tracing.
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    /// Of metadata and raw data together.
    pub reads: u64,
    /// Some process's recording stopped before the process did.
    pub cut_short: bool,
    /// The seconds that the storage added to each.
    pub read_latency: f64,
    pub write_latency: f64,
    /// This is the peak of the largest process in bytes, or 0 if it is not known.
    pub peak_resident: u64,
}

/// Read first, since a later format may give a key another type.
#[derive(Deserialize)]
struct Heading {
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    #[serde(flatten)]
    summary: RunSummary,
}

impl RunSummary {
    /// `None` if the folder has no summary, as when the recording was interrupted.
    pub fn read(folder: &Path) -> Result<Option<Self>, Error> {
        let path = folder.join(FILE_NAME);
        if !path.is_file() {
            return Ok(None);
        }
        let text = files::read_text(&path, 1 << 20).map_err(|source| Error::io(&path, source))?;
        let damaged = |error: serde_json::Error| Error::format(&path, error.to_string());
        let Heading { format } = serde_json::from_str(&text).map_err(damaged)?;
        if format != FORMAT {
            return Err(Error::newer(&path, format));
        }
        let stored: Stored = serde_json::from_str(&text).map_err(damaged)?;
        if ![stored.summary.read_latency, stored.summary.write_latency]
            .iter()
            .all(|seconds| (0.0..1e4).contains(seconds))
        {
            return Err(Error::format(&path, "a latency is out of range".into()));
        }
        Ok(Some(stored.summary))
    }

    /// That of a job whose ranks were each recorded by themselves.
    pub fn of_ranks(ranks: &[Self]) -> Option<Self> {
        let median =
            |figure: fn(&Self) -> f64| proftune_base::numeric::median(&Vec::from_iter(ranks.iter().map(figure)));
        Some(RunSummary {
            exit_status: ranks.iter().map(|rank| rank.exit_status).max()?,
            cpu_seconds: ranks.iter().map(|rank| rank.cpu_seconds).sum(),
            wall_seconds: ranks.iter().map(|rank| rank.wall_seconds).fold(0.0, f64::max),
            reads: ranks.iter().fold(0, |sum, rank| sum.saturating_add(rank.reads)),
            cut_short: ranks.iter().any(|rank| rank.cut_short),
            read_latency: median(|rank| rank.read_latency),
            write_latency: median(|rank| rank.write_latency),
            peak_resident: ranks.iter().map(|rank| rank.peak_resident).max()?,
        })
    }

    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        let path = folder.join(FILE_NAME);
        let json = serde_json::to_string_pretty(&Stored { format: FORMAT, summary: self.clone() });
        let written = json.map_err(Into::into).and_then(|json| files::write_whole(&path, (json + "\n").as_bytes()));
        written.map_err(|source| Error::io(&path, source))
    }
}
