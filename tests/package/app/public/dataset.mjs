// Noisy images that are bright on the left or on the right, as their label says.
export default ({ length }, { rl }) => ({
  length,
  get(index, { generator }) {
    const image = rl.randn([1, 4, 4], { generator }).mul_(0.3);
    image.index('...', index % 2 ? ':2' : '2:').add_(1);
    return [image, BigInt(index % 2)];
  },
});
