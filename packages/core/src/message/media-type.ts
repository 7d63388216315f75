/** The types that Qpid JMS takes for text. */
const TEXTUAL_TYPE =
  /^\s*(text\/[^;]*|application\/(xml|xml-dtd|json|javascript|ecmascript|[^;]*\+(xml|json))\s*)(;|$)/i;
const OTHER_CHARSET = /;\s*charset=(?!"?(utf-?8|us-ascii)"?\s*(;|$))/i;
const CONTENT_TYPE_LENGTH_MAX = 1024;

/** Whether a body of this content type is text, if its bytes are valid UTF-8. */
export function isUtf8Type(contentType: string): boolean {
  return (
    contentType.length <= CONTENT_TYPE_LENGTH_MAX &&
    TEXTUAL_TYPE.test(contentType) &&
    !OTHER_CHARSET.test(contentType)
  );
}
