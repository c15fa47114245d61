import type { ComponentChildren, JSX } from "preact";

/** Stands where there is nothing yet, and says what would put something there. */
export function Empty({
  title,
  children,
}: {
  title: string;
  children?: ComponentChildren;
}): JSX.Element {
  return (
    <div class="card empty">
      <h2>{title}</h2>
      {children && <div>{children}</div>}
    </div>
  );
}
