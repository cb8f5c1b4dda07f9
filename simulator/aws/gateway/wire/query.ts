// https://smithy.io/2.0/aws/protocols/aws-query-protocol.html, and its dialect aws-ec2-query-protocol.html
import { type Dialect, fromForm, parseForm } from './form.ts';
import { faultOf, type Protocol, textReply } from './protocol.ts';
import { base64Of, type Fields, type Shape } from './shape.ts';

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '\r': '&#xD;' };
const SPECIAL = /[&<>\r]/g;

export function queryProtocol(dialect: Dialect): Protocol {
  return {
    readRequest({ body }, operations) {
      const form = parseForm(body);
      const shape = operations.named(form.children.get('Action')?.text ?? '');
      form.children.delete('Action');
      form.children.delete('Version');
      return { shape, input: fromForm(shape.input, form, dialect) as Fields };
    },

    writeReply({ name, output: shape }, output) {
      const result = dialect === 'ec2' ? toXml(shape, output) : element(`${name}Result`, toXml(shape, output));
      return textReply(200, 'text/xml', element(`${name}Response`, result));
    },

    writeError(error) {
      const detail = element('Code', error.code) + element('Message', escapeXml(error.message));
      const xml =
        dialect === 'ec2'
          ? element('Response', element('Errors', element('Error', detail)))
          : element('ErrorResponse', element('Error', element('Type', faultOf(error)) + detail));
      return textReply(error.status, 'text/xml', xml);
    },
  };
}

function element(name: string, content: string): string {
  return `<${name}>${content}</${name}>`;
}

function escapeXml(text: string): string {
  return text.search(SPECIAL) < 0 ? text : text.replace(SPECIAL, (character) => ENTITIES[character] ?? character);
}

function toElement(shape: Shape, value: unknown): string {
  return shape.xmlTags.open + toXml(shape, value) + shape.xmlTags.close;
}

function toXml(shape: Shape, value: unknown): string {
  let xml = '';
  switch (shape.kind) {
    case 'struct': {
      const { members } = shape;
      for (const name in value as Fields) {
        const member = members.get(name);
        const field = (value as Fields)[name];
        if (member && field != null) xml += toElement(member, field);
      }
      return xml;
    }
    case 'list':
      for (const item of value as unknown[]) xml += toElement(shape.item, item);
      return xml;
    case 'map':
      for (const [key, item] of Object.entries(value as Fields)) {
        xml += element('entry', toElement(shape.key, key) + toElement(shape.item, item));
      }
      return xml;
    case 'timestamp':
      return new Date(value as Date | string).toISOString();
    case 'blob':
      return base64Of(value);
    case 'number':
    case 'boolean':
      return String(value);
    default:
      return escapeXml(String(value));
  }
}
