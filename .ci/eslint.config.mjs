// `.ci/run` installs the linter under target/, where a plain import would not find it.
import { createRequire } from "node:module";

const require = createRequire(new URL("../target/node/", import.meta.url));

export default [
  require("@eslint/js").configs.recommended,
  { languageOptions: { globals: require("globals").nodeBuiltin }, rules: { eqeqeq: "error", "prefer-const": "error" } },
];
