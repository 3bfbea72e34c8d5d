// Runs scripted calls from standard input on the native core, under the sanitizers.
//
//   replay starve   fails allocation 1, then 2, and so on, in each call's forward and in its
//                   first and second gradients
//   replay sample   the same, but in a long call only at some of the later allocations
//   replay chain    runs each call once, and keeps results for later calls; the numerics
//                   sanitizer watches one in four
#define _POSIX_C_SOURCE 200809L
#include <sanitizer/common_interface_defs.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "autograd/backward.h"
#include "core/alloc.h"
#include "ops/op.h"
#include "sanitizer/sanitizer.h"
#include "script.h"

enum { LARGEST_KEPT = 2000, SECONDS_PER_CALL = 20 };

static char *line;
static bool skips_allocations;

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

static void run_pass(rl_tensor *output, bool create_graph) {
  if (!output || !rl_requires_grad(output) || output->numel > LARGEST_KEPT) return;
  rl_tensor *seed = rl_ones_like(output, RL_NO_DTYPE);
  if (seed)
    rl_run_backward(&(rl_backward_request){.outputs = {&output, 1},
                                           .seeds = &seed,
                                           .retain_graph = create_graph,
                                           .create_graph = create_graph});
}

// The square makes the incoming gradient depend on the result.
static void backward(const scripted_call *call, rl_tensor *result, int order) {
  if (!result || !rl_requires_grad(result)) return;
  run_pass(order == 2 ? rl_square(result) : result, order == 2);
  rl_call view = {.op = call->op, .args = (void *)call->args};
  rl_tensor *total = rl_int(0);
  for (int i = 0; order == 2 && call->op->kinds[i]; i++) {
    rl_tensors tensors = rl_arg_tensors(&view, i);
    for (int k = 0; k < tensors.n; k++) {
      rl_tensor *grad = rl_get_grad(tensors.v[k]);
      if (grad) total = rl_add(total, rl_sum(grad, RL_NO_INTS, false, RL_NO_DTYPE), 1);
    }
  }
  run_pass(total, false);
}

// Returns whether the failure was reached.
static bool run_starved(uint32_t nth, bool lasting, int order) {
  size_t blocks = rl_live_blocks();
  scripted_call call;
  require(read_call(line, &call), "the sample's arguments were refused");
  uint64_t hash = hash_of_inputs(&call);
  rl_fail_allocation(nth, lasting);
  rl_tensor *result = forward(&call);
  require(!rl_failed() || hash_of_inputs(&call) == hash, "a failed call changed its inputs");
  backward(&call, result, order);
  rl_fail_allocation(0, false);
  bool starved = rl_error_status == RL_ERR_OUT_OF_MEMORY;
  // In place, a sample's result need not fit its first argument.
  bool first_order_only = order == 2 && strstr(rl_error_message(), "no derivative of its own");
  require(starved || !rl_failed() || call.in_place || first_order_only,
          "the call failed for another reason");
  rl_clear_error();
  rl_unwind(0);
  require(rl_live_blocks() == blocks, "the call leaked");
  return starved;
}

// The sweep is quadratic in a call's allocations, and a call with many is made of ops that are
// swept themselves. The phase makes an op's samples skip different ones.
static uint32_t gap_after(uint32_t nth, size_t phase) {
  return skips_allocations ? 1 + (nth + (uint32_t)(phase % 16)) / 40 : 1;
}

static size_t starve(size_t phase) {
  size_t runs = 0;
  for (int lasting = 0; lasting < 2; lasting++)
    for (uint32_t nth = 1; run_starved(nth, lasting, 1); nth += gap_after(nth, phase)) runs++;
  for (uint32_t nth = 1; run_starved(nth, false, 2); nth += gap_after(nth, phase)) runs++;
  return runs;
}

static uint32_t no_origin(const char *op, bool in_place) { return 0; }
static void ignore(void) {}
static void ignore_problem(rl_problem_kind kind, const char *op, bool in_place, rl_phase phase,
                           uint32_t origin, const char *index, double value, rl_dtype dtype) {}
static void ignore_site(rl_problem_site site, const char *name, int length, int item) {}
static void ignore_input(const char *name, int length, int item, const char *label, rl_dtype dtype,
                         const char *shape, double least, double greatest, double nans,
                         double infinities) {}
static void ignore_node(const char *name) {}

static size_t chain(void) {
  static const rl_sanitizer_host deaf = {no_origin,   ignore,       ignore_problem,
                                         ignore_site, ignore_input, ignore_node};
  static size_t count;
  rl_set_sanitizer(count++ % 4 ? NULL : &deaf);
  scripted_call call;
  rl_tensor *result = read_call(line, &call) ? forward(&call) : NULL;
  if (result && result->numel <= LARGEST_KEPT) {
    rl_dense_copy(result, RL_F64);
    if (call.backward) backward(&call, result, call.backward);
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
  skips_allocations = argc > 1 && strcmp(argv[1], "sample") == 0;
  bool starving = skips_allocations || (argc > 1 && strcmp(argv[1], "starve") == 0);
  __sanitizer_set_death_callback(print_line);
  signal(SIGALRM, time_out);
  size_t capacity = 0, calls = 0, tally = 0, blocks = rl_live_blocks();
  for (; getline(&line, &capacity, stdin) > 0; calls++) {
    alarm(SECONDS_PER_CALL);
    tally += starving ? starve(calls) : chain();
  }
  for (int i = 0; i < SLOT_COUNT; i++) rl_release(slots[i]);
  require(rl_live_blocks() == blocks, "the calls leaked");
  require(tally > 0, "nothing ran");
  printf("%zu calls, %zu %s\n", calls, tally, starving ? "failed allocations" : "succeeded");
  return 0;
}
