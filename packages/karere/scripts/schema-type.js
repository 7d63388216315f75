/**
 * @typedef {object} Schema
 * @property {string} [title]
 * @property {string} [description]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 * @property {Schema} [items]
 * @property {Schema[]} [anyOf]
 */

/** A file may spell any value as text, but a program has types. The schema's titles name them. */
const TYPES = new Map([
  ['count', 'number'],
  ['number', 'number'],
  ['count or unlimited', "number | 'unlimited'"],
  ['duration', 'number | string'],
  ['size', 'number | string'],
  ['size or unlimited', 'number | string'],
  ['true or false', 'boolean'],
]);

/**
 * The TypeScript type of a part of the configuration's JSON Schema.
 * @param {Schema} schema
 * @returns {string}
 */
export function typeOfSchema({ title, properties, required = [], items, anyOf = [] }, indent = '') {
  if (items) return `ReadonlyArray<${typeOfSchema(items, indent)}>`;
  if (!properties) {
    // A value that may also be a list or have keys has those forms as alternatives.
    const forms = anyOf.filter((form) => form.title || form.items || form.properties);
    if (forms.length === 0) return TYPES.get(title ?? '') ?? 'string';
    return forms.map((form) => typeOfSchema(form, indent)).join(' | ');
  }
  const inner = `${indent}    `;
  const members = Object.entries(properties).map(([key, schema]) => {
    const comment = schema.description
      ? `${inner}/** ${schema.description.replaceAll('*/', '*\\/')} */\n`
      : '';
    const type = typeOfSchema(schema, inner);
    return `${comment}${inner}readonly ${key}${required.includes(key) ? `: ${type}` : `?: ${type} | undefined`};\n`;
  });
  return `{\n${members.join('')}${indent}}`;
}
