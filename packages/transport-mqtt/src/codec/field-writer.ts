// Each function needs the room to be there, and gives the offset after what it wrote.

const MORE = 0x80;

export function varintBytes(value: number): number {
  if (value < 1 << 7) return 1;
  if (value < 1 << 14) return 2;
  return value < 1 << 21 ? 3 : 4;
}

export function writeVarint(buffer: Buffer, offset: number, value: number): number {
  let at = offset;
  let rest = value;
  for (; rest >= MORE; rest >>>= 7) buffer[at++] = rest | MORE;
  buffer[at] = rest;
  return at + 1;
}

export function writeUint16(buffer: Buffer, offset: number, value: number): number {
  buffer[offset] = value >>> 8;
  buffer[offset + 1] = value;
  return offset + 2;
}

export function writeBytes(buffer: Buffer, offset: number, bytes: Buffer): number {
  if (bytes.length > 0) buffer.set(bytes, offset);
  return offset + bytes.length;
}

export function writeBinary(buffer: Buffer, offset: number, bytes: Buffer): number {
  return writeBytes(buffer, writeUint16(buffer, offset, bytes.length), bytes);
}
