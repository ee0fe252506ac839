// Numbers as text, as `wording.py` writes them.

const NO_VALUE = "–";
const grouped = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

/** Like toFixed, which rounds an exact half away from zero, but to the even digit as Python does. */
function fixed(value, decimals) {
  const long = value.toFixed(decimals + 40), kept = long.slice(0, -40).replace(/\.$/, "");
  return /^50*$/.test(long.slice(-40)) && /[02468]$/.test(kept) ? kept : value.toFixed(decimals);
}

function significant(value, digits = 3) {
  if (value === null || Number.isNaN(value)) return NO_VALUE;
  if (!Number.isFinite(value)) return value > 0 ? "inf" : "-inf";
  if (value === 0) return "0";
  const [mantissa, power] = value.toExponential(digits - 1).split("e");
  return power >= -3 && power < 9 ? fixed(value, Math.max(0, digits - 1 - power)) : `${mantissa}e${+power}`;
}

/** A whole number stays whole. Any other gets the digits that it takes to differ from `rival`. */
function scoreText(value, rival = null) {
  if (Number.isInteger(value) && Math.abs(value) < 1e9) return String(value);
  let digits = 3;
  while (digits < 12 && value !== rival && significant(value, digits) === significant(rival, digits)) digits++;
  return significant(value, digits);
}
