// Preloaded into each Node process of a program that Vise profiles. It writes V8's profile as
// PID.json in the folder VISE_PROFILE_FILE when the process ends, or at VISE_PROFILE_END. Until
// then PID.draft stands there.
'use strict';

const fs = require('node:fs');
const { Session } = require('node:inspector');
const path = require('node:path');
const v8 = require('node:v8');
const { Worker, isMainThread, workerData } = require('node:worker_threads');

const hook = 'vise.profile';
const memory = process.env.VISE_PROFILE === 'memory';
const end = Number(process.env.VISE_PROFILE_END);

/**
 * Records the main thread.
 * @param {string} stem
 */
function record(stem) {
  const session = new Session();
  /**
   * A session on its own thread answers before post returns.
   * @param {string} method
   * @param {object} [params]
   * @returns {unknown}
   */
  const ask = (method, params) => {
    let profile;
    session.post(method, params, (_, result) => (profile = /** @type {{profile?: unknown}} */ (result)?.profile));
    return profile;
  };
  /** @type {unknown} */
  let peak;
  let threshold = 2 * v8.getHeapStatistics().used_heap_size;
  let done = false;

  const finish = () => {
    if (done) return;
    done = true;
    const last = ask(memory ? 'HeapProfiler.stopSampling' : 'Profiler.stop');
    /** @type {object[]} */
    const scripts = [];
    session.on('Debugger.scriptParsed', ({ params: { scriptId, url, sourceMapURL } }) => {
      if (sourceMapURL && !url.includes('node_modules')) scripts.push({ scriptId, url, sourceMapURL });
    });
    ask('Debugger.enable');
    session.disconnect();
    fs.writeFileSync(`${stem}.draft`, JSON.stringify({ last, peak, scripts }));
    fs.renameSync(`${stem}.draft`, `${stem}.json`);
  };
  const look = () => {
    if (Date.now() >= end) finish();
    const used = v8.getHeapStatistics().used_heap_size;
    if (memory && !done && used > threshold) {
      peak = ask('HeapProfiler.getSamplingProfile');
      threshold = 2 * v8.getHeapStatistics().used_heap_size;
    }
  };

  fs.writeFileSync(`${stem}.draft`, '');
  Object.defineProperty(globalThis, Symbol.for(hook), { value: look });
  new Worker(__filename, { workerData: hook, execArgv: [], env: { ...process.env, NODE_OPTIONS: '' } }).unref();
  process.on('exit', finish);
  if (process.send) {
    // A test runner ends its idle workers so, and no exit event follows.
    process.once('SIGTERM', () => {
      finish();
      if (process.listenerCount('SIGTERM') === 0) process.kill(process.pid, 'SIGTERM');
    });
  }
  session.connect();
  ask(memory ? 'HeapProfiler.startSampling' : 'Profiler.enable');
  if (!memory) ask('Profiler.start');
}

/** Keeps the time from another thread, since a busy program runs no timer. */
function interrupt() {
  const session = new Session();
  let busy = false;
  const look = () => {
    if (busy) return;
    busy = true;
    // While a session is connected, an ending process says that it waits for a debugger.
    session.connectToMainThread();
    session.post('Runtime.evaluate', { expression: `globalThis[Symbol.for('${hook}')]()` }, () => {
      session.disconnect();
      busy = false;
    });
  };
  setInterval(() => (memory || Date.now() >= end) && look(), 50);
}

if (workerData === hook) {
  interrupt();
} else if (isMainThread && Date.now() < end) {
  record(path.join(String(process.env.VISE_PROFILE_FILE), String(process.pid)));
}
