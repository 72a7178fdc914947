import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { start } from './processes.ts';

/** Firefox talks to nothing but the pages under test. What it does with WebRTC is left as users have it. */
const PREFERENCES = {
  'network.dns.disabled': true,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'browser.shell.checkDefaultBrowser': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  // So that it announces no names on the local network.
  'media.peerconnection.ice.obfuscate_host_addresses': false,
};

/** Shows a page in the Firefox that FIREFOX names, or in firefox-esr, until the test ends. Nothing drives it. */
export function openInFirefox(url: string) {
  const profile = mkdtempSync(join(tmpdir(), 'shapewire-firefox-'));
  onTestFinished(() => rmSync(profile, { recursive: true, force: true, maxRetries: 10 }));
  const lines = Object.entries(PREFERENCES).map(([name, value]) => `user_pref("${name}", ${value});\n`);
  writeFileSync(join(profile, 'user.js'), lines.join(''));
  const program = process.env.FIREFOX?.trim() || 'firefox-esr';
  return start(profile, [program, '--headless', '--no-remote', '--profile', profile, url], { HOME: profile });
}
