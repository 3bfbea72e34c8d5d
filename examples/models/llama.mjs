// @ts-check
// The Llama family, which SmolLM2 belongs to, with the field names of Hugging Face's files, for one
// sequence at a time. Its activations are float32, whatever the weights are.
import * as rl from 'rushlight';

const { nn } = rl;
const F = nn.functional;

/** What config.json holds, for SmolLM2-135M. */
export const SMOLLM2_135M = {
  vocab_size: 49152,
  hidden_size: 576,
  intermediate_size: 1536,
  num_hidden_layers: 30,
  num_attention_heads: 9,
  num_key_value_heads: 3,
  max_position_embeddings: 8192,
  rms_norm_eps: 1e-5,
  rope_theta: 100000,
  tie_word_embeddings: true,
  eos_token_id: 2,
};

/** @typedef {typeof SMOLLM2_135M} Config */

/**
 * What every layer needs to know of the tokens: `past` came before them, and `rotate` marks a query
 * or key with their positions.
 * @typedef {{past: number, mask: rl.Tensor | null, rotate: (x: rl.Tensor) => rl.Tensor}} Positions
 */

/** @param {Config} config */
const headSize = (config) => config.hidden_size / config.num_attention_heads;

/** @type {(config: Config, past: number, tokens: number) => Positions} */
function positionsOf(config, past, tokens) {
  const half = headSize(config) / 2;
  const frequencies = rl.pow(config.rope_theta, rl.arange(half).div(-half));
  const angles = rl
    .arange(past, past + tokens)
    .view(-1, 1)
    .mul(frequencies);
  const cos = angles.cos().repeat(1, 2);
  const sin = rl.cat([angles.sin().neg(), angles.sin()], 1);
  const partners = rl.arange(2 * half).roll(half);
  return {
    past,
    // A token sees itself and those before it, so one new token sees everything.
    mask: past && tokens > 1 ? rl.ones(tokens, past + tokens, { dtype: 'bool' }).tril(past) : null,
    rotate: (x) => rl.addcmul(x.mul(cos), x.indexSelect(-1, partners), sin),
  };
}

class Attention extends nn.Module {
  /** @param {Config} config */
  constructor(config) {
    super();
    this.headSize = headSize(config);
    const [width, shared] = [config.hidden_size, config.num_key_value_heads * this.headSize];
    this.q_proj = new nn.Linear(width, width, false);
    this.k_proj = new nn.Linear(width, shared, false);
    this.v_proj = new nn.Linear(width, shared, false);
    this.o_proj = new nn.Linear(width, width, false);
  }

  /**
   * @override
   * @param {rl.Tensor} x `[tokens, width]`.
   * @param {Positions} positions
   * @param {rl.Tensor} [memory] This layer's cache.
   */
  forward(x, { past, mask, rotate }, memory) {
    const [tokens, width] = x.shape;
    const [q, k, v] = [this.q_proj, this.k_proj, this.v_proj].map((projection) =>
      projection.forward(x).view(tokens, -1, this.headSize).transpose(0, 1),
    );
    let keysAndValues = rl.stack([rotate(k), v]);
    if (memory) {
      memory.narrow(2, past, tokens).copy_(keysAndValues);
      keysAndValues = memory.narrow(2, 0, past + tokens);
    }
    const [keys, values] = keysAndValues.unbind(0);
    const options = { attnMask: mask, isCausal: past === 0, enableGqa: true };
    const mixed = F.scaledDotProductAttention(rotate(q), keys, values, options);
    return this.o_proj.forward(mixed.transpose(0, 1).reshape(tokens, width));
  }
}

class Mlp extends nn.Module {
  /** @param {Config} config */
  constructor({ hidden_size, intermediate_size }) {
    super();
    this.gate_proj = new nn.Linear(hidden_size, intermediate_size, false);
    this.up_proj = new nn.Linear(hidden_size, intermediate_size, false);
    this.down_proj = new nn.Linear(intermediate_size, hidden_size, false);
  }

  /** @override @param {rl.Tensor} x */
  forward(x) {
    return this.down_proj.forward(F.silu(this.gate_proj.forward(x)).mul(this.up_proj.forward(x)));
  }
}

/** @param {Config} config */
const norm = (config) => new nn.RMSNorm(config.hidden_size, config.rms_norm_eps);

class Block extends nn.Module {
  /** @param {Config} config */
  constructor(config) {
    super();
    this.input_layernorm = norm(config);
    this.self_attn = new Attention(config);
    this.post_attention_layernorm = norm(config);
    this.mlp = new Mlp(config);
  }

  /**
   * @override
   * @param {rl.Tensor} input
   * @param {Positions} positions
   * @param {rl.Tensor} [memory]
   */
  forward(input, positions, memory) {
    return rl.scope(() => {
      const normed = this.input_layernorm.forward(input);
      const x = input.add(this.self_attn.forward(normed, positions, memory));
      return x.add(this.mlp.forward(this.post_attention_layernorm.forward(x)));
    });
  }
}

/** The keys and values of the tokens so far. It is allocated once, and written in place. */
export class KVCache {
  length = 0;

  /**
   * @param {Config} config
   * @param {number} capacity
   */
  constructor(config, capacity) {
    const shape = [2, config.num_key_value_heads, capacity, headSize(config)];
    this.layers = Array.from({ length: config.num_hidden_layers }, () => rl.keep(rl.zeros(shape)));
  }

  dispose() {
    for (const layer of this.layers) layer.dispose();
  }
}

export class Llama extends nn.Module {
  /** @param {Config} config */
  constructor(config = SMOLLM2_135M) {
    super();
    this.config = config;
    this.embed_tokens = new nn.Embedding(config.vocab_size, config.hidden_size);
    const blocks = Array.from({ length: config.num_hidden_layers }, () => new Block(config));
    this.layers = new nn.ModuleList(blocks);
    this.norm = norm(config);
    this.lm_head = config.tie_word_embeddings
      ? null
      : new nn.Linear(config.hidden_size, config.vocab_size, false);
  }

  /**
   * A frozen model on the memory of `tensors`, whose handles it disposes of. They come from a Hugging
   * Face file, or from the `stateDict` of a model of this class, which may have been quantised.
   * @param {Record<string, rl.Tensor>} tensors
   * @param {Config} [config]
   */
  static fromState(tensors, config) {
    const model = nn.utils.skipInit(() => new Llama(config));
    const format = tensors['embed_tokens.weight.format'];
    if (format) rl.quantization.quantize_(model, { bits: format.data[1] === 4 ? 4 : 8 });
    const entries = Object.entries(tensors).map(([key, t]) => [key.replace(/^model\./, ''), t]);
    model.loadStateDict(Object.fromEntries(entries), { assign: true });
    for (const tensor of Object.values(tensors)) tensor.dispose();
    return model.requiresGrad_(false).eval();
  }

  /**
   * Logits of `[tokens, vocabulary]` for int64 `ids`, or of the `last` few tokens alone.
   * @override
   * @param {rl.Tensor} ids
   * @param {{cache?: KVCache, last?: number}} [options]
   */
  forward(ids, { cache, last = ids.numel() } = {}) {
    return rl.scope(() => {
      const positions = positionsOf(this.config, cache?.length ?? 0, ids.numel());
      let x = this.embed_tokens.forward(ids).float();
      for (const [index, block] of [...this.layers].entries()) {
        const input = x;
        x = block.forward(input, positions, cache?.layers[index]);
        input.dispose();
      }
      if (cache) cache.length += ids.numel();
      const { weight } = this.lm_head ?? this.embed_tokens;
      return F.linear(this.norm.forward(x.narrow(0, -last, last)), weight);
    });
  }

  /**
   * Yields the ids of up to `count` tokens that follow `prompt`. A temperature of 0 is greedy.
   * @param {number[]} prompt
   * @param {number} count
   */
  *generate(prompt, count, { temperature = 0, topK = 40 } = {}) {
    const limit = this.config.max_position_embeddings;
    if (prompt.length === 0 || prompt.length + count > limit) {
      throw new RangeError(
        `need a prompt and at most ${limit} tokens in all, not ${prompt.length} + ${count}`,
      );
    }
    const cache = new KVCache(this.config, prompt.length + count);
    /** @param {number[]} ids */
    const nextToken = (ids) => {
      const logits = this.forward(rl.tensor(ids, { dtype: 'int64' }), { cache, last: 1 });
      if (temperature === 0) return logits.argmax().item();
      const { values, indices } = logits.topk(topK);
      return indices.gather(1, values.div(temperature).softmax(1).multinomial(1)).item();
    };
    try {
      let ids = prompt;
      for (let made = 0; made < count; made++) {
        ids = [rl.noGrad(() => rl.scope(() => nextToken(ids)))];
        if (ids[0] === this.config.eos_token_id) return;
        yield ids[0];
      }
    } finally {
      cache.dispose();
    }
  }
}
