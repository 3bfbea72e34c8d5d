const fs = require('node:fs');
const path = require('node:path');
const rl = require('rushlight');
const { temporaryFolder } = require('../training/run-node');

const folder = temporaryFolder();
const inFolder = (name) => path.join(folder, name);
const valueAt = async (name) => (await rl.load(inFolder(name))).tolist();
const failure = (code) => Object.assign(new Error(code), { code });

afterEach(() => jest.restoreAllMocks());

test.each(['before', 'after'])(
  'a file that is replaced just %s it is opened loads whole',
  async (when) => {
    await rl.save(rl.ones(when === 'before' ? 1 : 2), inFolder('race.npy'));
    await rl.save(rl.ones(when === 'before' ? 2 : 1), inFolder('next.npy'));
    const { open } = fs.promises;
    jest.spyOn(fs.promises, 'open').mockImplementationOnce(async (place) => {
      const old = when === 'after' && (await open(place));
      fs.renameSync(inFolder('next.npy'), place);
      return old || open(place);
    });
    expect(await valueAt('race.npy')).toEqual([1, 1]);
  },
);

test('a save goes where an ordinary write would', async () => {
  fs.mkdirSync(inFolder('deep/inner'), { recursive: true });
  fs.symlinkSync('deep/inner', inFolder('link'));
  fs.symlinkSync('link/../target.npy', inFolder('dangling.npy'));
  await rl.save(rl.ones(1), `${folder}/link/../p.npy`);
  await rl.save(rl.zeros(1), inFolder('dangling.npy'));
  expect([await valueAt('deep/p.npy'), await valueAt('deep/target.npy')]).toEqual([[1], [0]]);
  expect(fs.lstatSync(inFolder('dangling.npy')).isSymbolicLink()).toBe(true);
  fs.symlinkSync('loop.npy', inFolder('loop.npy'));
  await expect(rl.save(rl.ones(1), inFolder('loop.npy'))).rejects.toMatchObject({ code: 'IO' });
});

// Only root can make a file that is another user's.
(process.getuid?.() === 0 ? test : test.skip).each([true, false])(
  "another user's file stays theirs (chown is allowed: %s)",
  async (mayChown) => {
    await rl.save(rl.zeros(9), inFolder('theirs.npy'));
    fs.chownSync(inFolder('theirs.npy'), 1234, 1234);
    if (!mayChown) {
      jest.spyOn(fs, 'fchownSync').mockImplementation(() => {
        throw failure('EPERM');
      });
    }
    await rl.save(rl.ones(1), inFolder('theirs.npy'));
    expect(fs.statSync(inFolder('theirs.npy'))).toMatchObject({ uid: 1234, gid: 1234 });
    expect(await valueAt('theirs.npy')).toEqual([1]);
    expect(fs.readdirSync(folder).filter((name) => name.endsWith('.tmp'))).toEqual([]);
  },
);

test('a passing EPERM is retried, and the folder is flushed after the rename', async () => {
  const rename = jest.spyOn(fs.promises, 'rename').mockRejectedValueOnce(failure('EPERM'));
  const open = jest.spyOn(fs.promises, 'open');
  await rl.save(rl.ones(1), inFolder('held.npy'));
  expect(rename).toHaveBeenCalledTimes(2);
  expect(open).toHaveBeenLastCalledWith(fs.realpathSync(folder), 'r');
  expect(open.mock.invocationCallOrder.at(-1)).toBeGreaterThan(rename.mock.invocationCallOrder[1]);
  expect(await valueAt('held.npy')).toEqual([1]);
});
