// Figures in words, as core/report/wording.c has them for the terminal and Markdown.

function threeDigits(value: number): string {
  const size = Math.abs(value);
  return value.toFixed(size < 9.995 ? 2 : size < 99.95 ? 1 : 0);
}

const SCALABLE = /^([kMGTP]?)(cycles|B|B\/s|FLOP\/s|FLOPS|ops\/s|items\/s)$/;
const PREFIXES = ["", "k", "M", "G", "T", "P"];

/** The value in the unit that suits its size. */
export function scaled(value: number, unit: string): [number, string] | null {
  const [, prefix = "", bare] = SCALABLE.exec(unit === "bytes" ? "B" : unit) ?? [];
  const names = unit === "ns" ? ["ns", "µs", "ms", "s"] : bare && PREFIXES.map((p) => p + bare);
  value *= 1000 ** PREFIXES.indexOf(prefix);
  if (!names || (unit !== "ns" && Math.abs(value) < 999.5)) return null;
  let step = 0;
  for (; step + 1 < names.length && Math.abs(value) >= 999.5; step++) value /= 1000;
  return [value, names[step] ?? ""];
}

export function valueText(value: number | null, unit: string): string {
  if (value === null) return "";
  const suited = scaled(value, unit);
  return suited
    ? `${threeDigits(suited[0])} ${suited[1]}`
    : `${Number(value.toPrecision(6))} ${unit}`;
}

/** With the digits that tell it from a threshold near 1. */
function factorText(factor: number): string {
  if (factor === Infinity) return "∞";
  return factor.toFixed(factor < 1.0995 ? 3 : factor < 9.995 ? 2 : factor < 99.95 ? 1 : 0);
}

/** Such as "1.96× slower". */
export function changeText(change: number, unit = "ns"): string {
  const factor = change < 0 ? 1 / (1 + change) : 1 + change;
  if (factor < 1.0005) return "1.000×";
  const [worse, better] = /^(ns|cycles)$|\/s$|flops/i.test(unit)
    ? ["slower", "faster"]
    : ["worse", "better"];
  return `${factorText(factor)}× ${change < 0 ? worse : better}`;
}

/** The bounds of the factor that `changeText` gives, so one under 1 lies the other way. */
export function intervalText(change: number, [low, high]: [number, number]): string {
  const bounds = change < 0 ? [1 / (1 + high), 1 / (1 + low)] : [1 + low, 1 + high];
  return bounds.map(factorText).join(" to ");
}

/** A parameter that a tool printed from a float, such as 0.10000000149, as its author wrote it. */
export function paramText(text: string): string {
  return /^-?\d+\.\d*(0{5}|9{5})\d+$/.test(text) && text.length > 9
    ? String(Number(Number(text).toPrecision(7)))
    : text;
}

export function shortCommit(name: string): string {
  return /^[0-9a-f]{40,}$/.test(name) ? name.slice(0, 7) : name;
}

/** The server's messages are clauses. */
export function sentence(message: string): string {
  return (
    message.charAt(0).toUpperCase() + message.slice(1) + (/[.\n]$|\n/.test(message) ? "" : ".")
  );
}

export function countText(count: number, thing: string): string {
  return `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
}

export function agoText(moment: Date): string {
  const minutes = Math.floor((Date.now() - moment.getTime()) / 60000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  if (minutes < 14 * 24 * 60) return `${countText(Math.floor(minutes / 24 / 60), "day")} ago`;
  return moment.toLocaleDateString("en", { dateStyle: "medium" });
}
