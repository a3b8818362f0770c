//! The declarations of buffers, tensors, images and shared arrays, and accesses to them.

use super::{COMPONENTS, Printer};
use crate::tree::*;
use crate::types::{Basic, INT, Kind, Type};

/// The prefix of the image types with these texels, and the texel as the image functions see it.
pub fn image_texel(element: Basic) -> (&'static str, Basic) {
    let prefix = match element.kind {
        Kind::Signed => "i",
        Kind::Unsigned => "u",
        _ => "",
    };
    (prefix, Basic { kind: element.kind, bits: 32, len: 4 })
}

impl Printer<'_> {
    pub fn view(&mut self, n: usize, binding: u32) -> String {
        let view = &self.program.views[n];
        let View { element, shape, region, offset, strides, .. } = view;
        let layout = format!("layout(binding = {binding}");
        let Region { is_written, is_zeroed, is_coherent, is_volatile, .. } = self.program.regions[*region];
        let qualifiers = [
            (!is_written, "readonly "),
            (is_coherent, "coherent "),
            (is_volatile, "volatile "),
            (true, "buffer"),
        ];
        let buffer: String =
            qualifiers.iter().filter(|(applies, _)| *applies).map(|(_, word)| *word).collect();
        let (prefix, _) = image_texel(*element);
        let rank = shape.len();
        let declaration = match view.kind {
            ViewKind::Buffer => format!("{layout}, scalar) {buffer} B{n} {{ {element} r{n}[]; }};"),
            ViewKind::UniformBuffer => {
                format!("{layout}, scalar) uniform B{n} {{ {element} r{n}{shape:?}; }};")
            }
            ViewKind::BufferArray => {
                self.extensions.insert("EXT_nonuniform_qualifier");
                format!("{layout}, scalar) {buffer} B{n} {{ {element} at[]; }} r{n}[{}];", shape[0])
            }
            ViewKind::Address { .. } => {
                self.extensions.insert("EXT_buffer_reference");
                let align = element.bits / 8;
                let layout = format!("layout(buffer_reference, scalar, buffer_reference_align = {align})");
                format!("{layout} {buffer} B{n} {{ {element} at[]; }};")
            }
            ViewKind::Rows => {
                let row = format!("struct R{n} {{ {element} at[{}]; }};", shape[1]);
                format!("{row} {layout}, scalar) {buffer} B{n} {{ R{n} r{n}[]; }};")
            }
            ViewKind::Shared if is_zeroed => {
                self.extensions.insert("EXT_null_initializer");
                return format!("shared {element} r{n}{shape:?} = {{}};");
            }
            ViewKind::Shared => return format!("shared {element} r{n}{shape:?};"),
            ViewKind::Tensor { .. } => {
                self.extensions.insert("ARM_tensors");
                format!("{layout}) uniform tensorARM<{element}, {rank}> r{n};")
            }
            ViewKind::StorageImage => {
                let channels = &"rgba"[..element.len as usize];
                let suffix = if element.kind == Kind::Float { "f" } else { &prefix.replace('u', "ui") };
                format!("{layout}, {channels}{}{suffix}) uniform {prefix}image{rank}D r{n};", element.bits)
            }
            ViewKind::SampledImage => format!("{layout}) uniform {prefix}sampler{rank}D r{n};"),
        };
        format!("{declaration} // memory {region} + {offset}, shape {shape:?}, strides {strides:?}")
    }

    pub fn view_of(&self, expr: &Expr) -> Option<View> {
        if let Op::Element(view) = expr.op { Some(self.program.views[view].clone()) } else { None }
    }

    /// An element as an lvalue, or as the first two arguments of a tensor or image function.
    pub fn place(&mut self, element: &Expr) -> String {
        let Op::Element(n) = element.op else { return self.expr(element) };
        self.views.insert(n);
        let view = &self.program.views[n];
        let mut at = Vec::from_iter(element.args.iter().map(|arg| self.expr(arg)));
        match view.kind {
            ViewKind::Buffer | ViewKind::UniformBuffer | ViewKind::Shared => format!("r{n}[{}]", at[0]),
            ViewKind::Rows if matches!(element.ty, Type::Array(..)) => format!("r{n}[{}].at", at[0]),
            ViewKind::Rows => format!("r{n}[{}].at[{}]", at[0], at[1]),
            ViewKind::BufferArray => format!("r{n}[nonuniformEXT({})].at[{}]", at[0], at[1]),
            ViewKind::Address { arithmetic: false, .. } => format!("B{n}(r{n}).at[{}]", at[0]),
            ViewKind::Address { .. } => {
                format!("B{n}(r{n} + uint64_t({}) * {}ul).at[0]", at[0], view.strides[0])
            }
            ViewKind::Tensor { .. } => format!("r{n}, uint[]({})", at.join(", ")),
            ViewKind::StorageImage | ViewKind::SampledImage => {
                at.reverse();
                format!("r{n}, {}({})", INT.with_len(at.len() as u32), at.join(", "))
            }
        }
    }

    pub fn extent(&mut self, n: usize, axis: usize) -> String {
        self.views.insert(n);
        let view = &self.program.views[n];
        let component = view.shape.len() - 1 - axis;
        match view.kind {
            ViewKind::Tensor { .. } => format!("tensorSizeARM(r{n}, {axis})"),
            ViewKind::StorageImage => format!("uint(imageSize(r{n}).{})", COMPONENTS[component]),
            ViewKind::SampledImage => format!("uint(textureSize(r{n}, 0).{})", COMPONENTS[component]),
            _ => format!("uint(r{n}.length())"),
        }
    }

    pub fn atomic(&mut self, expr: &Expr) -> String {
        let element = &expr.args[0];
        let is_image = self.view_of(element).is_some_and(|view| view.is_image());
        let prefix = if is_image { "imageAtomic" } else { "atomic" };
        if expr.basic().bits == 64 {
            self.extensions.insert("EXT_shader_atomic_int64");
        }
        let place = self.place(element);
        let data = Vec::from_iter(expr.args[1..].iter().map(|arg| self.expr(arg))).join(", ");
        match expr.op {
            Op::Atomic(op) => format!("{prefix}{op:?}({place}, {data})"),
            Op::Exchange => format!("{prefix}Exchange({place}, {data})"),
            Op::CompareExchange => format!("{prefix}CompSwap({place}, {data})"),
            _ => {
                let first =
                    self.place(&Expr { args: vec![Expr::uint(0); element.args.len()], ..element.clone() });
                let ty = &expr.ty;
                format!("{prefix}Add({first}, {prefix}Add({place}, {ty}(1)) ^ {ty}(5))")
            }
        }
    }
}
