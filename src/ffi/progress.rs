//! The progress callback.

use super::boundary::c_string;
use crate::progress::{Progress, Stage};
use std::ffi::{c_char, c_int, c_void};
use std::ops::ControlFlow;

/// What a long call is doing.
#[repr(C)]
pub enum proftune_stage {
    /// Running the program once, to record it or apply settings.
    PROFTUNE_STAGE_RUNNING = 0,
    /// Packing a recording, or replaying it.
    PROFTUNE_STAGE_REPLAYING = 1,
    /// Trying configurations or layouts in the model.
    PROFTUNE_STAGE_SEARCHING = 2,
    /// Rerunning the program under the best of them.
    PROFTUNE_STAGE_PROVING = 3,
    /// Reading a profile's files.
    PROFTUNE_STAGE_READING = 4,
    /// Working through a trial's values.
    PROFTUNE_STAGE_ANALYSING = 5,
    /// Writing a file in its new layout. The steps are hundredths.
    PROFTUNE_STAGE_REWRITING = 6,
    /// Comparing that with the original. The steps are hundredths.
    PROFTUNE_STAGE_VERIFYING = 7,
}

/// One report from a long call, valid during the callback.
#[repr(C)]
pub struct proftune_progress {
    pub stage: proftune_stage,
    /// The process that is running now, for a caller that passes signals on; otherwise 0.
    pub process_id: c_int,
    /// The steps of this stage that are finished.
    pub done: u64,
    /// The steps in this stage, or 0 if that is not known.
    pub total: u64,
    /// A sentence that the user should see, such as how often the program is about to run; otherwise NULL.
    pub notice: *const c_char,
}

/// Called on the calling thread, several times a second. Anything but 0 cancels the call. It must not throw or jump.
pub type proftune_progress_callback =
    Option<unsafe extern "C" fn(progress: *const proftune_progress, data: *mut c_void) -> c_int>;

pub(super) fn forward(
    callback: proftune_progress_callback,
    data: *mut c_void,
) -> impl FnMut(&Progress) -> ControlFlow<()> {
    move |progress| {
        let notice = progress.notice.map(c_string);
        let report = proftune_progress {
            stage: match progress.stage {
                Stage::Running => proftune_stage::PROFTUNE_STAGE_RUNNING,
                Stage::Replaying => proftune_stage::PROFTUNE_STAGE_REPLAYING,
                Stage::Searching => proftune_stage::PROFTUNE_STAGE_SEARCHING,
                Stage::Proving => proftune_stage::PROFTUNE_STAGE_PROVING,
                Stage::Reading => proftune_stage::PROFTUNE_STAGE_READING,
                Stage::Analysing => proftune_stage::PROFTUNE_STAGE_ANALYSING,
                Stage::Rewriting => proftune_stage::PROFTUNE_STAGE_REWRITING,
                Stage::Verifying => proftune_stage::PROFTUNE_STAGE_VERIFYING,
                other => unreachable!("C has no name for {other:?}"),
            },
            process_id: progress.process_id.unwrap_or(0) as c_int,
            done: progress.done,
            total: progress.total,
            notice: notice.as_ref().map_or(std::ptr::null(), |notice| notice.as_ptr()),
        };
        let cancel = callback.is_some_and(|callback| unsafe { callback(&report, data) } != 0);
        if cancel { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
