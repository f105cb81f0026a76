// Recorded text, made unable to act in each place where the editor would interpret it.

/** Controls but for tab and line feed, line separators, and what reorders text. */
const CONTROLS = /(?![\t\n])[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** For a document. */
export function plain(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(CONTROLS, "\ufffd");
}

export function clip(text: string, most: number): string {
  return text.length <= most
    ? text
    : text
        .slice(0, most - 1)
        .toWellFormed()
        .replace(/\ufffd$/, "")
        .trimEnd() + "…";
}

function flat(text: string, most: number): string {
  return clip(plain(text).replace(/\s+/g, " ").trim(), most);
}

/**
 * One line for a label, a title or a notification. There `$(name)` is an icon and `[text](command:…)` a link, with
 * no escape, so a word joiner, which has no width, goes into each.
 */
export function label(text: string, most = 200): string {
  return flat(text, most).replace(/(?<=[$\]])\(/g, "\u2060(");
}

/** One line of Markdown that shows just this text. With all punctuation escaped, not even a bare address is a link. */
export function markdown(text: string, most = 200): string {
  return flat(text, most).replace(/[!-/:-@[-`{-~]/g, "\\$&");
}
