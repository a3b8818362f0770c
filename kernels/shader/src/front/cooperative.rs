//! Cooperative matrices.
//!
//! The invocations of a subgroup take the elements in turn, row by row. To each of them a matrix is then a long vector,
//! and only loads, stores and products are special. For a product, the factors are written to private memory as
//! singles, and a service multiplies them there.

use softtensor_spirv::spv::{CooperativeMatrixLayout, CooperativeMatrixOperands, MemoryAccess, Op};
use softtensor_spirv::{Id, Instruction, Result, Type, invalid, unsupported};

use super::entry::Stage;
use super::pointer::{Pointer, Space};
use super::variables::Content;
use super::{Lowering, address, group};
use crate::ir::{self, Alu, Builtin, Float, MatrixProduct, Number, Service, Value, Values, region};
use crate::library::convert;
use crate::library::numbers::{self, Reading};

/// A subgroup's room for a product, which comes first, and for several factors. It must fit the first-level cache.
const WORKSPACE_BYTES: u32 = 16 << 10;
const PRODUCT_BYTES: u32 = 4 << 10;

/// The private memory in which matrices are multiplied. Nothing in it outlasts a barrier, so all waves use the same.
#[derive(Default)]
pub struct Workspace {
    /// Where it starts in each lane's private memory, and how much of that it takes.
    start: u32,
    pub lane_bytes: u32,
    /// The factors that were written in this epoch, one after another. Shaders use each in several products.
    factors: Vec<Factor>,
    epoch: u32,
    /// The number of values that do not count against the unrolling of loops, which lets factors be shared.
    pub discount: usize,
}

struct Factor {
    components: Values,
    kind: (Number, Reading),
    bytes: std::ops::Range<u32>,
    /// One of the stores that wrote it.
    store: Value,
}

/// A cooperative matrix type.
#[derive(Clone, Copy)]
struct Matrix {
    element: Id,
    number: Number,
    count: u32,
    rows: u32,
    columns: u32,
}

fn matrix(cx: &Lowering, ty: Id) -> Result<Matrix> {
    let &Type::CooperativeMatrix { element, count, rows, columns } = cx.module.ty(ty)? else {
        return Err(invalid!("%{ty} is not a cooperative matrix type"));
    };
    Ok(Matrix { element, number: cx.types.number(element)?, count, rows, columns })
}

fn matrix_of(cx: &mut Lowering, id: Id) -> Result<Matrix> {
    let ty = cx.type_of(id)?;
    matrix(cx, ty)
}

pub fn lower(cx: &mut Lowering, inst: Instruction) -> Result<bool> {
    let size_before = cx.b.size();
    match inst.op {
        Op::CooperativeMatrixLengthKHR => {
            return cx.define(inst, [cx.b.word(matrix(cx, inst.word(2)?)?.count)]).map(|()| true);
        }
        Op::CooperativeMatrixLoadKHR => load(cx, inst)?,
        Op::CooperativeMatrixStoreKHR => store(cx, inst)?,
        Op::CooperativeMatrixMulAddKHR => multiply_add(cx, inst)?,
        _ => return Ok(false),
    }
    if cx.modes.stage != Stage::Compute {
        return Err(unsupported!("{inst} outside a compute shader"));
    }
    cx.interface.subgroup_lanes = cx.subgroup_size;
    let added = cx.b.size() - size_before;
    if inst.op != Op::CooperativeMatrixStoreKHR {
        cx.workspace.discount += added * 3 / 4;
    }
    cx.spend(added as u64 / 16).map(|()| true)
}

fn load(cx: &mut Lowering, inst: Instruction) -> Result<()> {
    let matrix = matrix(cx, inst.word(0)?)?;
    let flags = MemoryAccess::from_bits_truncate(inst.optional(5).unwrap_or(0));
    let volatile = flags.intersects(MemoryAccess::VOLATILE | MemoryAccess::MAKE_POINTER_VISIBLE);
    let operands = [inst.word(2)?, inst.word(3)?, inst.word(4)?];
    let components =
        access(cx, matrix, operands, |cx, _, pointer| cx.load(pointer, matrix.element, volatile))?;
    cx.define(inst, components)
}

fn store(cx: &mut Lowering, inst: Instruction) -> Result<()> {
    let [pointer, object, layout, stride] = inst.words()?;
    let matrix = matrix_of(cx, object)?;
    let components = cx.scalars(object)?;
    access(cx, matrix, [pointer, layout, stride], |cx, index, pointer| {
        cx.store(pointer, matrix.element, &components[index..=index], Content::Computed)?;
        Ok(Values::new())
    })
    .map(drop)
}

/// Calls `each` with the number of each of the invocation's components and a pointer to it, and joins the results.
fn access(
    cx: &mut Lowering,
    matrix: Matrix,
    [pointer, layout, stride]: [Id; 3],
    mut each: impl FnMut(&mut Lowering, usize, Pointer) -> Result<Values>,
) -> Result<Values> {
    let (b, size) = (cx.b, cx.subgroup_size);
    let Matrix { rows, columns, .. } = matrix;
    let element_bytes = matrix.number.bytes();
    let first = cx.pointer(pointer)?;
    if !matches!(first.space, Space::Memory { .. } | Space::Shared | Space::Physical(_)) {
        return Err(invalid!("%{pointer} points neither into a buffer nor into shared memory"));
    }
    let unit = match *cx.module.ty(cx.type_of(pointer)?)? {
        Type::Pointer { pointee: Some(pointee), .. } => cx.types.get(pointee)?.bytes,
        _ => 1,
    };
    let stride = cx.index(stride, 32)?;
    let (pitch, next) = (b.mul(stride, unit), b.word(element_bytes));
    let mut order = Vec::from_iter(0..matrix.count);
    let (lines, [row_step, column_step]) =
        match CooperativeMatrixLayout::from_u32(cx.module.integer(layout)? as u32) {
            Some(CooperativeMatrixLayout::RowMajorKHR) => (rows, [pitch, next]),
            Some(CooperativeMatrixLayout::ColumnMajorKHR) => {
                // Accesses to neighbouring bytes become one only if they follow one another.
                order.sort_by_key(|index| index * size % columns);
                (columns, [next, pitch])
            }
            _ => return Err(unsupported!("the cooperative matrix layout %{layout}")),
        };
    // A matrix that is too large for any region is outside as a whole, rather than wrapping round into it.
    let fits = b.ult(stride, (1u64 << 31) / unit.saturating_mul(lines.into()).max(2));
    let in_range = Some(b.and(cx.exists(first), fits)).filter(|&exists| b.as_constant(exists) != Some(1));

    // The sizes are powers of two, so the lane's share of an element's number and the component's add up without carry.
    let distance = |element: Value| {
        b.add(b.mul(b.udiv(element, columns), row_step), b.mul(b.urem(element, columns), column_step))
    };
    let lane = group::whole_subgroup(cx).lane();
    let own = if size <= columns { b.mul(lane, column_step) } else { distance(lane) };
    address::through_base(cx, Pointer { in_range, ..first }, |cx, first| {
        let mut results = vec![Values::new(); order.len()];
        let start = b.add(first.offset, own);
        for &index in &order {
            let offset = b.add(start, distance(b.word(index * size)));
            results[index as usize] = each(cx, index as usize, Pointer { offset, ..first })?;
        }
        Ok(results.into_iter().flatten().collect())
    })
}

/// Where the workspace of the invocation's subgroup starts, and the invocation's number in that subgroup.
fn workspace(cx: &mut Lowering) -> [Value; 2] {
    let (b, size) = (cx.b, cx.subgroup_size);
    if cx.workspace.lane_bytes == 0 {
        cx.workspace.start = cx.interface.private_bytes;
        cx.workspace.lane_bytes = WORKSPACE_BYTES / size;
        cx.interface.private_bytes += cx.workspace.lane_bytes;
    }
    let lane = b.builtin(Builtin::PrivateLane);
    let start = b.mul(b.builtin(Builtin::PrivateLanes), cx.workspace.start);
    [b.add(start, b.mul(b.udiv(lane, size), WORKSPACE_BYTES)), b.urem(lane, size)]
}

/// The place of the invocation's component `index` of the matrix at `start` in the workspace.
fn place(cx: &mut Lowering, start: u32, index: u32) -> [Value; 3] {
    let b = cx.b;
    let [base, lane] = workspace(cx);
    let offset = b.add(b.add(base, b.mul(lane, 4)), start + 4 * index * cx.subgroup_size);
    [b.word(region::PRIVATE), offset, b.boolean(true)]
}

/// Writes a factor to the workspace unless it is there, and returns where it starts.
fn write_factor(cx: &mut Lowering, id: Id, reading: Reading) -> Result<u32> {
    let b = cx.b;
    let (components, number) = (cx.scalars(id)?, cx.number_of(id)?);
    let factors = &cx.workspace.factors;
    let is_same = |factor: &&Factor| {
        factor.components == components && factor.kind == (number, reading) && b.is_in_scope(factor.store)
    };
    if let Some(factor) = factors.iter().find(is_same) {
        return Ok(factor.bytes.start);
    }
    let start = factors.last().map_or(PRODUCT_BYTES, |factor| factor.bytes.end);
    let mut stores = Values::new();
    for (index, &component) in (0..).zip(&components) {
        let single = match number {
            Number::Float(kind) if kind != Float::F64 => convert::widen(b, component, kind),
            // Singles hold sums of products of bytes exactly.
            Number::Int { width: 8, .. } => {
                b.unary(Alu::SToF, numbers::unpack(b, component, number, reading))
            }
            _ => return Err(unsupported!("products of cooperative matrices of {number:?}")),
        };
        stores.push(b.access(ir::Op::Store, 4, place(cx, start, index), &[single]));
    }
    let bytes = start..start + 4 * components.len() as u32 * cx.subgroup_size;
    cx.workspace.factors.push(Factor { components, kind: (number, reading), bytes, store: stores[0] });
    Ok(start)
}

fn multiply_add(cx: &mut Lowering, inst: Instruction) -> Result<()> {
    use CooperativeMatrixOperands as Operands;
    let b = cx.b;
    let [ty, _, left, right, addend] = inst.words()?;
    let flags = Operands::from_bits_truncate(inst.optional(5).unwrap_or(0));
    let reading = |flag| if flags.contains(flag) { Reading::Signed } else { Reading::Unsigned };
    let [first, second, result] = [matrix_of(cx, left)?, matrix_of(cx, right)?, matrix(cx, ty)?];
    let Matrix { rows, columns, number, .. } = result;
    let depth = first.columns;
    if [first.rows, second.rows, second.columns] != [rows, depth, columns] {
        return Err(invalid!("the sizes of the operands of {inst} do not fit together"));
    }
    let is_float = |number| matches!(number, Number::Float(_));
    let sums = cx.number_of(addend)?;
    if [first.number, second.number, sums].map(is_float) != [is_float(number); 3]
        || (sums != number && (is_float(number) || sums.width() != 32))
        || !(number.width() == 32 || (number.width() == 16 && is_float(number)))
    {
        return Err(unsupported!("{inst} with these component types"));
    }

    // A factor from before a loop or a barrier may have been overwritten, and either changes the epoch.
    let used = cx.workspace.factors.last().map_or(PRODUCT_BYTES, |factor| factor.bytes.end);
    if cx.workspace.epoch != cx.epoch || used + 4 * depth * (rows + columns) > WORKSPACE_BYTES {
        cx.workspace.factors.clear();
        cx.workspace.epoch = cx.epoch;
    }
    let left = write_factor(cx, left, reading(Operands::MATRIX_A_SIGNED_COMPONENTS_KHR))?;
    let right = write_factor(cx, right, reading(Operands::MATRIX_B_SIGNED_COMPONENTS_KHR))?;
    let [base, lane] = workspace(cx);
    let product = MatrixProduct { rows, columns, depth, left, right };
    b.call(Service::MultiplyMatrices(product), b.eq(lane, 0), &[base], &[]);
    cx.private_writes += 1;

    let stability = cx.private_stability();
    let mut results = Values::new();
    // One component after another, since they would not all fit in registers.
    for (index, addend) in (0..).zip(cx.scalars(addend)?) {
        let sum = b.access(|access| ir::Op::Load(access, stability), 4, place(cx, 0, index), &[]);
        results.push(if let Number::Float(kind) = number {
            convert::round_to(b, b.fadd(convert::widen(b, addend, kind), sum), kind)
        } else if flags.contains(Operands::SATURATING_ACCUMULATION_KHR) {
            let reading = reading(Operands::MATRIX_RESULT_SIGNED_COMPONENTS_KHR);
            numbers::saturating_add(b, b.unary(Alu::FToS, sum), addend, 32, reading)
        } else {
            b.add(b.unary(Alu::FToS, sum), addend)
        });
    }
    cx.define(inst, results)
}
