//! Fetches, writes and filtering as ordinary loads, stores and arithmetic, for the common formats and
//! samplers once they are known. The results are those of `softtensor-image`, apart from rounding.

use softtensor_image::{AddressMode, Component, Field, Numeric, Sampler};

use super::Lowering;
use super::image::Request;
use crate::Slot;
use crate::interface::Role;
use crate::ir::{Alu, Builder, Op, Stability, Ty, Value, Values, field, region};
use crate::profile::PlainView;

/// The number that stands for 1 in a normalised field.
fn unit(view: PlainView, field: Field) -> Option<f64> {
    match view.numeric {
        Numeric::Unorm => Some(f64::from((1 << field.bits) - 1)),
        Numeric::Snorm => Some(f64::from((1 << field.bits) / 2 - 1)),
        _ => None,
    }
}

fn is_integer(view: PlainView) -> bool {
    matches!(view.numeric, Numeric::Uint | Numeric::Sint)
}

impl Builder {
    /// A field of a texel's words, not yet divided by its unit.
    fn decode(&self, view: PlainView, field: Field, words: &[Value]) -> Value {
        let (word, shift, bits) =
            (words[usize::from(field.offset / 32)], u32::from(field.offset % 32), field.bits.into());
        let (unsigned, signed) =
            (self.wrap(self.shr(word, shift), bits), self.sar(self.shl(word, 32 - bits - shift), 32 - bits));
        match (view.numeric, bits) {
            (Numeric::Sint, _) => signed,
            (Numeric::Unorm, _) => self.unary(Alu::SToF, unsigned),
            (Numeric::Snorm, _) => self.unary(Alu::SToF, self.smax(signed, 1 - (1 << (bits - 1)))),
            (Numeric::Float, 16) => self.unary(Alu::FromHalf, unsigned),
            _ => unsigned,
        }
    }

    /// Divides by the unit, with a reciprocal in two parts so that whole numbers give the nearest single.
    fn normalize(&self, view: PlainView, field: Field, value: Value) -> Value {
        unit(view, field).map_or(value, |unit| {
            let leading = f64::from(unit.recip() as f32);
            self.fma(value, leading, self.fmul(value, unit.recip() - leading))
        })
    }

    fn encode(&self, view: PlainView, field: Field, value: Value) -> Value {
        let largest = u32::MAX >> (32 - field.bits);
        let quantize = |value| {
            self.unary(
                Alu::FToS,
                self.unary(
                    Alu::RoundEven,
                    self.fmul(self.fmin(value, 1.0), unit(view, field).unwrap_or(1.0)),
                ),
            )
        };
        let bits = match (view.numeric, field.bits) {
            (_, 32) => value,
            (Numeric::Uint, _) => return self.umin(value, largest),
            (Numeric::Sint, _) => self.smin(self.smax(value, !(largest / 2)), largest / 2),
            (Numeric::Unorm, _) => return quantize(self.fmax(value, 0.0)),
            (Numeric::Snorm, _) => self.replace(self.is_nan(value), 0, quantize(self.fmax(value, -1.0))),
            _ => self.unary(Alu::ToHalf, value),
        };
        self.wrap(bits, field.bits.into())
    }

    /// The four results, given each component that the format has.
    fn swizzle(&self, view: PlainView, component: impl Fn(usize, Field) -> Value) -> Values {
        let one = self.word(if is_integer(view) { 1 } else { 1f32.to_bits() });
        let result = |source| match source {
            Component::Zero => self.word(0),
            Component::One => one,
            _ if view.fields[source as usize].bits > 0 => {
                component(source as usize, view.fields[source as usize])
            }
            Component::A => one,
            _ => self.word(0),
        };
        view.swizzle.into_iter().map(result).collect()
    }
}

/// The texels that a filter reads along one axis, with their weights.
type Taps = Vec<(Value, Value)>;

impl Lowering<'_> {
    fn descriptor(&self, handle: Value) -> Option<(Slot, u32)> {
        let position = self.b.as_constant(handle)?.checked_sub(region::FIRST_DESCRIPTOR.into())?;
        let &(resource, index) = self.interface.descriptors.get(position as usize)?;
        Some((self.interface.resources[resource as usize].slot, index))
    }

    pub fn plain_view(&self, handle: Value) -> Option<PlainView> {
        self.profile.views.get(&self.descriptor(handle)?).copied()
    }

    /// The offset of a texel of the first level, and whether it exists.
    pub fn locate_texel(&self, image: Value, texel: [Value; 3], texel_bytes: u32) -> (Value, Value) {
        let b = self.b;
        (0..).zip(texel).fold((b.word(0), b.boolean(true)), |(offset, exists), (axis, coordinate)| {
            let pitch =
                if axis == 0 { b.word(texel_bytes) } else { b.field(image, field::STRIDES + axis, Ty::B32) };
            let is_inside = match b.as_constant(coordinate) {
                Some(0) => b.boolean(true),
                _ => b.ult(coordinate, b.field(image, field::EXTENTS + axis, Ty::B32)),
            };
            (b.add(offset, b.mul(coordinate, pitch)), b.and(exists, is_inside))
        })
    }

    fn texel_words(&self, view: PlainView, image: Value, offset: Value) -> Values {
        let b = self.b;
        let load = |access| Op::Load(access, Stability::Epoch(self.epoch));
        let word = |start| {
            b.access(load, view.texel_bytes.min(4), [image, b.add(offset, start), b.boolean(true)], &[])
        };
        (0..view.texel_bytes).step_by(4).map(word).collect()
    }

    pub fn fetch_inline(&self, view: PlainView, image: Value, texel: [Value; 3]) -> Values {
        let (b, (offset, exists)) = (self.b, self.locate_texel(image, texel, view.texel_bytes));
        let words: Values = self
            .texel_words(view, image, offset)
            .iter()
            .map(|&word| b.select(exists, word, b.word(0)))
            .collect();
        b.swizzle(view, |_, field| b.normalize(view, field, b.decode(view, field, &words)))
    }

    pub fn write_inline(&self, view: PlainView, image: Value, texel: [Value; 3], components: &[Value]) {
        let (b, (offset, exists)) = (self.b, self.locate_texel(image, texel, view.texel_bytes));
        let mut words = [b.word(0); 4];
        for (field, &value) in view.fields.into_iter().zip(components).filter(|(field, _)| field.bits > 0) {
            let word = &mut words[usize::from(field.offset / 32)];
            *word = b.or(*word, b.shl(b.encode(view, field, value), u32::from(field.offset % 32)));
        }
        for (start, word) in (0..view.texel_bytes).step_by(4).zip(words) {
            b.access(Op::Store, view.texel_bytes.min(4), [image, b.add(offset, start), exists], &[word]);
        }
    }

    /// Whether the filter is linear, if it is the same in every lane and reads only the first level.
    fn fixed_filter(&self, request: &Request, view: PlainView, sampler: &Sampler) -> Option<bool> {
        let lod = self.b.as_constant(request.get(Role::Lod)?).map(|bits| f32::from_bits(bits as u32));
        let is_magnified = lod.map_or(sampler.max_lod, |lod| {
            (lod + sampler.lod_bias).max(sampler.min_lod).min(sampler.max_lod)
        }) <= 0.0;
        let is_fixed = is_magnified
            || (!view.has_mipmaps && sampler.linear_minification == sampler.linear_magnification);
        is_fixed.then_some(sampler.linear_magnification && !is_integer(view))
    }

    fn taps(&self, request: &Request, view: PlainView, sampler: &Sampler, axis: u8, is_linear: bool) -> Taps {
        let b = self.b;
        let (side, one) = (b.field(request.image, field::EXTENTS + axis, Ty::B32), b.word(1f32.to_bits()));
        let (length, last) = (b.unary(Alu::SToF, side), b.unary(Alu::SToF, b.sub(side, 1)));
        let Some(coordinate) = request.get(Role::Coordinate(axis)) else {
            let layer = request.get(Role::Layer).filter(|_| axis == 2);
            let nearest =
                |layer| b.unary(Alu::FToS, b.fmin(b.fmax(b.unary(Alu::RoundEven, layer), 0.0), last));
            return vec![(layer.map_or(b.word(0), nearest), one)];
        };
        let mode = sampler.address_modes[usize::from(axis)];
        let mut place = if sampler.unnormalized { coordinate } else { b.fmul(coordinate, length) };
        if is_linear {
            place = b.fsub(place, 0.5);
        }
        let mut whole = b.unary(Alu::Floor, place);
        let mut fraction = b.fsub(place, whole);
        if let Some(offset) = request.get(Role::Offset(axis)) {
            whole = b.fadd(whole, b.unary(Alu::SToF, offset));
        }
        let clamped = |whole, last| b.unary(Alu::FToS, b.fmin(b.fmax(whole, 0.0), last));
        let indices = match mode {
            // Two neighbours always, so that one load gets both.
            AddressMode::ClampToEdge if is_linear && axis == 0 && view.has_columns => {
                fraction = b.replace(b.flt(whole, 0.0), 0.0, b.select(b.flt(whole, last), fraction, one));
                let first = clamped(whole, b.fsub(last, 1.0));
                [first, b.add(first, 1)]
            }
            AddressMode::ClampToEdge => [clamped(whole, last), clamped(b.fadd(whole, 1.0), last)],
            AddressMode::Repeat => {
                let periods = b.unary(Alu::Floor, b.fmul(b.fadd(whole, 0.5), b.reciprocal(length)));
                let first = clamped(b.fma(periods, b.fneg(length), whole), last);
                [first, b.replace(b.eq(b.add(first, 1), side), 0, b.add(first, 1))]
            }
            _ => [0, 1].map(|tap| b.add(b.unary(Alu::FToS, whole), tap)),
        };
        if is_linear {
            vec![(indices[0], b.fsub(one, fraction)), (indices[1], fraction)]
        } else {
            vec![(indices[0], one)]
        }
    }

    /// A sample, or with `gathered` that component of the four texels around the point.
    pub fn sample_inline(&self, request: &Request, gathered: Option<usize>) -> Option<Values> {
        let b = self.b;
        let view = self.plain_view(request.image).filter(|_| request.get(Role::Reference).is_none())?;
        let sampler = self.profile.samplers.get(&self.descriptor(request.sampler)?)?;
        let is_linear = gathered.is_some() || self.fixed_filter(request, view, sampler)?;
        // A gather shows each texel, so it cannot move its weight to a neighbour.
        let view = PlainView { has_columns: view.has_columns && gathered.is_none(), ..view };
        let has_border = sampler.address_modes[..request.axes()].contains(&AddressMode::ClampToBorder);
        let [columns, rows, slices] =
            [0, 1, 2].map(|axis| self.taps(request, view, sampler, axis, is_linear));
        let tap = |texel, component: usize, field| {
            let (offset, exists) = self.locate_texel(request.image, texel, view.texel_bytes);
            let value = b.decode(view, field, &self.texel_words(view, request.image, offset));
            let lowest = if view.numeric == Numeric::Snorm { -1.0 } else { 0.0 };
            let border = b.word(sampler.border[component]);
            let border = unit(view, field).map_or(border, |unit| b.fmul(b.fclamp(border, lowest, 1.0), unit));
            if has_border { b.select(exists, value, border) } else { value }
        };
        if let Some(gathered) = gathered {
            let corner = |(x, y): (usize, usize)| {
                let texel = [columns.get(x)?.0, rows.get(y)?.0, slices[0].0];
                b.swizzle(view, |component, field| b.normalize(view, field, tap(texel, component, field)))
                    .get(gathered)
                    .copied()
            };
            return [(0, 1), (1, 1), (1, 0), (0, 0)].into_iter().map(corner).collect();
        }
        let blend = |taps: &Taps, value: &dyn Fn(Value) -> Value| match taps[..] {
            [(first, weight), (second, rest)] => b.fma(value(second), rest, b.fmul(value(first), weight)),
            _ => value(taps[0].0),
        };
        Some(b.swizzle(view, |component, field| {
            let filtered = blend(&slices, &|z| {
                blend(&rows, &|y| blend(&columns, &|x| tap([x, y, z], component, field)))
            });
            b.normalize(view, field, filtered)
        }))
    }
}
