layout(binding = 0) uniform Camera {
    mat4 to_clip;
    mat4 from_clip;
    mat4 to_sun;
    vec4 eye;
    vec4 sun;
} camera;
