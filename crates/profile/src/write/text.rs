//! TAU's text profiles.

use super::{by_thread, check_density, counts, measured, number, user_values};
use crate::{Event, Trial};
use proftune_base::files::buffered;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

struct Writer<'a> {
    trial: &'a Trial,
    timers: Vec<Vec<&'a Event>>,
    user_events: Vec<Vec<&'a Event>>,
}

/// Asked before each file, which is not written if it fails.
type BeforeFile<'a> = &'a mut dyn FnMut() -> io::Result<()>;

pub fn write(trial: &Trial, folder: &Path, before_file: BeforeFile) -> io::Result<()> {
    let writer =
        Writer { trial, timers: by_thread(trial, trial.events()), user_events: by_thread(trial, trial.user_events()) };
    check_density(trial, &writer.timers)?;
    if trial.metrics().len() <= 1 {
        return writer.metric(0, folder, before_file);
    }
    let mut folders = BTreeSet::new();
    for (metric, name) in trial.metrics().iter().enumerate() {
        let safe = |c: char| if c.is_control() || r#" /\?%*:|"<>="#.contains(c) { '_' } else { c };
        let name: String = name.chars().take(50).map(safe).collect();
        let mut folder_of_metric = folder.join(format!("MULTI__{name}"));
        if !folders.insert(folder_of_metric.clone()) {
            folder_of_metric = folder.join(format!("MULTI__{name}_{metric}"));
        }
        fs::create_dir_all(&folder_of_metric)?;
        writer.metric(metric, &folder_of_metric, before_file)?;
    }
    Ok(())
}

fn one_line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}

fn xml_text(text: &str) -> String {
    let printable = text.replace(|c: char| c < ' ' && !"\t\n\r".contains(c), " ");
    quick_xml::escape::escape(printable).replace('\n', "&#10;").replace('\r', "&#13;")
}

impl Writer<'_> {
    fn metric(&self, metric: usize, folder: &Path, before_file: BeforeFile) -> io::Result<()> {
        for (thread, id) in self.trial.threads().iter().enumerate() {
            before_file()?;
            buffered(&File::create(folder.join(format!("profile.{id}")))?, |file| self.thread(thread, metric, file))?;
        }
        Ok(())
    }

    fn thread(&self, thread: usize, metric: usize, file: &mut dyn Write) -> io::Result<()> {
        let trial = self.trial;
        // An event that no thread has is kept by a row of zeros on the first.
        let uncalled = |events| {
            Vec::from_iter(
                <[Event]>::iter(if thread == 0 { events } else { &[] }).filter(|event| event.columns.is_empty()),
            )
        };
        let (uncalled_timers, uncalled_user_events) = (uncalled(trial.events()), uncalled(trial.user_events()));
        let name = trial.metrics().get(metric).map_or("TIME", String::as_str);
        let timer_count = self.timers[thread].len() + uncalled_timers.len();
        writeln!(file, "{timer_count} templated_functions_MULTI_{}", one_line(name))?;
        write!(file, "# Name Calls Subrs Excl Incl ProfileCalls # <metadata>")?;
        let fields = trial.metadata(None).chain(trial.metadata(Some(thread))).chain([("Metric Name", name)]);
        for (key, value) in BTreeMap::from_iter(fields) {
            write!(file, "<attribute><name>{}</name><value>{}</value></attribute>", xml_text(key), xml_text(value))?;
        }
        writeln!(file, "</metadata>")?;
        let rows = self.timers[thread]
            .iter()
            .map(|event| (event, [counts(event, thread), measured(trial, event, thread, metric)]));
        for (event, values) in rows.chain(uncalled_timers.iter().map(|event| (event, [[0.0; 2]; 2]))) {
            if values.as_flattened().iter().any(|&value| value < 0.0 && value.is_finite()) {
                let problem = "has a negative value, which TAU's text reader takes as 0; the other formats can hold it";
                return Err(io::Error::other(format!("{:?} {problem}", event.name())));
            }
            let values = values.as_flattened().iter().map(|&value| number(value)).collect::<Vec<_>>().join(" ");
            let groups = one_line(&event.groups().join("|")).replace('"', "'");
            writeln!(file, "\"{}\" {values} 0 GROUP=\"{groups}\" ", one_line(event.name()))?;
        }
        let user_events = [&self.user_events[thread][..], &uncalled_user_events].concat();
        writeln!(file, "0 aggregates\n{} userevents\n# eventname numevents max min mean sumsqr", user_events.len())?;
        for event in user_events {
            writeln!(file, "\"{}\" {}", one_line(event.name()), user_values(event, thread).map(number).join(" "))?;
        }
        Ok(())
    }
}
