// The host's references to tensors, and what it can read about them.
#include <string.h>

#include "boundary.h"
#include "core/alloc.h"

static size_t live_handles;

rl_tensor *rl_hand_over(rl_tensor *t) {
  if (!t) return NULL;
  t->handles++;
  live_handles++;
  return rl_retain(t);
}

uint32_t *rl_hand_over_list(rl_tensors list) {
  static uint32_t *outbox;
  rl_free(outbox);
  outbox = rl_alloc(((uint64_t)list.n + 1) * sizeof *outbox);
  if (!outbox) return NULL;
  outbox[0] = (uint32_t)list.n;
  for (int i = 0; i < list.n; i++) outbox[i + 1] = (uintptr_t)rl_hand_over(list.v[i]);
  return outbox;
}

rl_tensor **rl_read_inbox(int count) {
  rl_tensor **tensors = rl_scratch((size_t)count, sizeof *tensors);
  for (int i = 0; tensors && i < count; i++)
    tensors[i] = rl_own(rl_retain(((rl_tensor **)rl_inbox)[i]));
  return rl_failed() ? NULL : tensors;
}

RL_EXPORT(release) int32_t release(rl_tensor *t) {
  int32_t key = rl_remember_shape(t);
  t->handles--;
  live_handles--;
  rl_release(t);
  return key;
}

RL_EXPORT(duplicate) rl_tensor *duplicate(rl_tensor *t) { return rl_hand_over(t); }

RL_EXPORT(retainStorage) rl_storage *retain_storage(rl_tensor *t) { return rl_retain(t->storage); }
RL_EXPORT(releaseStorage) void release_storage(rl_storage *storage) { rl_release(storage); }

// A view of the live storage that holds these elements, or NULL with no error if there is none.
RL_EXPORT(viewMemory) rl_tensor *view_memory(char *address, size_t count, rl_dtype dtype) {
  size_t size = rl_dtype_size(dtype);
  rl_storage *storage = rl_find_storage(address, count * size);
  if (!storage) return NULL;
  rl_entry entry = rl_enter("from");
  rl_own(rl_retain(storage));
  int64_t offset = (int64_t)((size_t)(address - storage->data) / size);
  return rl_exit_with(entry, rl_on_storage(storage, dtype, RL_INTS(count), NULL, offset));
}

// Doubles hold every field exactly. js/tensor/layout.ts reads them in this order.
RL_EXPORT(describe) const double *describe(const rl_tensor *t) {
  static double fields[6 + 2 * RL_MAX_DIMS];
  double *field = fields;
  *field++ = t->dtype;
  *field++ = t->ndim;
  *field++ = (double)t->numel;
  *field++ = (double)t->offset;
  *field++ = t->contiguous;
  *field++ = t->storage && t->storage->unloaded ? 0 : (uintptr_t)t->data;
  for (int d = 0; d < t->ndim; d++) {
    *field++ = (double)t->shape[d];
    *field++ = (double)t->strides[d];
  }
  return fields;
}

RL_EXPORT(getName) const char *get_name(const rl_tensor *t) { return t->name; }

// The name is the first `bytes` of the inbox. With none, the tensor loses its name.
RL_EXPORT(setName) bool set_name(rl_tensor *t, size_t bytes) {
  char *name = bytes ? rl_alloc((uint64_t)bytes + 1) : NULL;
  if (rl_failed()) return false;
  if (name) {
    memcpy(name, rl_inbox, bytes);
    name[bytes] = 0;
  }
  rl_free(t->name);
  t->name = name;
  return true;
}

RL_EXPORT(liveTensors) size_t live_tensors(void) { return live_handles; }
RL_EXPORT(allocatedBytes) size_t allocated_bytes(void) { return rl_storage_stats.allocated_bytes; }
RL_EXPORT(peakBytes) size_t peak_bytes(void) { return rl_storage_stats.peak_bytes; }
