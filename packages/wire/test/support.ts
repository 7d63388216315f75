import { DEFAULT_LIMITS, MemoryBudget, silentLog, systemClock } from '@karere/core';

export function fakeCore(limits = {}, clock = systemClock) {
  const all = { ...DEFAULT_LIMITS, ...limits };
  return {
    limits: all,
    memory: new MemoryBudget(all.memoryBytes),
    clock,
    log: silentLog,
    logRefusal() {},
    admitsAnonymous: true,
  };
}

export function sized(body) {
  const prefix = Buffer.alloc(4);
  prefix.writeUInt32BE(Buffer.byteLength(body));
  return Buffer.concat([prefix, Buffer.from(body)]);
}

export const sizedFrameEnd = (input, offset) =>
  input.length - offset < 4 ? offset + 4 : offset + 4 + input.readUInt32BE(offset);

/** A protocol of frames behind their size, which records what happens to it. */
export function recordingProtocol(onFrame = () => {}) {
  const seen = { frames: [], errors: [], writable: 0, closed: 0 };
  const accept = (channel) => ({
    readFrame(input, offset) {
      const end = sizedFrameEnd(input, offset);
      if (end > input.length) return end;
      const text = input.toString('utf8', offset + 4, end);
      seen.frames.push(text);
      onFrame(text, channel);
      return end;
    },
    writable: () => seen.writable++,
    failed(error) {
      seen.errors.push(error.code ?? error.message);
      channel.writer.write(Buffer.from('bye'));
    },
    closed: () => seen.closed++,
  });
  return { name: 'test', accept, seen };
}
