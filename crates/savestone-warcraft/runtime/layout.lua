-- Defines the memory layout of a compiled schema, and the arrays that contain it.
--
-- The Rust generator parses the integer constants of this file by name, so each must stay on one line with a
-- decimal value. An "address" is an index into `data`, and address 0 means none.
--
-- A "span" is the range of numbers 0 to MAX_NUMBER with a probability hint. It encodes a scalar, the presence
-- of an optional value, the index of a variant, or the length of a list minus its minimum.
--
-- A schema declares the fields of a save code, the text that a player of a Warcraft III map types to restore
-- progress. The generator writes it into `data` and `texts`, which the other files here interpret. A
-- "counted" type has few enough values to be encoded as one number. A "catalog" is the list of names that a
-- CHOICE allows, and a "raw code" is the game's id of such an object type. A "hook" is a callback of the map,
-- which accesses fields through the editor's `udg_` globals. The "classic" format is an older,
-- unauthenticated one with fixed-width fields.

--- The integers of the schema: type descriptors, versions, alphabets, upgrade plans and constant values.
data = newIntegerArray()
--- The strings of the schema: field paths, names and message fragments.
texts = newStringArray()

-- Field offsets in a type descriptor: `data[typeAddress + KIND]` is the kind of the type at `typeAddress`.
KIND = 0
--- The number of distinct values if the type is counted (see `ranking.lua`), otherwise 0.
VALUE_COUNT = 1
--- The largest number of the type's span, as an unsigned integer.
MAX_NUMBER = 2
--- HINT_SMALL, HINT_WINDOW, or 0 for a uniform distribution.
HINT = 3
--- With HINT_WINDOW: the inclusive range of the likely numbers, and the odds (ODDS to 1) of being in it.
WINDOW_FIRST = 4
WINDOW_LAST = 5
ODDS = 6
--- The number of child types: one for each field or variant, or one for a list or an optional type.
CHILD_COUNT = 7
--- The address of an array of CHILD_COUNT type addresses.
CHILD_TYPES = 8
--- For a number, its minimum value times SCALE. For a list, its minimum length.
MINIMUM = 9
--- Span number `n` represents the value `(MINIMUM + n * STEP) / SCALE`. SCALE is a power of ten.
STEP = 10
SCALE = 11
--- For a list, one of the ORDER_ constants. Otherwise 0.
ORDER = 12
--- 1 if the elements of a list must have distinct keys.
IS_UNIQUE = 13
--- The address of one flag for each field of the element, 1 if it is in the key. 0 if the key is the element.
KEY_MASK = 14
--- With ORDER_SET: the address of a type descriptor that has the span of the keys.
KEY_SPAN = 15
--- With ORDER_SET: 1 if the element has fields outside the key.
HAS_NON_KEY_FIELDS = 16
--- In the classic format: the digit count of a scalar, of an absent value or of a list's length.
CLASSIC_WIDTH = 17
--- In the classic format: the stored number that represents span number 0.
CLASSIC_ZERO = 18
--- The index in `texts` of the field path, for error messages.
PATH = 19
--- The index in `texts` of the name of the first entry, field or variant. The other names follow it.
NAMES = 20
--- The address of the raw code of each catalog entry, or of the code point of each allowed character; or 0.
ENTRY_CODES = 21
--- The game property that a scalar is bound to (HERO_TYPE to LUMBER), or 0.
BINDING = 22
--- For a list or its optional element: the ROLE_ constant of the game objects that it contains, or 0.
ROLE = 23
--- The number of the type's `udg_` variable, as `getInteger` and the other accessors take it, or 0.
VARIABLE = 24
--- For an outermost type with no bound field: the address of its value before the save hook runs. Otherwise 0.
DEFAULT = 25
--- For a number: 1 if a save replaces a value that does not fit with the nearest one that does.
IS_CLAMPED = 26
--- The number of integers in a type descriptor.
TYPE_LENGTH = 27

-- Values of KIND. NUMBER to CHARACTER are the scalars, and must be consecutive.
UNIT = 0
NUMBER = 1
FLAG = 2
CHOICE = 3
CHARACTER = 4
OPTIONAL = 5
RECORD = 6
VARIANTS = 7
LIST = 8

-- Values of HINT, for the schema's `small` and `usually` hints.
HINT_SMALL = 1
HINT_WINDOW = 2

-- Values of ORDER. Lists from ORDER_SET upwards are unordered (see "Unordered lists" in docs/code-format.md).
ORDER_SEQUENCE = 0
--- A sequence of characters, which hooks receive as a string.
ORDER_TEXT = 1
--- The elements have distinct keys that map to numbers.
ORDER_SET = 2
--- The elements are of a counted type, and may repeat.
ORDER_MULTISET = 3
--- Any other unordered list.
ORDER_UNRANKED = 4

-- Values of BINDING. The runtime tests ranges of them: hero properties come first, then the properties of items
-- and abilities, then those of the player.
HERO_TYPE = 1
HERO_LEVEL = 2
EXPERIENCE = 3
STRENGTH = 4
AGILITY = 5
INTELLIGENCE = 6
ITEM = 7
CHARGES = 8
ABILITY = 9
ABILITY_LEVEL = 10
GOLD = 11
LUMBER = 12

-- Values of ROLE. ROLE_ABILITIES must be ROLE_ITEMS + 1.
ROLE_HEROES = 1
ROLE_ITEMS = 2
ROLE_ABILITIES = 3

-- Field offsets in a version descriptor.
--- The address of the type of a whole value.
ROOT_TYPE = 0
--- The address of the alphabet, or 0 for the classic format.
ALPHABET = 1
--- The address of the 8 words of the BLAKE3 key, or 0 if the version is classic or no longer accepted.
KEY = 2
--- The number of digits in the authentication tag.
TAG_DIGITS = 3
--- The address of the plan that converts a value of the previous version to this version.
UPGRADE_PLAN = 4
--- The number of integers in a version descriptor.
VERSION_LENGTH = 5

-- Field offsets in an alphabet. Offset 0 contains the radix.
--- For each of the 128 ASCII characters, its digit or -1.
DIGIT_TABLE = 1
--- For each digit, its ASCII character.
CHARACTER_TABLE = 129

-- The opcodes of upgrade plans. A plan is an opcode followed by its operands; address 0 is the identity plan.
--- Operands: an offset and a factor for the span number.
PLAN_RESCALE = 1
--- Operands: for each old span number, the new one, or -1 if the entry was removed.
PLAN_LOOKUP = 2
--- Operand: the plan of a required value that becomes optional.
PLAN_WRAP_OPTIONAL = 3
--- Operand: the plan of the content of an optional value.
PLAN_MAP_OPTIONAL = 4
--- Operands: the field count; then for each field, its old index and a plan, or -1 and a constant's address.
PLAN_MAP_RECORD = 5
--- Operands: for each old variant, its new index and the plan of its payload.
PLAN_MAP_VARIANT = 6
--- Operands: the plan of an element, the minimum length, and the address of the constant that pads the list.
PLAN_MAP_LIST = 7
--- Operands: the span number above which the result is constant, then the factor, offset, modulus (0 for none), origin,
--- divisor and maximum result of a `NumberMap` in `savestone-code`.
PLAN_CONVERT = 8

-- Message ids, which also serve as error codes. Each name is a key of `[warcraft.messages]` in upper case, and
-- `src/messages.rs` has the texts. BAD_CHARACTER to MISTYPED_AT must be consecutive, from least to most specific.
-- EMPTY to MULTIPLE_CODES, the errors in the text of a code, must precede NOT_YOURS. LISTED_SLOT to LISTED_ENTRY must
-- have the order of the purposes in `transfer.lua`.
SAVED = 1
SAVED_FILE = 2
LOADED = 3
EMPTY = 4
TOO_LONG = 5
BAD_CHARACTER = 6
MISTYPED = 7
MISTYPED_AT = 8
SUGGESTION = 9
MISSING_PART = 10
MIXED_PARTS = 11
MULTIPLE_CODES = 12
NOT_YOURS = 13
TOO_NEW = 14
TOO_OLD = 15
ALREADY_LOADED = 16
SAME_GAME = 17
NO_HERO = 18
TOO_MANY_HEROES = 19
UNLISTED = 20
DOES_NOT_FIT = 21
TOO_LARGE = 22
NO_FILE = 23
ALTERED_FILE = 24
BAD_SLOT = 25
BAD_NAME = 26
NO_HOOK = 27
VETOED = 28
DEAD_HERO = 29
INCOMPLETE = 30
NAME_A_SLOT = 31
REDUCED = 32
SKIPPED = 33
CLAMPED = 34
SINGLE_PLAYER = 35
CONFIRM_LOAD = 36
PREVIOUS_HERO_KEPT = 37
DISPLACED = 38
NO_FREE_SLOT = 39
OTHER_REVISION = 40
RESTORED = 41
NO_ENTRY = 42
NO_HISTORY = 43
NO_SAVES = 44
LISTED_SLOT = 45
LISTED_DISPLACED = 46
LISTED_ENTRY = 47
HERO_WITH_LEVEL = 48
HERO_WITH_EXPERIENCE = 49
UNNAMED_SAVE = 50
DAMAGED_SAVE = 51
NAME_A_USED_SLOT = 52

--- Writes the integers `a` to `h` to `data`, starting at `address`. The generated `loadSchema` calls it.
---@param address integer
---@param a integer
---@param b integer
---@param c integer
---@param d integer
---@param e integer
---@param f integer
---@param g integer
---@param h integer
function writeData(address, a, b, c, d, e, f, g, h)
  data[address] = a
  data[address + 1] = b
  data[address + 2] = c
  data[address + 3] = d
  data[address + 4] = e
  data[address + 5] = f
  data[address + 6] = g
  data[address + 7] = h
end
