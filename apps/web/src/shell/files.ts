// Reads the user's text files, and starts downloads.

/** The library accepts no larger schema or lock file. */
export const MAX_TEXT_FILE_BYTES = 64 << 20;
const DOWNLOAD_URL_LIFETIME_MS = 60_000;

/** Decodes UTF-8, or UTF-16 with a byte order mark, as Notepad and PowerShell write it. */
export function decodeText(fileName: string, bytes: Uint8Array): string {
  const encodingByMark: Record<string, string> = { "255,254": "utf-16le", "254,255": "utf-16be" };
  try {
    return new TextDecoder(encodingByMark[bytes.subarray(0, 2).join()] ?? "utf-8", { fatal: true }).decode(
      bytes,
    );
  } catch {
    throw new Error(`${fileName} is not text in UTF-8. Save it in that encoding, and open it again.`);
  }
}

export async function readText(file: File): Promise<string> {
  if (file.size > MAX_TEXT_FILE_BYTES) throw new Error(`${file.name} is larger than 64 MiB.`);
  return decodeText(file.name, new Uint8Array(await file.arrayBuffer()));
}

export function downloadFile(fileName: string, contents: BlobPart): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_URL_LIFETIME_MS);
}
