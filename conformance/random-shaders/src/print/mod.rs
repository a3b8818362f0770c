//! A program as GLSL. Only what `main` uses is declared, so that a reduced program is short.

mod expressions;
mod literals;
mod resources;
mod statements;
mod subgroups;

use std::collections::{BTreeMap, BTreeSet};

pub use self::literals::literal;
use crate::tree::*;

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

pub struct Text {
    pub glsl: String,
    /// The views that it uses. Those with a descriptor have bindings in this order.
    pub views: Vec<usize>,
}

struct Printer<'a> {
    program: &'a Program,
    extensions: BTreeSet<&'static str>,
    float_widths: BTreeSet<u32>,
    views: BTreeSet<usize>,
    globals: BTreeSet<usize>,
    helpers: BTreeSet<String>,
    functions: BTreeMap<usize, String>,
}

pub fn print(program: &Program) -> Text {
    let mut printer = Printer {
        program,
        extensions: ["EXT_shader_explicit_arithmetic_types", "EXT_scalar_block_layout"].into(),
        float_widths: Default::default(),
        views: Default::default(),
        globals: Default::default(),
        helpers: Default::default(),
        functions: Default::default(),
    };
    let main = format!("void main() {}", printer.block(&program.main));
    let declarations = printer.declarations();
    let mut lines = vec!["#version 460".to_owned()];
    lines.extend(printer.extensions.iter().map(|name| format!("#extension GL_{name} : require")));
    lines.extend(declarations);
    lines.extend(printer.helpers);
    lines.extend(printer.functions.into_values());
    lines.push(main);
    Text { glsl: lines.join("\n") + "\n", views: printer.views.into_iter().collect() }
}

impl Printer<'_> {
    fn declarations(&mut self) -> Vec<String> {
        let program = self.program;
        let mut lines = Vec::new();
        for width in &self.float_widths {
            self.extensions.insert("EXT_spirv_intrinsics");
            // DenormPreserve, SignedZeroInfNanPreserve and RoundingModeRTE, each after its capability.
            for (capability, mode) in [(4464, 4459), (4466, 4461), (4467, 4462)] {
                lines.push(format!("spirv_execution_mode(capabilities = [{capability}], {mode}, {width});"));
            }
        }
        let [x, y, z] = program.workgroup_size;
        let x = if program.specializes_width { "_id = 0".to_owned() } else { format!(" = {x}") };
        lines.push(format!("layout(local_size_x{x}, local_size_y = {y}, local_size_z = {z}) in;"));
        for ty in &program.structs {
            let members = (0..).zip(ty.parts()).map(|(index, member)| format!("{member} m{index}; "));
            lines.push(format!("struct {ty} {{ {}}};", members.collect::<String>()));
        }

        let mut pushed = BTreeMap::new();
        let mut binding = 0;
        for number in self.views.clone() {
            let view = &program.views[number];
            lines.push(self.view(number, binding));
            binding += u32::from(view.has_descriptor());
            if let ViewKind::Address { push_offset, .. } = view.kind {
                pushed.insert(push_offset, format!("uint64_t r{number}"));
            }
        }
        for &number in &self.globals {
            let Variable { ty, storage } = &program.variables[number];
            match storage {
                Storage::Local => {}
                Storage::Private => lines.push(format!("{ty} v{number};")),
                Storage::Constant(value) => {
                    lines.push(format!("const {ty} v{number} = {};", literal(ty, value)))
                }
                Storage::Push { offset, value } => {
                    pushed.insert(*offset, format!("{ty} v{number} /* {} */", literal(ty, &[*value])));
                }
                Storage::Specialization { id, value } => {
                    let [default, value] = [0, *value].map(|bits| literal(ty, &[bits]));
                    lines.push(format!(
                        "layout(constant_id = {id}) const {ty} v{number} = {default}; // {value}"
                    ));
                }
            }
        }
        if !pushed.is_empty() {
            let members =
                pushed.iter().map(|(offset, member)| format!("layout(offset = {offset}) {member}; "));
            lines.push(format!("layout(push_constant) uniform Push {{ {}}};", members.collect::<String>()));
        }
        lines
    }
}
