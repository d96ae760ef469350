-- Decodes the scanned lines in one alphabet, and locates and repairs a typo if that fails.
--
-- A typo is one wrong, missing or extra character, or two swapped neighbours. A repair counts only if the repaired
-- code passes both its line checksum and authentication.
--
-- `codec.lua` calls `decodeLines` after `scan.lua` has split a typed save code into `lineCount` lines,
-- described by `inputCharacters`, `lineStarts` and `lineLengths`. Each line of a multi-line code is a "part",
-- with a "label" such as `2/3`. A line ends in check digits that make its checksum `sums` zero. The "body" is
-- the other digits of all parts, and `unscrambleAndVerify` authenticates it by its "tag", a keyed hash, and
-- returns the saved value's address. `alphabet` is an address in `data`, the compiled schema, and
-- `data[alphabet]` is the radix. To "record" an error is to set `errorCode`.

--- A longer line cannot be repaired to the maximum valid length of 1,025 digits.
MAX_SCANNED_LINE_LENGTH = 1026
--- If all checksums pass but the code is invalid, only this many lines are searched for a typo.
MAX_SEARCHED_LINES = 8
--- The largest part number or part count that is tried for a mistyped label.
MAX_LABEL_CANDIDATE = 99

--- The digit of each of `inputCharacters`. A character outside the alphabet has the digit 0.
inputDigits = newIntegerArray()
--- By line: the number of digits before the check digits, or 0 if the line is invalid.
lineBodyLengths = newIntegerArray()
--- By line: the number of characters outside the alphabet, and the index in the line of the first.
invalidCharacterCounts = newIntegerArray()
firstInvalidIndexes = newIntegerArray()
--- By part number: the line that contains the part, or -1.
lineByPartNumber = newIntegerArray()
--- By index in the line that is being repaired: the sums of the digits from that index to the end.
suffixSums = newIntegerArray()

--- The position of the typo in the input, from 1, or 0 if it is unknown.
typoPosition = 0
--- The number of distinct authentic codes that are one typo away, saturating at 2.
repairCount = 0
--- The body of the last such code, and the index of its typo in the line.
repairedBody = newIntegerArray()
repairedBodyLength = 0
repairIndex = 0

--- Configures the checksum for `line`, and returns the sums of its digits without `getInitialSums`.
---@param line integer
---@param radix integer
---@return integer
function computeLineSums(line, radix)
  local sums = 0
  configureChecksum(radix, lineLengths[line])
  if checkDigitCount == 0 then
    return 0
  end
  for index = 0, lineLengths[line] - 1 do
    sums = addSums(sums, getDigitSums(index, inputDigits[lineStarts[line] + index]))
  end
  return sums
end

--- Converts the characters of `line` to `inputDigits` and verifies its checksum. Sets its entries in
--- `lineBodyLengths`, `invalidCharacterCounts` and `firstInvalidIndexes`.
---@param line integer
---@param alphabet integer
function validateLine(line, alphabet)
  invalidCharacterCounts[line] = 0
  for index = lineLengths[line] - 1, 0, -1 do
    local digit = getDigit(alphabet, inputCharacters[lineStarts[line] + index])
    inputDigits[lineStarts[line] + index] = digit * boolToInt(digit > 0)
    if digit < 0 then
      invalidCharacterCounts[line] = invalidCharacterCounts[line] + 1
      firstInvalidIndexes[line] = index
    end
  end
  local sums = computeLineSums(line, data[alphabet])
  local isChecksumValid = checkDigitCount > 0
    and addSums(sums, getInitialSums(linePartNumbers[line], linePartCounts[line])) == 0
  if isChecksumValid and invalidCharacterCounts[line] == 0 then
    lineBodyLengths[line] = lineLengths[line] - checkDigitCount
  else
    lineBodyLengths[line] = 0
  end
end

--- Returns whether two validated lines have the same body digits.
---@param line integer
---@param otherLine integer
---@return boolean
function haveSameBody(line, otherLine)
  local isSame = lineBodyLengths[line] == lineBodyLengths[otherLine]
  for index = 0, lineBodyLengths[line] - 1 do
    isSame = isSame and inputDigits[lineStarts[line] + index] == inputDigits[lineStarts[otherLine] + index]
  end
  return isSame
end

--- Concatenates into `body`, by part number, the valid lines among the first `count`, except `excludedLine` (-1 for
--- none). Parts may be in any order and may repeat. Records MIXED_PARTS, MISSING_PART or TOO_LONG on failure.
---@param count integer
---@param excludedLine integer
function assembleBody(count, excludedLine)
  local partCount = -1
  for line = 0, count - 1 do
    if line ~= excludedLine and lineBodyLengths[line] > 0 then
      if partCount < 0 then
        partCount = linePartCounts[line]
        for partNumber = 0, partCount do
          lineByPartNumber[partNumber] = -1
        end
      end
      local partNumber = linePartNumbers[line]
      if linePartCounts[line] ~= partCount or partNumber > partCount then
        setError(MIXED_PARTS, "")
      elseif lineByPartNumber[partNumber] < 0 then
        lineByPartNumber[partNumber] = line
      elseif not haveSameBody(line, lineByPartNumber[partNumber]) then
        setError(MIXED_PARTS, "")
      end
    end
  end
  bodyLength = 0
  for partNumber = boolToInt(partCount > 0), partCount do
    local line = lineByPartNumber[partNumber]
    if line < 0 then
      setError(MISSING_PART, I2S(partNumber))
      secondMessageArgument = I2S(partCount)
      return
    end
    for index = 0, lineBodyLengths[line] - 1 do
      body[bodyLength + index] = inputDigits[lineStarts[line] + index]
    end
    bodyLength = bodyLength + lineBodyLengths[line]
  end
  if bodyLength > MAX_BODY_LENGTH then
    setError(TOO_LONG, "")
  end
end

--- Tests a copy of `line` in which `removedCount` digits at `index` are replaced by `firstDigit` and `secondDigit`
--- (-1 for no digit). If the resulting code is authentic, it updates `repairCount`, `repairedBody` and `repairIndex`.
--- The checksum must be configured for the copy's length. Clears `errorCode`.
---@param alphabet integer
---@param line integer
---@param index integer
---@param removedCount integer
---@param firstDigit integer
---@param secondDigit integer
function tryRepair(alphabet, line, index, removedCount, firstDigit, secondDigit)
  -- The copy is a temporary line after the scanned ones.
  local writeIndex = inputCharacterCount
  local savedHeapEnd = heapEnd
  for readIndex = 0, lineLengths[line] do
    if readIndex == index then
      inputDigits[writeIndex] = firstDigit
      inputDigits[writeIndex + 1] = secondDigit
      writeIndex = writeIndex + boolToInt(firstDigit >= 0) + boolToInt(secondDigit >= 0)
    end
    if readIndex < lineLengths[line] and not isInRange(readIndex, index, index + removedCount - 1) then
      inputDigits[writeIndex] = inputDigits[lineStarts[line] + readIndex]
      writeIndex = writeIndex + 1
    end
  end
  lineStarts[lineCount] = inputCharacterCount
  linePartNumbers[lineCount] = linePartNumbers[line]
  linePartCounts[lineCount] = linePartCounts[line]
  lineBodyLengths[lineCount] = checksumLineLength - checkDigitCount
  errorCode = 0
  assembleBody(lineCount + 1, line)
  if errorCode == 0 and unscrambleAndVerify(alphabet) > 0 then
    -- Different edits can give the same code, such as deleting either of two equal neighbours. Count it once.
    local isSame = repairCount > 0 and repairedBodyLength == bodyLength
    for bodyIndex = 0, bodyLength - 1 do
      isSame = isSame and repairedBody[bodyIndex] == body[bodyIndex]
      repairedBody[bodyIndex] = body[bodyIndex]
    end
    repairedBodyLength = bodyLength
    repairCount = getMinimum(repairCount + boolToInt(not isSame), 2)
    repairIndex = index
  end
  errorCode = 0
  heapEnd = savedHeapEnd
end

--- Calls `tryRepair` for each single edit that changes the length of `line` by `lengthChange` and satisfies the
--- checksum: a deletion for -1, a substitution or a swap for 0, and an insertion for 1. Returns the first index at
--- which a substitution or an insertion satisfies the checksum, or -1.
---@param alphabet integer
---@param line integer
---@param lengthChange integer
---@return integer
function tryTypoCandidates(alphabet, line, lengthChange)
  local length = lineLengths[line]
  local start = lineStarts[line]
  local firstCandidateIndex = -1
  configureChecksum(data[alphabet], length + lengthChange)
  if checkDigitCount == 0 then
    return -1
  end
  suffixSums[length] = 0
  for index = length - 1, boolToInt(lengthChange < 0), -1 do
    suffixSums[index] = addSums(suffixSums[index + 1], getDigitSums(index + lengthChange, inputDigits[start + index]))
  end
  local prefixSums = getInitialSums(linePartNumbers[line], linePartCounts[line])
  for index = 0, length - 1 + boolToInt(lengthChange > 0) do
    local otherSums = addSums(prefixSums, suffixSums[index + boolToInt(lengthChange <= 0)])
    -- If the line has an invalid character, the edit must replace or delete that character.
    local isCandidate = invalidCharacterCounts[line] == 0 or (lengthChange <= 0 and index == firstInvalidIndexes[line])
    if isCandidate and lengthChange < 0 and otherSums == 0 then
      tryRepair(alphabet, line, index, 1, -1, -1)
    elseif isCandidate and lengthChange >= 0 and solveForDigit(index, otherSums) >= 0 then
      if firstCandidateIndex < 0 then
        firstCandidateIndex = index
      end
      tryRepair(alphabet, line, index, 1 - lengthChange, solveForDigit(index, otherSums), -1)
    end
    if lengthChange == 0 and invalidCharacterCounts[line] == 0 and index + 1 < length then
      local swappedSums = addSums(getDigitSums(index, inputDigits[start + index + 1]),
        getDigitSums(index + 1, inputDigits[start + index]))
      if addSums(addSums(prefixSums, swappedSums), suffixSums[index + 2]) == 0 then
        tryRepair(alphabet, line, index, 2, inputDigits[start + index + 1], inputDigits[start + index])
      end
    end
    if index < getMinimum(length, checksumLineLength) then
      prefixSums = addSums(prefixSums, getDigitSums(index, inputDigits[start + index]))
    end
  end
  return firstCandidateIndex
end

--- Returns whether `line` passes its checksum with a different part number or a different part count.
---@param line integer
---@param radix integer
---@return boolean
function isValidWithOtherLabel(line, radix)
  local sums = computeLineSums(line, radix)
  if checkDigitCount == 0 then
    return false
  end
  for candidate = 1, MAX_LABEL_CANDIDATE do
    if addSums(sums, getInitialSums(candidate, linePartCounts[line])) == 0
      or addSums(sums, getInitialSums(linePartNumbers[line], candidate)) == 0 then
      return true
    end
  end
  return false
end

--- Searches `line` for a typo, and sets `errorCode` to BAD_CHARACTER, MISTYPED_AT or MISTYPED. The first two also
--- set `typoPosition`. Afterwards `repairCount` is 1 if there is exactly one repair.
---@param alphabet integer
---@param line integer
function findTypo(alphabet, line)
  local index = -1
  repairCount = 0
  if invalidCharacterCounts[line] <= 1 then
    if lineBodyLengths[line] == 0 then
      index = tryTypoCandidates(alphabet, line, 0)
    end
    tryTypoCandidates(alphabet, line, 1)
    tryTypoCandidates(alphabet, line, -1)
  end
  errorCode = MISTYPED_AT
  if invalidCharacterCounts[line] > 0 then
    errorCode = BAD_CHARACTER
    index = firstInvalidIndexes[line]
  elseif repairCount == 1 then
    index = repairIndex
  elseif linePartCounts[line] > 0 and lineBodyLengths[line] == 0 and isValidWithOtherLabel(line, data[alphabet]) then
    typoPosition = labelPositions[line]
    return
  elseif index < 0 or data[alphabet] ~= 32 then
    -- Without a repair that the tag confirms, only the GF(32) checksum can locate a wrong character.
    errorCode = MISTYPED
    return
  end
  typoPosition = inputPositions[lineStarts[line] + getMinimum(index, lineLengths[line] - 1)]
    + boolToInt(index == lineLengths[line])
end

--- Decodes the scanned lines in `alphabet`, and returns the value. On failure it sets `errorCode` and returns 0.
---@param alphabet integer
---@return integer
function decodeLines(alphabet)
  local firstInvalidLine = -1
  errorCode = 0
  repairCount = 0
  typoPosition = 0
  for line = lineCount - 1, 0, -1 do
    if lineLengths[line] > MAX_SCANNED_LINE_LENGTH then
      setError(TOO_LONG, "")
      return 0
    end
    validateLine(line, alphabet)
    if lineBodyLengths[line] == 0 then
      firstInvalidLine = line
    end
  end
  if firstInvalidLine >= 0 then
    findTypo(alphabet, firstInvalidLine)
    return 0
  end
  assembleBody(lineCount, -1)
  if errorCode == MISSING_PART then
    return 0
  elseif errorCode == 0 then
    local value = unscrambleAndVerify(alphabet)
    if errorCode == 0 then
      return value
    end
  end
  -- A line with an extra or a missing character can pass its checksum by chance, so search for a typo anyway.
  local originalErrorCode = errorCode
  for line = 0, getMinimum(lineCount, MAX_SEARCHED_LINES) - 1 do
    findTypo(alphabet, line)
    if repairCount == 1 then
      return 0
    end
  end
  errorCode = originalErrorCode
  typoPosition = 0
  return 0
end
