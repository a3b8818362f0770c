//! The `softtensor` command.

mod array;
mod connection;
mod demo;
mod diff;
mod environment;
mod infer;
mod inspect;
mod model;
mod report;
mod text;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use softtensor_tensor::os;

use crate::connection::connect;
use crate::environment::Settings;
use crate::text::say;

/// Runs Vulkan tensor and data graph programs on the CPU.
#[derive(Parser)]
#[command(name = "softtensor", version)]
enum Action {
    /// Run a program on this driver alone
    Run {
        #[command(flatten)]
        settings: Settings,
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },
    /// Run a VGF model on .npy files
    Infer(infer::Arguments),
    /// List a VGF model's inputs, outputs, operators and sizes
    Inspect(inspect::Arguments),
    /// Find the first layer in which two dumps diverge. The status is 0 if none does, 1 if one does, and 2 for trouble
    Diff(diff::Arguments),
    /// Show where the time of a trace went
    Report(report::Arguments),
    /// Print the path of the driver's manifest, for VK_DRIVER_FILES
    Manifest,
    /// Check the installation and the environment
    Doctor,
    /// Blur a picture with tensors and check the result
    Demo {
        #[command(flatten)]
        settings: Settings,
    },
}

/// Becomes the program, so that signals and the exit status are its own.
fn run(settings: &Settings, command: &[OsString]) -> Result<ExitCode> {
    let is_model =
        Path::new(&command[0]).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vgf"));
    ensure!(!is_model, "{0} is a model, not a program; use `softtensor infer {0}`", command[0].display());
    environment::select_driver(settings)?;
    if let Some(obstacle) = environment::elevation()? {
        eprintln!("softtensor: warning: {obstacle}");
    }
    let error = os::become_program(Command::new(&command[0]).args(&command[1..]));
    eprintln!("softtensor: cannot run {}: {error}", command[0].display());
    Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
}

fn doctor() -> Result<()> {
    say!("manifest: {}", environment::manifest()?.display());
    for conflict in environment::conflicts()? {
        say!("warning: {conflict}; `softtensor run` overrides it");
    }
    if let Some(obstacle) = environment::elevation()? {
        say!("warning: {obstacle}");
    }
    environment::select_driver(&Settings::default())?;
    let connection = connect()?;
    let loader = connection::check_loader();
    if let Ok(version) = &loader {
        say!("loader: {version}");
    }
    say!("device: {}", connection.device_name);
    demo::blur(&connection.device, 16, 16)?;
    say!("a tensor copy and a tensor shader gave the right result");
    loader.map(drop).context("other programs cannot reach the driver")
}

fn act(action: Action) -> Result<ExitCode> {
    match action {
        Action::Run { settings, command } => return run(&settings, &command),
        Action::Infer(arguments) => infer::run(&arguments)?,
        Action::Inspect(arguments) => inspect::run(&arguments)?,
        Action::Diff(arguments) => {
            return Ok(if diff::run(&arguments)? { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
        Action::Report(arguments) => report::run(&arguments)?,
        Action::Manifest => say!("{}", environment::manifest()?.display()),
        Action::Doctor => doctor()?,
        Action::Demo { settings } => {
            environment::select_driver(&settings)?;
            demo::run(&connect()?)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    let action = Action::parse();
    // As with diff(1), a difference has the status 1.
    let trouble = if matches!(action, Action::Diff(_)) { 2 } else { 1 };
    act(action).unwrap_or_else(|error| {
        let lines: Vec<_> = format!("{error:#}").lines().map(text::printable).collect();
        eprintln!("softtensor: {}", lines.join("\n"));
        ExitCode::from(trouble)
    })
}
