//! The single pass over a module's words.

use spirv::{Capability, ExecutionModel, Op, StorageClass};

use crate::module::Definition;
use crate::{
    Body, Constant, EntryPoint, GraphConstant, GraphEntryPoint, Id, Instruction, MAX_ID_BOUND,
    MAX_MODULE_WORDS, MAX_TYPE_DEPTH, Module, Result, Specialization, Type, Variable, fold, invalid,
    unsupported,
};

impl<'a> Module<'a> {
    /// Reads a module and applies `specialization` to its constants.
    pub fn parse(words: &'a [u32], specialization: &Specialization) -> Result<Self> {
        Self::parse_for_subgroups(words, specialization, None)
    }

    /// The same for a module that may have cooperative matrices, which are shared among `subgroup_size` invocations.
    pub fn parse_for_subgroups(
        words: &'a [u32],
        specialization: &Specialization,
        subgroup_size: Option<u32>,
    ) -> Result<Self> {
        if words.len() > MAX_MODULE_WORDS {
            return Err(unsupported!("a module of more than {MAX_MODULE_WORDS} words"));
        }
        let Some((&[spirv::MAGIC_NUMBER, version, _, bound, _], mut rest)) = words.split_first_chunk() else {
            return Err(invalid!("the code does not start with a SPIR-V header"));
        };
        if !(0x1_0000..=0x1_0600).contains(&version) {
            return Err(unsupported!("version {}.{}", version >> 16, version >> 8 & 0xff));
        }
        if bound > MAX_ID_BOUND {
            return Err(unsupported!("the id bound {bound} is above the limit of {MAX_ID_BOUND}"));
        }
        let mut module = Self {
            positions: vec![0; bound as usize],
            subgroup_size,
            insert_budget: fold::INSERT_BUDGET.into(),
            ..Self::default()
        };
        while !rest.is_empty() {
            let inst = Instruction::take(&mut rest)?;
            match inst.op {
                Op::Function => {
                    let body = body(inst, &mut rest, Op::FunctionEnd)?;
                    module.define(inst.word(1)?, Definition::Function(body))?;
                }
                Op::GraphARM => {
                    let body = body(inst, &mut rest, Op::GraphEndARM)?;
                    module.define(inst.word(1)?, Definition::Graph(body))?;
                }
                _ => module.declare(inst, specialization)?,
            }
        }
        Ok(module)
    }

    fn declare(&mut self, inst: Instruction<'a>, specialization: &Specialization) -> Result<()> {
        match inst.op {
            Op::Capability => self.capabilities.push(inst.enumerant(0, Capability::from_u32)?),
            Op::ExtInstImport => self.define(inst.word(0)?, Definition::Import(inst.string(1)?.0))?,
            Op::String => self.define(inst.word(0)?, Definition::String(inst.string(1)?.0))?,
            Op::Name => drop(self.names.insert(inst.word(0)?, inst)),
            Op::EntryPoint => {
                let (name, next) = inst.string(2)?;
                let model = inst.enumerant(0, ExecutionModel::from_u32)?;
                self.entry_points.push(EntryPoint {
                    model,
                    function: inst.word(1)?,
                    name,
                    interface: inst.rest(next).to_vec(),
                });
            }
            Op::GraphEntryPointARM => {
                let (name, next) = inst.string(1)?;
                let entry_point = GraphEntryPoint { graph: inst.word(0)?, name, interface: inst.rest(next) };
                self.graph_entry_points.push(entry_point);
            }
            Op::ExecutionMode | Op::ExecutionModeId => self.execution_modes.push(inst),
            Op::GraphConstantARM => {
                let [ty, id, constant_id] = inst.words()?;
                self.define(id, Definition::GraphConstant(GraphConstant { ty, constant_id }))?;
            }
            Op::Variable | Op::UntypedVariableKHR => {
                self.define(inst.word(1)?, Definition::Variable(self.read_variable(inst)?))?;
            }
            // Only non-semantic extended instructions may stand at module scope.
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.non_semantic.push(inst),
            Op::Nop | Op::Extension | Op::MemoryModel => {}
            op if op.is_debug() => {}
            op if op.is_annotation() => self.decorations.add(inst)?,
            op if op.is_type() => {
                self.declare_type(inst)?;
            }
            op if op.is_constant() || op == Op::Undef => {
                self.define(
                    inst.word(1)?,
                    Definition::Constant(Constant::parse(self, inst, specialization)?),
                )?;
            }
            _ => return Err(unsupported!("{inst} at module scope")),
        }
        Ok(())
    }

    /// Reads an `OpVariable` or an `OpUntypedVariableKHR`.
    pub fn read_variable(&self, inst: Instruction) -> Result<Variable> {
        let pointer_type = inst.word(0)?;
        let &Type::Pointer { pointee, .. } = self.ty(pointer_type)? else {
            return Err(invalid!("the type of {inst} is not a pointer"));
        };
        let (data_type, initializer) = match inst.op {
            Op::Variable => (pointee, inst.optional(3)),
            _ => (inst.optional(3), inst.optional(4)),
        };
        Ok(Variable {
            class: inst.enumerant(2, StorageClass::from_u32)?,
            data_type,
            pointer_type,
            initializer,
        })
    }

    fn declare_type(&mut self, inst: Instruction) -> Result<()> {
        let id = inst.word(0)?;
        let ty = Type::parse(self, inst)?;
        // A tensor constant nests once for each dimension.
        let levels = if let Type::Tensor { rank: Some(rank), .. } = ty { rank } else { 1 };
        let mut depth = 0;
        for &part in ty.parts() {
            depth = depth.max(self.depth(part)? + levels);
        }
        if depth > MAX_TYPE_DEPTH {
            return Err(unsupported!("types nested more than {MAX_TYPE_DEPTH} deep"));
        }
        let completes_forward_pointer = matches!(ty, Type::Pointer { .. })
            && matches!(
                self.definition(id),
                Some(Definition::Type { ty: Type::Pointer { pointee: None, .. }, .. })
            );
        if completes_forward_pointer {
            self.definitions[self.positions[id as usize] as usize - 1].1 = Definition::Type { ty, depth };
            return Ok(());
        }
        self.define(id, Definition::Type { ty, depth })
    }

    fn define(&mut self, id: Id, definition: Definition<'a>) -> Result<()> {
        match self.positions.get_mut(id as usize) {
            None => Err(invalid!("%{id} is not below the module's id bound")),
            Some(position @ 0) => {
                self.definitions.push((id, definition));
                *position = self.definitions.len() as u32;
                Ok(())
            }
            Some(_) => Err(invalid!("%{id} is defined twice")),
        }
    }
}

fn body<'a>(opening: Instruction, rest: &mut &'a [u32], closing: Op) -> Result<Body<'a>> {
    let mut instructions = Vec::new();
    while !rest.is_empty() {
        let inst = Instruction::take(rest)?;
        match inst.op {
            op if op == closing => return Ok(Body { ty: opening.word(0)?, instructions }),
            Op::Line | Op::NoLine | Op::Nop => {}
            _ => instructions.push(inst),
        }
    }
    Err(invalid!("{opening} has no Op{closing:?}"))
}
