// The checksum of zip archives and checkpoints, sixteen bytes a step.
#include "ops/op.h"

enum { STEP = 16 };

// table[n][byte] is the remainder of that byte followed by n zeros.
static uint32_t table[STEP][256];

static void fill_table(void) {
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t crc = byte;
    for (int bit = 0; bit < 8 * STEP; bit++) {
      crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
      table[bit / 8][byte] = crc;
    }
  }
}

static inline uint32_t word_remainder(const uint8_t *at, uint32_t mix, int bytes_after) {
  uint32_t word;
  memcpy(&word, at, sizeof word);
  word ^= mix;
  return table[bytes_after + 3][word & 255] ^ table[bytes_after + 2][word >> 8 & 255] ^
         table[bytes_after + 1][word >> 16 & 255] ^ table[bytes_after][word >> 24];
}

static rl_tensor *checksum(rl_call *c) {
  rl_crc32_args *a = c->args;
  const rl_tensor *bytes = rl_dense(a->bytes);
  rl_tensor *result = rl_new_tensor(RL_I64, RL_EMPTY_INTS);
  if (!result) return NULL;
  if (!table[0][1]) fill_table();
  const uint8_t *at = bytes->data;
  size_t left = (size_t)bytes->numel * rl_item_size(bytes);
  uint32_t crc = ~(uint32_t)a->previous;
  for (; left >= STEP; left -= STEP, at += STEP)
    crc = word_remainder(at + 12, 0, 0) ^ word_remainder(at + 8, 0, 4) ^
          word_remainder(at + 4, 0, 8) ^ word_remainder(at, crc, 12);
  for (; left; left--, at++) crc = table[0][(crc ^ *at) & 255] ^ crc >> 8;
  *(int64_t *)result->data = ~crc;
  return result;
}

RL_OP(crc32, "crc32(Tensor bytes, int previous) -> Tensor",
      "The CRC-32 of the elements' bytes, continuing from that of what came before.",
      .dtypes = RL_ANY_DTYPE, .flags = RL_MOVES, .forward = checksum);
