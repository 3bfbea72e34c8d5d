"""Writes a Llama model with a byte-level BPE tokenizer as a GGUF file, for llama.cpp.

Usage: write_gguf.py config.json tokenizer.json model.safetensors Q8_0|Q4_0 out.gguf
"""
import json
import sys
from pathlib import Path

import gguf
from safetensors.torch import load_file

config, tokenizer = (json.loads(Path(path).read_bytes()) for path in sys.argv[1:3])
weights, kind, out = sys.argv[3:]
layers = config["num_hidden_layers"]
heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}

writer = gguf.GGUFWriter(out, "llama")
writer.add_block_count(layers)
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads["q_proj"])
writer.add_head_count_kv(heads["k_proj"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
writer.add_rope_freq_base(config["rope_theta"])

vocabulary = tokenizer["model"]["vocab"]
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
writer.add_token_merges(tokenizer["model"]["merges"])
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_add_bos_token(False)

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
quantized = gguf.GGMLQuantizationType[kind]
for name, weight in load_file(weights).items():
    # llama.cpp rotates neighbouring pairs, where the published weights pair the halves of a head.
    if count := heads.get(name.split(".")[-2]):
        weight = weight.unflatten(0, (count, 2, -1)).transpose(1, 2).flatten(0, 2)
    target, values = names.get_name(name, try_suffixes=[".weight"]), weight.float().numpy()
    if values.ndim == 1:
        writer.add_tensor(target, values)
    else:
        writer.add_tensor(target, gguf.quantize(values, quantized), raw_dtype=quantized)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
