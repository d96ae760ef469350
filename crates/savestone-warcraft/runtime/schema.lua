---@meta
-- Declares the constants and functions that the Rust generator emits for each schema.
--
-- Only the linters read this file. It is not part of a script, and its values are placeholders.
--
-- A "binding" ties a field to game state that the runtime accesses itself, such as gold. A "hook" is a GUI
-- trigger or a Lua function of the map (see `hooks.lua`). The "classic" format is Effane's code format (see
-- `classic.lua`). `data` and `texts` are the arrays of the compiled schema (see `layout.lua`).
--
-- A schema declares the fields of a Warcraft III map's save codes, and a "version" is one release of it. A
-- "catalog" lists the object types that a field allows. A "slot" is a numbered save on a player's disk, and a
-- `udg_` variable is a global of the World Editor.

--- Whether the script uses the `udg_` variables of GUI hooks.
HAS_GUI = false
--- Whether version 1 has the classic format.
HAS_CLASSIC = false
--- Whether codes of a version before the newest are accepted.
HAS_UPGRADES = false
--- Whether a field has no binding, so that a save or a load requires a hook.
NEEDS_HOOKS = false
--- Whether classic codes are still accepted.
READS_CLASSIC = false
--- Whether heroes whose type is not in the catalog are ignored.
ONLY_LISTED_HEROES = false
--- Whether a load keeps the player's existing heroes.
KEEPS_HEROES = false
--- Whether a game with one human player can make codes.
SAVES_IN_SINGLE_PLAYER = false
--- Whether a save omits every item that is not in the catalog.
SKIPS_UNLISTED_ITEMS = false
--- Where a load creates heroes: at the first existing hero, at (APPEAR_X, APPEAR_Y), or else at the start location.
APPEARS_AT_HERO = false
APPEARS_AT_POINT = false
APPEAR_X = 0
APPEAR_Y = 0
--- The inclusive range of accepted versions. Versions are numbered from 1.
NEWEST_VERSION = 0
OLDEST_VERSION = 0
--- The version that added the field for an item's charges.
FIRST_VERSION_WITH_CHARGES = 0
--- The number of characters between dashes, or 0 for no dashes.
GROUP_SIZE = 0
--- The maximum number of characters in a line of a code, including its label and dashes.
LINE_LENGTH = 0
--- The number of save slots of each player.
SLOT_COUNT = 0
--- The directory of this map's files, relative to the game's `CustomMapData`.
SAVE_DIRECTORY = ""
--- Distinguishes the scripts in one map. It names the Lua table, the sync messages and the history files.
NAMESPACE = ""
--- The chat commands, in lower case.
SAVE_COMMAND = ""
LOAD_COMMAND = ""
LIST_COMMAND = ""
RESTORE_COMMAND = ""

-- Addresses in `data`. A "list" is a length followed by that many integers.
--- The version descriptors, in ascending order.
VERSIONS = 0
--- A list of the addresses of the distinct alphabets, newest first.
ALPHABETS = 0
--- A list of the addresses of the classic format's substitution alphabets.
CLASSIC_SETS = 0
--- The classic format's unsubstituted alphabet.
CLASSIC_DIGITS = 0
--- A list of code points. The index of each character of the player's name is added to the classic check digit.
NAME_CHECK = 0
--- A list of the addresses of the newest version's list types.
LIST_TYPES = 0
--- A list with three integers for each `udg_` variable: its type, its default value, and its last array index or 0.
VARIABLE_RESETS = 0
--- A list of the raw codes of the items that a save omits.
SKIPPED_ITEMS = 0
--- Two lists of equal length: the raw codes of alternate hero forms, and those of their base types.
MORPH_FORMS = 0
MORPH_BASE_TYPES = 0
--- Indexed by binding: the address of the type that has the binding, or 0.
BOUND_TYPES = 0
--- Three integers for each message id, as `formatMessage` reads them.
MESSAGES = 0

--- Fills `data` and `texts`.
function loadSchema() end

-- Accessors for the `udg_` variable with the number `variable`. They ignore `index` unless it is an array. The
-- integer accessors also serve Boolean variables, as 0 or 1.
---@type fun(variable: integer, index: integer): integer
getInteger = nil
---@type fun(variable: integer, index: integer): number
getReal = nil
---@type fun(variable: integer, index: integer): string
getString = nil
---@type fun(variable: integer, index: integer, value: integer)
setInteger = nil
---@type fun(variable: integer, index: integer, value: number)
setReal = nil
---@type fun(variable: integer, index: integer, value: string)
setString = nil
