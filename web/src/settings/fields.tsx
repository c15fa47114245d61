// Forms keep their values in the page, and are read when they are sent.
import type { ComponentChildren, InputHTMLAttributes, JSX, TargetedSubmitEvent } from "preact";

interface Props {
  label: string;
  hint?: ComponentChildren;
  name: string;
}

export function TextField({ label, hint, ...input }: Props & InputHTMLAttributes): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <input autocomplete="off" spellcheck={false} {...input} />
      {hint && <small>{hint}</small>}
    </label>
  );
}

/** `choices` maps each value to its title. */
export function ChoiceField({
  label,
  hint,
  name,
  choices,
  chosen,
}: Props & { choices: Record<string, string>; chosen?: string }): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <select name={name} key={chosen}>
        {Object.entries(choices).map(([value, title]) => (
          <option key={value} value={value} selected={value === chosen}>
            {title}
          </option>
        ))}
      </select>
      {hint && <small>{hint}</small>}
    </label>
  );
}

export function SwitchField({ label, hint, name, on }: Props & { on: boolean }): JSX.Element {
  return (
    <label class="field check">
      <input type="checkbox" name={name} defaultChecked={on} />
      <span>{label}</span>
      <small>{hint}</small>
    </label>
  );
}

/** Gives each field's text, or undefined for one that is empty or switched off. */
export function readForm(
  event: TargetedSubmitEvent<HTMLFormElement>,
): (name: string) => string | undefined {
  event.preventDefault();
  const data = new FormData(event.currentTarget);
  return (name) => {
    const value = data.get(name);
    return typeof value === "string" && value.trim() ? value.trim() : undefined;
  };
}
