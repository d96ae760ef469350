-- The end of a Lua script: the global `Savestone` table, Lua hooks, and initialization.
--
-- Hooks and the public functions exchange values as Lua tables, in the shape of their JSON. This file is not
-- compiled to JASS, so it may use all of Lua. It overrides `hasLuaHook`, `runLuaHook`, `runUnknownCodeFunction`
-- and `runCommand`.
--
-- The script gives a Warcraft III map save codes: text, valid for one player name, that encodes a value whose
-- fields a schema declares. A "bound" field is copied to and from the game automatically; a "hook" is a
-- function of the map that handles the others. A "slot" is a numbered save on the player's disk, and a "part"
-- is one line of a long code.
--
-- The other globals come from `runtime/`. `typeAddress` indexes a type descriptor in the array `data`, with
-- field offsets such as KIND, and `texts` has the schema's strings. A "heap value" is an index into the array
-- `heap`, where a node is a child count and the children, or -1 and a scalar's number. A CHOICE is an entry
-- of a "catalog", a list of names. To "record" an error is to set `errorCode`.

---@alias Hook fun(player: player, value: table, heroes: unit[]): string?

---@class Savestone
---@field onSave Hook? Fills in or changes `value`. Returning a string rejects the save with that reason.
---@field onCheck Hook? Runs before a load changes the game. Returning a string rejects the load with that reason.
---@field onLoad Hook? Applies the unbound fields, after the bound ones have been applied.
---@field onUnknownCode (fun(player: player, code: string): boolean|string|table|nil)? Receives a code that is not ours.
local Savestone = {}
--- Whether the map has another script, or another global, with this script's name. This script is then inactive.
local isNameTaken = _G[NAMESPACE] ~= nil
if not isNameTaken then
  _G[NAMESPACE] = Savestone
end

--- Returns the name of the type's catalog entry, field or variant `index`, from 0.
---@param typeAddress integer
---@param index integer
---@return string
local function getName(typeAddress, index)
  return texts[data[typeAddress + NAMES] + index]
end

--- Converts a heap value to a Lua value. An absent optional value becomes nil.
---@param typeAddress integer
---@param value integer
---@return any
local function convertToLua(typeAddress, value)
  local kind = data[typeAddress + KIND]
  if kind == NUMBER then
    if data[typeAddress + SCALE] > 1 then
      return convertToReal(typeAddress, value)
    end
    return convertToScaled(typeAddress, value)
  elseif kind == FLAG then
    return heap[value + 1] == 1
  elseif kind == CHOICE then
    return getName(typeAddress, heap[value + 1])
  elseif data[typeAddress + ORDER] == ORDER_TEXT then
    return convertToText(typeAddress, value)
  elseif kind == OPTIONAL then
    if heap[value] == 0 then
      return nil
    end
    return convertToLua(getChildType(typeAddress, 0), getChild(value, 0))
  elseif kind == VARIANTS then
    local name = getName(typeAddress, heap[getChild(value, 0) + 1])
    local payloadType = getTypeOfChild(typeAddress, value, 1)
    if data[payloadType + KIND] == UNIT then
      return name
    end
    -- A nil payload would give an empty table, which loses the variant's name.
    local payload = convertToLua(payloadType, getChild(value, 1))
    if payload == nil then
      return name
    end
    return { [name] = payload }
  end
  -- Absent elements are nil, so a list of optional elements stores its length in `n`.
  local result = {}
  if kind == LIST and data[getChildType(typeAddress, 0) + KIND] == OPTIONAL then
    result.n = heap[value]
  end
  for index = 0, heap[value] - 1 do
    local key = kind == RECORD and getName(typeAddress, index) or index + 1
    result[key] = convertToLua(getTypeOfChild(typeAddress, value, index), getChild(value, index))
  end
  return result
end

--- Converts a Lua value to a heap value. Records DOES_NOT_FIT if `luaValue` does not have the shape of the type.
---@param typeAddress integer
---@param luaValue any
---@return integer
local function convertFromLua(typeAddress, luaValue)
  local kind = data[typeAddress + KIND]
  local integerValue = math.type(luaValue) and math.tointeger(luaValue)
  if kind == UNIT or (kind == OPTIONAL and luaValue == nil) then
    return allocateNode(0)
  elseif kind == OPTIONAL then
    return allocateOptional(convertFromLua(getChildType(typeAddress, 0), luaValue))
  elseif kind == NUMBER and data[typeAddress + SCALE] > 1 and math.type(luaValue) then
    return convertFromReal(typeAddress, luaValue)
  elseif kind == NUMBER and integerValue then
    return convertFromScaled(typeAddress, integerValue)
  elseif kind == FLAG and type(luaValue) == "boolean" then
    return allocateScalar(boolToInt(luaValue))
  elseif kind == CHOICE and integerValue and data[typeAddress + ENTRY_CODES] > 0 then
    return convertFromRawCode(typeAddress, integerValue)
  elseif kind == CHOICE and type(luaValue) == "string" then
    return allocateScalar(resolveName(typeAddress, luaValue))
  elseif data[typeAddress + ORDER] == ORDER_TEXT and type(luaValue) == "string" then
    return convertFromText(typeAddress, luaValue)
  elseif kind == VARIANTS then
    for variantIndex = 0, data[typeAddress + MAX_NUMBER] do
      local name = getName(typeAddress, variantIndex)
      if luaValue == name then
        return allocateVariant(variantIndex, convertFromLua(getChildType(typeAddress, variantIndex), nil))
      elseif type(luaValue) == "table" and luaValue[name] ~= nil then
        return allocateVariant(variantIndex, convertFromLua(getChildType(typeAddress, variantIndex), luaValue[name]))
      end
    end
  elseif (kind == RECORD or (kind == LIST and data[typeAddress + ORDER] ~= ORDER_TEXT)) and type(luaValue) == "table" then
    local count = data[typeAddress + CHILD_COUNT]
    if kind == LIST then
      -- A list that is too long is cut to one element over the maximum, which `normalizeValue` rejects.
      local maxLength = data[typeAddress + MINIMUM] + data[typeAddress + MAX_NUMBER]
      count = math.max(math.tointeger(luaValue.n) or 0, data[typeAddress + MINIMUM])
      -- Find the last element by index: `#` is unreliable with nil elements, and `pairs` order differs between machines.
      for index = count + 1, maxLength + 1 do
        if luaValue[index] ~= nil then
          count = index
        end
      end
      count = math.min(count, maxLength + 1)
    end
    local value = allocateNode(count)
    for index = 0, count - 1 do
      local key = kind == RECORD and getName(typeAddress, index) or index + 1
      setChild(value, index, convertFromLua(getTypeOfChild(typeAddress, value, index), luaValue[key]))
    end
    return value
  end
  reportRangeError(typeAddress)
  return allocateNode(0)
end

--- The fields of `Savestone`, indexed by stage: ON_SAVE, ON_CHECK, ON_LOAD and ON_UNKNOWN_CODE.
local HOOK_NAMES = { "onSave", "onCheck", "onLoad", "onUnknownCode" }

--- Returns whether the map has set the Lua hook for `stage`.
---@param stage integer
---@return boolean
function hasLuaHook(stage) ---@diagnostic disable-line: duplicate-set-field
  return Savestone[HOOK_NAMES[stage]] ~= nil
end

--- Calls the Lua hook for `stage` with `value` as a table. Records VETOED if it returns a string, except at ON_LOAD.
--- Returns the hook's modified value at ON_SAVE, and otherwise `value`.
---@param stage integer
---@param playerId integer
---@param value integer
---@return integer
function runLuaHook(stage, playerId, value) ---@diagnostic disable-line: duplicate-set-field
  local rootType = getVersionField(NEWEST_VERSION, ROOT_TYPE)
  local luaValue = convertToLua(rootType, value)
  local heroList = table.move(heroes, 0, heroCount - 1, 1, {})
  local rejectionReason = Savestone[HOOK_NAMES[stage]](Player(playerId), luaValue, heroList)
  -- Discard any error left by the hook's own calls to `Savestone.encode` or `Savestone.decode`.
  errorCode = 0
  if stage ~= ON_LOAD and type(rejectionReason) == "string" then
    setError(VETOED, rejectionReason)
  end
  if stage == ON_SAVE then
    return convertFromLua(rootType, luaValue)
  end
  return value
end

--- Calls `onUnknownCode`, which returns true to accept the code, a string to reject it, or a value to load.
---@param playerId integer
---@param code string
---@return integer
function runUnknownCodeFunction(playerId, code) ---@diagnostic disable-line: duplicate-set-field
  local result = Savestone.onUnknownCode and Savestone.onUnknownCode(Player(playerId), code)
  errorCode = 0
  if type(result) == "table" then
    return convertFromLua(getVersionField(NEWEST_VERSION, ROOT_TYPE), result)
  elseif type(result) == "string" then
    setError(VETOED, result)
    return CODE_REJECTED
  end
  return result and CODE_ACCEPTED or CODE_IGNORED
end

local runCommandUnprotected = runCommand

--- Runs a command in protected mode, and displays any Lua error to the player. The game would discard it silently.
---@param action integer
---@param playerId integer
---@param slot integer
---@param text string
function runCommand(action, playerId, slot, text)
  local isSuccess, luaError = pcall(runCommandUnprotected, action, playerId, slot or 0, text or "")
  if not isSuccess then
    isCommandRunning = false
    firstMessageArgument = tostring(luaError)
    showMessage(playerId, VETOED)
  end
end

--- Saves as if `player` had typed `-save`, to `slot` or to the default slot.
---@param player player
---@param slot integer?
function Savestone.save(player, slot)
  runCommand(ACTION_SAVE, GetPlayerId(player), slot or 0, "")
end

--- Loads as if `player` had typed `-load` followed by a code, a slot number or nothing.
---@param player player
---@param codeOrSlot string|integer|nil
function Savestone.load(player, codeOrSlot)
  if type(codeOrSlot) == "string" then
    runCommand(ACTION_LOAD, GetPlayerId(player), 0, codeOrSlot)
  else
    runCommand(ACTION_LOAD, GetPlayerId(player), codeOrSlot or 0, "")
  end
end

--- Like `beginOperation`, but keeps the heap during a command, whose value is still in use while a hook runs.
---@param name string
local function beginApiCall(name)
  errorCode = 0
  if not isCommandRunning then
    heapEnd = 1
  end
  setCurrentName(name)
end

--- Returns the code of `value` for the player called `name`, with one line for each part; or nil and an error message.
--- The code cannot be loaded in this game.
---@param value table
---@param name string
---@return string?, string?
function Savestone.encode(value, name)
  beginApiCall(name)
  checkPlayerCount()
  local previousNoticeCount = noticeCount
  local heapValue = convertFromLua(getVersionField(NEWEST_VERSION, ROOT_TYPE), value)
  noticeCount = previousNoticeCount
  if errorCode == 0 then
    encodeValue(heapValue)
  end
  if errorCode > 0 then
    return nil, formatMessage(errorCode)
  end
  markCodeAsMade()
  return table.concat(formattedLines, "\n", 0, formattedLineCount - 1)
end

--- Returns the value of `code` for the player called `name`. On failure it returns nil, an error message, and the
--- position of the typo, from 1, if that is known.
---@param code string
---@param name string
---@return table?, string?, integer?
function Savestone.decode(code, name)
  beginApiCall(name)
  codePointCount = 0
  typoPosition = 0
  appendCodePoints(code)
  local value = 0
  if errorCode == 0 then
    value = decodeInput()
  end
  if errorCode > 0 then
    return nil, formatMessage(errorCode), typoPosition > 0 and typoPosition or nil
  end
  return convertToLua(getVersionField(NEWEST_VERSION, ROOT_TYPE), value)
end

setUpTables()
-- Unlike JASS, Lua can produce every ASCII character, including control characters and the percent sign.
for byte = 1, 127 do
  byteStrings[byte] = string.char(byte)
end

-- Creating game objects while the script loads causes a desync, so the triggers are created after `InitBlizzard`.
local originalInitBlizzard = InitBlizzard
function _G.InitBlizzard()
  originalInitBlizzard()
  if not isNameTaken then
    setUpTriggers()
    return
  end
  for playerId = 0, MAX_PLAYERS - 1 do
    displayText(playerId, "Savestone: the name " .. NAMESPACE .. " is in use. Give each schema its own `namespace`.")
  end
end
