//! Products of cooperative matrices, which a service computes in memory.
//!
//! It reads a factor from where the shader loaded it, if nothing has been stored since, and adds to the variable that
//! is to get the result. The components that the shader seems to move are then dead code. Any other operand passes
//! through a workspace.

use rustc_hash::FxHashMap;
use softtensor_operators::{SmallFactor, SmallProduct};
use softtensor_spirv::spv::{CooperativeMatrixOperands as Operands, Op};
use softtensor_spirv::{Id, Instruction, Result, invalid, unsupported};
use softtensor_tensor::Element;

use super::Lowering;
use super::cooperative::{Matrix, Placement, matrix, matrix_of};
use super::pointer::{Pointer, Space};
use super::variables::{Content, Home};
use crate::ir::{self, Builtin, Float, Number, Service, Stability, Value, Values, region};

/// The room for the largest matrix. A subgroup's workspace has two factors, and then the sums.
const SLOT_BYTES: u32 = 32 * 32 * 4;
const SLOTS: u32 = 3;

#[derive(Default)]
pub struct Products {
    /// Where the workspace starts in each lane's private memory, and how much of that it takes. Nothing in it outlasts
    /// a barrier, so all waves use the same.
    workspace_start: u32,
    pub workspace_bytes: u32,
    /// By their first components.
    loads: FxHashMap<Value, Loaded>,
    /// The number of values that will probably be dead, and so do not count against the unrolling of loops.
    pub discount: usize,
}

struct Loaded {
    matrix: Matrix,
    placement: Placement,
    components: Values,
    epoch: u32,
}

/// Notes where the `components` of a matrix came from.
pub fn note_load(cx: &mut Lowering, matrix: Matrix, placement: Placement, components: &Values) {
    let is_steady =
        matches!(cx.b.op(components[0]), ir::Op::Load(_, stability) if stability != Stability::Volatile);
    if is_steady && !matches!(placement.first.space, Space::Physical(_)) {
        let loaded = Loaded { matrix, placement, components: components.clone(), epoch: cx.epoch };
        cx.products.loads.insert(components[0], loaded);
    }
}

/// Where a matrix with these `components` still is.
fn source(cx: &Lowering, matrix: Matrix, components: &Values) -> Option<Placement> {
    let loaded = cx.products.loads.get(&components[0])?;
    let form = |matrix: Matrix| [matrix.rows, matrix.columns, matrix.number.bytes()];
    let is_current = loaded.epoch == cx.epoch && cx.b.is_in_scope(components[0]);
    (is_current && loaded.components == *components && form(loaded.matrix) == form(matrix))
        .then_some(loaded.placement)
}

/// Where a slot of the workspace of the invocation's subgroup starts.
fn slot(cx: &mut Lowering, number: u32) -> Value {
    let (b, size) = (cx.b, cx.subgroup_size);
    if cx.products.workspace_bytes == 0 {
        cx.products.workspace_start = cx.interface.private_bytes;
        cx.products.workspace_bytes = SLOTS * SLOT_BYTES / size;
        cx.interface.private_bytes += cx.products.workspace_bytes;
    }
    let start = b.mul(b.builtin(Builtin::PrivateLanes), cx.products.workspace_start);
    let subgroup = b.udiv(b.builtin(Builtin::PrivateLane), size);
    b.add(b.add(start, b.mul(subgroup, SLOTS * SLOT_BYTES)), number * SLOT_BYTES)
}

/// The invocation's number in its subgroup.
fn lane(cx: &Lowering) -> Value {
    cx.b.urem(cx.b.builtin(Builtin::PrivateLane), cx.subgroup_size)
}

/// The place of the invocation's component `index` of the packed matrix at `start`, whose elements have these `bytes`.
fn place(cx: &Lowering, start: Value, bytes: u32, index: u32) -> [Value; 3] {
    let b = cx.b;
    let offset = b.add(b.add(start, b.mul(lane(cx), bytes)), bytes * index * cx.subgroup_size);
    [b.word(region::PRIVATE), offset, b.boolean(true)]
}

/// Writes a matrix to a slot of the workspace, and returns where it starts.
fn write(cx: &mut Lowering, number: u32, components: &[Value], bytes: u32) -> Value {
    let start = slot(cx, number);
    for (index, &component) in (0..).zip(components) {
        cx.b.access(ir::Op::Store, bytes, place(cx, start, bytes, index), &[component]);
    }
    start
}

/// How factor `number` lies in memory, and its region, offset and pitch.
fn factor(cx: &mut Lowering, id: Id, number: u32, is_signed: bool) -> Result<(SmallFactor, [Value; 3])> {
    let (b, matrix, components) = (cx.b, matrix_of(cx, id)?, cx.scalars(id)?);
    let element =
        element(matrix.number, is_signed).filter(|element| !matches!(element, Element::I32 | Element::U32));
    let element =
        element.ok_or_else(|| unsupported!("products of cooperative matrices of {:?}", matrix.number))?;
    if let Some(Placement { first, pitch, is_column_major }) = source(cx, matrix, &components) {
        let (handle, offset) = cx.place(first)?;
        let handle = b.select(cx.exists(first), handle, b.word(region::NULL));
        return Ok((SmallFactor { element, is_column_major }, [handle, offset, pitch]));
    }
    let bytes = matrix.number.bytes();
    let start = write(cx, number, &components, bytes);
    Ok((
        SmallFactor { element, is_column_major: false },
        [b.word(region::PRIVATE), start, b.word(matrix.columns * bytes)],
    ))
}

fn element(number: Number, is_signed: bool) -> Option<Element> {
    Some(match number {
        Number::Float(Float::F16) => Element::F16,
        Number::Float(Float::Bf16) => Element::Bf16,
        Number::Float(Float::F32) => Element::F32,
        Number::Int { width: 8, .. } => [Element::U8, Element::I8][usize::from(is_signed)],
        Number::Int { width: 32, .. } => [Element::U32, Element::I32][usize::from(is_signed)],
        _ => return None,
    })
}

/// The pointer into private memory through which the next access stores `result`, with its offset and pitch. A
/// variable of cells is to move there.
fn destination(cx: &mut Lowering, result: Id, bytes: u32) -> Result<Option<(Pointer, [Value; 2])>> {
    // A finding must name the access that the shader makes.
    if cx.observed.has_code() {
        return Ok(None);
    }
    let mut following = cx.following.iter();
    let store = loop {
        match following.next() {
            // They have no effect, so they can be lowered now and again in their turn.
            Some(&inst) if inst.op == Op::AccessChain => cx.pointer_instruction(inst)?,
            Some(&inst) if inst.op == Op::Store && inst.word(1)? == result => break inst,
            _ => return Ok(None),
        };
    };
    let pointer = cx.pointer(store.word(0)?)?;
    match pointer.space {
        Space::Local { home: Home::Private { start, size }, .. } if size == bytes => {
            return Ok(Some((pointer, cx.private_place(start, size, pointer.offset))));
        }
        Space::Local { home: Home::Cells { .. }, variable, .. } => cx.variables.move_to_memory(variable),
        _ => {}
    }
    Ok(None)
}

pub fn multiply_add(cx: &mut Lowering, inst: Instruction) -> Result<()> {
    let (b, subgroup_size) = (cx.b, cx.subgroup_size);
    let [ty, id, left, right, addend] = inst.words()?;
    let flags = Operands::from_bits_truncate(inst.optional(5).unwrap_or(0));
    let [first, second, third] = [matrix_of(cx, left)?, matrix_of(cx, right)?, matrix_of(cx, addend)?];
    let (Matrix { rows, columns, number, .. }, depth) = (matrix(cx, ty)?, first.columns);
    if [first.rows, second.rows, second.columns, third.rows, third.columns]
        != [rows, depth, columns, rows, columns]
    {
        return Err(invalid!("the sizes of the operands of {inst} do not fit together"));
    }
    let is_float = |matrix: Matrix| matches!(matrix.number, Number::Float(_));
    let is_signed = flags.contains(Operands::MATRIX_RESULT_SIGNED_COMPONENTS_KHR);
    let sums = element(number, is_signed)
        .filter(|&sums| sums.size() > 1 && element(third.number, is_signed) == Some(sums))
        .filter(|_| [first, second].map(is_float) == [is_float(third); 2])
        .ok_or_else(|| unsupported!("{inst} with these component types"))?;

    let (left, left_place) = factor(cx, left, 0, flags.contains(Operands::MATRIX_A_SIGNED_COMPONENTS_KHR))?;
    let (right, right_place) =
        factor(cx, right, 1, flags.contains(Operands::MATRIX_B_SIGNED_COMPONENTS_KHR))?;
    let product = SmallProduct {
        rows: rows as usize,
        columns: columns as usize,
        depth: depth as usize,
        factors: [left, right],
        sums,
        saturates: flags.contains(Operands::SATURATING_ACCUMULATION_KHR),
    };
    let multiply = |cx: &mut Lowering, sums_place: [Value; 2]| {
        let args = [&left_place[..], &right_place, &sums_place].concat();
        b.call(Service::MultiplyMatrices { product, subgroup_size }, b.eq(lane(cx), 0), &args, &[]);
        cx.private_writes += 1;
    };
    let (addend, bytes) = (cx.scalars(addend)?, number.bytes());
    let results = if let Some((pointer, sums_place)) = destination(cx, id, bytes)? {
        cx.store(pointer, ty, &addend, Content::Computed)?;
        multiply(cx, sums_place);
        cx.load(pointer, ty, false)?
    } else {
        let start = write(cx, 2, &addend, bytes);
        multiply(cx, [start, b.word(bytes * subgroup_size)]);
        let load = |access| ir::Op::Load(access, cx.private_stability());
        (0..addend.len() as u32)
            .map(|index| b.access(load, bytes, place(cx, start, bytes, index), &[]))
            .collect()
    };
    cx.define(inst, results)
}
