// Converts between the value of a code and the state of the form, in which a number is the text that was typed.

import type { CodeValue } from "savestone/codes";
import type { Field, FieldType } from "savestone/schemas";

export function getProperty(value: CodeValue | undefined, name: string): CodeValue | undefined {
  const isRecord = typeof value === "object" && value !== null && !Array.isArray(value);
  return isRecord && Object.hasOwn(value, name) ? value[name] : undefined;
}

/** Returns the variant that `value` is, or else the first one. A variant is its name, or `{name: payload}`. */
export function findVariant(variants: Field[], value: CodeValue | undefined): Field | undefined {
  return variants.find(({ name }) => name === value || getProperty(value, name) !== undefined) ?? variants[0];
}

type ConvertNumber = (value: CodeValue | undefined, initialValue: string) => CodeValue;

/** Returns a value of `type` that keeps each part of `value` that has the right shape. */
function fitValue(type: FieldType, value: CodeValue | undefined, convertNumber: ConvertNumber): CodeValue {
  const fitField = ({ name, type }: Field) => [name, fitValue(type, getProperty(value, name), convertNumber)];
  switch (type.kind) {
    case "unit":
      return null;
    case "flag":
      return value === true;
    case "text":
      return typeof value === "string" ? value : "";
    case "choice":
      return typeof value === "string" && type.entries.includes(value) ? value : (type.entries[0] ?? "");
    case "number":
      return convertNumber(value, type.initialValue);
    case "optional":
      return value === undefined || value === null ? null : fitValue(type.innerType, value, convertNumber);
    case "record":
      return Object.fromEntries(type.fields.map(fitField));
    case "variants": {
      const variant = findVariant(type.fields, value);
      return !variant || variant.type.kind === "unit"
        ? (variant?.name ?? "")
        : Object.fromEntries([fitField(variant)]);
    }
    case "list": {
      const elements = Array.isArray(value) ? value : [];
      const length = Math.min(Math.max(elements.length, type.minLength), type.maxLength);
      return Array.from({ length }, (_, index) => fitValue(type.elementType, elements[index], convertNumber));
    }
  }
}

/** Returns the state of a form for `value`, which may be decoded, absent, or the state for an earlier type. */
export function toFormValue(type: FieldType, value?: CodeValue): CodeValue {
  return fitValue(type, value, (number, initialValue) =>
    ["string", "number", "bigint"].includes(typeof number) ? String(number) : initialValue,
  );
}

/** Returns the value to encode. Text that is not a number stays text, so that the encoder names its field. */
export function toCodeValue(type: FieldType, formValue: CodeValue): CodeValue {
  return fitValue(type, formValue, (typed) => {
    const text = String(typed).trim();
    if (/^[+-]?\d{1,19}$/.test(text) || /^\d{20}$/.test(text)) return BigInt(text);
    return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : text;
  });
}
