import assert from "node:assert/strict";
import { test } from "node:test";

import { score } from "./score.ts";

test("score", () => {
  const got = score([5, 3, 0, 4, 2, 0, 6]);
  assert.equal(got, 25);
});
