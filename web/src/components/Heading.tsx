import type { ComponentChildren, JSX } from "preact";
import { useTitle } from "../router";

interface Props {
  /** It is the window's title too. */
  title: string;
  below?: ComponentChildren;
  /** Buttons and the like, on the right. */
  children?: ComponentChildren;
}

/** The top of a page. */
export function Heading({ title, below, children }: Props): JSX.Element {
  useTitle(title);
  return (
    <div class="heading">
      <div>
        <h1>{title}</h1>
        {below && <div class="quiet">{below}</div>}
      </div>
      {children && <div class="row">{children}</div>}
    </div>
  );
}
