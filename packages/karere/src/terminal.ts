import { styleText } from 'node:util';
import { prettyFactory } from 'pino-pretty';
import type { Server } from './server.ts';
import { VERSION } from './version.ts';

const hasColors = process.stdout.hasColors();

export const readableLine: (jsonLine: string) => string = prettyFactory({
  colorize: hasColors,
  ignore: 'pid,hostname',
  singleLine: true,
  translateTime: 'SYS:HH:MM:ss',
});

function styled(style: 'bold' | 'dim' | 'cyan' | 'green', text: string): string {
  return hasColors ? styleText(style, text) : text;
}

function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function firstScreen(name: string, { urls, store, recovered }: Server): string {
  const row = (label: string, value: string): string => `  ${styled('dim', label.padEnd(11))}${value}`;
  const contents = [
    counted(recovered.messages, 'message'),
    counted(recovered.queues, 'queue'),
    counted(recovered.subscriptions, 'subscription'),
  ];
  return [
    '',
    `  ${styled('bold', `Karere ${VERSION}`)}`,
    '',
    row('Broker', name),
    ...urls.map((url, index) => row(index === 0 ? 'Listening' : '', styled('cyan', url))),
    row('Store', store),
    row('Holding', contents.join(', ')),
    '',
    `  ${styled('green', 'Ready.')} Press Ctrl+C to stop.`,
    '\n',
  ].join('\n');
}
