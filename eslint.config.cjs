// For the scripts that ship in the binary and in the extension. scripts/check-javascript runs it.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  { ignores: ["page/", "world/"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
  { files: ["page/*.js"], languageOptions: { sourceType: "module", globals: globals.browser } },
  { files: ["world/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
];
