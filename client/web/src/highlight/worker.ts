// Colours text away from the page's thread, so that a long or awkward file never holds up scrolling.

import hljs from "highlight.js/lib/core";
import { ENDINGS, LANGUAGES } from "./languages";

export type Token = [kind: string, text: string];
export interface Job {
  language: string;
  text: string;
}
/** Each line is its tokens as JSON: strings cross between threads much faster than objects do. */
export type Done = string[];

const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };

for (const [name, language] of Object.entries(LANGUAGES)) hljs.registerLanguage(name, language);
for (const [languageName, endings] of Object.entries(ENDINGS)) hljs.registerAliases(endings, { languageName });

/** highlight.js gives only nested spans and escaped text. They are taken apart here, and never become markup. */
function colour({ language, text }: Job): string[] {
  if (!hljs.getLanguage(language)) return [];
  const spans = hljs.highlight(text, { language, ignoreIllegals: true }).value;
  const kinds: string[] = [];
  const lines: Token[][] = [[]];
  for (const [piece, kind] of spans.matchAll(/<span class="([^"]*)">|<\/span>|\n|[^<\n]+/g)) {
    if (kind !== undefined) kinds.push(kind);
    else if (piece === "</span>") kinds.pop();
    else if (piece === "\n") lines.push([]);
    else lines.at(-1)?.push([kinds.at(-1) ?? "", piece.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity)]);
  }
  return lines.map((line) => JSON.stringify(line));
}

addEventListener("message", ({ data }: MessageEvent<Job>) => postMessage(colour(data)));
