//! The command line.

use std::str::FromStr;
use std::time::Duration;

use crate::pattern::{Offsets, Shape};

pub const USAGE: &str = "\
Usage: hotblock-load [OPTION]... nbd://HOST:PORT/NAME...
Each URL gets a connection and a thread. Writes destroy the export's data.
  --seconds=1           how long to send requests
  --depth=32            requests in flight on each connection
  --sizes=4096          bytes a request, or a mix by weight such as 512:1,4096:3
  --write-percent=0
  --durable=false       whether writes carry FUA
  --offsets=random      or skewed: 80% of them in the first fifth; or streams:N, sequential runs in turn
  --span=BYTES          use only the export's beginning
  --seed=1
hotblock-load floor is a server to compare others with.";

const DEEPEST: usize = 4096;
const LARGEST_BYTES: u32 = 32 << 20;

#[derive(Debug)]
pub struct Options {
    pub urls: Vec<String>,
    pub time: Duration,
    pub depth: usize,
    pub seed: u64,
    pub shape: Shape,
}

impl Options {
    pub fn parse(arguments: impl Iterator<Item = String>) -> Result<Self, String> {
        let shape = Shape {
            sizes_bytes: vec![4096],
            write_percent: 0,
            is_durable: false,
            offsets: Offsets::Random,
            span_bytes: u64::MAX,
        };
        let mut options = Self { urls: Vec::new(), time: Duration::from_secs(1), depth: 32, seed: 1, shape };
        for argument in arguments {
            if argument.starts_with('-') {
                options.set(&argument).ok_or_else(|| format!("{argument} is unknown, or its value is out of range"))?;
            } else {
                options.urls.push(argument);
            }
        }
        if options.urls.is_empty() { Err("it needs a URL".into()) } else { Ok(options) }
    }

    fn set(&mut self, option: &str) -> Option<()> {
        match option.split_once('=')? {
            ("--seconds", value) => self.time = Duration::from_secs_f64(within(value, 0.001, 1e6)?),
            ("--depth", value) => self.depth = within(value, 1, DEEPEST)?,
            ("--seed", value) => self.seed = value.parse().ok()?,
            ("--span", value) => self.shape.span_bytes = value.parse().ok()?,
            ("--write-percent", value) => self.shape.write_percent = within(value, 0, 100)?,
            ("--durable", value) => self.shape.is_durable = value.parse().ok()?,
            ("--sizes", value) => self.shape.sizes_bytes = sizes(value)?,
            ("--offsets", "random") => self.shape.offsets = Offsets::Random,
            ("--offsets", "skewed") => self.shape.offsets = Offsets::Skewed,
            ("--offsets", value) => {
                self.shape.offsets = Offsets::Streams(within(value.strip_prefix("streams:")?, 1, DEEPEST)?);
            }
            _ => return None,
        }
        Some(())
    }
}

fn within<T: FromStr + PartialOrd>(text: &str, least: T, most: T) -> Option<T> {
    text.parse().ok().filter(|value| (least..=most).contains(value))
}

fn sizes(mix: &str) -> Option<Vec<u32>> {
    let mut sizes = Vec::new();
    for part in mix.split(',') {
        let (size, weight) = part.split_once(':').unwrap_or((part, "1"));
        let size = within(size, 512, LARGEST_BYTES).filter(|size| size.is_multiple_of(512))?;
        sizes.extend(std::iter::repeat_n(size, within(weight, 1, 1000)?));
    }
    Some(sizes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Options, String> {
        Options::parse(line.split(' ').map(String::from))
    }

    #[test]
    fn weighs_sizes() {
        assert_eq!(parse("--sizes=512:2,8192 url").unwrap().shape.sizes_bytes, [512, 512, 8192]);
    }

    #[test]
    fn names_a_bad_option() {
        for option in ["--depth=0", "--sizes=1000", "--seconds=NaN", "--offsets=streams:0", "--depth", "--what=1"] {
            assert!(parse(&format!("{option} url")).unwrap_err().starts_with(option));
        }
    }
}
