// The server words its refusals for programs. These are the same for people.

/** The API's fields, by the labels that the forms give them. */
const LABELS: Partial<Record<string, string>> = {
  name: "the name",
  new_name: "the new name",
  repository: "the repository",
  repo: "the forge's repository",
  label: "the label",
  poll: "the time between polls",
  api_url: "the API address",
  url: "the forge's address",
  notify_url: "the address to announce to",
  drift_every: "the time between measurements",
  runner_labels: "the runner labels",
};

export function plainWords(status: number, message: string, isSigningIn: boolean): string {
  if (status === 401)
    return isSigningIn ? "this server knows no such token" : "you are signed out; sign in again";
  if (status === 403 && isSigningIn) return "a runner's token cannot sign in";
  return message.replace(/^(?:forge: )?"?(\w+)"?(?= (?:must|is) )/, (whole, field: string) =>
    Object.hasOwn(LABELS, field) ? (LABELS[field] ?? whole) : whole,
  );
}
