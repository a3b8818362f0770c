//! glslang and spirv-opt as libraries. As programs they would take longer to start than to compile.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;

use libloading::Library;

type Object = *mut c_void;

/// Calls a C function by name. The caller vouches for the types of the arguments and the result.
macro_rules! call {
    ($library:expr, $name:ident($($arg:expr => $ty:ty),*) $(-> $result:ty)?) => {
        $library
            .get::<unsafe extern "C" fn($($ty),*) $(-> $result)?>(stringify!($name).as_bytes())
            .unwrap()($($arg),*)
    };
}

/// `glslang_input_t`
#[repr(C)]
struct Input {
    language: u32,
    stage: u32,
    client: u32,
    client_version: u32,
    target_language: u32,
    target_version: u32,
    code: *const c_char,
    default_version: u32,
    default_profile: u32,
    force_default: u32,
    forward_compatible: u32,
    messages: u32,
    resource: Object,
    include_callbacks: [Object; 4],
}

/// `spv_binary_t`
#[repr(C)]
struct Binary {
    code: *const u32,
    words: usize,
}

const COMPUTE_STAGE: u32 = 5;
const SPIRV_AND_VULKAN_RULES: u32 = 1 << 3 | 1 << 4;
const SPV_ENV_VULKAN_1_3: u32 = 25;

pub struct Libraries {
    glslang: Library,
    limits: Library,
    optimizer: Library,
}

impl Libraries {
    pub fn new() -> Self {
        let open = |name| {
            // SAFETY: these libraries have no initialisers with preconditions.
            unsafe { Library::new(libloading::library_filename(name)) }
                .unwrap_or_else(|error| panic!("{error}; run this under scripts/with-tools"))
        };
        let libraries = Self {
            glslang: open("glslang"),
            limits: open("glslang-default-resource-limits"),
            optimizer: open("SPIRV-Tools-opt"),
        };
        // SAFETY: the signature is that of glslang_c_interface.h.
        unsafe { call!(libraries.glslang, glslang_initialize_process() -> i32) };
        // This builds the tables of built-in functions, which child processes then inherit.
        libraries.compile("#version 460\nvoid main() {}").unwrap();
        libraries
    }

    /// As `glslang --target-env vulkan1.3`. The error is the log.
    pub fn compile(&self, glsl: &str) -> Result<Vec<u32>, String> {
        let code = CString::new(glsl).unwrap();
        let glslang = &self.glslang;
        // SAFETY: the signatures are those of glslang_c_interface.h, and results are copied while they live.
        unsafe {
            let input = Input {
                language: 1,
                stage: COMPUTE_STAGE,
                client: 1,
                client_version: 1 << 22 | 3 << 12,
                target_language: 1,
                target_version: 1 << 16 | 6 << 8,
                code: code.as_ptr(),
                default_version: 460,
                default_profile: 1,
                force_default: 0,
                forward_compatible: 0,
                messages: SPIRV_AND_VULKAN_RULES,
                resource: call!(self.limits, glslang_default_resource() -> Object),
                include_callbacks: [null_mut(); 4],
            };
            let shader = call!(glslang, glslang_shader_create(&input => &Input) -> Object);
            let program = call!(glslang, glslang_program_create() -> Object);
            let code = input.code;
            call!(glslang, glslang_shader_set_preprocessed_code(shader => Object, code => *const c_char));
            call!(glslang, glslang_program_add_shader(program => Object, shader => Object));
            let is_valid = call!(glslang, glslang_shader_parse(shader => Object, &input => &Input) -> i32)
                != 0
                && call!(glslang, glslang_program_link(program => Object, input.messages => u32) -> i32) != 0;
            let result = if is_valid {
                call!(glslang, glslang_program_SPIRV_generate(program => Object, COMPUTE_STAGE => u32));
                let words = call!(glslang, glslang_program_SPIRV_get_size(program => Object) -> usize);
                let code = call!(glslang, glslang_program_SPIRV_get_ptr(program => Object) -> *const u32);
                Ok(std::slice::from_raw_parts(code, words).to_vec())
            } else {
                let log = call!(glslang, glslang_shader_get_info_log(shader => Object) -> *const c_char);
                Err(CStr::from_ptr(log).to_string_lossy().into_owned())
            };
            call!(glslang, glslang_program_delete(program => Object));
            call!(glslang, glslang_shader_delete(shader => Object));
            result
        }
    }

    /// Runs the passes that the flags name. With none, it validates the module.
    pub fn spirv_opt(&self, spirv: &[u32], flags: &str) -> Option<Vec<u32>> {
        let tools = &self.optimizer;
        let mut binary: *mut Binary = null_mut();
        // SAFETY: the signatures are those of libspirv.h, and the result is copied before it is destroyed.
        unsafe {
            let optimizer = call!(tools, spvOptimizerCreate(SPV_ENV_VULKAN_1_3 => u32) -> Object);
            let options = call!(tools, spvOptimizerOptionsCreate() -> Object);
            let rules = call!(tools, spvValidatorOptionsCreate() -> Object);
            call!(tools, spvValidatorOptionsSetScalarBlockLayout(rules => Object, true => bool));
            call!(tools, spvValidatorOptionsSetAllowLocalSizeId(rules => Object, true => bool));
            call!(tools, spvOptimizerOptionsSetValidatorOptions(options => Object, rules => Object));
            call!(tools, spvOptimizerOptionsSetRunValidator(options => Object, flags.is_empty() => bool));
            for flag in flags.split_whitespace().map(|flag| CString::new(flag).unwrap()) {
                assert!(call!(tools, spvOptimizerRegisterPassFromFlag(
                    optimizer => Object,
                    flag.as_ptr() => *const c_char
                ) -> bool));
            }
            let status = call!(tools, spvOptimizerRun(
                optimizer => Object,
                spirv.as_ptr() => *const u32,
                spirv.len() => usize,
                &mut binary => &mut *mut Binary,
                options => Object
            ) -> i32);
            let result =
                (status == 0).then(|| std::slice::from_raw_parts((*binary).code, (*binary).words).to_vec());
            call!(tools, spvBinaryDestroy(binary => *mut Binary));
            call!(tools, spvValidatorOptionsDestroy(rules => Object));
            call!(tools, spvOptimizerOptionsDestroy(options => Object));
            call!(tools, spvOptimizerDestroy(optimizer => Object));
            result
        }
    }
}
