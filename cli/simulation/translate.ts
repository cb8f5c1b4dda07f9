import { ACCOUNT, REGION } from '../../simulator/aws/context.ts';

/** The simulator has one account and region, so a snapshot and its fleet file have their own rewritten to those. */
export function intoSimulator<Data>(data: Data, from: { account: string; region: string }): Data {
  const json = JSON.stringify(data, (key, value) =>
    // Base64 could hold the account's digits by chance, and user data has to keep its bytes.
    typeof value === 'string' && key !== 'UserData'
      ? value.replaceAll(from.account, ACCOUNT).replaceAll(from.region, REGION)
      : value,
  );
  return JSON.parse(json);
}
