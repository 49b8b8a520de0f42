// A C++ file makes the go command link with the C++ runtime, which glslang needs.
