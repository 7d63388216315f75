// Java's modified UTF-8: NUL takes two bytes, and an astral character is two surrogates of three each.

import { isAscii, isUtf8 } from 'node:buffer';

const NUL_LEAD = 0xc0;
const SURROGATE_LEAD = 0xed;

/** Standard UTF-8, which may be the input itself. It takes either form, and mends what is neither. */
export function toStandardUtf8(bytes: Buffer): Buffer {
  // The two forms differ only in sequences that the standard one forbids.
  if (isUtf8(bytes)) return bytes;
  const output = Buffer.allocUnsafe(bytes.length);
  let length = 0;
  for (let index = 0; index < bytes.length; index++) {
    const lead = bytes[index] as number;
    if (lead === NUL_LEAD && bytes[index + 1] === 0x80) {
      output[length++] = 0;
      index += 1;
    } else if (
      lead === SURROGATE_LEAD &&
      isSurrogate(bytes, index, 0xa0) &&
      isSurrogate(bytes, index + 3, 0xb0)
    ) {
      const point = 0x10000 + (surrogateBits(bytes, index) << 10) + surrogateBits(bytes, index + 3);
      output[length++] = 0xf0 | (point >> 18);
      output[length++] = 0x80 | ((point >> 12) & 0x3f);
      output[length++] = 0x80 | ((point >> 6) & 0x3f);
      output[length++] = 0x80 | (point & 0x3f);
      index += 5;
    } else {
      output[length++] = lead;
    }
  }
  const converted = output.subarray(0, length);
  return isUtf8(converted) ? converted : Buffer.from(converted.toString());
}

/** The result may be the input itself. What is not valid UTF-8 becomes U+FFFD. */
export function toModifiedUtf8(standard: Buffer): Buffer {
  if (isAscii(standard) && !standard.includes(0)) return standard;
  const bytes = isUtf8(standard) ? standard : Buffer.from(standard.toString());
  let growth = 0;
  for (let index = 0; index < bytes.length; index++) {
    const lead = bytes[index] as number;
    if (lead === 0) growth += 1;
    else if (lead >= 0xf0) growth += 2;
  }
  if (growth === 0) return bytes;
  const output = Buffer.allocUnsafe(bytes.length + growth);
  for (let index = 0, length = 0; index < bytes.length; index++) {
    const lead = bytes[index] as number;
    if (lead === 0) {
      output[length++] = NUL_LEAD;
      output[length++] = 0x80;
    } else if (lead < 0xf0) {
      output[length++] = lead;
    } else {
      let point = lead & 0x07;
      for (let rest = 0; rest < 3; rest++) point = (point << 6) | ((bytes[++index] as number) & 0x3f);
      length = writeSurrogate(output, length, 0xa0, (point - 0x10000) >> 10);
      length = writeSurrogate(output, length, 0xb0, point & 0x3ff);
    }
  }
  return output;
}

export function readText(input: Buffer, start: number, end: number): string {
  const text = input.toString('utf8', start, end);
  return text.includes('\ufffd') ? toStandardUtf8(input.subarray(start, end)).toString() : text;
}

/** The encoding of as many whole characters as fit. */
export function textBytes(text: string, bytesMax = Number.POSITIVE_INFINITY): Buffer {
  const bytes = toModifiedUtf8(Buffer.from(text));
  if (bytes.length <= bytesMax) return bytes;
  let end = bytesMax;
  while (((bytes[end] as number) & 0xc0) === 0x80) end--;
  return bytes.subarray(0, isSurrogate(bytes, end, 0xb0) ? end - 3 : end);
}

function isSurrogate(bytes: Buffer, index: number, half: number): boolean {
  return (
    bytes[index] === SURROGATE_LEAD &&
    ((bytes[index + 1] ?? 0) & 0xf0) === half &&
    ((bytes[index + 2] ?? 0) & 0xc0) === 0x80
  );
}

function surrogateBits(bytes: Buffer, index: number): number {
  return (((bytes[index + 1] as number) & 0x0f) << 6) | ((bytes[index + 2] as number) & 0x3f);
}

function writeSurrogate(output: Buffer, offset: number, half: number, bits: number): number {
  output[offset] = SURROGATE_LEAD;
  output[offset + 1] = half | (bits >> 6);
  output[offset + 2] = 0x80 | (bits & 0x3f);
  return offset + 3;
}
