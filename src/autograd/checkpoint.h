// A checkpointed function is recorded as usual, and its nodes then drop their data. When backward
// reaches one of them the function runs again, and each node borrows the data of its new twin.
#pragma once

#include "autograd/graph.h"

// Calls the host's function `context`, whose tensor arguments these are. Takes over the context.
bool rl_run_checkpoint(rl_tensors arguments, int context);

// Tells the running checkpoint, if there is one, of a new node that holds data.
void rl_note_saving_node(rl_node *node);

// The node that holds the data which `node` saved: itself, or a twin that the running call owns.
// Unless the graph is retained, the function is not kept for another pass.
rl_node *rl_find_saved_data(rl_node *node, bool retain_graph);
