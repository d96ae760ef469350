-- Converts between heap values and the game's integers, reals, raw codes and strings.
--
-- A conversion that fails records an error and returns a placeholder value. The final range check is left to
-- `normalizeValue`. A "scaled" number is a value times its type's SCALE, and so always an integer.
--
-- `value` is an address in `heap` (see `values.lua`). For a scalar, `heap[value + 1]` is its span number: a
-- step count above MINIMUM, an index, or a code point. `typeAddress` is the address of a type descriptor in
-- `data` (see `layout.lua`). "From" functions convert to a heap value, and "To" functions to a game value.
--
-- The callers move the fields of a save code to and from Warcraft III: `capture.lua`, `restore.lua`,
-- `hooks.lua` and `lua/api.lua`. A "choice" is a field whose value is an entry of a "catalog", a list of
-- names in `texts`. To "record" an error is to set `errorCode`.

--- Returns the nearest scaled value in the type's range, rounded down to a step. Adds a CLAMPED notice if it differs.
---@param typeAddress integer
---@param scaled integer
---@return integer
function clampScaled(typeAddress, scaled)
  local minimum = data[typeAddress + MINIMUM]
  local step = data[typeAddress + STEP]
  local clamped = getMinimum(scaled, minimum + data[typeAddress + MAX_NUMBER] * step)
  if clamped < minimum then
    clamped = minimum
  elseif step > 1 then
    clamped = clamped - getRemainder(clamped - minimum, step)
  end
  if clamped ~= scaled then
    addNotice(CLAMPED, texts[data[typeAddress + PATH]], "")
  end
  return clamped
end

--- Allocates a scalar for `scaled`. Records DOES_NOT_FIT if it is not on one of the type's steps, unless the type is
--- clamped.
---@param typeAddress integer
---@param scaled integer
---@return integer
function convertFromScaled(typeAddress, scaled)
  if data[typeAddress + IS_CLAMPED] == 1 then
    scaled = clampScaled(typeAddress, scaled)
  end
  local offset = scaled - data[typeAddress + MINIMUM]
  if data[typeAddress + STEP] == 1 then
    return allocateScalar(offset)
  elseif scaled < data[typeAddress + MINIMUM] or offset < 0 or getRemainder(offset, data[typeAddress + STEP]) > 0 then
    reportRangeError(typeAddress)
    return allocateScalar(0)
  end
  return allocateScalar(offset // data[typeAddress + STEP])
end

---@param typeAddress integer
---@param value integer
---@return integer
function convertToScaled(typeAddress, value)
  return data[typeAddress + MINIMUM] + heap[value + 1] * data[typeAddress + STEP]
end

--- Allocates a scalar for `real`, rounded to the type's decimals because the game's reals are inexact. Records
--- DOES_NOT_FIT if the scaled magnitude reaches 8,000,000, near the limit of a 32-bit float's precision.
---@param typeAddress integer
---@param real number
---@return integer
function convertFromReal(typeAddress, real)
  local scaled = real * I2R(data[typeAddress + SCALE])
  if data[typeAddress + IS_CLAMPED] == 1 and scaled >= 8000000.0 then
    return convertFromScaled(typeAddress, 8000000)
  elseif data[typeAddress + IS_CLAMPED] == 1 and scaled <= -8000000.0 then
    return convertFromScaled(typeAddress, -8000000)
  elseif not (scaled > -8000000.0 and scaled < 8000000.0) then
    reportRangeError(typeAddress)
    return allocateScalar(0)
  elseif scaled < 0.0 then
    return convertFromScaled(typeAddress, -R2I(0.5 - scaled))
  end
  return convertFromScaled(typeAddress, R2I(scaled + 0.5))
end

---@param typeAddress integer
---@param value integer
---@return number
function convertToReal(typeAddress, value)
  return I2R(convertToScaled(typeAddress, value)) / I2R(data[typeAddress + SCALE])
end

--- Allocates the choice whose raw code (object type id) is `rawCode`. If the catalog has no such entry, it records
--- UNLISTED, or DOES_NOT_FIT for raw code 0.
---@param typeAddress integer
---@param rawCode integer
---@return integer
function convertFromRawCode(typeAddress, rawCode)
  local index = findIndex(data[typeAddress + ENTRY_CODES], data[typeAddress + MAX_NUMBER] + 1, rawCode)
  if index < 0 and rawCode == 0 then
    reportRangeError(typeAddress)
  elseif index < 0 then
    setError(UNLISTED, GetObjectName(rawCode))
  end
  return allocateScalar(index * boolToInt(index > 0))
end

--- Returns the index of the catalog entry or variant called `name`. If there is none, records DOES_NOT_FIT and returns 0.
---@param typeAddress integer
---@param name string
---@return integer
function resolveName(typeAddress, name)
  local index = findNameIndex(data[typeAddress + NAMES], data[typeAddress + MAX_NUMBER] + 1, name)
  if index < 0 then
    reportRangeError(typeAddress)
  end
  return index * boolToInt(index > 0)
end

--- Allocates the list of the characters of `text`. A character that the type does not allow gets the span number -1,
--- which `normalizeValue` rejects. Overwrites `codePoints`.
---@param typeAddress integer
---@param text string
---@return integer
function convertFromText(typeAddress, text)
  local characterType = getChildType(typeAddress, 0)
  codePointCount = 0
  appendCodePoints(text)
  local value = allocateNode(codePointCount)
  for index = 0, codePointCount - 1 do
    local number = codePoints[index]
    if data[characterType + ENTRY_CODES] > 0 then
      number = findIndex(data[characterType + ENTRY_CODES], data[characterType + MAX_NUMBER] + 1, number)
    end
    setChild(value, index, allocateScalar(number))
  end
  return value
end

---@param typeAddress integer
---@param value integer
---@return string
function convertToText(typeAddress, value)
  local entryCodes = data[getChildType(typeAddress, 0) + ENTRY_CODES]
  local text = ""
  for index = 0, heap[value] - 1 do
    local number = heap[getChild(value, index) + 1]
    if entryCodes > 0 then
      number = data[entryCodes + number]
    end
    text = text .. encodeCodePoint(number)
  end
  return text
end
