//! Sampling: from coordinates and a level of detail to the mip levels that are filtered.

use softtensor_image::{AddressMode, Sampler};

use super::filter::Filter;
use super::image::Request;
use super::texels::Level;
use super::{cube, maths};
use crate::ir::{Alu, Builder, Node, Role, Ty, Value, Values, field};

/// A level of detail from gradients that is this close to a level reads that one alone, as a texture drawn at its own
/// size should in spite of rounding errors. It is well within `mipmapPrecisionBits`.
const NEGLIGIBLE_WEIGHT: f64 = 1.0 / 2048.0;

/// How much of the image a sample stands for.
struct Footprint {
    /// Before the sampler's limits.
    lod: Value,
    /// With anisotropy, the number of samples as a float, and the line in the image that they are spread along.
    probes: Option<(Value, Values)>,
}

impl Footprint {
    fn of(b: &Builder, request: &Request, sampler: &Sampler) -> Self {
        let bias = b.fadd(request.get(Role::Bias).unwrap_or(b.word(0)), f64::from(sampler.lod_bias));
        let biased = |lod| if b.as_constant(bias) == Some(0) { lod } else { b.fadd(lod, bias) };
        let gradients = [0, 1].map(|direction| {
            Values::from_iter((0..3).map_while(|axis| request.get(Role::Gradient { direction, axis })))
        });
        if gradients[0].is_empty() {
            return Self { lod: biased(request.get(Role::Lod).unwrap_or(b.word(0))), probes: None };
        }
        // The squares of the gradients' lengths in texels.
        let extents = Level::first(b, request.image, false).extents;
        let [along_x, along_y] = gradients.each_ref().map(|gradient| {
            let changes =
                gradient.iter().zip(extents).map(|(&change, side)| b.fmul(change, b.unary(Alu::SToF, side)));
            changes.fold(b.word(0), |sum, change| b.fma(change, change, sum))
        });
        let longer = b.fmax(along_x, along_y);
        let lod_of = |square| biased(b.fmul(maths::rough_log2(b, square), 0.5));
        if sampler.max_anisotropy <= 1.0 {
            return Self { lod: lod_of(longer), probes: None };
        }
        let most = f64::from(sampler.max_anisotropy);
        let squared_ratio = b.fmin(b.fmax(b.fdiv(longer, b.fmin(along_x, along_y)), 1.0), most * most);
        let is_along_y = b.flt(along_x, along_y);
        let line =
            gradients[0].iter().zip(&gradients[1]).map(|(&x, &y)| b.select(is_along_y, y, x)).collect();
        // A ratio that is whole but for rounding needs no further sample.
        let count = b.unary(Alu::Ceil, b.fmul(maths::sqrt(b, squared_ratio), 0.999));
        Self { lod: lod_of(b.fdiv(longer, squared_ratio)), probes: Some((count, line)) }
    }
}

/// The request and the sampler as a filter takes them.
fn flatten(b: &Builder, request: &Request, sampler: Sampler) -> (Request, Sampler) {
    if !request.shape.is_cube {
        return (request.clone(), sampler);
    }
    (cube::on_face(b, request), Sampler { address_modes: [AddressMode::ClampToEdge; 3], ..sampler })
}

/// One `component` of the four texels around the point.
pub fn gather(b: &Builder, request: &Request, sampler: Sampler, component: usize) -> Values {
    let (flat, sampler) = flatten(b, request, sampler);
    Filter {
        request: &flat,
        sampler,
        is_linear: true,
        is_cube: request.shape.is_cube,
        finds_centres: false,
        gathered: Some(component),
    }
    .run(b, b.word(0))
}

pub fn query_lod(b: &Builder, request: &Request, sampler: Sampler) -> Values {
    let (request, sampler) = flatten(b, request, sampler);
    let lod = Footprint::of(b, &request, &sampler).lod;
    let depth = depth_in_chain(b, &request, limit_lod(b, &request, &sampler, lod));
    let level = if sampler.linear_mipmaps { depth } else { nearest_level(b, depth) };
    [level, lod, b.word(0), b.word(0)].into()
}

pub fn sample(b: &Builder, request: &Request, sampler: Sampler) -> Values {
    let is_cube = request.shape.is_cube;
    let (request, sampler) = flatten(b, request, sampler);
    let Footprint { lod, probes } = Footprint::of(b, &request, &sampler);
    let lod = limit_lod(b, &request, &sampler, lod);
    let finds_centres = !is_cube;
    let at = |request: &Request| {
        sample_levels(
            b,
            Filter { request, sampler, is_linear: false, is_cube, finds_centres, gathered: None },
            lod,
        )
    };
    let Some((count, line)) = probes.filter(|_| !request.view.format.is_integer()) else {
        return at(&request);
    };

    b.open(Node::Loop);
    let number = b.phi(b.word(1f32.to_bits()), true);
    let totals = [(); 4].map(|()| b.phi(b.word(0), true));
    let shift = b.fsub(b.fdiv(number, b.fadd(count, 1.0)), 0.5);
    let mut probe = request.clone();
    for (axis, change) in (0..).zip(line) {
        probe.set(
            Role::Coordinate(axis),
            b.fma(change, shift, request.get(Role::Coordinate(axis)).unwrap_or(b.word(0))),
        );
    }
    let sums: Values =
        totals.into_iter().zip(at(&probe)).map(|(total, value)| b.fadd(total, value)).collect();
    let next = b.fadd(number, 1.0);
    b.proceed_while(b.flt(number, count));
    b.carry(number, next);
    totals.into_iter().zip(&sums).for_each(|(total, &sum)| b.carry(total, sum));
    b.close();
    sums.into_iter().map(|sum| b.fdiv(sum, count)).collect()
}

fn limit_lod(b: &Builder, request: &Request, sampler: &Sampler, lod: Value) -> Value {
    let lod = request.get(Role::MinLod).map_or(lod, |least| b.fmax(lod, least));
    b.fmin(b.fmax(lod, f64::from(sampler.min_lod)), f64::from(sampler.max_lod))
}

/// A level of detail within the levels that the view has.
fn depth_in_chain(b: &Builder, request: &Request, lod: Value) -> Value {
    if !request.view.has_mipmaps {
        return b.word(0);
    }
    let last = b.unary(Alu::SToF, b.sub(b.field(request.image, field::LEVELS, Ty::B32), 1));
    b.fmin(b.fmax(lod, 0.0), last)
}

fn nearest_level(b: &Builder, depth: Value) -> Value {
    b.fabs(b.unary(Alu::Ceil, b.fsub(depth, 0.5)))
}

/// Runs `filter` on the one or two levels that `lod` chooses, as linear or not as the sampler says for them.
fn sample_levels(b: &Builder, filter: Filter, lod: Value) -> Values {
    let Filter { request, sampler, .. } = filter;
    let is_filterable = !request.view.format.is_integer();
    let magnifier = Filter { is_linear: sampler.linear_magnification && is_filterable, ..filter };
    let minifier = Filter { is_linear: sampler.linear_minification && is_filterable, ..filter };
    let filters_differ = magnifier.is_linear != minifier.is_linear;
    let is_minified = if sampler.max_lod > 0.0 { b.fgt(lod, 0.0) } else { b.boolean(false) };
    if b.as_constant(is_minified) == Some(0) || (!request.view.has_mipmaps && !filters_differ) {
        return magnifier.run(b, b.word(0));
    }

    let depth = depth_in_chain(b, request, lod);
    let is_blended = sampler.linear_mipmaps && is_filterable;
    let has_gradients = request.get(Role::Gradient { direction: 0, axis: 0 }).is_some();
    let negligible = if has_gradients { NEGLIGIBLE_WEIGHT } else { 0.0 };
    let nearer =
        if is_blended { b.unary(Alu::Floor, b.fadd(depth, negligible)) } else { nearest_level(b, depth) };
    let number = b.unary(Alu::FToS, nearer);
    let mut results = minifier.run(b, number);
    if is_blended {
        let weight = b.fsub(depth, nearer);
        let mix = |(&near, far)| b.fma(far, weight, b.fmul(near, b.fsub(b.like(near, 1.0), weight)));
        results = b.replace_where(b.fgt(weight, negligible), &results, || {
            let further = Filter { finds_centres: false, ..minifier }.run(b, b.add(number, 1));
            results.iter().zip(further).map(mix).collect()
        });
    }
    b.replace_where(b.and(b.not(is_minified), b.boolean(filters_differ)), &results, || {
        magnifier.run(b, b.word(0))
    })
}
