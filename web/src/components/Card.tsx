import type { ComponentChildren, JSX } from "preact";

interface Props {
  title: string;
  /** On the right of the title. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

/** A titled part of a page. What is neither a list nor a table wants the class `padded`. */
export function Card({ title, aside, children }: Props): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}
