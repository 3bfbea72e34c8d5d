// The depthwise 3x3 correlation of mobile networks, which reads its source where it lies.
#pragma once

#include "kernels/conv.h"

bool rl_is_depthwise_3x3(const rl_correlation *c);

// Computes some planes of the target, which are numbered through all the images.
void rl_depthwise_3x3(const rl_correlation *c, rl_span planes);
