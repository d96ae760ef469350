-- Tokenizes the input in `codePoints` into the lines of a code.
--
-- A part label such as `2/3` starts a new line. Blanks, dashes and `-load` prefixes are dropped, and full-width
-- characters become ASCII. The result does not depend on an alphabet.
--
-- A code is the text that a player types after `-load` to restore saved progress, and `codePoints` has its
-- `codePointCount` Unicode code points. A long code has several lines, or "parts"; the label `2/3` means part
-- 2 of 3. `decodeWholeInput` in `codec.lua` calls `scanInput`, and `lines.lua` then converts the characters to
-- digits in each alphabet (character set) that the map's codes have used.

-- The label modes of `scanInput`. `decodeWholeInput` iterates over them in this order.
LABELS_ANYWHERE = 0
--- A label must follow a blank or the start, and precede a dash. This suits alphabets that contain a slash.
LABELS_DELIMITED = 1
LABELS_NONE = 2

-- The scanned lines. The arrays are indexed by line, from 0.
lineCount = 0
--- The index of the line's first character in `inputCharacters` and `inputPositions`.
lineStarts = newIntegerArray()
lineLengths = newIntegerArray()
--- The two numbers of the line's label. Both are 0 if it has no label.
linePartNumbers = newIntegerArray()
linePartCounts = newIntegerArray()
--- The position of the line's label in the input, from 1.
labelPositions = newIntegerArray()

--- The code points of all lines, without labels and separators.
inputCharacters = newIntegerArray()
--- The position of each of `inputCharacters` in the input, from 1.
inputPositions = newIntegerArray()
inputCharacterCount = 0

-- The numbers of the label that `parseLabel` last accepted.
parsedPartNumber = 0
parsedPartCount = 0

--- Returns whether `codePoints[index]` is the lower-case ASCII `letter`, ignoring case and character width.
---@param index integer
---@param letter integer
---@return boolean
function matchesLetter(index, letter)
  return toHalfWidth(codePoints[index]) == letter or toHalfWidth(codePoints[index]) == letter - ASCII_CASE_OFFSET
end

--- Returns the length of `-load` and the blanks after it at `start`, or 0 if that word is not there.
---@param start integer
---@return integer
function getLoadPrefixLength(start)
  if start + 5 > codePointCount or not isDash(codePoints[start]) then
    return 0
  elseif not (matchesLetter(start + 1, ASCII_LOWER_L) and matchesLetter(start + 2, ASCII_LOWER_O)
    and matchesLetter(start + 3, ASCII_LOWER_A) and matchesLetter(start + 4, ASCII_LOWER_D)) then
    return 0
  end
  local length = 5
  while start + length < codePointCount and isBlank(codePoints[start + length]) do
    length = length + 1
  end
  -- The word must be followed by a blank or by the end of the input.
  if length > 5 or start + length == codePointCount then
    return length
  end
  return 0
end

--- Returns the decimal digit at `index`, or -1. The letter O is read as 0, and I and L as 1.
---@param index integer
---@return integer
function parseDecimalDigit(index)
  if matchesLetter(index, ASCII_LOWER_O) then
    return 0
  elseif matchesLetter(index, ASCII_LOWER_I) or matchesLetter(index, ASCII_LOWER_L) then
    return 1
  elseif isInRange(toHalfWidth(codePoints[index]), ASCII_ZERO, ASCII_NINE) then
    return toHalfWidth(codePoints[index]) - ASCII_ZERO
  end
  return -1
end

--- Parses a label such as `2/3` or `02/12` at `start` into `parsedPartNumber` and `parsedPartCount`. Both numbers
--- must have the same width, of at most `maxWidth` digits. Returns the label's length, or 0 if there is none.
---@param start integer
---@param maxWidth integer
---@return integer
function parseLabel(start, maxWidth)
  local width = 0
  -- -1 until the slash is found.
  local digitsAfterSlash = -1
  if start >= codePointCount or parseDecimalDigit(start) < 0 then
    return 0
  end
  parsedPartNumber = 0
  parsedPartCount = 0
  for index = start, getMinimum(start + 16, codePointCount) - 1 do
    local digit = parseDecimalDigit(index)
    if digitsAfterSlash < 0 and toHalfWidth(codePoints[index]) == ASCII_SLASH then
      digitsAfterSlash = 0
    elseif digit >= 0 and digitsAfterSlash >= 0 then
      parsedPartCount = 10 * parsedPartCount + digit
      digitsAfterSlash = digitsAfterSlash + 1
      if digitsAfterSlash == width then
        return (index + 1 - start) * boolToInt(parsedPartNumber > 0 and parsedPartCount > 1)
      end
    elseif digit >= 0 and width < maxWidth then
      parsedPartNumber = 10 * parsedPartNumber + digit
      width = width + 1
    elseif not isBlank(codePoints[index]) then
      return 0
    end
  end
  return 0
end

--- Appends an empty line with the given label.
---@param partNumber integer
---@param partCount integer
---@param labelPosition integer
function beginLine(partNumber, partCount, labelPosition)
  lineStarts[lineCount] = inputCharacterCount
  lineLengths[lineCount] = 0
  linePartNumbers[lineCount] = partNumber
  linePartCounts[lineCount] = partCount
  labelPositions[lineCount] = labelPosition
  lineCount = lineCount + 1
end

--- Replaces the scanned lines with those of `codePoints`. `labelMode` is one of the LABELS_ constants.
---@param labelMode integer
function scanInput(labelMode)
  local index = 0
  lineCount = 0
  inputCharacterCount = 0
  while index < codePointCount do
    local isWordStart = lineCount == 0 or isBlank(codePoints[index - 1])
    local prefixLength = 0
    local labelLength = 0
    if isWordStart then
      prefixLength = getLoadPrefixLength(index)
    end
    -- The first label determines the width of the others, so later parts need no separator before them.
    if labelMode ~= LABELS_NONE and lineCount == 0 then
      labelLength = parseLabel(index + prefixLength, 3)
    elseif labelMode ~= LABELS_NONE and linePartCounts[lineCount - 1] > 0 then
      labelLength = parseLabel(index + prefixLength, countDecimalDigits(linePartCounts[lineCount - 1]))
    end
    local labelEnd = index + prefixLength + labelLength
    if labelLength > 0
      and (labelMode == LABELS_ANYWHERE or (isWordStart and labelEnd < codePointCount and isDash(codePoints[labelEnd]))) then
      beginLine(parsedPartNumber, parsedPartCount, index + prefixLength + 1)
      index = labelEnd
    elseif prefixLength > 0 and lineCount == 0 then
      beginLine(0, 0, 0)
      index = index + prefixLength
    else
      if not (isBlank(codePoints[index]) or isDash(codePoints[index])) then
        if lineCount == 0 then
          beginLine(0, 0, 0)
        end
        inputCharacters[inputCharacterCount] = toHalfWidth(codePoints[index])
        inputPositions[inputCharacterCount] = index + 1
        inputCharacterCount = inputCharacterCount + 1
        lineLengths[lineCount - 1] = lineLengths[lineCount - 1] + 1
      end
      index = index + 1
    end
  end
end
