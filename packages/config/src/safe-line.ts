/** Makes text fit for a log: one line, without the login or the options of any URI in it. */
export function safeLine(text: string): string {
  return text
    .trim()
    .replace(/\s*[\p{Cc}\u2028\u2029]+\s*/gu, ' ')
    .replace(/:\/\/.*@/, '://***@')
    .replace(/(:\/\/[^\s?]*\?)[^\s'"]+/g, '$1***');
}
