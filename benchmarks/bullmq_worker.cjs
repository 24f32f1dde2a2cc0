// BullMQ's side of the race: one process with a queue and its worker, which posts with undici.
// Each line of input is a JSON list of due times to add. Each is answered with a line.
const { createInterface } = require("node:readline");
const { Queue, Worker } = require("bullmq");
const { Pool } = require("undici");

const [port, address, concurrency] = process.argv.slice(2);
const connection = { host: "127.0.0.1", port: Number(port) };
const url = new URL(address);
const pool = new Pool(url.origin);

async function post(job) {
  const { body } = await pool.request({
    method: "POST",
    path: url.pathname,
    headers: { "content-type": "application/json" },
    body: JSON.stringify(job.data),
  });
  await body.dump();
}

async function main() {
  const queue = new Queue("jobs", { connection });
  await new Worker("jobs", post, { connection, concurrency: Number(concurrency) }).waitUntilReady();
  console.log("ready");
  for await (const line of createInterface({ input: process.stdin })) {
    const dues = JSON.parse(line);
    for (let start = 0; start < dues.length; start += 1000) {
      const timestamp = Date.now();
      const jobs = dues.slice(start, start + 1000).map((due) => ({
        name: "post",
        data: { due },
        opts: { timestamp, delay: Math.ceil(due * 1000) - timestamp },
      }));
      await queue.addBulk(jobs);
    }
    console.log("added");
  }
  process.exit();
}

main();
