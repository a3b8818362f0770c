//! Fetches and writes as ordinary loads, stores and arithmetic, for the common formats once they are known.

use softtensor_image::{Component, Field, MAX_LEVELS, Numeric, SRGB_TO_LINEAR};

use super::Lowering;
use super::image::Request;
use crate::Slot;
use crate::interface::LevelTable;
use crate::ir::{Alu, Builder, Op, Stability, Ty, Value, Values, field, region};
use crate::profile::PlainView;

/// The number that stands for 1 in a normalised field.
pub fn unit(view: PlainView, component: usize) -> Option<f64> {
    let field = view.fields[component];
    match view.numeric_of(component) {
        Numeric::Unorm => Some(f64::from((1 << field.bits) - 1)),
        Numeric::Snorm => Some(f64::from((1 << field.bits) / 2 - 1)),
        _ => None,
    }
}

pub fn is_integer(view: PlainView) -> bool {
    matches!(view.numeric, Numeric::Uint | Numeric::Sint)
}

impl Builder {
    /// Divides by the unit, with a reciprocal in two parts so that whole numbers give the nearest single.
    pub fn normalize(&self, view: PlainView, component: usize, value: Value) -> Value {
        unit(view, component).map_or(value, |unit| {
            let leading = f64::from(unit.recip() as f32);
            self.fma(value, leading, self.fmul(value, unit.recip() - leading))
        })
    }

    fn encode(&self, view: PlainView, component: usize, value: Value) -> Value {
        let field = view.fields[component];
        let largest = u32::MAX >> (32 - field.bits);
        let quantize = |value| {
            self.unary(
                Alu::FToS,
                self.unary(
                    Alu::RoundEven,
                    self.fmul(self.fmin(value, 1.0), unit(view, component).unwrap_or(1.0)),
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
    pub fn swizzle(&self, view: PlainView, mut component: impl FnMut(usize) -> Value) -> Values {
        let one = self.word(if is_integer(view) { 1 } else { 1f32.to_bits() });
        let result = |source| match source {
            Component::Zero => self.word(0),
            Component::One => one,
            _ if view.fields[source as usize].bits > 0 => component(source as usize),
            Component::A => one,
            _ => self.word(0),
        };
        view.swizzle.into_iter().map(result).collect()
    }
}

/// Where one mip level of an image lies in its region.
#[derive(Clone, Copy)]
pub struct Level {
    pub image: Value,
    start: Value,
    pub extents: [Value; 3],
    /// Of a row and of a slice.
    pitches: [Value; 2],
}

impl Level {
    pub fn first(b: &Builder, image: Value) -> Self {
        let field = |position| b.field(image, position, Ty::B32);
        let (extents, pitches) = (
            [0, 1, 2].map(|axis| field(field::EXTENTS + axis)),
            [1, 2].map(|axis| field(field::STRIDES + axis)),
        );
        Self { image, start: b.word(0), extents, pitches }
    }

    /// The offset of a texel, and whether it exists.
    pub fn locate(&self, b: &Builder, texel: [Value; 3], texel_bytes: u32) -> (Value, Value) {
        let pitches = [b.word(texel_bytes), self.pitches[0], self.pitches[1]];
        (0..3).fold((self.start, b.boolean(true)), |(offset, exists), axis| {
            let is_inside = match b.as_constant(texel[axis]) {
                Some(0) => b.boolean(true),
                _ => b.ult(texel[axis], self.extents[axis]),
            };
            (b.add(offset, b.mul(texel[axis], pitches[axis])), b.and(exists, is_inside))
        })
    }
}

impl Lowering<'_> {
    pub fn descriptor(&self, handle: Value) -> Option<(Slot, u32)> {
        let position = self.b.as_constant(handle)?.checked_sub(region::FIRST_DESCRIPTOR.into())?;
        let &(resource, index) = self.interface.descriptors.get(position as usize)?;
        Some((self.interface.resources[resource as usize].slot, index))
    }

    pub fn plain_view(&self, handle: Value) -> Option<PlainView> {
        self.profile.views.get(&self.descriptor(handle)?).copied()
    }

    /// Level `number` of an image that has a plain view.
    pub fn level(&mut self, request: &Request, number: Value) -> Level {
        let (b, first) = (self.b, Level::first(self.b, request.image));
        if b.as_constant(number) == Some(0) {
            return first;
        }
        let handle = b.as_constant(request.image).unwrap_or(0) as u32;
        let table = *self
            .interface
            .level_tables
            .entry(handle)
            .or_insert_with(|| b.add_table(&[0; size_of::<LevelTable>()]) as usize);
        let column = b.add(b.shl(b.umin(number, MAX_LEVELS as u32), 2), table as u32);
        let [start, row, slice] =
            [0, 1, 2].map(|row| b.table_word(b.add(column, row * 4 * (MAX_LEVELS as u32 + 1))));
        let mut extents = first.extents;
        extents[..request.axes()]
            .iter_mut()
            .for_each(|side| *side = b.alu(Alu::UMax, &[b.shr(*side, number), b.word(1)]));
        Level { start, extents, pitches: [row, slice], ..first }
    }

    pub fn texel_words(&self, view: PlainView, image: Value, offset: Value) -> Values {
        let b = self.b;
        let load = |access| Op::Load(access, Stability::Epoch(self.epoch));
        let word = |start| {
            b.access(load, view.texel_bytes.min(4), [image, b.add(offset, start), b.boolean(true)], &[])
        };
        (0..view.texel_bytes).step_by(4).map(word).collect()
    }

    /// A component of a texel's words, not yet divided by its unit.
    pub fn decode(&mut self, view: PlainView, component: usize, words: &[Value]) -> Value {
        let (b, Field { offset, bits }) = (self.b, view.fields[component]);
        let (word, shift, bits) = (words[usize::from(offset / 32)], u32::from(offset % 32), u32::from(bits));
        let (unsigned, signed) =
            (b.wrap(b.shr(word, shift), bits), b.sar(b.shl(word, 32 - bits - shift), 32 - bits));
        match (view.numeric_of(component), bits) {
            (Numeric::Sint, _) => signed,
            (Numeric::Unorm, _) => b.unary(Alu::SToF, unsigned),
            (Numeric::Snorm, _) => b.unary(Alu::SToF, b.smax(signed, 1 - (1 << (bits - 1)))),
            // The unsigned formats are binary16 without the sign and the end of the mantissa.
            (Numeric::Float, ..=16) => b.unary(Alu::FromHalf, b.shl(unsigned, 15u32.saturating_sub(bits))),
            (Numeric::Srgb, _) => b.look_up(bytemuck::cast_slice(&*SRGB_TO_LINEAR), unsigned),
            _ => unsigned,
        }
    }

    /// Zeros stand for a texel or a level that does not exist.
    pub fn fetch_inline(
        &mut self,
        view: PlainView,
        request: &Request,
        texel: [Value; 3],
        level: Value,
    ) -> Values {
        let (b, image) = (self.b, request.image);
        let (offset, exists) = self.level(request, level).locate(b, texel, view.texel_bytes);
        let has_level = if b.as_constant(level) == Some(0) {
            b.boolean(true)
        } else {
            b.ult(level, b.field(image, field::LEVELS, Ty::B32))
        };
        let exists = b.and(exists, has_level);
        let words: Values = self
            .texel_words(view, image, offset)
            .iter()
            .map(|&word| b.select(exists, word, b.word(0)))
            .collect();
        b.swizzle(view, |component| b.normalize(view, component, self.decode(view, component, &words)))
    }

    pub fn write_inline(&self, view: PlainView, image: Value, texel: [Value; 3], components: &[Value]) {
        let (b, (offset, exists)) =
            (self.b, Level::first(self.b, image).locate(self.b, texel, view.texel_bytes));
        let mut words = [b.word(0); 4];
        for (component, (field, &value)) in
            view.fields.into_iter().zip(components).enumerate().filter(|(_, (field, _))| field.bits > 0)
        {
            let word = &mut words[usize::from(field.offset / 32)];
            *word = b.or(*word, b.shl(b.encode(view, component, value), u32::from(field.offset % 32)));
        }
        for (start, word) in (0..view.texel_bytes).step_by(4).zip(words) {
            b.access(Op::Store, view.texel_bytes.min(4), [image, b.add(offset, start), exists], &[word]);
        }
    }
}
