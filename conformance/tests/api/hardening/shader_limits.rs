//! Shaders past the stated limits, and a process that may not generate code.

use softtensor_conformance::*;

#[test]
fn shaders_past_a_limit_are_refused_by_name() {
    let doubling: String = (1..60).map(|n| format!("void f{n}() {{ f{0}(); f{0}(); }}\n", n - 1)).collect();
    let nested = format!("{} result++; {}", "if (result > 1) {".repeat(500), "}".repeat(500));
    let cases = [
        (format!("void f0() {{ result++; }} {doubling} void main() {{ f59(); }}"), "steps"),
        (format!("void main() {{ {nested} }}"), "nested"),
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
