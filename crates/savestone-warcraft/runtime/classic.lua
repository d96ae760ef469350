-- Encodes and decodes the classic format (Effane's), which only version 1 of a schema can have.
--
-- Each field has a fixed number of digits, most significant first. One check digit follows: the sum of all digits
-- and of the player's name. The digits are written in one of several substitution alphabets, and the first character
-- of the code is the number of that alphabet. `body` contains the unsubstituted digits.
--
-- A code is the text that a player types to restore saved progress, and a schema declares its fields. Many
-- Warcraft III maps copied this format from a tutorial by Effane. `codec.lua` calls `encodeClassic`, which
-- writes `formattedLines`, and `decodeClassic`, which reads the `inputCharacters` of `scan.lua`.
--
-- `data` is the compiled schema: `typeAddress` indexes a type descriptor in it, CLASSIC_DIGITS is the
-- unsubstituted alphabet (its radix first), and CLASSIC_SETS lists the others. `value` indexes a node in the
-- array `heap`: a child count and the children, or -1 and a scalar's number. The "fingerprint" is a hash of
-- `body`. To "record" an error is to set `errorCode`.

--- The index in `body` of the next digit to read.
classicReadIndex = 0

--- Appends `number` to `body` as `width` digits.
---@param number integer
---@param width integer
function writeClassicNumber(number, width)
  for index = bodyLength + width - 1, bodyLength, -1 do
    body[index] = getRemainder(number, data[CLASSIC_DIGITS])
    number = number // data[CLASSIC_DIGITS]
  end
  bodyLength = bodyLength + width
end

--- Reads a number of `width` digits from `body`. Returns -1 if too few digits remain or the number exceeds 31 bits.
---@param width integer
---@return integer
function readClassicNumber(width)
  local number = 0
  local radix = data[CLASSIC_DIGITS]
  classicReadIndex = classicReadIndex + width
  if classicReadIndex > bodyLength then
    return -1
  end
  for index = classicReadIndex - width, classicReadIndex - 1 do
    if number > (0x7fffffff - body[index]) // radix then
      return -1
    end
    number = number * radix + body[index]
  end
  return number
end

--- Appends `value` to `body`. An absent optional value is written as zeros, and a list starts with its length, which
--- has no digits if it is fixed.
---@param typeAddress integer
---@param value integer
function writeClassicValue(typeAddress, value)
  if isScalar(typeAddress) then
    writeClassicNumber(heap[value + 1] + data[typeAddress + CLASSIC_ZERO], data[typeAddress + CLASSIC_WIDTH])
    return
  elseif data[typeAddress + KIND] == LIST or heap[value] == 0 then
    writeClassicNumber(heap[value] * boolToInt(data[typeAddress + KIND] == LIST), data[typeAddress + CLASSIC_WIDTH])
  end
  for index = 0, heap[value] - 1 do
    writeClassicValue(getTypeOfChild(typeAddress, value, index), getChild(value, index))
  end
end

--- Reads a value from `body` at `classicReadIndex`. Records MISTYPED if a number or a length is out of range.
---@param typeAddress integer
---@return integer
function readClassicValue(typeAddress)
  local count = data[typeAddress + CHILD_COUNT]
  local startIndex = classicReadIndex
  local number = readClassicNumber(data[typeAddress + CLASSIC_WIDTH])
  if data[typeAddress + KIND] == OPTIONAL then
    count = boolToInt(number ~= 0)
    if count == 1 then
      -- A present value has no flag of its own, so the digits that were just read belong to its content.
      classicReadIndex = startIndex
    end
  elseif data[typeAddress + KIND] == LIST and data[typeAddress + CLASSIC_WIDTH] == 0 then
    count = data[typeAddress + MINIMUM]
  elseif data[typeAddress + KIND] ~= RECORD then
    count = number
    number = number - data[typeAddress + CLASSIC_ZERO]
      - data[typeAddress + MINIMUM] * boolToInt(data[typeAddress + KIND] == LIST)
    if count < 0 or not isInRange(number, 0, data[typeAddress + MAX_NUMBER]) then
      setError(MISTYPED, "")
    end
  end
  if isScalar(typeAddress) or errorCode > 0 then
    return allocateScalar(number)
  end
  local value = allocateNode(count)
  for index = 0, count - 1 do
    setChild(value, index, readClassicValue(getTypeOfChild(typeAddress, value, index)))
  end
  return value
end

--- Returns the check digit of `body` and the current name. Each character of the name adds its index in NAME_CHECK.
--- A lower-case ASCII letter that is not listed there is looked up in upper case.
---@return integer
function computeClassicCheckDigit()
  local sum = 0
  for index = 0, bodyLength - 1 do
    sum = sum + body[index]
  end
  for index = 0, nameLength - 1 do
    local codePoint = nameCodePoints[index]
    local characterIndex = findIndex(NAME_CHECK + 1, data[NAME_CHECK], codePoint)
    if characterIndex < 0 and isInRange(codePoint, ASCII_LOWER_A, ASCII_LOWER_Z) then
      characterIndex = findIndex(NAME_CHECK + 1, data[NAME_CHECK], codePoint - ASCII_CASE_OFFSET)
    end
    sum = sum + characterIndex * boolToInt(characterIndex > 0)
  end
  return getRemainder(sum, data[CLASSIC_DIGITS])
end

--- Encodes `value` into `body` and `formattedLines`. The fingerprint selects the substitution alphabet, so that no
--- random number is drawn from the game's shared generator.
---@param value integer
function encodeClassic(value)
  bodyLength = 0
  writeClassicValue(getVersionField(1, ROOT_TYPE), value)
  writeClassicNumber(computeClassicCheckDigit(), 1)
  local setNumber = 1 + getRemainder(computeFingerprint() & 255, data[CLASSIC_SETS])
  local text = formatDigit(CLASSIC_DIGITS, 0, setNumber)
  if GROUP_SIZE > 0 then
    text = text .. "-"
  end
  for index = 0, bodyLength - 1 do
    text = text .. formatDigit(data[CLASSIC_SETS + setNumber], index, body[index])
  end
  formattedLines[0] = text
  formattedLineCount = 1
end

--- Decodes the first scanned line, and returns its value in version 1. On failure it sets `errorCode` and returns 0.
---@return integer
function decodeClassic()
  errorCode = 0
  repairCount = 0
  typoPosition = 0
  bodyLength = lineLengths[0] - 1
  local setNumber = getDigit(CLASSIC_DIGITS, inputCharacters[0])
  if bodyLength < 0 then
    setError(EMPTY, "")
    return 0
  elseif not isInRange(setNumber, 1, data[CLASSIC_SETS]) then
    setError(MISTYPED_AT, "")
    typoPosition = inputPositions[0]
    return 0
  end
  for index = 0, bodyLength - 1 do
    body[index] = getDigit(data[CLASSIC_SETS + setNumber], inputCharacters[index + 1])
    if body[index] < 0 then
      setError(BAD_CHARACTER, "")
      typoPosition = inputPositions[index + 1]
      return 0
    end
  end
  -- Exclude the check digit while the value is read.
  bodyLength = bodyLength - 1
  classicReadIndex = 0
  if bodyLength >= 0 and computeClassicCheckDigit() == body[bodyLength] then
    local value = readClassicValue(getVersionField(1, ROOT_TYPE))
    if errorCode == 0 and classicReadIndex == bodyLength then
      bodyLength = bodyLength + 1
      return value
    end
  end
  setError(MISTYPED, "")
  return 0
end
