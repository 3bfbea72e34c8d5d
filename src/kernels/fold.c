#include "kernels/fold.h"

#include <math.h>

#include "core/iter.h"
#include "kernels/cast.h"
#include "kernels/loops.h"
#include "kernels/sum.h"
#include "kernels/vector_math.h"

_Static_assert((int)RL_FOLD_MAX_COLUMNS <= (int)RL_SUM_MAX_COLUMNS,
               "a band must fit the sum kernel");

#define OUT_OF_LINE __attribute__((noinline))

typedef union {
  double real;
  int64_t integer;
  uint64_t bits;
} wide;

#define COMBINE(field, expression)                             \
  RL_COMPACT                                                   \
  for (size_t i = 0; i < n; i++) {                             \
    const __typeof__(a->field) x = a[i].field, y = b[i].field; \
    out[i].field = (expression);                               \
  }                                                            \
  return

// Runs `LOOP(field, expression)` for the `fold` and `dtype` in scope.
#define FOR_EACH_FOLD(LOOP)                                  \
  if (dtype == RL_F64) switch (fold) {                       \
      case RL_FOLD_SUM: LOOP(real, x + y);                   \
      case RL_FOLD_PRODUCT: LOOP(real, (x * y));             \
      case RL_FOLD_MAX: LOOP(real, x < y || y != y ? y : x); \
      default: LOOP(real, x > y || y != y ? y : x);          \
    }                                                        \
  switch (fold) {                                            \
    case RL_FOLD_SUM: LOOP(bits, x + y);                     \
    case RL_FOLD_PRODUCT: LOOP(bits, (x * y));               \
    case RL_FOLD_MAX: LOOP(integer, x < y ? y : x);          \
    default: LOOP(integer, x > y ? y : x);                   \
  }

// Goes in order, so `a` may trail `out` to make a running result.
OUT_OF_LINE static void combine(rl_fold fold, rl_dtype dtype, wide *out, const wide *a,
                                const wide *b, size_t n) {
  FOR_EACH_FOLD(COMBINE);
}

OUT_OF_LINE static void fold_wide_columns(rl_fold fold, wide *out, rl_dtype out_dtype,
                                          const char *x, rl_dtype dtype, size_t rows,
                                          size_t columns, size_t row_stride, bool first) {
  wide row[RL_FOLD_MAX_COLUMNS];
  size_t size = rl_dtype_size(dtype);
  RL_COMPACT
  for (size_t r = 0; r < rows; r++, first = false) {
    const void *from = x + r * row_stride * size;
    if (first || dtype != out_dtype) {
      rl_cast_run(first ? out : row, out_dtype, sizeof(wide), from, dtype, (ptrdiff_t)size,
                  columns);
      from = row;
    }
    if (!first) combine(fold, out_dtype, out, out, from, columns);
  }
}

// Four running results, which do not wait for each other. `n` is a multiple of four.
#define FOLD_LANES(field, expression)                                                  \
  {                                                                                    \
    __typeof__(lanes->field) kept[] = {lanes[0].field, lanes[1].field, lanes[2].field, \
                                       lanes[3].field};                                \
    RL_COMPACT                                                                         \
    for (const wide *end = row + n; row != end; row += 4)                              \
      _Pragma("GCC unroll 4") for (int k = 0; k < 4; k++) {                            \
        const __typeof__(row->field) x = kept[k], y = row[k].field;                    \
        kept[k] = (expression);                                                        \
      }                                                                                \
    for (int k = 0; k < 4; k++) lanes[k].field = kept[k];                              \
    return;                                                                            \
  }

OUT_OF_LINE static void fold_into_lanes(rl_fold fold, rl_dtype dtype, wide *lanes, const wide *row,
                                        size_t n) {
  FOR_EACH_FOLD(FOLD_LANES);
}

static wide fold_wide_row(rl_fold fold, rl_dtype out_dtype, const char *x, rl_dtype dtype,
                          size_t n) {
  wide lanes[4], staged[RL_FOLD_MAX_COLUMNS];
  size_t size = rl_dtype_size(dtype), width = rl_min_size(n, 4), whole = n - n % width;
  fold_wide_columns(fold, lanes, out_dtype, x, dtype, 1, width, 0, true);
  for (size_t done = width, count; done < whole; done += count) {
    const void *row = x + done * size;
    count = rl_min_size(whole - done, RL_FOLD_MAX_COLUMNS);
    if (dtype != out_dtype)
      rl_cast_run(staged, out_dtype, sizeof(wide), row, dtype, (ptrdiff_t)size, count);
    fold_into_lanes(fold, out_dtype, lanes, dtype == out_dtype ? row : staged, count);
  }
  if (whole < n)
    fold_wide_columns(fold, lanes, out_dtype, x + whole * size, dtype, 1, n - whole, 0, false);
  for (; width > 1; width -= width / 2)
    combine(fold, out_dtype, lanes, lanes, lanes + width - width / 2, width / 2);
  return lanes[0];
}

static int64_t fold_bool_row(rl_fold fold, const uint8_t *x, size_t n) {
  size_t zeros = 0, i = 0;
  RL_COMPACT
  for (; i + 16 <= n; i += 16)
    zeros += (size_t)rl_v_count_bytes((rl_i8x16)rl_v_load((const float *)(x + i)) == 0);
  RL_COMPACT
  for (; i < n; i++) zeros += !x[i];
  return fold == RL_FOLD_SUM ? (int64_t)(n - zeros) : fold == RL_FOLD_MAX ? zeros < n : zeros == 0;
}

// A minimum is the negated maximum of the negated values, so one loop serves both.
RL_INLINE rl_f32x4 flipped(rl_f32x4 v, rl_i32x4 signs) { return (rl_f32x4)((rl_i32x4)v ^ signs); }
RL_INLINE rl_i32x4 signs_for(rl_fold fold) {
  return (rl_i32x4)rl_v_splat(fold == RL_FOLD_MIN ? -0.0f : 0.0f);
}

static float extreme_of_row(const float *x, size_t n, rl_i32x4 signs) {
  // The last vector overlaps the others, which does a maximum no harm.
  rl_f32x4 a = flipped(n >= 4 ? rl_v_load(x + n - 4) : rl_v_load_part(x, n, x[0]), signs), b = a;
  rl_i32x4 nan = rl_v_is_nan(a);
  RL_COMPACT
  for (; n > 16; n -= 16, x += 16) {
    rl_f32x4 v[4];
    for (size_t k = 0; k < 4; k++) v[k] = flipped(rl_v_load(x + 4 * k), signs);
    nan |= (rl_v_is_nan(v[0]) | rl_v_is_nan(v[1])) | (rl_v_is_nan(v[2]) | rl_v_is_nan(v[3]));
    a = rl_v_pmax(a, rl_v_pmax(v[0], v[1]));
    b = rl_v_pmax(b, rl_v_pmax(v[2], v[3]));
  }
  RL_COMPACT
  for (; n > 4; n -= 4, x += 4) {
    rl_f32x4 v = flipped(rl_v_load(x), signs);
    nan |= rl_v_is_nan(v);
    a = rl_v_pmax(a, v);
  }
  a = rl_v_pmax(a, b);
  a = rl_v_pmax(a, __builtin_shufflevector(a, a, 2, 3, 0, 1));
  a = rl_v_pmax(a, __builtin_shufflevector(a, a, 1, 0, 3, 2));
  return rl_v_any(nan) ? NAN : flipped(a, signs)[0];
}

void rl_fold_rows(rl_fold fold, void *out, rl_dtype out_dtype, const void *x, rl_dtype dtype,
                  size_t rows, size_t n) {
  if (out_dtype == RL_F32) {
    if (fold == RL_FOLD_SUM) return rl_sum_rows_f32(out, x, rows, n);
    for (size_t r = 0; r < rows; r++)
      ((float *)out)[r] = extreme_of_row((const float *)x + r * n, n, signs_for(fold));
    return;
  }
  RL_COMPACT
  for (size_t r = 0; r < rows; r++) {
    const void *row = (const char *)x + r * n * rl_dtype_size(dtype);
    wide *result = (wide *)out + r;
    if (dtype == RL_BOOL && out_dtype == RL_I64) result->integer = fold_bool_row(fold, row, n);
    else if (dtype == RL_F64 && out_dtype == RL_F64 && fold == RL_FOLD_SUM)
      result->real = rl_sum_f64(row, n);
    else *result = fold_wide_row(fold, out_dtype, row, dtype, n);
  }
}

OUT_OF_LINE static void fold_float_columns(rl_fold fold, float *out, const float *x, size_t rows,
                                           size_t columns, size_t row_stride) {
  if (fold == RL_FOLD_SUM) {
    double sums[RL_FOLD_MAX_COLUMNS];
    rl_sum_columns_f32(sums, x, rows, columns, row_stride);
    RL_COMPACT
    for (size_t c = 0; c < columns; c++) out[c] = (float)sums[c];
    return;
  }
  rl_f32x4 best[RL_FOLD_MAX_COLUMNS / 4];
  const rl_i32x4 signs = signs_for(fold);
  RL_COMPACT
  for (size_t c = 0; c < columns; c += 4) best[c / 4] = -RL_V(infinity);
  RL_COMPACT
  for (size_t r = 0; r < rows; r++) {
    const float *row = x + r * row_stride;
    RL_COMPACT
    for (size_t c = 0; c < columns; c += 4)
      best[c / 4] =
          rl_v_maximum(best[c / 4], flipped(rl_v_load_up_to(row + c, columns - c, 0), signs));
  }
  RL_COMPACT
  for (size_t c = 0; c < columns; c += 4)
    rl_v_store_up_to(out + c, flipped(best[c / 4], signs), columns - c);
}

void rl_fold_columns(rl_fold fold, void *out, rl_dtype out_dtype, const void *x, rl_dtype dtype,
                     size_t rows, size_t columns, size_t row_stride) {
  enum { NARROW = 16, GROUP = 16 };
  if (out_dtype != RL_F32)
    return fold_wide_columns(fold, out, out_dtype, x, dtype, rows, columns, row_stride, true);
  if (columns > NARROW || columns != row_stride || rows < (size_t)4 * GROUP)
    return fold_float_columns(fold, out, x, rows, columns, row_stride);
  // A narrow matrix is read as one with several rows side by side, which fills the vectors.
  float partial[2 * GROUP * NARROW];
  size_t width = GROUP * columns, rest = rows % GROUP;
  fold_float_columns(fold, partial, x, rows / GROUP, width, width);
  rl_cast_run(partial + width, RL_F32, 4, (const float *)x + (rows - rest) * columns, RL_F32, 4,
              rest * columns);
  fold_float_columns(fold, out, partial, GROUP + rest, columns, columns);
}

void rl_scan_columns(rl_fold fold, void *x, rl_dtype dtype, size_t rows, size_t columns,
                     ptrdiff_t row_stride) {
  ptrdiff_t step = row_stride * (ptrdiff_t)rl_dtype_size(dtype);
  if (dtype == RL_F64 && columns == 1 && fold <= RL_FOLD_PRODUCT) {
    double running = *(double *)x;
    RL_COMPACT
    for (size_t r = 1; r < rows; r++) {
      double *element = (double *)rl_advance(x, r, step);
      if (fold == RL_FOLD_SUM) *element = running += *element;
      else *element = running *= *element;
    }
  } else if (dtype != RL_F32) {
    if (row_stride == (ptrdiff_t)columns)
      return combine(fold, dtype, (wide *)x + columns, x, (wide *)x + columns,
                     (rows - 1) * columns);
    RL_COMPACT
    for (size_t r = 1; r < rows; r++) {
      wide *row = (wide *)rl_advance(x, r, step);
      combine(fold, dtype, row, row - row_stride, row, columns);
    }
  } else if (columns == 1) {
    double sum = 0;
    RL_COMPACT
    for (size_t r = 0; r < rows; r++) {
      float *element = (float *)rl_advance(x, r, step);
      *element = (float)(sum += *element);
    }
  } else {
    double sums[RL_FOLD_MAX_COLUMNS];
    RL_COMPACT
    for (size_t r = 0; r < rows; r++) {
      float *row = (float *)rl_advance(x, r, step);
      RL_COMPACT
      for (size_t c = 0; c < columns; c++)
        row[c] = (float)(sums[c] = r ? sums[c] + row[c] : row[c]);
    }
  }
}

RL_INLINE rl_i32x4 matches(rl_f32x4 v, rl_f32x4 wanted) { return (v == wanted) | rl_v_is_nan(v); }

static size_t find_in_row(const float *x, size_t n, float value) {
  const rl_f32x4 wanted = rl_v_splat(value);
  size_t i = 0;
  RL_COMPACT
  while (i + 8 < n &&
         !rl_v_any(matches(rl_v_load(x + i), wanted) | matches(rl_v_load(x + i + 4), wanted)))
    i += 8;
  // Going backwards over the last few needs no branch on the data.
  size_t found = i;
  RL_COMPACT
  for (size_t k = rl_min_size(i + 8, n); k-- > i;)
    found = ((x[k] == value) | (x[k] != x[k])) ? k : found;
  return found;
}

void rl_find_in_columns(int64_t *found, const void *values, const void *x, rl_dtype dtype,
                        size_t rows, size_t columns, size_t row_stride) {
  if (dtype != RL_F32) {
    RL_COMPACT
    for (size_t c = 0; c < columns; c++) {
      const wide wanted = ((const wide *)values)[c], *at = (const wide *)x + c;
      size_t r = 0;
      RL_COMPACT
      for (; r + 1 < rows; r++, at += row_stride)
        if (dtype == RL_I64 ? at->bits == wanted.bits : at->real == wanted.real || isnan(at->real))
          break;
      found[c] = (int64_t)r;
    }
    return;
  }
  if (row_stride == 1) {
    *found = (int64_t)find_in_row(x, rows, *(const float *)values);
    return;
  }
  // Going upwards leaves the first match. Row numbers travel as the bits of floats.
  rl_f32x4 wanted[RL_FOLD_MAX_COLUMNS / 4], first[RL_FOLD_MAX_COLUMNS / 4];
  RL_COMPACT
  for (size_t c = 0; c < columns; c += 4) {
    wanted[c / 4] = rl_v_load_up_to((const float *)values + c, columns - c, 0);
    first[c / 4] = rl_v_splat(0);
  }
  RL_COMPACT
  for (size_t r = rows; r-- > 0;) {
    const float *row = (const float *)x + r * row_stride;
    const rl_f32x4 number = (rl_f32x4)((rl_u32x4){0} + (uint32_t)r);
    RL_COMPACT
    for (size_t c = 0; c < columns; c += 4)
      first[c / 4] = rl_v_select(matches(rl_v_load_up_to(row + c, columns - c, 0), wanted[c / 4]),
                                 number, first[c / 4]);
  }
  RL_COMPACT
  for (size_t c = 0; c < columns; c++) found[c] = ((const uint32_t *)first)[c];
}
