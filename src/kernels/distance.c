#include "kernels/distance.h"

#include <math.h>

#include "kernels/loops.h"

// Two sums in flight hide the latency of adding.
#define SUM_OF(term)                            \
  ({                                            \
    double even = 0, odd = 0, d;                \
    size_t i = 0;                               \
    RL_COMPACT                                  \
    for (; i + 2 <= n; i += 2) {                \
      d = a[i] - b[i], even += (term);          \
      d = a[i + 1] - b[i + 1], odd += (term);   \
    }                                           \
    if (i < n) d = a[i] - b[i], even += (term); \
    even + odd;                                 \
  })

double rl_row_distance(const double *a, const double *b, size_t n, double p) {
  if (p == 2) return sqrt(SUM_OF(d * d));
  if (p == 1) return SUM_OF(fabs(d));
  double total = 0;
  RL_COMPACT
  for (size_t i = 0; i < n; i++) {
    double size = fabs(a[i] - b[i]);
    if (isinf(p)) total = size > total || isnan(size) ? size : total;
    else total += p != 0 ? pow(size, p) : isnan(size) ? size : size != 0;
  }
  return p == 0 || isinf(p) ? total : pow(total, 1 / p);
}

void rl_add_distance_grad(double *sums, const double *a, const double *b, size_t n, double p,
                          double grad) {
  if (p == 1) {
    // In a form that the compiler vectorises, since the signs cannot be predicted.
    for (size_t i = 0; i < n; i++) sums[i] += (a[i] > b[i] ? grad : 0) - (a[i] < b[i] ? grad : 0);
    return;
  }
  double distance = rl_row_distance(a, b, n, p), scale = grad / distance;
  if (p == 0 || distance == 0) return;
  RL_COMPACT
  for (size_t i = 0; i < n; i++) {
    double d = a[i] - b[i];
    if (p == 2) sums[i] += d * scale;
    else if (d != 0)
      sums[i] +=
          grad * copysign(isinf(p) ? fabs(d) == distance : pow(fabs(d) / distance, p - 1), d);
  }
}
