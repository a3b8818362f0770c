//! BC6H and BC7, read bit by bit as the Khronos Data Format Specification describes them.

use std::array::from_fn;

/// For each partition, the subset of each texel as a letter. A capital marks the subset's anchor.
const TWO_SUBSETS: &str = "
    AabbaabbaabbaabB AaabaaabaaabaaaB AbbbabbbabbbabbB AaabaabbaabbabbB AaaaaaabaaabaabB AabbabbbabbbbbbB
    AaabaabbabbbbbbB AaaaaaabaabbabbB AaaaaaaaaaabaabB AabbabbbbbbbbbbB AaaaaaababbbbbbB AaaaaaaaaaababbB
    AaababbbbbbbbbbB AaaaaaaabbbbbbbB AaaabbbbbbbbbbbB AaaaaaaaaaaabbbB AaaabaaabbbabbbB AbBbaaabaaaaaaaa
    AaaaaaaaBaaabbba AbBbaabbaaabaaaa AaBbaaabaaaaaaaa AaaabaaaBbaabbba AaaaaaaaBaaabbaa AbbbaabbaabbaaaB
    AaBbaaabaaabaaaa AaaabaaaBaaabbaa AbBaabbaabbaabba AaBbabbaabbabbaa AaababbbBbbabaaa AaaabbbbBbbbaaaa
    AbBbaaabbaaabbba AaBbbaabbaabbbaa AbababababababaB AaaabbbbaaaabbbB AbabbaBaababbaba AabbaabbBbaabbaa
    AaBbbbaaaabbbbaa AbabababBabababa AbbabaababbabaaB AbabbabababaabaB AbBbaabbbbaabbba AaabaabbBbaabaaa
    AaBbaabaabaabbaa AaBbbabbbbabbbaa AbBabaabbaababba AabbbbaabbaaaabB AbbaabbabaabbaaB AaaaabBaabbaaaaa
    AbaabbBaabaaaaaa AaBaabbbaabaaaaa AaaaaaBaabbbaaba AaaaabaaBbbaabaa AbbabbaabaabaabB AabbabbabbaabaaB
    AbBaaabbbaabbbaa AaBbbaabbbaaabba AbbabbaabbaabaaB AbbaaabbaabbbaaB AbbbbbbabaaaaaaB AaabbaaabbbaabbB
    AaaabbbbaabbaabB AaBbaabbbbbbaaaa AaBaaababbbabbba AbaaabaaabbbabbB";
const THREE_SUBSETS: &str = "
    AabBaabbaccbcccC AaaBaabbCcbbcccb AaaacaabCcbbccbB AccCaaccaabbabbB AaaaaaaaBbccbbcC AabBaabbaaccaacC
    AacCaaccbbbbbbbB AabbaabbCcbbccbB AaaaaaaaBbbbcccC AaaabbbbBbbbcccC AaaabbBbcccccccC AabcaaBcaabcaabC
    AbbcabBcabbcabbC AbccaBccabccabcC AabBabbcbbccbccC AabBcaabCcaaccca AaaBaabbabbcbbcC AbbBaabbCaabccaa
    AaaabbccBbccbbcC AacCaaccaaccbbbB AbbBabbbacccaccC AaaBaaabCccbcccb AaaaaaBbabccabcC AaaabbaaCcBaccba
    AbcCaBccaabbaaaa AabcaabcBbcccccC AbbabcCbBccbabba AaaaabBabcCbbccb AaccbbacBbacaacC AbbaaBbacaaccccC
    AabbabccabCcaabB AaaacaaaCcbbcccB AaaaaaacBbccbccC AccCaaccaabcaabB AabBaabcaaccaccC AbcaaBcaabCaabca
    AaaabbBbccCcaaaa AbcabcabCaBcabca AbcacabcBCababca AabbccaabbCcaabB AabbbbCcccaaaabB AbaBababcccccccC
    AaaaaaaaCbcbcbcB AaccbBccaaccbbcC AacCaabbaaccaabB AccabcCbaccabccB AbabccCcccccabaB AaaacbcbCbcbcbcB
    AbaBababababcccC AccCabbbacccabbB AaacbBbcaaacbbbC AaaacBbccbbccbbC AcccaBbbabbbaccC AaacbbbcBbbcaaaC
    AbbaaBbaabbacccC AaaaaaaacbBccbbC AbbaaBbacccccccC AaccaabbaaBbaacC AaccbbccBbccaacC AaaaaaaaaaaacBbC
    AaaCaaabaaacaaaB AcccbcccacccBccC AbaBcccccccccccC AbbBcabbCcabccca";

/// The bits of a block that are still to be read, lowest first.
struct Bits(u128);

impl Bits {
    fn take(&mut self, count: u32) -> i32 {
        let value = self.0 % (1 << count);
        self.0 >>= count;
        value as i32
    }

    /// The interpolation weight of each texel, in 64ths. An anchor's index is one bit shorter.
    fn weights(&mut self, index_bits: u32, partition: &[u8]) -> [i32; 16] {
        from_fn(|texel| {
            let index = self.take(index_bits - u32::from(partition[texel].is_ascii_uppercase()));
            (64.0 * f64::from(index) / f64::from((1 << index_bits) - 1)).round() as i32
        })
    }
}

fn partition(subsets: u32, number: i32) -> &'static [u8] {
    let table = ["Aaaaaaaaaaaaaaaa", TWO_SUBSETS, THREE_SUBSETS][subsets as usize - 1];
    table.split_whitespace().nth(number as usize).unwrap().as_bytes()
}

/// Between the two of a channel's `endpoints` that belong to the subset `letter`.
fn interpolate(endpoints: &[i32], letter: u8, weight: i32) -> i32 {
    let first = 2 * usize::from(letter.to_ascii_lowercase() - b'a');
    ((64 - weight) * endpoints[first] + weight * endpoints[first + 1] + 32) >> 6
}

/// The columns NS, PB, RB, ISB, CB, AB, EPB, SPB, IB and IB2.
const BC7_MODES: [[u32; 10]; 8] = [
    [3, 4, 0, 0, 4, 0, 1, 0, 3, 0],
    [2, 6, 0, 0, 6, 0, 0, 1, 3, 0],
    [3, 6, 0, 0, 5, 0, 0, 0, 2, 0],
    [2, 6, 0, 0, 7, 0, 1, 0, 2, 0],
    [1, 0, 2, 1, 5, 6, 0, 0, 2, 3],
    [1, 0, 2, 0, 7, 8, 0, 0, 2, 2],
    [1, 0, 0, 0, 7, 7, 1, 0, 4, 0],
    [2, 6, 0, 0, 5, 5, 1, 0, 2, 0],
];

pub fn bc7(block: u128, texel: usize) -> [f64; 4] {
    let mode = block.trailing_zeros();
    let Some(&[subsets, pb, rb, isb, cb, ab, epb, spb, ib, ib2]) = BC7_MODES.get(mode as usize) else {
        return [0.0; 4];
    };
    let mut bits = Bits(block >> (mode + 1));
    let partition = partition(subsets, bits.take(pb));
    let rotation = bits.take(rb) as usize;
    let swaps_indices = bits.take(isb) == 1;
    let widths = [cb, cb, cb, ab];
    let stored = widths.map(|width| Vec::from_iter((0..2 * subsets).map(|_| bits.take(width))));
    let own_bits = Vec::from_iter((0..2 * subsets).map(|_| bits.take(epb)));
    let shared_bits = Vec::from_iter((0..subsets).map(|_| bits.take(spb)));
    let primary = bits.weights(ib, partition)[texel];
    let secondary = if ib2 > 0 { bits.weights(ib2, partition)[texel] } else { primary };

    let mut colour: [f64; 4] = from_fn(|channel| {
        if widths[channel] == 0 {
            return 1.0;
        }
        let width = widths[channel] + epb + spb;
        let widen = |(endpoint, &high): (usize, &i32)| {
            let value = (high << (epb + spb) | own_bits[endpoint] | shared_bits[endpoint / 2]) << (8 - width);
            value | value >> width
        };
        let endpoints = Vec::from_iter(stored[channel].iter().enumerate().map(widen));
        let weight = if (channel == 3) == swaps_indices { primary } else { secondary };
        f64::from(interpolate(&endpoints, partition[texel], weight)) / 255.0
    });
    if rotation > 0 {
        colour.swap(3, rotation - 1);
    }
    colour
}

/// Each mode's number and fields. `g2:3-0` is bits 3 to 0 of green in endpoint 2, and the bit named last comes first.
#[rustfmt::skip]
const BC6H_MODES: [(i32, &str); 14] = [
    (0, "g2:4 b2:4 b3:4 r0:9-0 g0:9-0 b0:9-0 r1:4-0 g3:4 g2:3-0 g1:4-0 b3:0 g3:3-0 b1:4-0 b3:1 b2:3-0 r2:4-0 \
        b3:2 r3:4-0 b3:3"),
    (1, "g2:5 g3:4 g3:5 r0:6-0 b3:0 b3:1 b2:4 g0:6-0 b2:5 b3:2 g2:4 b0:6-0 b3:3 b3:5 b3:4 r1:5-0 g2:3-0 \
        g1:5-0 g3:3-0 b1:5-0 b2:3-0 r2:5-0 r3:5-0"),
    (2, "r0:9-0 g0:9-0 b0:9-0 r1:4-0 r0:10 g2:3-0 g1:3-0 g0:10 b3:0 g3:3-0 b1:3-0 b0:10 b3:1 b2:3-0 r2:4-0 \
        b3:2 r3:4-0 b3:3"),
    (6, "r0:9-0 g0:9-0 b0:9-0 r1:3-0 r0:10 g3:4 g2:3-0 g1:4-0 g0:10 g3:3-0 b1:3-0 b0:10 b3:1 b2:3-0 r2:3-0 \
        b3:0 b3:2 r3:3-0 g2:4 b3:3"),
    (10, "r0:9-0 g0:9-0 b0:9-0 r1:3-0 r0:10 b2:4 g2:3-0 g1:3-0 g0:10 b3:0 g3:3-0 b1:4-0 b0:10 b2:3-0 r2:3-0 \
        b3:1 b3:2 r3:3-0 b3:4 b3:3"),
    (14, "r0:8-0 b2:4 g0:8-0 g2:4 b0:8-0 b3:4 r1:4-0 g3:4 g2:3-0 g1:4-0 b3:0 g3:3-0 b1:4-0 b3:1 b2:3-0 r2:4-0 \
        b3:2 r3:4-0 b3:3"),
    (18, "r0:7-0 g3:4 b2:4 g0:7-0 b3:2 g2:4 b0:7-0 b3:3 b3:4 r1:5-0 g2:3-0 g1:4-0 b3:0 g3:3-0 b1:4-0 b3:1 \
        b2:3-0 r2:5-0 r3:5-0"),
    (22, "r0:7-0 b3:0 b2:4 g0:7-0 g2:5 g2:4 b0:7-0 g3:5 b3:4 r1:4-0 g3:4 g2:3-0 g1:5-0 g3:3-0 b1:4-0 b3:1 \
        b2:3-0 r2:4-0 b3:2 r3:4-0 b3:3"),
    (26, "r0:7-0 b3:1 b2:4 g0:7-0 b2:5 g2:4 b0:7-0 b3:5 b3:4 r1:4-0 g3:4 g2:3-0 g1:4-0 b3:0 g3:3-0 b1:5-0 \
        b2:3-0 r2:4-0 b3:2 r3:4-0 b3:3"),
    (30, "r0:5-0 g3:4 b3:0 b3:1 b2:4 g0:5-0 g2:5 b2:5 b3:2 g2:4 b0:5-0 g3:5 b3:3 b3:5 b3:4 r1:5-0 g2:3-0 \
        g1:5-0 g3:3-0 b1:5-0 b2:3-0 r2:5-0 r3:5-0"),
    (3, "r0:9-0 g0:9-0 b0:9-0 r1:9-0 g1:9-0 b1:9-0"),
    (7, "r0:9-0 g0:9-0 b0:9-0 r1:8-0 r0:10 g1:8-0 g0:10 b1:8-0 b0:10"),
    (11, "r0:9-0 g0:9-0 b0:9-0 r1:7-0 r0:10-11 g1:7-0 g0:10-11 b1:7-0 b0:10-11"),
    (15, "r0:9-0 g0:9-0 b0:9-0 r1:3-0 r0:10-15 g1:3-0 g0:10-15 b1:3-0 b0:10-15"),
];

pub fn bc6h(block: u128, texel: usize, is_signed: bool) -> [f64; 4] {
    let mut bits = Bits(block);
    let mode = bits.take(if block % 4 < 2 { 2 } else { 5 });
    let Some((_, fields)) = BC6H_MODES.iter().find(|row| row.0 == mode) else { return [0.0, 0.0, 0.0, 1.0] };
    let mut stored = [[0; 4]; 3];
    let mut widths = [[0; 4]; 3];
    for field in fields.split(' ') {
        let channel = "rgb".find(&field[..1]).unwrap();
        let endpoint: usize = field[1..2].parse().unwrap();
        let range = field[3..].split_once('-').unwrap_or((&field[3..], &field[3..]));
        let [last, first] = [range.0, range.1].map(|number| number.parse::<i32>().unwrap());
        for step in 0..=(last - first).abs() {
            stored[channel][endpoint] |= bits.take(1) << (first + step * (last - first).signum());
            widths[channel][endpoint] += 1;
        }
    }
    let partition = if mode % 4 == 3 { partition(1, 0) } else { partition(2, bits.take(5)) };
    let weight = bits.weights(if mode % 4 == 3 { 4 } else { 3 }, partition)[texel];

    let width = widths[0][0];
    let extend = |value: i32, width: i32| value << (32 - width) >> (32 - width);
    let channel = |channel: usize| {
        let endpoints: [i32; 4] = from_fn(|endpoint| {
            let mut value = stored[channel][endpoint];
            if endpoint > 0 && mode != 3 && mode != 30 {
                value = stored[channel][0] + extend(value, widths[channel][endpoint].max(1));
            }
            unquantize(
                if is_signed { extend(value, width) } else { value & ((1 << width) - 1) },
                width,
                is_signed,
            )
        });
        let value = interpolate(&endpoints, partition[texel], weight);
        let magnitude = (value.abs() * 31) >> if is_signed { 5 } else { 6 };
        half::f16::from_bits(magnitude as u16).to_f64().copysign(value.into())
    };
    [channel(0), channel(1), channel(2), 1.0]
}

fn unquantize(value: i32, width: i32, is_signed: bool) -> i32 {
    let sign_bits = i32::from(is_signed);
    if width == 16 {
        value
    } else if value.abs() >= (1 << (width - sign_bits)) - 1 {
        value.signum() * (0xffff >> sign_bits)
    } else {
        value.signum() * (((value.abs() << 15) + 0x4000) >> (width - 1))
    }
}
