//! The checks within a shader: `races`, and `bounds` and `uninitialized` on its own variables. Each shader is compiled
//! with `FAULTY` false, when it must have no finding, and true. Its line marked `// here` must be named.

use softtensor_conformance::*;

use super::checks::twins;
use crate::common::*;

const HEAD: &str = "
    #extension GL_KHR_memory_scope_semantics : enable
    #extension GL_KHR_shader_subgroup_basic : enable
    #extension GL_EXT_buffer_reference : enable
    layout(local_size_x = 128) in;
    layout(binding = 0) coherent buffer Data { uint flags[64]; uint x[]; } data;
    layout(binding = 1) uniform tensorARM<uint, 2> grid;
    #define T gl_LocalInvocationIndex
    #define G gl_WorkGroupID.x
    #define I gl_GlobalInvocationID.x
    #define BUFFERS gl_StorageSemanticsBuffer
";
const WORKGROUPS: u32 = 40;

fn compile(source: &str, faulty: bool, debug_option: &str) -> Vec<u32> {
    glsl_with(&format!("{HEAD}#line 1\n{source}"), &[debug_option, &format!("-DFAULTY={faulty}")])
}

fn check_with(debug_option: &str, id: &str, clues: &[&str], source: &str) {
    let line = 1 + source.lines().position(|line| line.ends_with("// here")).unwrap();
    twins(id, &[clues, &[&format!("in.comp:{line}")]].concat(), |gpu, faulty| {
        let data = gpu.buffer_from(&[0u32; 8192]);
        let grid = gpu.tensor_from(&words(&[64, 128]), &iota(8192));
        gpu.name(grid.handle, c"grid");
        gpu.compute(&compile(source, faulty, debug_option), bindings![&data, &grid], [WORKGROUPS, 1, 1]);
    });
}

/// Declares a test for each row: the id of the finding, what its text holds, and the shader.
macro_rules! cases {
    ($($name:ident: $id:literal, $clues:expr, $source:literal;)*) => {$(
        #[test]
        fn $name() {
            check_with("-g", $id, &$clues, $source);
        }
    )*};
}

cases! {
    shared_memory_is_read_with_no_barrier: "race", ["shared variable \"s\"", "writes it", "reads it"], "
        shared uint s[128];
        void main() {
            s[T] = T;
            if (!FAULTY) barrier();
            data.x[I] = s[T ^ 1]; // here
        }";
    shared_memory_is_reused_too_soon: "race", ["shared variable \"s\""], "
        shared uint s[128];
        void main() {
            for (uint round = 0; round < 2 + data.flags[0]; round++) {
                s[T] = T + round; // here
                barrier();
                data.x[I] += s[127 - T];
                if (!FAULTY) barrier();
            }
        }";
    a_counter_is_cleared_while_atomics_add_to_it: "race", ["byte 0 of shared variable \"count\"", "atomically"], "
        shared uint count;
        void main() {
            if (T == 0) count = 0; // here
            if (!FAULTY) barrier();
            atomicAdd(count, 1);
        }";
    a_counter_is_read_while_atomics_add_to_it: "race", ["atomically", "reads it"], "
        void main() {
            atomicAdd(data.flags[G], 1);
            memoryBarrierBuffer();
            if (!FAULTY) barrier();
            if (T == 127) data.x[G] = data.flags[G]; // here
        }";
    a_subgroup_barrier_orders_its_own_subgroup_alone: "race", ["shared variable"], "
        shared uint s[128];
        void main() {
            s[T] = T;
            subgroupBarrier();
            data.x[I] = s[T ^ (FAULTY ? gl_SubgroupSize : 1)]; // here
        }";
    a_barrier_orders_only_its_storage_classes: "race", ["\"data\" (set 0, binding 0)"], "
        void main() {
            data.x[I] = T;
            if (!FAULTY) memoryBarrierBuffer();
            barrier();
            if (data.x[I ^ 1] > 999) data.flags[0] = 1; // here
        }";
    a_barrier_does_not_order_workgroups: "race", ["byte 256 of", "0 of workgroup [0, 0, 0]", "0 of workgroup [1, 0, 0]"], "
        void main() {
            data.x[FAULTY ? T : I] = I; // here
            memoryBarrier();
            barrier();
        }";
    writes_of_one_value_do_not_race: "race", ["invocation 0 of", "invocation 1 of"], "
        void main() {
            data.flags[0] = FAULTY ? T : 7; // here
            data.x[I] = data.flags[0];
        }";
    bytes_of_one_word_are_apart: "race", ["byte 1 of shared variable"], "
        shared uint8_t s[132];
        void main() {
            s[T] = uint8_t(T);
            if (FAULTY) s[T + 1] = uint8_t(200); // here
        }";
    tensor_elements_are_named: "race", ["element [3, 5] of tensor \"grid\"", "binding 1"], "
        void main() {
            tensorWriteARM(grid, uint[](G, T), I);
            uint value;
            if (FAULTY && I == 1000) tensorReadARM(grid, uint[](3, 5), value); // here
        }";
    the_last_workgroup_sums_what_was_released: "race", ["workgroup [39, 0, 0] reads"], "
        shared bool is_last;
        void main() {
            data.x[I] = I;
            if (!FAULTY) memoryBarrierBuffer();
            barrier();
            if (T == 0) {
                if (!FAULTY) memoryBarrierBuffer();
                is_last = atomicAdd(data.flags[0], 1) == gl_NumWorkGroups.x - 1;
            }
            barrier();
            for (uint other = 0; is_last && other < G; other++)
                atomicAdd(data.flags[1], data.x[128 * other + T]); // here
        }";
    a_look_back_needs_an_acquire: "race", ["workgroup [0, 0, 0] writes", "workgroup [1, 0, 0] reads"], "
        #pragma use_vulkan_memory_model
        void main() {
            if (T != 0) return;
            uint sum = 1;
            if (G > 0) {
                while (atomicLoad(data.flags[G - 1], gl_ScopeQueueFamily, 0, 0) == 0);
                if (!FAULTY) memoryBarrier(gl_ScopeQueueFamily, BUFFERS, gl_SemanticsAcquire);
                sum += data.x[G - 1] + data.x[0]; // here
            }
            data.x[G] = sum;
            atomicStore(data.flags[G], 1u, gl_ScopeQueueFamily, BUFFERS, gl_SemanticsRelease);
        }";
    a_lock_needs_a_release_that_reaches_other_workgroups: "race", ["workgroup [1, 0, 0]"], "
        void main() {
            for (bool is_done = T % 50 != 0; !is_done;) {
                if (atomicCompSwap(data.flags[0], 0, 1) == 0) {
                    data.x[0] += 1; // here
                    if (FAULTY) groupMemoryBarrier(); else memoryBarrierBuffer();
                    atomicExchange(data.flags[0], 0);
                    is_done = true;
                }
            }
        }";
    atomics_are_atomic_only_within_their_scope: "race", ["atomically", "workgroup [1, 0, 0]"], "
        void main() {
            atomicAdd(data.flags[FAULTY ? 0 : G], 1, gl_ScopeWorkgroup, 0, 0); // here
        }";
    an_index_outside_a_shared_array: "out-of-bounds", ["shared variable \"s\"", "element 64, but the length is 64"], "
        shared uint s[2][64];
        void main() {
            s[FAULTY ? 0 : T / 64][FAULTY ? T : T % 64] = T; // here
        }";
    an_index_outside_a_private_array: "out-of-bounds", ["variable \"table\"", "reads element -1"], "
        uint table[4] = uint[](3, 1, 4, 1);
        void main() {
            data.x[I] = table[int(T % 4) - int(FAULTY)]; // here
        }";
    shared_memory_that_only_another_workgroup_wrote: "uninitialized", ["shared variable \"s\"", "[128, 0, 0]"], "
        shared uint s[128];
        void main() {
            if (!FAULTY || G == 0) s[T] = T;
            barrier();
            data.x[I] = s[127 - T]; // here
        }";
    an_array_that_only_an_earlier_call_wrote: "uninitialized", ["variable \"squares\"", "[19, 0, 0]"], "
        uint square(uint count) {
            uint squares[20];
            for (uint i = 0; i < count; i++) squares[i] = i * i;
            return squares[T % 20]; // here
        }
        void main() { data.x[I] = square(20) + square(FAULTY ? 19 : 20); }";
}

#[test]
fn non_semantic_debug_information_gives_lines_too() {
    let source = "void main() {
        data.x[FAULTY ? 0 : I] = I; // here
    }";
    check_with("-gV", "race", &["\"data\""], source);
}

#[test]
fn a_device_address_aliases_a_descriptor() {
    let source = "
        layout(buffer_reference) buffer Words { uint at[]; };
        void main() {
            data.x[I] = I;
            Words(packUint2x32(uvec2(data.flags[0], data.flags[1]))).at[64 + (FAULTY ? I ^ 1 : I)] = I;
        }";
    twins("race", &["through \"data\"", "through a pointer"], |gpu, faulty| {
        let data = gpu.buffer_from(&[0u32; 256]);
        let info = vk::BufferDeviceAddressInfo::default().buffer(data.handle);
        data.memory.write(0, &[unsafe { gpu.get_buffer_device_address(&info) }]);
        gpu.compute(&compile(source, faulty, "-g"), bindings![&data], [1; 3]);
    });
}

#[test]
fn one_invocation_among_readers_of_an_input_can_race() {
    let source = "
        layout(binding = 1) readonly buffer Input { uint at[]; } inputs[2];
        void main() {
            data.x[T] = T;
            data.x[128 + T] = inputs[nonuniformEXT(uint(T == 5))].at[64 + (FAULTY ? T + 1 : T)];
        }";
    twins("race", &["invocation 6 of", "invocation 5 of"], |gpu, faulty| {
        let [input, data] = [(); 2].map(|()| gpu.buffer_from(&[0u32; 512]));
        gpu.compute(
            &compile(source, faulty, "-g"),
            bindings![&data, Binding::buffers(&[input, data])],
            [1; 3],
        );
    });
}

#[test]
fn a_race_is_found_in_one_of_thousands_of_buffers() {
    const PARTS: u64 = 4096;
    let source = "
        layout(binding = 0) buffer Part { uint at[]; } parts[4096];
        void main() {
            for (uint word = 0; word < 64; word++) parts[nonuniformEXT(I)].at[word] += I;
            if (FAULTY && I == 4095) parts[4000].at[9] = 0;
        }";
    twins(
        "race",
        &["byte 36 of buffer \"whole\"", "invocation 127 of workgroup [31, 0, 0]"],
        |gpu, faulty| {
            let whole = gpu.buffer(256 * PARTS);
            gpu.name(whole.handle, c"whole");
            let part =
                |index| Binding::buffer_range(vk::DescriptorType::STORAGE_BUFFER, &whole, 256 * index, 256);
            gpu.compute(
                &compile(source, faulty, "-g"),
                vec![Binding::array((0..PARTS).map(part))],
                [32, 1, 1],
            );
        },
    );
}
