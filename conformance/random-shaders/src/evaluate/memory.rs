//! The bytes of the regions, with a detector of races.

use super::{Outcome, require};
use crate::tree::{Program, Scalar, View, ViewKind};
use crate::types::Value;

/// Invocations may share a byte only if they all use it in one way, and that is not `Exclusive`.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Exclusive,
    Commuting(Scalar),
    Ticket,
}

/// Who has used a byte since the last barrier, and how. `None` stands for several invocations.
type History = Option<(Option<u32>, Use)>;

pub struct Memory<'a> {
    program: &'a Program,
    pub bytes: Vec<Vec<u8>>,
    histories: Vec<Vec<History>>,
    is_defined: Vec<Vec<bool>>,
}

impl<'a> Memory<'a> {
    pub fn new(program: &'a Program) -> Self {
        let regions = program.regions.iter();
        Self {
            program,
            bytes: regions.clone().map(|region| region.initial.to_vec()).collect(),
            histories: regions.clone().map(|region| vec![None; region.initial.len()]).collect(),
            is_defined: regions.map(|region| vec![true; region.initial.len()]).collect(),
        }
    }

    fn shared_regions(&self) -> impl Iterator<Item = usize> + use<'a> {
        let regions = &self.program.regions;
        (0..regions.len()).filter(|&region| regions[region].is_shared)
    }

    pub fn start_workgroup(&mut self) {
        self.barrier();
        self.shared_regions().for_each(|region| self.is_defined[region].fill(false));
    }

    pub fn barrier(&mut self) {
        self.shared_regions().for_each(|region| self.histories[region].fill(None));
    }

    /// Notes a use of an element, and returns its bytes' range unless it is outside the view.
    fn touch(
        &mut self,
        view: &View,
        at: &[u64],
        who: u32,
        how: Use,
    ) -> Outcome<Option<std::ops::Range<usize>>> {
        if at.iter().zip(&view.shape).any(|(&coordinate, &extent)| coordinate >= extent.into()) {
            return require(view.is_robust(), "an index outside its array").map(|()| None);
        }
        let distance: u64 = at.iter().zip(&view.strides).map(|(at, &stride)| at * u64::from(stride)).sum();
        let start = view.offset as usize + distance as usize;
        let range = start..start + view.element.bytes() as usize;
        for history in &mut self.histories[view.region][range.clone()] {
            let (earlier_who, earlier_how) = history.unwrap_or((Some(who), how));
            let who = earlier_who.filter(|&earlier| earlier == who);
            let how = if earlier_how == how { how } else { Use::Exclusive };
            require(who.is_some() || how != Use::Exclusive, "a race")?;
            *history = Some((who, how));
        }
        Ok(Some(range))
    }

    pub fn load(&mut self, view: &View, at: &[u64], who: u32, how: Use) -> Outcome<Value> {
        let Some(range) = self.touch(view, at, who, how)? else {
            let outside = if let ViewKind::Tensor { outside: Some(bits) } = view.kind { bits } else { 0 };
            return Ok(Value::from_elem(outside, view.element.len as usize));
        };
        require(!self.is_defined[view.region][range.clone()].contains(&false), "undefined shared memory")?;
        let components = self.bytes[view.region][range].chunks(view.element.bits as usize / 8);
        Ok(components.map(|bytes| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))).collect())
    }

    pub fn store(&mut self, view: &View, at: &[u64], who: u32, how: Use, value: &[u64]) -> Outcome<()> {
        super::scalar::require_known_bits(view.element, value)?;
        let Some(range) = self.touch(view, at, who, how)? else { return Ok(()) };
        self.is_defined[view.region][range.clone()].fill(true);
        let size = view.element.bits as usize / 8;
        for (bytes, bits) in self.bytes[view.region][range].chunks_mut(size).zip(value) {
            bytes.copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        Ok(())
    }
}
