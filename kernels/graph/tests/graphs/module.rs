//! Writes a graph as SPIR-V words, and runs it.

use bytemuck::Pod;
use softtensor_graph::{Event, Graph, Inspection, Port, Request, Result};
use softtensor_spirv::Specialization;
pub use softtensor_spirv::spv::Tosa0010001Op::{self, *};
use softtensor_spirv::spv::{Decoration, FPEncoding, MAGIC_NUMBER, Op};
pub use softtensor_tensor::Element::{self, *};
use softtensor_tensor::{Isa, Layout, Pool, ReadSpan, Span, TensorRef};

pub type Id = u32;
const TOSA: Id = 1;
const GRAPH: Id = 2;

/// How much the types of inputs, outputs and results say.
#[derive(Clone, Copy, Default)]
pub enum Declares {
    #[default]
    Shape,
    Rank,
    Element,
}

#[derive(Default)]
pub struct Module {
    declares: Declares,
    ids: u32,
    globals: Vec<u32>,
    body: Vec<u32>,
    /// The type and the variable of each input, then of each output.
    interface: Vec<[Id; 2]>,
    inputs: u32,
    pub resources: Vec<(Port, Element, Layout)>,
    /// The contents of each resource.
    pub contents: Vec<Vec<u8>>,
    pub constants: Vec<(Element, Layout, Vec<u8>)>,
    pub specialization: Specialization,
}

fn instruction(op: Op, operands: &[u32]) -> Vec<u32> {
    [&[(operands.len() as u32 + 1) << 16 | op as u32], operands].concat()
}

fn text(text: &str) -> Vec<u32> {
    bytemuck::pod_collect_to_vec(&[text.as_bytes(), &[0]].concat())
}

fn packed(element: Element, dims: &[usize]) -> Layout {
    Layout::packed(dims, element.size()).unwrap()
}

impl Module {
    pub fn declaring(declares: Declares) -> Self {
        Self { declares, ..Self::default() }
    }

    fn fresh(&mut self) -> Id {
        self.ids += 1;
        GRAPH + self.ids
    }

    /// Declares a type, or with `ty` a value.
    fn declare(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let id = self.fresh();
        self.globals.extend(instruction(op, &[ty.as_slice(), &[id], operands].concat()));
        id
    }

    fn decorate(&mut self, id: Id, decoration: Decoration, value: u32) {
        self.globals.splice(..0, instruction(Op::Decorate, &[id, decoration as u32, value]));
    }

    fn scalar_type(&mut self, element: Element) -> Id {
        let bits = 8 * element.size() as u32;
        match element {
            Bool => self.declare(Op::TypeBool, None, &[]),
            Bf16 => self.declare(Op::TypeFloat, None, &[bits, FPEncoding::BFloat16KHR as u32]),
            F8E4M3 => self.declare(Op::TypeFloat, None, &[bits, FPEncoding::Float8E4M3EXT as u32]),
            F8E5M2 => self.declare(Op::TypeFloat, None, &[bits, FPEncoding::Float8E5M2EXT as u32]),
            F16 | F32 => self.declare(Op::TypeFloat, None, &[bits]),
            _ => self.declare(Op::TypeInt, None, &[bits, 0]),
        }
    }

    fn tensor_type(&mut self, element: Element, dims: &[usize]) -> Id {
        let (element, word, rank) =
            (self.scalar_type(element), self.scalar_type(I32), self.int(dims.len() as i32));
        let array = self.declare(Op::TypeArray, None, &[word, rank]);
        let dims: Vec<_> = dims.iter().map(|&dim| self.int(dim as i32)).collect();
        let shape = self.declare(Op::ConstantComposite, Some(array), &dims);
        self.declare(Op::TypeTensorARM, None, &[element, rank, shape])
    }

    /// The type of an input, an output or a result.
    fn value_type(&mut self, element: Element, dims: &[usize]) -> Id {
        let operands = match self.declares {
            Declares::Shape => return self.tensor_type(element, dims),
            Declares::Rank => vec![self.scalar_type(element), self.int(dims.len() as i32)],
            Declares::Element => vec![self.scalar_type(element)],
        };
        self.declare(Op::TypeTensorARM, None, &operands)
    }

    /// Describes a resource with another shape than the module's.
    pub fn resize<T: Pod>(&mut self, binding: usize, dims: &[usize], values: &[T]) {
        self.resources[binding].2 = packed(self.resources[binding].1, dims);
        self.contents[binding] = bytemuck::cast_slice(values).to_vec();
    }

    /// A scalar with these bits.
    pub fn scalar(&mut self, element: Element, bits: i32) -> Id {
        let ty = Some(self.scalar_type(element));
        match element {
            Bool => self.declare(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, ty, &[]),
            I64 => self.declare(Op::Constant, ty, &[bits as u32, (bits >> 31) as u32]),
            _ => self.declare(Op::Constant, ty, &[bits as u32]),
        }
    }

    pub fn int(&mut self, value: i32) -> Id {
        self.scalar(I32, value)
    }

    /// Specialisation constant 0, false by default.
    pub fn specialized_flag(&mut self) -> Id {
        let ty = Some(self.scalar_type(Bool));
        let id = self.declare(Op::SpecConstantFalse, ty, &[]);
        self.decorate(id, Decoration::SpecId, 0);
        id
    }

    pub fn list(&mut self, element: Element, values: &[i32]) -> Id {
        let values: Vec<_> = values.iter().map(|&value| self.scalar(element, value)).collect();
        self.composite(element, &[values.len()], &values)
    }

    pub fn composite(&mut self, element: Element, dims: &[usize], parts: &[Id]) -> Id {
        let ty = Some(self.tensor_type(element, dims));
        self.declare(Op::ConstantComposite, ty, parts)
    }

    pub fn replicated(&mut self, element: Element, dims: &[usize], part: Id) -> Id {
        let ty = Some(self.tensor_type(element, dims));
        self.declare(Op::ConstantCompositeReplicateEXT, ty, &[part])
    }

    pub fn constant<T: Pod>(&mut self, element: Element, dims: &[usize], values: &[T]) -> Id {
        let ty = Some(self.tensor_type(element, dims));
        self.constants.push((element, packed(element, dims), bytemuck::cast_slice(values).to_vec()));
        self.declare(Op::GraphConstantARM, ty, &[self.constants.len() as u32 - 1])
    }

    fn resource(&mut self, element: Element, dims: &[usize], contents: Vec<u8>) -> Id {
        let (ty, binding) = (self.value_type(element, dims), self.resources.len() as u32);
        let pointer = self.declare(Op::TypePointer, None, &[0, ty]);
        let variable = self.declare(Op::Variable, Some(pointer), &[0]);
        self.decorate(variable, Decoration::DescriptorSet, 0);
        self.decorate(variable, Decoration::Binding, binding);
        self.interface.push([ty, variable]);
        self.resources.push((Port { set: 0, binding, element: 0 }, element, packed(element, dims)));
        self.contents.push(contents);
        ty
    }

    /// Inputs come before outputs.
    pub fn input<T: Pod>(&mut self, element: Element, dims: &[usize], values: &[T]) -> Id {
        let ty = self.resource(element, dims, bytemuck::cast_slice(values).to_vec());
        let (id, index) = (self.fresh(), self.int(self.inputs as i32));
        self.body.extend(instruction(Op::GraphInputARM, &[ty, id, index]));
        self.inputs += 1;
        id
    }

    pub fn op(&mut self, kind: Tosa0010001Op, element: Element, dims: &[usize], operands: &[Id]) -> Id {
        let (ty, id) = (self.value_type(element, dims), self.fresh());
        self.body.extend(instruction(Op::ExtInst, &[&[ty, id, TOSA, kind as u32], operands].concat()));
        id
    }

    /// An operator whose result is the next output.
    pub fn output(&mut self, kind: Tosa0010001Op, element: Element, dims: &[usize], operands: &[Id]) -> Id {
        let value = self.op(kind, element, dims, operands);
        self.set_output(element, dims, value);
        value
    }

    pub fn set_output(&mut self, element: Element, dims: &[usize], value: Id) {
        let index = self.int(self.resources.len() as i32 - self.inputs as i32);
        self.resource(element, dims, Vec::new());
        self.body.extend(instruction(Op::GraphSetOutputARM, &[value, index]));
    }

    /// An FFT, whose two results are the next outputs.
    pub fn output_pair(&mut self, kind: Tosa0010001Op, dims: &[usize], operands: &[Id]) {
        let part = self.value_type(F32, dims);
        let (ty, pair) = (self.declare(Op::TypeStruct, None, &[part, part]), self.fresh());
        self.body.extend(instruction(Op::ExtInst, &[&[ty, pair, TOSA, kind as u32], operands].concat()));
        for member in 0..2 {
            let value = self.fresh();
            self.body.extend(instruction(Op::CompositeExtract, &[part, value, pair, member]));
            self.set_output(F32, dims, value);
        }
    }

    /// An int8 convolution into the next output, with the window attributes given and no bias.
    pub fn conv(
        &mut self,
        kind: Tosa0010001Op,
        windows: &[&[i32]],
        [input, weights]: [Id; 2],
        dims: &[usize],
    ) -> Id {
        let mut operands: Vec<_> = windows.iter().map(|values| self.list(I32, values)).collect();
        let zero = self.list(I8, &[0]);
        operands.extend([
            self.int(1),
            self.scalar(Bool, 0),
            input,
            weights,
            self.list(I32, &[0]),
            zero,
            zero,
        ]);
        self.output(kind, I32, dims, &operands)
    }

    pub fn words(&self) -> Vec<u32> {
        let (ty, [types, variables]) = (
            GRAPH + self.ids + 1,
            [0, 1].map(|part| Vec::from_iter(self.interface.iter().map(|pair| pair[part]))),
        );
        [
            vec![MAGIC_NUMBER, 0x1_0600, 0, ty + 1, 0],
            instruction(Op::ExtInstImport, &[vec![TOSA], text("TOSA.001000.1")].concat()),
            self.globals.clone(),
            instruction(Op::TypeGraphARM, &[vec![ty, self.inputs], types].concat()),
            instruction(Op::GraphEntryPointARM, &[vec![GRAPH], text("main"), variables].concat()),
            instruction(Op::GraphARM, &[ty, GRAPH]),
            self.body.clone(),
            instruction(Op::GraphEndARM, &[]),
        ]
        .concat()
    }

    pub fn compile_words(
        &self,
        words: &[u32],
        isa: Isa,
        inspection: Inspection,
        pool: &Pool,
    ) -> Result<Graph> {
        let constants: Vec<_> = (0..)
            .zip(&self.constants)
            .map(|(id, (element, layout, bytes))| {
                (id, TensorRef::new(ReadSpan::from_slice(bytes), *element, *layout).unwrap())
            })
            .collect();
        let (specialization, resources) = (&self.specialization, &self.resources[..]);
        let request =
            Request { words, entry_point: "main", specialization, constants: &constants, resources, isa };
        Graph::compile_inspected(&request, inspection, pool)
    }

    pub fn compile(&self) -> Result<Graph> {
        self.compile_words(&self.words(), Isa::best(), Inspection::default(), &Pool::new(1))
    }

    /// Dispatches twice in memory that starts as garbage, and returns the outputs' bytes. Both must agree.
    pub fn dispatch(&self, graph: &Graph, pool: &Pool, observer: &mut dyn FnMut(Event)) -> Vec<u8> {
        let mut memory: Vec<_> =
            graph.ports().iter().map(|port| self.contents[port.port.binding as usize].clone()).collect();
        let tensors: Vec<_> = memory
            .iter_mut()
            .zip(graph.ports())
            .map(|(bytes, port)| {
                bytes.resize(port.layout.extent(), 0xa5);
                TensorRef::new(Span::from_mut(bytes), port.element, port.layout).unwrap()
            })
            .collect();
        let outputs = || {
            tensors
                .iter()
                .zip(graph.ports())
                .filter(|(_, port)| port.is_output)
                .flat_map(|(tensor, _)| tensor.span().to_vec())
        };
        let mut transient = vec![0xa5u8; graph.transient_size()];
        // SAFETY: all the memory is this function's own.
        unsafe { graph.run_observed(pool, &tensors, Span::from_mut(&mut transient), observer) }.unwrap();
        let first: Vec<_> = outputs().collect();
        // SAFETY: as above.
        unsafe { graph.run(pool, &tensors, Span::from_mut(&mut transient)) }.unwrap();
        assert!(outputs().eq(first.iter().copied()), "a second dispatch gives other outputs");
        first
    }

    /// The outputs one after another, which must have the same bits on every instruction set.
    pub fn run<T: Pod>(&self) -> Vec<T> {
        let run = |(threads, isa)| {
            let pool = Pool::new(threads);
            self.dispatch(
                &self.compile_words(&self.words(), isa, Inspection::default(), &pool).unwrap(),
                &pool,
                &mut |_| {},
            )
        };
        let results: Vec<_> = (1..).zip(Isa::available()).map(run).collect();
        assert!(results.iter().all(|result| *result == results[0]), "the instruction sets disagree");
        bytemuck::pod_collect_to_vec(&results[0])
    }
}

/// A graph of one operator on vectors, without attributes.
pub fn vectors<T: Pod>(kind: Tosa0010001Op, from: Element, to: Element, inputs: &[&[T]]) -> Module {
    let mut module = Module::default();
    let operands: Vec<_> = inputs.iter().map(|values| module.input(from, &[values.len()], values)).collect();
    module.output(kind, to, &[inputs[0].len()], &operands);
    module
}

/// A small int8 network with every kind of kernel.
pub fn network(seed: u64) -> Module {
    network_declaring(Declares::Shape, seed)
}

pub fn network_declaring(declares: Declares, seed: u64) -> Module {
    let (mut module, mut random) = (Module::declaring(declares), fastrand::Rng::with_seed(seed));
    let mut bytes = |count| Vec::from_iter((0..count).map(|_| random.i8(..)));
    let m = &mut module;
    let (planes, order) = (m.input(I8, &[1, 3, 9, 9], &bytes(243)), m.list(I32, &[0, 2, 3, 1]));
    let image = m.op(TRANSPOSE, I8, &[1, 9, 9, 3], &[order, planes]);
    let weights = m.constant(I8, &[20, 3, 3, 3], &bytes(540));
    let sums = m.conv(CONV2D, &[&[1; 4], &[2; 2], &[1; 2]], [image, weights], &[1, 5, 5, 20]);
    let (yes, no, one) = (m.scalar(Bool, 1), m.scalar(Bool, 0), m.int(1));
    let scale = [m.list(I32, &[1 << 30]), m.list(I8, &[39]), m.list(I32, &[0]), m.list(I8, &[3])];
    let scaled = m.op(RESCALE, I8, &[1, 5, 5, 20], &[&[yes, one, no, no, no, sums], &scale[..]].concat());
    let filter = m.constant(I8, &[2, 2, 20, 1], &bytes(80));
    m.conv(DEPTHWISE_CONV2D, &[&[0; 4], &[1; 2], &[2; 2]], [scaled, filter], &[1, 3, 3, 20]);
    let filter = m.constant(I8, &[1, 2, 2, 20], &bytes(80));
    m.conv(TRANSPOSE_CONV2D, &[&[0; 4], &[2; 2]], [scaled, filter], &[1, 10, 10, 1]);
    let window = [m.list(I32, &[3; 2]), m.list(I32, &[2; 2]), m.list(I32, &[0; 4]), one, scaled];
    let pooled = m.op(MAX_POOL2D, I8, &[1, 2, 2, 20], &window);
    let sampling = [one, pooled, m.list(I32, &[2, 1, 2, 1]), m.list(I32, &[0; 2]), m.list(I32, &[0; 2])];
    let (resized, shape) = (m.op(RESIZE, I8, &[1, 3, 3, 20], &sampling), m.list(I32, &[1, 9, 20]));
    let rows = m.op(RESHAPE, I8, &[1, 9, 20], &[resized, shape]);
    let best = m.op(ARGMAX, I32, &[1, 20], &[one, one, rows]);
    let chosen = m.op(GATHER, I8, &[1, 20, 20], &[rows, best]);
    m.output(CONCAT, I8, &[1, 29, 20], &[one, chosen, rows]);
    module
}
