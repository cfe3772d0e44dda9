//! The floor's command line.

pub const USAGE: &str = "\
Usage: hotblock-load floor --port=PORT [OPTION]... FILE
Serves the file to hotblock-load on 127.0.0.1: up to 256 requests at a time, of up to 1 MiB each.
  --direct=false        whether to use io_uring and O_DIRECT, and make every write durable
  --pid-file=PATH       gets the process's id once it listens";

#[derive(Default)]
pub struct Options {
    pub file: String,
    pub port: u16,
    pub is_direct: bool,
    pub pid_file: Option<String>,
}

impl Options {
    pub fn parse(arguments: impl Iterator<Item = String>) -> Result<Self, String> {
        let mut options = Self::default();
        for argument in arguments {
            if argument.starts_with('-') {
                options.set(&argument).ok_or_else(|| format!("{argument} is unknown, or its value is out of range"))?;
            } else if options.file.is_empty() {
                options.file = argument;
            } else {
                return Err("it serves only one file".into());
            }
        }
        if options.port == 0 || options.file.is_empty() {
            Err("it needs a port and a file".into())
        } else {
            Ok(options)
        }
    }

    fn set(&mut self, option: &str) -> Option<()> {
        match option.split_once('=')? {
            ("--port", value) => self.port = value.parse().ok()?,
            ("--direct", value) => self.is_direct = value.parse().ok()?,
            ("--pid-file", value) => self.pid_file = Some(value.into()),
            _ => return None,
        }
        Some(())
    }
}
