/** A string should not have these (1.5.4), and Mosquitto's clients hang up on one that does. */
const DISCOURAGED = /[\p{Cc}\p{Noncharacter_Code_Point}]/gu;

export function isSafeText(text: string): boolean {
  return text.search(DISCOURAGED) === -1;
}

export function toSafeText(text: string): string {
  return text.replace(DISCOURAGED, '\ufffd');
}
