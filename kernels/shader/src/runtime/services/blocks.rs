//! Texels of BC6H and BC7 blocks. Neighbouring lanes and taps mostly want the same blocks, so those are kept.

use std::cell::RefCell;

use softtensor_image::Codec;

use crate::runtime::kernels::{CHUNK, Place, Wave, lanes_of};

/// Enough for two rows of blocks across 2,048 texels.
const KEPT_BITS: u32 = 10;

/// A block is known by its contents, so an entry is never stale.
#[derive(Clone, Copy, Default)]
struct Entry {
    key: Option<(Codec, [u32; 4])>,
    texels: [[u32; 2]; 16],
}

thread_local! {
    static KEPT: RefCell<Vec<Entry>> = RefCell::new(vec![Entry::default(); 1 << KEPT_BITS]);
}

/// `args` are the mask, the block's four words and the texel's number.
pub fn decode(wave: &Wave, codec: Codec, args: &[Place], results: &[Place]) {
    let frame = wave.frame;
    KEPT.with_borrow_mut(|kept| {
        for chunk in wave.chunks.clone() {
            let [a, b, c, d, numbers] = [1, 2, 3, 4, 5].map(|index| frame.read::<u32>(args[index], chunk));
            let mut words = [[0; CHUNK]; 2];
            for lane in lanes_of(frame.bits(args[0], chunk)) {
                let block = [a[lane], b[lane], c[lane], d[lane]];
                let hash = (block[0] ^ block[1].rotate_left(7) ^ block[2].rotate_left(13) ^ block[3])
                    .wrapping_mul(0x9e37_79b1);
                let entry = &mut kept[(hash >> (32 - KEPT_BITS)) as usize];
                if entry.key != Some((codec, block)) {
                    *entry = Entry {
                        key: Some((codec, block)),
                        texels: codec.decode_to_words(&bytemuck::cast(block)),
                    };
                }
                [words[0][lane], words[1][lane]] = entry.texels[numbers[lane] as usize % 16];
            }
            results.iter().zip(words).for_each(|(&place, words)| frame.write(place, chunk, words));
        }
    });
}
