interface TypedValues {
  byte: number;
  short: number;
  int: number;
  long: number | bigint;
  float: number;
  double: number;
  char: string;
  /** A serialized Java object. It can only be a whole body. */
  object: Uint8Array;
}

/** A value with the JMS type that it is sent as. Make one with `typed`. */
export class Typed<Type extends keyof TypedValues = Exclude<keyof TypedValues, 'object'>> {
  readonly type: Type;
  readonly value: TypedValues[Type];

  constructor(type: Type, value: TypedValues[Type]) {
    this.type = type;
    this.value = value;
  }
}

/** For a receiver that cares, such as a Java program: `{ count: typed('short', 7) }`. */
export function typed<Type extends keyof TypedValues>(type: Type, value: TypedValues[Type]): Typed<Type> {
  return new Typed(type, value);
}
