//! The way of a chunk of primitives into the bins.

use std::collections::TryReserveError;

use softtensor_tensor::Isa;
use softtensor_tensor::fearless_simd::dispatch;

use crate::clip::Clipper;
use crate::project::{Projected, project};
use crate::{Bins, PolygonMode, Setup, Vertices, triangles};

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
    pub setup: &'a Setup,
    pub vertices: &'a Vertices<'a>,
    pub projected: &'a [Projected],
    pub bins: &'a mut Bins,
}

impl<'a> Chunk<'a> {
    pub fn clipper(&self) -> Clipper<'a> {
        Clipper { setup: self.setup, vertices: self.vertices }
    }
}

impl Binner {
    /// Sets up and bins a chunk, whose render area must be that of the bins. Returns false, and gives the chunk no
    /// number, if none of it can be seen.
    pub fn add(
        &mut self,
        isa: Isa,
        setup: &Setup,
        vertices: &Vertices,
        primitives: Primitives,
    ) -> Result<bool, TryReserveError> {
        if setup.draws_nothing() {
            return Ok(false);
        }
        // Points and lines have a width, so no scissor can stand in for clipping them to the view volume.
        let reach = if matches!(primitives, Primitives::Triangles(_)) { f32::MAX } else { 1.0 };
        dispatch!(isa.level(), simd => project(simd, setup, vertices, reach, &mut self.projected))?;
        self.bins.begin_chunk()?;
        let mut chunk = Chunk { setup, vertices, projected: &self.projected, bins: &mut self.bins };
        match primitives {
            Primitives::Points(points) => points.iter().try_for_each(|&point| chunk.add_point(point)),
            Primitives::Lines(lines) => lines.iter().try_for_each(|&line| chunk.add_line(line)),
            Primitives::Triangles(list) if setup.state.polygon_mode == PolygonMode::Fill => {
                dispatch!(isa.level(), simd => triangles::add(simd, &mut chunk, list))
            }
            Primitives::Triangles(list) => list.iter().try_for_each(|&triangle| chunk.add_polygon(triangle)),
        }?;
        Ok(self.bins.end_chunk())
    }
}
