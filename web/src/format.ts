// Figures in words, as core/report/wording.c has them for the terminal and Markdown.

function threeDigits(value: number): string {
  const size = Math.abs(value);
  return value.toFixed(size < 9.995 ? 2 : size < 99.95 ? 1 : 0);
}

export function valueText(value: number | null, unit: string): string {
  if (value === null) return "";
  if (unit === "bytes" && value >= 999.5) unit = "B";
  if (["cycles", "B", "B/s", "items/s"].includes(unit) && value >= 999.5) {
    const scale = Math.min(5, Math.floor(Math.log10(value / 0.9995) / 3));
    return `${threeDigits(value / 1000 ** scale)} ${" kMGTP".charAt(scale)}${unit}`;
  }
  if (unit !== "ns") return `${Number(value.toPrecision(6))} ${unit}`;
  for (const name of ["ns", "µs", "ms"]) {
    if (Math.abs(value) < 999.5) return `${threeDigits(value)} ${name}`;
    value /= 1000;
  }
  return `${threeDigits(value)} s`;
}

export function percentText(change: number): string {
  if (Math.abs(change) < 0.0005) return "0.0%";
  if (change === -1) return "-100%";
  return `${change > 0 ? "+" : ""}${Math.max(100 * change, -99.9).toFixed(1)}%`;
}

/** Empty under a factor of 2. */
export function factorText(change: number): string {
  if (change === -1) return "∞ worse";
  const factor = change < 0 ? 1 / (1 + change) : 1 + change;
  if (factor < 2 - 1e-9) return "";
  return `×${factor.toFixed(factor < 9.95 ? 1 : 0)} ${change < 0 ? "slower" : "faster"}`;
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
