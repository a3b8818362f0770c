//! What a function's instructions refer to by number: constant tables, and the services that it calls.

use std::sync::Arc;

use bytemuck::Pod;
use rustc_hash::FxHashMap;
use softtensor_image::Codec;
use softtensor_operators::SmallProduct;

use super::{AccessKind, Builder, Number, Op, Site, Stability, Ty, Value, Values, region};

#[derive(Clone, Debug, Default)]
pub struct Declarations {
    /// The contents of [`region::TABLES`].
    pub tables: Vec<u8>,
    pub services: Vec<Service>,
    /// Where each of the compiler's own tables starts, by its address.
    table_starts: FxHashMap<usize, u32>,
}

/// Work that [`Op::Call`] asks of the executor.
#[derive(Clone, Debug)]
pub enum Service {
    /// `debugPrintfEXT`, with one operand for each number. Floats arrive as doubles.
    Print {
        format: String,
        numbers: Vec<Number>,
    },
    Image(ImageCall),
    /// One texel of a compressed block, as the words of four bytes or of three halves. Its operands are the block's
    /// four words and the texel's number.
    DecodeBlock(Codec),
    /// Its operands are a region and an offset.
    Accessed {
        access: AccessKind,
        bytes: u32,
        origin: Arc<str>,
    },
    /// Its operands are a region, the invocation's three coordinates and the position.
    OutOfBounds {
        access: AccessKind,
        position: Position,
        origin: Arc<str>,
    },
    /// A fault in the use of an array of the shader's own. Its operands are the invocation's three coordinates, and
    /// then an index and a length if it is out of bounds.
    Misused(Arc<ArrayFault>),
    /// Notes a write to shared memory, or reports a `fault` if nothing has written there. Its operands are the
    /// invocation's three coordinates, its group's, a region and an offset.
    UsesShared {
        bytes: u32,
        fault: Option<Arc<ArrayFault>>,
    },
    /// Its operands are the invocation's index, its group's three coordinates, a region, an offset and the number
    /// that is written.
    Trace(Arc<Site>),
    /// Its operands are the region, the offset and the pitch of each factor, and then the offset and the pitch of the
    /// sums in private memory. Each line of those has an element for each invocation of a subgroup.
    MultiplyMatrices {
        product: SmallProduct,
        subgroup_size: u32,
    },
}

/// An instruction that may misuse a shared, private or function variable.
#[derive(Debug)]
pub struct ArrayFault {
    /// What it does to the variable.
    pub access: AccessKind,
    /// Whether it goes outside an array, rather than reading what was never written.
    pub is_out_of_bounds: bool,
    /// How a message names the variable.
    pub variable: String,
    /// Where it is in the source.
    pub origin: Arc<str>,
}

/// An image instruction. Its operands are an image, a sampler, and then one for each role.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageCall {
    pub operation: ImageOperation,
    pub shape: ImageShape,
    pub roles: Vec<Role>,
    /// Of the loads that it becomes.
    pub stability: Stability,
    /// For the image and the sampler, the resource if the operand is an index into that rather than a handle.
    pub arrays: [Option<u32>; 2],
}

/// How a shader declares an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageShape {
    /// The number of coordinates that are not a layer.
    pub axes: u8,
    pub is_cube: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageOperation {
    Fetch,
    Write,
    Sample,
    /// Of this component.
    Gather(usize),
    /// The mip level that a sample would read, and its level of detail before any limit.
    QueryLod,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Coordinate(u8),
    Layer,
    Lod,
    Bias,
    MinLod,
    Gradient { direction: u8, axis: u8 },
    Offset(u8),
    Reference,
    Component(u8),
}

/// How the place of an access is given.
#[derive(Clone, Copy, Debug)]
pub enum Position {
    /// This many, at an offset in a buffer.
    Bytes(u32),
    /// This many bytes, at a device address.
    Address(u32),
    /// The coordinates of a tensor's element.
    Element,
}

impl Builder {
    /// Has the executor perform `service` where `mask` holds, and returns its results.
    pub fn call(&self, service: Service, mask: Value, args: &[Value], results: &[Ty]) -> Values {
        let number = self.declare(|declarations| {
            declarations.services.push(service);
            declarations.services.len() as u32 - 1
        });
        let call = self.emit(
            Op::Call { service: number, effect: results.is_empty() },
            Ty::Void,
            &[&[mask], args].concat(),
        );
        (0..).zip(results).map(|(index, &ty)| self.emit(Op::Output(index), ty, &[call])).collect()
    }

    /// Adds `bytes` to the tables, and returns where they start.
    pub fn add_table(&self, bytes: &[u8]) -> u32 {
        self.declare(|declarations| {
            declarations.tables.extend(bytes);
            (declarations.tables.len() - bytes.len()) as u32
        })
    }

    /// Passes share their declarations until one of them adds to them.
    fn declare<R>(&self, add: impl FnOnce(&mut Declarations) -> R) -> R {
        add(Arc::make_mut(&mut self.declarations.borrow_mut()))
    }

    /// The word at byte `offset` of a region that never changes.
    pub fn constant_word(&self, region: u32, offset: Value) -> Value {
        let place = [self.word(region), offset, self.boolean(true)];
        self.access(|access| Op::Load(access, Stability::Constant), 4, place, &[])
    }

    /// `table[index]`, for a table of words and an index that is inside the table.
    pub fn look_up<T: Pod>(&self, table: &'static [T], index: Value) -> Value {
        let table: &[u32] = bytemuck::cast_slice(table);
        if let Some(&word) = self.as_constant(index).and_then(|index| table.get(index as usize)) {
            return self.word(word);
        }
        let address = table.as_ptr().addr();
        let known = self.declarations.borrow().table_starts.get(&address).copied();
        let start = known.unwrap_or_else(|| self.add_table(bytemuck::cast_slice(table)));
        self.declare(|declarations| declarations.table_starts.insert(address, start));
        self.constant_word(region::TABLES, self.add(self.shl(index, 2), start))
    }
}
