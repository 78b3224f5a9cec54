//! Any lines as a CLI's events, and the text that they stream as a reply in progress.

#![no_main]

use std::cell::RefCell;

use jeff::agent::{Signal, Usage, replay};
use jeff::cookoff::Seat;
use jeff::cookoff::record::{Call, Job};
use jeff::cookoff::run::Stream;

libfuzzer_sys::fuzz_target!(|lines: &str| {
    let events: Vec<_> = lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let call = Call { seat: Seat::A, job: Job::Ask(1) };
    let heard = RefCell::new((Stream::new(call), Usage::default()));
    replay(&events, &|signal| {
        let (reply, spent) = &mut *heard.borrow_mut();
        match signal {
            Signal::Text(more) => _ = reply.push(&more),
            Signal::Restart => reply.restart(),
            Signal::Activity(activity) => reply.set_activity(&activity),
            Signal::Spent(more) => *spent += more,
            Signal::Thread(_) | Signal::Paused(_) | Signal::Unwritten(_) => {}
        }
    });
    let (mut reply, spent) = heard.into_inner();
    spent.tokens();
    reply.restart();
    reply.push(lines);
    reply.whole::<serde_json::Value>("questions");
});
