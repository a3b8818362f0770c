//! Where dumps and traces go. Nothing is ever lost: not the user's files, and not another process's output.
//!
//! A process writes to the place that the setting names, and holds a lock on the list there. If it finds the output
//! of a process that has ended, it first moves that to a numbered place. If it finds a running process, or a file that
//! is not ours, it takes a numbered place itself.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use softtensor_tensor::os::{ForkSafeMutex, Process, first_free, try_claim};

use super::dump::{Dump, is_dump_file_name};
use super::json_list::{EMPTY, JsonList};
use crate::core::error::Message;
use crate::core::reporter::Reporter;
use crate::core::settings::{Settings, bad_setting};
use crate::objects::prelude::*;

const INDEX: &str = "index.json";
/// Enough of a file to hold the first element of a list of ours.
const LONGEST_HEAD: u64 = 1 << 20;

pub struct Outputs {
    pub dump: Option<Arc<Dump>>,
    pub trace: Option<Arc<JsonList>>,
}

/// All instances and devices of a process add to the same output.
struct Opened<T> {
    process: Process,
    setting: PathBuf,
    list_path: PathBuf,
    output: Arc<T>,
}

type Registry<T> = ForkSafeMutex<Vec<Opened<T>>>;

static DUMPS: Registry<Dump> = ForkSafeMutex::new(Vec::new());
static TRACES: Registry<JsonList> = ForkSafeMutex::new(Vec::new());

impl Outputs {
    pub fn open(settings: &Settings, reporter: &Reporter) -> Result<Self> {
        let dump = settings.dump.as_deref().map(|path| open(Kind::Dump, path, &DUMPS, Dump::new, reporter));
        let dump = dump.transpose()?;
        let trace =
            settings.trace.as_deref().map(|path| open(Kind::Trace, path, &TRACES, |list| list, reporter));
        Ok(Self { dump, trace: trace.transpose()? })
    }
}

fn open<T>(
    kind: Kind,
    setting: &Path,
    registry: &Registry<T>,
    wrap: fn(JsonList) -> T,
    reporter: &Reporter,
) -> Result<Arc<T>> {
    let mut opened = registry.lock();
    opened.retain(|entry| entry.process.is_current() && entry.list_path.exists());
    if let Some(entry) = opened.iter().find(|entry| entry.setting == setting) {
        return Ok(entry.output.clone());
    }
    let variable = kind.variable();
    let list = kind.start_list(setting).map_err(|cause| {
        bad_setting(format!("{variable} is {setting:?}, which cannot be written: {cause}"))
    })?;
    let list_path = list.path().to_owned();
    let output = Arc::new(wrap(list));
    opened.push(Opened {
        process: Process::current(),
        setting: setting.into(),
        list_path: list_path.clone(),
        output: output.clone(),
    });
    drop(opened);

    let wanted = kind.list_path(setting);
    if list_path != wanted {
        let text = format!("{wanted:?} is in use or not Softtensor's, so this process writes {list_path:?}");
        reporter.report(vk::DebugUtilsMessageSeverityFlagsEXT::INFO, &Message::new("output", &[], text));
    }
    Ok(output)
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Dump,
    Trace,
}

enum Contents {
    Nothing,
    EarlierOutput,
    Foreign,
}

impl Kind {
    fn variable(self) -> &'static str {
        match self {
            Self::Dump => "SOFTTENSOR_DUMP",
            Self::Trace => "SOFTTENSOR_TRACE",
        }
    }

    fn list_path(self, setting: &Path) -> PathBuf {
        match self {
            Self::Dump => setting.join(INDEX),
            Self::Trace => setting.into(),
        }
    }

    fn start_list(self, setting: &Path) -> io::Result<JsonList> {
        let path = self.list_path(setting);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
        if !file.metadata()?.is_file() {
            // A device such as /dev/null holds nothing to lose.
            return JsonList::new(path, file);
        }
        let contents = if try_claim(&file) { self.recognize(&file)? } else { Contents::Foreign };
        match contents {
            Contents::Nothing => {}
            Contents::EarlierOutput => self.move_aside(setting, &file)?,
            Contents::Foreign => {
                let (path, file) = self.create_numbered(setting)?;
                return JsonList::new(path, file);
            }
        }
        file.set_len(0)?;
        JsonList::new(path, file)
    }

    fn recognize(self, file: &File) -> io::Result<Contents> {
        let mut head = Vec::new();
        file.take(LONGEST_HEAD).read_to_end(&mut head)?;
        if head.is_empty() || head == EMPTY.as_bytes() {
            return Ok(Contents::Nothing);
        }
        let first_line = head.strip_prefix(b"[\n").and_then(|rest| rest.split(|&byte| byte == b'\n').next());
        let is_ours = first_line.and_then(parse_element).is_some_and(|element| match self {
            Self::Dump => {
                (dumped_file(&element).is_some() || element["nans"].is_u64()) && element["dispatch"].is_u64()
            }
            Self::Trace => ["pipeline", "submit", "command", "operator"]
                .iter()
                .any(|category| element["cat"] == *category),
        });
        Ok(if is_ours { Contents::EarlierOutput } else { Contents::Foreign })
    }

    /// The list's file stays where it is, because it carries the lock.
    fn move_aside(self, setting: &Path, mut list: &File) -> io::Result<()> {
        let (new_path, mut copy) = self.create_numbered(setting)?;
        list.rewind()?;
        io::copy(&mut list, &mut copy)?;
        if self == Self::Trace {
            return Ok(());
        }
        list.rewind()?;
        for line in BufReader::new(list).split(b'\n') {
            let element = parse_element(&line?);
            let Some(name) = element.as_ref().and_then(dumped_file) else { continue };
            match fs::rename(setting.join(name), new_path.with_file_name(name)) {
                Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
                _ => {}
            }
        }
        Ok(())
    }

    /// An empty file for a list, at `DIR/run-N/index.json` or `trace.N.json` with the first N that is free.
    fn create_numbered(self, setting: &Path) -> io::Result<(PathBuf, File)> {
        let create = |number: u64| {
            let path = match (self, setting.extension()) {
                (Self::Dump, _) => {
                    let folder = setting.join(format!("run-{number}"));
                    fs::create_dir(&folder)?;
                    folder.join(INDEX)
                }
                (Self::Trace, Some(extension)) => {
                    setting.with_extension(number.to_string()).with_added_extension(extension)
                }
                (Self::Trace, None) => setting.with_extension(number.to_string()),
            };
            File::create_new(&path).map(|file| (path, file))
        };
        first_free(1.., create)
    }
}

fn parse_element(line: &[u8]) -> Option<Value> {
    serde_json::from_slice(line.strip_suffix(b",").unwrap_or(line)).ok()
}

fn dumped_file(entry: &Value) -> Option<&str> {
    entry["file"].as_str().filter(|name| is_dump_file_name(name))
}
