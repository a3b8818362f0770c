//! From the finest field to a vector and a cost for each cell.

use half::f16;
use half::slice::HalfFloatSliceExt;
use softtensor_tensor::fearless_simd::{Simd, dispatch};

use crate::field::{Field, Vector};
use crate::patch::{Patch, Planes};
use crate::run::Machine;
use crate::search::Contest;
use crate::{Image, OpticalFlow};

/// The side of the window that judges a cell's vector, in pixels of the finest level.
const WINDOW: i32 = 5;
/// The cells that are converted and stored together.
const RUN: usize = 64;

pub(crate) struct Output<'a> {
    pub flow: &'a OpticalFlow,
    pub planes: Planes<'a>,
    pub field: Field<'a>,
    pub vectors: Image<'a>,
    pub costs: Option<Image<'a>>,
}

impl Output<'_> {
    pub fn write(&self, machine: Machine) {
        let cells = self.flow.cells();
        machine.pool.for_each(cells.height, |row, _| {
            dispatch!(machine.isa.level(), simd => for first in (0..cells.width).step_by(RUN) {
                self.write_run(simd, row, first, RUN.min(cells.width - first));
            });
        });
    }

    #[inline(always)]
    fn write_run<S: Simd>(&self, simd: S, row: usize, first: usize, count: usize) {
        let scale = self.flow.levels[0].scale as f32;
        let mut vectors = [Vector::default(); RUN];
        let mut costs = [0; RUN];
        for index in 0..count {
            let centre = Vector::centre_of(first + index, row, self.flow.grid as f32 / scale);
            let vector = self.vector_at(simd, centre);
            vectors[index] = vector * scale;
            if self.costs.is_some() {
                costs[index] = cost(Patch::centred(simd, &self.planes, centre, WINDOW).error(vector));
            }
        }

        let mut halves = [f16::ZERO; 2 * RUN];
        halves.convert_from_f32_slice(bytemuck::cast_slice(&vectors));
        self.vectors.row(row).clamped(4 * first, 4 * count).copy_from(bytemuck::cast_slice(&halves));
        if let Some(image) = self.costs {
            image.row(row).clamped(2 * first, 2 * count).copy_from(bytemuck::cast_slice(&costs));
        }
    }

    /// At the edge of a moving object a blend would be wrong for both sides, so a small window chooses between them.
    #[inline(always)]
    fn vector_at<S: Simd>(&self, simd: S, centre: Vector) -> Vector {
        const SMOOTH: f32 = 1.0;
        let around = self.field.around(centre);
        if around.spread() < SMOOTH {
            return around.interpolate();
        }
        let mut contest =
            Contest::new(Patch::centred(simd, &self.planes, centre, WINDOW), around.interpolate());
        // The nearest patches straddle the edge, so those beyond them take part too.
        for [column, row] in [[0, 0], [1, 0], [0, 1], [1, 1], [2, 2], [-1, 2], [-1, -1], [2, -1]] {
            contest.offer(self.field.at(around.column + column, around.row + row));
        }
        contest.best
    }
}

/// The root of the error in 64ths of a step of luma, or the most for a vector that leads out of the picture.
#[inline(always)]
fn cost(error: Option<f32>) -> u16 {
    error.map_or(u16::MAX, |error| (64.0 * error.sqrt()) as u16)
}
