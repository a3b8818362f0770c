//! Specialising a function for its descriptors: tensor and image instructions become loads, stores and arithmetic.

use std::collections::{BTreeMap, BTreeSet};

use softtensor_image::Sampler;

use crate::ir::{
    Builder, Function, ImageCall, ImageOperation, Op, Rewrite, Service, Stability, Ty, Value, Values, field,
};
use crate::library::image::{Request, ViewState};
use crate::library::tensor::Element;

/// The facts about bound descriptors that code depends on. Most hold only for those with constant handles.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DescriptorState {
    /// Whether some need more than 31 bits for their offsets.
    pub has_huge_tensors: bool,
    pub has_huge_buffers: bool,
    /// Whether a uniform buffer shares bytes with a resource that the shader writes.
    pub writes_uniforms: bool,
    /// Whether a tensor with a computed handle may have a rolling backing.
    pub may_find_rolling_tensors: bool,
    /// By handle.
    pub rolling_tensors: BTreeSet<u32>,
    pub views: BTreeMap<u32, ViewState>,
    pub samplers: BTreeMap<u32, Sampler>,
}

fn depends_on_descriptors(op: Op) -> bool {
    matches!(
        op,
        Op::TensorLoad(..)
            | Op::TensorStore(_)
            | Op::Load(_, Stability::Uniform(_))
            | Op::Call { .. }
            | Op::Field(field::HUGE | field::ROLLING)
    )
}

pub fn specialize(old: &Function, state: &DescriptorState) -> Function {
    if !old.values().any(|value| depends_on_descriptors(old[value].op)) {
        return old.clone();
    }
    let b = Builder::continuing(old);
    let is_huge = |tensor| b.as_constant(tensor).map(|_| state.has_huge_tensors);
    let rolling = |tensor| match b.as_constant(tensor) {
        Some(handle) => b.word(state.rolling_tensors.contains(&(handle as u32)).into()),
        None if state.may_find_rolling_tensors => b.field(tensor, field::ROLLING, Ty::B32),
        None => b.word(0),
    };
    // The results of the latest call, if it was replaced.
    let mut results: Option<Values> = None;
    Rewrite::new(old, &b).copy_body(|rewrite, value| {
        let args = || rewrite.args(value);
        match old[value].op {
            Op::Load(access, Stability::Uniform(epoch)) => {
                let stability =
                    if state.writes_uniforms { Stability::Epoch(epoch) } else { Stability::Constant };
                Some(b.emit(Op::Load(access, stability), old[value].ty, &args()))
            }
            Op::TensorLoad(access, stability) => {
                let args = args();
                let element =
                    Element { access, tensor: args[0], coordinates: &args[2..], rolling: rolling(args[0]) };
                Some(element.load(&b, is_huge(element.tensor), stability, args[1]))
            }
            Op::TensorStore(access) => {
                let args = args();
                let element =
                    Element { access, tensor: args[0], coordinates: &args[3..], rolling: rolling(args[0]) };
                Some(element.store(&b, is_huge(element.tensor), args[1], args[2]))
            }
            Op::Field(field::ROLLING) => Some(rolling(args()[0])),
            Op::Field(field::HUGE) => {
                let view = state.views.get(&(b.as_constant(args()[0])? as u32));
                Some(b.constant(old[value].ty, view.is_some_and(|view| view.is_huge).into()))
            }
            Op::Call { service, .. } => {
                results = match &old.declarations.services[service as usize] {
                    Service::Image(call) => {
                        expand_call(&b, call, &args(), state).or_else(|| call_by_index(&b, call, &args()))
                    }
                    _ => None,
                };
                results.as_ref().map(|_| b.undef(Ty::Void))
            }
            Op::Output(index) => Some(results.as_ref()?[usize::from(index)]),
            _ => None,
        }
    });
    b.finish()
}

/// `None` for a call that has to be made when the code runs.
fn expand_call(b: &Builder, call: &ImageCall, args: &[Value], state: &DescriptorState) -> Option<Values> {
    let [image, sampler] = [args[1], args[2]].map(|handle| b.as_constant(handle).map(|handle| handle as u32));
    let sampler = state.samplers.get(&sampler?).copied();
    Some(match state.views.get(&image?) {
        // Only a routine has handles for the chroma planes.
        Some(view) if view.conversion.is_some() => return None,
        Some(&view) => {
            Request::new(call, view, args[1], &args[3..]).expand(b, call.operation, sampler, args[0])
        }
        None => [b.word(0); 4].into(),
    })
}

/// Has a call look up its computed descriptors itself, which saves leaving the generated code for each of them.
fn call_by_index(b: &Builder, call: &ImageCall, args: &[Value]) -> Option<Values> {
    let mut call = call.clone();
    let mut operands = args[1..].to_vec();
    for (array, operand) in call.arrays.iter_mut().zip(&mut operands) {
        if let Op::Resolve(resource) = b.op(*operand) {
            *array = Some(resource);
            *operand = b.instructions()[*operand].args[0];
        }
    }
    let results: &[Ty] = if call.operation == ImageOperation::Write { &[] } else { &[Ty::B32; 4] };
    (call.arrays != [None; 2]).then(|| b.call(Service::Image(call), args[0], &operands, results))
}
