// NumPy indexing. Integers, slices and new axes make a view, and index tensors then pick from it.
#include "ops/indexing/selection.h"

// js/tensor/indexing.ts sends four integers for each item.
typedef enum { INTEGER, SLICE, NEW_AXIS, ELLIPSIS, INDICES, MASK } item_kind;

typedef struct {
  int64_t kind;
  int64_t start; // Also the value of an INTEGER and the rank of a MASK.
  int64_t stop, step;
} item;

enum { ITEM_FIELDS = 4, MOST_ITEMS = 2 * RL_MAX_DIMS + 1 };

typedef struct {
  const item *items;
  int count;
  int ndim;
  int64_t offset, shape[MOST_ITEMS + RL_MAX_DIMS], strides[MOST_ITEMS + RL_MAX_DIMS];
  int first_dim[MOST_ITEMS]; // Where each item stands among the dimensions of the view.
} view_plan;

static int64_t dims_used_by(const item *it) {
  return it->kind == MASK ? it->start : it->kind != NEW_AXIS && it->kind != ELLIPSIS;
}

static void add_dim(view_plan *p, int64_t size, int64_t stride) {
  p->shape[p->ndim] = size;
  p->strides[p->ndim++] = stride;
}

static int64_t clamp_bound(int64_t bound, int64_t size, bool backwards) {
  if (bound < 0) bound += size;
  return bound < 0 ? -backwards : bound >= size ? size - backwards : bound;
}

static void add_slice(view_plan *p, const item *it, int64_t size, int64_t stride) {
  bool backwards = it->step < 0;
  int64_t start = clamp_bound(it->start, size, backwards);
  int64_t span = clamp_bound(it->stop, size, backwards) - start;
  int64_t length = (span + it->step + (backwards ? 1 : -1)) / it->step;
  if (length > 0) p->offset += start * stride;
  add_dim(p, length > 0 ? length : 0, length > 1 ? stride * it->step : stride);
}

static bool plan_view(view_plan *p, const rl_tensor *input, rl_ints fields) {
  p->items = (const item *)fields.v;
  p->count = fields.n / ITEM_FIELDS;
  p->ndim = 0;
  p->offset = input->offset;
  RL_REQUIRE(p->count <= MOST_ITEMS, RL_ERR_INDEX, "%d items are too many", p->count);
  int64_t used = 0, ellipses = 0;
  for (int i = 0; i < p->count; i++) {
    used += dims_used_by(&p->items[i]);
    ellipses += p->items[i].kind == ELLIPSIS;
  }
  RL_REQUIRE(ellipses <= 1, RL_ERR_INDEX, "'...' may appear only once");
  RL_REQUIRE(used <= input->ndim, RL_ERR_INDEX, "%d dimensions are indexed, but the shape is %s",
             (int)used, rl_shape_text(input));
  int d = 0;
  for (int i = 0; i < p->count; i++) {
    const item *it = &p->items[i];
    p->first_dim[i] = p->ndim;
    if (it->kind == INTEGER) {
      int64_t size = input->shape[d];
      RL_REQUIRE(it->start >= -size && it->start < size, RL_ERR_INDEX,
                 "index %lld is out of range for dim %d, which has size %lld", (long long)it->start,
                 d, (long long)size);
      p->offset += (it->start < 0 ? it->start + size : it->start) * input->strides[d++];
    } else if (it->kind == SLICE) {
      add_slice(p, it, input->shape[d], input->strides[d]);
      d++;
    } else if (it->kind == ELLIPSIS || dims_used_by(it)) {
      int64_t end = d + (it->kind == ELLIPSIS ? input->ndim - used : dims_used_by(it));
      for (; d < end; d++) add_dim(p, input->shape[d], input->strides[d]);
    } else {
      add_dim(p, 1, 1); // A 0-d mask selects from a new axis.
    }
  }
  for (; d < input->ndim; d++) add_dim(p, input->shape[d], input->strides[d]);
  return rl_check_rank(p->ndim);
}

static rl_tensor *slice(rl_call *c) {
  rl_slice_args *a = c->args;
  view_plan p;
  if (!plan_view(&p, a->input, a->items)) return NULL;
  return rl_restride(a->input, (rl_ints){p.shape, p.ndim}, p.strides, p.offset < 0 ? 0 : p.offset);
}

RL_OP(slice, "slice(Tensor input, int[] items) -> Tensor",
      "The view that the items other than tensors make.", .flags = RL_VIEW | RL_MOVES,
      .forward = slice, .grad = rl_picking_view_grad);

static rl_selection picked(rl_call *c, rl_tensor *target) {
  rl_pick_args *a = c->args;
  return rl_select_entries(target, a->indices, a->dims, a->place, RL_FROM_END);
}

static rl_tensor *pick(rl_call *c) { return rl_read_selected(c, picked, rl_input(c, 0)); }

static void pick_grad(rl_call *c) {
  rl_pick_args *a = c->args;
  RL_GRAD(c, a->input,
          rl_put(rl_zero_grad(a->input), a->indices, a->dims, a->place, c->grad, true));
}

RL_OP(pick, "pick(Tensor input, Tensor[] indices, int[] dims, int place) -> Tensor",
      "Reads through index tensors.", .flags = RL_MOVES, .dtypes = RL_ANY_DTYPE, .forward = pick,
      .grad = pick_grad, .saves = "indices");

static rl_tensor *put(rl_call *c) {
  rl_put_args *a = c->args;
  return rl_write_selected(c, picked, a->values, a->accumulate);
}

static rl_tensor *read_picked(rl_call *c, rl_tensor *from) {
  rl_put_args *a = c->args;
  return rl_pick(from, a->indices, a->dims, a->place);
}

static rl_tensor *store_picked(rl_call *c, rl_tensor *into, rl_tensor *values) {
  rl_put_args *a = c->args;
  return rl_put(into, a->indices, a->dims, a->place, values, false);
}

static void put_grad(rl_call *c) {
  rl_put_args *a = c->args;
  RL_GRAD(c, a->input, a->accumulate ? c->grad : store_picked(c, c->grad, rl_int(0)));
  RL_GRAD(c, a->values,
          a->accumulate ? read_picked(c, c->grad)
                        : rl_stored_values_grad(c, read_picked, store_picked));
}

RL_OP(put,
      "put(Tensor input, Tensor[] indices, int[] dims, int place, Tensor values, bool accumulate) "
      "-> Tensor",
      "Writes through index tensors.", .dtypes = RL_ANY_DTYPE, .forward = put, .grad = put_grad,
      .saves = "indices", .casts = "values");

typedef struct {
  rl_tensor *view, *indices[RL_MAX_DIMS];
  rl_dims dims;
  int place;
} pick_plan;

static void add_index(pick_plan *p, int dim, rl_tensor *index) {
  p->indices[p->dims.n] = index;
  p->dims.v[p->dims.n++] = dim;
}

static bool add_mask(pick_plan *p, int dim, rl_tensor *mask, const int64_t *sizes) {
  rl_ints covered = {sizes, mask->ndim};
  RL_REQUIRE(rl_ints_equal(rl_shape(mask), covered), RL_ERR_INDEX,
             "a mask of shape %s does not match the sizes %s that it indexes", rl_shape_text(mask),
             rl_ints_text(covered));
  rl_tensor *rows = rl_nonzero(mask->ndim ? mask : rl_unsqueeze(mask, 0));
  for (int d = 0; rows && d < rows->shape[1]; d++) add_index(p, dim + d, rl_select(rows, 1, d));
  return !rl_failed();
}

// As in NumPy, the shape of the indices stays where they stand if they and the integers are all
// next to each other, and otherwise comes first.
static bool plan_pick(pick_plan *p, const rl_index_args *a) {
  view_plan v;
  if (!plan_view(&v, a->input, a->items)) return false;
  p->dims.n = p->place = 0;
  bool needs_view = false;
  int previous = -1, tensors = 0;
  for (int i = 0; i < v.count; i++) {
    int64_t kind = v.items[i].kind;
    int dim = v.first_dim[i];
    needs_view |= kind != ELLIPSIS && (kind < INDICES || !dims_used_by(&v.items[i]));
    if (kind != INTEGER && kind < INDICES) continue;
    if (previous < 0) p->place = dim;
    else if (previous != i - 1) p->place = 0;
    previous = i;
    if (kind == INTEGER) continue;
    rl_tensor *index = a->tensors.v[tensors++];
    if (!(kind == MASK ? add_mask(p, dim, index, v.shape + dim) : rl_check_index_dtype(index)))
      return false;
    if (kind == INDICES) add_index(p, dim, index);
  }
  p->view = needs_view ? rl_slice(a->input, a->items) : a->input;
  return p->view;
}

static rl_tensor *read_items(rl_call *c) {
  rl_index_args *a = c->args;
  if (a->tensors.n == 0) return rl_slice(a->input, a->items);
  pick_plan p;
  if (!plan_pick(&p, a)) return NULL;
  return rl_pick(p.view, (rl_tensors){p.indices, p.dims.n}, rl_list(&p.dims), p.place);
}

RL_OP(index, "index(Tensor input, int[] items, Tensor[] tensors) -> Tensor", "`Tensor.index`.",
      .flags = RL_MOVES, .compose = read_items);

static rl_tensor *write_items(rl_call *c) {
  rl_index_put_args *a = c->args;
  pick_plan p;
  if (!plan_pick(&p, c->args)) return NULL;
  // NumPy lets a value have more leading dimensions of size 1 than its destination.
  rl_tensor *value = a->value;
  while (value && value->ndim > 0 && value->shape[0] == 1) value = rl_squeeze(value, RL_INTS(0));
  rl_value args[] = {{.tensor = p.view},         {.tensors = {p.indices, p.dims.n}},
                     {.ints = rl_list(&p.dims)}, {.integer = p.place},
                     {.tensor = value},          {.flag = a->accumulate}};
  if (p.dims.n == 0 && !a->accumulate) rl_copy_(p.view, value);
  else rl_dispatch_one(&rl_op_put, args, p.view, true);
  return NULL;
}

RL_OP(
    index_put,
    "indexPut_(Tensor input, int[] items, Tensor[] tensors, Operand value, bool accumulate) -> ()",
    "`Tensor.indexPut_`.", .flags = RL_WRITES_FIRST, .dtypes = RL_ANY_DTYPE, .compose = write_items,
    .casts = "value");
