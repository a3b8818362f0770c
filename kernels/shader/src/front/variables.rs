//! Variables, and where they live.

use std::collections::BTreeMap;
use std::ops::Range;

use softtensor_spirv::spv::{BuiltIn, Decoration, StorageClass};
use softtensor_spirv::{Id, Result, Type, Variable, invalid, unsupported};

use super::blocks::LoopSummary;
use super::cells::Cell;
use super::entry::Stage;
use super::pointer::{Pointer, Space};
use super::{Lowering, Object, arrays};
use crate::ir::{Builtin, Node, Op, Slot, Ty, region};

/// The most shared memory that a workgroup may declare, in bytes.
pub const MAX_SHARED_MEMORY: u32 = 64 << 10;

/// Larger variables live in memory.
const MAX_REGISTER_SCALARS: u64 = 256;
/// The most private memory for one invocation, in bytes.
const MAX_PRIVATE_MEMORY: u64 = 1 << 20;
/// The most bytes of constant arrays.
const MAX_TABLE_MEMORY: usize = 64 << 20;

/// Where a `Function` or `Private` variable lives. Offsets into it count scalars.
#[derive(Clone, Copy)]
pub enum Home {
    Cells {
        first: Cell,
        count: usize,
    },
    /// Lanes are interleaved, and each scalar takes `size` bytes.
    Private {
        start: u32,
        size: u32,
    },
    /// The variable only ever holds one constant.
    Table {
        start: u32,
        size: u32,
    },
}

/// What was stored in a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Constant(Id),
    Computed,
}

/// The variables that cannot be cells, with their content.
pub type Plan = BTreeMap<Id, Content>;

pub struct Variables {
    plan: Plan,
    needs_memory: Vec<Id>,
    contents: BTreeMap<Id, Content>,
    /// There is no recursion, so every call of a function can use the same memory.
    homes_in_memory: BTreeMap<Id, Home>,
    private_cells: Vec<Range<Cell>>,
    pub has_shared_blocks: bool,
    pub has_zeroed_shared: bool,
    /// Where each shared variable starts.
    pub shared_starts: BTreeMap<Id, u32>,
    /// Where the `Aliased` blocks in shared memory all start.
    aliased_blocks: Option<u32>,
}

impl Variables {
    pub fn new(plan: Plan) -> Self {
        let (needs_memory, contents, homes_in_memory, private_cells) = Default::default();
        Self {
            plan,
            needs_memory,
            contents,
            homes_in_memory,
            private_cells,
            has_shared_blocks: false,
            has_zeroed_shared: false,
            shared_starts: BTreeMap::new(),
            aliased_blocks: None,
        }
    }

    pub fn move_to_memory(&mut self, variable: Id) {
        self.needs_memory.push(variable);
    }

    pub fn note_store(&mut self, variable: Id, content: Content) {
        let known = self.contents.entry(variable).or_insert(content);
        if *known != content {
            *known = Content::Computed;
        }
    }

    /// A better plan, if the code that was lowered contradicts this one.
    pub fn revised_plan(self) -> Option<Plan> {
        let mut plan = self.plan.clone();
        for &variable in self.needs_memory.iter().chain(self.plan.keys()) {
            let seen = self.contents.get(&variable).copied().unwrap_or(Content::Computed);
            let planned = plan.entry(variable).or_insert(seen);
            if *planned != seen {
                *planned = Content::Computed;
            }
        }
        (plan != self.plan).then_some(plan)
    }
}

impl Lowering<'_> {
    /// Sets up the module's variables that have a value before the entry point starts.
    pub fn initialize_globals(&mut self) -> Result<()> {
        let module = self.module;
        for id in module.ids().filter(|&id| module.is_variable(id)) {
            let variable = module.variable(id)?;
            match variable.class {
                StorageClass::Private => _ = self.private(id, variable)?,
                StorageClass::Workgroup
                    if variable.initializer.is_some() && self.modes.stage == Stage::Compute =>
                {
                    self.variables.has_zeroed_shared = true;
                    self.object(id)?;
                }
                _ => {}
            }
        }
        if self.variables.has_zeroed_shared {
            self.clear_shared();
        }
        Ok(())
    }

    /// Creates a variable that all functions of an invocation share.
    pub fn private(&mut self, id: Id, variable: Variable) -> Result<Pointer> {
        let pointer = self.local(id, variable)?;
        if let Space::Local { home: Home::Cells { first, count }, .. } = pointer.space {
            self.variables.private_cells.push(first..first + count);
        }
        self.objects.insert(id, (variable.pointer_type, Object::Pointer(pointer)));
        Ok(pointer)
    }

    /// Zeroes the shared variables that exist so far. Null is the only initialiser that Vulkan allows.
    fn clear_shared(&mut self) {
        let (b, bytes) = (self.b, self.interface.shared_bytes);
        let start = b.mul(b.builtin(Builtin::LocalIndex), 4);
        b.open(Node::If(b.ult(start, bytes)));
        b.count(start, b.word(bytes), 4 * self.modes.local_size.iter().product::<u32>(), |offset| {
            let place =
                [b.word(region::SHARED), b.add(b.builtin(Builtin::SharedBase), offset), b.boolean(true)];
            b.access(Op::Store, 4, place, &[b.word(0)]);
        });
        b.close();
        b.emit(Op::Barrier, Ty::Void, &[]);
    }

    /// Creates a `Function` or `Private` variable.
    pub fn local(&mut self, id: Id, variable: Variable) -> Result<Pointer> {
        let ty = variable.data_type.ok_or_else(|| invalid!("variable %{id} has no type"))?;
        let is_large = self.types.get(ty)?.scalars > MAX_REGISTER_SCALARS;
        if is_large {
            self.variables.needs_memory.push(id);
        }
        let home = match self.variables.plan.get(&id).copied().or(is_large.then_some(Content::Computed)) {
            Some(content) => self.home_in_memory(id, ty, content)?,
            None => {
                let values = self.undefined(ty)?;
                Home::Cells { count: values.len(), first: self.cells.add(values) }
            }
        };
        let pointer = Pointer::new(Space::Local { variable: id, whole: ty, home }, self.b.word(0), Some(ty));
        let pointer = Pointer { variable: Some(id), ..pointer };
        if self.observed.unwritten_reads
            && variable.initializer.is_none()
            && variable.class != StorageClass::Output
        {
            arrays::declare(self, id, ty)?;
        }
        if let Some(initializer) = variable.initializer {
            self.store_object(pointer, initializer)?;
        }
        Ok(pointer)
    }

    fn home_in_memory(&mut self, id: Id, ty: Id, content: Content) -> Result<Home> {
        if let Some(&home) = self.variables.homes_in_memory.get(&id) {
            return Ok(home);
        }
        let info = self.types.get(ty)?;
        let size = match (self.module.ty(self.innermost(ty)?.0)?, content) {
            // A product takes its sums packed.
            (&Type::CooperativeMatrix { element, .. }, Content::Computed) => {
                self.types.number(element)?.bytes().max(2)
            }
            _ if info.has_wide_scalars => 8,
            _ => 4,
        };
        let home = if let Content::Constant(constant) = content {
            let mut bytes = Vec::new();
            for value in self.scalars(constant)? {
                let bits = self.b.as_constant(value).unwrap_or(0);
                bytes.extend(&bits.to_le_bytes()[..size as usize]);
            }
            let start = self.b.add_table(&bytes);
            if start as usize + bytes.len() > MAX_TABLE_MEMORY {
                return Err(unsupported!("more than {MAX_TABLE_MEMORY} bytes of constant arrays"));
            }
            Home::Table { start, size }
        } else {
            let start = self.interface.private_bytes;
            let end = info.scalars.saturating_mul(size.into()).saturating_add(start.into());
            if end > MAX_PRIVATE_MEMORY + u64::from(self.written_flags.bytes + self.products.workspace_bytes)
            {
                return Err(unsupported!(
                    "more than {MAX_PRIVATE_MEMORY} bytes of variables for each invocation"
                ));
            }
            self.interface.private_bytes = end as u32;
            Home::Private { start, size }
        };
        self.variables.homes_in_memory.insert(id, home);
        Ok(home)
    }

    /// The pointer that a module-scope variable stands for. It is built from values that survive rollbacks.
    pub fn global(&mut self, id: Id, variable: Variable) -> Result<Pointer> {
        let b = self.b;
        let builtin = self.module.decoration_word(id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        let mut offset = 0;
        let space = match (variable.class, builtin) {
            (_, Some(BuiltIn::ResourceHeapEXT)) => Space::Heap(Slot::ResourceHeap),
            (_, Some(BuiltIn::SamplerHeapEXT)) => Space::Heap(Slot::SamplerHeap),

            (StorageClass::PushConstant, _) => {
                Space::Memory { region: b.word(region::PUSH_CONSTANTS), constant: true }
            }
            (StorageClass::Input | StorageClass::Output, _) => {
                return Err(invalid!("the entry point does not list its variable %{id}"));
            }
            (StorageClass::Workgroup, _) if self.modes.stage == Stage::Compute => {
                offset = self.allocate_shared(id, variable)?;
                Space::Shared
            }
            (StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant, _) => {
                Space::Descriptors(self.binding(id, variable)?)
            }
            (class, _) => return Err(unsupported!("the {class:?} variable %{id}")),
        };
        let is_volatile = [Decoration::Volatile, Decoration::Coherent, Decoration::Aliased]
            .map(|kind| self.module.decoration(id, kind));
        let pointer = Pointer::new(space, b.word(offset), variable.data_type);
        Ok(Pointer { volatile: is_volatile != [None; 3], variable: Some(id), ..pointer })
    }

    fn allocate_shared(&mut self, id: Id, variable: Variable) -> Result<u32> {
        let ty = variable.data_type.ok_or_else(|| invalid!("variable %{id} has no type"))?;
        let mut start = self.interface.shared_bytes;
        let is_block = self.module.decoration(ty, Decoration::Block).is_some();
        self.variables.has_shared_blocks |= is_block;
        if is_block && self.module.decoration(id, Decoration::Aliased).is_some() {
            start = *self.variables.aliased_blocks.get_or_insert(start);
        }
        let end = self.types.get(ty)?.bytes.saturating_add(start.into());
        // Our padding, and variables of other entry points, must not push a valid shader over the limit.
        if end > 4 * u64::from(MAX_SHARED_MEMORY) {
            return Err(unsupported!("{end} bytes of shared memory, where the limit is {MAX_SHARED_MEMORY}"));
        }
        self.interface.shared_bytes = self.interface.shared_bytes.max((end as u32).next_multiple_of(16));
        self.variables.shared_starts.insert(id, start);
        Ok(start)
    }

    fn home_of(&self, id: Id) -> Option<Home> {
        match self.objects.get(&id) {
            Some((_, Object::Pointer(Pointer { space: Space::Local { home, .. }, .. }))) => Some(*home),
            _ => None,
        }
    }

    pub fn is_local_pointer(&self, id: Id) -> bool {
        self.home_of(id).is_some()
    }

    /// The cells that a loop may assign, each once.
    pub fn cells_written_by(&self, summary: &LoopSummary) -> Vec<Cell> {
        let mut ranges = if summary.has_calls { self.variables.private_cells.clone() } else { Vec::new() };
        ranges.extend(summary.written.iter().filter_map(|&id| match self.home_of(id)? {
            Home::Cells { first, count } => Some(first..first + count),
            _ => None,
        }));
        ranges.extend(
            self.is_alive.filter(|_| summary.has_calls || summary.demotes).map(|cell| cell..cell + 1),
        );
        ranges.sort_unstable_by_key(|range| (range.start, range.end));
        ranges.dedup();
        ranges.into_iter().flatten().collect()
    }
}
