-- Runs the map's hooks: GUI triggers, which access a value through `udg_` variables, and Lua functions.
--
-- The variable of a field inside a list is an array indexed from 1. For nested lists, the elements of all inner
-- lists are concatenated in that array.
--
-- A hook is a callback of a Warcraft III map. `runHooks` is called to let the map fill in a value to save
-- (ON_SAVE), reject a loaded value (ON_CHECK), or apply a loaded value (ON_LOAD). A GUI trigger is logic made in the
-- World Editor, whose variables are the globals prefixed `udg_`; the generated `getInteger`, `setInteger` and so on
-- access them by number. JASS is the game's other script language, to which this file is also compiled.
--
-- `typeAddress` and `listType` index a type descriptor in `data`, the compiled schema, with field offsets
-- such as KIND. `value` indexes a node in the array `heap`: a child count and the children, or -1 and a
-- scalar's number. To "record" an error is to set `errorCode`.

-- The stages at which hooks run.
ON_SAVE = 1
ON_CHECK = 2
ON_LOAD = 3
--- Only `hasLuaHook` accepts this stage.
ON_UNKNOWN_CODE = 4
MAX_ARRAY_INDEX = 32767

--- By the address of a list type: the array index of its most recently visited element.
listCursors = newIntegerArray()

function resetListCursors()
  for index = 1, data[LIST_TYPES] do
    listCursors[data[LIST_TYPES + index]] = 0
  end
end

--- Records TOO_LARGE if `count` more elements of `listType` would exceed MAX_ARRAY_INDEX. Returns whether no error
--- is recorded.
---@param listType integer
---@param count integer
---@return boolean
function checkArrayCapacity(listType, count)
  if listCursors[listType] + count > MAX_ARRAY_INDEX then
    setError(TOO_LARGE, "")
  end
  return errorCode == 0
end

--- Writes the type's own variable at `arrayIndex`, but not the variables of its children. That variable contains a
--- scalar, a text, a variant's name, a list's length or an optional value's presence.
---@param typeAddress integer
---@param value integer
---@param arrayIndex integer
function writeVariable(typeAddress, value, arrayIndex)
  local kind = data[typeAddress + KIND]
  local variable = data[typeAddress + VARIABLE]
  if kind == NUMBER and data[typeAddress + SCALE] > 1 then
    setReal(variable, arrayIndex, convertToReal(typeAddress, value))
  elseif kind == CHOICE and data[typeAddress + ENTRY_CODES] > 0 then
    setInteger(variable, arrayIndex, data[data[typeAddress + ENTRY_CODES] + heap[value + 1]])
  elseif kind == CHOICE then
    setString(variable, arrayIndex, texts[data[typeAddress + NAMES] + heap[value + 1]])
  elseif isScalar(typeAddress) then
    setInteger(variable, arrayIndex, convertToScaled(typeAddress, value))
  elseif data[typeAddress + ORDER] == ORDER_TEXT then
    setString(variable, arrayIndex, convertToText(typeAddress, value))
  elseif kind == VARIANTS then
    setString(variable, arrayIndex, texts[data[typeAddress + NAMES] + heap[getChild(value, 0) + 1]])
  elseif variable > 0 then
    setInteger(variable, arrayIndex, heap[value])
  end
end

--- Sets every variable to its default, so that those which a value does not write keep no data of another player.
function resetVariables()
  for entry = 0, data[VARIABLE_RESETS] // 3 - 1 do
    local address = VARIABLE_RESETS + 1 + 3 * entry
    local defaultValue = copyConstant(data[address + 1])
    for arrayIndex = boolToInt(data[address + 2] > 0), data[address + 2] do
      writeVariable(data[address], defaultValue, arrayIndex)
    end
  end
end

--- Writes `value` and all its descendants to their variables. Call `resetListCursors` before the root value.
---@param typeAddress integer
---@param value integer
---@param arrayIndex integer
function writeVariables(typeAddress, value, arrayIndex)
  local kind = data[typeAddress + KIND]
  writeVariable(typeAddress, value, arrayIndex)
  if isScalar(typeAddress) or data[typeAddress + ORDER] == ORDER_TEXT then
    return
  elseif kind == VARIANTS then
    writeVariables(getTypeOfChild(typeAddress, value, 1), getChild(value, 1), arrayIndex)
  elseif kind ~= LIST or checkArrayCapacity(typeAddress, heap[value]) then
    for childIndex = 0, heap[value] - 1 do
      if kind == LIST then
        listCursors[typeAddress] = listCursors[typeAddress] + 1
        arrayIndex = listCursors[typeAddress]
      end
      writeVariables(getTypeOfChild(typeAddress, value, childIndex), getChild(value, childIndex), arrayIndex)
    end
  end
end

--- Builds a value from the variables: the inverse of `writeVariables`. Records an error if one does not fit its type.
---@param typeAddress integer
---@param arrayIndex integer
---@return integer
function readVariables(typeAddress, arrayIndex)
  local kind = data[typeAddress + KIND]
  local variable = data[typeAddress + VARIABLE]
  if kind == NUMBER and data[typeAddress + SCALE] > 1 then
    return convertFromReal(typeAddress, getReal(variable, arrayIndex))
  elseif kind == CHOICE and data[typeAddress + ENTRY_CODES] > 0 then
    return convertFromRawCode(typeAddress, getInteger(variable, arrayIndex))
  elseif kind == CHOICE then
    return allocateScalar(resolveName(typeAddress, getString(variable, arrayIndex)))
  elseif isScalar(typeAddress) then
    return convertFromScaled(typeAddress, getInteger(variable, arrayIndex))
  elseif data[typeAddress + ORDER] == ORDER_TEXT then
    return convertFromText(typeAddress, getString(variable, arrayIndex))
  elseif kind == VARIANTS then
    local variantIndex = resolveName(typeAddress, getString(variable, arrayIndex))
    return allocateVariant(variantIndex, readVariables(getChildType(typeAddress, variantIndex), arrayIndex))
  end
  local count = data[typeAddress + CHILD_COUNT]
  if variable > 0 then
    count = getInteger(variable, arrayIndex)
  elseif kind == LIST then
    count = data[typeAddress + MINIMUM]
  end
  if kind == LIST and isLessUnsigned(data[typeAddress + MAX_NUMBER], count - data[typeAddress + MINIMUM]) then
    reportRangeError(typeAddress)
  end
  if errorCode > 0 or (kind == LIST and not checkArrayCapacity(typeAddress, count)) then
    return allocateNode(0)
  end
  local value = allocateNode(count)
  for childIndex = 0, count - 1 do
    if kind == LIST then
      listCursors[typeAddress] = listCursors[typeAddress] + 1
      arrayIndex = listCursors[typeAddress]
    end
    setChild(value, childIndex, readVariables(getTypeOfChild(typeAddress, value, childIndex), arrayIndex))
  end
  return value
end

--- Returns the map's trigger for `stage`, or nil if it has set none.
---@param stage integer
---@return trigger
function getGuiHook(stage)
  if stage == ON_SAVE then
    return udg_SavestoneOnSave
  elseif stage == ON_CHECK then
    return udg_SavestoneOnCheck
  end
  return udg_SavestoneOnLoad
end

--- Writes `value` to the variables and executes the trigger for `stage`. Records VETOED if the trigger sets
--- `udg_SavestoneVeto`, except at ON_LOAD. Returns the value in the variables at ON_SAVE, and otherwise `value`.
---@param stage integer
---@param playerId integer
---@param value integer
---@return integer
function runGuiHook(stage, playerId, value)
  resetVariables()
  resetListCursors()
  writeVariables(getVersionField(NEWEST_VERSION, ROOT_TYPE), value, 0)
  for heroIndex = 0, heroCount - 1 do
    udg_SavestoneHeroes[heroIndex + 1] = heroes[heroIndex]
  end
  udg_SavestoneHeroes[heroCount + 1] = nil
  udg_SavestonePlayer = Player(playerId)
  udg_SavestoneVeto = ""
  if errorCode == 0 then
    TriggerExecute(getGuiHook(stage))
  end
  if stage ~= ON_LOAD and #udg_SavestoneVeto > 0 then
    setError(VETOED, udg_SavestoneVeto)
  elseif stage == ON_SAVE then
    resetListCursors()
    return readVariables(getVersionField(NEWEST_VERSION, ROOT_TYPE), 0)
  end
  return value
end

--- Returns whether the map has a Lua hook for `stage`. This default, for JASS, is false for every stage. In Lua
--- scripts, `lua/api.lua` overrides it.
---@param stage integer
---@return boolean
function hasLuaHook(stage)
  return stage < 0
end

--- Runs the Lua hook for `stage`. This default, for JASS, returns `value`. In Lua scripts, `lua/api.lua` overrides it.
---@param _stage integer
---@param _playerId integer
---@param value integer
---@return integer
function runLuaHook(_stage, _playerId, value)
  return value
end

--- Returns whether the map has a GUI hook or a Lua hook for `stage`.
---@param stage integer
---@return boolean
function hasHook(stage)
  if HAS_GUI then
    if getGuiHook(stage) ~= nil then
      return true
    end
  end
  return hasLuaHook(stage)
end

--- Runs the GUI hook and then the Lua hook for `stage`, each only if no error is recorded. Returns `value` with the
--- changes of ON_SAVE hooks.
---@param stage integer
---@param playerId integer
---@param value integer
---@return integer
function runHooks(stage, playerId, value)
  if HAS_GUI then
    if errorCode == 0 and getGuiHook(stage) ~= nil then
      value = runGuiHook(stage, playerId, value)
    end
  end
  if errorCode == 0 and hasLuaHook(stage) then
    value = runLuaHook(stage, playerId, value)
  end
  return value
end
