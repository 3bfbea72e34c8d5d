// A bar per workload, on a logarithmic axis that starts where we tie with the fastest peer.

const [WIDTH, LABELS, ROW, TOP] = [880, 350, 26, 44];

export function chart(rows) {
  const ratios = rows.map(({ peers }) => peers[0].ratio);
  const [low, high] = [Math.min(0.8, ...ratios), 1.6 * Math.max(...ratios)].map(Math.log);
  const x = (ratio) =>
    Math.round(LABELS + ((Math.log(ratio) - low) / (high - low)) * (WIDTH - LABELS - 90));
  const bottom = TOP + ROW * rows.length;
  const grid = [1, 2, 5, 10, 20, 50, 100, 200]
    .filter((tick) => Math.log(tick) < high)
    .map(
      (tick) =>
        `<path d="M${x(tick)} ${TOP - 4}V${bottom}" stroke="${tick === 1 ? '#555' : '#e4e0d8'}"/><text x="${x(tick)}" y="${bottom + 16}" text-anchor="middle">${tick}×</text>`,
    );
  const bars = rows.map(({ name, peers: [{ name: peer, ratio }] }, i) => {
    const y = TOP + ROW * i;
    const [left, right] = [x(Math.min(1, ratio)), x(Math.max(1, ratio))];
    return `<text x="${LABELS - 6}" y="${y + 15}" text-anchor="end">${name}</text><rect x="${left}" y="${y + 3}" width="${right - left}" height="16" fill="#d9822b"/><text x="${right + 6}" y="${y + 15}">${ratio.toPrecision(ratio < 100 ? 2 : 3)}× ${peer}</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 28}" font-family="system-ui, sans-serif" font-size="13" fill="#222" role="img">
<title>The fastest peer's time over rushlight's</title>
<rect width="100%" height="100%" fill="#fff"/>
<text x="${LABELS}" y="22" font-weight="600">The fastest peer's time over rushlight's, on one core</text>
${[...grid, ...bars].join('\n')}
</svg>
`;
}
