// Prints the command that a host would start for an unpacked MCPB bundle and a user's settings, or null.
import { readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";

const [extensionPath, settings] = process.argv.slice(2);
const manifest = JSON.parse(readFileSync(join(extensionPath, "manifest.json"), "utf8"));
const userConfig = JSON.parse(settings);
const command = await getMcpConfigForManifest({ manifest, extensionPath, userConfig, systemDirs: {}, pathSeparator: sep });
console.log(JSON.stringify(command ?? null));
