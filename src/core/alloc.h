// The one allocator. Only the calling thread uses it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// No block is larger, so that sums of a block's size and a small header fit a 32-bit size_t.
#define RL_MAX_BYTES 0xffff0000u

// Returns NULL with the error set when memory runs out, or when an earlier failure is pending.
void *rl_alloc(uint64_t bytes);
void rl_free(void *block);

// If set, it is asked to free something when a request fails, and returns whether it did. Whatever
// the running call uses must therefore be held by a reference, the call's or the host's.
extern bool (*rl_reclaim)(double bytes);

// Blocks not yet freed.
size_t rl_live_blocks(void);

// Makes the nth request from now fail, and all later ones too if `lasting`. 0 turns this off.
void rl_fail_allocation(uint32_t nth, bool lasting);
