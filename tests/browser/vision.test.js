const { withPage } = require('./harness');

test('pixels go from a tensor to a canvas, and back from it, a bitmap and an image', () =>
  withPage({}, async (page) => {
    const result = await page.evaluate(async () => {
      const rl = await import('/dist/browser/index.mjs');
      await rl.init();
      const picture = rl.arange(18).mul(15).div(255).view(3, 2, 3);
      const canvas = Object.assign(document.createElement('canvas'), { width: 3, height: 2 });
      canvas.getContext('2d').putImageData(rl.vision.toImageData(picture), 0, 0);
      const image = new Image(30, 30);
      const failure = await Promise.resolve(image)
        .then(rl.vision.fromImage)
        .catch((error) => error.message);
      image.src = canvas.toDataURL();
      await image.decode();
      const sources = [canvas, await createImageBitmap(canvas), image];
      return { failure, same: sources.map((source) => rl.vision.fromImage(source).equal(picture)) };
    });
    expect(result).toEqual({
      failure: expect.stringMatching(/has loaded/),
      same: [true, true, true],
    });
  }));
