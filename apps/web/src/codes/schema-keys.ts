// The keys of a schema, by the table that they belong in, each with the text that completion shows.

type Keys = Record<string, string>;

export const ROOT_KEYS: Keys = {
  name: "Identifies the schema",
  secret: "Signs codes; whoever has it can make them",
  old_secrets: "Earlier secrets, whose codes still load",
  shared: "true: no secret, and safe in a link",
  alphabet: "The characters of a code",
  tag_bits: "How hard a code is to forge",
  group: "The number of characters between dashes",
  line_length: "A longer code is split into parts",
  removed: "Fields that earlier versions had",
  oldest_version: "Codes of earlier versions are refused",
  accept_classic: "Whether codes in the classic format load",
};

export const TYPE_KEYS: Keys = {
  range: "A number, such as [1, 10]",
  step: "For decimals, such as 0.25",
  flag: "true: a yes or no",
  choice: "One name from a catalog",
  text: "Text of up to this many characters",
  characters: "The only characters that the text may have",
  list: "Several values of this type",
  length: "The length of the list, such as 6 or [0, 6]",
  unordered: "true: the order is not saved, which is shorter",
  unique: "true: no element is repeated",
  key: "The field that no two elements share",
  fields: "A record of named values",
  variants: "One of several named alternatives",
  type: "One of the types under [types]",
  optional: "true: the value may be absent",
  usually: 'The common values, or "small"; shortens codes',
  odds: "How much more likely the usual values are",
  default: "The value for codes from before this field",
  was: "The name in the last released version",
  convert: "Computes the number from an old one",
};

export const CONVERSION_KEYS: Keys = {
  from_version: "The last released version",
  field: "The old field, if it is another one",
  multiply: "Applied first",
  divide: "Applied second",
  add: "Applied third",
  remainder: "Applied last",
  clamp: "true: a result outside the range becomes its bound",
};

export const CATALOG_ENTRY_KEYS: Keys = {
  name: "The name of the hero or item",
  id: "Its raw code, such as H000",
  was: "Its name in the last released version",
  becomes: "The entry that replaces it in old codes",
  retired: "true: old codes lose it",
};

export const WARCRAFT_KEYS: Keys = {
  heroes: '"owned" or "listed"',
  existing: '"remove" or "keep" the hero at a load',
  appear: '"hero", "start", or a point',
  skip_items: 'Raw codes that a save leaves out, or "unlisted"',
  clamp: "Fields that are cut to their range, or true",
  morphs: "Each alternate form and its base type",
  single_player: '"save" or "refuse"',
  slots: "The number of save slots",
  commands: "Other words for -save and -load",
  "folder": "Where players’ files go",
  not_imported: "Raw codes that importing leaves out",
  namespace: "For a second schema in one map",
  gui: "The variables that your GUI triggers use",
  unknown_code_hook: "true: passes other codes to your old loader",
};
