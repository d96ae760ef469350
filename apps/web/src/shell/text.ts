// Formats numbers and errors for display.

const LOCALE = "en";

export function formatCount(count: number, singular: string, plural = `${singular}s`): string {
  return `${count.toLocaleString(LOCALE)} ${count === 1 ? singular : plural}`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return formatCount(bytes, "byte");
  const [size, unit] = bytes < 1e6 ? [bytes / 1e3, "kB"] : [bytes / 1e6, "MB"];
  return `${size.toLocaleString(LOCALE, { maximumFractionDigits: 1 })} ${unit}`;
}

export function formatDate(date: Date | number): string {
  return new Date(date).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Turns a message of the library into a sentence, unless it starts with a name that is case-sensitive. */
export function formatSentence(message: string): string {
  const startsWithWord = /^(this|you|the|there|these|a|an|it|character|part|version|expected|to|slots) /.test(
    message,
  );
  const text = startsWithWord ? message.charAt(0).toUpperCase() + message.slice(1) : message;
  return (/[.?!]$/.test(text) ? text : `${text}.`).replace(/`([^`]+)`/g, "“$1”");
}
