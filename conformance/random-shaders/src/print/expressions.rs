//! Expressions, each in parentheses if it has an operator.

use super::{COMPONENTS, Printer, literal};
use crate::tree::*;
use crate::types::{Basic, Kind};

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
    pub fn expr(&mut self, expr: &Expr) -> String {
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
}
