// The character sets of Terraform's `textencodebase64` and `textdecodebase64`.
import { fail, unsupported } from '../failure.ts';
import { countWork } from '../limits.ts';

interface Charset {
  encode(text: string): Buffer;
  /** Decodes bytes, with U+FFFD for those that are invalid in this character set. */
  decode(bytes: Buffer): string;
}

const UNDEFINED = '\uFFFD';
const LATIN_1 = String.fromCharCode(...Array(256).keys());
const ASCII = LATIN_1.slice(0, 0x80);
const WINDOWS_EXTRAS = '€\uFFFD‚ƒ„…†‡ˆ‰Š‹Œ\uFFFDŽ\uFFFD\uFFFD‘’“”•–—˜™š›œ\uFFFDžŸ';
const LATIN_9_EXTRAS = new Map(
  Object.entries({ '¤': '€', '¦': 'Š', '¨': 'š', '´': 'Ž', '¸': 'ž', '¼': 'Œ', '½': 'œ', '¾': 'Ÿ' }),
);
const LATIN_9 =
  ASCII + UNDEFINED.repeat(0x20) + LATIN_1.slice(0xa0).replace(/./g, (old) => LATIN_9_EXTRAS.get(old) ?? old);

const utf16le: Charset = {
  encode: (text) => Buffer.from(text, 'utf16le'),
  decode: (bytes) => new TextDecoder('utf-16le', { ignoreBOM: true }).decode(bytes),
};

const utf16be: Charset = {
  encode: (text) => utf16le.encode(text).swap16(),
  decode: (bytes) => (bytes.length % 2 === 0 ? utf16le.decode(bytes.swap16()) : UNDEFINED),
};

const utf16: Charset = {
  encode: (text) => utf16be.encode(`\uFEFF${text}`),
  decode: (bytes) => (bytes[0] === 0xff && bytes[1] === 0xfe ? utf16le : utf16be).decode(bytes).replace(/^\uFEFF/, ''),
};

/** By IANA name and alias. TextDecoder's labels differ: it reads "latin1" as Windows-1252. */
const CHARSETS: readonly (readonly [RegExp, Charset])[] = [
  [/^(utf-8|csutf8)$/, { encode: (text) => Buffer.from(text), decode: (bytes) => bytes.toString() }],
  [/^(utf-16le|csutf16le)$/, utf16le],
  [/^(utf-16be|csutf16be)$/, utf16be],
  [/^(utf-16|csutf16)$/, utf16],
  [/^(iso[-_]8859-1|iso_8859-1:1987|latin1|l1|csisolatin1)$/, singleByte(LATIN_1)],
  [/^(iso[-_]8859-15|latin-9)$/, singleByte(LATIN_9)],
  [/^(us-ascii|csascii)$/, singleByte(ASCII)],
  [/^(windows-1252|cswindows1252)$/, singleByte(ASCII + WINDOWS_EXTRAS + LATIN_1.slice(0xa0))],
];

export function charsetNamed(name: string): Charset {
  const [, charset] = CHARSETS.find(([names]) => names.test(name.trim().toLowerCase())) ?? [];
  return (
    charset ??
    unsupported(
      'This encoding is not supported. Use UTF-8, UTF-16, UTF-16LE, UTF-16BE, US-ASCII, ISO-8859-1, ISO-8859-15 or windows-1252.',
    )
  );
}

/** `characters` holds the character for each byte. Each one converted counts against the template's limit on work. */
function singleByte(characters: string): Charset {
  return {
    encode(text) {
      countWork(text.length);
      const bytes = [...text].map((character) => (character === UNDEFINED ? -1 : characters.indexOf(character)));
      return bytes.includes(-1) ? fail('The text has a character that this encoding lacks.') : Buffer.from(bytes);
    },
    decode(bytes) {
      countWork(bytes.length);
      return Array.from(bytes, (byte) => characters[byte] ?? UNDEFINED).join('');
    },
  };
}
