#include "ops/sequence/alignment.h"

#include "ops/op.h"

// The choices of `reduction`, as both schemas list them.
enum { NONE, MEAN, SUM };

const int64_t *rl_read_integers(rl_tensor *t, const char *name) {
  RL_REQUIRE(RL_INTEGERS >> t->dtype & 1 || !t->numel, RL_ERR_DTYPE,
             "%s must be int32 or int64, not %s; make them from bigints or with {dtype: 'int64'}",
             name, rl_dtype_name(t->dtype));
  t = rl_dense_as(t, RL_I64);
  return t ? t->data : NULL;
}

const int64_t *rl_read_lengths(rl_tensor *t, const char *name, int64_t batch, int64_t least,
                               int64_t most) {
  RL_REQUIRE(t->ndim <= 1 && t->numel == batch, RL_ERR_SHAPE,
             "%s has shape %s, but there are %lld sequences", name, rl_shape_text(t),
             (long long)batch);
  const int64_t *lengths = rl_read_integers(t, name);
  for (int64_t b = 0; lengths && b < batch; b++)
    RL_REQUIRE(lengths[b] >= least && lengths[b] <= most, RL_ERR_INVALID_ARGUMENT,
               "%s[%lld] is %lld, but must be from %lld to %lld", name, (long long)b,
               (long long)lengths[b], (long long)least, (long long)most);
  return lengths;
}

bool rl_check_labels(const int64_t *labels, int64_t count, int64_t sequence, int64_t classes,
                     int64_t blank) {
  for (int64_t u = 0; u < count; u++)
    RL_REQUIRE(labels[u] >= 0 && labels[u] < classes && labels[u] != blank, RL_ERR_INDEX,
               "target %lld of sequence %lld is %lld, but must be one of the %lld classes and not "
               "the blank, %lld",
               (long long)u, (long long)sequence, (long long)labels[u], (long long)classes,
               (long long)blank);
  return true;
}

rl_tensor *rl_reduce_losses(rl_tensor *losses, int64_t reduction, rl_dtype dtype) {
  if (reduction != NONE)
    losses = (reduction == MEAN ? rl_mean : rl_sum)(losses, RL_NO_INTS, false, RL_NO_DTYPE);
  return rl_dense_as(losses, dtype);
}

double *rl_loss_grads(rl_tensor *grad, int64_t reduction, int64_t batch) {
  rl_tensor *grads = rl_new_tensor(RL_F64, RL_INTS(batch));
  rl_copy_elements(grads, grad);
  if (reduction == MEAN) rl_div_(grads, rl_int(batch), RL_NO_INT);
  return rl_failed() ? NULL : grads->data;
}
