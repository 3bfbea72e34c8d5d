// js/debug/sanitize-report.ts is the sanitizer's host.
#include "sanitizer/sanitizer.h"

#include "boundary.h"

RL_IMPORT(rememberOrigin) uint32_t remember_origin(const char *op, bool in_place);
RL_IMPORT(forgetProblems) void forget_problems(void);

RL_IMPORT(noteProblem)
void note_problem(rl_problem_kind kind, const char *op, bool in_place, rl_phase phase,
                  uint32_t origin, const char *index, double value, rl_dtype dtype);

RL_IMPORT(noteSite) void note_site(rl_problem_site site, const char *name, int length, int item);

RL_IMPORT(noteInput)
void note_input(const char *name, int length, int item, const char *label, rl_dtype dtype,
                const char *shape, double least, double greatest, double nans, double infinities);

RL_IMPORT(noteNode) void note_node(const char *name);

RL_EXPORT(setSanitizer) void set_sanitizer(bool on) {
  static const rl_sanitizer_host host = {remember_origin, forget_problems, note_problem,
                                         note_site,       note_input,      note_node};
  rl_set_sanitizer(on ? &host : NULL);
}
