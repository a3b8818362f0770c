//! Finds the field of one level.

use half::f16;
use softtensor_tensor::fearless_simd::{Simd, dispatch};

use crate::field::{Field, SPACING, Vector, smaller};
use crate::patch::{Patch, Planes, SIDE};
use crate::run::Machine;
use crate::{Effort, Image, Level, OpticalFlow};

/// The error that sensor noise and rounding cause by themselves.
const NOISE: f32 = 2.0;
/// Candidates this near to one that has been tried would be refined to the same place.
const ALIKE: f32 = 0.5;
/// How far the coarsest level is searched, and any patch that matches badly.
const RADIUS: i32 = 4;

/// The best of the vectors that have been offered for a patch.
pub(crate) struct Contest<'a, S: Simd> {
    patch: Patch<'a, S>,
    /// What the surroundings suggest. A vector far from it must match all the better.
    expected: Vector,
    pub best: Vector,
    /// `None` while the best vector leads out of the picture.
    error: Option<f32>,
    /// The lower, the better.
    score: f32,
    last_tried: Vector,
}

impl<'a, S: Simd> Contest<'a, S> {
    #[inline(always)]
    pub fn new(patch: Patch<'a, S>, expected: Vector) -> Self {
        let mut contest =
            Self { patch, expected, best: expected, error: None, score: f32::INFINITY, last_tried: expected };
        contest.judge(expected, 1.0);
        contest
    }

    #[inline(always)]
    fn judge(&mut self, vector: Vector, handicap: f32) {
        /// What has left the picture has no match. It counts as a fair one, which a chance likeness does not beat.
        const OUTSIDE: f32 = 0.25;
        let error = self.patch.error(vector);
        let counted = match error {
            Some(error) => error,
            None => OUTSIDE * self.patch.variance(),
        };
        let score = (counted + NOISE) * handicap;
        if score < self.score {
            (self.best, self.error, self.score) = (vector, error, score);
        }
        self.last_tried = vector;
    }

    #[inline(always)]
    pub fn offer(&mut self, vector: Vector) {
        const HANDICAP_PER_PIXEL: f32 = 0.1;
        const MOST_HANDICAP: f32 = 1.5;
        let distance = vector.distance(self.expected);
        if smaller(distance, smaller(vector.distance(self.best), vector.distance(self.last_tried))) > ALIKE {
            self.judge(vector, smaller(1.0 + HANDICAP_PER_PIXEL * distance, MOST_HANDICAP));
        }
    }

    /// Offers every whole step of up to `radius` from the best so far.
    #[inline(always)]
    fn offer_square(&mut self, radius: i32) {
        let centre = self.best;
        for y in -radius..=radius {
            for x in -radius..=radius {
                // Only neighbours can vouch for a vector that has nothing to match.
                let vector = centre + Vector { x: x as f32, y: y as f32 };
                if self.patch.stays_mostly_inside(vector) {
                    self.offer(vector);
                }
            }
        }
    }

    #[inline(always)]
    fn matches_badly(&self) -> bool {
        const BAD: f32 = 0.3;
        let Some(error) = self.error else { return false };
        error > 4.0 * NOISE && error > BAD * self.patch.variance()
    }
}

/// The vectors that come from outside a dispatch.
#[derive(Clone, Copy)]
pub(crate) struct Hints<'a> {
    /// The application's, for each cell.
    pub given: Option<Image<'a>>,
    /// The finest field of the last dispatch.
    pub previous: Option<Field<'a>>,
    /// How far things are expected to move, in pixels of the picture.
    pub distance: usize,
}

pub(crate) struct Search<'a> {
    pub flow: &'a OpticalFlow,
    pub machine: Machine<'a>,
    pub level: Level,
    pub planes: Planes<'a>,
    pub hints: Hints<'a>,
}

/// One sweep over all the patches. Each reads the field that the one before it wrote.
#[derive(Clone, Copy)]
enum Pass<'a> {
    /// Starts from the field of the coarser level, if there is one.
    Descend(Option<Field<'a>>),
    /// Tries the vectors of the patches that are this many away.
    Propagate(Field<'a>, i32),
    Smooth(Field<'a>),
}

impl Search<'_> {
    /// `field` holds the coarser level's vectors, if there is such a level, and then this one's.
    pub fn run<'v>(
        &self,
        coarser: Option<Level>,
        field: &mut &'v mut [Vector],
        spare: &mut &'v mut [Vector],
    ) {
        let distances: &[i32] = match self.flow.effort {
            Effort::Low => &[2],
            Effort::Medium => &[3, 1],
            Effort::High => &[4, 2, 1],
        };
        self.sweep(Pass::Descend(coarser.map(|level| Field::new(level, field))), spare);
        for &distance in distances {
            std::mem::swap(field, spare);
            self.sweep(Pass::Propagate(Field::new(self.level, field), distance), spare);
        }
        self.sweep(Pass::Smooth(Field::new(self.level, spare)), field);
    }

    fn sweep(&self, pass: Pass, vectors: &mut [Vector]) {
        const PATCHES_PER_TASK: usize = 256;
        let size = self.level.patches();
        self.machine.for_each_chunk(&mut vectors[..size.area()], PATCHES_PER_TASK, |task, vectors| {
            let mut row = task * PATCHES_PER_TASK / size.width;
            let mut column = task * PATCHES_PER_TASK % size.width;
            dispatch!(self.machine.isa.level(), simd => for vector in vectors {
                *vector = self.visit(simd, pass, column, row);
                column += 1;
                if column == size.width {
                    (column, row) = (0, row + 1);
                }
            });
        });
    }

    #[inline(always)]
    fn visit<S: Simd>(&self, simd: S, pass: Pass, column: usize, row: usize) -> Vector {
        let centre = Vector::centre_of(column, row, SPACING as f32);
        let patch = Patch::centred(simd, &self.planes, centre, SIDE);
        match pass {
            Pass::Descend(coarser) => self.descend(patch, centre, coarser),
            Pass::Propagate(field, distance) => {
                self.propagate(patch, field, [column as i32, row as i32], distance)
            }
            Pass::Smooth(field) => field.smoothed(column as i32, row as i32),
        }
    }

    #[inline(always)]
    fn refined<S: Simd>(&self, patch: &Patch<S>, mut vector: Vector) -> Vector {
        const SETTLED: f32 = 0.1;
        let steps = if self.flow.effort == Effort::Low { 2 } else { 3 };
        for _ in 0..steps {
            let before = vector;
            vector = patch.refine(vector);
            if vector.distance(before) < SETTLED {
                break;
            }
        }
        vector
    }

    #[inline(always)]
    fn descend<S: Simd>(&self, patch: Patch<S>, centre: Vector, coarser: Option<Field>) -> Vector {
        /// The farthest that an expected distance widens the search.
        const MAX_RADIUS: usize = 16;

        let above = coarser.map(|field| field.around(centre * 0.5));
        let expected = above.as_ref().map_or(Vector::default(), |above| above.interpolate() * 2.0);
        let hints = self.hints_at(centre);
        // At the finest level a wide search costs most, and finds little that the one before it missed.
        let is_finest = self.level.scale == self.flow.levels[0].scale;
        if is_finest && hints == [None; 2] && above.as_ref().is_some_and(|above| above.spread() <= ALIKE) {
            return self.refined(&patch, expected);
        }

        let mut contest = Contest::new(patch, expected);
        for &vector in above.iter().flat_map(|above| &above.vectors) {
            contest.offer(vector * 2.0);
        }
        for vector in hints.into_iter().flatten() {
            contest.offer(vector);
        }
        if coarser.is_none() {
            let radius = (2 * self.hints.distance).div_ceil(self.level.scale).min(MAX_RADIUS);
            contest.offer_square(RADIUS.max(radius as i32));
        } else if !is_finest && contest.matches_badly() {
            // Overlays stand still while all around them moves.
            contest.offer(Vector::default());
            contest.offer_square(RADIUS);
        }
        self.refined(&contest.patch, contest.best)
    }

    #[inline(always)]
    fn propagate<S: Simd>(
        &self,
        patch: Patch<S>,
        field: Field,
        [column, row]: [i32; 2],
        distance: i32,
    ) -> Vector {
        let own = field.at(column, row);
        let neighbours = [
            field.at(column - distance, row),
            field.at(column + distance, row),
            field.at(column, row - distance),
            field.at(column, row + distance),
        ];
        // A turn or a zoom makes far neighbours differ more, and they still have nothing to offer.
        let alike = ALIKE * distance as f32;
        if neighbours.iter().all(|neighbour| neighbour.distance(own) <= alike) {
            return own;
        }
        let mut contest = Contest::new(patch, own);
        for neighbour in neighbours.into_iter().filter(|neighbour| neighbour.distance(own) > alike) {
            contest.offer(neighbour);
        }
        if contest.best == own { own } else { self.refined(&contest.patch, contest.best) }
    }

    /// The hints for a position, all in pixels of this level.
    #[inline(always)]
    fn hints_at(&self, position: Vector) -> [Option<Vector>; 2] {
        let OpticalFlow { grid, levels, .. } = self.flow;
        let scale = self.level.scale as f32;
        let given = self.hints.given.and_then(|image| {
            let cells = self.flow.cells();
            let cell = position * (scale / *grid as f32);
            let row = image.row((cell.y as usize).min(cells.height - 1));
            let [x, y] = row.read::<[f16; 2]>(4 * (cell.x as usize).min(cells.width - 1))?;
            Some(Vector { x: x.to_f32(), y: y.to_f32() } * (1.0 / scale))
        });
        let previous = self.hints.previous.map(|field| {
            let ratio = scale / levels[0].scale as f32;
            let patch = position * (ratio / SPACING as f32);
            field.at(patch.x as i32, patch.y as i32) * (1.0 / ratio)
        });
        // A hint that leads out of the picture cannot be checked. This also drops infinities and NaNs.
        let size = self.level.size;
        let stays = |hint: &Vector| {
            let target = position + *hint;
            (0.0..size.width as f32).contains(&target.x) && (0.0..size.height as f32).contains(&target.y)
        };
        [given.filter(stays), previous.filter(stays)]
    }
}
