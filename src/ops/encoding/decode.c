// Turns the bytes of a file into elements, a piece at a time, so that a load needs no second copy.
#include "ops/op.h"

// For float16 and the 8-bit floats: a sign, then exponent and fraction that fill `width` bits.
static uint32_t widen_float(uint32_t bits, int width, int fraction_bits, bool is_special) {
  uint32_t magnitude = bits & ((1U << (width - 1)) - 1), wide = magnitude << (23 - fraction_bits);
  int bias = (1 << (width - fraction_bits - 2)) - 1;
  if (is_special) {
    wide |= 0x7f800000;
  } else if (magnitude >> fraction_bits) {
    wide += (uint32_t)(127 - bias) << 23;
  } else {
    float subnormal = (float)magnitude / (float)(1 << (bias - 1 + fraction_bits));
    memcpy(&wide, &subnormal, sizeof wide);
  }
  return wide | (bits >> (width - 1) << 31);
}

static uint64_t convert(uint64_t bits, int64_t encoding) {
  uint32_t low = (uint32_t)bits;
  switch (encoding) {
    case RL_ENCODING_BOOL: return bits != 0;
    case RL_ENCODING_FLOAT16: return widen_float(low, 16, 10, (low & 0x7c00) == 0x7c00);
    case RL_ENCODING_BFLOAT16: return bits << 16;
    case RL_ENCODING_E5M2: return widen_float(low, 8, 2, (low & 0x7c) == 0x7c);
    case RL_ENCODING_E4M3: return widen_float(low, 8, 3, (low & 0x7f) == 0x7f);
    default: return bits;
  }
}

static uint64_t load_bits(const uint8_t *from, size_t size, bool big_endian) {
  uint64_t bits = 0;
  for (size_t i = 0; i < size; i++) bits = bits << 8 | from[big_endian ? i : size - 1 - i];
  return bits;
}

static void store_bits(char *to, size_t size, uint64_t bits) {
  switch (size) {
    case 1: *(uint8_t *)to = (uint8_t)bits; break;
    case 2: *(uint16_t *)to = (uint16_t)bits; break;
    case 4: *(uint32_t *)to = (uint32_t)bits; break;
    default: *(uint64_t *)to = bits;
  }
}

static rl_tensor *decode_elements(rl_call *c) {
  rl_decode_elements_args *a = c->args;
  const rl_tensor *bytes = a->bytes;
  // The two parts of a complex number each have the byte order.
  const int64_t parts = rl_is_complex(a->target->dtype) ? 2 : 1;
  RL_REQUIRE(bytes->contiguous && a->size >= parts && a->size <= 8 * parts && a->first >= 0 &&
                 a->first <= a->target->numel &&
                 a->first + bytes->numel / a->size <= a->target->numel,
             RL_ERR_INDEX, "the bytes do not fit shape %s", rl_shape_text(a->target));
  const size_t size = (size_t)a->size, first = (size_t)a->first;
  const size_t part_size = size / (size_t)parts,
               target_size = rl_item_size(a->target) / (size_t)parts;
  const uint8_t *from = bytes->data;
  rl_iter it;
  rl_iter_init(&it, rl_shape(a->target), RL_TENSORS(a->target));
  for (rl_run run = rl_runs(&it, first, first + (size_t)bytes->numel / size); rl_next_run(&run);) {
    for (size_t i = 0; i < run.n; i++, from += size) {
      char *to = rl_advance(run.at[0], i, it.stride[0][0]);
      for (size_t part = 0; part < (size_t)parts; part++) {
        uint64_t bits = load_bits(from + part * part_size, part_size, a->big_endian);
        RL_REQUIRE(a->encoding != RL_ENCODING_UNSIGNED || bits <= INT64_MAX, RL_ERR_DTYPE,
                   "a uint64 value of 2^63 or more does not fit int64");
        store_bits(to + part * target_size, target_size, convert(bits, a->encoding));
      }
    }
  }
  return NULL;
}

RL_OP(decode_elements,
      "decodeElements(Tensor! target, int first, Tensor bytes, int size, bool bigEndian, "
      "{same|bool|unsigned|float16|bfloat16|e5m2|e4m3} encoding) -> ()",
      "Decodes elements of `size` bytes into `target`, from row-major position `first` on.",
      .dtypes = RL_ANY_DTYPE, .flags = RL_MOVES, .forward = decode_elements);
