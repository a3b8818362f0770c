//! Statements and functions.

use super::Printer;
use super::literals::scalar_literal;
use super::resources::image_texel;
use crate::tree::*;
use crate::types::{Kind, Type};

impl Printer<'_> {
    pub fn block(&mut self, block: &Block) -> String {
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
                // glslang wants a statement that does something after the last label.
                let does_nothing = |statement: &Statement| matches!(statement, Statement::Declare(_, None));
                if cases.last().is_some_and(|case| case.body.iter().all(does_nothing)) {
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

    pub fn function(&mut self, number: usize) {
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
}
