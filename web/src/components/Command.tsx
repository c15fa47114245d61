import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";

/** Text to copy. */
export function Command({ text }: { text: string }): JSX.Element {
  const [label, setLabel] = useState("Copy");
  const shown = useRef<HTMLPreElement>(null);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      setLabel("Copied");
    } catch {
      // Over plain HTTP there is no clipboard.
      if (shown.current) getSelection()?.selectAllChildren(shown.current);
      setLabel("Selected");
    }
    setTimeout(setLabel, 2000, "Copy");
  };
  return (
    <div class="command">
      <pre ref={shown}>{text}</pre>
      <button type="button" onClick={() => void copy()} aria-live="polite">
        {label}
      </button>
    </div>
  );
}
