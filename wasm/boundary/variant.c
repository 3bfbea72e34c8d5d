// Lets the host tell which build a module is from the names of its exports.
#include "boundary.h"

#ifdef __wasm_relaxed_simd__
RL_EXPORT(usesRelaxedSimd) void uses_relaxed_simd(void) {}
#endif
