//! Evaluation of one invocation at a time, before any pass.

use softtensor_tensor::Span;

use crate::front::Shader;
use crate::ir::{Atomic, Builtin, Node, Op, Value, operand, region};

struct Invocation {
    local: u32,
    position: usize,
    values: Vec<u64>,
}

pub fn run(Shader { function, interface, modes }: &Shader, groups: u32, buffers: [Span; 2]) {
    let size = modes.local_size;
    let mut shared = vec![0u8; interface.shared_bytes as usize];
    let shared = Span::from_mut(&mut shared);
    let evaluate = |value: Value, values: &[u64], group: u32, local: u32| {
        let inst = &function[value];
        let arg = |index: usize| inst.args.get(index).map_or(0, |arg| values[arg.index()]);
        let target = |bytes: u8| {
            let span = match arg(operand::REGION) as u32 {
                region::SHARED => shared,
                handle => *buffers.get(handle.checked_sub(region::FIRST_DESCRIPTOR)? as usize)?,
            };
            span.get(arg(operand::OFFSET) as usize, bytes.into()).filter(|_| arg(operand::MASK) != 0)
        };
        let mut bytes = [0; 8];
        match inst.op {
            Op::Const(bits) => return bits,
            Op::Builtin(Builtin::GroupCount(_)) => return groups.into(),
            Op::Builtin(Builtin::GroupId(_)) => return group.into(),
            Op::Builtin(Builtin::LocalIndex) => return local.into(),
            Op::Builtin(Builtin::LocalId(axis)) => {
                return (local / size[..axis.into()].iter().product::<u32>() % size[usize::from(axis)])
                    .into();
            }
            Op::Alu(alu) => {
                return alu.evaluate(function[*inst.args.last().unwrap()].ty, [0, 1, 2].map(arg)).unwrap();
            }
            Op::Phi => return values[value.index()],
            Op::Resolve(_) => return u64::from(region::FIRST_DESCRIPTOR) + arg(0),
            Op::Load(access, _) => target(access.bytes).unwrap_or(Span::EMPTY).copy_to(&mut bytes),
            Op::Store(access) => {
                target(access.bytes).unwrap_or(Span::EMPTY).copy_from(&arg(operand::DATA).to_le_bytes())
            }
            Op::Atomic(access, op) => {
                let target = target(access.bytes).unwrap_or(Span::EMPTY);
                target.copy_to(&mut bytes);
                let (old, data) = (u64::from_le_bytes(bytes), arg(operand::DATA));
                let new = match op {
                    Atomic::Update(alu) => alu.evaluate(inst.ty, [old, data, 0]).unwrap(),
                    Atomic::CompareExchange if old != arg(operand::COMPARATOR) => old,
                    _ => data,
                };
                target.copy_from(&new.to_le_bytes());
            }
            _ => {}
        }
        u64::from_le_bytes(bytes)
    };
    let to_next_barrier = |Invocation { local, position, values }: &mut Invocation, group: u32| {
        while let Some(&node) = function.body.get(*position) {
            match node {
                Node::Inst(value) => values[value.index()] = evaluate(value, values, group, *local),
                Node::If(condition) if values[condition.index()] == 0 => {
                    *position = function.end_of(*position)
                }
                Node::While(condition) if values[condition.index()] == 0 => {
                    *position = function.end_of(function.start_of(*position))
                }
                Node::Loop | Node::EndLoop => {
                    let arg = usize::from(node == Node::EndLoop);
                    if node == Node::EndLoop {
                        *position = function.start_of(*position);
                    }
                    let next: Vec<_> =
                        function.phis(*position).map(|phi| values[function[phi].args[arg].index()]).collect();
                    function.phis(*position).zip(next).for_each(|(phi, bits)| values[phi.index()] = bits);
                }
                _ => {}
            }
            *position += 1;
            if matches!(node, Node::Inst(value) if function[value].op == Op::Barrier) {
                break;
            }
        }
    };
    for group in 0..groups {
        let new = |local| Invocation { local, position: 0, values: vec![0; function.insts.len()] };
        let mut invocations: Vec<_> = (0..size.iter().product()).map(new).collect();
        while invocations[0].position < function.body.len() {
            invocations.iter_mut().for_each(|invocation| to_next_barrier(invocation, group));
        }
    }
}
