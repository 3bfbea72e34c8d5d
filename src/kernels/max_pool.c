#include "kernels/max_pool.h"

#include <math.h>
#include <string.h>

#include "kernels/simd.h"

// A dilated window can miss the input altogether.
enum { NO_WINNER = -1 };

RL_INLINE rl_i32x4 select_index(rl_i32x4 mask, int32_t index, rl_i32x4 otherwise) {
  return (rl_i32x4)rl_v_select(mask, (rl_f32x4)((rl_i32x4){0} + index), (rl_f32x4)otherwise);
}

// Each lane searches the same window of another plane, which suits windows of any shape.
static rl_i32x4 find_winners(const rl_pooling *pool, const size_t *starts, rl_pool_span rows,
                             rl_pool_span columns) {
  if (rows.first >= rows.end || columns.first >= columns.end) return (rl_i32x4){0} + NO_WINNER;
  const size_t width = pool->columns.in, down = pool->rows.dilation, step = pool->columns.dilation;
  rl_i32x4 winners = (rl_i32x4){0} + (int32_t)(rows.first * width + columns.first);
  if (pool->f64) {
    for (int lane = 0; lane < RL_POOL_GROUP; lane++) {
      const double *x = (const double *)pool->x + starts[lane];
      for (size_t row = rows.first; row < rows.end; row += down)
        for (size_t column = columns.first; column < columns.end; column += step) {
          size_t i = row * width + column;
          if (x[i] > x[winners[lane]] || isnan(x[i])) winners[lane] = (int32_t)i;
        }
    }
    return winners;
  }
  const float *x = pool->x;
  const float *a = x + starts[0], *b = x + starts[1], *c = x + starts[2], *d = x + starts[3];
  rl_f32x4 best = rl_v_splat(-INFINITY);
  for (size_t row = rows.first; row < rows.end; row += down)
    for (size_t i = row * width + columns.first, end = row * width + columns.end; i < end;
         i += step) {
      rl_f32x4 v = {a[i], b[i], c[i], d[i]};
      rl_i32x4 wins = (v > best) | (v != v); // NOLINT(misc-redundant-expression)
      best = rl_v_select(wins, v, best);
      winners = select_index(wins, (int32_t)i, winners);
    }
  return winners;
}

RL_INLINE void use_winner(const rl_pooling *pool, size_t start, int32_t winner, size_t to) {
  size_t from = start + (size_t)winner;
  if (!pool->dy) {
    if (pool->indices) pool->indices[to] = winner;
    if (pool->f64) ((double *)pool->y)[to] = winner < 0 ? -INFINITY : ((double *)pool->x)[from];
    else ((float *)pool->y)[to] = winner < 0 ? -INFINITY : ((float *)pool->x)[from];
  } else if (winner >= 0) {
    if (pool->f64) ((double *)pool->dx)[from] += ((double *)pool->dy)[to];
    else ((float *)pool->dx)[from] += ((float *)pool->dy)[to];
  }
}

size_t rl_pool_group_starts(const rl_pooling *pool, size_t first, size_t *starts) {
  for (size_t lane = 0; lane < RL_POOL_GROUP; lane++)
    starts[lane] = rl_min_size(first + lane, pool->planes - 1) * pool->rows.in * pool->columns.in;
  return rl_min_size(RL_POOL_GROUP, pool->planes - first);
}

// Does the output columns from `left` on.
static void pool_any_windows(const rl_pooling *shared, size_t first, size_t left) {
  const rl_pooling pool = *shared;
  size_t starts[RL_POOL_GROUP], outputs = pool.rows.out * pool.columns.out;
  size_t count = rl_pool_group_starts(shared, first, starts);
  for (size_t row = 0; row < pool.rows.out; row++)
    for (size_t column = left; column < pool.columns.out; column++) {
      rl_i32x4 winners =
          find_winners(&pool, starts, pool.rows.spans[row], pool.columns.spans[column]);
      size_t to = first * outputs + row * pool.columns.out + column;
      for (size_t lane = 0; lane < count; lane++, to += outputs)
        use_winner(&pool, starts[lane], winners[lane], to);
    }
}

// The usual windows are two or three wide and two apart, and four neighbours make a vector. Each
// holds a pair of columns, and a wide one also the column before. A window with fewer rows or
// columns repeats one, which changes neither its maximum nor its winner.
typedef struct {
  rl_f32x4 before, even, odd;
} taps;

RL_INLINE taps split_pairs(rl_f32x4 low, rl_f32x4 high, float before) {
  rl_f32x4 odd = __builtin_shufflevector(low, high, 1, 3, 5, 7);
  return (taps){__builtin_shufflevector(rl_v_splat(before), odd, 0, 4, 5, 6),
                __builtin_shufflevector(low, high, 0, 2, 4, 6), odd};
}

// Adds what it reads to `check`, so that a NaN shows there.
RL_INLINE taps load_taps(bool wide, const float *row, size_t pair, rl_f32x4 *check) {
  rl_f32x4 low = rl_v_load(row + pair), high = rl_v_load(row + pair + 4);
  taps t = split_pairs(low, high, wide ? row[pair - (pair > 0)] : 0);
  *check += wide ? low + high + t.before : low + high;
  return t;
}

RL_INLINE rl_f32x4 max_of_taps(bool wide, taps t) {
  return rl_v_pmax(wide ? rl_v_pmax(t.before, t.even) : t.even, t.odd);
}

RL_INLINE void store_pairs(float *to, rl_i32x4 odd_wins, rl_f32x4 grad) {
  rl_f32x4 even = rl_v_keep(~odd_wins, grad), odd = rl_v_keep(odd_wins, grad);
  rl_v_store(to, __builtin_shufflevector(even, odd, 0, 4, 1, 5));
  rl_v_store(to + 4, __builtin_shufflevector(even, odd, 2, 6, 3, 7));
}

// Where in the plane the winner among these taps is, if `at` is where their first pair is.
RL_INLINE rl_i32x4 winning_taps(taps t, size_t at, bool at_edge) {
  rl_i32x4 even = (rl_i32x4){0, 2, 4, 6} + (int32_t)at;
  rl_i32x4 odd_wins = t.odd > rl_v_pmax(t.before, t.even);
  rl_i32x4 before_wins = (t.before >= t.even) & ~odd_wins & (rl_i32x4){at_edge - 1, -1, -1, -1};
  return even - odd_wins + before_wins;
}

// Does the first `outputs` columns of a plane, at least four. False if it may have met a NaN.
RL_INLINE bool pool_pairs(bool wide, bool backward, const rl_pooling *pool, size_t plane,
                          size_t outputs) {
  const size_t width = pool->columns.in, shift = wide && !pool->columns.padding;
  const float *x = (const float *)pool->x + plane * pool->rows.in * width;
  float *dx = backward ? (float *)pool->dx + plane * pool->rows.in * width : NULL;
  float *y = (float *)(backward ? pool->dy : pool->y) + plane * pool->rows.out * pool->columns.out;
  rl_f32x4 check = {0};
  for (size_t row = 0; row < pool->rows.out; row++, y += pool->columns.out) {
    rl_pool_span span = pool->rows.spans[row];
    size_t top = span.first * width, bottom = (span.end - 1) * width;
    size_t middle = rl_min_size(top + width, bottom);
    for (size_t next = 0; next < outputs; next += 4) {
      size_t column = rl_min_size(next, outputs - 4), pair = 2 * column + shift;
      taps upper = load_taps(wide, x + top, pair, &check);
      taps inner = wide ? load_taps(wide, x + middle, pair, &check) : upper;
      taps lower = load_taps(wide, x + bottom, pair, &check);
      rl_f32x4 best = max_of_taps(wide, upper), inner_max = max_of_taps(wide, inner);
      rl_i32x4 inner_wins = inner_max > best;
      if (wide) best = rl_v_pmax(best, inner_max);
      rl_f32x4 lower_max = max_of_taps(wide, lower);
      rl_i32x4 lower_wins = lower_max > best;
      if (!backward) {
        rl_v_store(y + column, rl_v_pmax(best, lower_max));
      } else if (!wide) {
        rl_f32x4 grad = rl_v_load(y + column);
        store_pairs(dx + bottom + pair, lower.odd > lower.even, rl_v_keep(lower_wins, grad));
        store_pairs(dx + top + pair, upper.odd > upper.even, rl_v_keep(~lower_wins, grad));
      } else {
        rl_i32x4 winners = winning_taps(upper, top + pair, !pair);
        winners ^= (winners ^ winning_taps(inner, middle + pair, !pair)) & inner_wins;
        winners ^= (winners ^ winning_taps(lower, bottom + pair, !pair)) & lower_wins;
        for (size_t lane = 0; lane < 4; lane++)
          if (column + lane >= next) dx[winners[lane]] += y[column + lane];
      }
    }
  }
  return !isnan(rl_v_sum(check));
}

// How many output columns pool_pairs can do.
static size_t paired_outputs(const rl_pooling *pool) {
  rl_pool_axis rows = pool->rows, columns = pool->columns;
  bool wide = columns.kernel == 3;
  bool tiles = columns.kernel == 2 && !columns.padding && rows.stride >= rows.kernel;
  if (pool->f64 || pool->indices || !(wide || tiles) || columns.stride != 2 ||
      rows.kernel > columns.kernel || rows.dilation != 1 || columns.dilation != 1)
    return 0;
  size_t outputs = rl_min_size(columns.out, (columns.in - (wide && !columns.padding)) / 2);
  return outputs >= 4 ? outputs : 0;
}

static void clear_grad(const rl_pooling *pool, size_t first, size_t count) {
  size_t bytes = pool->rows.in * pool->columns.in * (pool->f64 ? 8 : 4);
  if (pool->dy) memset((char *)pool->dx + first * bytes, 0, count * bytes);
}

void rl_max_pool_group(const rl_pooling *pool, size_t first) {
  size_t count = rl_min_size(RL_POOL_GROUP, pool->planes - first), paired = paired_outputs(pool);
  bool wide = pool->columns.kernel == 3, clean = true;
  bool writes_all = !wide && 2 * paired == pool->columns.in && !pool->rows.padding &&
                    pool->rows.stride == pool->rows.kernel &&
                    pool->rows.out * pool->rows.kernel >= pool->rows.in;
  if (!writes_all) clear_grad(pool, first, count);
  for (size_t plane = first; paired && clean && plane < first + count; plane++) {
    if (pool->dy)
      clean = wide ? pool_pairs(true, true, pool, plane, paired)
                   : pool_pairs(false, true, pool, plane, paired);
    else
      clean = wide ? pool_pairs(true, false, pool, plane, paired)
                   : pool_pairs(false, false, pool, plane, paired);
  }
  if (!clean) clear_grad(pool, first, count);
  if (!clean || paired < pool->columns.out) pool_any_windows(pool, first, clean ? paired : 0);
}
