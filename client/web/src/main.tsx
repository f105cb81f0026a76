// Starts the page.

import { render } from "preact";
import { dispatchKey } from "./keys";
import { signIn } from "./server";
import { Shell } from "./shell";
import { applyTheme } from "./theme";

applyTheme();
addEventListener("keydown", dispatchKey);
void signIn().then(() => render(<Shell />, document.body));
