"""The other end of bench/native.mjs: answers each line of JSON with one."""

import json
import os
import sys
import time

import torch

clock = time.process_time if os.environ.get("CLOCK") == "cpu" else time.perf_counter
scopes = []


def prepare(set_up, work):
    scope = {"torch": torch, "nn": torch.nn, "F": torch.nn.functional}
    exec(f"{set_up}\n_work = lambda: {work}", scope)
    scopes.append(scope)
    return len(scopes) - 1


def burst(index, calls):
    work = scopes[index]["_work"]
    start = clock()
    for _ in range(calls):
        work()
    return (clock() - start) * 1000 / calls


def evaluate(index, expression):
    return eval(expression, scopes[index])


def release(index):
    scopes[index].clear()


torch.set_num_threads(1)
requests = {request.__name__: request for request in (prepare, burst, evaluate, release)}
print(json.dumps(torch.__version__.split("+")[0]), flush=True)
for line in sys.stdin:
    name, *args = json.loads(line)
    print(json.dumps(requests[name](*args)), flush=True)
