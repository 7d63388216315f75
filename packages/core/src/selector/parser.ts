import { quote } from '../errors.ts';
import type { Value } from '../message/content.ts';
import type { Evaluate } from './evaluation.ts';
import { field } from './fields.ts';
import { selectorError, type Token, tokenize } from './lexer.ts';
import { compileLike } from './like.ts';
import { readNumberLiteral } from './number-literal.ts';
import type { ArithmeticOperator } from './numbers.ts';
import {
  type ArithmeticStep,
  arithmetic,
  COMPARISON_OPERATORS,
  type ComparisonOperator,
  comparison,
  junction,
  not,
  signed,
  stringTest,
} from './operators.ts';

type KnownType = 'condition' | 'number' | 'string';

interface Expression {
  /** An identifier's type is known only once there is a message. */
  readonly type: KnownType | 'any';
  readonly offset: number;
  readonly evaluate: Evaluate;
}

/** Recursive descent, one method for each level of precedence. It checks types and builds closures. */
export class Parser {
  readonly #source: string;
  readonly #tokens: readonly Token[];
  readonly #depthMax: number;
  readonly #convertStrings: boolean;
  #index = 0;
  #depth = 0;

  constructor(source: string, depthMax: number, convertStrings: boolean) {
    this.#source = source;
    this.#tokens = tokenize(source);
    this.#depthMax = depthMax;
    this.#convertStrings = convertStrings;
  }

  parse(): Evaluate {
    const selector = this.#or();
    if (this.#next.kind !== 'end') this.#unexpected('an operator or the end');
    return this.#as('condition', selector);
  }

  #or(): Expression {
    return this.#junction('OR', () => this.#junction('AND', () => this.#not()));
  }

  #junction(operator: 'AND' | 'OR', parseOperand: () => Expression): Expression {
    const first = parseOperand();
    if (!this.#take(operator)) return first;
    const operands = [this.#as('condition', first)];
    do operands.push(this.#as('condition', parseOperand()));
    while (this.#take(operator));
    return {
      type: 'condition',
      offset: first.offset,
      evaluate: junction(operator, operands, this.#convertStrings),
    };
  }

  #not(): Expression {
    const { offset } = this.#next;
    if (!this.#take('NOT')) return this.#predicate();
    const operand = this.#nested(offset, () => this.#not());
    return { type: 'condition', offset, evaluate: not(this.#as('condition', operand), this.#convertStrings) };
  }

  #predicate(): Expression {
    const left = this.#sum();
    const evaluate = this.#test(left);
    return evaluate === undefined ? left : { type: 'condition', offset: left.offset, evaluate };
  }

  /** Whatever may follow a value to make a condition of it. */
  #test(left: Expression): Evaluate | undefined {
    const operator = this.#take(...COMPARISON_OPERATORS);
    if (operator !== undefined) return this.#comparison(operator, left, this.#sum());
    if (this.#take('IS')) {
      const wantsNull = !this.#take('NOT');
      this.#expect('NULL');
      const { evaluate } = left;
      return (evaluation) => (evaluate(evaluation) === null) === wantsNull;
    }
    const isNegated = this.#take('NOT') !== undefined;
    if (this.#take('BETWEEN')) return this.#between(left, isNegated);
    const keyword = this.#take('LIKE', 'IN');
    if (keyword === undefined) return isNegated ? this.#unexpected('BETWEEN, LIKE or IN') : undefined;
    const operand = this.#as('string', left);
    const test = keyword === 'LIKE' ? this.#like(operand) : this.#in(operand);
    return isNegated ? not(test, false) : test;
  }

  #comparison(operator: ComparisonOperator, left: Expression, right: Expression): Evaluate {
    if (operator !== '=' && operator !== '<>') {
      this.#as('number', left);
      this.#as('number', right);
    } else if (left.type !== 'any') {
      this.#as(left.type, right);
    }
    return comparison(operator, left.evaluate, right.evaluate, this.#convertStrings);
  }

  #between(value: Expression, isNegated: boolean): Evaluate {
    const low = this.#comparison(isNegated ? '<' : '>=', value, this.#sum());
    this.#expect('AND');
    const high = this.#comparison(isNegated ? '>' : '<=', value, this.#sum());
    return junction(isNegated ? 'OR' : 'AND', [low, high], false);
  }

  #like(operand: Evaluate): Evaluate {
    const pattern = this.#string().text;
    const escapeToken = this.#take('ESCAPE') && this.#string();
    if (escapeToken !== undefined && Array.from(escapeToken.text).length !== 1) {
      this.#fail(escapeToken.offset, 'ESCAPE takes exactly one character');
    }
    return stringTest(operand, compileLike(pattern, escapeToken?.text));
  }

  #in(operand: Evaluate): Evaluate {
    const members = new Set<string>();
    this.#expect('(');
    do members.add(this.#string().text);
    while (this.#take(','));
    this.#expect(')');
    return stringTest(operand, (value) => members.has(value));
  }

  #sum(): Expression {
    return this.#arithmetic(['+', '-'], () => this.#arithmetic(['*', '/', '%'], () => this.#signed()));
  }

  #arithmetic(operators: readonly ArithmeticOperator[], parseOperand: () => Expression): Expression {
    const first = parseOperand();
    const steps: ArithmeticStep[] = [];
    for (
      let operator = this.#take(...operators);
      operator !== undefined;
      operator = this.#take(...operators)
    ) {
      this.#as('number', first);
      steps.push({ operator, operand: this.#as('number', parseOperand()) });
    }
    if (steps.length === 0) return first;
    return {
      type: 'number',
      offset: first.offset,
      evaluate: arithmetic(first.evaluate, steps, this.#convertStrings),
    };
  }

  #signed(): Expression {
    const { offset } = this.#next;
    const sign = this.#take('+', '-');
    if (this.#next.kind === 'number') return constant('number', offset, this.#number(sign === '-'));
    if (sign === undefined) return this.#primary();
    const operand = this.#nested(offset, () => this.#signed());
    return {
      type: 'number',
      offset,
      evaluate: signed(sign, this.#as('number', operand), this.#convertStrings),
    };
  }

  #primary(): Expression {
    const { kind, text, offset } = this.#next;
    if (kind === 'string') return constant('string', offset, this.#string().text);
    if (kind === 'identifier') {
      if (text === '') this.#fail(offset, 'the name is empty');
      this.#index++;
      return { type: 'any', offset, evaluate: field(text) };
    }
    if (this.#take('TRUE', 'FALSE')) return constant('condition', offset, text === 'TRUE');
    if (this.#take('NULL')) this.#fail(offset, 'NULL is not a value; write IS NULL or IS NOT NULL');
    if (!this.#take('(')) this.#unexpected('a value');
    const inner = this.#nested(offset, () => this.#or());
    this.#expect(')');
    return { ...inner, offset };
  }

  #number(isNegative: boolean): Value {
    const { text, offset } = this.#next;
    const literal = readNumberLiteral(text, isNegative);
    if (typeof literal === 'string') this.#fail(offset, `the number ${quote(text)} is ${literal}`);
    this.#index++;
    return literal;
  }

  #string(): Token {
    const token = this.#next;
    if (token.kind !== 'string') this.#unexpected('a string in single quotes');
    this.#index++;
    return token;
  }

  #nested(offset: number, parse: () => Expression): Expression {
    if (++this.#depth > this.#depthMax) this.#fail(offset, `it is nested more than ${this.#depthMax} deep`);
    const expression = parse();
    this.#depth--;
    return expression;
  }

  #as(type: KnownType, expression: Expression): Evaluate {
    if (expression.type !== type && expression.type !== 'any') {
      this.#fail(expression.offset, `expected a ${type}, found a ${expression.type}`);
    }
    return expression.evaluate;
  }

  get #next(): Token {
    return this.#tokens[this.#index] as Token;
  }

  #take<Word extends string>(...words: readonly Word[]): Word | undefined {
    const { kind, text } = this.#next;
    if (kind !== 'word' || !words.includes(text as Word)) return undefined;
    this.#index++;
    return text as Word;
  }

  #expect(word: string): void {
    if (this.#take(word) === undefined) this.#unexpected(quote(word));
  }

  #unexpected(expected: string): never {
    const { kind, text, offset } = this.#next;
    this.#fail(offset, `expected ${expected}, found ${kind === 'end' ? 'the end' : quote(text)}`);
  }

  #fail(offset: number, cause: string): never {
    throw selectorError(this.#source, offset, cause);
  }
}

function constant(type: KnownType, offset: number, value: Value): Expression {
  return { type, offset, evaluate: () => value };
}
