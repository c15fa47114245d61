import "./styles/base.css";
import "./styles/components.css";
import { render } from "preact";
import { followLinks } from "./router";
import { App } from "./shell/App";
import { applyTheme } from "./shell/theme";

if (/.\/$/.test(location.pathname))
  history.replaceState(null, "", location.href.replace(/\/+(?=[?#]|$)/, ""));
applyTheme();
document.addEventListener("click", followLinks);
const root = document.getElementById("app");
if (root) render(<App />, root);
