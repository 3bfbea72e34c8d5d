#include "kernels/vector_math.h"

// The polynomials are minimax fits, made by tests/reference/fit_polynomials.py.
const rl_math_constants rl_math = {
    .one = 1,
    .infinity = __builtin_inff(),
    .smallest_normal = 0x1p-126f,
    .sign_bit = -0.0f,
    .log2_e = 0x1.715476p0f,
    .minus_ln2_high = -0x1.62e4p-1f, // Short enough that its product with an exponent is exact.
    .minus_ln2_low = -0x1.7f7d1cp-20f,
    .round_with_bias = 0x1.8p23f + 127,
    .round_with_two_biases = 0x1.8p23f + 254,
    .exp_lowest = -104,
    .exp_lowest_normal = -0x1.5d589ep6f,
    .exp_highest = 89,
    // (exp(r) - 1) / r and (exp(r) - 1 - r) / r^2, for |r| <= ln(2) / 2.
    .exp = {0.999999702f, 0.499991447f, 0.166676477f, 0.04189853f, 0.00828983728f},
    .expm1 = {0.49999997f, 0.166665465f, 0.0416674353f, 0.00836627185f, 0.00138706958f},
    // (2^r - 1) / r, for |r| <= 1/2.
    .exp2 = {0.693147004f, 0.240222469f, 0.0555071123f, 0.00967129413f, 0.0013269406f},
    // (log(1 + f) - f) / f^2.
    .log = {-0.499999881f, 0.333333254f, -0.250016004f, 0.20002f, -0.166087627f, 0.14181219f,
            -0.132446885f, 0.129084989f, -0.0762286186f},
    // erf(t) / t - 1 in t^2 up to 1, and log(erfc(t)) / t from 1 to 4.
    .erf = {0.128379121f, -0.37612325f, 0.112801753f, -0.0267112274f, 0.00491748378f,
            -0.000563121634f},
    .erfc = {-1.12847555f, -0.635846496f, -0.105096549f, 0.0227860119f, -0.00318309432f,
             0.000210179205f},
    // log2(erfc(t / sqrt(2))) / t, up to 6.
    .normal_tail = {-1.15110886f, -0.459167123f, -0.0526436269f, 0.00730187166f, -0.00033402312f,
                    -0.000100240228f, 2.06729219e-05f, -1.24327607e-06f},
};
