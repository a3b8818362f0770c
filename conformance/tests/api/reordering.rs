//! Shaders whose work a driver may move, merge or replace, against the same algorithms on the host.

use softtensor_conformance::*;

const INVOCATIONS: u32 = 64 * 150;

/// Runs `result = f(x, id)` on seeded words, where `source` defines `f`.
fn check(source: &str, expected: impl Fn(u32, u32) -> u32) {
    let (gpu, mut rng) = (Gpu::open(), fastrand::Rng::with_seed(7));
    let words: Vec<_> = (0..INVOCATIONS).map(|_| rng.u32(..)).collect();
    let buffer = gpu.buffer_from(&words);
    let shader = glsl(&format!(
        "layout(local_size_x = 64) in;
        layout(binding = 0) buffer Words {{ uint words[]; }};
        {source}
        void main() {{ uint id = gl_GlobalInvocationID.x; words[id] = f(words[id], id); }}"
    ));
    gpu.compute(&shader, bindings![&buffer], [INVOCATIONS / 64, 1, 1]);
    for ((id, word), result) in (0..).zip(words).zip(buffer.read::<u32>()) {
        assert_eq!(result, expected(word, id), "invocation {id}");
    }
}

fn step(x: u32) -> u32 {
    (x ^ x >> 13).wrapping_mul(0x9e37_79b1).wrapping_add(1)
}

const STEP: &str = "uint next(uint x) { return (x ^ x >> 13) * 0x9e3779b1u + 1; }";

#[test]
fn each_way_out_of_a_loop_sees_the_values_of_its_own_iteration() {
    let source = "uint f(uint x, uint id) {
            uint sum = 0;
            for (uint i = 0; i < 40; i++) {
                uint before = x;
                x = next(x);
                if (x % 31 == 0) { sum += next(before) + i; break; }
                if (x % 2 == 0) continue;
                if (x % 37 == 0) { for (uint k = 0; k < i; k++) before = next(before); return before + id; }
                sum += x;
            }
            return sum ^ x;
        }";
    check(&[STEP, source].concat(), |mut x, id| {
        let mut sum = 0u32;
        for i in 0..40 {
            let before = x;
            x = step(x);
            match (x % 31, x % 2, x % 37) {
                (0, ..) => return sum.wrapping_add(step(before)).wrapping_add(i) ^ x,
                (_, 0, _) => {}
                (.., 0) => return (0..i).fold(before, |x, _| step(x)).wrapping_add(id),
                _ => sum = sum.wrapping_add(x),
            }
        }
        sum ^ x
    });
}

#[test]
fn rare_long_loops_keep_their_state_and_make_each_store_once() {
    let source = "uint f(uint x, uint id) {
            if (id % 5 == 4) return 3;
            uint64_t wide = uint64_t(x) << 20;
            bool odd = false;
            uint rounds = x % 16 == 0 ? x >> 23 : 1;
            do { words[id] += 1; wide += x = next(x); odd = !odd; } while (rounds-- > 0);
            return words[id] ^ uint(wide >> 16) ^ uint(odd);
        }";
    check(&[STEP, source].concat(), |x, id| {
        let rounds = 1 + if x % 16 == 0 { x >> 23 } else { 1 };
        let later = std::iter::successors(Some(step(x)), |&x| Some(step(x))).take(rounds as usize);
        let wide = (u64::from(x) << 20) + later.map(u64::from).sum::<u64>();
        if id % 5 == 4 { 3 } else { x.wrapping_add(rounds) ^ (wide >> 16) as u32 ^ (rounds % 2) }
    });
}

#[test]
fn a_rare_long_branch_rejoins_the_rest_of_the_shader() {
    let source = "uint f(uint x, uint id) {
            uint y = x + id;
            if (x % 3 != 0) {
                if (x % 11 == 0) for (int i = 0; i < 300; i++) y = next(y); else y += 5;
                y ^= gl_WorkGroupID.x;
            }
            return y * 3;
        }";
    check(&[STEP, source].concat(), |x, id| {
        let y = x.wrapping_add(id);
        let inner = if x % 11 == 0 { (0..300).fold(y, |y, _| step(y)) } else { y.wrapping_add(5) };
        if x % 3 != 0 { inner ^ (id / 64) } else { y }.wrapping_mul(3)
    });
}

#[test]
fn shift_registers_give_the_bits_of_their_definitions() {
    let reflected = |x: u32, bits| (0..bits).fold(x, |x, _| (x >> 1) ^ ((x & 1) * 0xedb8_8320));
    for (feedback, bits) in [("(x & 1) != 0 ? K : 0", 32), ("K & -(x & 1)", 8), ("(x & 1) * K", 13)] {
        let source = format!(
            "const uint K = 0xedb88320u;
            uint run(uint x) {{ for (int i = 0; i < {bits}; i++) x = (x >> 1) ^ ({feedback}); return x; }}
            uint f(uint x, uint id) {{ return run(x) + run(~gl_WorkGroupID.x); }}"
        );
        check(&source, |x, id| reflected(x, bits).wrapping_add(reflected(!(id / 64), bits)));
    }
    let source = "uint f(uint x, uint id) {
            for (int i = 0; i < 16; i++) if ((x & 0x8000) == 0) x <<= 1; else x = x << 1 ^ 0x1021;
            return ~bitfieldReverse(uint(int(x) >> 3) | 1);
        }";
    check(source, |x, _| {
        let x = (0..16).fold(x, |x, _| x << 1 ^ if x & 0x8000 == 0 { 0 } else { 0x1021 });
        !((x as i32 >> 3) as u32 | 1).reverse_bits()
    });
}

#[test]
fn tables_of_any_small_size_give_each_entry() {
    for entries in [9, 16, 31, 70, 256, 300] {
        let table: Vec<_> = (0..entries).map(step).collect();
        let source = format!(
            "const uint TABLE[] = {{ {}u }};
            uint f(uint x, uint id) {{ return TABLE[min(x >> 23, {entries} - 1)]; }}",
            Vec::from_iter(table.iter().map(u32::to_string)).join("u, ")
        );
        check(&source, |x, _| table[(x >> 23).min(entries - 1) as usize]);
    }
}

#[test]
fn a_counter_gives_each_invocation_a_range_of_its_own() {
    let gpu = Gpu::open();
    for (amount, size) in [("3", (|_| 3) as fn(u32) -> u32), ("1 + id % 7", |id| 1 + id % 7)] {
        let shader = glsl(&format!(
            "layout(local_size_x = 64) in;
            layout(binding = 0) buffer Ranges {{ uint end; uint starts[]; }};
            void main() {{ uint id = gl_GlobalInvocationID.x; if (id % 3 != 1) starts[id] = atomicAdd(end, {amount}); }}"
        ));
        let buffer = gpu.buffer_from(&vec![0u32; 1 + INVOCATIONS as usize]);
        gpu.compute(&shader, bindings![&buffer], [INVOCATIONS / 64, 1, 1]);
        let words = buffer.read::<u32>();
        let takers = (0..INVOCATIONS).filter(|id| id % 3 != 1);
        let mut ranges: Vec<_> = takers.map(|id| (words[1 + id as usize], size(id))).collect();
        ranges.sort_unstable();
        let end = ranges.into_iter().try_fold(0, |end, (start, size)| (start == end).then_some(end + size));
        assert_eq!(end, Some(words[0]));
    }
}

#[test]
fn a_lock_that_is_released_on_the_way_out_of_its_loop_passes_to_the_next_invocation() {
    let gpu = Gpu::open();
    let shader = glsl(
        "layout(local_size_x = 64) in;
        layout(binding = 0) coherent buffer Guarded { uint lock, sum; };
        void main() {
            while (true) {
                if (atomicCompSwap(lock, 0, 1) == 0) {
                    memoryBarrierBuffer();
                    sum += gl_LocalInvocationIndex;
                    memoryBarrierBuffer();
                    atomicExchange(lock, 0);
                    break;
                }
            }
        }",
    );
    let buffer = gpu.buffer_from(&[0u32; 2]);
    gpu.compute(&shader, bindings![&buffer], [5, 1, 1]);
    assert_eq!(buffer.read::<u32>(), [0, 5 * 63 * 32]);
}

#[test]
fn a_store_through_one_binding_is_seen_through_another() {
    let gpu = Gpu::open();
    let shader = glsl(
        "layout(local_size_x = 64) in;
        layout(binding = 0) buffer Source { uint source[]; };
        layout(binding = 1) buffer Target { uint target[]; };
        layout(binding = 2) uniform Uniforms { uint first; };
        void main() {
            uint row = 100 * gl_LocalInvocationIndex;
            for (uint i = 0; i < source.length() / 64 - 1; i++) target[row + i + 1] = source[row + i] + 1;
            if (row == 0) { uint before = first; target[0] = before + 5; target[0] += first; }
        }",
    );
    let buffer = gpu.buffer(4 * 6400);
    let uniforms = Binding::buffer_range(vk::DescriptorType::UNIFORM_BUFFER, &buffer, 0, 16);
    gpu.compute(&shader, bindings![&buffer, &buffer, uniforms], [1, 1, 1]);
    assert_eq!(buffer.read::<u32>(), Vec::from_iter((0..6400).map(|i| if i == 0 { 10 } else { i % 100 })));
}

#[test]
fn stores_stay_on_their_sides_of_a_barrier() {
    each_isa(|| {
        let gpu = Gpu::open();
        let shader = glsl(
            "layout(local_size_x = 32) in;
            layout(binding = 0) buffer Words { uint words[]; };
            shared uint cells[33];
            void main() {
                uint own = words[gl_LocalInvocationIndex];
                cells[own] = 1;
                barrier();
                cells[own + 1] = 2;
                barrier();
                words[gl_LocalInvocationIndex] = cells[gl_LocalInvocationIndex];
            }",
        );
        let buffer = gpu.buffer_from(&Vec::from_iter(0..32u32));
        gpu.compute(&shader, bindings![&buffer], [1, 1, 1]);
        assert_eq!(buffer.read::<u32>(), Vec::from_iter((0..32).map(|i| if i == 0 { 1 } else { 2 })));
        Vec::new()
    });
}
