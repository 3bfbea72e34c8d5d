// The checksum of zip archives, four bytes a step.
#include "ops/op.h"

static uint32_t table[4][256];

static void fill_table(void) {
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t crc = byte;
    for (int bit = 0; bit < 32; bit++) {
      crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
      table[bit / 8][byte] = crc;
    }
  }
}

static rl_tensor *checksum(rl_call *c) {
  rl_crc32_args *a = c->args;
  const rl_tensor *bytes = rl_dense(a->bytes);
  rl_tensor *result = rl_new_tensor(RL_I64, RL_EMPTY_INTS);
  if (!result) return NULL;
  if (!table[0][1]) fill_table();
  const uint8_t *at = bytes->data;
  size_t left = (size_t)bytes->numel;
  uint32_t crc = ~(uint32_t)a->previous;
  for (; left >= 4; left -= 4, at += 4) {
    uint32_t word;
    memcpy(&word, at, sizeof word);
    crc ^= word;
    crc = table[3][crc & 255] ^ table[2][crc >> 8 & 255] ^ table[1][crc >> 16 & 255] ^
          table[0][crc >> 24];
  }
  for (; left; left--, at++) crc = table[0][(crc ^ *at) & 255] ^ crc >> 8;
  *(int64_t *)result->data = ~crc;
  return result;
}

RL_OP(crc32, "crc32(Tensor bytes, int previous) -> Tensor",
      "The CRC-32 of `bytes`, continuing from that of what came before.", .dtypes = 1 << RL_U8,
      .flags = RL_MOVES, .forward = checksum);
