//! A program as GLSL. Only what `main` uses is declared, so that a reduced program is short.

use std::collections::{BTreeMap, BTreeSet};

use crate::tree::*;
use crate::types::{Basic, Kind, Type};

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

pub fn literal(ty: &Type, value: &[u64]) -> String {
    match *ty {
        Type::Basic(basic) if basic.len == 1 => scalar_literal(basic, value[0]),
        Type::Basic(basic) if value.iter().all(|&bits| bits == value[0]) => {
            format!("{ty}({})", scalar_literal(basic.with_len(1), value[0]))
        }
        _ => {
            let mut rest = value;
            let part = |part: &Type| literal(part, rest.split_off(..part.scalars()).unwrap());
            format!("{ty}({})", Vec::from_iter(ty.parts().iter().map(part)).join(", "))
        }
    }
}

fn scalar_literal(ty: Basic, bits: u64) -> String {
    let number = ty.integer(bits);
    let digits = if bits < 10_000 { bits.to_string() } else { format!("{bits:#x}") };
    match (ty.kind, ty.bits) {
        (Kind::Bool, _) => (bits != 0).to_string(),
        (Kind::Float, 16) => format!("({:?}hf)", ty.float(bits)),
        (Kind::Float, 32) => format!("({:?})", ty.float(bits)),
        (Kind::Float, _) => format!("({:?}lf)", ty.float(bits)),
        (Kind::Unsigned, 32) => format!("{digits}u"),
        (Kind::Unsigned, 64) => format!("{digits}ul"),
        (Kind::Signed, 32) if number >= 0 => digits,
        _ if number.abs() < 100_000 => format!("{ty}({number})"),
        _ => format!("{ty}({digits}ul)"),
    }
}

/// The prefix of the image types with these texels, and the texel as the image functions see it.
fn image_texel(element: Basic) -> (&'static str, Basic) {
    let prefix = match element.kind {
        Kind::Signed => "i",
        Kind::Unsigned => "u",
        _ => "",
    };
    (prefix, Basic { kind: element.kind, bits: 32, len: 4 })
}

/// GLSL's name for an operation, such as `findLSB` for `FindLsb`.
fn function_name(op: Scalar) -> String {
    use Scalar::*;
    let name = match op {
        Less => "lessThan",
        LessEqual => "lessThanEqual",
        Greater => "greaterThan",
        GreaterEqual => "greaterThanEqual",
        FindLsb => "findLSB",
        FindMsb => "findMSB",
        BitReverse => "bitfieldReverse",
        BitExtract => "bitfieldExtract",
        BitInsert => "bitfieldInsert",
        IsNan => "isnan",
        IsInf => "isinf",
        _ => &format!("{op:?}"),
    };
    name[..1].to_lowercase() + &name[1..]
}

fn operator(op: Scalar, operand: Basic) -> Option<&'static str> {
    use Scalar::*;
    Some(match op {
        Add => "+",
        Sub | Neg => "-",
        Mul => "*",
        Div => "/",
        Rem => "%",
        And => "&",
        Or => "|",
        Xor => "^",
        Shl => "<<",
        Shr => ">>",
        Not if operand.is_integer() => "~",
        _ if operand.len > 1 => return None,
        Not => "!",
        Less => "<",
        LessEqual => "<=",
        Greater => ">",
        GreaterEqual => ">=",
        Equal => "==",
        NotEqual => "!=",
        _ => return None,
    })
}

fn bitcast_name(from: Basic, to: Basic) -> String {
    let name = |ty: Basic| match (ty.kind, ty.bits) {
        (Kind::Float, 32) => "Float".to_owned(),
        (Kind::Float, 64) => "Double".to_owned(),
        (Kind::Float, _) => "Float16".to_owned(),
        (_, 32) => "Uint".to_owned(),
        (_, bits) => format!("Uint{bits}"),
    };
    match from.bits.cmp(&to.bits) {
        std::cmp::Ordering::Less => format!("pack{}", to.bits),
        std::cmp::Ordering::Greater => format!("unpack{}", to.bits),
        std::cmp::Ordering::Equal => format!("{}BitsTo{}", name(from).to_lowercase(), name(to)),
    }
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

    fn view(&mut self, n: usize, binding: u32) -> String {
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
                format!(
                    "layout(buffer_reference, scalar, buffer_reference_align = {align}) {buffer} B{n} {{ {element} at[]; }};"
                )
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

    fn block(&mut self, block: &Block) -> String {
        self.block_after("", block)
    }

    fn block_after(&mut self, first_line: &str, block: &Block) -> String {
        let mut text = first_line.to_owned();
        for statement in block {
            text += &self.statement(statement);
            text += "\n";
        }
        format!("{{\n{}}}", text.lines().map(|line| format!("    {line}\n")).collect::<String>())
    }

    /// Float arithmetic occurs only on its way into a local variable, where `precise` reaches it.
    fn declare(&self, number: usize) -> String {
        match &self.program.variables[number].ty {
            Type::Basic(basic) if basic.kind == Kind::Float => format!("precise {basic} v{number}"),
            ty => format!("{ty} v{number}"),
        }
    }

    fn statement(&mut self, statement: &Statement) -> String {
        match statement {
            Statement::Declare(number, None) => format!("{};", self.declare(*number)),
            Statement::Declare(number, Some(value)) => match self.view_of(value).map(|view| view.kind) {
                Some(ViewKind::Tensor { outside }) => {
                    let outside = outside.map_or(String::new(), |bits| {
                        format!(
                            ", gl_TensorOperandsOutOfBoundsValueARM, {}",
                            scalar_literal(value.basic(), bits)
                        )
                    });
                    format!(
                        "{} v{number}; tensorReadARM({}, v{number}{outside});",
                        value.ty,
                        self.expr(value)
                    )
                }
                _ => format!("{} = {};", self.declare(*number), self.expr(value)),
            },
            Statement::Assign(target, value) => {
                let value = self.expr(value);
                match self.view_of(target) {
                    Some(view) if view.is_tensor() => {
                        format!("tensorWriteARM({}, {value});", self.expr(target))
                    }
                    Some(view) if view.is_image() => {
                        let padding = if view.element.len == 2 { ", 0, 0" } else { "" };
                        let (_, texel) = image_texel(view.element);
                        format!("imageStore({}, {texel}({value}{padding}));", self.place(target))
                    }
                    _ => format!("{} = {value};", self.expr(target)),
                }
            }
            Statement::Discard(value) => format!("{};", self.expr(value)),
            Statement::If(condition, yes, no) => {
                let first = format!("if ({}) {}", self.expr(condition), self.block(yes));
                match &no[..] {
                    [] => first,
                    [next @ Statement::If(..)] => format!("{first} else {}", self.statement(next)),
                    _ => format!("{first} else {}", self.block(no)),
                }
            }
            Statement::Switch(selector, cases) => {
                let mut text = format!("switch ({}) {{\n", self.expr(selector));
                for case in cases {
                    for label in &case.labels {
                        let case = |bits| format!("case {}: ", scalar_literal(selector.basic(), bits));
                        text += &label.map_or("default: ".to_owned(), case);
                    }
                    text += &(self.block(&case.body) + "\n");
                }
                // GLSL wants a statement after the last label.
                if cases.last().is_some_and(|case| case.body.is_empty()) {
                    text += "break;\n";
                }
                text + "}"
            }
            Statement::Loop(Loop { form, counter, step, test, body }) => {
                let step = format!("v{counter} {}= {}", if *step < 0 { "-" } else { "+" }, step.abs());
                let test = self.expr(test);
                match form {
                    Form::For => format!("for (; {test}; {step}) {}", self.block(body)),
                    Form::While => {
                        format!("while ({test}) {}", self.block_after(&format!("{step};\n"), body))
                    }
                    Form::Endless => {
                        format!(
                            "while (true) {}",
                            self.block_after(&format!("if (!{test}) break;\n{step};\n"), body)
                        )
                    }
                    Form::DoWhile => {
                        format!("do {} while ({test});", self.block_after(&format!("{step};\n"), body))
                    }
                }
            }
            Statement::Break => "break;".into(),
            Statement::Continue => "continue;".into(),
            Statement::Return(None) => "return;".into(),
            Statement::Return(Some(value)) => format!("return {};", self.expr(value)),
            Statement::Barrier if self.program.regions.iter().any(|region| region.is_coherent) => {
                "memoryBarrierBuffer(); barrier();".into()
            }
            Statement::Barrier => "barrier();".into(),
        }
    }

    fn view_of(&self, expr: &Expr) -> Option<View> {
        if let Op::Element(view) = expr.op { Some(self.program.views[view].clone()) } else { None }
    }

    /// An element as an lvalue, or as the first two arguments of a tensor or image function.
    fn place(&mut self, element: &Expr) -> String {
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
                format!("r{n}, {}({})", crate::types::INT.with_len(at.len() as u32), at.join(", "))
            }
        }
    }

    fn expr(&mut self, expr: &Expr) -> String {
        let ty = &expr.ty;
        if expr.basic().kind == Kind::Float {
            self.float_widths.insert(expr.basic().bits);
        }
        match &expr.op {
            Op::Element(view) => {
                return match self.program.views[*view].kind {
                    ViewKind::StorageImage => format!("{ty}(imageLoad({}))", self.place(expr)),
                    ViewKind::SampledImage => format!("{ty}(texelFetch({}, 0))", self.place(expr)),
                    _ => self.place(expr),
                };
            }
            Op::Atomic(_) | Op::Exchange | Op::CompareExchange | Op::Ticket => return self.atomic(expr),
            _ => {}
        }
        let args = Vec::from_iter(expr.args.iter().map(|arg| self.expr(arg)));
        let list = args.join(", ");
        match &expr.op {
            Op::Literal(value) => literal(ty, value),
            Op::Variable(number) => {
                self.globals.insert(*number);
                format!("v{number}")
            }
            Op::Builtin(builtin) => self.builtin(*builtin),
            Op::Index => format!("{}[{}]", args[0], args[1]),
            Op::Member(index) => format!("{list}.m{index}"),
            Op::Swizzle(picks) => {
                format!("{list}.{}", String::from_iter(picks.iter().map(|&at| COMPONENTS[at])))
            }
            Op::Construct | Op::Each(Scalar::Convert) => format!("{ty}({list})"),
            Op::Bitcast => format!("{}({list})", bitcast_name(expr.args[0].basic(), expr.basic())),
            Op::Extent(view, axis) => self.extent(*view, *axis),
            Op::Dot => format!("dot({list})"),
            Op::Any => format!("any({list})"),
            Op::All => format!("all({list})"),
            Op::AndAlso => format!("({})", args.join(" && ")),
            Op::OrElse => format!("({})", args.join(" || ")),
            Op::Choose => format!("({} ? {} : {})", args[0], args[1], args[2]),
            Op::Call(number) => {
                self.function(*number);
                format!("f{number}({list})")
            }
            Op::Each(op) => {
                self.define_helper(*op, expr.basic());
                match operator(*op, expr.args[0].basic()) {
                    Some(operator) if args.len() == 1 => format!("({operator}{list})"),
                    Some(operator) => format!("({} {operator} {})", args[0], args[1]),
                    None => format!("{}({list})", function_name(*op)),
                }
            }
            Op::Subgroup(op) => self.subgroup(*op, expr.basic(), &list),
            _ => unreachable!("accesses were printed above"),
        }
    }

    fn extent(&mut self, n: usize, axis: usize) -> String {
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

    /// Defines a function for an operation that GLSL has no expression for.
    fn define_helper(&mut self, op: Scalar, ty: Basic) {
        let replace_where = |condition: &str| format!("({ty} x) {{ return mix(x, {ty}(0), {condition}); }}");
        let second_result =
            |call: &str| format!("({ty} x, {ty} y) {{ {ty} high, low; {call}; return high; }}");
        let rest = match op {
            Scalar::WithoutNan => replace_where("isnan(x)"),
            Scalar::Orderable if ty.len == 1 => replace_where(&format!("!(abs(x) > {ty}(0))")),
            Scalar::Orderable => replace_where(&format!("not(greaterThan(abs(x), {ty}(0)))")),
            Scalar::MulHigh if ty.kind == Kind::Signed => second_result("imulExtended(x, y, high, low)"),
            Scalar::MulHigh => second_result("umulExtended(x, y, high, low)"),
            Scalar::Carry => second_result("uaddCarry(x, y, high)"),
            Scalar::Borrow => second_result("usubBorrow(x, y, high)"),
            _ => return,
        };
        self.helpers.insert(format!("{ty} {}{rest}", function_name(op)));
    }

    fn function(&mut self, number: usize) {
        if self.functions.contains_key(&number) {
            return;
        }
        let Function { parameters, result, body } = &self.program.functions[number];
        let parameter = |&(direction, variable): &(Direction, usize)| {
            let direction = ["in", "out", "inout"][direction as usize];
            format!("{direction} {} v{variable}", self.program.variables[variable].ty)
        };
        let parameters = Vec::from_iter(parameters.iter().map(parameter)).join(", ");
        let text = format!("{result} f{number}({parameters}) {}", self.block(body));
        self.functions.insert(number, text);
    }

    fn builtin(&mut self, builtin: Builtin) -> String {
        let (name, axis) = match builtin {
            Builtin::LocalIndex => ("LocalInvocationIndex", None),
            Builtin::LocalId(axis) => ("LocalInvocationID", Some(axis)),
            Builtin::GlobalId(axis) => ("GlobalInvocationID", Some(axis)),
            Builtin::WorkgroupId(axis) => ("WorkGroupID", Some(axis)),
            Builtin::Workgroups(axis) => ("NumWorkGroups", Some(axis)),
            Builtin::SubgroupId => ("SubgroupID", None),
            Builtin::SubgroupLane => ("SubgroupInvocationID", None),
            Builtin::Subgroups => ("NumSubgroups", None),
            Builtin::LaneMask(Scalar::Less) => ("SubgroupLtMask", Some(0)),
            Builtin::LaneMask(Scalar::LessEqual) => ("SubgroupLeMask", Some(0)),
            Builtin::LaneMask(Scalar::Greater) => ("SubgroupGtMask", Some(0)),
            Builtin::LaneMask(Scalar::GreaterEqual) => ("SubgroupGeMask", Some(0)),
            Builtin::LaneMask(_) => ("SubgroupEqMask", Some(0)),
        };
        if name.contains("Subgroup") {
            self.extensions.insert("KHR_shader_subgroup_ballot");
        }
        axis.map_or(format!("gl_{name}"), |axis| format!("gl_{name}.{}", COMPONENTS[axis]))
    }

    fn atomic(&mut self, expr: &Expr) -> String {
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

    fn subgroup(&mut self, op: Subgroup, ty: Basic, args: &str) -> String {
        self.extensions.extend([
            "KHR_shader_subgroup_vote",
            "KHR_shader_subgroup_ballot",
            "KHR_shader_subgroup_arithmetic",
            "KHR_shader_subgroup_clustered",
            "KHR_shader_subgroup_shuffle",
            "KHR_shader_subgroup_shuffle_relative",
            "KHR_shader_subgroup_quad",
            "EXT_shader_subgroup_extended_types_int8",
            "EXT_shader_subgroup_extended_types_int16",
            "EXT_shader_subgroup_extended_types_int64",
            "EXT_shader_subgroup_extended_types_float16",
        ]);
        let prefix = |span| match span {
            Span::Whole => "",
            Span::Inclusive => "Inclusive",
            Span::Exclusive => "Exclusive",
            Span::Cluster(_) => "Clustered",
        };
        match op {
            Subgroup::Elect => "subgroupElect()".into(),
            Subgroup::All => format!("subgroupAll({args})"),
            Subgroup::Any => format!("subgroupAny({args})"),
            Subgroup::AllEqual => format!("subgroupAllEqual({args})"),
            Subgroup::Ballot => format!("subgroupBallot({args}).x"),
            Subgroup::BallotCount(span) => {
                format!("subgroupBallot{}BitCount(subgroupBallot({args}))", prefix(span))
            }
            Subgroup::LowestLane => "subgroupBallotFindLSB(subgroupBallot(true))".into(),
            Subgroup::HighestLane => "subgroupBallotFindMSB(subgroupBallot(true))".into(),
            Subgroup::BroadcastFirst => format!("subgroupBroadcastFirst({args})"),
            Subgroup::Combine(op, Span::Cluster(size)) => format!("subgroupClustered{op:?}({args}, {size})"),
            Subgroup::Combine(op, span) => format!("subgroup{}{op:?}({args})", prefix(span)),
            Subgroup::Shuffle(source) => format!("{}({args})", self.define_shuffle(source, ty)),
        }
    }

    /// Defines a shuffle that does not use the values of inactive lanes, and returns its name.
    fn define_shuffle(&mut self, source: Source, ty: Basic) -> String {
        let (call, lane) = match source {
            Source::Lane => ("Shuffle(x, n)".into(), "n".into()),
            Source::Xor => ("ShuffleXor(x, n)".into(), "own ^ n".into()),
            Source::Up => ("ShuffleUp(x, n)".into(), "own - n".into()),
            Source::Down => ("ShuffleDown(x, n)".into(), "own + n".into()),
            Source::Broadcast(lane) => (format!("Broadcast(x, {lane})"), format!("{lane}u")),
            Source::QuadBroadcast(lane) => {
                (format!("QuadBroadcast(x, {lane})"), format!("own & ~3u | {lane}u"))
            }
            Source::QuadSwap(bits) => {
                let direction = ["Horizontal", "Vertical", "Diagonal"][bits as usize - 1];
                (format!("QuadSwap{direction}(x)"), format!("own ^ {bits}u"))
            }
        };
        let name = format!("shuffle{source:?}").replace(['(', ')'], "");
        self.helpers.insert(format!(
            "{ty} {name}({ty} x, uint n) {{
    uint own = gl_SubgroupInvocationID, lane = {lane};
    {ty} other = subgroup{call};
    uvec4 lanes = subgroupBallot(true);
    return lane < gl_SubgroupSize && subgroupBallotBitExtract(lanes, lane) ? other : x;
}}"
        ));
        name
    }
}
