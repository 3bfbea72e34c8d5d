// The most that 128-bit multiply-adds can do on this core: twelve independent chains in registers.
import wabt from 'wabt';

const CHAINS = 12;
const TURNS = 100_000;

const each = (text) => Array.from({ length: CHAINS }, (_, i) => text(`$sum${i}`, i)).join('\n');

const SOURCE = `(module
  (func (export "run") (param $turns i32) (param $x f32) (result f32)
    (local $v v128) ${each((sum) => `(local ${sum} v128)`)}
    (local.set $v (f32x4.splat (local.get $x)))
    ${each((sum, i) => `(local.set ${sum} (f32x4.splat (f32.const ${i})))`)}
    (loop $again
      ${each((sum) => `(local.set ${sum} (f32x4.relaxed_madd (local.get $v) (local.get $v) (local.get ${sum})))`)}
      (br_if $again (local.tee $turns (i32.sub (local.get $turns) (i32.const 1)))))
    ${each((sum) => `(local.set $v (f32x4.add (local.get $v) (local.get ${sum})))`)}
    (f32x4.extract_lane 0 (local.get $v))))`;

export async function prepareFmaLoop() {
  const { buffer } = (await wabt())
    .parseWat('fma.wat', SOURCE, { relaxed_simd: true })
    .toBinary({});
  const { instance } = await WebAssembly.instantiate(buffer);
  return { run: () => instance.exports.run(TURNS, 0.001), flops: TURNS * CHAINS * 8 };
}
