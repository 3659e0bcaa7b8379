// Keeps a node-redis client busy, with the library's defaults.
// The argument names the copy of the library to load.
const { setTimeout: sleep } = require('node:timers/promises');
const { createClient } = require(process.argv[2]);

async function main() {
  const client = createClient({ url: process.env.SOAK_BROKER });
  client.on('error', (error) => console.error(error.message));
  await client.connect();

  const counts = { consumed: 0, failed: 0 };
  setInterval(() => console.log(JSON.stringify(counts)), 100);
  for (;;) {
    await client.ping().then(() => counts.consumed++, () => counts.failed++);
    await sleep(10);
  }
}

main();
