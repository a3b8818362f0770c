//! A parsed module and look-ups in it.

use std::cell::Cell;
use std::collections::BTreeMap;

use spirv::{Capability, ExecutionModel, StorageClass};

use crate::decoration::Decorations;
use crate::{Constant, Id, Instruction, Result, Type, invalid};

/// An `OpEntryPoint`.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct EntryPoint {
    pub model: ExecutionModel,
    pub function: Id,
    pub name: String,
    /// The variables that it uses: at least its inputs and outputs.
    pub interface: Vec<Id>,
}

/// An `OpGraphEntryPointARM`.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct GraphEntryPoint<'a> {
    pub graph: Id,
    pub name: String,
    /// The variables of the inputs, then those of the outputs.
    pub interface: &'a [Id],
}

/// An `OpGraphConstantARM`, whose data the application supplies.
#[derive(Clone, Copy, Debug)]
pub struct GraphConstant {
    /// Its tensor type.
    pub ty: Id,
    /// The number by which the application names it.
    pub constant_id: u32,
}

/// A variable at module scope.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Variable {
    pub class: StorageClass,
    /// The type of what it holds. An untyped variable may have none.
    pub data_type: Option<Id>,
    pub pointer_type: Id,
    pub initializer: Option<Id>,
}

/// A function or a graph.
#[derive(Clone, Debug)]
pub struct Body<'a> {
    /// A function's return type, or a graph's `OpTypeGraphARM`.
    pub ty: Id,
    /// What lies between the opening and the closing instruction, without `OpLine`, `OpNoLine` and `OpNop`.
    pub instructions: Vec<Instruction<'a>>,
}

/// What an id stands for at module scope.
#[derive(Debug)]
pub(crate) enum Definition<'a> {
    Type { ty: Type, depth: u32 },
    Constant(Constant),
    GraphConstant(GraphConstant),
    Variable(Variable),
    Function(Body<'a>),
    Graph(Body<'a>),
    Import(String),
    String(String),
}

/// A module with its specialisation applied. It borrows the words that it was parsed from.
#[derive(Debug, Default)]
pub struct Module<'a> {
    /// The capabilities that the module declares, without those that they imply.
    pub capabilities: Vec<Capability>,
    /// The shader entry points.
    pub entry_points: Vec<EntryPoint>,
    /// The graph entry points.
    pub graph_entry_points: Vec<GraphEntryPoint<'a>>,
    /// Every `OpExecutionMode` and `OpExecutionModeId`.
    pub execution_modes: Vec<Instruction<'a>>,
    /// For each id, one more than its position in `definitions`, or zero.
    pub(crate) positions: Vec<u32>,
    pub(crate) definitions: Vec<(Id, Definition<'a>)>,
    pub(crate) names: BTreeMap<Id, Instruction<'a>>,
    /// The extended instructions at module scope.
    pub(crate) non_semantic: Vec<Instruction<'a>>,
    pub(crate) decorations: Decorations<'a>,
    pub(crate) subgroup_size: Option<u32>,
    pub(crate) insert_budget: Cell<u64>,
}

macro_rules! lookups {
    ($($(#[$doc:meta])* $name:ident -> $result:ty, $what:literal, $pattern:pat => $value:expr;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(&self, id: Id) -> Result<$result> {
            match self.definition(id) {
                Some($pattern) => Ok($value),
                _ => Err(invalid!("%{id} is not {}", $what)),
            }
        }
    )*};
}

impl<'a> Module<'a> {
    /// Every id of the module is below this.
    pub fn bound(&self) -> u32 {
        self.positions.len() as u32
    }

    #[inline]
    pub(crate) fn definition(&self, id: Id) -> Option<&Definition<'a>> {
        let position = self.positions.get(id as usize)?.checked_sub(1)?;
        Some(&self.definitions[position as usize].1)
    }

    lookups! {
        /// The type `id`.
        ty -> &Type, "a type", Definition::Type { ty, .. } => ty;
        /// How deeply type `id` nests: 0 for a scalar.
        depth -> u32, "a type", Definition::Type { depth, .. } => *depth;
        /// The constant `id`.
        constant -> &Constant, "a constant", Definition::Constant(constant) => constant;
        /// The graph constant `id`.
        graph_constant -> GraphConstant, "a graph constant", Definition::GraphConstant(constant) => *constant;
        /// The module-scope variable `id`.
        variable -> Variable, "a variable", Definition::Variable(variable) => *variable;
        /// The function `id`.
        function -> &Body<'a>, "a function", Definition::Function(body) => body;
        /// The graph `id`.
        graph -> &Body<'a>, "a graph", Definition::Graph(body) => body;
        /// The name of the extended instruction set `id`.
        import -> &str, "an extended instruction set", Definition::Import(name) => name;
        /// The text of the `OpString` `id`.
        string -> &str, "a string", Definition::String(text) => text;
    }

    /// Whether `id` is a constant. Unlike [`Self::constant`], this builds no error.
    pub fn is_constant(&self, id: Id) -> bool {
        matches!(self.definition(id), Some(Definition::Constant(_)))
    }

    /// Whether `id` is a function.
    pub fn is_function(&self, id: Id) -> bool {
        matches!(self.definition(id), Some(Definition::Function(_)))
    }

    /// Whether `id` is a type.
    pub fn is_type(&self, id: Id) -> bool {
        matches!(self.definition(id), Some(Definition::Type { .. }))
    }

    /// Whether `id` is a module-scope variable.
    pub fn is_variable(&self, id: Id) -> bool {
        matches!(self.definition(id), Some(Definition::Variable(_)))
    }

    /// The ids defined at module scope, in the order of their definitions.
    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.definitions.iter().map(|&(id, _)| id)
    }

    /// The `OpName` of `id`.
    pub fn name(&self, id: Id) -> Option<String> {
        Some(self.names.get(&id)?.string(1).ok()?.0)
    }
}
