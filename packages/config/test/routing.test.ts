import { Destination } from '@karere/core';
import { expect, test } from 'vitest';
import { planReload } from '../src/index.ts';
import { load, refusal } from './support.ts';

const at = (uri) => ({ destination: Destination.parse(uri) });

test('virtual topics replace the default, and an empty list turns them off', async () => {
  const { virtualTopics } = await load('virtualTopics: [{ topic: ">", prefix: "Sub.*." }, { topic: a.* }]');
  expect(virtualTopics.map(({ topic, prefix }) => prefix + topic.name)).toEqual([
    'Sub.*.>',
    'Consumer.*.a.*',
  ]);
  expect((await load('virtualTopics: []')).virtualTopics).toEqual([]);
});

test('a composite forwards to addresses and to filtered destinations', async () => {
  const { composites } = await load(`composites:
  - queue: in
    forwardTo: [a, topic://b, { topic: c, selector: size > 5 }]
  - { topic: in, forwardTo: [in], forwardOnly: no }`);
  expect(composites).toEqual([
    {
      ...at('in'),
      forwardOnly: true,
      forwardTo: [at('a'), at('topic://b'), { ...at('topic://c'), selector: 'size > 5' }],
    },
    { ...at('topic://in'), forwardOnly: false, forwardTo: [at('in')] },
  ]);
});

test("a policy's routing keys reach the core", async () => {
  const { policies } = await load(`policies:
  - { queue: q, exclusive: yes, deleteWhenInactive: 5 min, duplicateWindow: 0 }
  - { topic: t, history: 10, duplicateWindow: 1h }`);
  expect(policies.map(({ policy }) => policy)).toEqual([
    { exclusive: true, inactivityMs: 300_000, duplicateWindowMs: 0 },
    { historyMessages: 10, duplicateWindowMs: 3_600_000 },
  ]);
});

const forwarding = (targets) => `composites: [{ queue: in, forwardTo: [${targets}] }]`;

test.each([
  ['virtualTopics: [{ prefix: a. }]', 'topic: is missing'],
  ['virtualTopics: [{ topic: a, prefix: Consumer.* }]', 'prefix: must end with a dot'],
  ['virtualTopics: [{ topic: a, prefix: "a.>." }]', 'but not ">"'],
  ['virtualTopics: [{ topic: a, prefix: "a*." }]', 'a wildcard must be a whole segment'],
  ['virtualTopics: [{ topic: ActiveMQ.Advisory.> }]', 'cannot be an advisory topic'],
  ['virtualTopics: [{ topic: a }, { topic: a }]', 'repeats an earlier virtual topic'],
  ['composites: [{ forwardTo: [a] }]', 'needs either "queue" or "topic"'],
  ['composites: [{ queue: a.*, forwardTo: [b] }]', 'queue: cannot have a wildcard'],
  ['composites: [{ topic: ActiveMQ.Advisory.Queue, forwardTo: [b] }]', 'cannot be an advisory topic'],
  ['composites: [{ queue: a }]', 'forwardTo: expected a list'],
  ['composites: [{ queue: a, forwardTo: [b] }, { queue: a, forwardTo: [c] }]', 'an earlier composite'],
  ['composites: [{ queue: a, forwardTo: [b], forwardonly: no }]', 'did you mean "forwardOnly"?'],
  ['composites: [{ queu: a, forwardTo: [b] }]', 'did you mean "queue"?'],
  [forwarding(''), 'needs at least one destination'],
  [forwarding('a.>'), 'cannot have a wildcard'],
  [forwarding('"a,b"'), 'cannot be a list'],
  [forwarding('temp-queue://a'), 'not a temp-queue'],
  [forwarding('topic://ActiveMQ.Advisory.Queue'), 'cannot be an advisory topic'],
  [forwarding('a, { queue: a }'), 'repeats an earlier destination'],
  [forwarding('in'), 'is the composite itself'],
  [forwarding('{ queue: a, topic: a }'), 'needs either "queue" or "topic"'],
  [forwarding('{ queue: a, selecter: b }'), 'selecter: unknown key; did you mean "selector"?'],
  [forwarding('{ queue: a, selector: "size >" }'), '.selector: '],
  ['policies: [{ queue: q, history: 1 }]', 'history: is only for a topic'],
  ['policies: [{ topic: t, deleteWhenInactive: 1s }]', 'deleteWhenInactive: is only for a queue'],
  ['policies: [{ queue: q, exclusive: 1 }]', 'exclusive: expected true or false'],
])('%s is refused', async (contents, message) => {
  expect(await refusal(contents)).toContain(message);
});

test('a reload names a change of routing as needing a restart', async () => {
  const running = await load(forwarding('a'));
  expect(planReload(running, await load(forwarding('a'))).restartKeys).toEqual([]);
  const next = await load(`${forwarding('b')}\nvirtualTopics: []`);
  expect(planReload(running, next)).toEqual({
    config: running,
    restartKeys: ['virtualTopics', 'composites'],
  });
});
