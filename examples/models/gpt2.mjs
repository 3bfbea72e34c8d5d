// GPT-2, with the field names of Hugging Face's files, for one sequence at a time.
import * as rl from 'rushlight';

const { nn } = rl;
const F = nn.functional;

export const DISTILGPT2 = {
  vocab_size: 50257,
  n_positions: 1024,
  n_embd: 768,
  n_head: 12,
  n_layer: 6,
};

/** A linear layer whose weight is [inputs, outputs], as GPT-2 stores it. */
class Projection extends nn.Module {
  constructor(inputs, outputs) {
    super();
    this.weight = new nn.Parameter(rl.randn(inputs, outputs).mul_(0.02));
    this.bias = new nn.Parameter(rl.zeros(outputs));
  }

  forward(x) {
    return rl.addmm(this.bias, x, this.weight);
  }
}

class Attention extends nn.Module {
  constructor(width, heads) {
    super();
    this.heads = heads;
    this.c_attn = new Projection(width, 3 * width);
    this.c_proj = new Projection(width, width);
  }

  /** `x` is [tokens, width]. `memory` is this layer's cache, which holds `past` earlier tokens. */
  forward(x, memory, past) {
    const [tokens, width] = x.shape;
    const qkv = this.c_attn.forward(x).view(tokens, 3, this.heads, -1).permute(1, 2, 0, 3);
    let keysAndValues = qkv.narrow(0, 1, 2);
    if (memory) {
      memory.narrow(2, past, tokens).copy_(keysAndValues);
      keysAndValues = memory.narrow(2, 0, past + tokens);
    }
    // A token sees itself and those before it, so one new token sees everything.
    const attnMask =
      tokens > 1 ? rl.ones(tokens, past + tokens, { dtype: 'bool' }).tril(past) : null;
    const [keys, values] = keysAndValues.unbind(0);
    const mixed = F.scaledDotProductAttention(qkv.select(0, 0), keys, values, { attnMask });
    return this.c_proj.forward(mixed.transpose(0, 1).reshape(tokens, width));
  }
}

class Mlp extends nn.Module {
  constructor(width) {
    super();
    this.c_fc = new Projection(width, 4 * width);
    this.c_proj = new Projection(4 * width, width);
  }

  forward(x) {
    return this.c_proj.forward(F.gelu(this.c_fc.forward(x), { approximate: 'tanh' }));
  }
}

class Block extends nn.Module {
  constructor(width, heads) {
    super();
    this.ln_1 = new nn.LayerNorm(width);
    this.attn = new Attention(width, heads);
    this.ln_2 = new nn.LayerNorm(width);
    this.mlp = new Mlp(width);
  }

  forward(input, memory, past) {
    return rl.scope(() => {
      const x = input.add(this.attn.forward(this.ln_1.forward(input), memory, past));
      return x.add(this.mlp.forward(this.ln_2.forward(x)));
    });
  }
}

/** The keys and values of the tokens so far. It is allocated once, and written in place. */
export class KVCache {
  length = 0;

  constructor({ n_layer, n_head, n_embd }, capacity) {
    const shape = [2, n_head, capacity, n_embd / n_head];
    this.layers = Array.from({ length: n_layer }, () => rl.keep(rl.zeros(shape)));
  }

  dispose() {
    for (const layer of this.layers) layer.dispose();
  }
}

export class GPT2 extends nn.Module {
  /** `config` is what a model's config.json holds. */
  constructor(config = DISTILGPT2) {
    super();
    const { vocab_size, n_positions, n_embd, n_head, n_layer } = config;
    this.config = config;
    this.wte = new nn.Embedding(vocab_size, n_embd);
    this.wpe = new nn.Embedding(n_positions, n_embd);
    this.h = new nn.ModuleList(Array.from({ length: n_layer }, () => new Block(n_embd, n_head)));
    this.ln_f = new nn.LayerNorm(n_embd);
  }

  /** Loads a Hugging Face file, without its stored masks and its copy of the tied output weight. */
  loadPretrained(tensors) {
    const weights = Object.entries(tensors)
      .filter(([key]) => !/\.attn\.(masked_)?bias$|^lm_head\./.test(key))
      .map(([key, tensor]) => [key.replace(/^transformer\./, ''), tensor]);
    this.loadStateDict(Object.fromEntries(weights));
  }

  /** Logits of [tokens, vocabulary] for int64 `ids`, or with `lastOnly` of [1, vocabulary]. */
  forward(ids, { cache = null, lastOnly = false } = {}) {
    return rl.scope(() => {
      const [tokens] = ids.shape;
      const past = cache?.length ?? 0;
      let x = this.wte.forward(ids).add(this.wpe.forward(rl.arange(past, past + tokens)));
      for (const [index, block] of [...this.h].entries()) {
        x = block.forward(x, cache?.layers[index], past);
      }
      if (cache) cache.length += tokens;
      return F.linear(this.ln_f.forward(lastOnly ? x.narrow(0, -1, 1) : x), this.wte.weight);
    });
  }

  /** Yields the ids of `count` tokens that follow `prompt`. A temperature of 0 is greedy. */
  *generate(prompt, count, { temperature = 0, topK = 40 } = {}) {
    const limit = this.config.n_positions;
    if (prompt.length === 0 || prompt.length + count > limit) {
      throw new RangeError(
        `need a prompt and at most ${limit} tokens in all, not ${prompt.length} + ${count}`,
      );
    }
    const cache = new KVCache(this.config, prompt.length + count);
    const nextToken = (ids) => {
      const logits = this.forward(rl.tensor(ids, { dtype: 'int64' }), { cache, lastOnly: true });
      if (temperature === 0) return logits.argmax().item();
      const { values, indices } = logits.topk(topK);
      return indices.gather(1, values.div(temperature).softmax(1).multinomial(1)).item();
    };
    try {
      let ids = prompt;
      for (let made = 0; made < count; made++) {
        ids = [rl.noGrad(() => rl.scope(() => nextToken(ids)))];
        yield ids[0];
      }
    } finally {
      cache.dispose();
    }
  }
}
