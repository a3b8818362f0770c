//! Finds the driver, and makes the loader choose it alone.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use softtensor_tensor::os;

/// Declares a flag for each `SOFTTENSOR_*` variable. The driver checks the values.
macro_rules! settings {
    ($($(#[$help:meta])* $name:ident: $value:literal,)*) => {
        #[derive(clap::Args, Default)]
        pub struct Settings {
            $($(#[$help])* #[arg(long, value_name = $value)] $name: Option<OsString>,)*
        }

        impl Settings {
            fn variables(&self) -> impl Iterator<Item = (String, OsString)> {
                let flags = [$((stringify!($name), self.$name.clone())),*].into_iter();
                flags.filter_map(|(name, value)| Some((format!("SOFTTENSOR_{}", name.to_uppercase()), value?)))
            }
        }
    };
}

settings! {
    /// Worker threads [default: one per core]
    threads: "N",
    /// The instruction set: portable, avx2, avx2-vnni, avx512, neon or neon-i8mm [default: the best available]
    isa: "ISA",
    /// Whether shaders become machine code: on or off
    jit: "SWITCH",
    /// Which dispatches get code with their parameters as constants: repeated, always or never
    recompile: "WHEN",
    /// The kind of device: default, or strict, which is legal but unforgiving
    profile: "PROFILE",
    /// The invocations in a subgroup: 8, 16, 32 or 64 [default: 16]
    subgroup_size: "N",
    /// Look for the program's mistakes: all, or a list of checks
    check: "CHECKS",
    /// What a check's finding does: report, exit or abort
    on_finding: "ACTION",
    /// Waive these rules and findings: a list of VUIDs and ids, each with an optional :TEXT to match
    ignore: "IDS",
    /// Save each dispatch's tensors in this directory
    dump: "DIR",
    /// Dump only these dispatches, such as 0,3-5
    dump_dispatches: "NUMBERS",
    /// Dump only the results of these operators, such as conv2d,10-20
    dump_operators: "OPERATORS",
    /// Dump only where the name of the layer, tensor or pipeline contains one of these
    dump_names: "NAMES",
    /// What a dump holds: values, or only statistics
    dump_mode: "MODE",
    /// Write a timeline for Perfetto to this file
    trace: "FILE",
    /// Fail the Nth vkAllocateMemory
    fail_allocation: "N",
    /// Lose the device at the Nth submit
    fail_submit: "N",
    /// The size of the memory heap, such as 512M
    heap_size: "BYTES",
    /// Lose the device when work runs for longer than this
    time_limit: "SECONDS",
    /// Save each shader's code after every step of the compiler in this directory
    shader_dump: "DIR",
    /// Whether the shader compiler verifies its own work: on or off
    shader_verify: "SWITCH",
    /// Save each presented frame as a PNG file in this directory
    frames: "DIR",
    /// The conformance version to report, for programs that hide devices with none, such as 1.3.8.0
    conformance_version: "VERSION",
}

const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };
const DRIVER_LISTS: [&str; 2] = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"];
/// Where the loader finds the manifests of installed drivers on Windows.
const DRIVER_REGISTRY: &str = r"SOFTWARE\Khronos\Vulkan\Drivers";
/// These would add another driver, or hide this one.
const DRIVER_FILTERS: [&str; 3] =
    ["VK_ADD_DRIVER_FILES", "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE"];
/// Each variable that enables layers, with its separator.
const LAYER_LISTS: [(&str, &str); 2] =
    [("VK_INSTANCE_LAYERS", PATH_SEPARATOR), ("VK_LOADER_LAYERS_ENABLE", ",")];
const LAYER_FILTER: &str = "VK_LOADER_LAYERS_DISABLE";
/// Arm's emulation layers would take the tensor and graph calls for themselves.
const EMULATION_PREFIX: &str = "VK_LAYER_ML_";

/// wgpu hides a device that reports no conformance version, unless this is set.
const WGPU_SWITCH: &str = "WGPU_ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER";

/// The manifest of an installation, or of the checkout that this program was built in.
pub fn manifest() -> Result<PathBuf> {
    let program = env::current_exe().context("cannot find this program's own path")?;
    let installed = "share/softtensor/icd.json";
    let checkout = if cfg!(windows) { "icd-windows.json" } else { "icd.json" };
    // On Windows, `pip install --user` puts programs one folder deeper.
    let places = [(2, installed), (3, checkout), (3, installed)];
    // The loader knows only the system's own separator, which joining the components gives.
    let below = |folder: &Path, path: &str| folder.join(path).components().collect::<PathBuf>();
    let mut paths = places.iter().filter_map(|(up, path)| Some(below(program.ancestors().nth(*up)?, path)));
    paths.find(|path| path.is_file()).with_context(|| {
        format!("no driver is installed with {}: it belongs in ../share/softtensor", program.display())
    })
}

/// The library that the manifest names.
pub fn library() -> Result<PathBuf> {
    let manifest = manifest()?;
    let contents: Option<serde_json::Value> = serde_json::from_slice(&fs::read(&manifest)?).ok();
    let library = contents.as_ref().and_then(|contents| contents["ICD"]["library_path"].as_str());
    Ok(manifest.with_file_name(library.with_context(|| format!("{} names no library", manifest.display()))?))
}

/// What to do, if this process's rights make the loader ignore the variables that choose a driver, and the driver
/// is not registered.
pub fn elevation() -> Result<Option<String>> {
    let manifest = manifest()?;
    // Any other number disables the driver.
    if !os::is_elevated() || os::machine_setting(DRIVER_REGISTRY, manifest.as_os_str()) == Some(0) {
        return Ok(None);
    }
    let remedy = format!(r#"reg add HKLM\{DRIVER_REGISTRY} /v "{}" /t REG_DWORD /d 0"#, manifest.display());
    let cause = "for an administrator the loader ignores VK_DRIVER_FILES, and offers every registered driver";
    Ok(Some(format!("{cause}; this one is registered by: {remedy}")))
}

/// The variables that would keep a program started from this environment off the driver.
pub fn conflicts() -> Result<Vec<String>> {
    let manifest = fs::canonicalize(manifest()?)?;
    let set = |name| Some((name, env::var(name).ok().filter(|value| !value.is_empty())?));
    let is_ours = |path: &str| fs::canonicalize(path).is_ok_and(|path| path == manifest);
    let drivers = DRIVER_LISTS.into_iter().filter_map(set).filter(|(_, value)| !is_ours(value));
    let layers = LAYER_LISTS.into_iter().filter_map(|(name, _)| set(name));
    let explain = |problem| move |(name, value)| format!("{name}={value} {problem}");
    Ok(drivers
        .map(explain("names another driver"))
        .chain(DRIVER_FILTERS.into_iter().filter_map(set).map(explain("changes which drivers load")))
        .chain(
            layers
                .filter(|(_, value)| value.contains(EMULATION_PREFIX))
                .map(explain("enables an emulation layer")),
        )
        .collect())
}

/// Changes this process's environment. It must still have only one thread.
pub fn select_driver(settings: &Settings) -> Result<()> {
    let manifest = manifest()?;
    ensure!(
        !manifest.to_string_lossy().contains(PATH_SEPARATOR),
        "the loader cannot use {}: it takes `{PATH_SEPARATOR}` for the end of a path",
        manifest.display()
    );
    let mut changes = Vec::from(DRIVER_FILTERS.map(|name| (name, OsString::new())));
    changes.extend(DRIVER_LISTS.map(|name| (name, manifest.clone().into())));
    for (name, separator) in LAYER_LISTS {
        let layers = env::var(name).unwrap_or_default();
        let kept: Vec<_> =
            layers.split(separator).filter(|layer| !layer.starts_with(EMULATION_PREFIX)).collect();
        changes.push((name, kept.join(separator).into()));
    }
    let disabled = format!("{EMULATION_PREFIX}*,{}", env::var(LAYER_FILTER).unwrap_or_default());
    changes.push((LAYER_FILTER, disabled.trim_end_matches(',').into()));

    changes.push((WGPU_SWITCH, "1".into()));
    let changes = changes.into_iter().map(|(name, value)| (name.to_owned(), value));
    for (name, value) in changes.chain(settings.variables()) {
        // SAFETY: `main` calls this before anything starts a thread.
        unsafe { if value.is_empty() { env::remove_var(name) } else { env::set_var(name, value) } }
    }
    Ok(())
}
