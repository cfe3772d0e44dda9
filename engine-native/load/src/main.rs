//! Loads NBD exports and prints what they achieved as JSON. `hotblock-load floor` is a server to compare them with,
//! and `hotblock-load journals` makes a cache look full.
//!
//! The load must cost less a request than the fastest server, or on a small machine it would measure itself. So a round
//! sends all that it may in one system call, and payloads are neither made nor examined.

mod drive;
mod floor;
mod journals;
mod nbd;
mod options;
mod pattern;

use std::io::Result;
use std::process::ExitCode;
use std::time::Instant;

use drive::Tally;
use nbd::Export;
use options::{Options, USAGE};
use pattern::Pattern;

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1).peekable();
    let (outcome, usage) = if arguments.next_if_eq("floor").is_some() {
        (floor::Options::parse(arguments).map(|options| floor::run(&options)), floor::USAGE)
    } else if arguments.next_if_eq("journals").is_some() {
        (journals::Options::parse(arguments).map(|options| journals::run(&options)), journals::USAGE)
    } else {
        (Options::parse(arguments).map(|options| run(&options)), USAGE)
    };
    match outcome {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            eprintln!("hotblock-load: {error}");
            ExitCode::FAILURE
        }
        Err(mistake) => {
            eprintln!("hotblock-load: {mistake}\n{usage}");
            ExitCode::from(2)
        }
    }
}

fn run(options: &Options) -> Result<()> {
    let mut dice = fastrand::Rng::with_seed(options.seed);
    let mut hosts = Vec::new();
    for url in &options.urls {
        let export = Export::open(url)?;
        let pattern = Pattern::new(&options.shape, export.size_bytes, dice.fork())?;
        hosts.push(drive::Host::new(export, pattern, options.depth));
    }

    let (began, mut total) = (Instant::now(), Tally::new());
    std::thread::scope(|scope| {
        let threads: Vec<_> = hosts.iter_mut().map(|host| scope.spawn(|| host.run(options.time))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("a host panicked").map(|it| total.add(&it)))
    })?;
    let seconds = began.elapsed().as_secs_f64();

    let micros = |quantile| total.latency_nanos.value_at_quantile(quantile) as f64 / 1e3;
    println!(
        r#"{{"requests": {}, "bytes": {}, "seconds": {seconds}, "p50Micros": {}, "p99Micros": {}, "p999Micros": {}, "worstMicros": {}}}"#,
        total.latency_nanos.len(),
        total.bytes,
        micros(0.5),
        micros(0.99),
        micros(0.999),
        micros(1.0),
    );
    Ok(())
}
