//! Shaders past the stated limits, and a process that may not generate code.

use softtensor_conformance::*;

#[test]
fn shaders_past_a_limit_are_refused_by_name() {
    let doubling: String = (1..60).map(|n| format!("void f{n}() {{ f{0}(); f{0}(); }}\n", n - 1)).collect();
    let nested: String =
        (1..3000).map(|n| format!("void f{n}() {{ if (result > 1) f{}(); }}\n", n - 1)).collect();
    let cases = [
        (format!("void f0() {{ result++; }} {doubling} void main() {{ f59(); }}"), "steps"),
        (format!("void f0() {{ result++; }} {nested} void main() {{ f2999(); }}"), "nested"),
        (
            "void main() { uint all[1 << 20]; all[result] = 1; result = all[3]; }".into(),
            "for each invocation",
        ),
        ("shared uint all[1 << 20]; void main() { result = all[result]; }".into(), "shared memory"),
    ];
    for (code, cause) in cases {
        let gpu = Gpu::open();
        let shader = glsl(&format!("layout(binding = 0) buffer Result {{ uint result; }}; {code}"));
        let bound = gpu.bound(Model::Set, bindings![&gpu.buffer(4)]);
        assert!(gpu.try_pipeline(&shader, &bound, Default::default()).is_err());
        assert!(gpu.instance.messages().iter().any(|message| message.text.contains(cause)), "{cause}");
    }
}

#[test]
#[cfg(unix)]
fn shaders_run_where_memory_may_not_become_executable() {
    isolated(&[&[]], || {
        let gpu = Gpu::open();
        let shader = glsl(
            "layout(binding = 0) buffer Result { uint result[]; };
            void main() { result[gl_WorkGroupID.x] = 3 * gl_WorkGroupID.x; }",
        );
        // PR_SET_MDWE with PR_MDWE_REFUSE_EXEC_GAIN, which Linux has from 6.3 on.
        if unsafe { libc::prctl(65, 1u64, 0u64, 0u64, 0u64) } != 0 {
            eprintln!("this kernel cannot forbid executable memory");
        }
        let result = gpu.buffer(4 * 100);
        gpu.compute(&shader, bindings![&result], [100, 1, 1]);
        assert_eq!(result.read::<u32>(), Vec::from_iter((0..100).map(|i| 3 * i)));
        Vec::new()
    });
}

#[test]
fn deep_nesting_needs_no_room_on_the_applications_stack() {
    isolated(&[&[]], || {
        let branches: String =
            (0..900).map(|n| format!("if (result == {n}) result = {};\nelse ", 2 * n)).collect();
        let shader = glsl(&format!(
            "layout(binding = 0) buffer Result {{ uint result; }}; void main() {{ {branches} result = 1; }}"
        ));
        let gpu = Gpu::open();
        let result = gpu.buffer_from(&[890u32]);
        std::thread::scope(|scope| {
            let run = || gpu.compute(&shader, bindings![&result], [1, 1, 1]);
            std::thread::Builder::new().stack_size(128 << 10).spawn_scoped(scope, run).unwrap();
        });
        assert_eq!(result.read::<u32>(), [1780]);
        Vec::new()
    });
}

#[test]
fn an_undefined_index_stays_inside_the_array_that_it_is_limited_to() {
    each_isa(|| {
        let gpu = Gpu::open();
        let shader = glsl(
            "layout(binding = 0) buffer Data { uint64_t key; uint index; uint sum; };
            shared uint8_t bytes[16];
            void main() {
                for (int k = 0; k < 16; k++) bytes[k] = uint8_t(0);
                uint i;
                if (key + (1ul << 40) == 99) { i = index; }
                bytes[min(i, 15u)] = uint8_t(7);
                for (int k = 0; k < 16; k++) sum += uint(bytes[k]);
            }",
        );
        let data = gpu.buffer_from(&[1u32, 0, 3, 0]);
        gpu.compute(&shader, bindings![&data], [1, 1, 1]);
        assert_eq!(data.read::<u32>()[3], 7);
        Vec::new()
    });
}
