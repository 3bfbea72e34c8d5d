import * as rl from 'rushlight';

console.log(rl.eye(3));
