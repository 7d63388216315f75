/** Bytes that are not OpenWire, or that pass a limit. The message is fit to send to their author. */
export class CodecError extends Error {
  override readonly name = 'CodecError';
}
