//! Derivatives across a quad, and the places of samples.

use softtensor_raster::sample_positions;

use super::subgroup;
use crate::ir::{Builder, Builtin, Value};

/// How `value` changes from one pixel to the next along an `axis`: in the lane's own row or column if it `is_fine`,
/// and otherwise in the quad's first.
pub fn derivative(b: &Builder, value: Value, axis: u8, is_fine: bool) -> Value {
    let step = 1u32 << axis;
    let first = b.and(b.builtin(Builtin::ChunkLane), if is_fine { !step } else { !3 });
    b.fsub(subgroup::shuffle(b, value, b.or(first, step)), subgroup::shuffle(b, value, first))
}

/// Where in its pixel sample `number` of `count` lies.
pub fn sample_position(b: &Builder, count: Value, number: Value) -> [Value; 2] {
    [0, 1].map(|axis| {
        let among = |count| {
            let places = sample_positions(count).iter().map(|place| b.word(place[axis].to_bits()));
            let choose = |(_, rest), (index, place)| (index, b.select(b.eq(number, index), place, rest));
            (0u32..).zip(places).reduce(choose).expect("a pixel has a sample").1
        };
        b.select(b.eq(count, 1), among(1), among(4))
    })
}
