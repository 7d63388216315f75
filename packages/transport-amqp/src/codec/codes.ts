/** The format codes of AMQP 1.0, section 1.6. The high four bits give the width (section 1.2). */
export const Code = {
  described: 0x00,
  null: 0x40,
  true: 0x41,
  false: 0x42,
  uint0: 0x43,
  ulong0: 0x44,
  list0: 0x45,
  ubyte: 0x50,
  byte: 0x51,
  smallUint: 0x52,
  smallUlong: 0x53,
  smallInt: 0x54,
  smallLong: 0x55,
  boolean: 0x56,
  ushort: 0x60,
  short: 0x61,
  uint: 0x70,
  int: 0x71,
  float: 0x72,
  char: 0x73,
  decimal32: 0x74,
  ulong: 0x80,
  long: 0x81,
  double: 0x82,
  timestamp: 0x83,
  decimal64: 0x84,
  decimal128: 0x94,
  uuid: 0x98,
  binary8: 0xa0,
  string8: 0xa1,
  symbol8: 0xa3,
  binary32: 0xb0,
  string32: 0xb1,
  symbol32: 0xb3,
  list8: 0xc0,
  map8: 0xc1,
  list32: 0xd0,
  map32: 0xd1,
  array8: 0xe0,
  array32: 0xf0,
} as const;

/** Codes from here on are followed by a size. */
export const FIRST_SIZED_CODE = 0xa0;
/** Codes from here on are followed by a size and a count. */
export const FIRST_COMPOUND_CODE = 0xc0;

const WIDTH_BY_SUBCATEGORY = [-1, -1, -1, -1, 0, 1, 2, 4, 8, 16, 1, 4, 1, 4, 1, 4];
const WIDTHS = new Int8Array(256).fill(-1);
for (const code of Object.values(Code)) WIDTHS[code] = WIDTH_BY_SUBCATEGORY[code >> 4] as number;

/** The bytes of a fixed-width value, or of another's size field; -1 if the code is no type's. */
export function widthOf(code: number): number {
  return WIDTHS[code] as number;
}

/** Reads a size or a count of one or four bytes, which the caller knows to be there. */
export function sizeAt(buffer: Buffer, offset: number, width: number): number {
  return width === 1 ? (buffer[offset] as number) : uint32At(buffer, offset);
}

/** `readUInt32BE` without its checks of the offset, which cost more than the read. */
export function uint32At(buffer: Buffer, offset: number): number {
  const high = ((buffer[offset] as number) << 8) | (buffer[offset + 1] as number);
  return ((high << 16) | ((buffer[offset + 2] as number) << 8) | (buffer[offset + 3] as number)) >>> 0;
}

export function isList(code: number): boolean {
  return code === Code.list8 || code === Code.list32 || code === Code.list0;
}

export function isMap(code: number): boolean {
  return code === Code.map8 || code === Code.map32;
}

export function isBinary(code: number): boolean {
  return code === Code.binary8 || code === Code.binary32;
}

/** A string or a symbol. */
export function isText(code: number): boolean {
  return code === Code.string8 || code === Code.symbol8 || code === Code.string32 || code === Code.symbol32;
}
