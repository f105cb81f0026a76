// A session's colour, which is the one that `rgt` gives it in a terminal.

export const SESSION_COLOURS = [
  "#0087ff",
  "#d75fd7",
  "#00af87",
  "#af5fff",
  "#5faf00",
  "#d75f87",
  "#00afd7",
  "#8787ff",
  "#d7875f",
  "#5faf87",
];

export const DOUBT_COLOUR = "#d7af00";

/** An index into `SESSION_COLOURS`. */
export function hue(session: string): number {
  const fnv = Buffer.from(session).reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5);
  return (fnv >>> 8) % SESSION_COLOURS.length;
}
