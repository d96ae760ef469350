// The form for the value of a code, generated from the types of its schema.

import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import type { CodeValue } from "savestone/codes";
import type { FieldType } from "savestone/schemas";
import { Combobox } from "../components/combobox.tsx";
import { findVariant, getProperty, toFormValue } from "./form-values.ts";

/** A longer catalog gets a search field instead of a drop-down list. */
const MAX_SELECT_LENGTH = 12;

interface Properties<Kind extends FieldType["kind"] = FieldType["kind"]> {
  label: string;
  type: Extract<FieldType, { kind: Kind }>;
  /** It has the shape of `type`: see `toFormValue`. */
  value: CodeValue;
  onChange: (value: CodeValue) => void;
}

function Row({
  label,
  hint,
  renderInput,
}: {
  label: string;
  hint?: string;
  renderInput: (id: string) => ComponentChildren;
}) {
  const id = useId();
  return (
    <div class="form-row">
      <label for={id}>{label}</label>
      {renderInput(id)}
      {hint && <span class="hint">{hint}</span>}
    </div>
  );
}

function Group({ label, children }: { label: string; children: ComponentChildren }) {
  if (!label) return <div class="form-rows">{children}</div>;
  return (
    <fieldset class="form-rows">
      <legend>{label}</legend>
      {children}
    </fieldset>
  );
}

function NameInput({
  label,
  names,
  value,
  onChange,
}: {
  label: string;
  names: string[];
  value: string;
  onChange: (name: string) => void;
}) {
  const renderInput = (id: string) =>
    names.length > MAX_SELECT_LENGTH ? (
      <Combobox id={id} options={names} value={value} onChange={onChange} />
    ) : (
      <select id={id} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {names.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    );
  return <Row label={label} renderInput={renderInput} />;
}

function Checkbox({
  label,
  isChecked,
  onChange,
}: {
  label: string;
  isChecked: boolean;
  onChange: (isChecked: boolean) => void;
}) {
  const renderInput = (id: string) => (
    <input
      id={id}
      type="checkbox"
      checked={isChecked}
      onChange={(event) => onChange(event.currentTarget.checked)}
    />
  );
  return <Row label={label} renderInput={renderInput} />;
}

function OptionalInput({ label, type, value, onChange }: Properties<"optional">) {
  const setPresence = (isPresent: boolean) => onChange(isPresent ? toFormValue(type.innerType) : null);
  return (
    <>
      <Checkbox label={label} isChecked={value !== null} onChange={setPresence} />
      {value !== null && (
        <div class="nested">
          <ValueForm
            label={type.innerType.kind === "record" ? "" : `${label} value`}
            type={type.innerType}
            value={value}
            onChange={onChange}
          />
        </div>
      )}
    </>
  );
}

function VariantInput({ label, type, value, onChange }: Properties<"variants">) {
  const variant = findVariant(type.fields, value);
  if (!variant) return null;
  const names = type.fields.map((field) => field.name);
  return (
    <>
      <NameInput
        label={label}
        names={names}
        value={variant.name}
        onChange={(name) => onChange(toFormValue(type, name))}
      />
      <div class="nested">
        <ValueForm
          label={variant.name}
          type={variant.type}
          value={getProperty(value, variant.name) ?? null}
          onChange={(payload) => onChange({ [variant.name]: payload })}
        />
      </div>
    </>
  );
}

function ListInput({ label, type, value, onChange }: Properties<"list">) {
  const elements = Array.isArray(value) ? value : [];
  return (
    <Group label={label}>
      {elements.map((element, index) => (
        <div key={index} class="list-element">
          <div class="form-rows">
            <ValueForm
              label={`${label} ${index + 1}`}
              type={type.elementType}
              value={element}
              onChange={(changed) => onChange(elements.with(index, changed))}
            />
          </div>
          {elements.length > type.minLength && (
            <button
              type="button"
              class="quiet"
              aria-label={`Remove ${label} ${index + 1}`}
              onClick={() => onChange(elements.toSpliced(index, 1))}
            >
              ✕
            </button>
          )}
        </div>
      ))}
      {elements.length < type.maxLength && (
        <div class="buttons">
          <button type="button" onClick={() => onChange([...elements, toFormValue(type.elementType)])}>
            Add to {label}
          </button>
        </div>
      )}
    </Group>
  );
}

export function ValueForm({ label, type, value, onChange }: Properties) {
  const common = { label, value, onChange };
  const renderTextInput = (id: string) => (
    <input
      id={id}
      value={String(value)}
      autocomplete="off"
      spellcheck={false}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
  switch (type.kind) {
    case "unit":
      return null;
    case "flag":
      return <Checkbox label={label} isChecked={value === true} onChange={onChange} />;
    case "text":
      return <Row label={label} hint={`up to ${type.maxLength} characters`} renderInput={renderTextInput} />;
    case "number":
      return (
        <Row
          label={label}
          hint={`${type.min} to ${type.max}${type.step === "1" ? "" : `, by ${type.step}`}`}
          renderInput={renderTextInput}
        />
      );
    case "choice":
      return <NameInput label={label} names={type.entries} value={String(value)} onChange={onChange} />;
    case "optional":
      return <OptionalInput {...common} type={type} />;
    case "variants":
      return <VariantInput {...common} type={type} />;
    case "list":
      return <ListInput {...common} type={type} />;
    case "record":
      return (
        <Group label={label}>
          {type.fields.map(({ name, type }) => (
            <ValueForm
              key={name}
              label={name}
              type={type}
              value={getProperty(value, name) ?? null}
              onChange={(changed) => onChange({ ...(value as Record<string, CodeValue>), [name]: changed })}
            />
          ))}
        </Group>
      );
  }
}
