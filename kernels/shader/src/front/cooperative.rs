//! Cooperative matrices.
//!
//! The invocations of a subgroup take the elements in turn, row by row. To each of them a matrix is then a long vector,
//! and only loads, stores and [products](super::product) are special.

use softtensor_spirv::spv::{CooperativeMatrixLayout, MemoryAccess, Op};
use softtensor_spirv::{Id, Instruction, Result, Type, invalid, unsupported};

use super::entry::Stage;
use super::pointer::{Pointer, Space};
use super::variables::Content;
use super::{Lowering, address, group, product};
use crate::ir::{Number, Value, Values};

/// A cooperative matrix type.
#[derive(Clone, Copy)]
pub struct Matrix {
    element: Id,
    pub number: Number,
    count: u32,
    pub rows: u32,
    pub columns: u32,
}

/// Where a matrix is in a buffer or in shared memory.
#[derive(Clone, Copy)]
pub struct Placement {
    pub first: Pointer,
    /// The bytes from one row to the next, or from one column.
    pub pitch: Value,
    pub is_column_major: bool,
}

pub fn matrix(cx: &Lowering, ty: Id) -> Result<Matrix> {
    let &Type::CooperativeMatrix { element, count, rows, columns } = cx.module.ty(ty)? else {
        return Err(invalid!("%{ty} is not a cooperative matrix type"));
    };
    Ok(Matrix { element, number: cx.types.number(element)?, count, rows, columns })
}

pub fn matrix_of(cx: &mut Lowering, id: Id) -> Result<Matrix> {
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
        Op::CooperativeMatrixMulAddKHR => product::multiply_add(cx, inst)?,
        _ => return Ok(false),
    }
    if cx.modes.stage != Stage::Compute {
        return Err(unsupported!("{inst} outside a compute shader"));
    }
    cx.interface.subgroup_lanes = cx.subgroup_size;
    let added = cx.b.size() - size_before;
    if inst.op != Op::CooperativeMatrixStoreKHR {
        cx.products.discount += added * 7 / 8;
    }
    cx.spend(added as u64 / 16).map(|()| true)
}

fn load(cx: &mut Lowering, inst: Instruction) -> Result<()> {
    let matrix = matrix(cx, inst.word(0)?)?;
    let flags = MemoryAccess::from_bits_truncate(inst.optional(5).unwrap_or(0));
    let volatile = flags.intersects(MemoryAccess::VOLATILE | MemoryAccess::MAKE_POINTER_VISIBLE);
    let placement = placement(cx, matrix, [inst.word(2)?, inst.word(3)?, inst.word(4)?])?;
    let components =
        access(cx, matrix, placement, |cx, _, pointer| cx.load(pointer, matrix.element, volatile))?;
    product::note_load(cx, matrix, placement, &components);
    cx.define(inst, components)
}

fn store(cx: &mut Lowering, inst: Instruction) -> Result<()> {
    let [pointer, object, layout, stride] = inst.words()?;
    let matrix = matrix_of(cx, object)?;
    let components = cx.scalars(object)?;
    let placement = placement(cx, matrix, [pointer, layout, stride])?;
    access(cx, matrix, placement, |cx, index, pointer| {
        cx.store(pointer, matrix.element, &components[index..=index], Content::Computed)?;
        Ok(Values::new())
    })
    .map(drop)
}

fn placement(cx: &mut Lowering, matrix: Matrix, [pointer, layout, stride]: [Id; 3]) -> Result<Placement> {
    let b = cx.b;
    let first = cx.pointer(pointer)?;
    if !matches!(first.space, Space::Memory { .. } | Space::Shared | Space::Physical(_)) {
        return Err(invalid!("%{pointer} points neither into a buffer nor into shared memory"));
    }
    let unit = match *cx.module.ty(cx.type_of(pointer)?)? {
        Type::Pointer { pointee: Some(pointee), .. } => cx.types.get(pointee)?.bytes,
        _ => 1,
    };
    let is_column_major = match CooperativeMatrixLayout::from_u32(cx.module.integer(layout)? as u32) {
        Some(CooperativeMatrixLayout::RowMajorKHR) => false,
        Some(CooperativeMatrixLayout::ColumnMajorKHR) => true,
        _ => return Err(unsupported!("the cooperative matrix layout %{layout}")),
    };
    let stride = cx.index(stride, 32)?;
    let lines = if is_column_major { matrix.columns } else { matrix.rows };
    // A matrix that is too large for any region is outside as a whole, rather than wrapping round into it.
    let fits = b.ult(stride, (1u64 << 31) / unit.saturating_mul(lines.into()).max(2));
    let in_range = Some(b.and(cx.exists(first), fits)).filter(|&exists| b.as_constant(exists) != Some(1));
    Ok(Placement { first: Pointer { in_range, ..first }, pitch: b.mul(stride, unit), is_column_major })
}

/// Calls `each` with the number of each of the invocation's components and a pointer to it, and joins the results.
fn access(
    cx: &mut Lowering,
    matrix: Matrix,
    Placement { first, pitch, is_column_major }: Placement,
    mut each: impl FnMut(&mut Lowering, usize, Pointer) -> Result<Values>,
) -> Result<Values> {
    let (b, size, columns) = (cx.b, cx.subgroup_size, matrix.columns);
    let next = b.word(matrix.number.bytes());
    let [row_step, column_step] = if is_column_major { [next, pitch] } else { [pitch, next] };
    let mut order = Vec::from_iter(0..matrix.count);
    if is_column_major {
        // Accesses to neighbouring bytes become one only if they follow one another.
        order.sort_by_key(|index| index * size % columns);
    }
    // The sizes are powers of two, so the lane's share of an element's number and the component's add up without carry.
    let distance = |element: Value| {
        b.add(b.mul(b.udiv(element, columns), row_step), b.mul(b.urem(element, columns), column_step))
    };
    let lane = group::whole_subgroup(cx).lane();
    let own = if size <= columns { b.mul(lane, column_step) } else { distance(lane) };
    address::through_base(cx, first, |cx, first| {
        let mut results = vec![Values::new(); order.len()];
        let start = b.add(first.offset, own);
        for &index in &order {
            let offset = b.add(start, distance(b.word(index * size)));
            results[index as usize] = each(cx, index as usize, Pointer { offset, ..first })?;
        }
        Ok(results.into_iter().flatten().collect())
    })
}
