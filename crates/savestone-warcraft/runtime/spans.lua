-- Pushes the numbers of spans onto the digit stack and pops them ("Packing" in docs/code-format.md).
--
-- A span is the unsigned numbers from 0 to a maximum, with a hint that makes likely numbers take fewer digits.
-- Each `pop` function is the exact inverse of its `push` function.
--
-- `pack.lua` calls `pushNumber` and `popNumber` for the scalars, lengths and set keys of a save code. The
-- "digit stack" is one big integer: `pushDigit(digit, radix)` multiplies and adds, and `popDigit(radix)`
-- divides. `typeAddress` indexes a type descriptor in `data`, the compiled schema. HINT_SMALL favors small
-- numbers, and HINT_WINDOW favors WINDOW_FIRST to WINDOW_LAST by ODDS to 1. To "record" NOT_YOURS is to set
-- `errorCode` to the error for an altered code or another player's.

--- Pushes `number`, which is from 0 to `maxNumber`, with no hint. Large spans are split into base-64 digits.
---@param number integer
---@param maxNumber integer
function pushUniform(number, maxNumber)
  if isLessUnsigned(maxNumber, LIMB_BASE) then
    pushDigit(number, maxNumber + 1)
  else
    pushUniform(divideUnsigned(number, 64), divideUnsigned(maxNumber, 64))
    pushDigit(number & 63, 64)
  end
end

--- Pops a number from 0 to `maxNumber`. Records NOT_YOURS if the digits encode a larger one.
---@param maxNumber integer
---@return integer
function popUniform(maxNumber)
  if isLessUnsigned(maxNumber, LIMB_BASE) then
    return popDigit(maxNumber + 1)
  end
  local lowDigit = popDigit(64)
  local number = popUniform(divideUnsigned(maxNumber, 64)) * 64 + lowDigit
  if isLessUnsigned(maxNumber, number) then
    setError(NOT_YOURS, "")
    return 0
  end
  return number
end

--- Returns the smallest number that has `bitLength` significant bits.
---@param bitLength integer
---@return integer
function getFirstOfBitLength(bitLength)
  local first = boolToInt(bitLength > 0)
  for bit = 2, 32 do
    first = first + first * boolToInt(bit <= bitLength)
  end
  return first
end

--- Returns how many numbers above `first`, up to `maxNumber`, have its bit length. `first` is 0 or a power of two.
---@param first integer
---@param maxNumber integer
---@return integer
function getMaxOffset(first, maxNumber)
  if first == 0 then
    return 0
  elseif isLessUnsigned(first - 1, maxNumber - first) then
    return first - 1
  end
  return maxNumber - first
end

--- Returns the size of the type's HINT_WINDOW range, clipped to `maxNumber`. Returns 0 if the type has no such hint,
--- or if the clipped range is empty or covers the whole span.
---@param typeAddress integer
---@param maxNumber integer
---@return integer
function getWindowWidth(typeAddress, maxNumber)
  local first = data[typeAddress + WINDOW_FIRST]
  if data[typeAddress + HINT] ~= HINT_WINDOW or isLessUnsigned(maxNumber, first) then
    return 0
  elseif isLessUnsigned(data[typeAddress + WINDOW_LAST], maxNumber) then
    return data[typeAddress + WINDOW_LAST] - first + 1
  end
  return (maxNumber - first + 1) * boolToInt(first ~= 0)
end

--- Pushes `number` with the hint of the type's span. The span's maximum is reduced by `usedKeyCount`, which is 0
--- except for the keys of a set.
---@param number integer
---@param typeAddress integer
---@param usedKeyCount integer
function pushNumber(number, typeAddress, usedKeyCount)
  local maxNumber = data[typeAddress + MAX_NUMBER] - usedKeyCount
  local width = getWindowWidth(typeAddress, maxNumber)
  local first = data[typeAddress + WINDOW_FIRST]
  local odds = data[typeAddress + ODDS]
  if data[typeAddress + HINT] == HINT_SMALL then
    first = getFirstOfBitLength(getBitLength(number))
    pushUniform(number - first, getMaxOffset(first, maxNumber))
    pushUniform(getBitLength(number), getBitLength(maxNumber))
  elseif width == 0 then
    pushUniform(number, maxNumber)
  elseif isLessUnsigned(number - first, width) then
    pushUniform(number - first, width - 1)
    pushDigit(popDigit(odds), odds + 1)
  else
    pushUniform(number - width * boolToInt(not isLessUnsigned(number, first)), maxNumber - width)
    pushDigit(odds, odds + 1)
  end
end

--- Pops a number that `pushNumber` pushed with the same `typeAddress` and `usedKeyCount`.
---@param typeAddress integer
---@param usedKeyCount integer
---@return integer
function popNumber(typeAddress, usedKeyCount)
  local maxNumber = data[typeAddress + MAX_NUMBER] - usedKeyCount
  local width = getWindowWidth(typeAddress, maxNumber)
  local first = data[typeAddress + WINDOW_FIRST]
  local odds = data[typeAddress + ODDS]
  if data[typeAddress + HINT] == HINT_SMALL then
    first = getFirstOfBitLength(popUniform(getBitLength(maxNumber)))
    return first + popUniform(getMaxOffset(first, maxNumber))
  elseif width == 0 then
    return popUniform(maxNumber)
  end
  local digit = popDigit(odds + 1)
  if digit < odds then
    pushDigit(digit, odds)
    return first + popUniform(width - 1)
  end
  local number = popUniform(maxNumber - width)
  return number + width * boolToInt(not isLessUnsigned(number, first))
end
