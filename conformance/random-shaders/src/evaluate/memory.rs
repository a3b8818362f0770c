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

/// Who has used a byte, and how. Several users show as `None`.
type History = Option<(Option<u32>, Use)>;

fn record(history: &mut History, who: u32, how: Use) -> Outcome<()> {
    let (earlier_who, earlier_how) = history.unwrap_or((Some(who), how));
    let who = earlier_who.filter(|&earlier| earlier == who);
    let how = if earlier_how == how { how } else { Use::Exclusive };
    *history = Some((who, how));
    require(who.is_some() || how != Use::Exclusive, "a race")
}

#[derive(Clone, Copy, Default)]
struct ByteState {
    is_undefined: bool,
    /// Since the last barrier that covered the byte.
    invocations: History,
    /// Nothing orders workgroups.
    workgroups: History,
}

pub struct Memory<'a> {
    program: &'a Program,
    pub bytes: Vec<Vec<u8>>,
    states: Vec<Vec<ByteState>>,
}

impl<'a> Memory<'a> {
    pub fn new(program: &'a Program) -> Self {
        let regions = program.regions.iter();
        Self {
            program,
            bytes: regions.clone().map(|region| region.initial.to_vec()).collect(),
            states: regions.map(|region| vec![ByteState::default(); region.initial.len()]).collect(),
        }
    }

    pub fn start_workgroup(&mut self) {
        for (number, region) in self.program.regions.iter().enumerate().filter(|(_, region)| region.is_shared)
        {
            self.bytes[number].fill(0);
            self.states[number].fill(ByteState { is_undefined: !region.is_zeroed, ..Default::default() });
        }
    }

    pub fn barrier(&mut self) {
        for (region, states) in self.program.regions.iter().zip(&mut self.states) {
            if region.is_shared || region.is_coherent {
                states.iter_mut().for_each(|state| state.invocations = None);
            }
        }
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
        let workgroup = who / self.program.workgroup_invocations();
        for state in &mut self.states[view.region][range.clone()] {
            record(&mut state.invocations, who, how)?;
            record(&mut state.workgroups, workgroup, how)?;
        }
        Ok(Some(range))
    }

    pub fn load(&mut self, view: &View, at: &[u64], who: u32, how: Use) -> Outcome<Value> {
        let Some(range) = self.touch(view, at, who, how)? else {
            let outside = if let ViewKind::Tensor { outside: Some(bits) } = view.kind { bits } else { 0 };
            return Ok(Value::from_elem(outside, view.element.len as usize));
        };
        let is_undefined = self.states[view.region][range.clone()].iter().any(|state| state.is_undefined);
        require(!is_undefined, "undefined shared memory")?;
        let components = self.bytes[view.region][range].chunks(view.element.bits as usize / 8);
        Ok(components.map(|bytes| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))).collect())
    }

    pub fn store(&mut self, view: &View, at: &[u64], who: u32, how: Use, value: &[u64]) -> Outcome<()> {
        super::scalar::require_known_bits(view.element, value)?;
        let Some(range) = self.touch(view, at, who, how)? else { return Ok(()) };
        self.states[view.region][range.clone()].iter_mut().for_each(|state| state.is_undefined = false);
        let size = view.element.bits as usize / 8;
        for (bytes, bits) in self.bytes[view.region][range].chunks_mut(size).zip(value) {
            bytes.copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        Ok(())
    }
}
