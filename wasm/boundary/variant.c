// Lets the host tell which build a module is from the names of its exports.
#include "boundary.h"

#ifdef __wasm_relaxed_simd__
RL_EXPORT(usesRelaxedSimd) void uses_relaxed_simd(void) {}
#else
// With as many functions, both builds number them alike, and so compress better together.
RL_EXPORT(usesPlainSimd) void uses_plain_simd(void) {}
#endif
