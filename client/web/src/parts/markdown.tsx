// Markdown as elements made from its tokens. Raw HTML and images stay text, and only web addresses become links.

import { Lexer, type MarkedToken, type Token } from "marked";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { visible } from "../format";
import { Block } from "./code";

const LONGEST = 60_000;

const all = (tokens: Token[]): ComponentChildren => tokens.map((token) => one(token as MarkedToken));

function one(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
      return null;
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "heading":
      return <h4>{all(token.tokens)}</h4>;
    case "blockquote":
      return <blockquote>{all(token.tokens)}</blockquote>;
    case "strong":
      return <strong>{all(token.tokens)}</strong>;
    case "em":
      return <em>{all(token.tokens)}</em>;
    case "del":
      return <del>{all(token.tokens)}</del>;
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      return <Block text={token.text} language={token.lang?.split(" ")[0]} />;
    case "br":
      return <br />;
    case "hr":
      return <hr />;
    case "escape":
      return token.text;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "text":
      return token.tokens ? all(token.tokens) : token.text;
    case "list": {
      const items = token.items.map((item) => <li>{all(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return (
        <table>
          <thead>
            <tr>
              {token.header.map((cell) => (
                <th>{all(cell.tokens)}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {token.rows.map((row) => (
              <tr>
                {row.map((cell) => (
                  <td>{all(cell.tokens)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      );
    case "link":
      if (/^[\w./-]+(#L[\dL-]+)?$/.test(token.href))
        return (
          <span class="reference" title={token.href}>
            {all(token.tokens)}
          </span>
        );
      if (!/^https?:\/\//i.test(token.href)) return token.raw;
      // The address is always shown, so a label cannot pass for another.
      return (
        <>
          {token.text !== token.href && <>{all(token.tokens)} </>}
          <a href={token.href} target="_blank" rel="noopener noreferrer">
            {token.href}
          </a>
        </>
      );
    default:
      return <span class="verbatim">{token.raw}</span>;
  }
}

function parse(text: string): ComponentChildren {
  try {
    if (text.length <= LONGEST) return all(new Lexer({ gfm: true, breaks: true }).lex(text));
  } catch {
    // Nested too deeply to parse.
  }
  return <p class="verbatim">{text}</p>;
}

export function Markdown({ text }: { text: string }) {
  return useMemo(() => <div class="markdown">{parse(visible(text))}</div>, [text]);
}
