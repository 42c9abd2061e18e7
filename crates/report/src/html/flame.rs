//! A flame graph of the folded stacks, as boxes that the script can zoom.

use super::scale::Unit;
use maud::{Markup, html};
use proftune_base::memory;
use proftune_base::units::percent;
use proftune_profile::analysis::run_total;
use proftune_profile::{Profiler, Trial, folded_stacks};

const MOST_FRAMES: usize = 4000;
const ROW_PIXELS: usize = 22;

struct Frame<'a> {
    name: &'a str,
    depth: usize,
    start: f64,
    value: f64,
}

/// Callers come before their callees. The stacks are sorted, so those with a common start are neighbours.
fn lay_out<'a>(stacks: impl Iterator<Item = (&'a Vec<String>, &'a f64)>) -> Vec<Frame<'a>> {
    let (mut frames, mut open) = (vec![Frame { name: "all", depth: 0, start: 0.0, value: 0.0 }], vec![0]);
    for (stack, &value) in stacks.filter(|(_, value)| value.is_finite() && **value > 0.0) {
        let shared = open[1..].iter().zip(stack).take_while(|&(&frame, name)| frames[frame].name == name).count();
        open.truncate(shared + 1);
        for name in &stack[shared..] {
            frames.push(Frame { name, depth: open.len(), start: frames[0].value, value: 0.0 });
            open.push(frames.len() - 1);
        }
        open.iter().for_each(|&frame| frames[frame].value += value);
    }
    frames
}

pub fn graph(trial: &Trial, metric: usize) -> Markup {
    let stacks = folded_stacks(trial, metric);
    memory::claim(
        4 * size_of::<Frame>() * stacks.keys().map(Vec::len).sum::<usize>() + 1024 * MOST_FRAMES.min(stacks.len()),
    );
    let mut frames = lay_out(stacks.iter());
    let (total, all) = (frames[0].value.max(f64::MIN_POSITIVE), frames.len());
    // A caller is at least as wide as its callees, and the sort is stable, so none is left without its caller.
    frames.sort_by(|a, b| b.value.total_cmp(&a.value));
    frames.truncate(MOST_FRAMES);
    let (unit, threads) = (Unit::of_metric(&trial.metrics()[metric]), trial.threads().len() as f64);
    // As in the advice, a share is of the longest thread's time.
    let run = run_total(trial, metric).max(total / threads);
    let deepest = frames.iter().map(|frame| frame.depth).max().unwrap_or(0);
    html! {
        .flame style={ "height:" ((deepest + 1) * ROW_PIXELS) "px" } {
            @for frame in &frames {
                @let (start, share) = (frame.start / total, frame.value / total);
                @let place = format!("left:{:.3}%;width:{:.3}%", 100.0 * start, 100.0 * share);
                button data-start=(format!("{start:.9}")) data-share=(format!("{share:.9}"))
                    tabindex=(if frame.depth == 0 { 0 } else { -1 }) data-depth=(frame.depth)
                    class={ "tone" (frame.name.len() % 3) }
                    style={ "top:" (frame.depth * ROW_PIXELS) "px;" (place) }
                    title={ (frame.name) ": " (unit.show(frame.value / threads)) " a thread, "
                        (percent(frame.value / threads / run)) " of the run" }
                    { (frame.name) }
            }
        }
        p.readout aria-live="polite" { "Point at a box for its figures. Click it to zoom, and press Escape to go back." }
        p.note {
            "Width is " (if deepest < 2 { "exclusive " } else { "inclusive " }) (trial.metrics()[metric])
            ", and the whole is " (unit.show(total / threads))
            " a thread. Callees lie below their caller. The arrow keys move between the boxes."
            @if deepest < 2 {
                " This profile has no call paths, so there is one level"
                @if trial.profiler() == Some(Profiler::Tau) { "; TAU_CALLPATH=1 records them" } "."
            }
            @if all > MOST_FRAMES { " Only the widest " (MOST_FRAMES) " boxes are drawn." }
        }
    }
}
