// Makes the README's picture from the Python package's example.

import { launchBrowser, Sandbox } from "../tests/rig";

const browser = await launchBrowser();
const sandbox = new Sandbox();
try {
  sandbox.playExample();
  const page = await browser.newPage({ viewport: { width: 1320, height: 800 }, deviceScaleFactor: 1.5 });
  const { url } = await sandbox.serve("--port", "0");
  await page.goto(url.replace("/sessions/", "/files/bucket.py?line=27"));
  await page.locator(".line .hljs-keyword").first().waitFor();
  await page.locator(".diff-line.marked .hljs-keyword").waitFor();
  await page.screenshot({ path: "../../docs/ui.png" });
} finally {
  await browser.close();
  await sandbox.remove();
}
