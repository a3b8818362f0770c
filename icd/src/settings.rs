//! Every `SOFTTENSOR_*` environment variable. They are read when an instance is created.

use std::ffi::OsString;
use std::io;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use softtensor_tensor::Isa;

use crate::error::Message;
use crate::inspect::{Dump, JsonList};
use crate::physical::limits::MAX_BUFFER_SIZE;
use crate::prelude::*;
use crate::profile::{self, Profile};

/// Far above any machine, and low enough that a typing error does not exhaust the process.
const MAX_THREADS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    Hazards,
    Uninitialized,
    Bounds,
    Views,
    Require,
    Nan,
    Leaks,
}

const CHECKS: [(&str, Check); 7] = [
    ("hazards", Check::Hazards),
    ("uninitialized", Check::Uninitialized),
    ("bounds", Check::Bounds),
    ("views", Check::Views),
    ("require", Check::Require),
    ("nan", Check::Nan),
    ("leaks", Check::Leaks),
];

/// What happens after a broken rule or a check's finding has been reported.
#[derive(Clone, Copy, Default)]
pub enum OnFinding {
    #[default]
    Report,
    Exit,
    Abort,
}

pub struct Settings {
    pub threads: usize,
    pub isa: Isa,
    pub profile: &'static Profile,
    /// Whether shaders may be compiled to machine code.
    pub native_shaders: bool,
    pub checks: Vec<Check>,
    pub on_finding: OnFinding,
    pub dump: Option<Dump>,
    pub trace: Option<Arc<JsonList>>,
    pub fail_allocation: Option<u64>,
    pub fail_submit: Option<u64>,
    pub heap_size: Option<u64>,
    pub time_limit: Option<Duration>,
}

impl Settings {
    pub fn from_environment() -> Result<Self> {
        let threads = number("SOFTTENSOR_THREADS", MAX_THREADS as u64)?.map(|threads| threads as usize);
        let isas: Vec<_> = Isa::available().into_iter().map(|isa| (isa.name(), isa)).collect();
        let profiles = [("default", &profile::DEFAULT), ("strict", &profile::STRICT)];
        let reactions =
            [("report", OnFinding::Report), ("exit", OnFinding::Exit), ("abort", OnFinding::Abort)];
        let seconds = |text: &str| {
            Duration::try_from_secs_f64(text.parse().ok()?).ok().filter(|limit| !limit.is_zero())
        };
        Ok(Self {
            threads: threads
                .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get)),
            isa: choice("SOFTTENSOR_ISA", &isas)?.unwrap_or_else(Isa::best),
            profile: choice("SOFTTENSOR_PROFILE", &profiles)?.unwrap_or(&profile::DEFAULT),
            native_shaders: choice("SOFTTENSOR_JIT", &[("on", true), ("off", false)])?.unwrap_or(true),
            checks: checks()?,
            on_finding: choice("SOFTTENSOR_ON_FINDING", &reactions)?.unwrap_or_default(),
            fail_allocation: number("SOFTTENSOR_FAIL_ALLOCATION", u64::MAX)?,
            fail_submit: number("SOFTTENSOR_FAIL_SUBMIT", u64::MAX)?,
            heap_size: number("SOFTTENSOR_HEAP_SIZE", MAX_BUFFER_SIZE)?,
            time_limit: parse("SOFTTENSOR_TIME_LIMIT", "a positive number of seconds", seconds)?,
            // Last, so that a bad setting leaves the files alone.
            dump: output("SOFTTENSOR_DUMP", Dump::open)?,
            trace: output("SOFTTENSOR_TRACE", JsonList::open)?,
        })
    }
}

fn bad_setting(text: String) -> Error {
    Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, Message::new("setting", &[], text))
}

/// An empty variable counts as unset, as CI templates often leave them so.
fn value_of(variable: &str) -> Option<OsString> {
    std::env::var_os(variable).filter(|value| !value.is_empty())
}

fn parse<T>(variable: &str, valid: &str, parser: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>> {
    let Some(value) = value_of(variable) else { return Ok(None) };
    let parsed = value.to_str().and_then(parser);
    parsed.map(Some).ok_or_else(|| bad_setting(format!("{variable} is {value:?}; valid values: {valid}")))
}

fn output<T>(variable: &str, open: impl FnOnce(&Path) -> io::Result<T>) -> Result<Option<T>> {
    let Some(path) = value_of(variable) else { return Ok(None) };
    open(Path::new(&path))
        .map(Some)
        .map_err(|cause| bad_setting(format!("{variable} is {path:?}, which cannot be written: {cause}")))
}

fn checks() -> Result<Vec<Check>> {
    let valid = format!("all, or a comma-separated list of {}", CHECKS.map(|(name, _)| name).join(", "));
    let named = |word: &str| {
        let found: Vec<_> = CHECKS
            .iter()
            .filter(|(name, _)| ["all", name].contains(&word.trim()))
            .map(|(_, check)| *check)
            .collect();
        (!found.is_empty()).then_some(found)
    };
    let lists =
        parse("SOFTTENSOR_CHECK", &valid, |text| text.split(',').map(named).collect::<Option<Vec<_>>>())?;
    Ok(lists.unwrap_or_default().concat())
}

fn number(variable: &str, max: u64) -> Result<Option<u64>> {
    parse(variable, &format!("whole numbers from 1 to {max}"), |text| {
        text.parse().ok().filter(|n| (1..=max).contains(n))
    })
}

fn choice<T: Copy>(variable: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
    let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
    parse(variable, &names.join(", "), |text| {
        choices.iter().find(|(name, _)| *name == text).map(|(_, value)| *value)
    })
}
