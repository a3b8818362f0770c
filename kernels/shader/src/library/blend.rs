//! From a fragment's colour and the stored one to the words that replace it: blending, logic and the write mask.

use softtensor_image::{Encoding, Format, Numeric, View};

use super::formats;
use crate::ir::{Alu, Builder, Value, Values};

/// Defines an enumeration with a list of its values, in Vulkan's order.
macro_rules! listed {
    ($(#[$doc:meta])* $name:ident: $first:ident $($variant:ident)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum $name { #[default] $first, $($variant),* }

        impl $name {
            /// Every value, in Vulkan's order.
            pub const ALL: [Self; [stringify!($first), $(stringify!($variant)),*].len()] = [Self::$first, $(Self::$variant),*];
        }
    };
}
pub(crate) use listed;

listed! {
    /// What a colour is multiplied by.
    Factor: Zero One SourceColor OneMinusSourceColor DestinationColor OneMinusDestinationColor SourceAlpha
    OneMinusSourceAlpha DestinationAlpha OneMinusDestinationAlpha ConstantColor OneMinusConstantColor ConstantAlpha
    OneMinusConstantAlpha SourceAlphaSaturate SecondColor OneMinusSecondColor SecondAlpha OneMinusSecondAlpha
}

listed! {
    /// How the two products are combined. A minimum or a maximum ignores the factors.
    BlendOp: Add Subtract ReverseSubtract Min Max
}

/// How to blend the colour components, or alpha.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Equation {
    pub source: Factor,
    pub destination: Factor,
    pub op: BlendOp,
}

/// How to write one colour attachment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ColorState {
    /// Bit 0 is red.
    pub write_mask: u8,
    /// For the colour, and for alpha.
    pub blend: Option<[Equation; 2]>,
}

/// The colours that a blend can use, besides the stored one.
#[derive(Clone, Copy)]
pub struct Colors {
    pub source: [Value; 4],
    pub second: [Value; 4],
    pub constant: [Value; 4],
}

impl Colors {
    /// A component's `value` times its `factor`, unless that is zero.
    fn weigh(
        &self,
        b: &Builder,
        stored: &[Value],
        factor: Factor,
        component: usize,
        value: Value,
    ) -> Option<Value> {
        use Factor::*;
        // For SNORM this may reach 2. The specification would clamp it, but the CTS demands that it is not.
        let one_minus = |x| b.fsub(b.like(x, 1.0), x);
        let weight = match factor {
            Zero => return None,
            One => return Some(value),
            SourceAlphaSaturate if component == 3 => return Some(value),
            SourceAlphaSaturate => b.fmin(self.source[3], one_minus(stored[3])),
            SourceColor => self.source[component],
            OneMinusSourceColor => one_minus(self.source[component]),
            DestinationColor => stored[component],
            OneMinusDestinationColor => one_minus(stored[component]),
            SourceAlpha => self.source[3],
            OneMinusSourceAlpha => one_minus(self.source[3]),
            DestinationAlpha => stored[3],
            OneMinusDestinationAlpha => one_minus(stored[3]),
            ConstantColor => self.constant[component],
            OneMinusConstantColor => one_minus(self.constant[component]),
            ConstantAlpha => self.constant[3],
            OneMinusConstantAlpha => one_minus(self.constant[3]),
            SecondColor => self.second[component],
            OneMinusSecondColor => one_minus(self.second[component]),
            SecondAlpha => self.second[3],
            OneMinusSecondAlpha => one_minus(self.second[3]),
        };
        Some(b.fmul(value, weight))
    }

    fn blend(&self, b: &Builder, format: Format, equations: [Equation; 2], stored: &[Value]) -> [Value; 4] {
        let limited = |color: [Value; 4]| color.map(|value| formats::limit(b, format, value));
        let colors = Self {
            source: limited(self.source),
            second: limited(self.second),
            constant: limited(self.constant),
        };
        [0, 1, 2, 3].map(|component| {
            let Equation { source, destination, op } = equations[component / 3];
            let [new, old] = [colors.source[component], stored[component]];
            let weighed = |factor, value| colors.weigh(b, stored, factor, component, value);
            let combine = |alu, first: Option<Value>, second: Option<Value>| match (first, second) {
                (first, None) => first.unwrap_or(b.word(0)),
                (None, Some(second)) if alu == Alu::FAdd => second,
                (first, Some(second)) => b.alu(alu, &[first.unwrap_or(b.word(0)), second]),
            };
            match op {
                BlendOp::Add => combine(Alu::FAdd, weighed(source, new), weighed(destination, old)),
                BlendOp::Subtract => combine(Alu::FSub, weighed(source, new), weighed(destination, old)),
                BlendOp::ReverseSubtract => {
                    combine(Alu::FSub, weighed(destination, old), weighed(source, new))
                }
                BlendOp::Min => b.fmin(new, old),
                BlendOp::Max => b.fmax(new, old),
            }
        })
    }

    /// The words that replace the `stored` ones. A `logic_op` is Vulkan's number for it, and turns blending off.
    pub fn write(
        &self,
        b: &Builder,
        format: Format,
        state: ColorState,
        logic_op: Option<u8>,
        stored: &[Value],
    ) -> Values {
        let color = match state.blend.filter(|_| logic_op.is_none() && !format.is_integer()) {
            Some(equations) => {
                let old = formats::swizzle(b, format, View::IDENTITY, |component| {
                    formats::normalize(
                        b,
                        format,
                        component,
                        formats::decode_for_mixing(b, format, component, stored),
                    )
                });
                self.blend(b, format, equations, &old)
            }
            None => self.source,
        };
        let logic_op = logic_op.filter(|_| !matches!(format.numeric, Numeric::Float | Numeric::Srgb));
        let words = formats::encode(b, format, &color).into_iter().zip(stored).enumerate();
        let merge = |(index, (new, &old))| {
            let [written, all] = [state.write_mask, 0xf].map(|components| bits_of(format, components, index));
            let new = logic_op.map_or(new, |op| b.and(logic(b, op, new, old), all));
            if written == all { new } else { b.or(b.and(new, written), b.and(old, !written)) }
        };
        words.map(merge).collect()
    }
}

/// The bits that some `components` have in word `index` of a texel.
fn bits_of(format: Format, components: u8, index: usize) -> u32 {
    let Encoding::Fields(fields) = format.encoding else { return 0 };
    let chosen = (0..).zip(fields).filter(|(component, field)| {
        components >> component & 1 != 0 && usize::from(field.offset / 32) == index
    });
    chosen.fold(0, |bits, (_, field)| bits | (((1u64 << field.bits) - 1) << (field.offset % 32)) as u32)
}

/// Vulkan's numbers for the logical operations are their truth tables.
fn logic(b: &Builder, table: u8, source: Value, stored: Value) -> Value {
    let terms =
        [(source, stored), (source, b.not(stored)), (b.not(source), stored), (b.not(source), b.not(stored))];
    let chosen = (0..).zip(terms).filter(|(bit, _)| table >> bit & 1 != 0);
    chosen.fold(b.word(0), |result, (_, (x, y))| b.or(result, b.and(x, y)))
}
