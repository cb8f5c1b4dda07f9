// The requests of the Query protocols: a form whose keys are paths, such as `Filter.1.Value.2`.
import { NotModelled } from '../../service.ts';
import { type Fields, readScalar, type Shape, wrongType } from './shape.ts';

export interface FormNode {
  text?: string;
  children: Map<string, FormNode>;
}

export type Dialect = 'query' | 'ec2';

export function parseForm(body: Buffer): FormNode {
  const root: FormNode = { children: new Map() };
  for (const [key, text] of new URLSearchParams(body.toString())) {
    let node = root;
    for (const step of key.split('.')) {
      const child = node.children.get(step) ?? { children: new Map() };
      node.children.set(step, child);
      node = child;
    }
    node.text = text;
  }
  return root;
}

export function fromForm(shape: Shape, node: FormNode | undefined, dialect: Dialect): unknown {
  if (!node) throw wrongType(shape);
  switch (shape.kind) {
    case 'struct': {
      const fields: Fields = {};
      for (const [key, child] of node.children) {
        const member = [...shape.members.values()].find((member) => keyOf(member, dialect) === key);
        if (!member) throw new NotModelled(`AWS has no field ${key} in ${shape.name}.`);
        fields[member.name] = fromForm(member, child, dialect);
      }
      return fields;
    }
    case 'list': {
      const flat = dialect === 'ec2' || shape.traits.xmlFlattened;
      const items = numbered(flat ? node : node.children.get(shape.item.xmlName));
      return items.map((item) => fromForm(shape.item, item, dialect));
    }
    case 'map':
      return Object.fromEntries(
        numbered(node.children.get('entry')).map(({ children }) => [
          children.get(shape.key.xmlName)?.text,
          fromForm(shape.item, children.get(shape.item.xmlName), dialect),
        ]),
      );
    default:
      return readScalar(shape, node.text ?? null);
  }
}

function keyOf({ xmlName, traits }: Shape, dialect: Dialect): string {
  if (dialect === 'query') return xmlName;
  return String(traits.ec2QueryName ?? xmlName.charAt(0).toUpperCase() + xmlName.slice(1));
}

function numbered(node: FormNode | undefined): FormNode[] {
  return [...(node?.children ?? [])].sort(([a], [b]) => Number(a) - Number(b)).map(([, child]) => child);
}
