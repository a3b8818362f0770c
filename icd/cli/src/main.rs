//! The `softtensor` command.

mod demo;
mod environment;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::Result;
use clap::Parser;

use crate::environment::Settings;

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
    environment::select_driver(settings)?;
    let error = Command::new(&command[0]).args(&command[1..]).exec();
    eprintln!("softtensor: cannot run {}: {error}", command[0].display());
    Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
}

fn doctor() -> Result<()> {
    println!("manifest: {}", environment::manifest()?.display());
    for conflict in environment::conflicts()? {
        println!("warning: {conflict}; `softtensor run` overrides it");
    }
    environment::select_driver(&Settings::default())?;
    let connection = demo::connect()?;
    println!("loader: {}\ndevice: {}", connection.loader_version, connection.device_name);
    demo::blur(&connection.device, 16, 16)?;
    println!("a tensor copy and a tensor shader gave the right result");
    Ok(())
}

fn act(action: Action) -> Result<ExitCode> {
    match action {
        Action::Run { settings, command } => return run(&settings, &command),
        Action::Manifest => println!("{}", environment::manifest()?.display()),
        Action::Doctor => doctor()?,
        Action::Demo { settings } => {
            environment::select_driver(&settings)?;
            demo::run(&demo::connect()?)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    act(Action::parse()).unwrap_or_else(|error| {
        eprintln!("softtensor: {error:#}");
        ExitCode::FAILURE
    })
}
