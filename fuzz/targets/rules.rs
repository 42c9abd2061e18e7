//! Rule files, and running those that load.

#![no_main]

use proftune::advice::{Fact, Facts, Rules};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (mut rules, mut facts) = (Rules::builtin().unwrap(), Facts::default());
    if rules.add_text(text, "fuzz").is_ok() {
        facts.assert(Fact::new("run", "run").with("seconds", 2.0).with("ranks", 4.0));
        facts.assert(Fact::new("event", "f").with("event", "f").with("routine", "MPI_Barrier").with("seconds", 1.0));
        rules.advise(&facts).ok();
    }
});
