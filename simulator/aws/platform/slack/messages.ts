// What Slack takes as a message. https://docs.slack.dev/reference/block-kit/blocks
import { z } from 'zod';

const plainText = (longest: number): z.ZodType =>
  z.looseObject({ type: z.literal('plain_text'), text: z.string().min(1).max(longest) });
const anyText = (longest: number): z.ZodType =>
  z.looseObject({ type: z.enum(['plain_text', 'mrkdwn']), text: z.string().min(1).max(longest) });
const id = z.string().max(255).optional();

const button = z.looseObject({
  type: z.literal('button'),
  text: plainText(75),
  action_id: id,
  value: z.string().max(2000).optional(),
  url: z.string().max(3000).optional(),
  style: z.enum(['primary', 'danger']).optional(),
  confirm: z
    .looseObject({ title: plainText(100), text: anyText(300), confirm: plainText(30), deny: plainText(30) })
    .optional(),
});

const buttons = z
  .array(button)
  .min(1)
  .max(25)
  .refine((all) => areDistinct(all.map((each) => each.action_id)), 'action_id must be unique in a block');

const block = z.discriminatedUnion('type', [
  z.looseObject({ type: z.literal('header'), block_id: id, text: plainText(150) }),
  z.looseObject({ type: z.literal('divider'), block_id: id }),
  z.looseObject({ type: z.literal('context'), block_id: id, elements: z.array(anyText(3000)).min(1).max(10) }),
  z.looseObject({ type: z.literal('actions'), block_id: id, elements: buttons }),
  z.looseObject({ type: z.literal('rich_text'), block_id: id, elements: z.array(z.looseObject({})).min(1) }),
  z
    .looseObject({
      type: z.literal('section'),
      block_id: id,
      text: anyText(3000).optional(),
      fields: z.array(anyText(2000)).min(1).max(10).optional(),
      accessory: button.optional(),
    })
    .refine(({ text, fields }) => text !== undefined || fields !== undefined, 'a section needs text or fields'),
]);

const blockList = z
  .array(block)
  .max(50)
  .refine((all) => areDistinct(all.map((each) => each.block_id)), 'block_id must be unique in a message');

function areDistinct(ids: (string | undefined)[]): boolean {
  const given = ids.filter((each) => each !== undefined);
  return new Set(given).size === given.length;
}

export interface SlackError {
  error: string;
  errors?: string[];
}

export function contentProblem(
  { text, blocks = [] }: Record<string, unknown>,
  longestText: number,
): SlackError | undefined {
  const { data, error } = blockList.safeParse(blocks);
  if (error)
    return {
      error: 'invalid_blocks',
      errors: error.issues.map((issue) => `${issue.message} [${issue.path.join('/')}]`),
    };
  if (!text && data.length === 0) return { error: 'no_text' };
  return String(text ?? '').length > longestText ? { error: 'msg_too_long' } : undefined;
}
