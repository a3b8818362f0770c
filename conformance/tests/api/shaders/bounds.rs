//! Accesses outside a buffer read zero and write nothing, however far outside they are.

use softtensor_conformance::*;

const WORDS: u32 = 4096;

fn robust() -> Gpu {
    Gpu::with(Config { robust: true, ..Config::default() })
}

/// Ways to spell an index from a uniform `far`, a varying `own` and the invocation's number, with their values.
type Index = (&'static str, fn(u32, u32, u32) -> u32);
const INDICES: [Index; 8] = [
    ("0x40000000u", |_, _, _| 0x4000_0000),
    ("far + 3", |far, _, _| far.wrapping_add(3)),
    ("far + i", |far, _, i| far.wrapping_add(i)),
    ("far - 2 * i + 300", |far, _, i| far.wrapping_sub(2 * i).wrapping_add(300)),
    ("far + 50 * i", |far, _, i| far.wrapping_add(50 * i)),
    ("own", |_, own, _| own),
    ("own + far + 1", |far, own, _| own.wrapping_add(far).wrapping_add(1)),
    // Each four lanes agree.
    ("far + (i / 4) * (i / 4) * owns[9 * (i / 32)] / 8", |far, _, i| {
        far.wrapping_add((i / 4).pow(2) * 9 * (i / 32) / 8)
    }),
];
const FAR: [u32; 9] = [
    0,
    0x1000_0000,
    0x1555_5556,
    0x3fff_fff0,
    0x4000_0000,
    0x8000_0000,
    0xc000_0000,
    0xffff_fff0,
    WORDS - 20,
];

#[test]
fn an_index_never_wraps_round_into_a_buffer() {
    let declare = |(ty, member, words): (&str, &str, u32)| {
        let accesses: String = (0..)
            .zip(INDICES)
            .map(|(number, (index, _))| {
                format!("results[64 * {number} + i] = source[{index}]{member}; target[{index}]{member} = 7;")
            })
            .collect();
        let source = format!(
            "layout(local_size_x = 64) in;
            struct Three {{ uint a, b, c; }};
            layout(binding = 0) buffer Source {{ {ty} source[]; }};
            layout(binding = 1) buffer Target {{ {ty} target[]; }};
            layout(binding = 2) buffer Indices {{ uint far; uint owns[]; }};
            layout(binding = 3) buffer Results {{ uint results[]; }};
            void main() {{ uint i = gl_LocalInvocationIndex, own = owns[i]; {accesses} }}"
        );
        (glsl(&source), words)
    };
    each_isa(|| {
        let gpu = robust();
        for (shader, words) in [("uint", "", 1), ("Three", ".a", 3), ("uvec4", ".x", 4)].map(declare) {
            for far in FAR {
                let owns = Vec::from_iter((0..64).map(|i| FAR[i as usize % FAR.len()].wrapping_add(i)));
                let source = gpu.buffer_from(&Vec::from_iter(1..=WORDS));
                let [target, results] =
                    [WORDS as usize, 64 * INDICES.len()].map(|words| gpu.buffer(4 * words as u64));
                let indices = gpu.buffer_from(&[&[far], &owns[..]].concat());
                gpu.compute(&shader, bindings![&source, &target, &indices, &results], [1, 1, 1]);

                let mut written = vec![0; WORDS as usize];
                let mut read = Vec::new();
                for ((_, index), i) in INDICES.iter().flat_map(|index| (0..64).map(move |i| (index, i))) {
                    let word =
                        index(far, owns[i as usize], i).checked_mul(words).filter(|&word| word < WORDS);
                    read.push(word.map_or(0, |word| word + 1));
                    word.into_iter().for_each(|word| written[word as usize] = 7);
                }
                assert_eq!(results.read::<u32>(), read, "{words} words, {far:#x}");
                assert_eq!(target.read::<u32>(), written, "{words} words, {far:#x}");
            }
        }
        gpu.instance.forgive("out-of-bounds");
        Vec::new()
    });
}

#[test]
fn a_number_that_is_partly_outside_a_buffer_is_outside() {
    each_isa(|| {
        let gpu = robust();
        for index in ["2", "i", "i * i % 5"] {
            let shader = glsl(&format!(
                "layout(local_size_x = 4) in;
                layout(binding = 0) buffer Numbers {{ uint64_t numbers[]; }};
                layout(binding = 1) buffer Results {{ uint64_t results[]; }};
                void main() {{
                    uint i = gl_LocalInvocationIndex;
                    results[i] = numbers[{index} == 4 ? 2 : {index}];
                    if (i == 2) numbers[{index} == 4 ? 2 : {index}] = 0;
                }}"
            ));
            let numbers = gpu.buffer_from(&[u64::MAX; 3]);
            let results = gpu.buffer(32);
            let cut = Binding::buffer_range(vk::DescriptorType::STORAGE_BUFFER, &numbers, 0, 20);
            gpu.compute(&shader, bindings![cut, &results], [1, 1, 1]);
            assert_eq!(results.read::<u64>()[2..], [0, 0], "{index}");
            assert_eq!(numbers.read::<u64>(), [u64::MAX; 3], "{index}");
        }
        gpu.instance.forgive("out-of-bounds");
        Vec::new()
    });
}
