// A rounded tile is its runs in turn. A run is a header for each row, and then for each step the 8
// codes of each row.
#include "kernels/gemm_quantized.h"

#include "kernels/gemm_tile.h"
#include "kernels/half.h"

typedef struct {
  float scale;
  float sum; // Of the rounded values, which the weights' offset multiplies.
} run_header;

enum { MOST_RUN_STEPS = 32, STREAMS = 2 };

// Over a run, 4-bit products add up within 16 bits, and 8-bit ones within 32.
RL_INLINE size_t run_steps(size_t bits) { return bits == 4 ? 4 : MOST_RUN_STEPS; }

// Only relaxed SIMD multiplies bytes. Without it the same codes take 16 bits each.
RL_INLINE bool has_byte_codes(size_t bits) { return RL_HAS_FMA && bits == 4; }
RL_INLINE size_t code_step_bytes(size_t bits) { return has_byte_codes(bits) ? 8 : 16; }

size_t rl_rounded_row_bytes(const rl_quantized *w) {
  return w->groups * (rl_ceil_div(w->group_steps, run_steps(w->bits)) * sizeof(run_header) +
                      w->group_steps * code_step_bytes(w->bits));
}

// Sizes are compared as integers, among which NaN is the largest, so that it reaches the result.
RL_INLINE float largest_size(const float *x, size_t n) {
  rl_i32x4 top = {0};
  for (size_t i = 0; i < n; i += 4) top = rl_v_max_ints(top, (rl_i32x4)rl_v_abs(rl_v_load(x + i)));
  top = rl_v_max_ints(top, __builtin_shufflevector(top, top, 2, 3, 0, 1));
  return ((rl_f32x4)rl_v_max_ints(top, __builtin_shufflevector(top, top, 1, 0, 3, 2)))[0];
}

// In the order in which the kernel meets the weights.
RL_INLINE void store_codes(uint8_t *to, rl_i32x4 low, rl_i32x4 high, size_t bits) {
  rl_i16x8 a = (rl_i16x8)low, b = (rl_i16x8)high;
  rl_i16x8 codes = bits == 4 && !has_byte_codes(bits)
                       ? __builtin_shufflevector(a, b, 0, 4, 8, 12, 2, 6, 10, 14)
                       : __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14);
  if (has_byte_codes(bits)) *(rl_i8x8 *)to = __builtin_convertvector(codes, rl_i8x8);
  else rl_v_store((float *)to, (rl_f32x4)codes);
}

static run_header round_run(uint8_t *codes, size_t stride, const float *x, size_t steps,
                            size_t bits) {
  float largest = largest_size(x, steps * RL_STEP_COLUMNS), limit = bits == 4 ? 127 : 32767;
  float divisor = largest == 0 ? 1 : largest;
  rl_f32x4 sum = {0};
  for (; steps; steps--, x += RL_STEP_COLUMNS, codes += stride) {
    rl_i32x4 low = rl_v_nearest_ints(rl_v_load(x) / divisor * limit);
    rl_i32x4 high = rl_v_nearest_ints(rl_v_load(x + 4) / divisor * limit);
    sum += rl_v_from_ints(low) + rl_v_from_ints(high);
    store_codes(codes, low, high, bits);
  }
  return (run_header){largest / limit, largest / limit * rl_v_sum(sum)};
}

void rl_round_tile(uint8_t *tile, const float *x, size_t rows, const rl_quantized *w) {
  size_t step_bytes = code_step_bytes(w->bits);
  float padded[MOST_RUN_STEPS * RL_STEP_COLUMNS];
  for (size_t first = 0; first < w->columns; first += w->group_columns) {
    size_t end = first + rl_min_size(w->group_columns, w->columns - first);
    for (size_t step = 0, steps; step < w->group_steps; step += steps) {
      steps = rl_min_size(run_steps(w->bits), w->group_steps - step);
      size_t column = first + step * RL_STEP_COLUMNS, count = steps * RL_STEP_COLUMNS;
      bool is_short = column + count > end;
      uint8_t *codes = tile + rows * sizeof(run_header);
      for (size_t r = 0; r < rows; r++) {
        const float *row = x + r * w->columns;
        for (size_t i = 0; is_short && i < count; i++)
          padded[i] = column + i < end ? row[column + i] : 0;
        ((run_header *)tile)[r] = round_run(codes + r * step_bytes, rows * step_bytes,
                                            is_short ? padded : row + column, steps, w->bits);
      }
      tile = codes + steps * rows * step_bytes;
    }
  }
}

RL_INLINE rl_i32x4 splat_codes(const uint8_t *from) {
  int32_t codes = *(const int32_t *)from;
  return (rl_i32x4){codes, codes, codes, codes};
}

// A step has 2 parts for byte codes, and otherwise 4. These are the weights of one, for 4 rows.
RL_INLINE rl_i32x4 load_part(const uint8_t *step, int half, int part, size_t bits, rl_u32x4 mask) {
  if (bits == 8) return (rl_i32x4)rl_v_load_int8s(step + 16 * part + 8 * half);
  rl_u16x8 nibbles = (rl_u16x8)rl_v_load((const float *)step + 4 * half) >> 4 * part;
  return (rl_i32x4)((rl_u32x4)nibbles & mask);
}

// With byte codes, `sums` has 16-bit lanes until finish_sums.
RL_INLINE rl_i32x4 add_products(rl_i32x4 sums, rl_i32x4 codes, rl_i32x4 weights, size_t bits) {
#if RL_HAS_FMA
  if (bits == 4) return wasm_i16x8_add(sums, wasm_i16x8_relaxed_dot_i8x16_i7x16(codes, weights));
#endif
  return sums + rl_v_dot_pairs(codes, weights);
}

RL_INLINE rl_f32x4 finish_sums(rl_i32x4 sums, size_t bits) {
#if RL_HAS_FMA
  if (bits == 4) sums = wasm_i32x4_extadd_pairwise_i16x8(sums);
#endif
  return rl_v_from_ints(sums);
}

RL_INLINE const uint8_t *advance(const uint8_t *address, size_t bytes) {
  return (const uint8_t *)rl_opaque((const float *)(address + bytes));
}

// The totals stay in memory, for lack of registers. Two neighbouring stores at the end are also
// what lets an engine pair the vectors that lead to them.
RL_INLINE void add_run(float *totals, const rl_i32x4 *sums, const float *scales,
                       const run_header *run, size_t bits) {
  rl_f32x4 scale = rl_v_splat(run->scale), sum = rl_v_splat(run->sum), next[2];
  totals = rl_opaque(totals);
  scales = rl_opaque(scales);
  RL_UNROLLED(v, 2) {
    next[v] = rl_v_madd(finish_sums(sums[v], bits) * rl_v_load(scales + 4 * v), scale,
                        rl_v_load(totals + 4 * v));
    if (bits == 4) next[v] = rl_v_madd(rl_v_load(scales + RL_PANEL_ROWS + 4 * v), sum, next[v]);
  }
  RL_UNROLLED(v, 2) next[v] = (rl_f32x4)rl_v_pinned((rl_i32x4)next[v]);
  RL_UNROLLED(v, 2)((volatile rl_unaligned_f32x4 *)totals)[v] = next[v];
}

enum { MOST_SUMS = 2 * RL_QUANTIZED_TILE_ROWS };

// `out` is [rows][panels][8].
RL_INLINE void multiply(float *out, const uint8_t *x, const rl_quantized *w,
                        const uint8_t *const *starts, int rows, int panels, size_t bits) {
  const int vectors = 2 * panels, step_bytes = (int)code_step_bytes(bits);
  const uint8_t *at[STREAMS], *header[STREAMS];
  RL_UNROLLED(p, panels) at[p] = starts[p];
  RL_UNROLLED(i, rows * vectors) rl_v_store(out + 4 * i, rl_v_splat(0));
  static const volatile uint32_t nibble_mask = RL_HAS_FMA ? 0x0f0f0f0f : 0x000f000f;
  const rl_u32x4 mask = rl_v_held(&nibble_mask);
  const size_t group_steps = w->group_steps;
  for (size_t groups = w->groups; groups; groups--) {
    RL_UNROLLED(p, panels) {
      header[p] = at[p];
      at[p] += rl_group_header_bytes(bits);
    }
    size_t left = group_steps;
    do {
      size_t steps = rl_min_size(left, run_steps(bits));
      left -= steps;
      const run_header *run = (const run_header *)x;
      x += (size_t)rows * sizeof *run;
      rl_i32x4 sums[MOST_SUMS];
      RL_UNROLLED(i, rows * vectors) sums[i] = (rl_i32x4){0};
      do {
        RL_UNROLLED(part, step_bytes / 4) {
          rl_i32x4 weights[2 * STREAMS];
          RL_UNROLLED(v, vectors)
          weights[v] = rl_v_pinned(load_part(at[v / 2], v % 2, part, bits, mask));
          RL_UNROLLED(r, rows) {
            rl_i32x4 codes = rl_v_pinned(splat_codes(x + r * step_bytes + 4 * part));
            RL_UNROLLED(v, vectors)
            sums[r * vectors + v] =
                rl_v_pinned(add_products(sums[r * vectors + v], codes, weights[v], bits));
          }
        }
        x = advance(x, (size_t)(rows * step_bytes));
        RL_UNROLLED(p, panels) at[p] = advance(at[p], rl_step_bytes(bits));
      } while (--steps);
      RL_UNROLLED(r, rows) RL_UNROLLED(p, panels) {
        add_run(out + (r * panels + p) * RL_PANEL_ROWS, sums + r * vectors + 2 * p,
                (const float *)header[p], run + r, bits);
      }
    } while (left);
  }
}

typedef void kernel(float *out, const uint8_t *x, const rl_quantized *w,
                    const uint8_t *const *starts);

// An engine optimises a function only between calls, so these are called often and never inlined.
#define KERNEL(name, rows, panels, bits)                                                          \
  __attribute__((noinline)) static void name(float *out, const uint8_t *x, const rl_quantized *w, \
                                             const uint8_t *const *starts) {                      \
    multiply(out, x, w, starts, rows, panels, bits);                                              \
  }

KERNEL(row_8_bits, 1, STREAMS, 8)
KERNEL(row_4_bits, 1, STREAMS, 4)
KERNEL(tile_8_bits, RL_QUANTIZED_TILE_ROWS, 1, 8)
KERNEL(tile_4_bits, RL_QUANTIZED_TILE_ROWS, 1, 4)

static void store_panel(float *out, const float *values, const rl_quantized *w, size_t panel) {
  size_t first = panel * RL_PANEL_ROWS;
  if (first + RL_PANEL_ROWS <= w->rows)
    RL_UNROLLED(v, 2) rl_v_store(out + first + 4 * v, rl_v_load(values + 4 * v));
  else
    for (size_t i = first; i < w->rows; i++) out[i] = values[i - first];
}

void rl_multiply_rounded_tile(float *out, const uint8_t *tile, size_t rows, const rl_quantized *w,
                              size_t begin, size_t end) {
  _Alignas(16) float results[4 * MOST_SUMS];
  const uint8_t *starts[STREAMS];
  if (rows > 1) {
    kernel *multiply_tile = w->bits == 4 ? tile_4_bits : tile_8_bits;
    for (size_t panel = begin; panel < end; panel++) {
      starts[0] = rl_panel_at(w, panel);
      multiply_tile(results, tile, w, starts);
      for (size_t r = 0; r < rows; r++)
        store_panel(out + r * w->rows, results + r * RL_PANEL_ROWS, w, panel);
    }
    return;
  }
  // One row waits for memory, so it takes panels that are far apart, each a long stream.
  kernel *multiply_row = w->bits == 4 ? row_4_bits : row_8_bits;
  size_t spacing = rl_ceil_div(end - begin, STREAMS);
  for (size_t first = begin; first < begin + spacing; first++) {
    RL_UNROLLED(p, STREAMS) starts[p] = rl_panel_at(w, rl_min_size(first + p * spacing, end - 1));
    multiply_row(results, tile, w, starts);
    for (size_t p = 0; p < STREAMS && first + p * spacing < end; p++)
      store_panel(out, results + p * RL_PANEL_ROWS, w, first + p * spacing);
  }
}
