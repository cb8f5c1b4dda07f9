// Works out from a shell command's place in its script whether more commands follow it (`isFollowed`), and whether the
// script tests its exit status (`isTested`). The lint needs both to tell what a failure of the command does.
import type { Statement, SyntaxNode } from 'unbash';
import type { Flow } from './boot.ts';

type Position = Pick<Flow, 'isFollowed' | 'isTested'>;

const isExit = ({ command }: Statement): boolean => command.type === 'Command' && command.name?.value === 'exit';

/** How the position of `child` differs from that of `parent`. */
export function positionOf(parent: SyntaxNode, child: SyntaxNode): Position {
  switch (parent.type) {
    case 'Script':
    case 'CompoundList': {
      const next = parent.commands[parent.commands.indexOf(child as Statement) + 1];
      return next ? { isFollowed: !isExit(next) } : {};
    }
    case 'AndOr':
    case 'Pipeline':
      return child === parent.commands.at(-1) ? {} : { isTested: true };
    case 'If':
    case 'Elif':
    case 'While':
      return child === parent.clause ? { isTested: true, isFollowed: true } : {};
    default:
      return {};
  }
}
