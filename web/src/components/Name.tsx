import type { JSX } from "preact";

/** A benchmark's name. The parameters are quieter, and a long one breaks between its parts. */
export function Name({ name }: { name: string }): JSX.Element {
  const open = name.search(/ ?\[/);
  const breakable = (text: string): (string | JSX.Element)[] =>
    text
      .split(/(?<=[-/,(]|::)/)
      .flatMap((part, index) => (index ? [<wbr key={index} />, part] : [part]));
  return (
    <code class="name">
      {breakable(open > 0 ? name.slice(0, open) : name)}
      {open > 0 && (
        <span class="quiet">
          <wbr />
          {breakable(name.slice(open))}
        </span>
      )}
    </code>
  );
}
