//! Filtering within one mip level.

use softtensor_image::{AddressMode, Numeric, Sampler};

use super::image::Request;
use super::texels::{self, Level};
use super::{cube, formats, maths};
use crate::ir::{Alu, Builder, Role, Value, Values};

/// The texels that a filter reads along one axis, with their weights.
type Taps = Vec<(Value, Value)>;

/// A place this close to a texel's centre, as a share of the image's side, counts as that centre. It is the rounding
/// error of an interpolated coordinate, and within `subTexelPrecisionBits` for the largest image.
const NEGLIGIBLE_DISTANCE: f64 = 2.0 * f32::EPSILON as f64;

#[derive(Clone)]
struct Texel {
    words: Values,
    is_inside: Value,
}

/// One sampling instruction, with any direction already turned into a place on a cube's face.
#[derive(Clone, Copy)]
pub struct Filter<'a> {
    pub request: &'a Request,
    pub sampler: Sampler,
    pub is_linear: bool,
    /// Whether the layers are the faces of cubes, so that a neighbouring one lies beyond each edge.
    pub is_cube: bool,
    /// Whether a sample at a texel's centre decodes that texel alone. Text, tiles and full-screen passes are mostly so.
    pub finds_centres: bool,
    /// The component that a gather wants.
    pub gathered: Option<usize>,
}

impl Filter<'_> {
    /// The four results for level `number`.
    pub fn run(&self, b: &Builder, number: Value) -> Values {
        let view = self.request.view;
        let level = Level::new(b, self.request, number);
        // Past a level of one column there may be an infinity, and a gather shows each texel.
        let is_first = b.as_constant(number) == Some(0) || !view.has_mipmaps;
        let has_neighbours = view.format.numeric != Numeric::Float || (view.has_columns && is_first);
        let reads_pairs =
            self.is_linear && has_neighbours && self.gathered.is_none() && view.format.block_side() == 1;
        let [columns, rows, slices] =
            [0, 1, 2].map(|axis| self.taps(b, &level, axis, reads_pairs && axis == 0));
        let lines: Vec<_> =
            slices.iter().flat_map(|&(z, _)| rows.iter().map(move |&(y, _)| [y, z])).collect();
        let first_row = self.read_row(b, &level, &columns, lines[0]);
        let all_texels = || -> Vec<_> {
            let others = lines[1..].iter().flat_map(|&line| self.read_row(b, &level, &columns, line));
            first_row.iter().cloned().chain(others).collect()
        };
        match self.gathered {
            None if self.is_cube && self.is_linear => {
                let weights = weights_on_cube(b, level.extents[0], &columns, &rows);
                let weigh = |sum, (value, &weight)| b.fma(value, weight, sum);
                self.results(b, &all_texels(), |values| {
                    values.into_iter().zip(&weights).fold(b.word(0), weigh)
                })
            }
            None => {
                let axes = [&columns, &rows, &slices];
                let are_finite =
                    view.format.numeric != Numeric::Float || self.request.get(Role::Reference).is_some();
                let mixed = || self.results(b, &all_texels(), |values| blend(b, &axes, values, are_finite));
                if !self.finds_centres {
                    return mixed();
                }
                let further_weights = axes.iter().filter_map(|taps| taps.get(1));
                let weights = further_weights.fold(b.word(0), |all, &(_, weight)| b.or(all, weight));
                b.replace_where(
                    b.ne(weights, 0),
                    &self.results(b, &first_row[..1], |values| values[0]),
                    mixed,
                )
            }
            // Vulkan orders gathered texels anticlockwise from the lower left.
            Some(component) => {
                let texels = all_texels();
                let results = |corner: usize| self.results(b, &texels[corner..][..1], |values| values[0]);
                [2, 3, 1, 0].map(|corner| results(corner % texels.len())[component % 4]).into()
            }
        }
    }

    /// If it `reads_pairs`, weight may move between neighbours, and a texel of weight zero be read.
    fn taps(&self, b: &Builder, level: &Level, axis: u8, reads_pairs: bool) -> Taps {
        let (side, one) = (level.extents[usize::from(axis)], b.word(1f32.to_bits()));
        let (length, last) = (b.unary(Alu::SToF, side), b.unary(Alu::SToF, b.sub(side, 1)));
        let clamped = |whole, last| b.unary(Alu::FToS, b.fmin(b.fmax(whole, 0.0), last));
        let Some(coordinate) = self.request.get(Role::Coordinate(axis)) else {
            let layer = self.request.get(Role::Layer).filter(|_| axis == 2);
            return vec![(
                layer.map_or(b.word(0), |layer| clamped(b.unary(Alu::RoundEven, layer), last)),
                one,
            )];
        };
        let mode = if self.is_cube && self.is_linear {
            AddressMode::ClampToBorder
        } else {
            self.sampler.address_modes[usize::from(axis)]
        };
        let offset = self.request.get(Role::Offset(axis));
        // Dropping whole periods first saves a division in each mip level.
        let is_in_period = mode == AddressMode::Repeat && offset.is_none() && !self.sampler.unnormalized;
        let coordinate =
            if is_in_period { b.fsub(coordinate, b.unary(Alu::Floor, coordinate)) } else { coordinate };
        let mut place = if self.sampler.unnormalized { coordinate } else { b.fmul(coordinate, length) };
        if self.is_linear {
            place = b.fsub(place, 0.5);
        }
        let negligible = (self.is_linear && self.finds_centres).then(|| b.fmul(length, NEGLIGIBLE_DISTANCE));
        let mut whole = b.unary(Alu::Floor, negligible.map_or(place, |distance| b.fadd(place, distance)));
        let mut fraction = b.fsub(place, whole);
        if let Some(distance) = negligible {
            fraction = b.replace(b.flt(fraction, distance), 0.0, fraction);
        }
        if let Some(offset) = offset {
            whole = b.fadd(whole, b.unary(Alu::SToF, offset));
        }
        let repeated = |length| {
            let periods = b.unary(Alu::Floor, b.fmul(b.fadd(whole, 0.5), maths::reciprocal(b, length)));
            b.fma(periods, b.fneg(length), whole)
        };
        // A texel and its image in the mirror have centres of one magnitude.
        let mirrored = |whole| [0.5, 1.5].map(|centre| b.fabs(b.fadd(whole, centre)));
        let mut indices = match mode {
            AddressMode::ClampToEdge => [clamped(whole, last), clamped(b.fadd(whole, 1.0), last)],
            AddressMode::ClampToBorder => [0, 1].map(|tap| b.add(b.unary(Alu::FToS, whole), tap)),
            AddressMode::Repeat => {
                // Within a period, the texel before the first is the only one out of range.
                let first = if is_in_period {
                    b.umin(b.unary(Alu::FToS, whole), b.sub(side, 1))
                } else {
                    clamped(repeated(length), last)
                };
                [first, b.replace(b.eq(b.add(first, 1), side), 0, b.add(first, 1))]
            }
            AddressMode::MirrorClampToEdge => mirrored(whole).map(|centre| clamped(centre, last)),
            AddressMode::MirroredRepeat => mirrored(b.fsub(repeated(b.fadd(length, length)), length))
                .map(|distance| clamped(b.fsub(length, distance), last)),
        };
        // Two neighbours in order, so that one load gets both.
        if reads_pairs && !matches!(mode, AddressMode::Repeat | AddressMode::ClampToBorder) {
            let first = b.smin(b.smin(indices[0], indices[1]), b.smax(b.sub(side, 2), 0));
            let [start, end] = indices.map(|index| b.unary(Alu::SToF, b.sub(index, first)));
            (indices, fraction) = ([first, b.add(first, 1)], b.fma(b.fsub(end, start), fraction, start));
        }
        if self.is_linear {
            vec![(indices[0], b.fsub(one, fraction)), (indices[1], fraction)]
        } else {
            vec![(indices[0], one)]
        }
    }

    /// The texels of one row of a footprint.
    fn read_row(&self, b: &Builder, level: &Level, columns: &Taps, [y, z]: [Value; 2]) -> Vec<Texel> {
        let load = |at| texels::load(b, self.request, level, at);
        let read = |x| Texel { words: load([x, y, z]), is_inside: level.contains(b, [x, y, z]) };
        let is_plain = self.request.view.format.block_side() == 1;
        match columns[..] {
            [(first, _), (second, _)] if self.is_cube => {
                let seamless = |(x, texel): (Value, Texel)| {
                    let beyond = || load(cube::across_edge(b, level.extents[0], [x, y, z]));
                    Texel { words: b.replace_where(b.not(texel.is_inside), &texel.words, beyond), ..texel }
                };
                [first, second].map(|x| (x, read(x))).map(seamless).into()
            }
            // The second is nearly always the neighbour of the first, and then one load gets both.
            [(first, _), (second, _)] if is_plain && self.sampler.address_modes[0] == AddressMode::Repeat => {
                let left = read(first);
                let neighbour = load([b.add(first, 1), y, z]);
                let words = b.replace_where(b.eq(second, 0), &neighbour, || load([b.word(0), y, z]));
                let right = Texel { words, is_inside: left.is_inside };
                vec![left, right]
            }
            _ => columns.iter().map(|&(x, _)| read(x)).collect(),
        }
    }

    /// What the shader gets of some texels, whose values `combine` into one.
    fn results(&self, b: &Builder, texels: &[Texel], combine: impl Fn(Values) -> Value) -> Values {
        let view = self.request.view;
        if let Some(reference) = self.request.get(Role::Reference) {
            return [combine(texels.iter().map(|texel| self.compare(b, texel, reference)).collect()); 4]
                .into();
        }
        formats::swizzle(b, view.format, view.swizzle, |component| {
            let values = texels.iter().map(|texel| self.component(b, texel, component)).collect();
            formats::normalize(b, view.format, component, combine(values))
        })
    }

    /// A component of a texel or of the border, not yet divided by its unit.
    fn component(&self, b: &Builder, texel: &Texel, component: usize) -> Value {
        let format = self.request.view.format;
        let is_mixed = self.is_linear && self.gathered.is_none();
        let decode = if is_mixed { formats::decode_for_mixing } else { formats::decode_scaled };
        let value = decode(b, format, component, &texel.words);
        if !self.sampler.address_modes[..self.request.axes().into()].contains(&AddressMode::ClampToBorder) {
            return value;
        }
        let border = formats::limit(b, format, b.word(self.sampler.border[component]));
        b.select(
            texel.is_inside,
            value,
            formats::unit(format, component).map_or(border, |unit| b.fmul(border, unit)),
        )
    }

    /// 1 if the reference passes the sampler's test against a texel's depth, and otherwise 0.
    fn compare(&self, b: &Builder, texel: &Texel, reference: Value) -> Value {
        let format = self.request.view.format;
        let depth = formats::normalize(b, format, 0, self.component(b, texel, 0));
        let passes =
            formats::compare(b, self.sampler.comparison, true, formats::limit(b, format, reference), depth);
        b.replace(passes, 1.0, b.word(0))
    }
}

/// The weights of four texels of a face, row by row. Beyond a corner there is none, and the other three share its weight.
fn weights_on_cube(b: &Builder, side: Value, columns: &Taps, rows: &Taps) -> Values {
    let is_beyond = |index| b.not(b.ult(index, side));
    let taps = rows.iter().flat_map(|row| columns.iter().map(move |column| (column, row)));
    let taps: Vec<_> = taps
        .map(|(&(x, across), &(y, down))| (b.and(is_beyond(x), is_beyond(y)), b.fmul(across, down)))
        .collect();
    let missing =
        taps.iter().fold(b.word(0), |other, &(is_missing, weight)| b.select(is_missing, weight, other));
    taps.iter()
        .map(|&(is_missing, weight)| b.replace(is_missing, 0.0, b.fma(missing, 1.0 / 3.0, weight)))
        .collect()
}

/// The weighted sum of `values`, in which the first axis runs fastest.
fn blend(b: &Builder, axes: &[&Taps], values: Values, are_finite: bool) -> Value {
    let along = |values: Values, taps: &&Taps| match taps[..] {
        // Working from the difference keeps an even colour exact, but would turn an infinity into a NaN.
        [_, (_, rest)] if are_finite => {
            values.chunks(2).map(|pair| b.fma(b.fsub(pair[1], pair[0]), rest, pair[0])).collect()
        }
        [(_, weight), (_, rest)] => {
            values.chunks(2).map(|pair| b.fma(pair[1], rest, b.fmul(pair[0], weight))).collect()
        }
        _ => values,
    };
    axes.iter().fold(values, along)[0]
}
