//! From a SPIR-V graph to its [`Dataflow`].

mod constants;
mod interface;
mod types;

use std::collections::{HashMap, HashSet};

use smallvec::SmallVec;
use softtensor_spirv::spv::Op;
use softtensor_spirv::{Id, Instruction, Module, Type, Value as Literal};

use self::constants::Constants;
use self::interface::Interface;
pub(crate) use self::interface::Outputs;
use self::types::{DeclaredType, check_size, tensor_type};
use crate::error::{ensure, invalid};
use crate::ir::{Dataflow, Names, Operation, Range, TensorId, TensorType};
use crate::sets::{self, InstructionSet, Signature};
use crate::{Error, Operator, Request, Result};

/// What an id, or a member of one, stands for.
#[derive(Clone)]
enum Definition {
    Tensor(TensorId),
    /// The results of an operator that has several.
    Structure(SmallVec<[TensorId; 2]>),
    /// The input with this index, which is an array of tensors.
    InputArray(usize),
    /// A constant of the module with its type, which becomes a tensor when it is used as one.
    Literal(Id, Literal),
}

struct Reader<'m, 'a> {
    module: &'m Module<'a>,
    interface: Interface<'m, 'a>,
    constants: Constants<'a>,
    graph: Dataflow<'a>,
    definitions: HashMap<Id, Definition>,
    /// The ids that have been used as tensors.
    tensors: HashMap<Id, TensorId>,
    operators: usize,
    /// The ways in which operators have bent a rule. Each is reported for the first operator alone.
    slips: HashSet<String>,
    warnings: Vec<Error>,
}

/// Whether a module has an `OpSpec*` instruction.
pub fn is_specializable(words: &[u32]) -> bool {
    const HEADER_WORDS: usize = 5;
    let next = |&start: &usize| Some(start + (*words.get(start)? as usize >> 16).max(1));
    let starts = std::iter::successors(Some(HEADER_WORDS), next);
    starts.filter_map(|start| Op::from_u32(words.get(start)? & 0xffff)).any(|op| {
        matches!(
            op,
            Op::SpecConstantTrue
                | Op::SpecConstantFalse
                | Op::SpecConstant
                | Op::SpecConstantComposite
                | Op::SpecConstantCompositeReplicateEXT
                | Op::SpecConstantOp
        )
    })
}

/// Also returns the rules that the request breaks although its meaning is clear.
pub(crate) fn read<'a>(request: &Request<'a>, outputs: Outputs) -> Result<(Dataflow<'a>, Vec<Error>)> {
    let module = Module::parse(request.words, request.specialization)?;
    let entry = module.graph_entry_points.iter().find(|entry| entry.name == request.entry_point);
    let entry = entry.ok_or_else(|| {
        let names: Vec<_> = module.graph_entry_points.iter().map(|entry| &entry.name).collect();
        invalid!("there is no graph entry point {:?}; the module has {names:?}", request.entry_point)
    })?;
    let body = module.graph(entry.graph)?;
    let operators = body.instructions.iter().filter(|instruction| instruction.op == Op::ExtInst);
    let names = Names::read(&module, operators.filter_map(|instruction| instruction.optional(1)));
    let mut reader = Reader {
        module: &module,
        interface: Interface::new(&module, body.ty, entry.interface, request.resources, outputs)?,
        constants: Constants::new(request.constants),
        graph: Dataflow { names, ..Dataflow::default() },
        definitions: HashMap::new(),
        tensors: HashMap::new(),
        operators: 0,
        slips: HashSet::new(),
        warnings: Vec::new(),
    };
    for instruction in &body.instructions {
        match instruction.op {
            Op::GraphInputARM => reader.input(instruction)?,
            Op::GraphSetOutputARM => reader.output(instruction)?,
            Op::ExtInst => reader.extended_instruction(instruction)?,
            Op::CompositeExtract => reader.extract(instruction)?,
            _ => {
                return Err(invalid!(
                    "a graph holds {instruction}, but may hold only inputs, outputs, OpExtInst and OpCompositeExtract"
                ));
            }
        }
    }
    ensure!(!reader.graph.outputs.is_empty(), "the graph sets no output, but must set at least one");
    Ok((reader.graph, [reader.interface.warnings, reader.constants.warnings, reader.warnings].concat()))
}

impl Reader<'_, '_> {
    fn define(&mut self, id: Id, definition: Definition) -> Result<()> {
        ensure!(self.definitions.insert(id, definition).is_none(), "%{id} is defined twice");
        Ok(())
    }

    fn definition(&mut self, id: Id) -> Result<Definition> {
        if let Some(definition) = self.definitions.get(&id) {
            return Ok(definition.clone());
        }
        if let Ok(constant) = self.module.constant(id) {
            return Ok(Definition::Literal(constant.ty, constant.value.clone()));
        }
        let constant = self
            .module
            .graph_constant(id)
            .map_err(|_| invalid!("%{id} is neither a constant nor the result of an earlier instruction"))?;
        let ty = DeclaredType::read(self.module, constant.ty)?;
        let tensor =
            Definition::Tensor(self.constants.supplied(&mut self.graph, constant.constant_id, &ty)?);
        self.definitions.insert(id, tensor.clone());
        Ok(tensor)
    }

    /// `id` is the definition's, or that of the composite which holds it.
    fn make_tensor(&mut self, id: Id, definition: Definition) -> Result<TensorId> {
        match definition {
            Definition::Tensor(tensor) => Ok(tensor),
            Definition::Literal(ty, literal) => {
                self.constants.expand(&mut self.graph, &literal, tensor_type(self.module, ty)?)
            }
            Definition::Structure(_) | Definition::InputArray(_) => {
                Err(invalid!("%{id} holds several tensors, of which OpCompositeExtract must take one"))
            }
        }
    }

    fn tensor(&mut self, id: Id) -> Result<TensorId> {
        if let Some(&tensor) = self.tensors.get(&id) {
            return Ok(tensor);
        }
        let definition = self.definition(id)?;
        let tensor = self.make_tensor(id, definition)?;
        self.tensors.insert(id, tensor);
        Ok(tensor)
    }

    /// The input index or output index of an instruction, and its element index if it has one.
    fn indices(&self, ids: &[Id]) -> Result<(usize, Option<u32>)> {
        let &index = ids.first().ok_or_else(|| invalid!("a graph input or output has no index"))?;
        let element = ids.get(1).map(|&id| self.module.integer(id)).transpose()?;
        Ok((self.module.integer(index)? as usize, element.map(|element| element as u32)))
    }

    fn input(&mut self, instruction: &Instruction) -> Result<()> {
        let [ty, id] = instruction.words()?;
        let (index, element) = self.indices(instruction.rest(2))?;
        if matches!(self.module.ty(ty)?, Type::Array { .. } | Type::RuntimeArray { .. }) {
            return self.define(id, Definition::InputArray(index));
        }
        let ty = DeclaredType::read(self.module, ty)?;
        let tensor = self.interface.input(&mut self.graph, index, element.unwrap_or(0), &ty)?;
        self.define(id, Definition::Tensor(tensor))
    }

    fn output(&mut self, instruction: &Instruction) -> Result<()> {
        let id = instruction.word(0)?;
        let (index, element) = self.indices(instruction.rest(1))?;
        let whole_array = if element.is_none() { self.interface.output_array(index)? } else { None };
        let Some((element_type, length)) = whole_array else {
            let tensor = self.tensor(id)?;
            return self.interface.set_output(&mut self.graph, index, element.unwrap_or(0), tensor);
        };
        let array = self.definition(id)?;
        for element in 0..length {
            let member = self.member(id, array.clone(), element, element_type)?;
            let tensor = self.make_tensor(id, member)?;
            self.interface.set_output(&mut self.graph, index, element, tensor)?;
        }
        Ok(())
    }

    fn extract(&mut self, instruction: &Instruction) -> Result<()> {
        let [ty, id, composite] = instruction.words()?;
        let mut definition = self.definition(composite)?;
        for &index in instruction.rest(3) {
            definition = self.member(composite, definition, index, ty)?;
        }
        self.define(id, definition)
    }

    /// Takes one step into the composite `id`, on the way to a value of type `ty`.
    fn member(&mut self, id: Id, composite: Definition, index: u32, ty: Id) -> Result<Definition> {
        let missing = |count: usize| invalid!("%{id} has no member {index}; the index must be below {count}");
        match composite {
            Definition::Structure(members) => members
                .get(index as usize)
                .copied()
                .map(Definition::Tensor)
                .ok_or_else(|| missing(members.len())),
            Definition::InputArray(input) => {
                let ty = DeclaredType::read(self.module, self.interface.input_element_type(input)?)?;
                self.interface.input(&mut self.graph, input, index, &ty).map(Definition::Tensor)
            }
            Definition::Literal(_, Literal::Composite(parts)) => {
                let part = parts.get(index as usize).ok_or_else(|| missing(parts.len()))?;
                Ok(Definition::Literal(ty, part.clone()))
            }
            Definition::Literal(_, literal) => {
                Ok(Definition::Literal(ty, literal.constituent(index.into()).unwrap_or(&literal).clone()))
            }
            Definition::Tensor(tensor) => {
                let TensorType { element, mut dims } = self.graph[tensor].ty.clone();
                let count = dims.first().copied().unwrap_or(0);
                if index as usize >= count {
                    return Err(missing(count));
                }
                dims[0] = 1;
                let mut ranges: Vec<_> = dims.iter().map(|&dim| Range::new(0, dim)).collect();
                ranges[0].start = index as usize;
                let row_type = TensorType { element, dims: dims[1..].into() };
                let slice = self.graph.add_node(
                    None,
                    Operation::Slice(ranges),
                    &[tensor],
                    [TensorType { element, dims }],
                );
                Ok(Definition::Tensor(self.graph.add_node(None, Operation::Reshape, &slice, [row_type])[0]))
            }
        }
    }

    fn extended_instruction(&mut self, instruction: &Instruction) -> Result<()> {
        let [ty, id, set, opcode] = instruction.words()?;
        let set = self.module.import(set)?;
        if set.starts_with("NonSemantic.") {
            return Ok(());
        }
        let set = sets::find(set)?;
        let signature =
            set.signature(opcode).ok_or_else(|| invalid!("{} has no operator {opcode}", set.name()))?;
        let operator = Operator { index: self.operators, id, name: signature.name };
        self.operators += 1;

        let declared =
            self.result_types(ty).map_err(|error| error.within(self.graph.names.place(operator)))?;
        let operands: Result<Vec<_>> = instruction.rest(4).iter().map(|&id| self.tensor(id)).collect();
        let operands = operands.map_err(|error| error.within(self.graph.names.place(operator)))?;
        let checked = self.check(set, opcode, signature, &operands, &declared).map_err(|error| {
            let inputs =
                operands.iter().skip(signature.attributes).map(|&input| self.graph[input].ty.to_string());
            let inputs = Vec::from_iter(inputs).join(", ");
            let results = Vec::from_iter(declared.iter().map(DeclaredType::to_string)).join(", ");
            error.within(format_args!("{} from {inputs} to {results}", self.graph.names.place(operator)))
        })?;
        for slip in checked.slips {
            if self.slips.insert(slip.clone()) {
                self.warnings.push(Error::Invalid(slip).within(self.graph.names.place(operator)));
            }
        }
        let results =
            self.graph.add_node(Some(operator), checked.operation, &checked.inputs, checked.results);
        self.define(
            id,
            if let [only] = results[..] { Definition::Tensor(only) } else { Definition::Structure(results) },
        )
    }

    fn result_types(&self, ty: Id) -> Result<Vec<DeclaredType>> {
        let types = if let Type::Struct { members } = self.module.ty(ty)? { &members[..] } else { &[ty] };
        types.iter().map(|&ty| DeclaredType::read(self.module, ty)).collect()
    }

    /// Has the set check an operator, and holds the types that it infers against what the module declares.
    fn check(
        &self,
        set: &dyn InstructionSet,
        opcode: u32,
        signature: Signature,
        operands: &[TensorId],
        declared: &[DeclaredType],
    ) -> Result<sets::Checked> {
        ensure!(
            declared.len() == signature.results,
            "it has {} results, not {}",
            signature.results,
            declared.len()
        );
        let inputs = signature.inputs.unwrap_or(operands.len().saturating_sub(signature.attributes).max(1));
        let count = signature.attributes + inputs;
        ensure!(operands.len() == count, "it takes {count} operands, not {}", operands.len());

        let (attributes, inputs) = operands.split_at(signature.attributes);
        let checked = set.check(&sets::Instruction {
            graph: &self.graph,
            opcode,
            attributes,
            inputs,
            result_element: declared[0].element,
            result_rank: declared[0].rank,
        })?;
        for (declared, inferred) in declared.iter().zip(&checked.results) {
            let fits = if self.interface.is_resized {
                declared.admits_rank(inferred.rank())
            } else {
                declared.admits_shape(&inferred.dims)
            };
            ensure!(fits && declared.element == inferred.element, "the result must be {inferred}");
            check_size(inferred)?;
        }
        Ok(checked)
    }
}
