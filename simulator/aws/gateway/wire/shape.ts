// The SDK's own schemas, in a form that is quick to walk. Nothing here is specific to a protocol.
import { NormalizedSchema } from '@smithy/core/schema';
import type { SchemaTraitsObject, StaticOperationSchema } from '@smithy/types';
import { AwsError } from '../../service.ts';

type Kind = 'struct' | 'list' | 'map' | 'string' | 'number' | 'boolean' | 'timestamp' | 'blob' | 'document';

export type Fields = Record<string, unknown>;

// The SDK's numbers for an operation, and for a timestamp that is always written in ISO 8601.
const OPERATION = 9;
const DATE_TIME = 5;

export class Shape {
  readonly kind: Kind;
  /** The member's name in the SDK's types. */
  readonly name: string;
  readonly xmlName: string;
  /** The member's XML tags. They are made once, because a reply of 1,000 instances writes them 30,000 times. */
  readonly xmlTags: { open: string; close: string };
  readonly traits: SchemaTraitsObject;
  readonly #schema: NormalizedSchema;
  #members: Map<string, Shape> | undefined;
  #item: Shape | undefined;

  constructor(schema: NormalizedSchema) {
    this.#schema = schema;
    this.kind = kindOf(schema);
    this.name = schema.getMemberName() ?? 'input';
    this.traits = schema.getMergedTraits();
    this.xmlName = this.traits.xmlName ?? this.name;
    this.xmlTags = { open: `<${this.xmlName}>`, close: `</${this.xmlName}>` };
  }

  // Shapes can hold themselves, so their parts are made on first use.
  get members(): Map<string, Shape> {
    this.#members ??= new Map([...this.#schema.structIterator()].map(([name, member]) => [name, new Shape(member)]));
    return this.#members;
  }

  /** A list's item, or a map's value. */
  get item(): Shape {
    this.#item ??= new Shape(this.#schema.getValueSchema());
    return this.#item;
  }

  get key(): Shape {
    return new Shape(this.#schema.getKeySchema());
  }

  /** The names of the required members. A structure's schema lists those first, and ends with their number. */
  get required(): string[] {
    const schema: unknown = this.#schema.getSchema();
    return Array.isArray(schema) ? schema[4].slice(0, schema[6] ?? 0) : [];
  }

  get isIsoTime(): boolean {
    return this.#schema.getSchema() === DATE_TIME;
  }
}

function kindOf(schema: NormalizedSchema): Kind {
  if (schema.isStructSchema() || schema.isUnitSchema()) return 'struct';
  if (schema.isListSchema()) return 'list';
  if (schema.isMapSchema()) return 'map';
  if (schema.isNumericSchema()) return 'number';
  if (schema.isBooleanSchema()) return 'boolean';
  if (schema.isTimestampSchema()) return 'timestamp';
  if (schema.isBlobSchema()) return 'blob';
  return schema.isDocumentSchema() ? 'document' : 'string';
}

export interface OperationShape {
  name: string;
  input: Shape;
  output: Shape;
  /** Method, path and status, for a REST service. */
  http: [string, string, number] | undefined;
}

export function isOperationSchema(value: unknown): value is StaticOperationSchema {
  return Array.isArray(value) && value[0] === OPERATION;
}

export function operationShape([, , name, traits, input, output]: StaticOperationSchema): OperationShape {
  return {
    name,
    input: new Shape(NormalizedSchema.of(input)),
    output: new Shape(NormalizedSchema.of(output)),
    http: typeof traits === 'object' ? traits.http : undefined,
  };
}

export function wrongType(shape: Shape): AwsError {
  return new AwsError('SerializationException', `${shape.name} must be a ${shape.kind}.`);
}

/** Converts a scalar, as JSON, a form or a URL writes it, to the SDK's type. */
export function readScalar(shape: Shape, value: unknown): unknown {
  if (value instanceof Date || value instanceof Uint8Array) return value;
  if (typeof value === 'object') throw wrongType(shape);
  const text = String(value);
  switch (shape.kind) {
    case 'number':
      if (text === '' || Number.isNaN(Number(text))) throw wrongType(shape);
      return Number(text);
    case 'boolean':
      if (text !== 'true' && text !== 'false') throw wrongType(shape);
      return text === 'true';
    case 'timestamp': {
      const time = new Date(typeof value === 'number' ? value * 1000 : text);
      if (Number.isNaN(time.getTime())) throw wrongType(shape);
      return time;
    }
    case 'blob':
      return Buffer.from(text, 'base64');
    case 'string':
      return text;
    default:
      throw wrongType(shape);
  }
}

export function base64Of(bytes: unknown): string {
  return Buffer.from(bytes as Uint8Array).toString('base64');
}
