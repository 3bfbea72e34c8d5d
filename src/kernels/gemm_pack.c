#include "kernels/gemm_pack.h"

void rl_axis_offsets(ptrdiff_t *offsets, const rl_matrix_axis *axis, size_t start, size_t count) {
  size_t inner = axis->inner, x = start, y = 0;
  ptrdiff_t stride = axis->stride, line = 0;
  if (inner) {
    size_t index = start + axis->first, lines = index / inner;
    x = index % inner;
    y = lines % axis->middle;
    line =
        (ptrdiff_t)(lines / axis->middle) * axis->outer_stride + (ptrdiff_t)y * axis->middle_stride;
  }
  for (size_t i = 0; i < count; x = 0) {
    size_t end = inner ? rl_min_size(count, i + inner - x) : count;
    for (ptrdiff_t offset = line + (ptrdiff_t)x * stride; i < end; i++) {
      offsets[i] = offset;
      offset += stride;
    }
    if (++y == axis->middle) {
      line += axis->outer_stride - (ptrdiff_t)(y - 1) * axis->middle_stride;
      y = 0;
    } else line += axis->middle_stride;
  }
  for (size_t i = count; i % 8; i++) offsets[i] = offsets[count - 1];
}

RL_INLINE bool steps_by(const ptrdiff_t *offsets, ptrdiff_t step) {
  return offsets[1] - offsets[0] == step && offsets[2] - offsets[1] == step &&
         offsets[3] - offsets[2] == step;
}

// The rows of a block, and for each four of them whether they are neighbours in memory.
typedef struct {
  size_t count;
  ptrdiff_t offsets[RL_MAX_PACKED];
  bool adjacent[RL_MAX_PACKED / 4];
} row_list;

static void list_rows(row_list *list, const rl_matrix_axis *axis, size_t start, size_t count) {
  list->count = count;
  rl_axis_offsets(list->offsets, axis, start, count);
  for (size_t i = 0; i < count; i += 4) list->adjacent[i / 4] = steps_by(list->offsets + i, 1);
}

// Copies four columns, by the widest loads that their layout allows.
static void pack_strip(float *to, size_t to_stride, const float *data, const row_list *list,
                       const ptrdiff_t *columns) {
  const float *c0 = data + columns[0], *c1 = data + columns[1];
  const float *c2 = data + columns[2], *c3 = data + columns[3];
  const ptrdiff_t *row = list->offsets, *end = row + list->count;
  if (steps_by(columns, 1)) {
    for (; row < end; row++, to += to_stride) rl_v_store(to, rl_v_load(c0 + *row));
    return;
  }
  for (const bool *adjacent = list->adjacent; row < end; adjacent++) {
    if (*adjacent) {
      rl_f32x4 v0 = rl_v_load(c0 + *row), v1 = rl_v_load(c1 + *row);
      rl_f32x4 v2 = rl_v_load(c2 + *row), v3 = rl_v_load(c3 + *row);
      rl_v_transpose(&v0, &v1, &v2, &v3);
      rl_v_store(to, v0);
      rl_v_store(to + to_stride, v1);
      rl_v_store(to + 2 * to_stride, v2);
      rl_v_store(to + 3 * to_stride, v3);
      row += 4;
      to += 4 * to_stride;
      continue;
    }
    const ptrdiff_t *stop = end - row < 4 ? end : row + 4;
    for (; row < stop; row++, to += to_stride)
      rl_v_store(to, (rl_f32x4){c0[*row], c1[*row], c2[*row], c3[*row]});
  }
}

// Copies eight columns. The common layouts take one pass over the rows.
static void pack_two_strips(float *to, size_t to_stride, const float *data, const row_list *list,
                            const ptrdiff_t *columns) {
  const float *left = data + columns[0], *right = data + columns[4];
  const ptrdiff_t *row = list->offsets, *end = row + list->count;
  if (steps_by(columns, 1) && steps_by(columns + 4, 1)) {
    for (; row < end; row++, to += to_stride) {
      ptrdiff_t offset = *row;
      rl_v_store(to, rl_v_load(left + offset));
      rl_v_store(to + 4, rl_v_load(right + offset));
    }
  } else if (steps_by(columns, 2) && steps_by(columns + 4, 2)) {
    for (; row < end; row++, to += to_stride) {
      ptrdiff_t offset = *row;
      rl_v_store(to, rl_load_every_other(left + offset));
      rl_v_store(to + 4, rl_load_every_other(right + offset));
    }
  } else {
    pack_strip(to, to_stride, data, list, columns);
    pack_strip(to + 4, to_stride, data, list, columns + 4);
  }
}

enum { LINE = 2 * RL_TILE_COLUMNS };

// Pairs of panels of a matrix with dense rows. It reads a few rows at a time from end to end, a
// cache line of each in turn, which the hardware can prefetch.
static void pack_dense_panels(float *to, const float *data, const row_list *list, size_t pairs) {
  enum { BAND = 8 };
  size_t rows = list->count;
  for (size_t top = 0; top < rows; top += BAND) {
    const ptrdiff_t *end = list->offsets + rl_min_size(top + BAND, rows);
    for (size_t p = 0; p < pairs; p++) {
      float *left = to + (2 * p * rows + top) * RL_TILE_COLUMNS,
            *right = left + rows * RL_TILE_COLUMNS;
      for (const ptrdiff_t *row = list->offsets + top; row < end; row++) {
        const float *in = data + p * LINE + *row;
        RL_UNROLLED(v, 4) rl_v_store((v < 2 ? left : right) + v % 2 * 4, rl_v_load(in + 4 * v));
        left += RL_TILE_COLUMNS;
        right += RL_TILE_COLUMNS;
      }
    }
  }
}

void rl_pack_panels(float *to, const rl_matrix *from, size_t row, size_t rows, size_t column,
                    size_t columns) {
  row_list list;
  list_rows(&list, &from->rows, row, rows);
  if (rl_axis_is_dense(&from->columns)) {
    size_t done = columns - columns % LINE;
    pack_dense_panels(to, from->data + column, &list, done / LINE);
    if (done == columns) return;
    to += done * rows;
    column += done;
    columns -= done;
  }
  ptrdiff_t offsets[RL_MAX_PACKED];
  rl_axis_offsets(offsets, &from->columns, column, columns);
  for (size_t j = 0; j < columns; j += RL_TILE_COLUMNS)
    pack_two_strips(to + j * rows, RL_TILE_COLUMNS, from->data, &list, offsets + j);
}

void rl_pack_rows(float *to, const rl_matrix *from, size_t row, size_t rows, size_t column,
                  size_t columns) {
  row_list list;
  ptrdiff_t offsets[RL_MAX_PACKED];
  list_rows(&list, &from->rows, row, rows);
  rl_axis_offsets(offsets, &from->columns, column, columns);
  for (size_t j = 0; j < columns; j += 8)
    pack_two_strips(to + j, rl_round_up(columns, 8), from->data, &list, offsets + j);
}
