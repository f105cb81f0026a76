// Keyboard shortcuts. Each part registers its own while it is shown, and `?` lists them.

import { useLayoutEffect, useRef } from "preact/hooks";

/** Values of `KeyboardEvent.key` with spaces between, what they do, and the action. */
export type Binding = [keys: string, meaning: string, act: () => void];

const PAGE = 25;

const registered = new Set<{ current: Binding[] }>();

export function bindings(): Binding[] {
  return [...registered].flatMap((part) => part.current);
}

export function useKeys(own: Binding[]): void {
  const part = useRef(own);
  part.current = own;
  useLayoutEffect(() => {
    registered.add(part);
    return () => void registered.delete(part);
  }, []);
}

/** For a list with one selected row, or with -1 none. */
export function cursorKeys(noun: string, at: number, count: number, select: (row: number) => void): Binding[] {
  const to = (row: number) => () => count > 0 && select(Math.max(0, Math.min(count - 1, row)));
  return [
    ["j ArrowDown", `Next ${noun}`, to(at + 1)],
    ["k ArrowUp", `Previous ${noun}`, to(at - 1)],
    ["PageDown", "A page on", to(at + PAGE)],
    ["PageUp", "A page back", to(at - PAGE)],
    ["g Home", `First ${noun}`, to(0)],
    ["G End", `Last ${noun}`, to(count - 1)],
  ];
}

/** For the rows of such a list that begin something. */
export function landmarkKeys(noun: string, at: number, rows: number[], select: (row: number) => void): Binding[] {
  const to = (row: number | undefined) => row !== undefined && select(row);
  return [
    ["n", `Next ${noun}`, () => to(rows.find((row) => row > at))],
    ["p", `Previous ${noun}`, () => to(rows.findLast((row) => row < at))],
  ];
}

export function dispatchKey(event: KeyboardEvent): void {
  // AltGr, which some layouts need for `[` or `/`, can count as Ctrl and Alt together.
  const isTyped = event.getModifierState("AltGraph") || !(event.ctrlKey || event.metaKey || event.altKey);
  const pressed = isTyped ? event.key : `${event.altKey ? "Alt" : "Ctrl"}+${event.key}`;
  const keptBy = !isTyped ? "dialog" : pressed === "Enter" ? "input, dialog, a, button, summary" : "input, dialog";
  if (event.target instanceof Element && event.target.closest(keptBy)) return;
  const binding = bindings().find(([keys]) => keys.split(" ").includes(pressed));
  if (!binding) return;
  event.preventDefault();
  // After moving by key, Enter is for the selected row and not for what was last clicked.
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  binding[2]();
}
