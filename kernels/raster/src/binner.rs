//! The way of a chunk of primitives into the bins.

use std::collections::TryReserveError;

use softtensor_tensor::Isa;
use softtensor_tensor::fearless_simd::dispatch;

use crate::blocks::cover_window;
use crate::clip::Clipper;
use crate::project::{Projected, project};
use crate::shape::Shape;
use crate::{BLOCK_SIDE, Bins, MAX_SAMPLES, PolygonMode, Primitive, Rect, Setup, Vertices, triangles};

/// The numbers of each primitive's vertices, the provoking one first.
#[derive(Clone, Copy, Debug)]
pub enum Primitives<'a> {
    Points(&'a [u32]),
    Lines(&'a [[u32; 2]]),
    Triangles(&'a [[u32; 3]]),
}

/// One thread's working memory for set-up, and the bins that it fills.
#[derive(Default)]
pub struct Binner {
    pub bins: Bins,
    projected: Vec<Projected>,
}

/// All that the set-up of one chunk works with.
pub(crate) struct Chunk<'a> {
    pub isa: Isa,
    pub setup: &'a Setup,
    pub vertices: &'a Vertices<'a>,
    pub projected: &'a [Projected],
    pub bins: &'a mut Bins,
}

impl<'a> Chunk<'a> {
    pub fn clipper(&self) -> Clipper<'a> {
        Clipper { setup: self.setup, vertices: self.vertices }
    }

    /// A shape that fits a window is rasterised now, while it is in cache.
    #[inline(always)]
    pub fn add_shape(&mut self, shape: Shape, primitive: Primitive) -> Result<(), TryReserveError> {
        let Rect { start, end } = shape.bounds;
        let window = [start[0] & !1, start[1] & !1];
        if shape.bounds.is_empty() {
            Ok(())
        } else if end[0] - window[0] > BLOCK_SIDE || end[1] - window[1] > BLOCK_SIDE {
            self.bins.add_shape(shape, primitive)
        } else if self.setup.samples == 1 {
            self.add_small_shape::<1>(&shape, window, primitive)
        } else {
            self.add_small_shape::<MAX_SAMPLES>(&shape, window, primitive)
        }
    }

    #[inline(never)]
    fn add_small_shape<const SAMPLES: usize>(
        &mut self,
        shape: &Shape,
        window: [u32; 2],
        primitive: Primitive,
    ) -> Result<(), TryReserveError> {
        dispatch!(self.isa.level(), simd => match cover_window::<_, SAMPLES>(simd, shape, window) {
            coverage if coverage == [0; SAMPLES] => Ok(()),
            coverage => self.bins.add_window(window, coverage, primitive),
        })
    }
}

impl Binner {
    /// Sets up primitives, and adds them to the open chunk of the bins, whose render area they must have. Their
    /// vertices are numbered from `first_vertex` there.
    pub fn add(
        &mut self,
        isa: Isa,
        setup: &Setup,
        vertices: &Vertices,
        primitives: Primitives,
        first_vertex: u32,
    ) -> Result<(), TryReserveError> {
        if setup.draws_nothing() {
            return Ok(());
        }
        // Points and lines have a width, so no scissor can stand in for clipping them to the view volume.
        let reach = if matches!(primitives, Primitives::Triangles(_)) { f32::MAX } else { 1.0 };
        dispatch!(isa.level(), simd => project(simd, setup, vertices, reach, &mut self.projected))?;
        self.bins.first_vertex = first_vertex;
        let mut chunk = Chunk { isa, setup, vertices, projected: &self.projected, bins: &mut self.bins };
        match primitives {
            Primitives::Points(points) => points.iter().try_for_each(|&point| chunk.add_point(point)),
            Primitives::Lines(lines) => lines.iter().try_for_each(|&line| chunk.add_line(line)),
            Primitives::Triangles(list) if setup.state.polygon_mode == PolygonMode::Fill => {
                dispatch!(isa.level(), simd => triangles::add(simd, &mut chunk, list))
            }
            Primitives::Triangles(list) => list.iter().try_for_each(|&triangle| chunk.add_polygon(triangle)),
        }
    }
}
