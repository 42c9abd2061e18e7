//! Running averages.

use super::boundary::*;
use super::status::{Failure, proftune_status};
use super::timers::{guarded, proftune_average};

/// Adds a sample, which must be finite.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_average_add(average: *const proftune_average, value: f64) -> proftune_status {
    match unsafe { average.as_ref() } {
        Some(average) if average.0.add_quickly(value) => proftune_status::PROFTUNE_OK,
        _ => unsafe { guarded(average, |average| average.0.add(value)) },
    }
}

/// Forgets the samples of all threads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_average_reset(average: *const proftune_average) -> proftune_status {
    guard(|| unsafe { borrow(average, "average") }.map(|average| average.0.reset()))
}

/// The samples of all threads. Without any, the figures are NaN. This struct will not grow.
#[repr(C)]
#[derive(Default)]
pub struct proftune_average_reading {
    pub count: u64,
    pub mean: f64,
    pub min: f64,
    pub max: f64,
    /// With n - 1.
    pub standard_deviation: f64,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_average_read(
    average: *const proftune_average,
    reading: *mut proftune_average_reading,
) -> proftune_status {
    let read = || {
        let read = unsafe { borrow(average, "average") }?.0.read();
        let standard_deviation = read.standard_deviation();
        Ok(proftune_average_reading {
            count: read.count,
            mean: read.mean,
            min: read.min,
            max: read.max,
            standard_deviation,
        })
    };
    unsafe { fill(reading, "reading", Default::default(), read) }
}

/// The quantile at a fraction from 0 to 1: within 1.6%, and exact for whole numbers below 64. NaN without samples.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_average_quantile(
    average: *const proftune_average,
    fraction: f64,
    value: *mut f64,
) -> proftune_status {
    let read = || match unsafe { borrow(average, "average") }? {
        average if (0.0..=1.0).contains(&fraction) => Ok(average.0.read().quantile(fraction)),
        _ => Err(Failure::argument(format!("fraction is {fraction}, but it takes 0 to 1"))),
    };
    unsafe { fill(value, "value", f64::NAN, read) }
}
