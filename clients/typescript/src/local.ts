/** The address and the keys that this machine has, as in local/address.py. A runtime without files has none. */

const runtime: typeof process | undefined = globalThis.process;

export function setting(name: string): string | undefined {
  return runtime?.env?.[name]?.trim() || undefined;
}

export function serviceUrl(given?: string): string {
  const url = (given || setting("MEMORY_URL") || "127.0.0.1:7411").replace(/\/+$/, "");
  return url.includes("://") ? url : `http://${url}`;
}

/** The key that `keys create --save` keeps. */
export function savedKey(url: URL): string | undefined {
  return keyIn("api-key", url);
}

/** What shows a service without keys that its owner is calling. It changes whenever the service starts. */
export function ownerKey(url: URL): string | undefined {
  return keyIn(`owner-key-${url.port || 80}`, url);
}

function keyIn(file: string, url: URL): string | undefined {
  if (!["localhost", "127.0.0.1", "[::1]"].includes(url.hostname)) return undefined;
  try {
    return runtime?.getBuiltinModule("node:fs").readFileSync(`${home()}/${file}`, "utf8").trim() || undefined;
  } catch {
    return undefined;
  }
}

function home(): string {
  const folders: Record<string, string> = {
    win32: setting("LOCALAPPDATA") ?? "~/AppData/Local",
    darwin: "~/Library/Application Support",
  };
  const data = folders[process.platform] ?? setting("XDG_DATA_HOME") ?? "~/.local/share";
  const folder = setting("MEMORY_HOME") ?? `${data}/memory-service`;
  return folder.replace(/^~(?=$|[/\\])/, () => process.getBuiltinModule("node:os").homedir());
}
