//! The ways in which Softtensor can run a shader. Other drivers ignore the settings.

use std::fmt;
use std::sync::Arc;

use clap::ValueEnum;
use softtensor_conformance::{Instance, VkResult, vk};

use crate::isolate::isolate;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum)]
pub enum Executor {
    Avx512,
    Avx2,
    Neon,
    /// The best instruction set, with the parameters of the dispatch as constants
    Recompiled,
    Interpreter,
}

impl Executor {
    /// Fails if the processor lacks the instruction set. No other thread may be running.
    pub fn instance(self, threads: u32) -> VkResult<Arc<Instance>> {
        let (isa, jit) = match self {
            Self::Avx512 => ("avx512", "on"),
            Self::Avx2 => ("avx2", "on"),
            Self::Neon => ("neon", "on"),
            Self::Recompiled => ("", "on"),
            Self::Interpreter => ("", "off"),
        };
        let recompile = if self == Self::Recompiled { "always" } else { "never" };
        for (name, value) in
            [("ISA", isa), ("JIT", jit), ("RECOMPILE", recompile), ("THREADS", &threads.to_string())]
        {
            // SAFETY: only devices have threads, and none exists now.
            unsafe { std::env::set_var(format!("SOFTTENSOR_{name}"), value) };
        }
        Instance::new().map(Arc::new)
    }

    pub fn suits_architecture(self) -> bool {
        match self {
            Self::Avx512 | Self::Avx2 => cfg!(target_arch = "x86_64"),
            Self::Neon => cfg!(target_arch = "aarch64"),
            Self::Recompiled | Self::Interpreter => true,
        }
    }

    /// `None` if the driver does not offer this executor here.
    pub fn subgroup_size(self) -> Option<u32> {
        let (size, _) = isolate(|progress| {
            if let Ok(instance) = self.instance(1) {
                progress.note(
                    &instance.properties::<vk::PhysicalDeviceSubgroupProperties>().subgroup_size.to_string(),
                );
            }
        });
        size.parse().ok()
    }
}

impl fmt::Display for Executor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.to_possible_value().unwrap().get_name())
    }
}
