// Terraform's `cidr…` functions. `define` takes a checker for each argument, and then the implementation.
import { isIPv6 } from 'node:net';
import ipaddr from 'ipaddr.js';
import { fail, unsupported } from '../failure.ts';
import { countWork } from '../limits.ts';
import { stringList } from '../values/value.ts';
import { bigInteger, define, integer, type Library, textArgument, variadic } from './define.ts';

interface Network {
  readonly bits: 32 | 128;
  /** The network's first address, as a number. */
  readonly first: bigint;
  readonly prefix: number;
}

/** What parsing or printing an address costs, against the template's limit on evaluation steps. */
const ADDRESS_WORK_STEPS = 30;

export const networkFunctions: Library = {
  cidrhost: define([textArgument, bigInteger], (cidr, host) => {
    const network = parseCidr(cidr);
    const size = sizeOf(network);
    if (host >= size || host < -size) fail(`A /${network.prefix} network has no such host number.`);
    return formatAddress({ ...network, first: network.first + (host < 0n ? size + host : host) });
  }),
  cidrnetmask: define([textArgument], (cidr) => {
    const network = parseCidr(cidr);
    if (network.bits !== 32) fail('Only an IPv4 network has a netmask.');
    return formatAddress({ ...network, first: 2n ** 32n - sizeOf(network) });
  }),
  cidrsubnet: define([textArgument, integer, bigInteger], (cidr, newBits, number) => {
    if (newBits < 0 || number < 0n) unsupported('Negative bits and subnet numbers are not supported.');
    const subnet = extend(parseCidr(cidr), newBits);
    if (number >> BigInt(newBits) > 0n) fail(`The subnet number does not fit in ${newBits} bits.`);
    return formatCidr({ ...subnet, first: subnet.first + number * sizeOf(subnet) });
  }),
  cidrsubnets: variadic([textArgument], integer, (cidr, newBits) => stringList(allocate(parseCidr(cidr), newBits))),
  cidrcontains: define([textArgument, textArgument], (cidr, other) => {
    const outer = parseCidr(cidr);
    const inner = other.includes('/') ? parseCidr(other) : parseAddress(other);
    if (inner.bits !== outer.bits) fail('One address is IPv4 and the other IPv6.');
    return inner.first >= outer.first && inner.first + sizeOf(inner) <= outer.first + sizeOf(outer);
  }),
};

function sizeOf({ bits, prefix }: Network): bigint {
  return 1n << BigInt(bits - prefix);
}

function extend(network: Network, newBits: number): Network {
  const prefix = network.prefix + newBits;
  return prefix > network.bits ? fail(`A prefix cannot be longer than ${network.bits} bits.`) : { ...network, prefix };
}

/** Places each subnet at the next address that is a multiple of its size. */
function allocate(network: Network, newBits: readonly number[]): string[] {
  let next = network.first;
  return newBits.map((bits) => {
    if (bits < 1 || bits > 32) fail('Each subnet must extend the prefix by 1 to 32 bits.');
    const subnet = extend(network, bits);
    const size = sizeOf(subnet);
    const first = ((next + size - 1n) / size) * size;
    if (first === 0n) fail('Terraform cannot allocate a subnet at address zero.');
    next = first + size;
    if (next > network.first + sizeOf(network)) fail(`The network has no room left for a /${subnet.prefix}.`);
    return formatCidr({ ...subnet, first });
  });
}

function parseCidr(cidr: string): Network {
  const [, address = '', length] = /^([^/]*)\/(\d+)$/.exec(cidr) ?? fail('Expected a network such as 10.0.0.0/16.');
  const { bits, first } = parseAddress(address);
  const network = extend({ bits, first, prefix: 0 }, Number(length));
  return { ...network, first: first - (first % sizeOf(network)) };
}

/** Terraform reads leading zeros as decimal, where most libraries read octal. */
function parseAddress(address: string): Network {
  countWork(ADDRESS_WORK_STEPS);
  if (/^\d+\.\d+\.\d+\.\d+$/.test(address)) {
    const octets = address.split('.').map(Number);
    if (octets.every((octet) => octet <= 255)) return { bits: 32, prefix: 32, first: fromBytes(octets) };
  }
  if (address.includes(':') && /[\da-f]{5}|\.0\d|:0\d+\./i.test(address)) {
    unsupported('Extra leading zeros in an IPv6 address are not supported.');
  }
  if (!isIPv6(address) || address.includes('%')) fail('The address is not valid IPv4 or IPv6.');
  // The library takes ::1.2.3.4 to mean ::ffff:1.2.3.4, so that is refused as well.
  return checkNotMapped({ bits: 128, prefix: 128, first: fromBytes(ipaddr.IPv6.parse(address).toByteArray()) });
}

/** Go treats IPv4-mapped IPv6 addresses as IPv4 in some steps and as IPv6 in others. */
function checkNotMapped(network: Network): Network {
  return network.first >> 32n === 0xffffn ? unsupported('IPv4-mapped IPv6 addresses are not supported.') : network;
}

function fromBytes(bytes: readonly number[]): bigint {
  return BigInt(`0x${Buffer.from(bytes).toString('hex')}`);
}

function formatAddress(network: Network): string {
  countWork(ADDRESS_WORK_STEPS);
  const hex = checkNotMapped(network).first.toString(16);
  return ipaddr.fromByteArray([...Buffer.from(hex.padStart(network.bits / 4, '0'), 'hex')]).toString();
}

function formatCidr(network: Network): string {
  return `${formatAddress(network)}/${network.prefix}`;
}
