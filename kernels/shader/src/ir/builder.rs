//! Building a function. The builder folds, shares and hoists instructions as they arrive, so each pass
//! that copies a function through it optimises that function again.

use std::cell::{Cell, Ref, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Alu, Declarations, Function, Inst, Node, Op, Ty, Value, Values};

/// The scope of values that a rollback discarded.
const DISCARDED: u32 = u32::MAX;

/// Even the smallest shader has about this many values, once its stage has laid it out.
const MIN_CAPACITY: usize = 200;

/// A construct that is still being filled.
struct Block {
    scope: u32,
    opening: Option<Node>,
    phis: Vec<Value>,
    nodes: Vec<Node>,
}

/// A construct, open or closed.
#[derive(Clone, Copy)]
struct Scope {
    parent: u32,
    /// Its position in the stack of blocks while it is open.
    level: Option<u32>,
}

struct State {
    function: Function,
    /// Constants and other values without operands, which come first and survive rollbacks.
    preamble: Vec<Node>,
    scope_of: Vec<u32>,
    scopes: Vec<Scope>,
    blocks: Vec<Block>,
    /// The levels of the open loops.
    loops: Vec<usize>,
    known: FxHashMap<Inst, Value>,
}

impl State {
    /// The innermost open block that holds `value`.
    fn level(&self, value: Value) -> usize {
        let mut scope = self.scope_of[value.index()];
        while let Some(&Scope { parent, level }) = self.scopes.get(scope as usize) {
            match level {
                Some(level) => return level as usize,
                None => scope = parent,
            }
        }
        0
    }

    fn is_in_scope(&self, value: Value) -> bool {
        self.scopes.get(self.scope_of[value.index()] as usize).is_some_and(|scope| scope.level.is_some())
    }

    /// The first of the open loops in which all of `args` are invariant.
    fn first_invariant_loop(&self, args: &[Value]) -> usize {
        let level = args.iter().map(|&arg| self.level(arg)).max().unwrap_or(0);
        self.loops.partition_point(|&start| start <= level)
    }

    fn define(&mut self, inst: Inst, varying: bool, level: usize) -> Value {
        self.function.insts.push(inst);
        self.function.varying.push(varying);
        self.scope_of.push(self.blocks[level].scope);
        Value(self.scope_of.len() as u32 - 1)
    }

    fn innermost(&mut self) -> &mut Block {
        self.blocks.last_mut().expect("the outermost block stays open")
    }
}

/// A point to which the builder can return.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    values: usize,
    depth: usize,
    nodes: usize,
}

/// Builds a function. Methods take `&self` so that calls can nest like the expressions that they build.
pub struct Builder {
    state: RefCell<State>,
    mistyped: Cell<bool>,
    pub(super) declarations: RefCell<Arc<Declarations>>,
}

impl Builder {
    pub fn new() -> Self {
        Self::with_capacity(MIN_CAPACITY)
    }

    /// A builder with room for so many values.
    fn with_capacity(values: usize) -> Self {
        let mut function = Function::default();
        function.insts.reserve(values);
        function.varying.reserve(values);
        let state = State {
            function,
            preamble: Vec::new(),
            scope_of: Vec::with_capacity(values),
            scopes: vec![Scope { parent: 0, level: Some(0) }],
            blocks: vec![Block { scope: 0, opening: None, phis: Vec::new(), nodes: Vec::new() }],
            loops: Vec::new(),
            known: FxHashMap::with_capacity_and_hasher(values, Default::default()),
        };
        Self { state: RefCell::new(state), mistyped: Cell::new(false), declarations: RefCell::default() }
    }

    /// A builder for a new version of `function`, which starts with its declarations.
    pub fn continuing(function: &Function) -> Self {
        let empty = Self::with_capacity(MIN_CAPACITY + function.body.len());
        Self { declarations: RefCell::new(function.declarations.clone()), ..empty }
    }

    pub fn finish(self) -> Function {
        let mut state = self.state.into_inner();
        state.preamble.append(&mut state.blocks[0].nodes);
        state.function.declarations = self.declarations.into_inner();
        state.function.with_body(state.preamble)
    }

    /// The instructions so far, without a body. Nothing can be built while this is held.
    pub fn instructions(&self) -> Ref<'_, Function> {
        Ref::map(self.state.borrow(), |state| &state.function)
    }

    /// Whether an operand had the wrong type, in which case the function must not be used.
    pub fn is_mistyped(&self) -> bool {
        self.mistyped.get()
    }

    /// Returns `value` if it has type `ty`, and otherwise notes the fault.
    pub fn expect(&self, value: Value, ty: Ty) -> Value {
        if self.ty(value) == ty {
            return value;
        }
        self.mistyped.set(true);
        self.undef(ty)
    }

    /// The number of values so far.
    pub fn size(&self) -> usize {
        self.state.borrow().scope_of.len()
    }

    /// Whether `wanted` accepts an instruction that was added since the builder had `size` values.
    pub fn any_since(&self, size: usize, wanted: impl Fn(Op) -> bool) -> bool {
        self.state.borrow().function.insts[size..].iter().any(|inst| wanted(inst.op))
    }

    /// The number of open constructs.
    pub fn depth(&self) -> usize {
        self.state.borrow().blocks.len() - 1
    }

    /// The number of open loops.
    pub fn loops(&self) -> usize {
        self.state.borrow().loops.len()
    }

    /// The number of open loops in which `value` changes.
    pub fn loop_depth(&self, value: Value) -> usize {
        self.state.borrow().first_invariant_loop(&[value])
    }

    /// Whether every construct around the definition of `value` is still open.
    pub fn is_in_scope(&self, value: Value) -> bool {
        self.state.borrow().is_in_scope(value)
    }

    pub fn ty(&self, value: Value) -> Ty {
        self.state.borrow().function[value].ty
    }

    pub fn op(&self, value: Value) -> Op {
        self.state.borrow().function[value].op
    }

    pub fn is_varying(&self, value: Value) -> bool {
        self.state.borrow().function.is_varying(value)
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        self.state.borrow().function.constant(value)
    }

    /// The operands of `value` if it is the result of `alu`.
    pub fn operands<const N: usize>(&self, value: Value, alu: Alu) -> Option<[Value; N]> {
        let state = self.state.borrow();
        let inst = &state.function[value];
        if inst.op == Op::Alu(alu) { inst.args.first_chunk().copied() } else { None }
    }

    pub fn constant(&self, ty: Ty, bits: u64) -> Value {
        self.emit(Op::Const(bits & ty.ones()), ty, &[])
    }

    pub fn undef(&self, ty: Ty) -> Value {
        self.emit(Op::Undef, ty, &[])
    }

    /// Adds an arithmetic instruction, or finds a simpler value that equals it.
    pub fn alu(&self, alu: Alu, args: &[Value]) -> Value {
        let mut types = [Ty::Void; 3];
        let mut constants = Some([0; 3]);
        let function = self.instructions();
        for (index, &arg) in args.iter().enumerate() {
            types[index] = function[arg].ty;
            constants = constants.zip(function.constant(arg)).map(|(mut all, bits)| {
                all[index] = bits;
                all
            });
        }
        drop(function);
        let last = types[args.len() - 1];
        let Some([.., ty]) = alu.signature(last).filter(|signature| signature[..3] == types) else {
            self.mistyped.set(true);
            return self.undef(last);
        };
        if let Some(bits) = constants.and_then(|constants| alu.evaluate(last, constants)) {
            return self.constant(ty, bits);
        }
        let mut args = Values::from_slice(args);
        let rank = |value| (self.as_constant(value).is_some(), value);
        if alu.is_commutative() && rank(args[0]) > rank(args[1]) {
            args.swap(0, 1);
        }
        self.simplify(alu, ty, &args).unwrap_or_else(|| self.emit(Op::Alu(alu), ty, &args))
    }

    /// Adds an instruction, outside every loop that allows it, unless an equal one is at hand.
    pub fn emit(&self, op: Op, ty: Ty, args: &[Value]) -> Value {
        let state = &mut *self.state.borrow_mut();
        let inst = Inst { op, ty, args: Values::from_slice(args) };
        let shareable = op.is_shareable();
        if shareable
            && let Some(&value) = state.known.get(&inst)
            && state.is_in_scope(value)
        {
            return value;
        }
        let innermost = state.blocks.len() - 1;
        let level = match (op.is_pure(), args) {
            (false, _) => innermost,
            (true, []) => 0,
            (true, _) => {
                state.loops.get(state.first_invariant_loop(args)).map_or(innermost, |start| start - 1)
            }
        };
        let varying =
            op.is_varying() || (op != Op::LaneBits && args.iter().any(|&arg| state.function.is_varying(arg)));
        let value = state.define(Inst { op, ty, args: Values::from_slice(args) }, varying, level);
        let nodes = if op.is_pure() && args.is_empty() {
            &mut state.preamble
        } else {
            &mut state.blocks[level].nodes
        };
        nodes.push(Node::Inst(value));
        if shareable {
            state.known.insert(inst, value);
        }
        value
    }

    /// Opens a construct: [`Node::If`] or [`Node::Loop`].
    pub fn open(&self, opening: Node) {
        let state = &mut *self.state.borrow_mut();
        let (parent, level) = (state.innermost().scope, state.blocks.len());
        if opening == Node::Loop {
            state.loops.push(level);
        }
        let scope = state.scopes.len() as u32;
        state.scopes.push(Scope { parent, level: Some(level as u32) });
        state.blocks.push(Block { scope, opening: Some(opening), phis: Vec::new(), nodes: Vec::new() });
    }

    /// Closes the innermost construct.
    pub fn close(&self) {
        let state = &mut *self.state.borrow_mut();
        let block = state.blocks.pop().expect("a construct is open");
        state.scopes[block.scope as usize].level = None;
        let is_loop = block.opening == Some(Node::Loop);
        if is_loop {
            state.loops.pop();
        }
        if !block.nodes.is_empty() {
            let nodes = &mut state.innermost().nodes;
            nodes.extend(block.opening);
            nodes.extend(block.phis.into_iter().map(Node::Inst));
            nodes.extend(block.nodes);
            nodes.push(if is_loop { Node::EndLoop } else { Node::EndIf });
        }
    }

    /// Leaves the loop, which must be the innermost construct, unless `condition` holds.
    pub fn proceed_while(&self, condition: Value) {
        let condition = self.expect(condition, Ty::Bool);
        self.state.borrow_mut().innermost().nodes.push(Node::While(condition));
    }

    /// Adds a phi to the loop that is the innermost construct. [`Self::carry`] completes it.
    pub fn phi(&self, initial: Value, varying: bool) -> Value {
        let inst = Inst { op: Op::Phi, ty: self.ty(initial), args: Values::from_slice(&[initial, initial]) };
        let state = &mut *self.state.borrow_mut();
        let phi = state.define(inst, varying, state.blocks.len() - 1);
        state.innermost().phis.push(phi);
        phi
    }

    /// Sets the value that `phi` has in the next iteration.
    pub fn carry(&self, phi: Value, next: Value) {
        let next = self.expect(next, self.ty(phi));
        self.state.borrow_mut().function.insts[phi.index()].args[1] = next;
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let state = &mut *self.state.borrow_mut();
        Checkpoint {
            values: state.scope_of.len(),
            depth: state.blocks.len(),
            nodes: state.innermost().nodes.len(),
        }
    }

    /// Discards what was built since `checkpoint`. Instructions hoisted above it stay, unused.
    pub fn roll_back(&self, checkpoint: Checkpoint) {
        while self.depth() >= checkpoint.depth {
            self.close();
        }
        let state = &mut *self.state.borrow_mut();
        state.innermost().nodes.truncate(checkpoint.nodes);
        for (scope, inst) in state.scope_of.iter_mut().zip(&state.function.insts).skip(checkpoint.values) {
            if !inst.args.is_empty() {
                *scope = DISCARDED;
            }
        }
    }
}
