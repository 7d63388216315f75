// rhea has no typings for these modules. Only rhea-adapter.ts imports them.
declare module 'rhea/lib/frames.js';
declare module 'rhea/lib/terminus.js';
declare module 'rhea/lib/types.js';
