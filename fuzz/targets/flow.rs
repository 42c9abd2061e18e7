//! Coverage files, stored flow profiles and traced programs, and then the reports and facts of whatever loaded.

#![no_main]

use proftune::advice::Facts;
use proftune::memory::{self, OutOfMemory};
use proftune::report::{FlowView, Form, Render, flow_dot};

// A refused claim on memory unwinds, and the command and the C boundary catch it too.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _: Result<(), OutOfMemory> = memory::catch(|| {
        load_and_use(bytes);
        Ok(())
    });
});

fn load_and_use(bytes: &[u8]) {
    let Some(mut profile) = proftune::flow::fuzz(bytes) else { return };
    profile.merge(&profile.clone()).unwrap();
    for function in [None, Some("*")] {
        let Ok(view) = FlowView::new(&profile, function, None) else { continue };
        drop((view.render(Form::Text(40)), view.render(Form::Json), view.hottest().map(flow_dot)));
    }
    Facts::default().assert_flow(&profile);
}
