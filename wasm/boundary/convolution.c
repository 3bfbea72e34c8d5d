#include "boundary.h"
#include "ops/convolution/correlation.h"

RL_EXPORT(allowWinograd) void allow_winograd(bool flag) { rl_winograd_allowed = flag; }
