// The page in headless Chromium, against the real programs.

import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import type { Locator, Page } from "playwright-core";
import { launchBrowser, Sandbox, type Served } from "./rig";

const browser = await launchBrowser();
after(() => browser.close());

interface Stage {
  page: Page;
  sandbox: Sandbox;
  served: Served;
  visit: (place: string) => Promise<unknown>;
}

/** Each test also fails on an exception, a dialog, a breach of the content policy or a request to another origin. */
function scene(name: string, play: (stage: Stage) => Promise<void>): void {
  test(name, async () => {
    const sandbox = new Sandbox();
    const context = await browser.newContext({ viewport: { width: 1280, height: 720 } });
    try {
      const [page, served] = [await context.newPage(), await sandbox.serve("--port", "0")];
      const faults: string[] = [];
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("dialog", (dialog) => faults.push(dialog.message()));
      page.on(
        "console",
        (said) => said.type() === "error" && !said.text().startsWith("Failed to load") && faults.push(said.text()),
      );
      await context.route(
        (url) => url.origin !== served.origin,
        (route) => (faults.push(route.request().url()), route.abort()),
      );
      await page.goto(served.url);
      await page.getByText("All sessions").waitFor();
      assert.equal(page.url(), served.link);
      await play({ page, sandbox, served, visit: (place) => page.goto(served.link.replace("sessions/", place)) });
      assert.deepEqual(faults, []);
    } finally {
      await context.close();
      await sandbox.remove();
    }
  });
}

const shows = (page: Page, selector: string, hasText: string | RegExp) =>
  page.locator(selector, { hasText }).first().waitFor();

async function comesIntoSight(locator: Locator): Promise<void> {
  const isOnTop = (element: Element) => {
    const { left, top } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(left + 8, top + 8));
  };
  const deadline = Date.now() + 30_000;
  while (!(await locator.evaluate(isOnTop))) assert.ok(Date.now() < deadline, `${locator} stayed out of sight`);
}

scene("a search marks its words as text, follows the record, and leads to the step", async ({ page, sandbox }) => {
  sandbox.send("one", { type: "prompt", text: "🦀 <img src=x onerror=alert(1)> feed the wombat" });
  await page.keyboard.press("q");
  await page.locator(".search input:focus").waitFor();
  await page.keyboard.type("wombat");
  await shows(page, ".found mark", /^wombat$/);
  await shows(page, ".found", "<img src=x");
  sandbox.callToWrite("one", "zoo.py", "feed(wombat, grass, daily=True)\n");
  await shows(page, ".found", "zoo.py:1");
  await page.getByRole("button", { name: "Similar code" }).click();
  await page.getByRole("textbox").fill("feed( wombat,grass, daily = False )");
  await shows(page, ".found .tag", /^\d\d%$/);
  await page.keyboard.press("ArrowDown");
  await page.locator(".found.selected").waitFor();
  await page.keyboard.press("Enter");
  await shows(page, ".diff-line", "daily=True");
});

scene("a click on a line shows the call that wrote it, and the link outlives the server", async ({ page, sandbox }) => {
  sandbox.playExample();
  await page.keyboard.press("?");
  await shows(page, "dialog", "All projects");
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });
  await page.keyboard.press("/");
  await page.locator("dialog input:focus").waitFor();
  await page.keyboard.type("bckt");
  await shows(page, ".finder .selected", /^bucket\.py/);
  await page.keyboard.press("Enter");
  await page.locator(".line", { hasText: "now = time.monotonic()" }).click();
  await shows(page, ".asked", "Clients were locked out");
  await comesIntoSight(page.locator(".entry.selected .marked", { hasText: "now = time.monotonic()" }));
  await shows(page, ".line .hljs-keyword", "class");

  const link = page.url();
  await sandbox.stopServing();
  await shows(page, "[role=alert]", "rgt ui is not running");
  const again = await sandbox.serve();
  await shows(page, "[role=alert]", "from an earlier run");
  const other = await page.context().newPage();
  await other.goto(again.url);
  await page.getByRole("alert").waitFor({ state: "detached" });
  await other.goto(link);
  await shows(other, ".asked", "Clients were locked out");
  await other.locator(".line", { hasText: "raise ValueError" }).click();
  await shows(other, ".story h2", "Changed outside any call");
});

scene("the address that `why --web` gives a browser lets it in, at that line", async ({ page, sandbox }) => {
  sandbox.playExample();
  await page.evaluate(() => localStorage.clear());
  await page.goto(await sandbox.browsed("why", "--web", "bucket.py:3"));
  await shows(page, ".line.selected", "import math");
  await shows(page, ".asked", "Tell refused clients");
  assert.match(page.url(), /^[^?]*#.*files\/bucket\.py\?line=3$/);
});

scene("keys lead from the timeline to a diff, a conversation and the overview", async ({ page, sandbox }) => {
  sandbox.playExample();
  await shows(page, ".session", "Tell refused clients");
  await shows(page, ".step-row .tag", "tester");
  await page.locator(".rails .subagent.branch").waitFor({ state: "attached" });
  await page.keyboard.press("j");
  await shows(page, ".step-row.selected", "test_bucket.py");
  await page.keyboard.press("j");
  await shows(page, ".step-row.selected", "Edit");
  await page.keyboard.press("Enter");
  await shows(page, ".diff-line.added", "import math");
  await page.keyboard.press("c");
  await shows(page, ".entry.selected .added", "import math");
  assert.equal(await page.locator(".unfolded").count(), 1);
  await page.getByRole("button", { name: "Thinking" }).click();
  await shows(page, ".thinking .unfolded", "Rounding down");
  await page.keyboard.press("o");
  await shows(page, ".project", "3 sessions");
});

scene("a subagent's line unfolds its part of the conversation", async ({ page, sandbox, visit }) => {
  sandbox.playExample();
  await visit("files/test_bucket.py?line=3");
  await comesIntoSight(page.locator(".entry.nested.selected", { hasText: "test_bucket.py" }));
});

scene("it follows the record, says once that the daemon is away, and recovers", async ({ page, sandbox, visit }) => {
  sandbox.send("s", { type: "prompt", text: "Count." });
  sandbox.callToWrite("s", "a.txt", "one\n");
  await shows(page, ".step-row", "a.txt");
  await visit("files/a.txt");
  await shows(page, ".line", "one");
  sandbox.rgt("daemon", "stop");
  await shows(page, "[role=alert]", "The daemon is not running");
  assert.equal(await page.getByText("not running").count(), 1);
  sandbox.callToWrite("s", "a.txt", "one\ntwo\n");
  await shows(page, ".line", "two");
  await page.getByRole("alert").waitFor({ state: "detached" });
});

scene("recorded text stays text", async ({ page, sandbox, visit }) => {
  const markup = `<script>alert(1)</script><img src=x onerror=alert(2)>`;
  const links = [
    "![i](/pixel.png)",
    "[c](command:workbench.action.quit)",
    "[j](javascript:alert(3))",
    "<JaVaScRiPt:alert(4)>",
  ];
  const text = `${markup}\n\n${links.join("\n\n")}\n\n[docs](https://docs.invalid/page)`;
  const path = `<img src=x onerror=alert(5)> "#?%&.html`;
  for (const type of ["prompt", "thinking", "reply"]) sandbox.send("s", { type, text });
  sandbox.callToWrite("s", path, `${markup}\n`, text);
  const isInert = async () => {
    assert.equal(await page.locator("main :is(script, img, iframe, [onerror])").count(), 0);
    const targets = await page
      .locator("main a[href]")
      .evaluateAll((links) => links.map((link) => link.getAttribute("href")));
    assert.deepEqual(
      targets.filter((target) => !target?.startsWith("#/") && target !== "https://docs.invalid/page"),
      [],
    );
  };
  await shows(page, ".prompt-row", markup);
  await isInert();
  await page.locator(".step-row").click();
  await page.getByText("Input and result").click();
  for (const part of [".prompt", ".markdown", ".diff-line", ".output"]) await shows(page, part, markup);
  for (const link of links) await shows(page, ".markdown", link);
  await isInert();
  await page.locator(".diff-file").getByText(path).click();
  await shows(page, ".line .hljs-name", "script");
  for (const part of [".line code", ".asked", ".entry.assistant"]) await shows(page, part, markup);
  await isInert();
  await visit("files/");
  await shows(page, ".finder", path);
  await isInert();
});

scene("20,000 lines and 10,000 messages keep few rows in the document", async ({ page, sandbox, visit }) => {
  const time = (at: number) => new Date(Date.now() - 1e8 + at * 1000).toISOString();
  const said = (at: number) => ({
    type: at % 10 ? "reply" : "prompt",
    id: `m${at}`,
    time: time(at),
    text: `Message ${at}. ${"Words. ".repeat(at % 70)}`,
  });
  sandbox.import(
    "long",
    Array.from({ length: 10_000 }, (_, at) => said(at)),
  );
  sandbox.send("long", { type: "prompt", text: "Write many lines." });
  sandbox.callToWrite(
    "long",
    "big.js",
    Array.from({ length: 20_000 }, (_, at) => `const v${at + 1} = ${at};\n`).join(""),
  );
  await visit("files/big.js?line=15000");
  await comesIntoSight(page.locator(".line.selected", { hasText: "v15000" }));
  await comesIntoSight(page.locator(".entry.selected .marked", { hasText: "v15000" }));
  await page.keyboard.press("G");
  await comesIntoSight(page.locator(".line.selected", { hasText: "v20000" }));
  await shows(page, ".line.selected .hljs-keyword", "const");
  assert.ok((await page.getByRole("listitem").count()) < 150);
  await visit("conversation/long?message=7003");
  await comesIntoSight(page.locator(".entry.selected", { hasText: "Message 7003." }));
  await page.keyboard.press("Control+f");
  await page.getByLabel("Find text").fill("message 4321.");
  await comesIntoSight(page.locator(".entry.selected", { hasText: "Message 4321." }));
  await page.keyboard.press("Escape");
  await page.getByLabel("Find text").waitFor({ state: "detached" });
  await page.keyboard.press("g");
  await comesIntoSight(page.locator(".entry.selected", { hasText: "Message 0." }));
  assert.ok((await page.getByRole("listitem").count()) < 150);
});

scene("statistics follow the record, and a folder's row narrows them", async ({ page, sandbox, visit }) => {
  sandbox.callToWrite("one", "top.txt", "first line\nsecond line\n");
  await visit("stats/");
  await shows(page, ".tiles", "2 lines written");
  sandbox.write("top.txt", "first line\n");
  await shows(page, ".legend", "1 by people");
  mkdirSync(join(sandbox.work, "<b>"));
  sandbox.callToWrite("two", "<b>/inner.txt", "third line\n");
  await page.getByRole("link", { name: "<b>" }).click();
  await shows(page, ".tiles", "100% still alive");
});

scene("the audit shows a sensitive file as text, and leads to its step", async ({ page, sandbox, visit }) => {
  await visit("audit/");
  await page.getByText("Nothing to report").waitFor();
  sandbox.callToWrite("one", "<img src=x>.pem", "key\n");
  await page.getByRole("link", { name: "wrote <img src=x>.pem" }).click();
  await page.waitForURL(/\/step\//);
});
