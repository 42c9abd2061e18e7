//! A trial as the columns of one table, with a row for each event on each thread that has it.

use crate::array::Array;
use proftune::memory;
use proftune::profile::{Trial, ValueType};
use pyo3::IntoPyObject;

const VALUES: [ValueType; 3] = [ValueType::Calls, ValueType::Exclusive, ValueType::Inclusive];
const BYTES_IN_A_ROW: usize = 2 * size_of::<u32>() + VALUES.len() * size_of::<f64>();

#[derive(IntoPyObject)]
pub struct Table {
    /// Indexes into the trial's events.
    event: Array,
    /// Indexes into its threads.
    thread: Array,
    calls: Array,
    exclusive: Array,
    inclusive: Array,
}

pub fn table(trial: &Trial, metric: usize, call_paths: bool) -> Table {
    let (mut events, mut threads, mut values) = (Vec::new(), Vec::new(), VALUES.map(|_| Vec::new()));
    for (index, event) in trial.events().iter().enumerate().filter(|(_, event)| call_paths || event.kind().is_flat()) {
        let columns = VALUES.map(|value_type| event.column(metric, value_type));
        let mut present = Vec::from_iter(columns.iter().flatten().flat_map(|column| column.threads()).copied());
        present.sort();
        present.dedup();
        // A vector that grows can take twice its length.
        memory::claim(2 * present.len() * BYTES_IN_A_ROW);
        for (column, values) in columns.iter().zip(&mut values) {
            let value = |&thread: &u32| column.and_then(|column| column.get(thread as usize)).unwrap_or(f64::NAN);
            values.extend(present.iter().map(value));
        }
        events.extend(present.iter().map(|_| index as u32));
        threads.append(&mut present);
    }
    let [calls, exclusive, inclusive] = values.map(Array::from);
    Table { event: events.into(), thread: threads.into(), calls, exclusive, inclusive }
}
