"""Writes tests/fixtures/pretrained with timm and transformers, and the examples' class names."""

import json
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from transformers import AutoTokenizer, GPT2LMHeadModel

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "tests" / "fixtures" / "pretrained"
EXAMPLES = ROOT / "examples" / "pretrained"
PROMPT = "The lighthouse keeper lit the lamp, and the café's"
STRIDE = 47  # Every 47th logit of each position keeps the fixture small.

torch.set_grad_enabled(False)
FOLDER.mkdir(parents=True, exist_ok=True)

classes = timm.data.ImageNetInfo()
names = [classes.index_to_description(index).split(",")[0] for index in range(1000)]
(EXAMPLES / "imagenet-labels.txt").write_text("\n".join(names) + "\n")

resnet = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
transform = timm.data.create_transform(**timm.data.resolve_model_data_config(resnet))
resize, crop = transform.transforms[:2]
photo = Image.open(EXAMPLES / "cat.jpg")
crop(resize(photo)).save(FOLDER / "cat-224.png", optimize=True)
np.save(FOLDER / "resnet-logits.npy", resnet(transform(photo)[None]).numpy())

tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2")
gpt = GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2").eval()
prompt = tokenizer(PROMPT, return_tensors="pt")
greedy = gpt.generate(**prompt, max_new_tokens=20, do_sample=False)[0, prompt.input_ids.shape[1]:]
np.save(FOLDER / "gpt2-logits.npy", gpt(**prompt).logits[0, :, ::STRIDE].contiguous().numpy())
(FOLDER / "gpt2.json").write_text(json.dumps({
    "prompt": PROMPT,
    "ids": prompt.input_ids[0].tolist(),
    "stride": STRIDE,
    "greedy": greedy.tolist(),
    "text": tokenizer.decode(greedy),
}) + "\n")
