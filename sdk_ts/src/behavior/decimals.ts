/** Exact arithmetic on numbers as they are written: 0.07 is a multiple of 0.01. */

type Decimal = readonly [digits: bigint, exponent: number];

export function isMultiple(value: number, step: number): boolean {
  const [[whole = 0n, part = 1n]] = aligned([value, step]);
  return whole % part === 0n;
}

/** The least common multiple, as digits and a power of ten. */
export function commonMultiple(steps: readonly number[]): Decimal {
  const [digits, exponent] = aligned(steps);
  return [digits.reduce((multiple, each) => (multiple / divisor(multiple, each)) * each), exponent];
}

function aligned(values: readonly number[]): [bigint[], number] {
  const decimals = values.map(decimal);
  const lowest = Math.min(...decimals.map(([, exponent]) => exponent));
  return [decimals.map(([digits, exponent]) => digits * 10n ** BigInt(exponent - lowest)), lowest];
}

function decimal(value: number): Decimal {
  const [mantissa = "", exponent = "0"] = String(value).split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  return [BigInt(whole + fraction), Number(exponent) - fraction.length];
}

function divisor(left: bigint, right: bigint): bigint {
  return right === 0n ? left : divisor(right, left % right);
}
