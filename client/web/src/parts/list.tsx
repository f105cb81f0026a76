// A list of any length, of which only the rows in sight exist.

import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from "@tanstack/virtual-core";
import type { ComponentChildren } from "preact";
import { useCallback, useLayoutEffect, useMemo, useReducer, useRef, useState } from "preact/hooks";

/** A row to bring into sight. That happens when `reason` changes, and not when rows come and go around it. */
export interface Reveal {
  row: number;
  reason: unknown;
  /** Put it near the top, even if it is in sight. */
  place?: "top";
}

interface Props<Row> {
  rows: readonly Row[];
  /** A typical row's, in pixels. Each is measured when it is shown. */
  height: number;
  label: string;
  class?: string;
  /** For rows that are inserted as well as appended. It must be the same function each time. */
  identify?: (row: Row) => string;
  reveal?: Reveal;
  /** Stay at the end while rows are added there. */
  follow?: boolean;
  onEnd?: () => void;
  /** `isTop` is for the first row that is wholly in sight. */
  children: (row: Row, at: number, isTop: boolean) => ComponentChildren;
}

/** The share of the list that stays above a row put near the top. */
const HEADROOM = 0.28;

/** Scrolling draws only the rows that are new. */
function Drawn<Row>({ draw, row, at, isTop }: { draw: Props<Row>["children"]; row: Row; at: number; isTop: boolean }) {
  return useMemo(() => <>{draw(row, at, isTop)}</>, [draw, row, at, isTop]);
}

export function List<Row>({ rows, height, identify, reveal, follow, onEnd, ...props }: Props<Row>) {
  const scroller = useRef<HTMLDivElement>(null);
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const headroom = () => (reveal?.place === "top" ? HEADROOM * (scroller.current?.clientHeight ?? 0) : 2 * height);
  const options = {
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => height,
    getItemKey: useCallback((at: number) => (rows[at] && identify?.(rows[at])) || at, [rows, identify]),
    overscan: 12,
    paddingEnd: 16,
    scrollPaddingStart: headroom(),
    scrollPaddingEnd: 2 * height,
    observeElementRect,
    observeElementOffset,
    scrollToFn: elementScroll,
    onChange: () => redraw(undefined),
  };
  const [list] = useState(() => new Virtualizer<HTMLDivElement, HTMLDivElement>(options));
  list.setOptions(options);
  useLayoutEffect(() => list._didMount(), [list]);
  useLayoutEffect(() => list._willUpdate());

  // A row can be measured only once it is in the document.
  const measure = useCallback(
    (row: HTMLDivElement | null) => queueMicrotask(() => list.measureElement(row?.isConnected ? row : null)),
    [list],
  );
  const items = list.getVirtualItems();
  const top = items.find((item) => item.start >= (list.scrollOffset ?? 0) - 4)?.index;
  const last = useRef<{ reason?: unknown; count: number; size: number }>({ count: 0, size: 0 });
  // A row put near the top is held there while rows unfold and load, until the person takes over.
  const isHeld = useRef(false);
  const letGo = () => (isHeld.current = false);
  const [box, size] = [scroller.current, list.getTotalSize()];
  const wasAtEnd = !!box && box.scrollTop > 0 && box.scrollHeight - box.scrollTop - box.clientHeight < 24;
  useLayoutEffect(() => {
    const isDue = reveal?.reason !== last.current.reason || (isHeld.current && size !== last.current.size);
    if (reveal && reveal.row >= 0 && reveal.row < rows.length && isDue) {
      last.current.reason = reveal.reason;
      isHeld.current = reveal.place === "top";
      const isNear = items.some((item) => item.index === reveal.row);
      list.setOptions({ ...options, scrollPaddingStart: headroom() });
      list.scrollToIndex(reveal.row, { align: reveal.place === "top" ? "start" : isNear ? "auto" : "center" });
    } else if (follow && wasAtEnd && rows.length > last.current.count) {
      list.scrollToIndex(rows.length - 1, { align: "end" });
    }
    Object.assign(last.current, { count: rows.length, size });
    if (items.at(-1)?.index === rows.length - 1) onEnd?.();
  });

  return (
    <div
      ref={scroller}
      class={`list ${props.class ?? ""}`}
      role="list"
      aria-label={props.label}
      tabIndex={0}
      onWheel={letGo}
      onPointerDown={letGo}
      onKeyDown={letGo}
    >
      <div style={{ height: `${size}px` }}>
        <div style={{ transform: `translateY(${items[0]?.start ?? 0}px)` }}>
          {items.map(({ key, index }) => (
            <div key={key} role="listitem" data-index={index} ref={measure}>
              <Drawn draw={props.children} row={rows[index] as Row} at={index} isTop={index === top} />
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}
