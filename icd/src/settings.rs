//! Every `SOFTTENSOR_*` environment variable. They are read when an instance is created.

use std::num::NonZeroUsize;

use softtensor_tensor::Isa;

use crate::error::Message;
use crate::prelude::*;
use crate::profile::{self, Profile};

/// Far above any machine, and low enough that a typing error does not exhaust the process.
const MAX_THREADS: usize = 1024;

pub struct Settings {
    pub threads: usize,
    pub isa: Isa,
    pub profile: &'static Profile,
}

impl Settings {
    pub fn from_environment() -> Result<Self> {
        let threads = number("SOFTTENSOR_THREADS", MAX_THREADS as u64)?.map(|threads| threads as usize);
        let isas = Isa::available().into_iter().map(|isa| (isa.name(), isa));
        Ok(Self {
            threads: threads
                .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get)),
            isa: choice("SOFTTENSOR_ISA", &isas.collect::<Vec<_>>())?.unwrap_or_else(Isa::best),
            profile: choice(
                "SOFTTENSOR_PROFILE",
                &[("default", &profile::DEFAULT), ("strict", &profile::STRICT)],
            )?
            .unwrap_or(&profile::DEFAULT),
        })
    }
}

/// An empty variable counts as unset, as CI templates often leave them so.
fn parse<T>(variable: &str, valid: &str, parser: impl FnOnce(&str) -> Option<T>) -> Result<Option<T>> {
    let Some(value) = std::env::var_os(variable).filter(|value| !value.is_empty()) else { return Ok(None) };
    value.to_str().and_then(parser).map(Some).ok_or_else(|| {
        let text = format!("{variable} is {value:?}; valid values: {valid}");
        Error::new(vk::Result::ERROR_INITIALIZATION_FAILED, Message::new("setting", &[], text))
    })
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
