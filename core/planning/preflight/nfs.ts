// Works out from security group rules whether NFS traffic is allowed.
import ipaddr from 'ipaddr.js';
import type { Permission } from '../../aws/network.ts';

export const NFS_PORT = 2049;

export type Access = 'open' | 'unknown' | 'closed';

/** The other end of a connection. A field is left out if it is not known. */
export interface Peer {
  groupIds?: string[];
  cidr?: string;
}

/** Whether one side's rules let NFS pass to or from every address that the peer may have. */
export function allowsNfs(rules: Permission[], peer: Peer): Access {
  const answers = rules
    .filter(coversNfs)
    .flatMap((rule): Access[] => [
      ...rule.groupIds.map((id) => byGroup(id, peer)),
      ...rule.cidrs.map((cidr) => byRange(cidr, peer)),
      rule.hasOtherPeers ? 'unknown' : 'closed',
    ]);
  return (['open', 'unknown'] as const).find((answer) => answers.includes(answer)) ?? 'closed';
}

/** In a security group rule, protocol `-1` is all traffic and `6` is the number of TCP. */
function coversNfs({ protocol, fromPort = 0, toPort = 65_535 }: Permission): boolean {
  return protocol === '-1' || (['tcp', '6'].includes(protocol) && fromPort <= NFS_PORT && NFS_PORT <= toPort);
}

function byGroup(id: string, { groupIds }: Peer): Access {
  if (!groupIds) return 'unknown';
  return groupIds.includes(id) ? 'open' : 'closed';
}

function byRange(cidr: string, peer: Peer): Access {
  const [range, rangeBits] = ipaddr.IPv4.parseCIDR(cidr);
  if (rangeBits === 0) return 'open';
  if (!peer.cidr) return 'unknown';
  const [subnet, subnetBits] = ipaddr.IPv4.parseCIDR(peer.cidr);
  if (!subnet.match(range, Math.min(rangeBits, subnetBits))) return 'closed';
  // A range that is narrower than the subnet covers only some of the addresses that the peer may get.
  return rangeBits <= subnetBits ? 'open' : 'unknown';
}
