// Guesses, from one AMI's name, how its successors can be found.

const ECS_OPTIMIZED = /^al2023-ami-ecs(?:-(gpu|neuron))?-hvm-.*-(x86_64|arm64)(?:-ebs)?$/;
/** Dates and times, version numbers of three parts or more, and commit hashes. */
const BUILD_MARK =
  /(?<![a-z\d])(?:v?\d+(?:\.\d+){2,}|\d{4}-\d\d(?:-\d\d)?(?:[T _-][\d:.-]*\dZ?)?|\d{6,}(?:T\d+Z?)?|(?=[a-f]*\d)[\da-f]{7,40})(?![a-z\d])/gi;

export interface ImageKeys {
  name?: string;
  parameter?: string;
  owners?: string[];
}

/** `owner` is unset for the account's own AMIs. */
export function guessImageRule(imageName: string, owner: string | undefined): ImageKeys {
  const [optimized, variant, architecture] = ECS_OPTIMIZED.exec(imageName) ?? [];
  if (optimized && owner === 'amazon') {
    const path = [variant, architecture === 'arm64' ? architecture : undefined]
      .flatMap((part) => (part ? [`/${part}`] : []))
      .join('');
    return { parameter: `/aws/service/ecs/optimized-ami/amazon-linux-2023${path}/recommended/image_id` };
  }
  const marked = imageName.replace(BUILD_MARK, '*').replace(/\*(?:[-_. ]\*)+/g, '*');
  const name = marked.includes('*') ? marked : imageName.replace(/(?<=[-_ ]v?)\d[\d.]*$|$/, '*');
  // A name that is all version must not become a rule that takes every AMI.
  return { name: /[a-z]/i.test(name) ? name : `${imageName}*`, owners: owner ? [owner] : undefined };
}
