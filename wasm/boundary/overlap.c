// Overlap questions from the host. Doubles hold its offsets and budgets exactly.
#include "core/overlap.h"

#include "boundary.h"

// Each side is a tensor, or NULL and a range of bytes.
RL_EXPORT(regionsOverlap)
rl_overlap regions_overlap(const rl_tensor *a, double a_start, double a_bytes, const rl_tensor *b,
                           double b_start, double b_bytes, double max_work) {
  return rl_regions_overlap((rl_region){a, (int64_t)a_start, (int64_t)a_bytes},
                            (rl_region){b, (int64_t)b_start, (int64_t)b_bytes}, (int64_t)max_work);
}

RL_EXPORT(selfOverlap) rl_overlap self_overlap(const rl_tensor *t, double max_work) {
  return rl_self_overlap(t, (int64_t)max_work);
}
