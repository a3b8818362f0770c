//! Graphs of one operator of `Arm.MotionEngine.100`.

use crate::*;

/// Each pair is for the height and then for the width.
#[derive(Clone, Debug)]
pub struct BlockMatching {
    /// MIN_SAD, MIN_SAD_COST or RAW_SAD.
    pub operator: &'static str,
    /// Of the template and of the searched image: `[batches, channels, height, width]`.
    pub shapes: [[i64; 4]; 2],
    pub kernel: [i64; 2],
    pub window: [i64; 2],
    pub input_strides: [i64; 2],
    pub window_strides: [i64; 2],
    pub window_offsets: [i64; 2],
    pub padding: [i64; 2],
    pub is_spiral: bool,
}

impl BlockMatching {
    /// A centred block at every pixel, and a centred spiral.
    pub fn dense(operator: &'static str, [height, width]: [i64; 2], kernel: i64, radius: i64) -> Self {
        Self {
            operator,
            shapes: [[1, 1, height, width]; 2],
            kernel: [kernel; 2],
            window: [2 * radius + 1; 2],
            input_strides: [1; 2],
            window_strides: [1; 2],
            window_offsets: [radius; 2],
            padding: [kernel / 2; 2],
            is_spiral: true,
        }
    }

    /// Adds the two inputs, the operator and its outputs.
    pub fn add_to(&self, mut graph: GraphModule) -> GraphModule {
        let pairs = [
            self.kernel,
            self.window,
            self.input_strides,
            self.window_strides,
            self.window_offsets,
            self.padding,
        ];
        let mut operands =
            Vec::from(pairs.map(|pair| graph.list(Format::R32_UINT, &pair.map(|number| number as u32))));
        if self.operator != "RAW_SAD" {
            operands.push(graph.uint(u32::from(self.is_spiral)));
        }
        operands.extend(self.shapes.map(|shape| graph.input(&Desc::linear(Format::R8_UINT, &shape))));

        let [batches, channels, height, width] = self.shapes[0];
        let rows = (height / self.input_strides[0]).max(1);
        let columns = (width / self.input_strides[1]).max(1);
        let vectors = Desc::linear(Format::R8_SINT, &[batches, channels, rows, 2 * columns]);
        let costs = |layers| Desc::linear(Format::R16_UINT, &[batches, channels * layers, rows, columns]);
        let results = match self.operator {
            "MIN_SAD" => vec![vectors],
            "MIN_SAD_COST" => vec![vectors, costs(1)],
            _ => vec![costs(self.window[0] * self.window[1])],
        };
        for (desc, value) in results.iter().zip(graph.motion_op(self.operator, &results, &operands)) {
            graph.output(desc, &value);
        }
        graph
    }
}
