//! Arithmetic kernels: each definition of [`Alu`], in a loop that the compiler vectorises.

use softtensor_tensor::Isa;

use super::{CHUNK, Kernel, Place, generate};
use crate::ir::{Alu, Lane, Ty, Visitor};

struct Build {
    isa: Isa,
    args: [Place; 3],
    result: Place,
}

impl Visitor for Build {
    type Output = Kernel;

    fn visit<A: Lane, B: Lane, C: Lane, R: Lane>(
        self,
        function: impl Fn(A, B, C) -> R + Copy + Send + Sync + 'static,
    ) -> Kernel {
        let [a, b, c] = self.args;
        generate(
            self.isa,
            self.result,
            #[inline(always)]
            move |frame, chunk| {
                let (a, b, c) = (frame.read(a, chunk), frame.read(b, chunk), frame.read(c, chunk));
                let mut results = [R::Stored::default(); CHUNK];
                for lane in 0..CHUNK {
                    results[lane] = function(A::load(a[lane]), B::load(b[lane]), C::load(c[lane])).store();
                }
                results
            },
        )
    }
}

pub fn build(isa: Isa, op: Alu, last: Ty, args: &[Place], result: Place) -> Kernel {
    let args = [0, 1, 2].map(|index| args.get(index).copied().unwrap_or_default());
    op.define(last, Build { isa, args, result }).expect("the builder checked the types")
}
