//! Every `SOFTTENSOR_*` environment variable. They are read when an instance is created.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use softtensor_shader::{DEFAULT_SUBGROUP_SIZE, Recompile, SUBGROUP_SIZES};
use softtensor_sys::vk;
use softtensor_tensor::Isa;

use super::dump_filter::{DumpFilter, parse_operator, parse_range};
use super::error::{Error, Message, Result};
use super::limits::MAX_BUFFER_SIZE;
use super::profile;
use super::profile::Profile;
use super::reporter::{OnFinding, Reporter};
use super::waiver::Waiver;

const NAMES: &[&str] = &[
    "SOFTTENSOR_THREADS",
    "SOFTTENSOR_ISA",
    "SOFTTENSOR_JIT",
    "SOFTTENSOR_RECOMPILE",
    "SOFTTENSOR_PROFILE",
    "SOFTTENSOR_SUBGROUP_SIZE",
    "SOFTTENSOR_CHECK",
    "SOFTTENSOR_ON_FINDING",
    "SOFTTENSOR_IGNORE",
    "SOFTTENSOR_DUMP",
    "SOFTTENSOR_DUMP_DISPATCHES",
    "SOFTTENSOR_DUMP_OPERATORS",
    "SOFTTENSOR_DUMP_NAMES",
    "SOFTTENSOR_DUMP_MODE",
    "SOFTTENSOR_TRACE",
    "SOFTTENSOR_FAIL_ALLOCATION",
    "SOFTTENSOR_FAIL_SUBMIT",
    "SOFTTENSOR_HEAP_SIZE",
    "SOFTTENSOR_TIME_LIMIT",
    "SOFTTENSOR_SHADER_DUMP",
    "SOFTTENSOR_SHADER_VERIFY",
    "SOFTTENSOR_FRAMES",
    "SOFTTENSOR_CONFORMANCE_VERSION",
];

/// The project's scripts and tests read these.
const NAMES_FOR_DEVELOPERS: [&str; 2] = ["SOFTTENSOR_TOOLS_DIR", "SOFTTENSOR_TEST_SEEDS"];

/// Far above any machine, and low enough that a typing error does not exhaust the process.
const MAX_THREADS: u64 = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    Hazards,
    Races,
    Uninitialized,
    Bounds,
    Views,
    Require,
    Nan,
    Leaks,
}

const CHECKS: [(&str, Check); 8] = [
    ("hazards", Check::Hazards),
    ("races", Check::Races),
    ("uninitialized", Check::Uninitialized),
    ("bounds", Check::Bounds),
    ("views", Check::Views),
    ("require", Check::Require),
    ("nan", Check::Nan),
    ("leaks", Check::Leaks),
];

pub struct Settings {
    pub threads: usize,
    pub isa: Isa,
    pub profile: &'static Profile,
    /// Whether shaders may be compiled to machine code.
    pub native_shaders: bool,
    pub recompile: Recompile,
    pub subgroup_size: u32,
    pub checks: Vec<Check>,
    pub on_finding: OnFinding,
    pub waivers: Vec<Waiver>,
    pub dump_filter: DumpFilter,
    /// Whether a dump has statistics in place of files.
    pub dumps_statistics: bool,
    /// Whether the shader compiler checks its own work after each pass.
    pub verifies_shaders: bool,
    /// The paths are absolute.
    pub shader_dump: Option<PathBuf>,
    pub dump: Option<PathBuf>,
    pub trace: Option<PathBuf>,
    pub frames: Option<PathBuf>,
    pub fail_allocation: Option<u64>,
    pub fail_submit: Option<u64>,
    pub heap_size: Option<u64>,
    pub time_limit: Option<Duration>,
    /// Softtensor has passed no conformance process, so this is 0.0.0.0 unless the user says otherwise.
    pub conformance_version: vk::ConformanceVersion,
}

impl Settings {
    pub fn from_environment(reporter: &Reporter) -> Result<Self> {
        check_names(reporter)?;
        let threads = match number("SOFTTENSOR_THREADS", MAX_THREADS)? {
            Some(threads) => threads as usize,
            None => std::thread::available_parallelism().map_or(1, NonZeroUsize::get),
        };
        let isas: Vec<_> = Isa::available().into_iter().map(|isa| (isa.name(), isa)).collect();
        let profiles = [("default", &profile::DEFAULT), ("strict", &profile::STRICT)];
        let occasions =
            [("repeated", Recompile::Repeated), ("always", Recompile::Always), ("never", Recompile::Never)];
        let reactions =
            [("report", OnFinding::Report), ("exit", OnFinding::Exit), ("abort", OnFinding::Abort)];
        let check_lists = format!("all, or a comma-separated list of {}", list_names(&CHECKS));
        let sizes = "1 byte to 16T, such as 1048576, 512M or 2G";
        let durations = "a positive time, such as 0.2, 2s or 500ms";
        let versions = "up to four numbers with dots between them, such as 1.3.8.0";
        Ok(Self {
            threads,
            isa: choice("SOFTTENSOR_ISA", &isas)?.unwrap_or_else(Isa::best),
            profile: choice("SOFTTENSOR_PROFILE", &profiles)?.unwrap_or(&profile::DEFAULT),
            native_shaders: read("SOFTTENSOR_JIT", "on, off", parse_switch)?.unwrap_or(true),
            recompile: choice("SOFTTENSOR_RECOMPILE", &occasions)?.unwrap_or_default(),
            subgroup_size: read("SOFTTENSOR_SUBGROUP_SIZE", "8, 16, 32, 64", parse_subgroup_size)?
                .unwrap_or(DEFAULT_SUBGROUP_SIZE),
            checks: read("SOFTTENSOR_CHECK", &check_lists, parse_checks)?.unwrap_or_default(),
            on_finding: choice("SOFTTENSOR_ON_FINDING", &reactions)?.unwrap_or_default(),
            waivers: list(
                "SOFTTENSOR_IGNORE",
                "VUIDs and ids of findings, each with an optional :TEXT",
                Waiver::parse,
            )?,
            verifies_shaders: read("SOFTTENSOR_SHADER_VERIFY", "on, off", parse_switch)?.unwrap_or(false),
            shader_dump: path("SOFTTENSOR_SHADER_DUMP")?,
            dump: path("SOFTTENSOR_DUMP")?,
            dump_filter: DumpFilter {
                dispatches: list(
                    "SOFTTENSOR_DUMP_DISPATCHES",
                    "numbers and ranges, such as 0,3-5",
                    parse_range,
                )?,
                operators: list(
                    "SOFTTENSOR_DUMP_OPERATORS",
                    "kinds, indices and ranges, such as conv2d,10-20",
                    parse_operator,
                )?,
                names: list("SOFTTENSOR_DUMP_NAMES", "parts of names", |part| Some(part.into()))?,
            },
            dumps_statistics: choice("SOFTTENSOR_DUMP_MODE", &[("values", false), ("statistics", true)])?
                .unwrap_or(false),
            trace: path("SOFTTENSOR_TRACE")?,
            frames: path("SOFTTENSOR_FRAMES")?,
            conformance_version: read("SOFTTENSOR_CONFORMANCE_VERSION", versions, parse_version)?
                .unwrap_or_default(),
            fail_allocation: number("SOFTTENSOR_FAIL_ALLOCATION", u64::MAX)?,
            fail_submit: number("SOFTTENSOR_FAIL_SUBMIT", u64::MAX)?,
            heap_size: read("SOFTTENSOR_HEAP_SIZE", sizes, parse_size)?,
            time_limit: read("SOFTTENSOR_TIME_LIMIT", durations, parse_duration)?,
        })
    }
}

pub fn bad_setting(text: String) -> Error {
    Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, Message::new("setting", &[], text))
}

/// A slip in a name is an error, as one in a value is. Other names with our prefix may be the user's own.
fn check_names(reporter: &Reporter) -> Result {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    for name in names.filter(|name| !NAMES.contains(&name.as_str()) && value_of(name).is_some()) {
        if let Some(meant) = resembled_name(&name) {
            return Err(bad_setting(format!("{name} is not a setting; did you mean {meant}?")));
        }
        if name.starts_with("SOFTTENSOR_") && !NAMES_FOR_DEVELOPERS.contains(&name.as_str()) {
            let text = format!("{name} is not a setting, and is ignored; there are {}", NAMES.join(", "));
            let severity = vk::DebugUtilsMessageSeverityFlagsEXT::WARNING;
            reporter.report(severity, &Message::new("setting", &[], text));
        }
    }
    Ok(())
}

/// The setting that `name` is a misspelling of.
fn resembled_name(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_uppercase();
    NAMES.iter().copied().filter(|_| name.starts_with('S')).find(|known| {
        // Two slips would turn a short word such as JIT into an unrelated one.
        let slips = if known.len() > "SOFTTENSOR_DUMP".len() { 2 } else { 1 };
        name.len().abs_diff(known.len()) <= slips && strsim::osa_distance(&name, known) <= slips
    })
}

/// Without the spaces and quotes that files of variables leave around it. An empty variable counts as unset, as CI
/// templates often leave them so.
fn value_of(variable: &str) -> Option<OsString> {
    let value = std::env::var_os(variable)?;
    let Some(text) = value.to_str().map(str::trim) else { return Some(value) };
    let unquoted = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
    let text = unquoted.unwrap_or(text).trim();
    (!text.is_empty()).then(|| text.into())
}

/// `parse` gets the value in lower case.
fn read<T>(variable: &str, valid: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>> {
    let Some(value) = value_of(variable) else { return Ok(None) };
    let parsed = value.to_str().and_then(|text| parse(&text.to_ascii_lowercase()));
    parsed.map(Some).ok_or_else(|| bad_setting(format!("{variable} is {value:?}; valid values: {valid}")))
}

fn list<T>(variable: &str, valid: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Vec<T>> {
    let parse_all = |text: &str| {
        text.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty()).map(parse).collect()
    };
    Ok(read(variable, &format!("a comma-separated list of {valid}"), parse_all)?.unwrap_or_default())
}

fn path(variable: &str) -> Result<Option<PathBuf>> {
    let absolute = value_of(variable).map(std::path::absolute).transpose();
    absolute.map_err(|cause| bad_setting(format!("{variable} is not a usable path: {cause}")))
}

fn number(variable: &str, max: u64) -> Result<Option<u64>> {
    let parse = |text: &str| text.parse().ok().filter(|number| (1..=max).contains(number));
    read(variable, &format!("whole numbers from 1 to {max}"), parse)
}

fn choice<T: Copy>(variable: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
    read(variable, &list_names(choices), |text| parse_choice(choices, text))
}

fn list_names<T>(choices: &[(&str, T)]) -> String {
    choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
}

/// Hyphens and underscores do not count, so `avx-512` and `avx2_vnni` are understood.
fn parse_choice<T: Copy>(choices: &[(&str, T)], text: &str) -> Option<T> {
    let letters = |word: &str| word.replace(['-', '_'], "");
    choices.iter().find(|(name, _)| letters(name) == letters(text)).map(|(_, value)| *value)
}

fn parse_switch(text: &str) -> Option<bool> {
    match text {
        "on" | "1" | "true" | "yes" => Some(true),
        "off" | "0" | "false" | "no" => Some(false),
        _ => None,
    }
}

fn parse_subgroup_size(text: &str) -> Option<u32> {
    text.parse().ok().filter(|size| SUBGROUP_SIZES.contains(size))
}

fn parse_checks(text: &str) -> Option<Vec<Check>> {
    let mut checks = Vec::new();
    for word in text.split([',', ' ']).map(str::trim).filter(|word| !word.is_empty()) {
        match (word, parse_switch(word)) {
            ("all", _) | (_, Some(true)) => checks.extend(CHECKS.map(|(_, check)| check)),
            ("none", _) | (_, Some(false)) => {}
            _ => checks.push(parse_choice(&CHECKS, word)?),
        }
    }
    Some(checks)
}

/// Splits `1.5 gb` into its number and its unit.
fn parse_quantity(text: &str) -> Option<(f64, &str)> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    Some((digits.trim_end().parse().ok()?, &text[digits.len()..]))
}

/// The units are powers of 1,024, as in the limits of containers.
fn parse_size(text: &str) -> Option<u64> {
    let (count, unit) = parse_quantity(text)?;
    let prefix = unit.strip_suffix("ib").or(unit.strip_suffix(['b', 'i'])).unwrap_or(unit);
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == prefix)?;
    let bytes = (count * 1024f64.powi(power as i32)) as u64;
    (1..=MAX_BUFFER_SIZE).contains(&bytes).then_some(bytes)
}

fn parse_version(text: &str) -> Option<vk::ConformanceVersion> {
    let mut parts = [0; 4];
    for (index, part) in text.split('.').enumerate() {
        *parts.get_mut(index)? = part.parse().ok()?;
    }
    let [major, minor, subminor, patch] = parts;
    Some(vk::ConformanceVersion { major, minor, subminor, patch })
}

fn parse_duration(text: &str) -> Option<Duration> {
    let (count, unit) = parse_quantity(text)?;
    let seconds = match unit {
        "ms" => count / 1000.0,
        "" | "s" | "sec" => count,
        "m" | "min" => count * 60.0,
        _ => return None,
    };
    Duration::try_from_secs_f64(seconds).ok().filter(|limit| !limit.is_zero())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_and_times_take_units() {
        let sizes = ["4096", "4k", "512 mb", "1.5gib", "2gi", "16t", "17t", "0", "-1g", "2x", "g"];
        let expected = [4096, 4096, 512 << 20, 3 << 29, 2 << 30, 1 << 44, 0, 0, 0, 0, 0];
        assert_eq!(sizes.map(|text| parse_size(text).unwrap_or(0)), expected);
        let times = ["0.25", "1e1", "2s", "500ms", "2 min", "0", "nan", "1h"];
        let milliseconds = times.map(|text| parse_duration(text).map_or(0, |time| time.as_millis()));
        assert_eq!(milliseconds, [250, 10_000, 2000, 500, 120_000, 0, 0, 0]);
    }

    #[test]
    fn only_slips_resemble_a_setting() {
        for slip in ["SOFTTENSOR_CHECKS", "SOFTENSOR_CHECK", "softtensor_check", "SOFTTENSOR_CHEKC"] {
            assert_eq!(resembled_name(slip), Some("SOFTTENSOR_CHECK"));
        }
        for own in ["SOFTTENSOR_DIR", "SOFTTENSOR_URL", "SOFTTENSOR_VERSION", "SOFTTENSOR", "SHELL"] {
            assert_eq!(resembled_name(own), None);
        }
    }
}
