// Three classes of points, with fresh noise each time that one is loaded.
export default (_, { rl }) => ({
  length: 44,
  get(index, { random, generator }) {
    const label = index % 3;
    return [rl.randn([6], { generator }).mul(random()).add(label), BigInt(label)];
  },
});
