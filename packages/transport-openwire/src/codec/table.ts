// Every structure that the codec knows: its code, and its fields in the order of the wire.
// A type that is not here cannot be decoded, and a field takes only the types that it names.

/** `bytes` are copied from the input. A `view` is not, so it lasts only as long as the input. */
export type Scalar = 'boolean' | 'byte' | 'int' | 'long' | 'string' | 'bytes' | 'view' | 'magic' | 'failure';
export type Container = 'nested' | 'cached' | 'array';

export interface FieldSpec<Type = Scalar | Container, Kind = string> {
  readonly type: Type;
  readonly kinds: readonly Kind[];
  /** The first and last protocol version that have the field. */
  readonly since: number;
  readonly until: number;
}

export const VERSION_MIN = 6;
export const VERSION_MAX = 12;

function field<Type extends Scalar | Container, Kind extends string = never>(
  type: Type,
  ...kinds: Kind[]
): FieldSpec<Type, NoInfer<Kind>> {
  return { type, kinds, since: VERSION_MIN, until: VERSION_MAX };
}

const since = <Spec extends FieldSpec>(version: number, spec: Spec): Spec => ({ ...spec, since: version });
const until = <Spec extends FieldSpec>(version: number, spec: Spec): Spec => ({ ...spec, until: version });

export const DESTINATION_KINDS = ['Queue', 'Topic', 'TempQueue', 'TempTopic'] as const;
export const MESSAGE_KINDS = [
  'Message',
  'BytesMessage',
  'MapMessage',
  'ObjectMessage',
  'StreamMessage',
  'TextMessage',
  'BlobMessage',
] as const;

const boolean = field('boolean');
const byte = field('byte');
const int = field('int');
const long = field('long');
const string = field('string');
const bytes = field('bytes');
const view = field('view');
const failure = field('failure');
const destination = field('cached', ...DESTINATION_KINDS);
const nestedDestination = field('nested', ...DESTINATION_KINDS);
const connectionId = field('cached', 'ConnectionId');
const consumerId = field('cached', 'ConsumerId');
const producerId = field('cached', 'ProducerId');
const transactionId = field('cached', 'LocalTransactionId', 'XaTransactionId');
const messageId = field('nested', 'MessageId');
const brokerPath = field('array', 'BrokerId');

const command = { commandId: int, responseRequired: boolean };
const response = { ...command, correlationId: int };
const message = {
  ...command,
  producerId,
  destination,
  transactionId,
  originalDestination: destination,
  messageId,
  originalTransactionId: transactionId,
  groupId: string,
  groupSequence: int,
  correlationId: string,
  persistent: boolean,
  expiration: long,
  priority: byte,
  replyTo: nestedDestination,
  timestamp: long,
  type: string,
  content: view,
  properties: view,
  /** What an advisory is about. */
  dataStructure: field(
    'nested',
    'BrokerInfo',
    'ConnectionInfo',
    'ConsumerInfo',
    'ProducerInfo',
    'DestinationInfo',
    'RemoveInfo',
    'RemoveSubscriptionInfo',
    ...MESSAGE_KINDS,
  ),
  targetConsumerId: consumerId,
  compressed: boolean,
  redeliveryCounter: int,
  brokerPath,
  arrival: long,
  userId: string,
  receivedByBridge: boolean,
  droppable: boolean,
  cluster: brokerPath,
  brokerInTime: long,
  brokerOutTime: long,
  isFirstOfGroup: since(10, boolean),
};

const type = <Fields>(code: number, fields: Fields): { code: number; fields: Fields } => ({ code, fields });

export const TABLE = {
  WireFormatInfo: type(1, { magic: field('magic'), version: int, properties: view }),
  BrokerInfo: type(2, {
    ...command,
    brokerId: field('cached', 'BrokerId'),
    brokerUrl: string,
    peers: field('array', 'BrokerInfo'),
    brokerName: string,
    isSlave: boolean,
    isMaster: boolean,
    faultTolerant: boolean,
    duplex: boolean,
    networkConnection: boolean,
    connectionId: long,
    uploadUrl: string,
    networkProperties: string,
  }),
  ConnectionInfo: type(3, {
    ...command,
    connectionId,
    clientId: string,
    password: string,
    userName: string,
    brokerPath,
    brokerMasterConnector: boolean,
    manageable: boolean,
    clientMaster: boolean,
    faultTolerant: boolean,
    failoverReconnect: boolean,
    clientIp: since(8, string),
  }),
  SessionInfo: type(4, { ...command, sessionId: field('cached', 'SessionId') }),
  ConsumerInfo: type(5, {
    ...command,
    consumerId,
    browser: boolean,
    destination,
    prefetchSize: int,
    maximumPendingMessageLimit: int,
    dispatchAsync: boolean,
    selector: string,
    clientId: since(10, string),
    subscriptionName: string,
    noLocal: boolean,
    exclusive: boolean,
    retroactive: boolean,
    priority: byte,
    brokerPath,
    additionalPredicate: field('nested', 'NetworkBridgeFilter'),
    networkSubscription: boolean,
    optimizedAcknowledge: boolean,
    noRangeAcks: boolean,
    networkConsumerPath: field('array', 'ConsumerId'),
  }),
  ProducerInfo: type(6, {
    ...command,
    producerId,
    destination,
    brokerPath,
    dispatchAsync: boolean,
    windowSize: int,
  }),
  TransactionInfo: type(7, { ...command, connectionId, transactionId, operation: byte }),
  DestinationInfo: type(8, {
    ...command,
    connectionId,
    destination,
    operation: byte,
    timeout: long,
    brokerPath,
  }),
  RemoveSubscriptionInfo: type(9, { ...command, connectionId, subscriptionName: string, clientId: string }),
  KeepAliveInfo: type(10, command),
  ShutdownInfo: type(11, command),
  RemoveInfo: type(12, {
    ...command,
    objectId: field('cached', 'ConnectionId', 'SessionId', 'ConsumerId', 'ProducerId'),
    lastDeliveredSequenceId: long,
  }),
  ControlCommand: type(14, { ...command, command: string }),
  FlushCommand: type(15, command),
  ConnectionError: type(16, { ...command, failure, connectionId: field('nested', 'ConnectionId') }),
  ConsumerControl: type(17, {
    ...command,
    destination: nestedDestination,
    close: boolean,
    consumerId: field('nested', 'ConsumerId'),
    prefetch: int,
    flush: boolean,
    start: boolean,
    stop: boolean,
  }),
  ConnectionControl: type(18, {
    ...command,
    close: boolean,
    exit: boolean,
    faultTolerant: boolean,
    resume: boolean,
    suspend: boolean,
    connectedBrokers: string,
    reconnectTo: string,
    rebalanceConnection: boolean,
    token: since(8, bytes),
  }),
  ProducerAck: type(19, { ...command, producerId: field('nested', 'ProducerId'), size: int }),
  MessagePull: type(20, {
    ...command,
    consumerId,
    destination,
    timeout: long,
    correlationId: string,
    messageId,
  }),
  MessageDispatch: type(21, {
    ...command,
    consumerId,
    destination,
    message: field('nested', ...MESSAGE_KINDS),
    redeliveryCounter: int,
  }),
  MessageAck: type(22, {
    ...command,
    destination,
    transactionId,
    consumerId,
    ackType: byte,
    firstMessageId: messageId,
    lastMessageId: messageId,
    messageCount: int,
    poisonCause: since(7, failure),
  }),
  Message: type(23, message),
  BytesMessage: type(24, message),
  MapMessage: type(25, message),
  ObjectMessage: type(26, message),
  StreamMessage: type(27, message),
  TextMessage: type(28, message),
  BlobMessage: type(29, { ...message, remoteBlobUrl: string, mimeType: string, deletedByBroker: boolean }),
  Response: type(30, response),
  ExceptionResponse: type(31, { ...response, failure }),
  DataArrayResponse: type(33, { ...response, data: field('array', 'XaTransactionId') }),
  IntegerResponse: type(34, { ...response, result: int }),
  SubscriptionInfo: type(55, {
    clientId: string,
    destination,
    selector: string,
    subscriptionName: string,
    subscribedDestination: nestedDestination,
    noLocal: since(11, boolean),
  }),
  NetworkBridgeFilter: type(91, {
    networkTtl: until(9, int),
    networkBrokerId: field('cached', 'BrokerId'),
    messageTtl: since(10, int),
    consumerTtl: since(10, int),
  }),
  Queue: type(100, { name: string }),
  Topic: type(101, { name: string }),
  TempQueue: type(102, { name: string }),
  TempTopic: type(103, { name: string }),
  MessageId: type(110, {
    textView: since(10, string),
    producerId,
    producerSequenceId: long,
    brokerSequenceId: long,
  }),
  LocalTransactionId: type(111, { value: long, connectionId }),
  XaTransactionId: type(112, { formatId: int, globalTransactionId: bytes, branchQualifier: bytes }),
  ConnectionId: type(120, { value: string }),
  SessionId: type(121, { connectionId: string, value: long }),
  ConsumerId: type(122, { connectionId: string, sessionId: long, value: long }),
  ProducerId: type(123, { connectionId: string, value: long, sessionId: long }),
  BrokerId: type(124, { value: string }),
};
