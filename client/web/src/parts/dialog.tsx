// A modal box, and the list of keys that is shown in one.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { bindings } from "../keys";

export function Dialog({ label, close, children }: { label: string; close: () => void; children: ComponentChildren }) {
  const box = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => box.current?.showModal(), []);
  return (
    <dialog ref={box} aria-label={label} onClose={close} onClick={(event) => event.target === box.current && close()}>
      {children}
    </dialog>
  );
}

const SYMBOLS: Record<string, string> = { ArrowDown: "↓", ArrowUp: "↑", PageDown: "PgDn", PageUp: "PgUp" };

export function Help({ close }: { close: () => void }) {
  return (
    <Dialog label="Keys" close={close}>
      <div class="help" tabIndex={-1} autofocus>
        <h3>Keys</h3>
        <dl>
          {bindings().map(([keys, meaning]) => (
            <div>
              <dt>
                {keys.split(" ").map((key) => (
                  <kbd>{SYMBOLS[key] ?? key}</kbd>
                ))}
              </dt>
              <dd>{meaning}</dd>
            </div>
          ))}
        </dl>
        <a class="faint" href="/licences.txt" target="_blank">
          Licences of the libraries in this page
        </a>
      </div>
    </Dialog>
  );
}
