#include "kernels/gemm_half.h"

#include "kernels/gemm_tile.h"
#include "kernels/half.h"

// Both loops take four rows that are far apart, so that each is a long stream through memory.
enum { ROWS = 4, STEP = 8 };

RL_INLINE float value_at(const uint16_t *from, rl_dtype dtype) {
  return rl_v_upper_halves((rl_u32x4){(uint32_t)*from << 16}, dtype)[0];
}

// Takes apart the two neighbours in each 32-bit lane. For float16 it moves the fields into place,
// and a product puts the exponent right. That makes infinities and NaN finite, so they are noted.
typedef struct {
  rl_dtype dtype;
  rl_u32x4 mask;
  rl_f32x4 factor;
  rl_u16x8 largest; // Without their signs, and so doubled.
} unpacker;

RL_INLINE unpacker new_unpacker(rl_dtype dtype) {
  static const volatile uint32_t upper = 0xffff0000, fields = 0x8fffe000,
                                 factor = (127 + 112) << 23;
  return (unpacker){dtype, rl_v_held(dtype == RL_F16 ? &fields : &upper),
                    (rl_f32x4)rl_v_held(&factor)};
}

RL_INLINE rl_u16x8 larger(rl_u16x8 a, rl_u16x8 b) {
#ifdef __wasm_simd128__
  return (rl_u16x8)wasm_u16x8_max((v128_t)a, (v128_t)b);
#else
  return a ^ ((a ^ b) & (rl_u16x8)(b > a));
#endif
}

RL_INLINE void unpack(unpacker *u, rl_f32x4 *even, rl_f32x4 *odd, const uint16_t *from) {
  rl_u32x4 pairs = (rl_u32x4)rl_v_load((const float *)from);
  if (u->dtype == RL_BF16) {
    *even = (rl_f32x4)(pairs << 16);
    *odd = (rl_f32x4)(pairs & u->mask);
    return;
  }
  u->largest = larger(u->largest, (rl_u16x8)pairs << 1);
  *even = (rl_f32x4)((rl_u32x4)((rl_i32x4)(pairs << 16) >> 3) & u->mask) * u->factor;
  *odd = (rl_f32x4)((rl_u32x4)((rl_i32x4)pairs >> 3) & u->mask) * u->factor;
}

RL_INLINE bool missed_specials(const unpacker *u) {
  return u->dtype == RL_F16 && rl_v_any((rl_i32x4)(u->largest >= 0xf800));
}

RL_INLINE rl_f32x4 dots(const float *x, const uint16_t *const *rows, size_t k, rl_dtype dtype) {
  rl_f32x4 sums[ROWS] = {0};
  const uint16_t *w[ROWS] = {rows[0], rows[1], rows[2], rows[3]};
  unpacker u = new_unpacker(dtype);
  size_t i = 0;
  for (; i + STEP <= k; i += STEP) {
    rl_f32x4 low = rl_v_load(x + i), high = rl_v_load(x + i + 4);
    rl_f32x4 x_even = __builtin_shufflevector(low, high, 0, 2, 4, 6);
    rl_f32x4 x_odd = __builtin_shufflevector(low, high, 1, 3, 5, 7);
    RL_UNROLLED(r, ROWS) {
      rl_f32x4 even, odd;
      unpack(&u, &even, &odd, w[r] + i);
      sums[r] = (rl_f32x4)rl_v_pinned((rl_i32x4)(sums[r] + rl_v_madd(x_odd, odd, x_even * even)));
    }
  }
  rl_v_transpose(&sums[0], &sums[1], &sums[2], &sums[3]);
  rl_f32x4 total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  if (missed_specials(&u)) {
    total = rl_v_splat(0);
    i = 0;
  }
  for (; i < k; i++)
    total += x[i] * rl_v_upper_halves((rl_u32x4){w[0][i], w[1][i], w[2][i], w[3][i]} << 16, dtype);
  return total;
}

RL_INLINE void add_rows(float *out, const float *factors, const uint16_t *const *rows, size_t n,
                        rl_dtype dtype) {
  const uint16_t *w[ROWS] = {rows[0], rows[1], rows[2], rows[3]};
  rl_f32x4 x[ROWS];
  RL_UNROLLED(r, ROWS) x[r] = rl_v_splat(factors[r]);
  unpacker u = new_unpacker(dtype);
  n -= n % STEP;
  for (size_t j = 0; j < n; j += STEP) {
    rl_f32x4 evens = {0}, odds = {0};
    RL_UNROLLED(r, ROWS) {
      rl_f32x4 even, odd;
      unpack(&u, &even, &odd, w[r] + j);
      evens = r ? rl_v_madd(x[r], even, evens) : x[r] * even;
      odds = r ? rl_v_madd(x[r], odd, odds) : x[r] * odd;
    }
    rl_v_store(out + j, rl_v_load(out + j) + __builtin_shufflevector(evens, odds, 0, 4, 1, 5));
    rl_v_store(out + j + 4,
               rl_v_load(out + j + 4) + __builtin_shufflevector(evens, odds, 2, 6, 3, 7));
  }
  if (!missed_specials(&u)) return;
  // The true terms are not finite, so they swallow the ones that stood in for them.
  for (size_t i = 0; i < ROWS * n; i++) {
    float value = value_at(rows[i / n] + i % n, dtype);
    if (!__builtin_isfinite(value)) out[i % n] += factors[i / n] * value;
  }
}

// An engine optimises a function only between calls, so these are called often and never inlined.
#define KERNELS(name, dtype)                                                                 \
  __attribute__((noinline)) static void dots_##name(rl_f32x4 *out, const float *x,           \
                                                    const uint16_t *const *rows, size_t k) { \
    *out = dots(x, rows, k, dtype);                                                          \
  }                                                                                          \
  __attribute__((noinline)) static void add_##name(float *out, const float *factors,         \
                                                   const uint16_t *const *rows, size_t n) {  \
    add_rows(out, factors, rows, n, dtype);                                                  \
  }

KERNELS(float16, RL_F16)
KERNELS(bfloat16, RL_BF16)

static const uint16_t *row_of(const rl_half_matrix *w, size_t row) {
  return w->data + (ptrdiff_t)row * w->stride;
}

void rl_dot_half_rows(float *out, const float *x, const rl_half_matrix *w) {
  size_t spacing = rl_ceil_div(w->rows, ROWS);
  for (size_t first = 0; first < spacing; first++) {
    const uint16_t *rows[ROWS];
    RL_UNROLLED(r, ROWS) rows[r] = row_of(w, rl_min_size(first + r * spacing, w->rows - 1));
    rl_f32x4 sums;
    (w->dtype == RL_F16 ? dots_float16 : dots_bfloat16)(&sums, x, rows, w->columns);
    const float *sum = (const float *)&sums;
    for (size_t row = first; row < w->rows; row += spacing) out[row] = *sum++;
  }
}

void rl_add_half_rows(float *out, const float *x, const rl_half_matrix *w) {
  size_t spacing = w->rows / ROWS;
  for (size_t first = 0; first < spacing; first++) {
    const uint16_t *rows[ROWS];
    float factors[ROWS];
    RL_UNROLLED(r, ROWS) {
      rows[r] = row_of(w, first + r * spacing);
      factors[r] = x[first + r * spacing];
    }
    (w->dtype == RL_F16 ? add_float16 : add_bfloat16)(out, factors, rows, w->columns);
  }
  // The last few columns, and the last few rows.
  for (size_t row = 0; row < w->rows; row++) {
    for (size_t j = row < ROWS * spacing ? w->columns / STEP * STEP : 0; j < w->columns; j++)
      out[j] += x[row] * value_at(row_of(w, row) + j, w->dtype);
  }
}
