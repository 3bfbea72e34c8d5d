// Runs scripted calls from standard input on the native core, under the sanitizers.
//
//   replay starve   fails allocation 1, then 2, and so on, in each call's forward and backward
//   replay chain    runs each call once, and keeps results for later calls
#define _POSIX_C_SOURCE 200809L
#include <sanitizer/common_interface_defs.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "autograd/backward.h"
#include "core/alloc.h"
#include "ops/op.h"
#include "script.h"

enum { LARGEST_KEPT = 2000, SECONDS_PER_CALL = 20 };

static char *line;

// A small limit makes huge requests fail at once, as they do in a small Wasm heap.
const char *__asan_default_options(void) {
  return "allocator_may_return_null=1:max_allocation_size_mb=16:handle_sigill=1:detect_leaks=0";
}

static void print_line(void) {
  if (line && !feof(stdin)) fprintf(stderr, "in the call: %.1500s\n", line);
}

static void require(bool condition, const char *problem) {
  if (condition) return;
  fprintf(stderr, "%s (last error: %s)\n", problem, rl_error_message());
  print_line();
  exit(1);
}

static void time_out(int signal) { require(false, "the call hangs"); }

static uint64_t hash_of_inputs(const scripted_call *call) {
  uint64_t hash = 0;
  rl_call view = {.op = call->op, .args = (void *)call->args};
  for (int i = 0; call->op->kinds[i]; i++) {
    rl_tensors tensors = rl_arg_tensors(&view, i);
    for (int k = 0; k < tensors.n; k++) {
      const rl_storage *storage = tensors.v[k]->storage;
      for (size_t at = 0; at < storage->bytes; at++)
        hash = hash * 1000003 + (uint8_t)storage->data[at];
    }
  }
  return hash;
}

static rl_tensor *forward(const scripted_call *call) {
  rl_value args[RL_MAX_PARAMS];
  memcpy(args, call->args, sizeof args);
  return rl_dispatch_one(call->op, args, call->destination, call->in_place);
}

static void backward(rl_tensor *result) {
  if (!result || !rl_requires_grad(result) || result->numel > LARGEST_KEPT) return;
  rl_tensor *seed = rl_ones_like(result, RL_NO_DTYPE);
  if (seed) rl_run_backward(&(rl_backward_request){.outputs = {&result, 1}, .seeds = &seed});
}

// Returns whether the failure was reached.
static bool run_starved(uint32_t nth, bool lasting) {
  size_t blocks = rl_live_blocks();
  scripted_call call;
  require(read_call(line, &call), "the sample's arguments were refused");
  uint64_t hash = hash_of_inputs(&call);
  rl_fail_allocation(nth, lasting);
  rl_tensor *result = forward(&call);
  require(!rl_failed() || hash_of_inputs(&call) == hash, "a failed call changed its inputs");
  backward(result);
  rl_fail_allocation(0, false);
  bool starved = rl_error_status == RL_ERR_OUT_OF_MEMORY;
  // In place, a sample's result need not fit its first argument.
  require(starved || !rl_failed() || call.in_place, "the call failed for another reason");
  rl_clear_error();
  rl_unwind(0);
  require(rl_live_blocks() == blocks, "the call leaked");
  return starved;
}

static size_t starve(void) {
  size_t runs = 0;
  for (int lasting = 0; lasting < 2; lasting++)
    for (uint32_t nth = 1; run_starved(nth, lasting); nth++) runs++;
  return runs;
}

static size_t chain(void) {
  scripted_call call;
  rl_tensor *result = read_call(line, &call) ? forward(&call) : NULL;
  if (result && result->numel <= LARGEST_KEPT) {
    rl_dense_copy(result, RL_F64);
    if (call.backward) backward(result);
    rl_retain(result);
    rl_release(slots[call.slot]);
    slots[call.slot] = result;
  }
  bool succeeded = !rl_failed();
  rl_clear_error();
  rl_unwind(0);
  require(rl_grad_enabled && !rl_current_call, "the call left the dispatcher in another state");
  return succeeded;
}

int main(int argc, char **argv) {
  bool starving = argc > 1 && strcmp(argv[1], "starve") == 0;
  __sanitizer_set_death_callback(print_line);
  signal(SIGALRM, time_out);
  size_t capacity = 0, calls = 0, tally = 0, blocks = rl_live_blocks();
  for (; getline(&line, &capacity, stdin) > 0; calls++) {
    alarm(SECONDS_PER_CALL);
    tally += starving ? starve() : chain();
  }
  for (int i = 0; i < SLOT_COUNT; i++) rl_release(slots[i]);
  require(rl_live_blocks() == blocks, "the calls leaked");
  require(tally > 0, "nothing ran");
  printf("%zu calls, %zu %s\n", calls, tally, starving ? "failed allocations" : "succeeded");
  return 0;
}
