const { rmSync } = require('node:fs');

module.exports = () => rmSync(process.env.APP, { recursive: true, force: true });
