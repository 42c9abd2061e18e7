//! Every profile reader, chosen by the bytes as for a file, and then the analyses and reports of whatever loaded.

#![no_main]

use proftune::advice::{Facts, Rules};
use proftune::analysis::{correlate, statistics, summarize};
use proftune::memory::{self, OutOfMemory};
use proftune::profile::Format;
use proftune::report::{Form, Render};

// A refused claim on memory unwinds, and the command and the C boundary catch it too.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _: Result<(), OutOfMemory> = memory::catch(|| {
        load_and_use(bytes);
        Ok(())
    });
});

fn load_and_use(bytes: &[u8]) {
    let trial = proftune::profile::fuzz(bytes);
    let print = |result: &dyn Render| drop([Form::Text(40), Form::Json].map(|form| result.render(form)));
    summarize(&trial, &Default::default()).iter().for_each(|result| print(result));
    statistics(&trial, &Default::default()).iter().for_each(|result| print(result));
    // These start threads or open a file, which is slow.
    if bytes.len().is_multiple_of(64) && !trial.events().is_empty() {
        correlate(&trial, &Default::default(), &mut proftune::progress::ignore).iter().for_each(|result| print(result));
        let mut facts = Facts::default();
        facts.assert_trial(&trial, &Default::default());
        print(&Rules::builtin().unwrap().advise(&facts).unwrap());
        for format in
            [Format::Ppk, Format::Csv, Format::Json, Format::Folded(None), Format::Pprof, Format::Speedscope(None)]
        {
            trial.write("/dev/null", &format).ok();
        }
    }
}
