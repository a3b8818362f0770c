//! Filtering as ordinary loads and arithmetic, for the common formats and samplers once they are known. The
//! results are those of `softtensor-image`, apart from rounding.

use softtensor_image::{AddressMode, Numeric, Sampler};

use super::image::{PlainView, Request};
use super::texels::{self, Level, is_integer, unit};
use super::{cube, maths};
use crate::ir::{Alu, Builder, ImageShape, Role, Ty, Value, Values, field};

/// The texels that a filter reads along one axis, with their weights.
type Taps = Vec<(Value, Value)>;

/// A texel's words, and whether it is inside the image.
struct Texel(Values, Value);

/// One sampling instruction.
struct Filter<'a> {
    request: &'a Request,
    view: PlainView,
    sampler: Sampler,
    is_linear: bool,
    /// Whether the layers are the faces of cubes, so that a neighbouring one lies beyond each edge.
    is_cube: bool,
    /// Whether weight may move between neighbours, and a texel of weight zero be read.
    reads_pairs: bool,
    /// The component that a gather wants.
    gathered: Option<usize>,
}

impl Filter<'_> {
    fn taps(&self, b: &Builder, level: &Level, axis: u8) -> Taps {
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
        let mut place = if self.sampler.unnormalized { coordinate } else { b.fmul(coordinate, length) };
        if self.is_linear {
            place = b.fsub(place, 0.5);
        }
        let mut whole = b.unary(Alu::Floor, place);
        let mut fraction = b.fsub(place, whole);
        if let Some(offset) = self.request.get(Role::Offset(axis)) {
            whole = b.fadd(whole, b.unary(Alu::SToF, offset));
        }
        let repeated = |length| {
            let periods = b.unary(Alu::Floor, b.fmul(b.fadd(whole, 0.5), maths::reciprocal(b, length)));
            b.fma(periods, b.fneg(length), whole)
        };
        // A texel and its image in the mirror have centres of one magnitude.
        let mirrored = |whole| [0.5, 1.5].map(|centre| b.fabs(b.fadd(whole, centre)));
        let mode = if self.is_cube && self.is_linear {
            AddressMode::ClampToBorder
        } else {
            self.sampler.address_modes[usize::from(axis)]
        };
        let mut indices = match mode {
            AddressMode::ClampToEdge => [clamped(whole, last), clamped(b.fadd(whole, 1.0), last)],
            AddressMode::ClampToBorder => [0, 1].map(|tap| b.add(b.unary(Alu::FToS, whole), tap)),
            AddressMode::Repeat => {
                let first = clamped(repeated(length), last);
                [first, b.replace(b.eq(b.add(first, 1), side), 0, b.add(first, 1))]
            }
            AddressMode::MirrorClampToEdge => mirrored(whole).map(|centre| clamped(centre, last)),
            AddressMode::MirroredRepeat => mirrored(b.fsub(repeated(b.fadd(length, length)), length))
                .map(|distance| clamped(b.fsub(length, distance), last)),
        };
        // Two neighbours in order, so that one load gets both.
        if self.reads_pairs && axis == 0 && !matches!(mode, AddressMode::Repeat | AddressMode::ClampToBorder)
        {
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

    /// The values that the format's components can have, if they are limited.
    fn limited(&self, b: &Builder, value: Value) -> Value {
        match self.view.numeric {
            Numeric::Unorm | Numeric::Srgb => maths::fclamp(b, value, 0.0, 1.0),
            Numeric::Snorm => maths::fclamp(b, value, -1.0, 1.0),
            _ => value,
        }
    }
}

/// The texels of one row of a footprint.
fn read_row(b: &Builder, filter: &Filter, level: &Level, columns: &Taps, [y, z]: [Value; 2]) -> Vec<Texel> {
    let view = filter.view;
    let read = |x| {
        let (offset, exists) = level.locate(b, [x, y, z], view.texel_bytes);
        Texel(texels::texel_words(b, view, filter.request, offset), exists)
    };
    match columns[..] {
        [_, _] if filter.is_cube => {
            let usual: Vec<_> = columns.iter().map(|&(x, _)| (x, read(x))).collect();
            let seamless = |(x, Texel(words, exists))| {
                let beyond = || {
                    let (offset, _) =
                        level.locate(b, cube::across_edge(b, level.extents[0], [x, y, z]), view.texel_bytes);
                    texels::texel_words(b, view, filter.request, offset)
                };
                Texel(b.replace_where(b.not(exists), &words, beyond), exists)
            };
            usual.into_iter().map(seamless).collect()
        }
        // The second is nearly always the neighbour of the first, and then one load gets both.
        [(first, _), (second, _)] if filter.sampler.address_modes[0] == AddressMode::Repeat => {
            let (left, Texel(next, _)) = (read(first), read(b.add(first, 1)));
            let right = b.replace_where(b.eq(second, 0), &next, || read(b.word(0)).0);
            let exists = left.1;
            vec![left, Texel(right, exists)]
        }
        _ => columns.iter().map(|&(x, _)| read(x)).collect(),
    }
}

/// A component of a texel or of the border, not yet divided by its unit.
fn tap(b: &Builder, filter: &Filter, Texel(words, exists): &Texel, component: usize) -> Value {
    let view = filter.view;
    let value = texels::decode(b, view, component, words);
    if !filter.sampler.address_modes[..filter.request.axes()].contains(&AddressMode::ClampToBorder) {
        return value;
    }
    let border = filter.limited(b, b.word(filter.sampler.border[component]));
    b.select(*exists, value, unit(view, component).map_or(border, |unit| b.fmul(border, unit)))
}

/// 1 if the reference passes the sampler's test against a texel's depth, and otherwise 0.
fn comparison(b: &Builder, filter: &Filter, texel: &Texel, reference: Value) -> Value {
    let test = filter.sampler.comparison;
    let depth = texels::normalize(b, filter.view, 0, tap(b, filter, texel, 0));
    let reference = filter.limited(b, reference);
    let outcomes = [
        (test.less, b.flt(reference, depth)),
        (test.equal, b.feq(reference, depth)),
        (test.greater, b.flt(depth, reference)),
    ];
    let passes = outcomes
        .into_iter()
        .fold(b.boolean(false), |any, (counts, holds)| b.or(any, b.and(holds, b.boolean(counts))));
    b.replace(passes, 1.0, b.word(0))
}

/// The four results for one level.
fn filter_level(b: &Builder, filter: &Filter, number: Value) -> Values {
    let view = filter.view;
    let level = texels::level(b, filter.request, number);
    let [columns, rows, slices] = [0, 1, 2].map(|axis| filter.taps(b, &level, axis));
    let lines = slices.iter().flat_map(|&(z, _)| rows.iter().map(move |&(y, _)| [y, z]));
    let texels: Vec<_> = lines.flat_map(|line| read_row(b, filter, &level, &columns, line)).collect();
    // What the shader gets of some texels, which `axes` weigh.
    let results = |texels: &[Texel], axes: &[&Taps]| match filter.request.get(Role::Reference) {
        Some(reference) => {
            [blend(b, axes, texels.iter().map(|texel| comparison(b, filter, texel, reference)).collect()); 4]
                .into()
        }
        None => texels::swizzle(b, view, |component| {
            let values = texels.iter().map(|texel| tap(b, filter, texel, component)).collect();
            texels::normalize(b, view, component, blend(b, axes, values))
        }),
    };
    match filter.gathered {
        None => results(&texels, &[&columns, &rows, &slices]),
        Some(gathered) => {
            [2, 3, 1, 0].map(|corner| results(&texels[corner % texels.len()..], &[])[gathered % 4]).into()
        }
    }
}

/// The level of detail, after the sampler's bias and limits.
fn level_of_detail(b: &Builder, request: &Request, sampler: &Sampler) -> Value {
    let extents = Level::first(b, request.image).extents;
    let square = |direction| {
        let changes = (0..).zip(extents).filter_map(|(axis, side)| {
            Some(b.fmul(request.get(Role::Gradient { direction, axis })?, b.unary(Alu::SToF, side)))
        });
        changes.fold(b.word(0), |sum, change| b.fma(change, change, sum))
    };
    let lod =
        request.get(Role::Lod).unwrap_or_else(|| b.fmul(maths::log2(b, b.fmax(square(0), square(1))), 0.5));
    b.fmin(
        b.fmax(b.fadd(lod, f64::from(sampler.lod_bias)), f64::from(sampler.min_lod)),
        f64::from(sampler.max_lod),
    )
}

/// A request of a cube map as one of an array of faces, unless it has gradients.
fn on_face(b: &Builder, request: &Request) -> Option<Request> {
    let coordinate = |axis| request.get(Role::Coordinate(axis));
    let [s, t, face] = cube::project_on_cube(b, [coordinate(0)?, coordinate(1)?, coordinate(2)?]);
    let last = b.unary(Alu::SToF, b.sub(b.field(request.image, field::LAYERS, Ty::B32), 1));
    let cube = request
        .get(Role::Layer)
        .map_or(b.word(0), |layer| b.fmin(b.fmax(b.unary(Alu::RoundEven, layer), 0.0), last));
    let layer = b.fma(cube, 6.0, b.unary(Alu::SToF, face));
    let mut operands = vec![(Role::Coordinate(0), s), (Role::Coordinate(1), t), (Role::Layer, layer)];
    operands
        .extend(request.operands.iter().filter(|operand| matches!(operand.0, Role::Lod | Role::Reference)));
    let has_gradients = request.get(Role::Gradient { direction: 0, axis: 0 }).is_some();
    (!has_gradients).then_some(Request {
        shape: ImageShape { axes: 2, is_cube: false },
        operands,
        ..*request
    })
}

/// A sample, or with `gathered` that component of the four texels around the point.
pub fn sample(
    b: &Builder,
    view: PlainView,
    mut sampler: Sampler,
    request: &Request,
    gathered: Option<usize>,
) -> Option<Values> {
    let is_cube = request.shape.is_cube;
    let request = if is_cube {
        sampler.address_modes = [AddressMode::ClampToEdge; 3];
        &on_face(b, request)?
    } else {
        request
    };
    // Past a level of one column there may be an infinity, and a gather shows each texel.
    let filter = |is_linear: bool, is_first_level: bool| {
        let has_neighbours = view.numeric != Numeric::Float || (view.has_columns && is_first_level);
        let reads_pairs = is_linear && has_neighbours && gathered.is_none();
        Filter { request, view, sampler, is_linear, is_cube, reads_pairs, gathered }
    };
    if gathered.is_some() {
        return Some(filter_level(b, &filter(true, true), b.word(0)));
    }
    let [magnifying, minifying] =
        [sampler.linear_magnification, sampler.linear_minification].map(|linear| linear && !is_integer(view));
    let lod = level_of_detail(b, request, &sampler);
    let is_minified = if sampler.max_lod > 0.0 { b.fgt(lod, 0.0) } else { b.boolean(false) };
    if b.as_constant(is_minified) == Some(0) || (!view.has_mipmaps && magnifying == minifying) {
        return Some(filter_level(b, &filter(magnifying, true), b.word(0)));
    }
    let last = b.unary(Alu::SToF, b.sub(b.field(request.image, field::LEVELS, Ty::B32), 1));
    let depth = if view.has_mipmaps { b.fmin(b.fmax(lod, 0.0), last) } else { b.word(0) };
    let is_blended = sampler.linear_mipmaps && !is_integer(view);
    let nearer = if is_blended { b.unary(Alu::Floor, depth) } else { b.unary(Alu::Ceil, b.fsub(depth, 0.5)) };
    let (number, minifier) = (b.unary(Alu::FToS, nearer), filter(minifying, !view.has_mipmaps));
    let mut results = filter_level(b, &minifier, number);
    if is_blended {
        let weight = b.fsub(depth, nearer);
        results = b.replace_where(b.fgt(weight, 0.0), &results, || {
            let further = filter_level(b, &minifier, b.add(number, 1));
            let mix = |(&near, far)| b.fma(far, weight, b.fmul(near, b.fsub(b.like(near, 1.0), weight)));
            results.iter().zip(further).map(mix).collect()
        });
    }
    let differs = b.and(b.not(is_minified), b.boolean(magnifying != minifying));
    Some(b.replace_where(differs, &results, || filter_level(b, &filter(magnifying, true), b.word(0))))
}

/// The weighted sum of `values`, in which the first axis runs fastest.
fn blend(b: &Builder, axes: &[&Taps], values: Values) -> Value {
    let along = |values: Values, taps: &&Taps| match taps[..] {
        [(_, weight), (_, rest)] => {
            values.chunks(2).map(|pair| b.fma(pair[1], rest, b.fmul(pair[0], weight))).collect()
        }
        _ => values,
    };
    axes.iter().fold(values, along)[0]
}
