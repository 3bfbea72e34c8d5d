"""Writes PyTorch's answers for SmolLM2, and its simulation of quantised weights, to tests/fixtures/pretrained.

The argument, if any, is a folder with the model's files. A language model wrote prose.txt for this test.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

FOLDER = Path(__file__).parents[1] / "fixtures" / "pretrained"
MODEL = sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = "What is a lighthouse for?"
STRIDE = 193

torch.set_grad_enabled(False)
tokenizer = AutoTokenizer.from_pretrained(MODEL)
model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).eval()
chat = tokenizer.apply_chat_template(
    [{"role": "user", "content": QUESTION}], add_generation_prompt=True, return_tensors="pt", return_dict=True
)
greedy = model.generate(**chat, max_new_tokens=20, do_sample=False)[0, chat.input_ids.shape[1] :]
np.save(FOLDER / "smollm-logits.npy", model(**chat).logits[0, :, ::STRIDE].contiguous().numpy())


def in_8_bits(weight):
    scale = weight.abs().amax(1, keepdim=True) / 127
    return (weight / scale).round() * scale


def in_4_bits(weight):
    groups = weight.view(-1, 32)
    low, high = groups.aminmax(dim=1, keepdim=True)
    scale = (high - low) / 15
    return (((groups - low) / scale).round() * scale + low).view_as(weight)


prose = tokenizer((FOLDER / "prose.txt").read_text(), return_tensors="pt").input_ids
matrices = [(p, p.clone()) for p in model.parameters() if p.ndim == 2]
perplexity = {}
for bits, rounded in [(32, lambda weight: weight), (8, in_8_bits), (4, in_4_bits)]:
    for parameter, original in matrices:
        parameter.copy_(rounded(original))
    perplexity[bits] = model(prose, labels=prose).loss.exp().item()

(FOLDER / "smollm.json").write_text(json.dumps({
    "question": QUESTION,
    "ids": chat.input_ids[0].tolist(),
    "stride": STRIDE,
    "greedy": greedy.tolist(),
    "text": tokenizer.decode(greedy),
    "prose": prose[0].tolist(),
    "perplexity": perplexity,
}) + "\n")
