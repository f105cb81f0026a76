// Times, counts and ids in few characters.

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
const UNITS = [
  [365 * DAY, "y"],
  [30 * DAY, "mo"],
  [DAY, "d"],
  [HOUR, "h"],
  [MINUTE, "m"],
] as const;

const dated = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const daily = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const timed = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const compacted = new Intl.NumberFormat("en", { notation: "compact" });

export const when = (time: string) => dated.format(new Date(time));
export const day = (time: string) => daily.format(new Date(time));
export const clock = (time: string) => timed.format(new Date(time));
export const compact = (count: number) => compacted.format(count);
export const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const size = (bytes: number) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
export const short = (id: string) => id.slice(0, 8);
/** Enough of a step's id for a link. */
export const stepKey = (id: string) => id.slice(0, 16);
export const oneLine = (text: string) => visible(text.slice(0, 300).replace(/\s+/g, " ").trim());

export function age(time: string): string {
  const elapsed = Date.now() - Date.parse(time);
  const unit = UNITS.find(([length]) => elapsed >= length);
  return unit ? `${Math.floor(elapsed / unit[0])}${unit[1]}` : "now";
}

export const ago = (time: string) => (age(time) === "now" ? "just now" : `${age(time)} ago`);

/** Spells out the characters that hide or reorder text. */
export function visible(text: string): string {
  return text.replace(/[^\P{Cc}\t\n\r]|[\u202a-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0);
    return code < 32 ? String.fromCharCode(0x2400 + code) : `<U+${code.toString(16).toUpperCase().padStart(4, "0")}>`;
  });
}

// eslint-disable-next-line no-control-regex -- a terminal's colours start with ESC
export const uncoloured = (text: string) => text.replace(/\x1b\[[\d;]*[mK]/g, "");

export function classes(...names: (string | false | null | undefined)[]): string {
  return names.filter(Boolean).join(" ");
}
